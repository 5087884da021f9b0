#!/usr/bin/env bats
# perf's command lines, with perfsym in the place of perf.
load helpers

build_writer() {
	needs_recording
	needs_x86_64
	gcc -g -O0 -pthread -o writer "$programs/writer.c"
}

# record_with EVENTS ARGUMENT...
record_with() {
	env -i PATH="$PATH" HOME="$HOME" perf record -q -N --no-bpf-event --no-buildid-mmap -e "$@" -- ./writer
}

record_calls() {
	needs_event syscalls:sys_enter_write
	record_with syscalls:sys_enter_write,syscalls:sys_exit_write -g -o calls.data
}

# rows FILTER ARGUMENT...: of the first event, on one line.
rows() {
	perfsym report --json "${@:2}" | jq -r "[.events[0].rows[] | $1 | tostring] | join(\" \")"
}

@test "what programs read equals perf's output" {
	build_writer
	record_calls
	record_with cpu-clock:u -F 300
	record_with cpu-clock:u -F 500 -k monotonic
	record_with cpu-clock:u -F 500 -g -o chains.data
	record_with '{cpu-clock:u,task-clock:u}' -e page-faults:u -F 500 -o group.data
	record_with page-faults:u -c 1 -d -W -o faults.data
	record_with cpu-clock:u -F 100 --switch-events --all-cgroups --namespaces -I --user-regs=ax,sp,ip -o switches.data
	python3 "$root/tests/cli/compare_with_perf.py" "$root/tests/cli/perf_lines.txt"
}

# bats test_tags=slow
@test "each option of the installed perf is taken, or refused with a reason" {
	needs_perf
	for command in report script annotate diff evlist buildid-list; do
		{ "${PERF:-perf}" $command -h 2>&1 || :; } | sed -n 's/^    \(-\(.\),\|   \) \(--[A-Za-z0-9-]*\).*/\3 -\2/p' >options
		[ "$(wc -l <options)" -ge 4 ]
		for option in $(<options); do
			[ "$option" = - ] || lacks "$command $(exits 0,1,2 perfsym $command "$option" 2>&1)" "unknown option"
		done
	done
	run -2 perfsym script -s x.py
	same "${lines[0]}" "perfsym: -s: perfsym runs no scripts or filters; pipe script --json to your program"
	has "$(exits 2 perfsym report -s socket 2>&1)" "choose or sort by cpu"
	has "$(exits 2 perfsym script -F +srccode 2>&1)" "perfsym annotate"
	has "$(exits 2 perfsym report -g graph,address 2>&1)" "--sort symbol,srcline"
	has "$(exits 2 perfsym report --hierarchy --json 2>&1)" "one layout"
}

@test "a field of a tracepoint is a key, and a weight" {
	build_writer
	record_calls
	same "$(rows '[.count, .self_samples]' -s count calls.data)" "[10,10] [1000,10]"
	same "$(rows '.["sys_enter_write.fd"] > 2' -s sys_enter_write.fd calls.data)" true
	same "$(perfsym export --format folded --weight count --show '^(small|large)$' calls.data)" \
		"writer;large 10000
writer;small 100"
	has "$(perfsym report --weight ret calls.data)" "sys_exit_write: 20 samples, 10,100 ret"
	has "$(exits 2 perfsym report -s cuont calls.data 2>&1)" "fd, buf, count"
	has "$(exits 2 perfsym export --format svg --weight cuont calls.data 2>&1)" "not 'cuont'"
}

@test "data addresses are named by variable, in .bss too" {
	build_writer
	record_with page-faults:u -c 1 -d -W
	same "$(rows 'select(.self_samples > 99) | [.variable, .dso_daddr[-6:], .self_samples]' --mem-mode)" \
		'["table","writer",256] ["other","writer",128]'
	has "$(rows .symbol_daddr -s symbol_daddr)" "table+0x1000"
	has "$(perfsym script -F addr,sym,symoff,dso)" "other+0x7f000 ($PWD/writer)"
	has "$(exits 1 perfsym report --mem-mode "$testdata/probes-fp.data" 2>&1)" "perf record -d"
}

