#!/usr/bin/env bats
# pprof profiles in place of captures.
load helpers

made() {
	python3 -c "from pproffile import *
$(cat)"
}

# round_trip CAPTURE [OPTION...]
round_trip() {
	perfsym export -q -o out.pprof "$@"
	for options in "" "--weight samples" --no-inline "--unnamed function" --merge-templates; do
		# shellcheck disable=SC2086 # a list of options
		same "$(perfsym export -q --format folded $options out.pprof)" "$(perfsym export -q --format folded $options "$@")"
	done
	same "$(perfsym report -q --json out.pprof | jq -c 'del(.warnings)')" "$(perfsym report -q --json "$@" | jq -c 'del(.warnings)')"
	perfsym diff -q --json "$@" out.pprof | jq -e '[.rows[].change] | unique == [0]'
}

@test "a capture and its export give the same stacks" {
	round_trip "$testdata/demo.data" --symfs "$testdata/sysroot"
	round_trip "$testdata/demo.data"
	round_trip "$testdata/tiny.data" --symfs "$testdata/sysroot"
}

@test "namesakes, overloads, clones and generated code stay what they were" {
	needs_x86_64
	echo 'static int twin() { return 1; } int f(int) { return twin(); } int f(long) { return 2; }' >a.cc
	echo 'static int twin() { return 3; } extern "C" { int g() { return twin(); } int h() asm("g.part.0"); int h() { return 4; } void _start() {} }' >b.cc
	g++ -g -nostdlib -static -o app a.cc b.cc
	printf '1000 100 JS:*hot a.js:1\n1100 100 JS:~hot a.js:1\n1200 10 one\n1200 10 two\n' >perf-7.map
	capture <<-'EOF'
		c.mmap(7, 0x401000, 0x1000, "/app", offset=0x1000)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		for ip in *range(0x401000, 0x401060, 3), 0x1000, 0x1100, 0x1800:
		    c.sample(7, ip)
	EOF
	round_trip perf.data --symfs . --perf-map 7=perf-7.map
	has "$(perfsym export --format folded out.pprof)" "twin (b.cc)"
}

@test "filters and views work on a profile" {
	demo export -o demo.pprof
	for options in "--focus sort" "--hide noise" "--symbols partition" "--dsos demo -g" "--peek mix" "-s tid,srcline" "--max-stack 9" "-H"; do
		# shellcheck disable=SC2086 # a list of options
		same "$(perfsym report $options demo.pprof)" "$(demo report $options)"
	done
	same "$(perfsym report - <demo.pprof)" "$(gunzip <demo.pprof | perfsym report -)"
	has "$(perfsym report --focus sotr demo.pprof 2>&1)" "sort"
	has "$(perfsym export --format html demo.pprof)" '"partition"'
	has "$(perfsym export --format svg demo.pprof)" "<title>all (761 samples"
	perfsym export -o again.pprof demo.pprof
	same "$(demo report --json demo.pprof again.pprof | jq '.events[0].samples')" $((3 * 761))
	for command in script annotate doctor info archive evlist "export --format firefox" "report -b"; do
		# shellcheck disable=SC2086 # a command and its options
		has "$(exits 1 perfsym $command demo.pprof 2>&1)" "demo.pprof: it is a pprof profile"
	done
	for options in "--time 1,2" "-C 0" "-s time" --off-cpu; do
		# shellcheck disable=SC2086 # a list of options
		has "$(exits 1 perfsym report $options demo.pprof 2>&1)" "demo.pprof: a pprof profile has"
	done
}

@test "each type of value is an event, with its count and its unit" {
	made <<-'EOF'
		write("heap.pb.gz", profile(["alloc_objects/count", "alloc_space/bytes"], [("grow+_ZN1a3addEi;main", 2, 64), ("main", 1, 8)]))
		write("wall", profile(["wall/milliseconds"], [("main", 1500)]))
	EOF
	same "$(perfsym report --json heap.pb.gz | jq -c '[[.events[] | [.name, .samples, .period]], .stacks]')" \
		'[[["alloc_space",3,72],["alloc_objects",3,3]],{"not-stated":6}]'
	has "$(perfsym report heap.pb.gz)" "alloc_space: 3 samples, 72 bytes"
	same "$(perfsym export -e alloc_objects --format folded heap.pb.gz)" "app;main 1
app;main;a::add;grow 2"
	has "$(perfsym report wall)" "wall: 1 sample, 1.50 s"
}

@test "Go's own profiles have the figures that pprof gives them" {
	needs_tool go
	cat >main.go <<-'EOF'
		package main
		import ("os"; "runtime/pprof"; "sort"; "time")
		func main() {
			pprof.StartCPUProfile(os.Stdout)
			for start := time.Now(); time.Since(start) < time.Second / 2; { sort.Ints(make([]int, 99999)) }
			pprof.StopCPUProfile()
		}
	EOF
	GOCACHE=$PWD/cache go run main.go >cpu.pprof
	same "$(perfsym report --json -s symbol cpu.pprof | jq -r '.events[0].rows[] | "\(.symbol) \(.self_samples) \(.total_samples)"' | sort)" \
		"$(go tool pprof -top -nodefraction=0 -sample_index=samples cpu.pprof | awk '$1 ~ /^[0-9]+$/ { print $6, $1, $4 }' | sort)"
}

@test "a thousand profiles merge in the memory of ten" {
	made <<-'EOF'
		stacks = [(f"leaf{i};middle{i % 20};main", 1, 10) for i in range(200)]
		for i in range(10):
		    write(f"{i}.pb.gz", profile(["samples/count", "cpu/nanoseconds"], stacks, start=0x1000 * (i + 1)))
	EOF
	same "$(perfsym report --json {0..9}.pb.gz{,,,,,,,,,}{,,,,,,,,,} | jq -c '.events[0] | [.samples, (.rows | length)]')" "[200000,221]"
	[[ ${TEST_CFLAGS-} != *sanitize* ]] || skip "sanitizers keep memory"
	peak() { { /usr/bin/time -f %M perfsym report "$@" >/dev/null; } 2>&1; }
	(($(peak {0..9}.pb.gz{,,,,,,,,,}{,,,,,,,,,}) < $(peak {0..9}.pb.gz) + 2000))
}

@test "a damaged profile gets a clear error" {
	made <<-'EOF'
		types, samples = ["cpu/nanoseconds"], [("leaf;main", 5)]
		whole = profile(types, samples)
		write("cut", whole[:-3])
		write("packed", gzip.compress(whole)[:-9])
		write("location", profile(types, samples, f4=[]))
		write("function", profile(types, samples, f5=[]))
		write("mapping", profile(types, samples, f3=[]))
		write("string", profile(types, samples, f6=b""))
		write("values", profile(types, [("main", 1, 2)]))
		write("negative", profile(types, [("main", -1)]))
		write("deep", profile(types, [(";".join(["f"] * 70000), 1)]))
		write("types", profile(types * 65, []))
	EOF
	while read -r file cause; do
		run -1 perfsym report "$file"
		has "$output" "perfsym: $file: the pprof profile"
		has "$output" "$cause"
	done <<-'EOF'
		cut cut off
		packed damaged
		location a location or function that it does not have
		function a location or function that it does not have
		mapping a mapping that
		string a string that
		values lacks a value
		negative negative values
		deep over 65536 frames
		types over 64 types
	EOF
	printf '\n\n\n\n2 text\n' >text
	has "$(exits 1 perfsym report text 2>&1)" "not a perf.data capture"
}
