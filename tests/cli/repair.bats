#!/usr/bin/env bats
# Stacks that frame pointers or short dumps get wrong, and SFrame.
load helpers

# build_and_record 'RECORD OPTIONS' COMPILER [FLAG...]: a tree that does little but call.
build_and_record() {
	local options=$1
	shift
	"$@" -shared -fPIC -o libpart.so part.c
	"$@" -o tree main.c -L. -lpart -Wl,-rpath,"$PWD"
	[[ $* != *gsframe* ]] || for file in tree libpart.so; do objcopy -R .eh_frame -R .eh_frame_hdr $file; done
	# shellcheck disable=SC2086 # a list of options
	record -F 10000 -m 512K $options -- ./tree 3000000
	perfsym script --json --no-inline >samples.json
}

# judge [OPTION...]
judge() {
	python3 "$programs/check_stacks.py" "$@" tree.json
}

chains() {
	needs_recording
	make_tree --work 3 --trunk --calls direct,direct,inline --frames plain,plain,plain,registers,alloca,aligned_alloca
	build_and_record -g "$@" -O2 -fno-omit-frame-pointer
	judge --chains <samples.json
	run -1 judge --chains < <(perfsym script --json --no-inline --no-repair)
	has "$output" "stacks are exact"
}

# bats test_tags=slow
@test "chains of gcc" { chains gcc -fcf-protection=none; }
# bats test_tags=slow
@test "chains of gcc, with -fcf-protection" { chains gcc -fcf-protection; }
# bats test_tags=slow
@test "chains of clang" { chains clang -fcf-protection=none; }
# bats test_tags=slow
@test "chains of clang, with -fcf-protection" { chains clang -fcf-protection; }
# bats test_tags=slow
@test "chains of code without CFI" { chains gcc -fno-asynchronous-unwind-tables -fno-unwind-tables; }

dumps_without_cfi() {
	needs_recording
	make_tree --work 3 --calls direct,inline,pointer,qsort
	build_and_record "--call-graph dwarf,4096" "$@" -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	judge <samples.json
	perfsym doctor --json | jq -e '.repairs["from-stack"] > 0'
	perfsym doctor --json --no-repair | jq -e '.repairs | add == 0'
}

# bats test_tags=slow
@test "dumps of gcc with frame pointers and no CFI" { dumps_without_cfi gcc -fcf-protection; }
# bats test_tags=slow
@test "dumps of clang with frame pointers and no CFI" { dumps_without_cfi clang; }

# sframe_only [FLAG...]
sframe_only() {
	needs_recording
	as --gsframe -o empty.o /dev/null 2>/dev/null || skip "this assembler writes no SFrame"
	make_tree --work 3 --calls direct,inline,pointer,qsort
	echo 'int first_unit(int n) { return n + 1; }' >first.c
	build_and_record "--call-graph dwarf,4096" gcc -O2 -Wa,--gsframe,--no-warn first.c "$@"
	judge <samples.json
	jq -es 'map(.frames | .[1:][] | select(.via == "sframe")) | length > 1000' samples.json
}

@test "dumps of a build with SFrame only" { sframe_only; }
# bats test_tags=slow
@test "the same where the linker has only put the units' tables in a row" { sframe_only -fuse-ld=gold; }

@test "each version of SFrame gives the callers that CFI gives, at every instruction" {
	for library in x86_64-2.40:53 x86_64-2.44:53 x86_64-2.45:53 x86_64-2.46:74 aarch64-2.40:62 aarch64-2.45:62; do
		same "${library%:*}:$(python3 "$root/tests/cli/compare_sframe.py" "$testdata/sframe/${library%:*}.so" "${library%-*}")" "$library"
	done
}

# chain_of 'ADDRESS...' [OPTION...]: one made-up chain through calls.S.
chain_of() {
	gcc -nostdlib -static -o calls "$programs/calls.S"
	capture <<-EOF
		globals().update(symbols_of("calls"))
		c.event("e", "IP TID CALLCHAIN", ${attr-})
		c.mmap(7, 0x401000, 0x1000, "/calls", offset=0x1000)
		c.mmap(7, 0x7000, 0x1000, "[uprobes]")
		c.mmap(7, 0x9000, 0x1000, "/absent")
		c.sample(7, [$1][0], chain=[CONTEXT_USER, $1])
	EOF
	shift
	samples '[(.frames[] | .symbol // .dso), .stop] | join(" ")' --symfs . "$@"
}

