#!/usr/bin/env bats
# The commands and their options.
load helpers

# Two events. In the first, `a` has 3 samples of period 10 and `b` one of period 70.
small_capture() {
	capture <<-EOF
		s = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")
		fields = "IDENTIFIER IP TID TIME CPU PERIOD CALLCHAIN"
		c.event("idle", fields)
		cycles, faults = c.event("cycles:u", fields, type=0), c.event("faults", fields, config=2)
		for pid, name in (7, "a"), (8, "b"):
		    c.comm(pid, name)
		    c.mmap(pid, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		    c.mmap(pid, 0x1000, 0x1000, "/lib/libabsent.so")
		def sample(pid, second, period, leaf, *callers, event=cycles):
		    chain = [CONTEXT_USER, s.get(leaf, leaf)] + [s[name] + 1 for name in callers]
		    c.sample(pid, chain[1], time=second * 10**9 + 1234, event=event, period=period, cpu=pid - 7, chain=chain)
		sample(7, 1, 10, "partition", "sort", "sort", "run")
		sample(7, 2, 10, 0x1001, "run")
		sample(7, 3, 10, 0x1002, "run")
		sample(8, 4, 70, "sort", "run")
		sample(8, 5, 1, "run", event=faults)
	EOF
}

small() {
	perfsym "$@" --symfs "$testdata/sysroot" --no-inline
}

@test "report shows self and total, counts recursion once and groups unnamed code" {
	small_capture
	same "$(small report --event cycles -n)" "cycles:u: 4 samples, 100 events

   Self    Total  Samples  Command  Image         Symbol
 70.00%   70.00%        1  b        demo          sort
 20.00%   20.00%        2  a        libabsent.so  [libabsent.so]
 10.00%   10.00%        1  a        demo          partition
  0.00%   70.00%        0  b        demo          run
  0.00%   30.00%        0  a        demo          run
  0.00%   10.00%        0  a        demo          sort

Stacks: 0% are complete, 100% end with their frame-pointer chain.
Samples: 50.0% have a name. Run perfsym doctor for the causes and their cures."
}

@test "report --json has every event and one field for each key" {
	small_capture
	same "$(small report --json | jq -c '[.schema, [.events[] | [.name, .samples, .period]], .stacks, .warnings]')" \
		'[1,[["idle",0,0],["cycles:u",4,100],["faults",1,1]],{"chain-end":5},[]]'
	same "$(small report --json --sort pid,tid,cpu,sym | jq -c '.events[1].rows[1]')" \
		'{"pid":7,"tid":7,"cpu":0,"symbol":null,"inlined":false,"self_samples":2,"self_period":20,"total_samples":2,"total_period":20}'
}

rows() {
	small report --json --sort symbol -e cycles "$@" | jq -r '[.events[].rows[].symbol | tostring] | join(" ")'
}

@test "rows follow the order, weight and limit that were asked for" {
	small_capture
	same "$(rows)" "sort null partition run"
	same "$(rows --children)" "run sort null partition"
	same "$(rows --no-children)" "sort null partition"
	same "$(rows --weight samples)" "null sort partition run"
	same "$(rows --percent-limit 20)" "sort null run"
}

@test "report -g shows trees both ways" {
	small_capture
	same "$(small report -e cycles --sort symbol -g | sed -n '/Callers/,/^$/p')" \
		"   Self    Total  Callers, then callees
  0.00%  100.00%  run
 70.00%   80.00%  ├─sort
 10.00%   10.00%  │ partition
 20.00%   20.00%  └─[unknown]"
	same "$(LC_ALL=C small report -e cycles -g callee perf.data --comms a | sed -n '/Callees/,/^$/p')" \
		"   Self  Callees, then callers
100.00%  a
 66.67%  |-[libabsent.so]
 66.67%  | run
 33.33%  \`-partition
 33.33%    sort
 33.33%    run"
	same "$(small report -g none --stdio)" "$(small report)"
	same "$(small report -g graph,50,caller --json -s symbol | jq -c '[.events[1].tree[] | [.depth, .symbol]]')" \
		'[[0,"run"],[1,"sort"]]'
}

chosen() {
	samples '.time / 1e9 | floor' --symfs "$testdata/sysroot" "$@"
}

@test "filters choose samples" {
	small_capture
	same "$(chosen --event faults)" 5
	same "$(chosen --comms b,c)" "4 5"
	same "$(chosen --pid 7)" "1 2 3"
	same "$(chosen --tid 8-9)" "4 5"
	same "$(chosen --cpu 0)" "1 2 3"
	same "$(chosen --dsos libabsent.so)" "2 3"
	same "$(chosen --symbols 'sort,partition,map<a, b>::at')" "1 4"
	same "$(chosen --time '2,3.000001234 4.5,')" "2 3 5"
	same "$(chosen --time ,2.000001233)" 1
}

@test "shares of the time part a capture without overlap" {
	count() { perfsym report --json "$testdata/demo-fp.data" "$@" | jq '.events[0].samples'; }
	first=$(count --time 0%-50%) second=$(count --time 50%/2)
	[ $((first * second)) -gt 0 ]
	same $((first + second)) "$(count)"
}

@test "a filter that the capture cannot answer is an error" {
	run -1 demo report --event cycles
	has "$output" "no event 'cycles', only cpu-clock:u"
	run -1 demo report --cpu 0
	has "$output" "--sample-cpu"
}

@test "script has perf's text form" {
	small_capture
	same "$(small script --time 2,2.5 | sed 's/ $//; s/\t/>/')" "a     7 [000]     2.000001:         10 cycles:u:
>               1 [unknown] (/lib/libabsent.so)
>            $(printf %x $((0x$(nm "$testdata/sysroot/tmp/perfsym-demo/demo" | awk '$3 == "run" { print $1 }') - 0x3fffff))) run+0x1 (/tmp/perfsym-demo/demo)"
	same "$(small script -e faults -G -F comm,pid,tid,time,sym --ns)" "               b     8/8         5.000001234: "
	has "$(small script -e faults -G -F -time,-period,-symoff)" " run (/tmp/perfsym-demo/demo)"
}

@test "script agrees with perf script" {
	needs_perf
	cp "$testdata/demo-fp.data" perf.data
	for fields in comm,tid,time,period,event comm,pid,tid,time,event,ip,sym,symoff,dso; do
		# Versions of perf differ in their padding.
		diff -b <(perfsym script -G -F "$fields" -S partition --symfs "$testdata/sysroot" --no-inline) \
			<(perf script -i perf.data -G -F "$fields" -S partition --symfs "$testdata/sysroot" --no-inline)
	done
}

@test "script --json has the documented fields" {
	same "$(demo script --json | jq -sc 'first | [keys_unsorted, (.frames[0] | keys_unsorted)]')" \
		'[["comm","pid","tid","cpu","time","event","period","stop","frames"],["ip","dso","address","symbol","file","line","inlined","kernel","via"]]'
}

@test "folded stacks take one event, and say which" {
	small_capture
	run -0 --separate-stderr small export --format folded
	same "$output" "a;run;sort;sort;partition 10
a;run;[libabsent.so] 20
b;run;sort 70"
	has "$stderr" "exporting cycles:u"
	small export -o out.folded --event faults --weight samples
	same "$(cat out.folded)" "b;run 1"
}

@test "an output file appears whole or not at all" {
	echo old >out.folded
	run -1 perfsym export -o out.folded absent
	same "$(cat out.folded*)" old
	run -1 demo export --format folded -o /dev/full
	has "$output" "/dev/full: No space left on device"
}

@test "names from the capture cannot break a format or reach the terminal" {
	capture <<-'EOF'
		c.comm(7, b'a;"\n\x1b[1m\xff\xc3\xa9')
		c.sample(7, 1)
	EOF
	same "$(perfsym export --format folded)" 'a:"??[1m?é;[unknown] 1'
	same "$(perfsym script -F comm | xargs -d '\n')" '      a;"??[1m?é '
	same "$(perfsym script --json | jq -ac .comm)" '"a;\"\n\u001b[1m\ufffd\u00e9"'
	has "$(perfsym report)" 'a;"??[1m?é  [unknown]'
}

@test "the report fits the width" {
	capture <<-EOF
		c.comm(7, "a long command")
		c.kernel_map(0x1000)
		c.ksymbol(0x100, 1, "outer<" + "inner<deep>, " * 30 + "last>::method")
		c.ksymbol(0x101, 1, "x" * 300)
		for ip in 0x100, 0x101, 0x1000:
		    c.sample(7, ip, mode=KERNEL)
	EOF
	for width in 50 80 120; do
		[ "$(COLUMNS=$width perfsym report -q -g | wc -L)" -le "$width" ]
	done
	has "$(COLUMNS=80 perfsym report)" "outer<...>::method"
	[ "$(perfsym report --full-names | wc -L)" -gt 400 ]
}

on_terminal() {
	TERM=xterm script -qec "perfsym $* --symfs $testdata/sysroot $testdata/demo.data" /dev/null </dev/null
}

@test "a terminal gets colour and a pager, unless the user says no" {
	has "$(PAGER='cat' on_terminal report)" $'\e[1m'
	[[ $(PAGER='cat' NO_COLOR=1 on_terminal report) != *$'\e'* ]]
	has "$(PAGER="sed 's/^/paged /'" on_terminal info)" "paged "
	[[ $(PAGER="sed 's/^/paged /'" on_terminal info --no-pager) != *paged* ]]
}

@test "a long run shows progress on a terminal" {
	capture pipe=True <<-EOF
		for _ in range(3):
		    c.sample(7, 1)
	EOF
	has "$(TERM=xterm PAGER='cat' script -qec '{ head -c 16 perf.data; sleep 2; tail -c +17 perf.data; } | perfsym report -' /dev/null </dev/null)" \
		"perfsym: read "
}

@test "info describes the capture" {
	run -0 demo info
	has "$output" "Architecture  x86_64"
	has "$output" "--call-graph dwarf,8192"
	has "$output" "stack dumps of 8,192 bytes"
	has "$output" "$(build_id_of "$testdata/sysroot/tmp/perfsym-demo/demo")  /tmp/perfsym-demo/demo"
}

@test "wrong usage gives status 2" {
	for words in "" frobnicate "report --frobnicate" "report --sort a/b" "report -j0" "report --pid" \
		"report --time soon" "report --percent-limit 101" "script --weight x" "script -F colour" \
		"script a b" export "export --format doc" "report -g -s comm" "diff --json -o d.svg a b" "report --wall --itrace"; do
		# shellcheck disable=SC2086 # a whole command line
		run -2 --separate-stderr perfsym $words
		same "$output" ""
		has "$stderr" "perfsym"
	done
}

@test "help and version" {
	has "$(perfsym --help)" report
	has "$(perfsym script --help)" --fields
	has "$(perfsym help report)" --percent-limit
	lacks "$(perfsym info --help)" --stitch
	demo info --stitch --no-inline
	has "$(perfsym --version)" "perfsym 0."
	demo report --inline --no-inline --no-repair --no-itrace -f
}

@test "a stack whose inline frames go past --max-stack says that it was cut" {
	cut=$(demo script --json | jq -s 'map(select(.frames | length > 5)) | length')
	same "$(demo script --json --max-stack 5 | grep -c '"max-stack"')" "$cut"
	same "$(demo report --json --max-stack 5 | jq '.stacks["max-stack"]')" "$cut"
}

@test "-o /dev/stdout adds to a file that the shell has opened" {
	echo first >log
	demo export --format folded -o /dev/stdout >>log
	same "$(head -n1 log)" first
	has "$(cat log)" partition
}

@test "--time needs times" {
	capture <<<'c.event(fields="IP TID"), c.sample(7, 1)'
	run -1 perfsym report --time 1,2
	has "$output" "its samples have no times"
}

@test "symbolize takes a line of any length" {
	{ head -c 10M /dev/zero | tr '\0' z && echo " 1"; } >addresses
	run -3 --separate-stderr perfsym symbolize --json "$testdata/sysroot/tmp/perfsym-demo/demo" <addresses
	same "$(jq -r .address <<<"$output")" 0x1
}

@test "a person who pipes a capture in is told how it would be read" {
	cp "$testdata/demo.data" perf.data
	has "$(script -qec 'echo | perfsym info --no-pager' /dev/null)" "give - as the file"
	lacks "$(echo | perfsym info 2>&1)" "give - as the file"
}

@test "--time takes shares of a capture that does not state its duration" {
	capture <<<'for second in range(1, 12): c.sample(7, 1, time=second * 10**9)'
	same "$(perfsym report --json --time 0%-25% | jq '.events[0].samples')" 3
	same "$(perfsym report --json --time 75%-100% - < <(cat perf.data) | jq '.events[0].samples')" 3
}

@test "doctor advises dumps for an unmapped address only to a capture that has none" {
	dump_capture dumps.data text
	lacks "$(perfsym doctor --json dumps.data | jq -er '.images[0].cure')" dwarf
	capture <<<'c.sample(7, 0x1000)'
	has "$(perfsym doctor --json | jq -r '.images[0].cure')" "--call-graph dwarf"
}
