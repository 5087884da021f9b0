#!/usr/bin/env bats
# The exports, in the hands of the programs that they are for.
load helpers

# record_writer [FLAG...]: a shell runs the program, which renames its threads.
record_writer() {
	needs_recording
	needs_x86_64
	clang -g -O1 -pthread -o writer "$programs/writer.c" "$@"
	# shellcheck disable=SC2016 # for the inner shell
	env -i PATH="$PATH" HOME="$HOME" perf record -q -N --no-bpf-event -e cpu-clock:u -F 1000 --call-graph dwarf -- \
		sh -c 'i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done; exec ./writer'
}

# costs ARGUMENT...: "NAME SELF TOTAL" in samples, for the program's own functions.
costs() {
	perfsym report --json -s symbol "$@" |
		jq -r '.events[0].rows[] | "\(.symbol) \(.self_samples) \(.total_samples)"' | own_functions
}

own_functions() {
	grep -E '^(spin|small|large|work|main) ' | sort
}

# The copy in "go tool" has a symbolizer of its own, which knows only Go's programs.
needs_pprof() {
	needs_tool go
	[ -d /usr/share/gocode/src/github.com/google/pprof ] || skip "pprof is not installed"
	[ -x "$BATS_FILE_TMPDIR/pprof" ] || GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$PWD/cache \
		go build -o "$BATS_FILE_TMPDIR/pprof" github.com/google/pprof
}

pprof() {
	"$BATS_FILE_TMPDIR/pprof" "$@" 2>/dev/null
}

pprof_costs() {
	pprof -top -nodefraction=0 -sample_index=samples "$@" | awk '{ print $6, $1, $4 }' | own_functions
}

# bats test_tags=slow
@test "pprof has report's figures, and names an lld program by itself as perfsym does" {
	needs_pprof
	echo 'const char padding[10000] = { 1 };' >padding.c
	record_writer -fuse-ld=lld padding.c
	perfsym export -o named.pprof
	same "$(pprof_costs named.pprof)" "$(costs)"
	same "$(pprof_costs -symbolize=force named.pprof)" "$(costs)"

	# Here the names can only be pprof's own.
	mv writer whole && strip -o writer whole
	perfsym export -q -o unnamed.pprof
	mv whole writer
	same "$(pprof_costs unnamed.pprof || :)" ""
	same "$(pprof_costs -symbolize=force unnamed.pprof)" "$(costs)"

	run pprof -top named.pprof
	has "$output" "File: writer"
	has "$output" "$(date +%Y)"
	pprof -raw named.pprof | grep -E " spin $programs/writer.c:1[56](:0)? s=13"
	has "$(pprof -tags named.pprof)" ": complete"
}

@test "pprof keeps overloads apart, the pid 0, and the kernel's place and build id" {
	needs_pprof
	needs_x86_64
	g++ -g -nostdlib -static -o overloads -x c++ - <<<'int f(int) { return 1; } int f(long) { return 2; } extern "C" void _start() {}'
	capture <<-'EOF'
		s = symbols_of("overloads")
		c.kernel_map(0xffffffff81000000)
		c.build_id("[kernel.kallsyms]", "ab" * 20)
		c.mmap(7, 0x401000, 0x1000, "/overloads", offset=0x1000)
		c.sample(7, s["_Z1fi"])
		c.sample(7, s["_Z1fl"])
		c.sample(0, 0xffffffff81000010, mode=KERNEL)
	EOF
	perfsym export -q --symfs . -o out.pprof
	same "$(pprof -top out.pprof | awk '/ f\(/ { print $6 }' | xargs)" "f(int) f(long)"
	run pprof -raw out.pprof
	has "$output" "pid:[0"
	has "$output" "0xffffffff81000000/0xffffffff82000000/0xffffffff81000000 [kernel.kallsyms]_text abababab"
}