@test "a caller is inferred from a direct call only, and has no line" {
	needs_x86_64
	same "$(chain_of 'leaf, after_direct')" "leaf framed _start complete"
	same "$(samples '.frames[1] | [.via, .line] | tojson' --symfs .)" '["inferred",null]'
	same "$(chain_of 'leaf, after_direct' --no-repair)" "leaf _start complete"
	same "$(chain_of 'in_framed, after_direct')" "framed _start complete"
	same "$(chain_of 'leaf, after_indirect')" "leaf _start frames-skipped"
	perfsym doctor --json --symfs . | jq -e '.repairs["not-inferred"] == 1 and .repairs.inferred == 0'
}

@test "a call to the sampled function is recursion, but at a uprobe it is the kernel's own repair" {
	needs_x86_64
	same "$(chain_of 'framed, after_direct')" "framed framed _start complete"
	same "$(attr=type=2 chain_of 'framed, after_direct')" "framed _start complete"
}

@test "a garbage tail is cut, but not where nothing shows that it is one" {
	needs_x86_64
	same "$(chain_of 'in_framed, in_framed, 1, leaf, 0xdead')" "framed framed chain-garbage"
	same "$(chain_of 'in_framed, leaf + 1')" "framed leaf chain-end"
	same "$(chain_of 'in_framed, in_framed, 1' --no-repair)" "framed framed [unknown] chain-end"
	same "$(chain_of 'leaf, 1, after_direct')" "leaf chain-garbage"
	same "$(chain_of 'in_framed, 1, after_direct')" "framed [unknown] _start complete"
	same "$(chain_of 'in_framed, 0x9001, 1')" "framed /absent [unknown] chain-end"
	same "$(chain_of 'in_framed, 0x7000')" "framed [uprobes] uretprobe"
}

# probes_are_right FOLDER [OPTION...]
probes_are_right() {
	local folder=$1 stack='[.frames[] | .symbol // .dso] | join(",")'
	shift
	for graph in fp dwarf; do
		same "$(samples "$stack" "$@" "$folder/probes-$graph.data" | xargs -n2 | uniq)" \
			"starts_with_push,middle,outer,_start starts_with_endbr,middle,outer,_start"
	done
	has "$(samples "($stack) + \" \" + .stop" "$@" "$folder/probes-return.data")" "count,starts_with_push,middle,[uprobes] uretprobe"
}

@test "under uprobes the caller appears once, and a return probe says so" {
	probes_are_right "$testdata" --symfs "$testdata/sysroot"
}

# bats test_tags=slow
@test "the same with real uprobes" {
	needs_recording
	perf probe --list >/dev/null 2>&1 || true # It mounts tracefs, if it may.
	[ -w /sys/kernel/tracing/uprobe_events ] || [ -w /sys/kernel/debug/tracing/uprobe_events ] ||
		skip "uprobes are not permitted here"
	"$programs/record-probes"
	probes_are_right .
}

@test "--stitch completes the stacks of shortened dumps, and rightly" {
	needs_recording
	make_tree --calls direct,inline,pointer
	gcc -O2 -o tree main.c part.c
	record_tree
	read -r _ _ cut _ completed _ right _ < <(python3 "$root/tests/bench/stitch.py" perfsym perf.data 448)
	echo "$cut cut, $completed completed, $right right"
	[ $((2 * completed)) -gt "$cut" ] && [ $((100 * right)) -ge $((99 * completed)) ]
}

# stitched 'TID, FRAME...'...: each has frames of 16 bytes that end at 0x9040, and a dump of 32.
stitched() {
	capture <<-EOF
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=32)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		start = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")["_start"]
		for tid, *callers in $(printf '[%s],' "$@"):
		    sp = 0x9040 - 16 * len(callers)
		    links = [sp + 16 * i for i in range(1, len(callers))] + [0]
		    stack = b"".join(c.words(link, (0x1000 if link else start) + ip) for link, ip in zip(links, callers))
		    c.sample(7, 0x1000, tid=tid, regs=[sp, sp, 0x1000], stack=stack[:32])
	EOF
	samples '[(.frames[1:][] | .ip[-1:] + .via[:1]), .stop] | join(",")' --symfs "$testdata/sysroot" --stitch - <perf.data | cut -d' ' -f1
}

@test "--stitch goes by thread, address and stack pointer, and refuses when samples disagree" {
	same "$(stitched '7, 1, 2, 3, 4' '7, 2, 3, 4' '7, 3, 4')" "1f,2f,3s,4s,complete"
	same "$(stitched '7, 1, 2, 3' '8, 2, 3')" "1f,2f,dump-exhausted"
	same "$(stitched '7, 1, 2, 3, 4' '7, 2, 3')" "1f,2f,dump-exhausted"
	same "$(stitched '7, 1, 2, 3' '7, 2, 3' '7, 2, 4')" "1f,2f,dump-exhausted"
	has "$(perfsym doctor --symfs "$testdata/sysroot")" --stitch
	same "$(stitched '7, 1, 2, 3' '7, 5, 3')" "1f,2f,dump-exhausted"
	lacks "$(perfsym doctor --symfs "$testdata/sysroot")" --stitch
}