@test "the source of a memory access is worded as perf words it" {
	capture <<-'EOF'
		c.event("e", "IP TID ADDR DATA_SRC")
		for source in 0x1e05080021, 0x10268100142, 0x102600000084, 0x60000000000 | 0x50300000:
		    c.record(9, c.words(1) + c.pack("ii", 7, 7) + c.words(0, source), USER)
	EOF
	same "$(perfsym script -F data_src | cut -d'|' -f2-)" "OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A
OP LOAD|LVL L1 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A
OP STORE|LVL Remote node, same socket L3 miss|SNP N/A|TLB N/A|LCK No|BLK  N/A
OP No|LVL N/A|SNP None or Hit|TLB L2 miss|LCK No|BLK  Data Addr"
}

@test "--latency divides a period among the threads that run" {
	capture <<-'EOF'
		c.event("e", "IP TID TIME PERIOD", flags=[26])
		for tid in 7, 8:
		    c.sideband(14, b"", 7, tid)
		for tid in 7, 8:
		    c.sample(7, 1, tid, period=100)
		c.sideband(14, b"", 7, 8, misc=1 << 13)
		c.sample(7, 1, 7, period=100)
	EOF
	same "$(rows '[.tid, .self_period]' -s tid --latency)" "[7,150] [8,50]"
	same "$(rows '[.parallelism, .self_samples]' -s parallelism)" "[2,2] [1,1]"
	same "$(rows '[.tid, .self_period]' -s tid --parallelism 1)" "[7,100]"
	has "$(exits 1 demo report --latency 2>&1)" "perf record --switch-events"
}

two_events() {
	echo "1000 100 one
1100 100 two" >perf-7.map
	capture <<-'EOF'
		first, second = (c.event(name, "IDENTIFIER IP TID TIME PERIOD CALLCHAIN") for name in ("first", "second"))
		c.comm(7, "app")
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.fork(7, 7, 8)
		c.comm(7, "worker", 8)
		for event, tid, period, chain in ((first, 7, 6, [0x1000]), (first, 7, 3, [0x1100, 0x1010]), (first, 8, 1, [0x1000]), (second, 8, 5, [0x1100])):
		    c.sample(7, chain[0], tid, event=event, period=period, chain=[CONTEXT_USER, *chain])
	EOF
}

# table ARGUMENT...: the lines that have a share.
table() {
	perfsym report -q --perf-map 7=perf-7.map "$@" | grep '\.[0-9][0-9]%\|;' | grep -v '^S'
}

@test "--hierarchy, --group and the styles of graphs show the same costs" {
	two_events
	same "$(table -e first -H -s comm,sym)" " 90.00%  app
    60.00%  one
    30.00%  two
 10.00%  worker
    10.00%  one"
	same "$(table --group --no-children -s sym)" " 70.00%    0.00%  one
 30.00%  100.00%  two"
	same "$(table --group-sort-idx 1 --no-children -s comm | xargs)" "10.00% 100.00% worker 90.00% 0.00% app"
	same "$(table -e first -s comm,sym -g fractal --comms app | tail -n2 | xargs)" "66.67% 100.00% one 33.33% 33.33% two"
	same "$(table -e first -s comm -g folded,0,1,period | xargs)" "90.00% app 10.00% worker"
	same "$(table -e first -s comm -g folded,callee | xargs)" "90.00% app 60.00% one 30.00% two;one 10.00% worker 10.00% one"
	same "$(rows '[.pid, .parent]' --perf-map 7=perf-7.map -s tgid -p '^tw')" '[7,"[other]"] [7,"two"]'
}

@test "annotate takes a file if there is one, and else a function" {
	same "$(demo annotate mix)" "$(demo annotate -s mix)"
	cp "$testdata/demo.data" mix
	has "$(perfsym annotate --symfs "$testdata/sysroot" mix)" "checksum"
	has "$(exits 1 demo annotate per.data 2>&1)" "there is no file 'per.data', so it was taken for a function"
	has "$(demo annotate -l partition | sed -n 5p)" "%           ./demo.c:"
	lacks "$(demo annotate --no-source partition)" "./demo.c"
}

@test "completion offers the values of options" {
	same "$(perfsym export --values-of --format | xargs)" "folded svg html pprof firefox speedscope perf"
	# shellcheck source=/dev/null
	. "$root/src/shell/perfsym.bash"
	complete_line() {
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
		_perfsym "$(type -P perfsym)"
		echo "${COMPREPLY[*]}"
	}
	same "$(complete_line perfsym report -s comm,src)" "comm,srcline comm,srcfile"
	same "$(complete_line perfsym script --fields = +dso)" "+dso +dsoff"
	same "$(complete_line perfsym report --unnamed '')" "function image address"
	same "$(complete_line perfsym build)" "buildid-list"
	same "$(complete_line perfsym report -i '')" ""
}