@test "flamegraph.pl has report's figures, whatever the names end in" {
	local program=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	[ -f $program ] || skip "flamegraph.pl is not installed"
	printf '1000 100 TRACE 12\n1100 100 loop 0.5\n' >perf-7.map
	capture <<-'EOF'
		c.mmap(7, 0x1000, 0x1000, "//anon")
		for ip in 0x1000, 0x1000, 0x1100:
		    c.sample(7, ip)
	EOF
	run perl $program < <(perfsym export --format folded --weight samples --perf-map 7=perf-7.map)
	has "$output" "TRACE_12 (2 samples, 66.67%)"
	has "$output" "loop_0.5 (1 samples, 33.33%)"
	has "$(demo export --format folded --weight samples | perl $program)" "<title>run (761 samples, 100.00%)"
}

profiler() {
	PROFILER_CLI_SESSION_DIR=$sessions node package/dist/profiler-cli.js "$@"
}

# load_in_profiler FILE: starts the daemon itself, as `load` gives it only half a second to answer.
load_in_profiler() {
	needs_tool node
	needs_download firefox-devtools-profiler-cli-0.10.0.tgz
	tar xf "$download"
	sessions=$(mktemp -d /tmp/sessions.XXXXXX) # The path of a socket must be short.
	PROFILER_CLI_SESSION_DIR=$sessions node package/dist/profiler-cli.js --daemon "$PWD/$1" --session test 3>&- &
	daemon=$!
	until_true grep -qE "Profile loaded|Failed to load" "$sessions/test.log"
	has "$(cat "$sessions/test.log")" "Profile loaded"
}

teardown() {
	[ -n "${daemon-}" ] || return 0
	kill "$daemon"
	wait "$daemon" || :
	rm -r "$sessions"
}

# bats test_tags=slow
@test "the Firefox Profiler has each thread whole, with report's figures and its lines" {
	record_writer
	perfsym export --weight samples -o out.json
	load_in_profiler out.json
	profiler thread list --json >threads
	same "$(jq -r '[.processCount, ([.threads[].name] | sort)[]] | join(" ")' threads)" "2 renamed sh worker"
	profiler thread select "$(jq -r '.threads[] | select(.name == "renamed").threadHandle' threads)" >/dev/null
	profiler thread functions --json --limit 1000 >listed
	same "$(jq -r '.functions[] | "\(.name) \(.selfSamples) \(.totalSamples)"' listed | own_functions)" \
		"$(costs --comms writer,renamed --ignore '^work$')"
	run profiler function annotate "$(jq -r '.functions[] | select(.name == "spin").functionHandle' listed)"
	has "$output" writer.c
	jq -e --arg id "$(perfsym buildid-list writer)" '.libs[] | select(.name == "writer").codeId == $id' out.json
}

@test "it shows waits as markers that last" {
	capture <<-'EOF'
		leave = c.event("cs", config=3)
		for start in 10**9, 2 * 10**9:
		    c.sample(7, 1, time=start - 1)
		    c.sideband(14, b"", 7, time=start, misc=3 << 13)
		    c.sideband(14, b"", 7, time=start + 25 * 10**7, misc=0)
	EOF
	perfsym export -q --off-cpu -o out.json
	load_in_profiler out.json
	run profiler thread markers
	has "$(xargs <<<"$output")" "runnable 2 markers"
	has "$output" 250
}

@test "it shows tracepoints as markers, inline frames, and cut stacks" {
	capture <<-'EOF'
		c.event("clock", "IDENTIFIER IP TID TIME PERIOD")
		probe = c.event("app:probe", "IDENTIFIER IP TID TIME PERIOD", type=2)
		for event in None, probe, probe:
		    c.sample(7, 1, event=event)
	EOF
	perfsym export -q -o out.json
	load_in_profiler out.json
	has "$(profiler thread markers | xargs)" "app:probe 2 markers"
	demo export --format firefox | jq -e '.threads[0] | (.frameTable.inlineDepth | max) == 2 and (.nativeSymbols.length > 3)'
	for format in firefox speedscope; do
		lacks "$(demo export --format $format)" "[stack cut short]"
		has "$(perfsym export -q --format $format "$testdata/demo.data")" "[stack cut short]"
	done
}
