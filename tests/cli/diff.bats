#!/usr/bin/env bats
# What has become slower, through whom, and whether a gate should fail for it.
load helpers

# version FILE PADDING SAMPLES-IN-ONE SAMPLES-IN-TWO: each is another build.
version() {
	mkdir -p "$1.d"
	echo "void pad(void) { asm(\".skip $2\"); } void one(void) {} void two(void) {}" |
		gcc -xc -shared -nostdlib -Wl,--build-id -o "$1.d/app.so" -
	capture <<-EOF
		s = symbols_of("$1.d/app.so")
		c.mmap(7, 0x10000, 0x10000, "$PWD/$1.d/app.so", build_id="$(build_id_of "$1.d/app.so")")
		for name in ["one"] * $3 + ["two"] * $4:
		    c.sample(7, 0x10000 + s[name], period=10)
	EOF
	mv perf.data "$1"
}

@test "diff matches functions across builds, and knows noise" {
	version old 16 1000 1000
	version new 320 1010 2000
	rows='[.rows[] | [.symbol, .old_period, .new_period, .within_noise]]'
	same "$(perfsym diff --json old new | jq -c "$rows")" '[["two",10000,20000,false],["one",10000,10100,true]]'
	perfsym diff --json --normalize old new | jq -e '.rows[] | select(.symbol == "one") | .change == -4950 and (.within_noise | not)'
	perfsym diff old new -o out.svg
	has "$(grep '<title>two' out.svg)" 'class="slower'
	has "$(grep '<title>one' out.svg)" 'class="same'
}

@test "--fail-over fails on a regression, and not on noise or a gain" {
	version old 16 1000 1000
	version new 16 1000 2000
	version noisy 16 1040 1000
	run -4 perfsym diff --fail-over 10 old new
	perfsym diff --fail-over 60 old new
	perfsym diff --fail-over 10 new old
	perfsym diff --fail-over 1 old noisy
	run -2 perfsym diff old new new
	run -1 perfsym diff --fail-over 1 --comms nobody old new
	rm old.d/app.so
	run -0 perfsym diff --fail-over 10 old noisy
	has "$output" "went by the total alone"
}

@test "diff joins a compiler's copies and nothing else, and sees a total grow" {
	mkdir tmp
	for pid in 1 2; do
		copy=$([ $pid = 1 ] && echo constprop.0 || echo isra.3.cold)
		printf '%s\n' "1000 1 f.$copy" "1001 1 A.coldStart" "1002 1 A.coldPath" "1003 2 caller" >tmp/perf-$pid.map
		capture <<-EOF
			c.event("e", "IP TID PERIOD CALLCHAIN")
			c.mmap($pid, 0x1000, 0x1000, "//anon")
			for ip in [0x1000] * 1000 + [0x1001, 0x1002] * 500:
			    c.sample($pid, ip, chain=[CONTEXT_USER, ip] + [0x1004] * ($pid == 2 or ip == 0x1000))
		EOF
		mv perf.data $pid.data
	done
	same "$(perfsym diff --json --symfs . 1.data 2.data | jq -c '[.rows[] | [.symbol, .change]]')" \
		'[["A.coldPath",0],["A.coldStart",0],["caller",0],["f",0]]'
	run -4 perfsym diff --symfs . 1.data 2.data --fail-over 40
	has "$output" "caller grew by 50.0%"
}

@test "diff takes the event of the same name, and only perf maps for generated code" {
	capture <<<'c.event("cycles:u"), c.mmap(7, 0, 4096, "/tmp/perf-test/a"), c.sample(7, 1)'
	mv perf.data old.data
	capture <<-EOF
		events = [c.event(name, "IDENTIFIER IP TID TIME PERIOD") for name in ("cycles:k", "cycles:u")]
		c.mmap(7, 0, 4096, "/tmp/perf-test/b")
		for event, period in zip(events, (5, 9)):
		    c.sample(7, 1, event=event, period=period)
	EOF
	same "$(perfsym diff --json old.data perf.data | jq -c '[.rows[] | [.dso, .new_period]]')" '[["/tmp/perf-test/b",9],["/tmp/perf-test/a",0]]'
}

