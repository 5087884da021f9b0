#!/usr/bin/env bats
# Generated code, and code on huge pages.
load helpers

name='.frames[0].symbol'

# A pid that no process has, so that the file in /tmp is this test's own.
teardown() {
	rm -f "/tmp/perf-${pid-none}.map"
}

map_capture() {
	capture "$@" <<-EOF
		c.mmap($pid, 0x1000, 0x1000, "//anon")
		for ip in 0x1000, 0x1020, 0x1030, 0x1104, 0x1118:
		    c.sample($pid, ip)
	EOF
}

@test "a perf map names code, and the local one only on this machine" {
	pid=$((5000000 + BASHPID))
	printf '1000 20 JS:*one a@b.js:1\r\n\n0x1030 0X8 _Z3two\n1100 20 freed\n1110 10 newer' >"/tmp/perf-$pid.map"
	map_capture "hostname='$(uname -n)', release='$(uname -r)'"
	same "$(samples "$name")" "JS:*one a@b.js:1 null _Z3two freed null"
	map_capture
	same "$(samples "$name")" "null null null null null"
	has "$(perfsym report 2>&1)" "the capture was not made on this machine"
	mkdir -p root/tmp
	mv "/tmp/perf-$pid.map" root/tmp
	has "$(samples "$name" --symfs root)" freed
	has "$(samples "$name" --debug-dir root)" freed
}

jitdump_capture() {
	capture <<-EOF
		c.event(monotonic=$1)
		write_jitdump("jit-7.dump", (100, 0x1000, 16, "first"), (100, 0x1100, 16, "steady"),
		              (300, 0x1000, 16, "second"), (500, 0x1200, 1))
		c.mmap(7, 0x9000, 0x1000, "/elsewhere/jit-7.dump", time=1)
		c.mmap(7, 0x1000, 0x1000, "//anon", time=2)
		c.sample(7, 0x1004, time=50)
		c.sample(7, 0x1004, time=200)
		c.mmap(7, 0x1000, 0x1000, "//anon", time=210, is_data=True)
		c.mmap(7, 0x1000, 0x1000, "//anon", time=220)
		c.sample(7, 0x1104, time=250)
		c.sample(7, 0x1004, time=400)
		c.sample(7, 0x1204, time=600)
	EOF
}

@test "a jitdump is followed in time" {
	jitdump_capture True
	same "$(samples "$name")" "null first steady second steady"
	same "$(perfsym report --json --sort dso | jq -c '[.events[0].rows[].dso]')" '["/tmp/perf-7.map"]'
}

@test "without a common clock, an address that was reused has no name" {
	jitdump_capture False
	same "$(samples "$name")" "null null steady null steady"
	has "$(perfsym report 2>&1)" "perf record -k mono"
}

@test "code that moves onto huge pages keeps its names; other anonymous code does not get them" {
	capture <<-EOF
		for pid in 7, 8:
		    c.mmap(pid, 0x200000, 0x1000, "/program")
		    c.mmap(pid, 0x500000, 0x400000, "/library")
		c.mmap(7, 0x600000, 0x200000, "//anon", is_data=True)
		c.mmap(7, 0x600000, 0x200000, "//anon")
		c.mmap(8, 0x601000, 0x1000, "//anon")
		c.mmap(9, 0x500000, 0x100000, "/attached")
		c.mmap(9, 0x600000, 0x200000, "//anon")
		c.mmap(9, 0x800000, 0x100000, "/attached", offset=0x300000)
		c.mmap(10, 0x500000, 0x400000, "/library")
		c.mmap(10, 0x600000, 0x200000, "/hugepages/libhugetlbfs.tmp.Ab (deleted)")
		for pid in 7, 8, 9, 10:
		    c.sample(pid, 0x601000)
	EOF
	same "$(samples '.frames[0].dso')" "/library /tmp/perf-8.map /attached /library"
}

# record_node FLAG...: at least 95% of the samples in generated code must reach node::Start.
record_node() {
	needs_recording
	command -v node >/dev/null || skip "node is not installed"
	record -k mono -F 1000 --call-graph dwarf,32768 -- node "$@" "$programs/busy.js"
	perfsym script --json --no-inline >samples.json
	pid=$(jq -s '.[0].pid' samples.json)
	jq -es 'map(select(.frames[0].dso | startswith("/tmp/perf-"))) |
		(map(select(any(.frames[]; .symbol == "node::Start"))) | length) as $whole |
		(map(select(.frames[0].symbol)) | length) as $named |
		[length, $whole, $named] | debug | .[0] > 200 and .[1] >= 0.95 * .[0] and .[2] >= 0.95 * .[0]' samples.json
	grep -q '"symbol": "[A-Za-z]*:[^a-z]*sumTree' samples.json
}

