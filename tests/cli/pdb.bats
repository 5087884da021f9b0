#!/usr/bin/env bats
# PDBs as assemblers, optimizers and large links make them, and the frames of 32-bit code.
load helpers

# made_pdb [WRITE-ARGUMENTS]: runs the Python on standard input, with `p` as the PDB of ./app.exe.
made_pdb() {
	[ -e app.exe ] || cp "$testdata/sysroot/tmp/perfsym-demo/tiny-pdb.exe" app.exe
	python3 -c "from pdbfile import *
p = Pdb('app.exe')
$(cat)
p.write('tiny-pdb.pdb', $*)"
}

# names_at OFFSET...: in the code of ./app.exe.
names_at() {
	for offset; do printf '%x\n' $((0x1000 + offset)); done | perfsym symbolize --json app.exe |
		jq -r '[.frames[].symbol // "?"] | join("<")' | xargs
}

@test "blocks of any size, and 20,000 modules" {
	for size in 512 4096 32768; do
		made_pdb $size <<-EOF
			p.modules = [procedure(f"f{n}", 0x1000 + 8 * n, 8) for n in range(20000 if $size == 512 else 40)]
		EOF
		same "$(names_at 0x1000 0x113f)" "f0 f39"
		[ $size != 512 ] || same "$(names_at $((0x1000 + 8 * 19999)))" f19999
	done
}

@test "a cut PDB is named as that" {
	made_pdb <<<'p.modules = [procedure("f", 0, 8)]'
	truncate -s -5000 tiny-pdb.pdb
	has "$(perfsym symbolize app.exe 1000 2>&1)" "the file is cut off"
}

@test "cold parts are their function, and have its inline frames" {
	made_pdb <<-EOF
		p.types = [record(LF_UNION2, words(0, 0, 0) + b"Either\0"), record(LF_INTERFACE2, words(0, 0, 0, 0, 0) + b"Shape\0")]
		sites = inline_site(p.function("get", FIRST_INDEX), 12, 4, 4, 2, 2, 12, 4, 4) + \
		    inline_site(p.function("area", FIRST_INDEX + 1), 2, 1, 3, 8)
		p.modules = [procedure("hot", 0x200, 16, sites, S_GPROC32EX) + cold_part(0x300, 16, 0x200) + cold_part(0x400, 16, 0x200)]
	EOF
	same "$(names_at 0x200 0x204 0x304 0x30f 0x400 0x404)" "hot Either::get<hot hot Shape::area<hot hot Either::get<hot"
	capture <<-EOF
		c.mmap(7, 0x10000000, 0x1000, "/app.exe")
		for offset in 0x1200, 0x1300, 0x1400:
		    c.sample(7, 0x10000000 + offset)
	EOF
	same "$(perfsym report --json --symfs . | jq -c '[.events[0].rows[] | [.symbol, .self_samples]]')" '[["hot",3]]'
}

@test "code that was rearranged after linking" {
	made_pdb <<-EOF
		p.modules = [procedure("first", 0x200, 32, inline_site(p.function("inner"), 12, 4, 20)) + procedure("second", 0x220, 16)]
		p.rearrange((0x200, 0x220), (0x210, 0x200), (0x220, 0x300), (0x400, 0x210), (0x410, 0x310))
	EOF
	same "$(names_at 0x200 0x210 0x220 0x400 0x404 0x410)" "second first ? first inner<first ?"
}

@test "a PDB of /DEBUG:FASTLINK says what it lacks" {
	made_pdb <<-EOF
		p.modules, p.features = [procedure("f", 0, 8)], [0x494e494d]
	EOF
	has "$(perfsym symbolize app.exe 1000 2>&1)" "/DEBUG:FASTLINK"
}

