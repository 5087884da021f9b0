#!/usr/bin/env bats
# Code without unwind tables, the stubs of linkers, and fibers.
load helpers

# record_routines FLAG...
record_routines() {
	needs_recording
	gcc -O2 "$@" -o routines "$programs"/handwritten.[cS]
	record -F 10000 -m 512K --call-graph dwarf,2048 -- ./routines
}

@test "hand-written routines have their callers at every instruction" {
	routines="calls_back counts_in_rbp dispatches jumps_on realigns returns_by_jump"
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		record_routines $flag
		same "$(stacks_from "callback|${routines// /|}")" \
			"$(xargs printf '%s<drive<main complete\n' <<<"callback<calls_back $routines" | sort)"
	done
}

# bats test_tags=slow
@test "so they have in a stripped program" {
	record_routines -s -fno-omit-frame-pointer
	perfsym script --json | jq -es 'map(select(.frames[0].dso | endswith("/routines"))) |
		map(select(.stop == "complete" and (.frames | length) >= 5)) as $whole |
		($whole | length) > 0.8 * length'
}

# bats test_tags=slow
@test "a stack that reaches the start of a fiber is whole" {
	needs_recording
	gcc -O0 -o fiber "$programs/fiber.c"
	for graph in dwarf fp; do
		record --call-graph $graph -- ./fiber
		[[ $(stacks_from spin --no-inline) =~ ^spin\<body\<(__start_context|\?)\ complete$ ]]
	done
}

# top_of_stack 'WORD': the stack of a sample just before a return, where that word is on top.
top_of_stack() {
	capture <<-EOF
		globals().update(symbols_of("app"))
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=8)
		c.mmap(7, 0x401000, 0x1000, "/app", offset=0x1000)
		c.sample(7, leaf, regs=[0, 0x9000, leaf], stack=c.words($1))
	EOF
	stacks_from leaf --symfs .
}

@test "a word on the stack is a caller only if a call precedes it" {
	needs_x86_64
	gcc -nostdlib -static -o app -x assembler - <<-EOF
		.globl _start
		_start: .cfi_startproc; .cfi_undefined rip; call leaf; nop; .cfi_endproc
		.type other, @function; other: .fill 16, 1, 0x90; ret
		.type leaf, @function; leaf: ret
	EOF
	same "$(top_of_stack '_start + 5')" "leaf<_start complete"
	same "$(top_of_stack 'other + 12')" "leaf no-unwind-info"
}

@test "the local labels of assembly are not functions" {
	needs_x86_64
	needs_tool nasm
	printf '%s\n' 'global _start, sum:function' '_start: call sum' hlt 'sum: xor eax, eax' '.loop: dec edi' \
		'jnz .loop' 'jmp .done' 'align 16' '.done: ret' >app.asm
	nasm -f elf64 app.asm
	ld -o app app.o
	at_symbols app sum.loop sum.done
	same "$(samples '.frames[0].symbol')" "sum sum"
}

@test "an export without a size reaches as far as its code, and no further" {
	needs_x86_64
	gcc -shared -nostdlib -o lib.so -x assembler - <<<'.globl shown; shown: dec %edi; jnz shown; ret; hidden: nop; ret'
	at_symbols lib.so shown+4 hidden
	mkdir -p "root$PWD"
	strip -o "root$PWD/lib.so" lib.so
	same "$(samples '.frames[0].symbol' --symfs root)" "shown null"
}

# in_stub ARCH REGISTERS 'OFFSET...' FLAG...: the callers from places in the entry of a PLT. Of two words
# on the stack, the first returns to _start, and the second to `pushed`.
in_stub() {
	echo 'void imported(void) {}' | clang "--target=$1-linux-gnu" -shared -nostdlib -fuse-ld=lld -o lib.so -x c -
	printf '%s\n' '.globl _start; .type pushed, @function' '_start: call imported@plt' 'pushed: call imported@plt' hlt >app.s
	clang "--target=$1-linux-gnu" -nostdlib -pie -fuse-ld=lld -Wl,-z,separate-code "${@:4}" -o app app.s lib.so
	capture "arch='$1'" <<-EOF
		s, code = symbols_of("app"), open("app", "rb").read()
		stub = s["pushed"] + int.from_bytes(code[s["_start"] + 1:s["pushed"]], "little", signed=True)
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x180, dump_size=16)
		c.mmap(7, 0x1000, 0x1000, "/app", offset=0x1000)
		for ip in stub + ${3// /, stub + },:
		    c.sample(7, ip, abi=$2 // 32, regs=[0x9000, ip], stack=c.pack("2Q" if $2 == 64 else "2I8x", s["pushed"], s["pushed"] + 5))
	EOF
	samples '"\(.frames[0].symbol)<\(.frames[1].symbol)"' --symfs .
}

@test "the PLT is unwound with retpolines, and on i386" {
	same "$(in_stub x86_64 64 '0 7 22' -Wl,-z,retpolineplt)" "imported@plt<_start imported@plt<_start imported@plt<pushed"
	same "$(in_stub x86_64 64 '0 7' -Wl,-z,retpolineplt,-z,now)" "imported@plt<_start imported@plt<_start"
	same "$(in_stub i386 32 '0 6 11')" "imported@plt<_start imported@plt<_start imported@plt<pushed"
}

@test "a stale return address is no caller, if its call cannot lead to the frame" {
	needs_x86_64
	cat >app.s <<-'EOF'
		.globl _start
		.type leaf, @function; .type other, @function; .type _start, @function
		leaf: ret
		other: ret
		_start: call other
		after_other: call leaf
		after_leaf: hlt
	EOF
	gcc -nostdlib -static -o app app.s
	same "$(top_of_stack after_other)" "leaf no-unwind-info"
	has "$(top_of_stack after_leaf)" "leaf<"
}