# bats test_tags=slow
@test "node --perf-basic-prof" { record_node --perf-basic-prof; }
@test "node --perf-prof" { record_node --perf-prof; }
# bats test_tags=slow
@test "node --use-largepages=on" { record_node --perf-basic-prof --use-largepages=on; }

@test "a forked child's code goes by its own map, or else by its parent's; a memfd is anonymous too" {
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "/memfd:code (deleted)", is_shared=True)
		for pid in 7, 8, 9:
		    if pid != 7:
		        c.fork(7, pid)
		    c.sample(pid, 0x1000)
	EOF
	mkdir maps
	echo "1000 10 parent" >maps/perf-7.map
	echo "1000 10 child" >maps/perf-8.map
	same "$(samples "$name" --debug-dir maps)" "parent child parent"
}

@test "an address that a map gives to several functions has no name, and the rest of each has" {
	pid=7
	printf '%s\n' '1110 10 oldest' '1100 100 middle' '1104 3 newest' '1000 40 same' '1000 31 same' '1030 8 clipper' >perf-7.map
	map_capture
	same "$(samples '.frames[0] | .symbol // (.candidates | join("|"))' --debug-dir .)" \
		"same same clipper|same middle|newest middle|oldest"
	run -0 perfsym report --debug-dir .
	has "$output" "[one of 2 in perf-7.map]"
	has "$output" "40.0% have a name"
	has "$(perfsym script -q --debug-dir .)" "1104 [one of 2 in perf-7.map] ("
	same "$(perfsym report --json --debug-dir . | jq -c '[.events[0].rows[] | select(.symbol == null) | .candidates]')" \
		'[["clipper","same"],["middle","newest"],["middle","oldest"]]'
	has "$(perfsym doctor --json --debug-dir . | jq -r '.images[0].cure')" "perf record -k mono"
}

@test "after exec, a child's code no longer goes by its parent's map" {
	echo "1000 100 parents" >perf-7.map
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.fork(7, 8)
		c.sample(8, 0x1000)
		c.comm(8, "other", is_exec=True)
		c.mmap(8, 0x1000, 0x1000, "//anon")
		c.sample(8, 0x1000)
	EOF
	same "$(samples "$name" --debug-dir .)" "parents null"
}

@test "among thousands of functions, none has its name before it was loaded" {
	capture <<-EOF
		write_jitdump("jit-7.dump", *[(10, 0x100000 + 64 * i, 64, "early") for i in range(5000)],
		              (10**9 - 2, 0x280000, 64, "just in time"), (10**9, 0x200000, 64, "late"))
		c.event(monotonic=True)
		c.mmap(7, 0x100000, 0x200000, "//anon")
		c.mmap(7, 0x700000, 4096, "/jit-7.dump")
		for time in 10**6, 10**9 - 1, 10**9:
		    c.sample(7, 0x200000, time=time)
	EOF
	same "$(samples "$name")" "null null late"
}

# record_generator MEMORY map|dump [OPTION...]
record_generator() {
	needs_recording
	gcc -O1 -fno-omit-frame-pointer -o generator "$programs/generator.c"
	record -k mono --call-graph dwarf "${@:3}" -- ./generator "$1" "$2" . 30
}

# bats test_tags=slow
@test "generated code may lie in shared memory, or in a file without a name" {
	for memory in memfd unlinked; do
		record_generator $memory dump
		same "$(stacks_from generated)" "generated<run<main complete"
	done
}

@test "a step along a frame pointer that the code never set up is not called complete" {
	record_generator anonymous map
	same "$(stacks_from generated --debug-dir .)" "generated<main frames-skipped"
	has "$(perfsym doctor --debug-dir . --json | jq -r '.stops[0].cure')" "keep frame pointers"
}

# bats test_tags=slow
@test "a runtime that nearly always keeps frame pointers is not told to keep them" {
	needs_recording
	gcc -O1 -fno-omit-frame-pointer -o generator "$programs/generator.c"
	record --call-graph dwarf -- ./generator anonymous map . 1 150
	has "$(perfsym doctor --debug-dir . --json | jq -r '.stops[] | select(.stop == "frames-skipped").cure')" "None: nearly all"
}

@test "the output of perf inject --jit reads as the capture itself does" {
	record_generator anonymous dump
	perfsym export --format folded | grep generated >direct
	env -i PATH="$PATH" HOME="$HOME" perf inject --jit -i perf.data -o injected.data
	rm jit-*.dump
	perfsym export --format folded injected.data | grep generated | cmp - direct
}

