#!/usr/bin/env bats
# Branch stacks, tracepoints and other events.
load helpers

# with_functions [ARGUMENT...]: a capture in which `s` has the addresses of the demo's functions.
with_functions() {
	capture "$@" <<-EOF
		s = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")
		$(cat)
	EOF
}

map_demo='c.mmap(7, 0x400000, 0x10000, "/tmp/perfsym-demo/demo")'

@test "an LBR call stack follows the kernel's chain" {
	with_functions <<-EOF
		c.event("e", "IP TID CALLCHAIN BRANCH_STACK", branch_type=BRANCH_CALL_STACK | BRANCH_HW_INDEX)
		$map_demo
		calls = [(s["render"] + 4, s["shade_row"], 0), (s["run"] + 4, s["render"], 0)]
		c.sample(7, s["shade_row"], chain=[CONTEXT_USER, s["shade_row"]], branches=calls)
		c.sample(7, s["shade_row"], chain=[CONTEXT_USER, s["shade_row"]], branches=calls[:1])
		c.sample(7, 2**63, mode=KERNEL, chain=[CONTEXT_KERNEL, 2**63], branches=calls)
	EOF
	set -- --symfs "$testdata/sysroot" --no-inline
	same "$(samples '.frames | map("\(.symbol):\(.via)") | join(",")' "$@")" \
		"shade_row:sample,render:lbr,run:lbr shade_row:sample,render:lbr null:sample,shade_row:lbr,render:lbr,run:lbr"
	same "$(perfsym export --format folded --weight samples "$@" | wc -l)" 3
}

@test "branches are ranked and printed, in either byte order" {
	for big_endian in False True; do
		with_functions "big_endian=$big_endian" <<-EOF
			c.event("e", "IP TID RAW BRANCH_STACK")
			$map_demo
			def flags(missed, cycles):
			    return 1 << 62 + missed | cycles << 44 if $big_endian else 2 - missed | cycles << 4
			call, back = (s["render"] + 4, s["shade_row"]), (s["shade_row"] + 2, s["render"] + 9)
			c.sample(7, s["run"], branches=[(*call, flags(1, 10)), (*back, flags(0, 3)), (*call, flags(0, 20)), (0, 0, 0)])
		EOF
		set -- --symfs "$testdata/sysroot" --no-inline
		same "$(perfsym report -b --json "$@" | jq -c '.events[0].rows | map([.from.symbol, .to.symbol, .count, .mispredicted, .cycles])')" \
			'[["render","shade_row",2,1,30],["shade_row","render",1,0,3]]'
		has "$(perfsym report -b "$@" | tr -s ' ')" "66.67% 2 50.0% 15.0 :7 render (demo) shade_row (demo)"
		has "$(perfsym script -F brstacksym "$@")" "render+0x4/shade_row+0x0/M/-/-/10/ shade_row+0x2/render+0x9/P/-/-/3/ "
	done
	run -1 demo report -b
	has "$output" "perf record -b"
}

