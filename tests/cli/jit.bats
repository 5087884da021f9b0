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
		for pid in 7, 8, 9:
		    c.sample(pid, 0x601000)
	EOF
	same "$(samples '.frames[0].dso')" "/library /tmp/perf-8.map /attached"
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
	grep -q '"symbol": "[A-Za-z]*:[*^~+]*sumTree' samples.json
}

@test "node --perf-basic-prof" { record_node --perf-basic-prof; }
@test "node --perf-prof" { record_node --perf-prof; }
@test "node --use-largepages=on" { record_node --perf-basic-prof --use-largepages=on; }

@test "a forked child's code goes by its own map, or else by its parent's; a memfd is anonymous too" {
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "/memfd:code (deleted)")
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