# one_function 'EXTRAS' 'CODE' OFFSET...: a sample at each offset, with 0x2005 third on its stack.
one_function() {
	capture <<-EOF
		c.event(fields="IP TID TIME PERIOD REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=32, monotonic=True)
		write_jitdump("jit-7.dump", (1, 0x1000, $2, "inner", $1), (1, 0x2000, b"\xe8\xfb\xef\xff\xff\xcc", "outer"))
		c.mmap(7, 0x9000, 0x1000, "/jit-7.dump")
		c.mmap(7, 0x1000, 0x2000, "//anon")
		for offset in map(int, "${*:3}".split()):
		    c.sample(7, 0x1000 + offset, regs=[0, 0x7000, 0x1000 + offset], stack=c.words(1, 1, 0x2005))
	EOF
}

@test "a jitdump gives lines, also where its writer has shifted them for perf inject" {
	for shift in 0 64 128; do
		one_function "dict(lines=[($shift, 3, 'file:///a.js'), ($shift + 4, 9, 'b.js')])" 8 0 3 4 7
		same "$(samples '.frames[0] | "\(.file):\(.line)"')" "/a.js:3 /a.js:3 b.js:9 b.js:9"
	done
}

@test "freed memory in place of a file's name gives no file and no line" {
	for rows in 1 2; do
		one_function "dict(lines=[(0, 3, '(mi%\\0\\0\\0\\0/app.js')] * $rows)" 8 0 4
		same "$(samples '.frames[0] | "\(.symbol):\(.file):\(.line)"')" "inner:null:null inner:null:null"
	done
	one_function "dict(lines=[(0, 3, 'padded.js\\0\\0\\0')])" 8 0
	same "$(samples '.frames[0] | "\(.file):\(.line)"')" padded.js:3
}

@test "annotate shows the instructions of a jitdump" {
	one_function "{}" 'b"\x48\xff\xcf\x75\xfb\xc3"' 3
	same "$(perfsym annotate --asm --json -s inner | jq -c '[.functions[0].instructions[] | [.text[:3], .samples]]')" \
		'[["dec",0],["jne",1],["ret",0]]'
}

@test "the unwinding records of a jitdump are used" {
	local cie='c.pack("II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x18\x90\1\0\0"'

	one_function "dict(eh_frame=$cie + c.pack('IIiII', 16, 28, -40, 8, 0))" 'b"\xcc" * 8' 4
	same "$(samples '.frames[1] | .symbol, .via')" "outer cfi"
}

@test "each jitdump of a process is followed, also by the time stamp counter" {
	capture <<-EOF
		c.event()
		c.record(79, c.words(1, 1, 5000))
		write_jitdump("jit-7.dump", (0, 0x1000, 16, "early"), (20000, 0x1000, 16, "late"), by_tsc=True)
		write_jitdump("jit-70.dump", (0, 0x1100, 16, "other"), by_tsc=True)
		for path in "/jit-7.dump", "/jit-70.dump":
		    c.mmap(7, 0x9000, 0x1000, path)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		for time, ip in (14999, 0x1000), (15000, 0x1000), (15001, 0x1100):
		    c.sample(7, ip, time=time)
	EOF
	same "$(samples "$name")" "early late other"
}

@test "Java's methods are named as in their source" {
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.sample(7, 0x1000)
	EOF
	echo '1000 10 Ljava/lang/String;indexOf([BLjava/lang/Object;)I' >perf-7.map
	same "$(samples "$name" --debug-dir .)" "java.lang.String.indexOf(byte[], java.lang.Object)"
}

@test ".NET's precompiled code is called that" {
	capture <<-EOF
		open("Lib.dll", "wb").write((b"MZ".ljust(60, b"\0") + c.pack("I4sH", 64, b"PE", 0x8664 ^ 0x7b79)).ljust(8192, b"\0"))
		c.mmap(7, 0x1000, 0x1000, "/Lib.dll", offset=0x1000)
		c.sample(7, 0x1000)
	EOF
	run -0 perfsym doctor --symfs .
	has "$output" "DOTNET_ReadyToRun=0"
	lacks "$output" "warning"
}

@test "doctor tells how to see the functions that an interpreter runs, until they show" {
	needs_x86_64
	gcc -O1 -no-pie -DNAME=_PyEval_EvalFrameDefault -o python "$programs/spin.c"
	capture <<-EOF
		c.event(fields="IP TID CALLCHAIN")
		c.mmap(7, 0x401000, 0x1000, "/python", offset=0x1000)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		loop = symbols_of("python")["_PyEval_EvalFrameDefault"] + 8
		c.sample(7, loop, chain=[CONTEXT_USER, loop, 0x1008])
		c.sample(7, loop, chain=[CONTEXT_USER, loop])
	EOF
	has "$(perfsym doctor --json --symfs . | jq -r '.interpreters[] | "\(.language) \(.samples) \(.cure)"')" \
		"Python 2 Run Python 3.12 or later with -X perf."
	echo "1000 10 py::work:app.py" >perf-7.map
	same "$(perfsym doctor --json --symfs . --debug-dir . | jq -c .interpreters)" "[]"
	same "$(samples '.frames[].symbol' --symfs . --debug-dir . --show '^py::')" "py::work:app.py [hidden]"
}