@test "the corpus's branches are those that perf prints" {
	needs_corpus public
	needs_perf
	for file in "$corpus"/*branch*.data; do
		perf script -i "$file" -F brstack 2>/dev/null | tr ' ' '\n' | grep / | cut -d/ -f1-6 >expected
		[ -s expected ]
		perfsym script -q -F brstack "$file" | tr ' ' '\n' | grep / | cut -d/ -f1-6 | cmp - expected
	done
}

# tracepoint PRINT-FORMAT [ARGUMENT...]: one sound sample, and one whose string lies outside it.
tracepoint() {
	capture "${@:2}" <<-EOF
		fields = [("unsigned short common_type", 0, 2, 0), None, ("int count", 4, 4, 1), ("__data_loc char[] path", 8, 4, 0)]
		text = ("name: open\nID: 5\nformat:\n" + "".join(
		    "\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n" % field if field else "\n" for field in fields)
		    + '\nprint fmt: $1\n').encode()
		data = padded(b"\x17\x08Dtracing0.6\0" + bytes([c.order == ">", 8]) + c.pack("I", 4096) + b"header_page\0" + c.words(0)
		              + b"header_event\0" + c.words(0) + c.pack("II", 0, 1) + b"app\0" + c.pack("IQ", 1, len(text)) + text)
		c.event("", "IP TID RAW", type=2, config=5)
		if c.pipe:
		    c.record(66, c.pack("II", len(data), 0))
		    c.records.append(data)
		else:
		    c.extra_features = {1: data}
		for place in 12, 0xfff0:
		    c.sample(7, 0x1000, raw=c.pack("HHiI", 5, 0, -3, 8 << 16 | place) + b"/a\x1b\0\0\0\0\0")
	EOF
}

@test "tracepoints have their names and fields" {
	for form in "" pipe=True big_endian=True; do
		tracepoint '"%s x%d", __get_str(path), REC->count' "$form"
		run -0 perfsym script - <perf.data
		has "$output" "app:open: /a? x-3"
		has "$output" "do not fit their description"
		same "$(samples '.fields | tojson')" '{"count":-3,"path":"/a\u001b"} null'
	done
}

@test "a print format that would crash or hang gives way to the plain fields" {
	for format in '"%d", 1 / (REC->count + 3)' $'"%d %d", \\\'"\\\', 1 / (REC->count + 3)' '"%2000000000d", 1' '"%*d", REC->count, 1' \
		'"%s", __print_hex(REC->path, 2000000000)' '"%s", __print_array(REC->path, REC->count, 4)' '"%d", REC->path[400000000]' \
		'"%s", __print_flags(REC->count, "|", { 1 / 0, "A" })'; do
		tracepoint "$format"
		has "$(timeout 20 perfsym script -q)" "app:open: count=-3"
	done
	tracepoint '"%5.*s%% %s", 2, __get_str(path), __print_hex(__get_dynamic_array(path), __get_dynamic_array_len(path) / 4)'
	has "$(perfsym script -q)" "app:open:    /a% 2f 61"
}

@test "recorded tracepoints read as in perf" {
	needs_event sched:sched_switch
	record -e sched:sched_switch -o - -- sleep 0.01 >perf.data
	has "$(perfsym script -e sched:sched_switch - <perf.data)" "sched:sched_switch: prev_comm=sleep prev_pid="
	perfsym script --json -e sched:sched_switch | jq -es 'any(.[]; .fields.prev_pid == .tid and .fields.prev_state == 1)'
}

@test "the cores of a hybrid CPU count as one event, unless they are asked for" {
	capture <<-EOF
		atom, core, other = (c.event(name, "IDENTIFIER IP TID TIME PERIOD", type=0)
		                     for name in ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cpu_core/branches/"))
		c.comm(7, "app")
		for event in [atom] * 2 + [core] * 5 + [other]:
		    c.sample(7, 0x1000, event=event)
	EOF
	has "$(perfsym report)" "cycles:P: 7 samples"
	same "$(perfsym export --format folded -q)" "app;[unknown] 7"
	same "$(perfsym export --format folded -q -e cycles)" "app;[unknown] 7"
	same "$(perfsym export --format folded -q -e cpu_core/cycles/)" "app;[unknown] 5"
	same "$(perfsym report --json | jq -c '[.events[] | [.name, .samples]]')" \
		'[["cpu_atom/cycles/P",2],["cpu_core/cycles/P",5],["cpu_core/branches/",1]]'
	same "$(perfsym report -e cycles -n --sort pmu | awk '/cpu_/ { print $(NF - 1), $NF }' | xargs)" "5 cpu_core 2 cpu_atom"
}

@test "the samples of a guest are called that, and get no name of the host's" {
	printf 'ffffffff81000000 T _text\nffffffff81000100 T of_the_host\nffffffff81000200 T _etext\n' >kallsyms
	capture <<-EOF
		c.kernel_map(0xffffffff81000000)
		c.mmap(7, 0x1000, 0x1000, "/qemu")
		for mode, ip in (KERNEL, 0xffffffff81000100), (4, 0xffffffff81000100), (5, 0x1000):
		    c.sample(7, ip, mode=mode)
	EOF
	same "$(samples '.frames[0] | .symbol // .dso' --kallsyms kallsyms)" "of_the_host [guest] [guest]"
	same "$(samples .stop)" "not-recorded guest guest"
	has "$(perfsym doctor)" "Record inside the guest."
}
