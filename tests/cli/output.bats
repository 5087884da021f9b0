#!/usr/bin/env bats
# Nothing is lost to -o or to Ctrl-C, and nothing fails silently.
load helpers

# refused FILE REASON ARGUMENT...: perfsym must leave FILE alone, until it is told otherwise.
refused() {
	local file=$1 reason=$2
	shift 2
	cp "$file" before
	run -2 perfsym "$@"
	has "$output" "the output would replace $reason"
	cmp "$file" before
	perfsym "$@" -q --overwrite
	[ "$(cksum <"$file")" != "$(cksum <before)" ]
	cat before >"$file"
}

@test "-o refuses to replace a recording, in any form" {
	dump_capture monday.data one
	dump_capture perf.data another
	gzip -k monday.data
	head -c 50 monday.data >cut.data
	mkdir threads && cp monday.data threads/data && echo records >threads/data.0
	for file in monday.data monday.data.gz cut.data threads/data.0; do
		refused $file "a recording" export --format perf -o $file
		refused $file "a recording" archive -o $file
	done
	refused monday.data "a recording" diff -o monday.data perf.data perf.data
	# shellcheck disable=SC2094 # reading and writing one file is the mistake under test
	run -2 perfsym export -o perf.data - <perf.data
	run -2 perfsym export --format folded -o monday.data perf.data monday.data
	grep -qa another perf.data
}

@test "-o refuses to replace a file that the run reads" {
	two_builds
	at_symbols first ran
	printf 'ffff0000 T _text\n' >kallsyms
	refused kallsyms "a file that this run reads" export --format folded --kallsyms kallsyms -o kallsyms
	refused spin.c "a file that this run reads" export --format html --sources -o spin.c
	refused first "a file that this run reads" archive -o first
	same "$(find . -name '*.??????' -not -name 'perf.data')" ""
}

@test "-o refuses to replace a write-protected file" {
	echo baseline >a.svg
	chmod 444 a.svg
	run -2 demo export -o a.svg
	same "$(cat a.svg)" baseline
	demo export -o a.svg --overwrite
	grep -q '<svg' a.svg
}

@test "one's own earlier output is written again, unless it is a bundle that has more" {
	two_builds
	for _ in 1 2; do
		at_symbols first ran
		for output in a.svg a.html a.pprof a.data; do
			perfsym export --debug-dir . -o $output
		done
	done
	refused a.data "a recording" export --format svg -o a.data
	perfsym archive && perfsym archive --sources && perfsym archive --sources
	refused perf.data.tar.zst "a bundle that has what the new one lacks: spin.c" archive
	rm first
	refused perf.data.tar.zst "a bundle that has what the new one lacks: first" archive --sources
	refused perf.data.tar.zst "a tarball" export --format svg -o perf.data.tar.zst

	rm perf.data.tar.zst
	dump_capture perf.data one
	perfsym archive && perfsym archive --no-repair && perfsym archive --keep-dumps
	refused perf.data.tar.zst "a bundle of another recording, or one with stack dumps" archive
	dump_capture perf.data another
	refused perf.data.tar.zst "a bundle of another recording" archive --keep-dumps
}

@test "Ctrl-C leaves a recording that comes through a pipe to end, and a second one quits" {
	capture pipe=True <<<'for _ in range(50000): c.sample(7, 1)'
	EXPECTED_STATUS=0,130 python3 - <<-'EOF'
		import os, signal, subprocess, time
		signal.signal(signal.SIGINT, signal.SIG_DFL)
		data = open("perf.data", "rb").read()
		for command, proof in ("report", b"50,000 samples"), ("script", b"0.050001"):
		    for interrupts in 1, 2:
		        reader = subprocess.Popen(["perfsym", command, "-"], stdin=subprocess.PIPE,
		                                  stdout=subprocess.PIPE, start_new_session=True, bufsize=0)
		        reader.stdin.write(data[:-400])
		        for _ in range(interrupts):
		            time.sleep(0.2)
		            os.killpg(reader.pid, signal.SIGINT)
		        if interrupts == 2:
		            assert reader.wait(60) == 130
		        else:
		            assert proof in reader.communicate(data[-400:])[0] and reader.returncode == 0
	EOF
}

