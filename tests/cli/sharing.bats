#!/usr/bin/env bats
# What people share holds only what they asked to share.
load helpers

# bats test_tags=slow
@test "the page has source text only with --sources, is private then, and never has the arguments" {
	needs_recording
	two_builds
	record -- ./first --password=MADE-UP
	umask 022
	perfsym export -o plain.html
	perfsym export --sources -o full.html
	same "$(grep -l 'sink += i' ./*.html) $(stat -c %a plain.html full.html | xargs)" "./full.html 644 600"
	grep -q '"line": *1[23]' plain.html
	lacks "$(cat ./*.html)" MADE-UP
	run -2 perfsym export --sources -o out.svg
}

# bats test_tags=slow
@test "a bundle has callchains in place of stack dumps, unless they are to be kept" {
	needs_recording
	# The bundle has the program and its command line too, so neither may spell the secret.
	gcc -O1 -g -Wl,--build-id -o secret "$programs/secret.c"
	echo MADE-UP-SECRET >secret.txt
	record -F 999 --call-graph dwarf -- ./secret secret.txt
	secrets() { zstdcat "$1" | { grep -ao MADE-UP-SECRET || true; } | wc -l; }
	perfsym archive -o dropped.tar.zst
	perfsym archive --keep-dumps -o kept.tar.zst
	[ "$(secrets kept.tar.zst)" -gt 10 ]
	same "$(secrets dropped.tar.zst)" 0
	mkdir unpacked && tar -C unpacked -xf dropped.tar.zst
	same "$(perfsym info --json unpacked/perf.data | jq '.events[0].dump_size // 0')" 0
	same "$(find unpacked -type f -not -perm 600)" ""
	for bundle in dropped kept; do
		cmp <(perfsym export --format folded) <(perfsym export --format folded $bundle.tar.zst)
	done
	cmp <(perfsym script --json) <(perfsym script --json kept.tar.zst)
}

@test "no byte of a dump is in a bundle" {
	dump_capture perf.data MADE-UP-SECRET
	perfsym archive -q -o dropped.tar.zst
	perfsym archive -q --keep-dumps -o kept.tar.zst
	lacks "$(zstdcat dropped.tar.zst | tr -d '\0')" MADE-UP
	has "$(zstdcat kept.tar.zst | tr -d '\0')" MADE-UP-SECRET
}

@test "archive asks for a choice where a missing file has cut the stacks" {
	run -2 perfsym archive -o out.tar.zst "$testdata/demo.data"
	has "$output" "missing files cut 100% of the stacks"
	[ ! -e out.tar.zst ]
	for choice in keep drop; do
		perfsym archive -q --$choice-dumps -o $choice.tar.zst "$testdata/demo.data"
	done
	cmp <(demo script) <(perfsym script --symfs "$testdata/sysroot" keep.tar.zst)
	same "$(perfsym report --json --symfs "$testdata/sysroot" drop.tar.zst | jq -c '.stacks | keys')" '["missing-image"]'
}

# bats test_tags=slow
@test "archive takes the options that shape unwinding" {
	needs_recording
	make_tree
	gcc -O2 -g -pthread -o tree main.c part.c
	record -F 5000 --call-graph dwarf,512 -- ./tree 300
	stacks() { perfsym export -q --format folded --no-inline "$@"; }
	for option in --stitch "--max-stack 2"; do
		# shellcheck disable=SC2086 # an option with its value
		perfsym archive -q $option --overwrite && stacks $option >expected
		stacks perf.data.tar.zst | cmp - expected
		[ "$(stacks)" != "$(cat expected)" ]
	done
}

@test "a filtered capture holds nothing of the other processes" {
	for mode in "" pipe=True big_endian=True; do
		capture "$mode" <<-EOF
			c.event(fields="IP TID TIME CALLCHAIN")
			c.extra_features[11] = c.pack("I", 1) + c.sized("MADE-UP-COMMAND")
			c.comm(5, "launcher"), c.comm(5, "MADE-UP-THREAD", tid=6)
			c.mmap(5, 0x1000, 0x1000, "/inherited")
			c.build_id("/inherited", "1234")
			c.fork(5, 7)
			c.mmap(5, 0x2000, 0x1000, "/MADE-UP-LATER")
			c.fork(5, 8), c.comm(8, "MADE-UP-NAME", is_exec=True)
			c.mmap(8, 0x1000, 0x1000, "/MADE-UP-PATH")
			c.build_id("/MADE-UP-PATH", b"MADE-UP-ID".hex())
			c.deferred_chain(8, 1, [int.from_bytes(b"MADE-UP!", "little"), int.from_bytes(b"MADE-UP!", "big")])
			c.record(73, c.words(1, 8) + b"MADE-UP-LIST".ljust(16))
			c.record(71, c.words(8, 0, 0, 0, 0)), c.records.append(b"MADE-UP!")
			c.fork(5, 9), c.comm(9, "own", is_exec=True)
			c.mmap(9, 0x1000, 0x1000, "/own")
			for pid in 7, 8, 9:
			    c.sample(pid, 0x1000)
		EOF
		for pid in 7 9; do
			perfsym export -q --pid $pid --no-compress -o $pid.data
			lacks "$(tr -d '\0' <$pid.data)" MADE-UP
			cmp <(perfsym script --json --pid $pid) <(perfsym script --json $pid.data)
		done
		same "$(perfsym info --json 7.data | jq -r '.build_ids[].dso')" /inherited
		same "$(grep -ac 'launcher\|inherited' 9.data)" 0
	done
}

@test "perf reads a filtered recording, and its tracing data names no other process" {
	needs_event sched:sched_switch
	two_builds
	for output in file -; do
		record -e sched:sched_switch --call-graph dwarf -o $output -- sh -c './first; ./second' >stream
		[ $output = - ] || mv file stream
		perfsym export -q --comms first --event cpu-clock --no-compress -o small.data stream
		lacks "$(tr -d '\0' <small.data)" /second
		has "$(perf script -F comm,ip,sym -i - <small.data 2>&1 || perf script -F comm,ip,sym -i small.data)" " ran"
	done
}

@test "the names of all processes are taken out of tracing data" {
	for mode in "" pipe=True; do
		capture "$mode" <<-EOF
			names = b"8 MADE-UP-NAME\n"
			data = padded(b"\x17\x08Dtracing0.6\0\0\x08" + c.pack("I", 4096) + (b"header\0" + c.words(0)) * 2
			              + bytes(16) + c.words(len(names)) + names)
			if c.pipe:
			    c.record(66, c.pack("II", len(data), 0)), c.records.append(data)
			else:
			    c.extra_features[1] = data
			c.sample(7, 1), c.sample(8, 1)
		EOF
		perfsym export -o whole.data
		perfsym export --pid 7 -o small.data
		same "$(grep -al MADE-UP whole.data small.data) $(samples .pid small.data)" "whole.data 7"
	done
}

# bats test_tags=slow
@test "private output is private through a redirection too, and shorter stacks replace no bundle" {
	needs_recording
	two_builds
	record --call-graph dwarf -- ./first
	umask 022
	perfsym export -q --format html --sources >page.html
	same "$(stat -c %a page.html)" 600
	perfsym archive -q
	run -2 perfsym archive --max-stack 1
	has "$output" "deeper stacks"
}
