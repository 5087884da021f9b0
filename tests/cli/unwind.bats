#!/usr/bin/env bats
# Stacks: of programs whose every stack is known, and of made-up dumps.
load helpers

# exact COMPILER [FLAG...]
exact() {
	needs_recording
	make_tree
	"$@" -pthread -o tree main.c part.c
	record_tree
	check_tree --no-inline
}

exact_with_library() {
	needs_recording
	make_tree
	"$@" -shared -fPIC -o libpart.so part.c
	"$@" -pthread -o tree main.c -L. -lpart -Wl,-rpath,"$PWD"
	record_tree
	check_tree --no-inline
}

@test "gcc, PIE" { exact_with_library gcc -O2; }
# bats test_tags=slow
@test "gcc, not PIE" { exact gcc -O2 -fno-pie -no-pie; }
# bats test_tags=slow
@test "gcc, static" { exact gcc -O2 -static; }
# bats test_tags=slow
@test "gcc, static PIE" { exact gcc -O2 -static-pie; }
# bats test_tags=slow
@test "gcc, gold" { exact_with_library gcc -O2 -fuse-ld=gold; }
# bats test_tags=slow
@test "gcc, lld" { exact_with_library gcc -O2 -fuse-ld=lld; }
# bats test_tags=slow
@test "gcc, not optimised" { exact gcc -O0 -fcf-protection; }
# bats test_tags=slow
@test "gcc, no .eh_frame_hdr" { exact gcc -O2 -Wl,--no-eh-frame-hdr; }
# bats test_tags=slow
@test "gcc, .debug_frame only" { exact gcc -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables; }
# bats test_tags=slow
@test "clang, PIE" { exact_with_library clang -O2; }
# bats test_tags=slow
@test "clang, not PIE" { exact clang -O2 -fno-pie -no-pie; }
# bats test_tags=slow
@test "clang, static" { exact clang -O2 -static; }
# bats test_tags=slow
@test "clang, gold" { exact_with_library clang -O2 -fuse-ld=gold; }
# bats test_tags=slow
@test "clang, lld" { exact_with_library clang -O2 -fuse-ld=lld; }
# bats test_tags=slow
@test "clang, .debug_frame only" { exact clang -O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables; }

# bats test_tags=slow
@test "frame pointers stand in for missing CFI" {
	exact clang -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer \
		-fno-asynchronous-unwind-tables -fno-unwind-tables
	jq -es 'any(.[].frames[]; .via == "code")' samples.json
	perfsym script --json --no-repair | jq -es 'any(.[].frames[]; .via == "fp")'
}

# bats test_tags=slow
@test "a few registers are enough" {
	needs_recording
	make_tree --calls direct,inline,pointer,qsort
	clang -O2 -o tree main.c part.c
	record_tree --user-regs=bx,bp,sp,ip
	check_tree --no-inline
}

# bats test_tags=slow
@test "the check of known stacks notices a missing frame" {
	exact gcc -O2
	run -1 python3 "$programs/check_stacks.py" tree.json < <(jq -c 'del(.frames[2])' samples.json)
	has "$output" "stacks are exact"
}

@test "kernel frames lead on into the user stack" {
	needs_kernel_samples
	for graph in dwarf fp; do
		record -F 5000 --call-graph "$graph" -- dd if=/dev/zero of=/dev/null bs=4k count=200000 status=none
		perfsym export --format folded --no-inline | grep -E '^dd;(.*;)?(read|__internal_syscall_cancel);entry_SYSCALL_64.*;vfs_read'
	done
}

demo_stacks() {
	perfsym export --format folded --no-inline --symfs "$testdata/sysroot" "$@" |
		sed -E 's/ [0-9]+$//; s/(;sort)+/;sort/' | sort -u
}

@test "the demo's dumps give just the stacks that it has" {
	cat >possible <<-EOF
		demo;_start;run
		demo;_start;run;render
		demo;_start;run;render;shade_row
		demo;_start;run;request_snapshot
		demo;_start;run;request_snapshot;return_from_signal
		demo;_start;run;request_snapshot;return_from_signal;on_signal
		demo;_start;run;request_snapshot;return_from_signal;on_signal;checksum
		demo;_start;run;sort
		demo;_start;run;sort;partition
		demo;_start;run;verify
		demo;_start;run;verify;checksum
	EOF
	demo_stacks "$testdata/demo.data" >found
	same "$(grep -vxFf possible found)" ""
	same "$(grep -cE '(shade_row|checksum|partition)$' found)" 4
	same "$(demo report --json | jq -c '.stacks | keys')" '["complete"]'
}

@test "the demo's recorded chains are read" {
	demo_stacks "$testdata/demo-fp.data" | grep -x 'demo;_start;run;sort'
	same "$(samples '.frames[1].via' "$testdata/demo-fp.data" | xargs -n1 | sort -u)" callchain
}

# stop_of REGISTERS STACK [OPTION...]: the stop and depth of one sample in the demo or in
# generated code. The registers are bp, sp and ip.
stop_of() {
	capture <<-EOF
		s = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")
		regs, stack = [$1], c.words($2)
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c0 if len(regs) == 3 else 0x100, dump_size=32)
		c.mmap(7, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x2000, 0x1000, "/absent")
		c.sample(7, regs[-1], regs=regs, stack=stack)
	EOF
	shift 2
	samples '"\(.stop) \(.frames | length)"' --symfs "$testdata/sysroot" "$@"
}

