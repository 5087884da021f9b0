#!/usr/bin/env bats
# Where Wine switches stacks, in the versions and word sizes that the installed Wine lacks.
load helpers

# in_service WORD-SIZE RETURN-ADDRESS PC-SLOT SP-SLOT FP: a sample under a dispatcher, whose record
# has a stub at 0x1010. The last three count from the stack pointer.
in_service() {
	gcc "-m$((8 * $1))" -nostdlib -shared -o ntdll.so "$programs/dispatchers.S"
	capture <<-EOF
		s = {name: address + 0x10000 for name, address in symbols_of("ntdll.so").items()}
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=256)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x11000, 0x1000, "/ntdll.so", offset=0x1000)
		slots = {0: s["$2"], $3: 0x1010, $4: 0x500000}
		stack = b"".join(slots.get(at, 0).to_bytes($1, "little") for at in range(0, 256, $1))
		c.sample(7, s["service"], regs=[0x9000 + $5, 0x9000, s["service"]], abi=$1 // 4, stack=stack)
	EOF
	samples '.frames[2].ip, .stop' --symfs .
}

@test "a stack in either dispatcher ends at the Windows caller, and is not complete" {
	needs_x86_64
	same "$(in_service 8 in_system_call 32+0x70 32+0x88 32+0x98)" "0x1010 wine-syscall"
	same "$(in_service 8 in_unix_call 8+0x70 8+0x88 0)" "0x1010 wine-syscall"
	same "$(in_service 4 in_system_call 32+8 32+12 32+0x34)" "0x1010 wine-syscall"
	same "$(in_service 4 in_unix_call 20+8 20+12 0)" "0x1010 wine-syscall"
	same "$(in_service 8 in_other_call 32+0x70 32+0x88 32+0x98)" "null complete"
}

@test "a watchpoint's sample serves only its own thread and its own call, and none after a loss" {
	needs_x86_64
	gcc -nostdlib -shared -o ntdll.so "$programs/dispatchers.S"
	capture <<-EOF
		s = {name: address + 0x10000 for name, address in symbols_of("ntdll.so").items()}
		fields, attr = "IDENTIFIER IP TID TIME REGS_USER STACK_USER", {"regs_mask": 0x1c0, "dump_size": 256}
		clock, watch = c.event("clock", fields, **attr), c.event("mem", fields, type=5, period=1, address=0x7ffe1000, **attr)
		c.mmap(7, 0x11000, 0x1000, "/ntdll.so", offset=0x1000)
		c.sample(7, s["system_calls"], event=watch, regs=[0, 0x5000, s["system_calls"]], stack=c.words(s["service"], s["in_other_call"]))
		for tid, stub, sp in (7, "service", 0x5008), (8, "service", 0x5008), (7, "service", 0x5018), (7, "in_other_call", 0x5008):
		    slots = {0: s["in_system_call"], 0x70: s[stub], 0x88: sp}
		    c.sample(7, s["service"], tid, regs=[0x9098, 0x9000, s["service"]], stack=c.words(*(slots.get(at, 0) for at in range(0, 256, 8))))
		c.sample(7, s["before_switch"], regs=[0, 0x5008, s["before_switch"]], stack=c.words(0))
		c.sideband(2, c.words(0, 1), 8)
		c.sample(7, s["before_switch"], regs=[0, 0x5008, s["before_switch"]], stack=c.words(0))
	EOF
	same "$(samples '.stop' --symfs . -e clock)" "complete wine-syscall wine-syscall wine-syscall complete wine-syscall"
	same "$(samples 'select(.stop == "complete").frames[-1] | .symbol, .via' --symfs . -e clock)" \
		"no_dispatcher watchpoint no_dispatcher watchpoint"
}

# in_handler SLOTS: a sample in a function that one of those of windows/entries.s has called.
in_handler() {
	capture <<-EOF
		globals().update((name[1:], address) for name, address in symbols_of("ntdll.dll").items() if name[0] == "_")
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=1024)
		c.mmap(7, 0x10000000, 0x1000, "/ntdll.dll")
		slots = {0x300: in_caller, 0x310: 0x9400, 0x314: in_start, $1}
		c.sample(7, handler, regs=[0x77, 0x9000, handler], abi=1, stack=c.pack("256I", *(slots.get(at, 0) for at in range(0, 1024, 4))))
	EOF
	samples '[.frames[2:][].symbol] + [.stop] | join(" ")' --symfs .
}

@test "32-bit APCs, exceptions and callbacks lead to the very code that they interrupted" {
	needs_tool i686-w64-mingw32-gcc-win32
	i686-w64-mingw32-gcc-win32 -nostdlib -shared -Wl,--image-base=0x10000000,-e,_handler -o ntdll.dll "$programs/windows/entries.s"
	whole="interrupted caller start complete"
	same "$(in_handler '0: in_apc, 0x14 + 0xb8: interrupted, 0x14 + 0xc4: 0x9300, 0x14 + 0xb4: 0x9310')" "$whole"
	same "$(in_handler '0: in_exception, 16: 0x9040, 0x40 + 0xb8: interrupted, 0x40 + 0xc4: 0x9300, 0x40 + 0xb4: 0x9310')" "$whole"
	same "$(in_handler '0: in_callback, 4: interrupted, 28: 0x9300')" "$whole"
}

@test "the vdso of a 32-bit process is this machine's, and leads to its caller" {
	needs_kernel_samples
	cat >app.s <<-'EOF'
		.globl _start
		.type _start, @function
		_start: lea 12(%esp), %esi
		1: lodsl; test %eax, %eax; jnz 1b  # past the environment
		2: lodsl; mov %eax, %ebx; lodsl; cmp $32, %ebx; jne 2b  # to AT_SYSINFO
		mov %eax, %edi; mov $1000000, %esi
		3: mov $20, %eax; call *%edi; dec %esi; jnz 3b
		mov $1, %eax; xor %ebx, %ebx; int $0x80
		.size _start, . - _start
	EOF
	gcc -m32 -nostdlib -static -o app app.s
	./app || skip "32-bit programs cannot be recorded here"
	record --call-graph dwarf -- ./app
	perfsym archive -q -o bundle.tar.zst
	for input in perf.data bundle.tar.zst; do
		same "$(stacks_from __kernel_vsyscall $input)" "__kernel_vsyscall<_start complete"
	done
}