@test "a closed output is an error, and a reader that has seen enough hears nothing" {
	dump_capture perf.data ""
	for command in "report -" --version; do
		run -1 bash -c "cat perf.data | perfsym $command >&-"
		has "$output" "standard output: Bad file descriptor"
	done
	exits 1 demo script 2>errors | head -n1
	[ ! -s errors ]
}

@test "without room for temporary files there is the cause, and no poorer report" {
	two_builds
	id=$(build_id_of first)
	at_symbols --id "$id" first ran
	tar -cjf perf.data.tar.bz2 --transform "s,.*,opt/app/$id/elf," first
	rm first
	has "$(perfsym report)" ran
	TMPDIR=$PWD/absent run -1 perfsym report
	has "$output" "perf.data.tar.bz2: cannot create a temporary file: $PWD/absent: No such file"
	run -1 bash -c 'ulimit -f 4; perfsym report'
	has "$output" "cannot write a temporary file: File too large"
}

@test "without descriptors to spare there is the cause, and no poorer report" {
	demo report -j1 >expected
	for limit in {4..12}; do
		# shellcheck disable=SC2016 # for the inner shell
		if bash -c 'exec 3>&- 4>&-; ulimit -n "$0"; exec "$@"' "$limit" "$build_directory/perfsym" report -j1 \
			--symfs "$testdata/sysroot" "$testdata/demo.data" >out 2>errors; then
			cmp out expected
			echo whole
		else
			has "$(cat errors)" "Too many open files"
			echo refused
		fi
	done >outcomes
	same "$(sort -u outcomes | xargs)" "refused whole"
}

@test "a failed fork is not a malformed tracepoint" {
	[[ ${TEST_CFLAGS-} != *sanitize* ]] || skip "sanitizers must be loaded first"
	gcc -shared -fPIC -o no-fork.so -x c - <<<'#include <errno.h>
		int fork(void) { errno = EAGAIN; return -1; }'
	run -1 env LD_PRELOAD="$PWD/no-fork.so" "$build_directory/perfsym" script "$testdata/probes-fp.data"
	has "$output" "cannot start a process: Resource temporarily unavailable"
}

@test "a limit that drops or reorders data says so" {
	capture <<-EOF
		c.event("e", "IP TID TIME CALLCHAIN", flags=[38, 39])
		for tid in range(10, 20000):
		    c.sample(7, 1, tid=tid, mode=KERNEL, chain=[CONTEXT_KERNEL, 1, CONTEXT_DEFERRED, tid])
		for _ in range(70000):
		    c.sample(7, 1, chain=[CONTEXT_USER, 1])
		for pid in range(30000, 35000):
		    c.fork(7, pid), c.exit(pid)
		c.sample(30000, 1, chain=[CONTEXT_USER, 1])
	EOF
	run -0 --separate-stderr perfsym report
	has "$stderr" "some samples lack their user frames"
	has "$stderr" "some samples are out of order"
	has "$stderr" "some samples lack their thread's name and mappings"
	capture <<<'c.sample(7, 1); first = c.records[0][:-16]
c.records = [first + c.words(time, 1) for time in range(1100000, 0, -1)]'
	has "$(perfsym report 2>&1)" "some records are out of order"
}

@test "--fail-over does not pass a run because its samples were lost" {
	for lost in 0 50 1000; do
		capture <<-EOF
			for _ in range(1000):
			    c.sample(7, 1)
			c.sideband(2, c.words(100, $lost), 7)
		EOF
		mv perf.data $lost.data
	done
	perfsym diff -q --fail-over 10 0.data 50.data
	run -4 perfsym diff --fail-over 10 0.data 1000.data
	has "$output" "it cannot be ruled out: 1000.data has lost samples worth 100.0% of the old total"
}

@test "in a tree from the callees up, self cost is that of the sampled function" {
	same "$(demo report -g callee --json --sort symbol | jq -c '.events[0].tree | map(select(.self_samples > 0) | [.depth, .symbol, .self_samples]) | sort')" \
		"$(demo report --json --sort symbol | jq -c '.events[0].rows | map(select(.self_samples > 0) | [0, .symbol, .self_samples]) | sort')"
}

@test "annotate counts inline frames towards --max-stack, as report does" {
	for name in noise shade_row render; do
		same "$(demo annotate --json --max-stack 3 -s $name | jq .functions[0].total_samples)" \
			"$(demo report --json --max-stack 3 | jq ".events[0].rows[] | select(.symbol == \"$name\") | .total_samples")"
	done
}