@test "every stack says why it ends" {
	same "$(stop_of '0, 0x9000, s["run"]' 's["_start"] + 7')" "complete 2"
	same "$(stop_of '0, 0x9000, s["run"]' 's["_start"] + 7' --max-stack 2)" "complete 2"
	same "$(stop_of '0, 0x9000, s["run"]' 's["_start"] + 7' --max-stack 1)" "max-stack 1"
	same "$(stop_of '0, 0x9000, s["run"]' '*[s["run"] + 1] * 4')" "dump-exhausted 5"
	same "$(stop_of '0, 0x9000, s["run"]' '*[s["run"] + 1] * 2')" "stack-unreadable 3"
	same "$(stop_of '0, 0x9000, s["run"]' 0xdead)" "unmapped-address 1"
	same "$(stop_of '1, 0x9000, s["run"]' 0x2001)" "missing-image 2"
	same "$(stop_of '1, 0x9000, s["run"]' 0x1001)" "no-unwind-info 2"
	same "$(stop_of 's["run"]' 0)" "missing-register 1"
	same "$(stop_of '0x9000, 0x9000, 0x1001' '0x9010, 0x1002, 0, s["_start"] + 7')" "complete 3"
	same "$(stop_of '0x9000, 0x9000, 0x1001' '0x9010, 0x1002, 0, 0x1003')" "no-unwind-info 3"
	same "$(stop_of '0x9000, 0x9000, 0x2001' '0, s["_start"] + 7')" "missing-image 2"
	same "$(stop_of '0x9000, 0x9000, 0x1001' '0x9000, 0x1002')" "no-unwind-info 2"
}

@test "lld's PLT, which has no CFI, is unwound" {
	needs_x86_64
	gcc -fuse-ld=lld -no-pie -o names "$programs/names.c"
	stub=0x$(objdump -d names | awk '/<puts@plt>:/ { print $1 }')
	capture <<-EOF
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x180, dump_size=32)
		c.mmap(7, 0x201000, 0x1000, "/names")
		c.mmap(7, 0x1000, 0x1000, "//anon")
		for offset in 0, 6, 11:
		    c.sample(7, $stub + offset, regs=[0x9000, $stub + offset], stack=c.words(0x1001, 0x1002))
	EOF
	same "$(samples '.frames[0].symbol, .frames[1].ip' --symfs .)" "puts@plt 0x1001 puts@plt 0x1001 puts@plt 0x1002"
}

@test "the number of threads never changes the output" {
	needs_recording
	make_tree
	gcc -O2 -g -pthread -o tree main.c part.c
	record_tree
	for command in "report -g" "report --json --sort tid,symbol" "script --json" "export --format folded"; do
		# shellcheck disable=SC2086 # a command with its options
		for threads in 1 8; do perfsym $command -j$threads >"by$threads" 2>&1; done
		cmp by1 by8
	done
}

# stops_with_cfi DIRECTIVE...: in a function with that CFI and in its sound neighbour.
# It is the same with an index, without one, in .debug_frame, and for x32.
stops_with_cfi() {
	printf '%s\n' .globl\ f f: .cfi_startproc .cfi_undefined\ rip .fill\ 256,1,0x90 "$@" nop .cfi_endproc \
		.cfi_startproc .cfi_undefined\ rip nop .cfi_endproc >app.s
	sed '1i .cfi_sections .debug_frame' app.s >debug.s
	gcc -nostdlib -static -Wl,-e,f,--eh-frame-hdr -o indexed app.s
	gcc -nostdlib -static -Wl,-e,f,--no-eh-frame-hdr -o plain app.s
	gcc -nostdlib -static -Wl,-e,f -o debug debug.s
	gcc -nostdlib -static -Wl,-e,f,--eh-frame-hdr -mx32 -o x32 app.s
	capture <<-EOF
		c.event(fields="IP TID TIME REGS_USER STACK_USER", regs_mask=0x180, dump_size=8)
		c.mmap(7, 0x400000, 0x10000, "/app")
		for ip in 0x401100, 0x401101:
		    c.sample(7, ip, regs=[0x7000, ip], stack=bytes(8))
	EOF
	for file in indexed plain debug x32; do
		cp $file app
		samples .stop --symfs . --no-repair
	done | uniq
}

@test "CFI at the limits is used" {
	needs_x86_64
	same "$(stops_with_cfi '.cfi_offset 100000, -16' .rept\ 64 .cfi_remember_state .endr)" "complete complete"
	same "$(stops_with_cfi .rept\ 500 .cfi_remember_state .cfi_restore_state .endr)" "complete complete"
}

@test "CFI is found without section headers, and despite an index that is out of order" {
	stops_with_cfi >/dev/null
	for damage in 'data[0x28:0x30], data[0x3c:0x40] = bytes(8), bytes(4)' \
		'at = data.index(b"\1\x1b\3;") + 12; data[at:at + 16] = data[at + 8:at + 16] + data[at:at + 8]'; do
		python3 -c "data = bytearray(open('indexed', 'rb').read()); $damage; open('app', 'wb').write(data)"
		same "$(samples .stop --symfs . --no-repair)" "complete complete"
	done
}

@test "CFI past the limits costs only its own function" {
	needs_x86_64
	local stops="bad-unwind-info complete"

	same "$(stops_with_cfi '.cfi_same_value 100000000' .rept\ 8 .cfi_remember_state .endr '.cfi_escape 0x3f')" "$stops"
	same "$(stops_with_cfi .rept\ 65 .cfi_remember_state .endr)" "$stops"
}
