#!/usr/bin/env bats
# Off-CPU time: who waits, for what, and because of whom.
load helpers

@test "each wait counts for the stack that began it" {
	capture <<-EOF
		s = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")
		clock, leave = c.event("clock", "IP TID TIME ID PERIOD"), c.event("cs", "IP TID TIME ID PERIOD", config=3)
		c.mmap(7, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		def wait(tid, function, start, end):
		    if function:
		        c.sample(7, s[function], tid, start - 1, leave)
		    c.sideband(14, b"", 7, tid, start, misc=1 << 13)
		    if end:
		        c.sideband(14, b"", 7, tid, end, misc=0)
		wait(7, "render", 10000, 10300), wait(7, None, 11000, 11050), wait(7, "render", 12000, 12100)
		wait(8, "verify", 19000, None), wait(9, "run", 13000, None)
		c.exit(7, 9, 14000)
		c.sample(7, s["partition"], time=20000, event=clock, period=70)
	EOF
	set -- export --format folded --no-inline --symfs "$testdata/sysroot"
	same "$(perfsym "$@" --off-cpu 2>warnings | xargs)" ":7;render 400 :7;[unknown] 50 :8;verify 1000"
	has "$(cat warnings)" "1 of 4 waits have no stack"
	same "$(perfsym "$@" --wall -q --tid 7 | xargs)" ":7;partition 70 :7;render 400 :7;[unknown] 50"
	same "$(perfsym "$@" --off-cpu -q --time '0.0000101,0.0000102 0.00001205,0.0000195' | xargs)" ":7;render 150 :8;verify 500"
	same "$(perfsym "$@" --off-cpu -q --time +0.000009501, | xargs)" ":8;verify 500"
	run -2 perfsym "$@" --time +1,2
	same "$(perfsym report --off-cpu -q --json --tid 8 -s time --time-quantum 400ns | jq -c '[.events[].rows[].self_period]')" "[199,400,400,1]"
	run -1 demo report --wall
	has "$output" "perf record -e cpu-clock -e context-switches/period=1/ --switch-events"
}

# bats test_tags=slow
@test "a program that spins and sleeps gets its own measure of each in --wall" {
	needs_kernel_samples
	gcc -O2 -g -o sleeper "$programs/sleeper.c"
	for event in context-switches/period=1/ sched:sched_switch; do
		needs_event "$event"
		record -e "$event" --switch-events --call-graph dwarf,2048 -o perf.data -- ./sleeper >times.json
		perfsym report --wall --json -e wall | jq -e --slurpfile times times.json '.events[0] as $wall | ($times[0] | add) as $all |
			[$wall.rows[] | select($times[0][.symbol // ""]) | .total_period / $wall.period - $times[0][.symbol] / $all | fabs] |
			length == 3 and max < 0.05'
	done
}

# off_cpu_capture FIELDS SAMPLE: the Python SAMPLE records a wait of three seconds in `chain`.
off_cpu_capture() {
	capture <<-EOF
		clock = c.event("cpu-clock", "IDENTIFIER IP TID TIME PERIOD CALLCHAIN")
		waits = c.event("offcpu-time", "IDENTIFIER IP TID TIME PERIOD $1", config=10)
		demo = symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")
		chain, period = [CONTEXT_USER, demo["checksum"] + 20, demo["run"] + 20], 3 * 10**9
		c.comm(7, "demo")
		c.mmap(7, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		c.sample(7, demo["run"] + 20, time=10**11, period=10**6, chain=[CONTEXT_USER, demo["run"] + 20])
		$2
	EOF
	folded=(perfsym export --format folded --no-inline --no-repair --symfs "$testdata/sysroot")
	same "$("${folded[@]}" --off-cpu)" "demo;run;checksum 3000000000"
	same "$("${folded[@]}" --wall | xargs)" "demo;run 1000000 demo;run;checksum 3000000000"
}

@test "the waits that BPF has summed up at the end of a capture are off-CPU time" {
	off_cpu_capture CALLCHAIN "c.sample(7, chain[1], event=waits, time=2**64 - 2**32, period=period, chain=chain)"
}

@test "so are those that it has put into raw data" {
	off_cpu_capture RAW "c.sample(0, 0, mode=KERNEL, event=waits, raw=c.pack('2I6Q4x', 7, 7, period, 3, *chain, 1))"
}

scheduler=(-e sched:sched_switch -e sched:sched_waking --switch-events --call-graph "dwarf,2048")

build_waits() {
	needs_kernel_samples
	needs_event sched:sched_waking
	gcc -O2 -g -pthread -o waits "$programs/waits.c"
}

record_waits() {
	build_waits
	record "${scheduler[@]}" -m 1M -- ./waits >times.json
}

# rows KEYS [OPTION...]: those with self cost, as JSON.
rows() {
	perfsym report --off-cpu --json --sort "$@" | jq '[.events[].rows[] | select(.self_samples > 0)]'
}

needs_fields() {
	perfsym script -e sched:sched_waking | grep ' pid=' >/dev/null || skip "perfsym was built without libtraceevent"
}

# bats test_tags=slow
@test "a wait goes to the function that asked for it, with its time, its count and what it called" {
	record_waits
	rows symbol | jq -e --slurpfile times times.json '[.[] | select($times[0][.symbol // ""]) |
		(.self_period / $times[0][.symbol] - 1 | fabs) < 0.02 and .longest_wait * 12 >= .self_period] == [true, true]'
	same "$(rows symbol,wait,state | jq -r '.[] | select(.state == "sleeping" and (.symbol == "nap" or .symbol == "want_lock")) |
		"\(.symbol) \(.wait) \(.waits)"' | sort | xargs)" "nap nanosleep 12 want_lock pthread_mutex_lock 12"
	same "$(rows symbol -S nap | jq -r '.[].symbol')" nap
	same "$(rows symbol --hide '^nap$' --focus nanosleep | jq -r '[.[].symbol] | sort | join(" ")')" "hold_lock main"
	perfsym report --off-cpu --json -s symbol -g callee | jq -e 'any(.events[].tree[]?; .depth == 0 and .symbol == "want_lock")'
	has "$(perfsym annotate --off-cpu want_lock | grep 100.00%)" "pthread_mutex_lock(&lock)"
	has "$(perfsym export --off-cpu --format folded | grep want_lock)" schedule
	run -2 perfsym report --sort wait
	perfsym export --off-cpu -o waits.pprof
	perfsym report --json -s symbol,state waits.pprof | jq -e 'any(.events[0].rows[]; .symbol == "nap" and .state == "sleeping" and .waits == 12)'
}

# bats test_tags=slow
@test "a waker without a name goes by its image" {
	build_waits
	strip waits
	record "${scheduler[@]}" -m 1M -- ./waits >/dev/null
	needs_fields
	has "$(perfsym report --off-cpu)" "woken by waits: [waits]"
}

# bats test_tags=slow
@test "the holder of a lock is named, and the wait for a CPU is told from the sleep" {
	record_waits
	needs_fields
	rows symbol,waker | jq -e 'map(select(.symbol == "want_lock"))[0].waker | test("^waits \\([0-9]+\\): hold_lock$")'
	has "$(grep -A2 -m1 want_lock <<<"$(perfsym report --off-cpu)")" "woken by waits: hold_lock"
	rows symbol,state | jq -e 'any(.[]; .symbol == "want_lock" and .state == "runnable" and .waits >= 12)'
	same "$(rows symbol,state | jq 'map(.self_period) | add')" "$(rows symbol | jq 'map(.self_period) | add')"
	perfsym export --off-cpu -o out.json
	jq -e '[.threads[].markers | [.data, .phase, .startTime, .endTime] | transpose[] |
		select(.[0].wait == "pthread_mutex_lock" and .[1] == 1 and .[3] - .[2] > 20 and (.[0].waker | endswith("hold_lock")))] | length > 6' out.json
}

@test "idle threads are pointed out, and can be left out" {
	record_waits
	has "$(perfsym report --off-cpu)" "--hide-idle"
	has "$(rows symbol)" idler
	lacks "$(rows symbol --hide-idle)" idler
	has "$(rows symbol --hide-idle)" want_lock
	run -2 perfsym report --hide-idle
}

@test "a flame graph of wall time tells running from waiting" {
	needs_kernel_samples
	gcc -O2 -g -o sleeper "$programs/sleeper.c"
	record -e context-switches/period=1/ --switch-events --call-graph dwarf,2048 -- ./sleeper >/dev/null
	perfsym export --wall -o out.svg
	has "$(grep '<title>doze' out.svg)" 'class="waiting'
	has "$(grep '<title>main' out.svg)" 'class="both'
	has "$(grep -A30 '<title>spin' out.svg)" 'class="running'
	same "$(rows symbol,state -S doze | jq -r '.[0].state')" sleeping
	has "$(perfsym doctor)" "perf record -e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events"
	perfsym doctor --json | jq -e '.waits.problem | contains("who ends a wait")'
	run -1 perfsym report --off-cpu --sort waker
	has "$output" "perf record -e sched:sched_waking"
}

is_deadlocked() {
	[ "$(cat "/proc/$1/task/"*/stat | cut -d' ' -f3 | xargs)" = "S S" ]
}

@test "a deadlock counts for the whole of an attached recording" {
	build_waits
	env -i ./waits deadlock 3>&- &
	until_true is_deadlocked $!
	record "${scheduler[@]}" -p $! -- sleep 0.25
	kill $!
	[[ $(perf report --header-only) == *"sleep 0.25"* ]] || skip "this perf does not record its command line"
	same "$(rows tid,symbol,state | jq -c 'map([.symbol, .state, .self_period])')" "[[null,null,250000000],[null,null,250000000]]"
	run -0 perfsym report --off-cpu
	has "$output" "2 threads were blocked for the whole recording, which took 250 ms"
}

@test "a thread that perf has attached to has waited until its first record, unless that shows it running" {
	capture <<-EOF
		clock, leave = c.event("clock", "IP TID TIME ID PERIOD"), c.event("cs", "IP TID TIME ID PERIOD", config=3)
		c.record(73, c.words(3) + b"".join(c.words(tid, 0, 0) for tid in (7, 8, 9)))
		for tid, name in (7, "busy"), (8, "late"), (9, "stuck"), (10, "unwatched"):
		    c.comm(7, name, tid, time=0)
		c.sample(7, 1, 7, 1000, clock)
		c.sideband(14, b"", 7, 8, 1300, misc=0)
		c.sideband(14, b"", 7, 7, 1900, misc=3 << 13)
		c.sample(7, 1, 8, 2000, clock)
	EOF
	same "$(rows comm,state -q | jq -c 'map([.comm, .state, .self_period])')" '[["stuck",null,1000],["late",null,300],["busy","runnable",100]]'
}

# bats test_tags=slow
@test "a lambda that a thread runs has its waits, with or without inline frames" {
	needs_kernel_samples
	for flag in -g -g0; do
		g++ -O2 $flag -pthread -o app -x c++ - <<<$'#include <thread>\n#include <unistd.h>\nint main() { std::thread([] { usleep(50000), usleep(1); }).join(); }'
		record -e context-switches/period=1/ --switch-events --call-graph dwarf,2048 -- ./app
		has "$(rows dso,symbol,wait | jq -r 'map(select(.wait == "usleep"))[0] | "\(.dso) \(.symbol)"')" "/app "
	done
}