# made FILE "CALLER;...;LEAF COUNT"...: a capture of generated code. With `flat` set it has no stacks.
made() {
	local file=$1
	shift
	serial=$((${serial:-100} + 1))
	mkdir -p tmp
	printf '%s\n' "$@" >stacks
	capture <<-EOF
		stacks = [(line.rsplit(" ", 1)[0].split(";")[::-1], int(line.split()[-1])) for line in open("stacks")]
		names = sorted({name for stack, _ in stacks for name in stack})
		open("tmp/perf-$serial.map", "w").writelines(f"{0x1000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(names))
		c.event("cpu-clock", "IP TID PERIOD" + (" CALLCHAIN" if not "${flat-}" else ""))
		c.comm($serial, "app")
		c.mmap($serial, 0x1000, 0x1000, "//anon")
		for stack, count in stacks:
		    chain = [0x1004 + 16 * names.index(name) for name in stack]
		    for _ in range(count):
		        c.sample($serial, chain[0], chain=[CONTEXT_USER] + chain)
	EOF
	mv perf.data "$file"
}

compare() {
	perfsym diff --symfs . "$@"
}

culprits() {
	compare --json "$@" | jq -r '.regressions[] | "\(.symbol) \(.cost) \(.change) \([.callers[] | "\(.symbol) \(.change)"] | join(", "))"'
}

@test "a regression is named with the callers through which it came" {
	made old "main;save;copy 500" "main;load;copy 500" "main;think 1000"
	made new "main;save;copy 1500" "main;load;copy 500" "main;think 1000"
	same "$(culprits old new)" "copy self 1000 save 1000"
	has "$(compare old new | xargs)" "+1.00 us 50.00% copy +1.00 us 50.00% through save < main"
	compare --json old new | jq -e '.verdict == null and (.rows[] | select(.symbol == "save") | .change == 0 and .total_change == 1000)'
	same "$(compare --json --children old new | jq -r '[.rows[:3][].symbol] | join(" ")')" "copy main save"
	same "$(compare --json -g old new | jq -r '[.tree[].symbol] | join(" ")')" "main save copy"
	same "$(compare --json -g callee old new | jq -r '[.tree[].symbol] | join(" ")')" "copy save main"
	same "$(compare --json --sort comm old new | jq -c '[.rows[] | [.comm, .change]]')" '[["app",1000]]'
	has "$(compare -t , --sort comm old new)" "Baseline,Delta Abs,Command"
	run -4 compare --fail-over 5 old new
	has "$output" "copy grew by 50.0% of the old total, which is over 5%; most came through save"
	same "$(exits 4 compare --json --fail-over 5 old new | jq -r .verdict)" regression
	same "$(compare --json --fail-over 5 old old | jq -r .verdict)" pass
}

@test "growth that is spread over many callees goes to the function above them" {
	made old "main;think 3000" "main;serve;render;"{a,b,c,d,e,f,g,h}" 100" "main;serve;read 300"
	made new "main;think 3000" "main;serve;render;"{a,b,c,d,e,f,g,h}" 200" "main;serve;read 300"
	same "$(culprits old new)" "render total 800 serve 800"
}

@test "--fail-on narrows the gate, and refuses to look at nothing" {
	made old "main;save 1000" "main;load 2000"
	made new "main;save 2000" "main;load 1000"
	run -4 compare --fail-over 5 old new
	compare --fail-over 5 --fail-on total --fail-on load old new
	run -4 compare --fail-over 5 --fail-on '^sa' old new
	run -1 compare --fail-over 5 --fail-on sav_ old new
	has "$output" "no function of either side matches 'sav_'"
	run -2 compare --fail-on total old new
}

@test "a warning sends to doctor only what doctor can read" {
	perfsym export -q -o demo.pprof "$testdata/demo.data"
	run -0 perfsym diff demo.pprof "$testdata/demo.data"
	has "$(grep 'demo.data: .* no name' <<<"$output")" doctor
	lacks "$(grep 'demo.pprof: .* no name' <<<"$output" || echo no warning, doctor)" doctor
}

@test "several runs are judged by their spread" {
	for count in 3000 3400 3800 3100 3500 3900 6000 6200 6400; do made $count "main;work $count"; done
	run -4 compare --fail-over 5 3000 3900
	has "$output" "one run a side"
	compare --fail-over 1 --old={3000,3400,3800} --new={3100,3500,3900}
	perfsym export --symfs . 3000 -o 3000.pprof
	exits 4 compare --json --fail-over 5 --old={3000.pprof,3400,3800} --new={6000,6200,6400} |
		jq -e '[.verdict, .old_runs, .old_period, .change, .regressions[0].symbol] == ["regression", 3, 3400, 2800, "work"]'
	run -2 compare --old 3000 3400
}

@test "what has only moved is no regression" {
	made whole "main;parse 2000" "main;other 1000"
	made parted "main;parse 500" "main;parse;scan;next 1500" "main;renamed 1000"
	flat=yes made flat_whole "parse 2000" "other 1000"
	flat=yes made flat_parted "parse 500" "next 1500" "renamed 1000"
	for pair in "whole parted" "parted whole" "flat_whole flat_parted" "flat_parted flat_whole"; do
		# shellcheck disable=SC2086 # two files
		compare --json --fail-over 5 $pair | jq -e '.regressions == []'
	done
	made added "main;parse 2000" "main;other 1000" "main;parse;check 600"
	same "$(culprits whole added)" "check self 600 parse 600"
}

# lambdas FOLDER TEXT [FLAG...]: builds and records a program that has TEXT at the start of main.
# The kernel is left out, as its share depends on what else runs.
lambdas() {
	mkdir "$1"
	cat >"$1/app.cpp" <<-EOF
		template <class F> __attribute__((noinline)) void repeat(long count, F step) { while (count--) step(); }
		volatile long sink;
		int main() { $2
			repeat(60000000, [] { sink = sink + 1; });
			repeat(30000000, [] { sink = sink * 3; });
		}
	EOF
	"${compiler:-g++}" -O0 -o "$1/app" "$1/app.cpp" "${@:3}"
	record --all-user --call-graph dwarf,1024 -o "$1.data" -- "$1/app"
}

# bats test_tags=slow
@test "lambdas match after a line has moved them and another has renumbered them" {
	needs_recording
	for build in "g++ -g" "g++ -g0" "clang++ -g" "clang++ -g0"; do
		rm -rf old new
		compiler=${build% *} lambdas old "" "${build#* }"
		compiler=${build% *} lambdas new $'/* moved */\n repeat(1, [] { sink = 0; });' "${build#* }"
		perfsym diff --json old.data new.data | jq -e '[.rows[] | select(.old_samples + .new_samples > 20)] |
			length > 0 and all(.old_samples > 0 and .new_samples > 0)'
	done
}

# bats test_tags=slow
@test "stacks that were recorded in different ways are not compared" {
	needs_recording
	gcc -O2 -g -pthread -o writer "$programs/writer.c"
	record --all-user -F 5000 -g -o chains.data -- ./writer
	record --all-user -F 5000 --call-graph dwarf,4096 -o dumps.data -- ./writer
	perfsym diff --json --normalize --fail-over 20 chains.data dumps.data >diff.json
	jq -e 'all(.rows[]; .total_change == null) and any(.warnings[]; contains("only self costs"))' diff.json
	perfsym diff -q --normalize chains.data dumps.data -o out.svg
	has "$(grep '<title>main' out.svg)" 'class="same'
}

@test "a box whose change is not that of its function is unmatched" {
	made old "main;a;copy 1000" "main;b;copy 100" "main;slow 100"
	made new "main;a;copy 100" "main;b;copy 1000" "main;slow 900"
	compare old new -o out.svg
	same "$(grep -o 'class="[a-z]*[ s0-9]*"><title>[a-z]*' out.svg | sed -E 's/class="([a-z]*).*>/\1:/' | xargs)" \
		"slower:all slower:main faster:a unmatched:copy slower:b unmatched:copy slower:slow"
}

@test "the kernel is left out if only one side has it" {
	for event in cycles:u cycles; do
		capture <<-EOF
			c.event("$event", flags=[5] * ("$event" != "cycles"))
			c.kernel_map(0xffffffff81000000)
			for _ in range(1000):
			    c.sample(7, 1)
			    if "$event" == "cycles":
			        c.sample(7, 0xffffffff81000010, mode=KERNEL)
		EOF
		mv perf.data $event.data
	done
	run -0 perfsym diff --fail-over 5 cycles:u.data cycles.data
	has "$output" "samples in the kernel are left out"
}

@test "a caller that has only stopped inlining a function is not blamed for it" {
	made old "main;a 1000" "main;b 1000"
	made new "main;a;leaf 1000" "main;b;leaf 2000"
	same "$(culprits old new)" "leaf self 1000 b 1000"
}

@test "one wait that has grown is no noise, also against a profile" {
	for length in 100 1000; do
		capture <<-EOF
			c.event("cs", config=3)
			c.sample(7, 1, time=999), c.sideband(14, b"", 7, time=1000, misc=1 << 13), c.sideband(14, b"", 7, time=1000 + $length, misc=0)
		EOF
		mv perf.data $length.data
	done
	perfsym export -q --off-cpu 100.data -o 100.pprof
	run -4 perfsym diff --off-cpu --fail-over 5 100.pprof 1000.data
	has "$output" "grew by 900.0%"
	run -1 perfsym diff --wall 100.pprof 1000.data
}
