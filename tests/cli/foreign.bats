#!/usr/bin/env bats
# Captures of other architectures.
load helpers

# made_up TARGET ARCH: builds frames.S, and runs the Python on standard input with its symbols in `s`.
made_up() {
	clang "--target=$1" -nostdlib -static -fuse-ld=lld -Wl,--image-base=0x10000,-z,max-page-size=4096,-z,separate-code \
		-o frames "$programs/frames.S"
	capture "arch='$2'" <<-EOF
		s = symbols_of("frames")
		c.event("e", "IP TID CALLCHAIN REGS_USER STACK_USER", $3)
		c.mmap(7, 0x10000, 0x10000, "/frames")
		$(cat)
	EOF
}

stacks() {
	samples '(.frames | map("\(.symbol):\(.via)") | join(",")) + "," + .stop' --symfs . "$@"
}

@test "aarch64: the link register, and a signed return address" {
	made_up aarch64-linux-gnu aarch64 "regs_mask=0x1e0000000, dump_size=32" <<-EOF
		c.sample(7, s["in_leaf"], regs=[0x9000, s["in_outer"], 0x9000, s["in_leaf"]],
		         stack=c.words(0, 0x5a << 48 | s["in_start"]))
	EOF
	same "$(stacks)" "leaf:sample,outer:cfi,_start:cfi,complete"
	same "$(samples '.frames[2].ip' --symfs .)" "0x$(nm frames | awk '/in_start/ { sub(/^0*/, ""); print $1 }')"
}

@test "aarch64: a chain gets back the caller of a leaf without a frame, and only of that" {
	made_up aarch64-linux-gnu aarch64 "regs_mask=1 << 30" <<-EOF
		for ip in s["in_leaf"], s["in_outer"]:
		    c.sample(7, ip, chain=[CONTEXT_USER, ip, s["in_start"]], regs=[s["in_outer"]])
	EOF
	same "$(stacks)" "leaf:sample,outer:lr,_start:callchain,complete outer:sample,_start:callchain,complete"
	has "$(stacks --no-repair)" "leaf:sample,_start:callchain,complete outer"
}

@test "ARM: Thumb code with only .ARM.exidx, alone and under a 64-bit kernel" {
	for kernel in "armv7l 0xe000" "aarch64 0x100006000"; do
		made_up arm-linux-gnueabihf "${kernel% *}" "regs_mask=${kernel#* }, dump_size=32" <<-EOF
			c.sample(7, s["in_leaf"], abi=1, regs=[0x9000, s["in_outer"] | 1, s["in_leaf"]],
			         stack=c.pack("4I", 0, 0, 0, s["in_start"] | 1))
		EOF
		has "$(stacks)" "leaf:sample,outer:"
		has "$(stacks)" ",_start:exidx,complete"
	done
}

@test "ppc64le: dumps, and chains whose link register is stale" {
	made_up powerpc64le-linux-gnu ppc64le "regs_mask=2 | 1 << 32 | 1 << 36, dump_size=64" <<-EOF
		c.sample(7, s["in_leaf"], regs=[0x9000, s["in_leaf"], s["in_outer"]],
		         stack=c.words(0x9020, 0, 0, 0, 0, 0, s["in_start"]))
	EOF
	same "$(stacks)" "leaf:sample,outer:cfi,_start:cfi,complete"
	made_up powerpc64le-linux-gnu ppc64le "" <<-EOF
		for ip in s["in_leaf"], s["in_outer"]:
		    c.sample(7, ip, chain=[CONTEXT_USER, ip, s["in_outer"], s["in_start"]])
	EOF
	same "$(stacks)" "leaf:sample,outer:callchain,_start:callchain,complete outer:sample,_start:callchain,complete"
}

@test "i386, alone and under a 64-bit kernel" {
	for kernel in i686 x86_64; do
		made_up i386-linux-gnu $kernel "regs_mask=0x180, dump_size=32" <<-EOF
			c.sample(7, s["in_leaf"], abi=1, regs=[0x9000, s["in_leaf"]],
			         stack=c.pack("4I", s["in_outer"], 0, s["in_start"], 0))
		EOF
		same "$(stacks)" "leaf:sample,outer:cfi,_start:cfi,complete"
	done
}

@test "an unknown architecture gets its chains, and one line about its dumps" {
	made_up i386-linux-gnu loongarch64 "regs_mask=1, dump_size=32" <<-EOF
		c.sample(7, s["in_leaf"], chain=[CONTEXT_USER, s["in_leaf"], s["in_outer"]], regs=[1], stack=bytes(8))
	EOF
	run --separate-stderr -0 perfsym export --format folded
	same "$output" ":7;[frames];[frames] 1000"
	same "$stderr" "perfsym: warning: perf.data: stack dumps were not unwound: perfsym cannot unwind loongarch64"
}

@test "a file of another architecture gives no name, even where it is trusted" {
	made_up i386-linux-gnu aarch64 "" <<<'c.sample(7, s["in_leaf"])'
	same "$(samples '.frames[0].symbol' --symfs .)" null
	has "$(perfsym doctor --symfs .)" "it is for i386, not aarch64"
}