@test "doctor says which register the mask lacks" {
	capture <<<'c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x180, dump_size=8), c.sample(7, 1)'
	has "$(COLUMNS=200 perfsym doctor)" "lacks what unwinding needs: the frame pointer."
	has "$(perfsym doctor --json | jq -r .registers.cure)" 0xff01ff
	same "$(demo doctor --json | jq .registers.problem)" null
}

# record_without_tables COMPILER
record_without_tables() {
	"$1" -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables -pthread -o tree main.c part.c
	record_tree
}

# scanned COMPILER: --no-repair keeps perfsym from following the instructions instead. It then cannot
# tell a stale return address from that of a skipped caller, so only the frames are judged.
scanned() {
	needs_recording
	make_tree --calls direct,inline,pointer,qsort
	record_without_tables "$1"
	check_tree --no-inline --scan
	perfsym script --json --no-inline --no-repair --scan >samples.json
	sed s/frames-skipped/complete/ samples.json | judge --share 0.85
	grep -q '"via": *"scan"' samples.json
	run -1 judge --share 0.5 < <(perfsym script --json --no-inline --no-repair)
	has "$(perfsym doctor --no-repair --json | jq -r '.stops[].cure')" "--scan searches"
}

# bats test_tags=slow
@test "--scan finds the callers in gcc's code without tables or frame pointers" { scanned gcc; }
@test "and in clang's" { scanned clang; }

# bats test_tags=slow
@test "--scan does not find a return address again that gcc has copied to realign the stack" {
	needs_recording
	make_tree --functions 1 --work 600000 --calls pointer --frames aligned_alloca
	record_without_tables gcc
	check_tree --no-inline --no-repair --scan
}

# in_realigning EVENT-ARGUMENTS SAMPLE-ARGUMENTS: the distinct stacks of a sample at each instruction of
# a function without CFI, which realigns its stack as gcc does.
in_realigning() {
	capture <<-EOF
		import os
		steps = {"lea 8(%rsp), %r10": "r10 = sp + 8", "and \$-64, %rsp": "sp &= -64",
		         "push -8(%r10)": "sp -= 8; stack[sp] = after_inner", "push %rbp": "sp -= 8; stack[sp] = bp",
		         "mov %rsp, %rbp": "bp = sp", "push %r12": "sp -= 8", "push %r10": "sp -= 8; stack[sp] = r10",
		         "sub \$32, %rsp": "sp -= 32", "xor %r10d, %r10d": "r10 = 0", "lea -16(%rbp), %rsp": "sp = bp - 16",
		         "pop %r10": "r10 = stack[sp]; sp += 8", "pop %r12": "sp += 8", "pop %rbp": "bp = stack[sp]; sp += 8",
		         "lea -8(%r10), %rsp": "sp = r10 - 8", "ret": ""}
		print(".globl _start; .type _start, @function; .type outer, @function; .type inner, @function",
		      "_start: .cfi_startproc; .cfi_undefined rip; call outer; after_outer: hlt; .cfi_endproc",
		      "outer: push %rbp; mov %rsp, %rbp; call inner; after_inner: leave; ret; inner:",
		      *(f"at{n}: {text}" for n, text in enumerate(steps)), sep="\n", file=open("app.s", "w"), flush=True)
		assert not os.system("gcc -nostdlib -static -o app app.s")
		globals().update(symbols_of("app"))
		c.event("e", $1)
		c.mmap(7, 0x401000, 0x1000, "/app", offset=0x1000)
		sp, bp, r10, stack = 0x9018, 0x9020, 0, {0x9018: after_inner, 0x9028: after_outer}
		for n, effect in enumerate(steps.values()):
		    ip = globals()[f"at{n}"]
		    callers = [after_outer] if bp == 0x9020 else [after_inner, after_outer]
		    c.sample(7, ip, $2)
		    exec(effect)
	EOF
	stacks_from inner --symfs .
}

@test "a chain has each frame once, at every instruction of a function that realigns the stack" {
	needs_x86_64
	same "$(in_realigning '"IP TID CALLCHAIN"' 'chain=[CONTEXT_USER, ip, *callers]')" "inner<outer<_start complete"
}

@test "and so has a dump" {
	needs_x86_64
	same "$(in_realigning '"IP TID REGS_USER STACK_USER", regs_mask=0x401c0, dump_size=128' \
		'regs=[bp, sp, ip, r10], stack=c.words(*(stack.get(at, 0) for at in range(sp, sp + 128, 8)))')" "inner<outer<_start complete"
}