@test "the labels of NASM are functions, with lines, unless they lie in one" {
	needs_tool nasm lld-link
	cat >app.asm <<-'EOF'
		global start
		section .text code
		start:	call helper
			ret
		helper:	xor eax, eax
		shortcut: inc eax
		.again:	jz L$done
			ret
		L$done:	ret
		last:	nop
			ret
	EOF
	nasm -f win64 -g app.asm
	lld-link /nologo /debug /entry:start /subsystem:console app.obj
	same "$(names_at 0 6 8 10 13 14 15)" "start helper helper helper helper last last"
	same "$(perfsym symbolize --json app.exe 1008 | jq '.frames[0].line')" 6
}

# Builds ./app.exe of windows/fpo.s.
build_narrow() {
	needs_tool lld-link
	clang --target=i686-pc-windows-msvc -c -o app.obj "$programs/windows/fpo.s"
	lld-link /nologo /safeseh:no /debug /pdb:tiny-pdb.pdb /entry:start /subsystem:console /base:0x10000000 /map:map app.obj
}

# narrow_stack 'WORDS' [OPTION...]: of a sample at `inner_body`, where the stack has those words.
narrow_stack() {
	capture <<-EOF
		globals().update((w[1][1:], int(w[2], 16)) for w in map(str.split, open("map")) if w[2:] and w[1][0] == "_")
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=128)
		c.mmap(7, 0x10000000, 0x1000, "/app.exe")
		stack = [$1]
		c.sample(7, inner_body, regs=[0, 0x9000, inner_body], abi=1, stack=c.pack(f"{len(stack)}I", *stack))
	EOF
	samples '[.frames[] | "\(.symbol):\(.via)"] | join("<")' --symfs . "${@:2}"
}

# A stale return address among the locals, and the arguments that each call has pushed.
narrow_frames="after_other, 0, 0, after_inner, 1, 2, 0, 0, after_outer, 3"

@test "frame data leads past pushed arguments and stale return addresses" {
	build_narrow
	same "$(narrow_stack "$narrow_frames" --no-repair)" "inner_body:sample<after_other:fpo<start:fpo"
}

@test "so do FPO records" {
	build_narrow
	made_pdb <<-EOF
		at = {w[1][1:]: int(w[2], 16) - 0x10001000 for w in map(str.split, open("map")) if w[2:] and w[1][0] == "_"}
		frames = [("inner", 2, 1), ("outer", 1, 1), ("start", 0, 0)]
		p.modules = [b"".join(procedure(name, at[name], 32) for name, _, _ in frames)]
		p.optional[FPO_RECORDS] = b"".join(words(CODE + at[name], 32, size, (4 | saved << 8) << 16) for name, size, saved in frames)
	EOF
	same "$(narrow_stack "$narrow_frames" --no-repair)" "inner:sample<outer:fpo<start:fpo"
}

@test "so do the STACK WIN records of a Breakpad file" {
	build_narrow
	rm tiny-pdb.pdb
	id=$(perfsym symbolize -v --debug-dir . app.exe 1000 2>&1 | grep -oE '[0-9A-F]{32}1' | sort -u)
	mkdir -p "store/tiny-pdb.pdb/$id"
	python3 - >"store/tiny-pdb.pdb/$id/tiny-pdb.sym" <<-EOF
		at = {w[1][1:]: int(w[2], 16) - 0x10000000 for w in map(str.split, open("map")) if w[2:] and w[1][0] == "_"}
		print("MODULE windows x86 $id tiny-pdb.pdb")
		for name in "inner", "outer", "start":
		    print(f"PUBLIC {at[name]:x} 0 {name}")
		print(f"STACK WIN 0 {at['inner']:x} 20 4 0 0 4 8 0 0 0")
		print(f"STACK WIN 4 {at['outer']:x} 20 4 0 0 4 4 0 1 \$T0 .raSearch = \$eip \$T0 ^ = \$esp \$T0 4 + =")
	EOF
	same "$(narrow_stack "$narrow_frames" --no-repair --symbol-server store)" "inner:sample<outer:fpo<start:fpo"
}

@test "without a PDB, the instructions show which callee pops its arguments" {
	build_narrow
	rm tiny-pdb.pdb
	same "$(narrow_stack "$narrow_frames")" "null:sample<null:code<null:code"
}