# corpus_of ARCH: its stacks, from the sysroot and from the tarball of perf archive.
corpus_of() {
	needs_corpus foreign
	tar -xf "$corpus/$1.tar.xz" --strip-components=1
	mv captures/dwarf.data.tar.bz2 symbols.tar.bz2
	mkdir vdso && cp kernel/vdso.so vdso
	for expected in expected/*.stacks.txt; do
		perfsym script --json --no-inline --symfs sysroot --debug-dir vdso "captures/$(basename "$expected" .stacks.txt).data" |
			python3 "$root/tests/cli/check_foreign.py" "$expected"
	done
	perfsym script --json --no-inline --archive symbols.tar.bz2 captures/dwarf.data >samples.json
	python3 "$root/tests/cli/check_foreign.py" expected/dwarf.stacks.txt <samples.json
	jq -es 'any(.[].frames[]; .kernel and .symbol)' samples.json
	same "$(samples '.frames[].symbol' captures/dwarf.data | xargs -n1 | sort -u)" null
}

@test "the corpus: aarch64" { corpus_of aarch64; }
@test "the corpus: armhf" { corpus_of armhf; }
@test "the corpus: i386" { corpus_of i386; }
@test "the corpus: ppc64el" { corpus_of ppc64el; }
@test "the corpus: riscv64" { corpus_of riscv64; }
@test "the corpus: s390x" { corpus_of s390x; }

@test "simpleperf's symbols, in both of their forms" {
	capture "arch='aarch64'" <<-EOF
		def message(*fields):
		    return b"".join(bytes([n << 3, v]) if isinstance(v, int) else bytes([n << 3 | 2, len(v)]) + v
		                    for n, v in fields)
		old = b"/old.so\0" + c.pack("IQI", 2, 0x5000, 1) + c.pack("QI", 0x5010, 8) + b"_Z3oldv\0"
		new = message((1, b"/new.so"), (2, 2), (3, 0x60), (4, message((1, 0x70), (2, 8), (3, b"new"))),
		              (6, message((1, 0x20))))
		c.extra_features = {128: c.pack("I", len(old)) + old, 132: c.pack("I", len(new)) + new}
		c.mmap(7, 0x10000, 0x1000, "/old.so", offset=0x3000)
		c.mmap(7, 0x20000, 0x1000, "/new.so")
		for ip in 0x10010, 0x10018, 0x20030, 0x2002f:
		    c.sample(7, ip)
	EOF
	same "$(samples '.frames[0].symbol')" "old null new null"
}

@test "a capture of an Android app has its names" {
	needs_corpus public
	perfsym report --json "$corpus/simpleperf-app-arm64.data" |
		jq -e '.named_samples > 0.95 * .events[0].samples and any(.events[0].rows[]; .symbol == "longest_match")'
}

# between 'ASSEMBLY' 'REGISTERS' 'STACK': the stack of an aarch64 sample in a leaf, where _start has called
# that code, and that the leaf. The registers are those after the pc.
between() {
	clang --target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld -Wl,--image-base=0x10000,-z,max-page-size=4096,-z,separate-code \
		-o app -x assembler - <<-EOF
			.globl _start; .type _start, %function; .type outer, %function; .type leaf, %function
			_start: .cfi_startproc; .cfi_undefined x30; bl outer; in_start: nop; .cfi_endproc
			outer: $1
			leaf: ret
		EOF
	capture "arch='aarch64'" <<-EOF
		globals().update(symbols_of("app"))
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1e0000000 | len([$2]) << 46, dump_size=128)
		c.mmap(7, 0x10000, 0x10000, "/app")
		c.sample(7, leaf, regs=[0, in_outer, 0x9000, leaf, $2], stack=c.words($3))
	EOF
	stacks
}

@test "aarch64: a frame whose size depends on the width of SVE vectors" {
	local cfa='.cfi_escape 0x0f, 9, 0x8f, 16, 0x38, 0x92, 46, 0, 0x1e, 0x22, 0x96' # sp + 16 + 8 * VG

	for width in 2 8; do
		same "$(between ".cfi_startproc; $cfa; .cfi_offset x30, -8; bl leaf; in_outer: nop; .cfi_endproc" \
			$width "*[0] * ($width + 1), in_start")" "leaf:sample,outer:code,_start:cfi,complete"
	done
}

@test "aarch64: a return address that is signed with the pc too" {
	same "$(between '.cfi_startproc; .cfi_escape 0x2c; .cfi_def_cfa_offset 16; .cfi_offset x30, -8; bl leaf; in_outer: nop; .cfi_endproc' \
		'' '0, 0x35 << 48 | in_start')" "leaf:sample,outer:code,_start:cfi,complete"
}

@test "aarch64: assembly without a table or a frame pointer" {
	same "$(between 'stp x19, x30, [sp, #-16]!; sub sp, sp, #32; bl leaf; in_outer: add sp, sp, #32; ldp x19, x30, [sp], #16; ret' \
		'' '*[0] * 5, in_start')" "leaf:sample,outer:code,_start:code,complete"
}

@test "riscv64: dumps through code with and without a table" {
	made_up riscv64-linux-gnu riscv64 "regs_mask=0x107, dump_size=48" <<-EOF
		c.sample(7, s["in_leaf"], regs=[s["in_leaf"], s["in_middle"], 0x9000, 0x9030],
		         stack=c.words(0, 0, 0, s["in_outer"], 0, s["in_start"]))
	EOF
	same "$(stacks)" "leaf:sample,middle:cfi,outer:code,_start:cfi,complete"
	has "$(perfsym annotate --symfs . leaf)" ret
}

@test "riscv64: in a chain, the link register has replaced a return address" {
	made_up riscv64-linux-gnu riscv64 "" <<-EOF
		for ip, link in ("before_call", "in_second"), ("in_third", "in_third"), ("in_leaf", "in_third"):
		    c.sample(7, s[ip], chain=[CONTEXT_USER, s[ip], s[link], s["in_top"]])
	EOF
	same "$(stacks | xargs -n1)" "third:sample,second:callchain,top:callchain,complete
third:sample,second:inferred,top:callchain,complete
leaf:sample,third:callchain,second:inferred,top:callchain,complete"
}

@test "the corpus: riscv64's PLT, mapping symbols and instructions" {
	needs_corpus foreign
	tar -xf "$corpus/riscv64.tar.xz" --strip-components=1
	has "$(perfsym symbolize sysroot/opt/work/fp/workload a14)" "pthread_self@plt"
	lacks "$(perfsym report -q --symfs sysroot --kallsyms kernel/kallsyms captures/dwarf.data)" "\$x"
	has "$(perfsym annotate -q --symfs sysroot --asm -i captures/dwarf.data leaf_spin)" mulw
}

@test "ppc64le: a chain gets back the caller of a function that has no frame, but makes a call" {
	made_up powerpc64le-linux-gnu ppc64le "" <<-EOF
		for ip in s["in_frameless"], s["in_leaf"]:
		    c.sample(7, ip, chain=[CONTEXT_USER, ip, s["in_frameless"], s["in_start"]])
	EOF
	same "$(stacks | xargs -n1)" "frameless:sample,outer:inferred,_start:callchain,complete
leaf:sample,frameless:callchain,outer:inferred,_start:callchain,complete"
}

@test "the corpus: a chain names its signal trampoline, and is not called complete" {
	needs_corpus foreign
	for arch in aarch64 i386 ppc64el riscv64; do
		tar -xf "$corpus/$arch.tar.xz"
		perfsym script --json -q --symfs $arch/sysroot --debug-dir $arch/kernel $arch/captures/fp.data |
			jq -es 'map(select(any(.frames[]; .symbol == "on_signal"))) | length > 9 and
				all(.stop != "complete" and any(.frames[]; .symbol // "" | test("sigreturn|sigtramp")))'
	done
}

@test "ARM: each instruction of a prologue and an epilogue, with only .ARM.exidx" {
	for set in thumb arm; do
		clang --target=armv7-linux-gnueabihf -nostdlib -static -fuse-ld=lld -o app -x assembler - \
			-Wl,--image-base=0x10000,-z,max-page-size=4096,-z,separate-code <<-EOF
				.syntax unified; .$set; .globl _start, __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1
				.type _start, %function; .type f, %function
				_start: .fnstart; .cantunwind; mov r0, r1; mov r1, r2; mov r2, r3; bl f; back: nop; .fnend
				f: .fnstart; .save {r4, r5, lr}; .vsave {d8}; .pad #1024
				a0: mov r1, r0; b0: push {r4, r5, lr}; a12: mov r4, r0; b12: vpush {d8}
				a20: sub sp, sp, #1024; a1044: bl f; b1044: add sp, sp, #1024
				b20: mov r0, r4; c20: vpop {d8}; c12: pop {r4, r5, pc}; .fnend; .size f, . - f
				__aeabi_unwind_cpp_pr0: __aeabi_unwind_cpp_pr1: nop; nop; nop; nop
			EOF
		# A label has the depth of the stack there.
		capture "arch='armv7l'" <<-EOF
			s = symbols_of("app")
			c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0xe000, dump_size=2048)
			c.mmap(7, 0x10000, 0x10000, "/app")
			for label in "a0 b0 a12 b12 a20 a1044 b1044 b20 c20 c12".split():
			    depth = int(label[1:])
			    stack = bytes(depth - 4) + c.pack("I", s["back"]) if depth else b""
			    c.sample(7, s[label], abi=1, regs=[0x9000, 0 if depth else s["back"], s[label]],
			             stack=stack.ljust(2048, b"\0"))
		EOF
		same "$(stacks | xargs -n1 | uniq -c | xargs)" "10 f:sample,_start:exidx,complete"
	done
}
