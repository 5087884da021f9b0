#!/usr/bin/env bats
# export --format perf
load helpers

# The rewritten capture does not say how each frame was found.
everything() {
	perfsym script --json -q "$@" | jq -c 'del(.frames[].via)'
}

perf_stacks() {
	perf script --no-inline -F time,ip,sym,dso -i "$1" 2>/dev/null
}

# bats test_tags=slow
@test "a real recording shrinks 20 times, and perfsym and perf show the same stacks" {
	needs_recording
	make_tree --calls direct,inline,pointer
	gcc -O2 -g -pthread -o tree main.c part.c
	record -F 5000 -m 512K --call-graph dwarf -- ./tree 300
	perfsym export -o small.data
	[ $((20 * $(stat -c %s small.data))) -le "$(stat -c %s perf.data)" ]
	cmp <(everything perf.data) <(everything small.data)
	same "$(perfsym info --json small.data | jq -c '[.records, .build_ids, .command_line]')" \
		"$(perfsym info --json perf.data | jq -c '[.records, .build_ids, .command_line]')"
	same "$(perf_stacks small.data | awk '/\/tree\)$/ { print $2 }' | md5sum)" \
		"$(perfsym script --no-inline -F time,ip,sym,dso | awk '/\/tree\)$/ { print $2 }' | md5sum)"
}

@test "perf reads what comes of a compressed capture, a pipe and a directory" {
	needs_recording
	program=$testdata/sysroot/tmp/perfsym-demo/demo
	record -F 999 --call-graph dwarf -z -o packed -- "$program"
	record -F 999 --call-graph dwarf -z -o - -- "$program" >piped
	record -F 999 --call-graph dwarf --threads -o threads -- "$program"
	for form in packed piped threads; do
		perfsym export --format perf $form >small
		cmp <(everything $form) <(everything small)
		same "$(perf_stacks small | grep -c ' run ')" "$(perfsym script --no-inline $form | grep -c ' run+')"
	done
}

@test "no stack memory is left, and all other fields are, in both byte orders and modes" {
	for form in "" big_endian=True pipe=True "big_endian=True, long_size=4"; do
		capture "$form" <<-EOF
			fields = "IP TID TIME ADDR IDENTIFIER CPU PERIOD RAW BRANCH_STACK WEIGHT DATA_SRC PHYS_ADDR "
			dumps = c.event("dumps", fields + "REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=64)
			plain = c.event("plain", fields + "CALLCHAIN")
			c.mmap(7, 0x1000, 0x1000, "//anon")
			c.sample(7, 0x1001, event=dumps, regs=[0x9000, 0x9000, 0x1001], stack=c.words(0, 0x1003) + b"a secret")
			c.comm(7, "renamed")
			c.sample(7, 0x1004, event=plain, chain=[CONTEXT_USER, 0x1004, 0x1005])
			c.record(71, c.words(8, 0, 0, 0, 0))
			c.records.append(b"a trace.")
		EOF
		perfsym export -o small.data
		cmp <(everything perf.data) <(everything small.data)
		fields=+addr,+weight,+data_src,+phys_addr
		cmp <(perfsym script -F $fields perf.data) <(perfsym script -F $fields small.data)
		same "$(grep -aoE 'a secret|a trace|raw payload' small.data | sort | xargs)" "a trace raw payload raw payload"
	done
}

@test "a group read is written once, and cannot be filtered" {
	capture <<-EOF
		layout = dict(fields="IP TID TIME ID READ REGS_USER STACK_USER", read_format=READ_ID | READ_GROUP,
		              regs_mask=0x100, dump_size=8)
		c.event("leader", **layout), c.event("member", **layout)
		for pid, values in (7, (1, 2)), (8, (5, 9)):
		    c.sample(pid, 0x1001, values=values, regs=[0x1001], stack=bytes(8))
	EOF
	perfsym export -o small.data
	same "$(samples .period small.data)" "1 2 4 7"
	run -1 perfsym export -o small.data --pid 8
	has "$output" "running totals"
}

@test "deep stacks are compressed to keep the promise, unless that is refused" {
	capture <<-EOF
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=8192)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		stack = b"".join(c.words(0x9010 + 16 * i, 0x1003) for i in range(512))
		for _ in range(100):
		    c.sample(7, 0x1001, regs=[0x9000, 0x9000, 0x1001], stack=stack)
	EOF
	perfsym export -o small.data
	perfsym export -o plain.data --no-compress
	[ $((20 * $(stat -c %s small.data))) -le "$(stat -c %s perf.data)" ]
	same "$(perfsym info --json plain.data | jq .compressed)" false
	cmp <(everything perf.data) <(everything small.data)
	cmp <(everything perf.data) <(everything plain.data)
}

@test "it keeps the time of the capture, and warns of stacks that it cannot unwind" {
	cp "$testdata/demo.data" perf.data
	touch -d 2020-01-01 perf.data
	run -0 perfsym export -o small.data
	has "$output" "stacks end early in the rewritten capture: /tmp/perfsym-demo/demo was not found"
	same "$(stat -c %y small.data)" "$(stat -c %y perf.data)"
}

@test "each capture of the corpus reads the same after rewriting" {
	needs_corpus public
	for file in "$corpus"/*.data; do
		rm -f small.data
		exits 0,3 perfsym export -q -o small.data "$file"
		cmp <(exits 0,3 perfsym script -q --no-repair "$file") <(perfsym script -q --no-repair small.data) || same "$file" ""
	done
}

@test "a filter leaves samples out, and the input is never overwritten" {
	capture <<<'c.sample(7, 1), c.sample(8, 1)'
	perfsym export -o small.data --pid 8
	same "$(samples .pid small.data)" 8
	run -2 perfsym export -o ./perf.data --pid 8
	run -2 perfsym archive -o perf.data
	same "$(samples .pid)" "7 8"
}
