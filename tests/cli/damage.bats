#!/usr/bin/env bats
# Corrupt records, and mishaps while the command runs.
load helpers

@test "one corrupt record costs only itself" {
	for form in "" pipe=True big_endian=True; do
		for harm in 'bytes(8)' 'b"\xff" * 8' 'c.pack("IHH", 9, 2, 4000)' 'c.pack("IHH", 9, 2, 16)' 'c.pack("IHH", 9, 2, 65528)' 'b"garbage"'; do
			capture "$form" <<-EOF
				c.event("e", "IP TID TIME CALLCHAIN")
				for i in range(400):
				    c.sample(7, 0x1000 + i, chain=[0x2000] * (i % 5 * 2 + 3))
				c.records[200] = $harm + c.records[200][8:]
			EOF
			run -3 --separate-stderr perfsym report --json - < <(cat perf.data)
			same "$harm $(jq '.events[0].samples' <<<"$output")" "$harm 399"
			grep -qE 'corrupt record at offset [0-9]+: [0-9]+ bytes are lost' <<<"$(jq -r '.warnings[]' <<<"$output")"
		done
	done
}

@test "records are found again after a megabyte of garbage" {
	capture <<-EOF
		import random
		for i in range(20):
		    c.sample(7, 0x1000)
		c.records[10] = bytes(4) + random.Random(1).randbytes(1 << 20)
	EOF
	run -3 perfsym report
	has "$output" "19 samples"
	has "$output" "1048580 bytes are lost"
}

@test "any order of rounds comes out sorted, and survives a rewrite" {
	for seed in 1 2 3 4 5; do
		capture "pipe=$seed % 2" <<-EOF
			import random
			dice, times = random.Random($seed), []
			c.event("e", "IP TID TIME CPU PERIOD CALLCHAIN")
			for start in range(1000, 41000, 1000):
			    for cpu in dice.sample(range(4), dice.randint(1, 4)):
			        for time in sorted(dice.sample(range(start, start + 1900), dice.randint(1, 30))):
			            c.sample(7 + cpu, dice.getrandbits(40), time=time, cpu=cpu, period=dice.getrandbits(20),
			                     chain=[CONTEXT_USER] + [dice.getrandbits(40) for _ in range(dice.randrange(6))])
			            times.append(time)
			    c.end_round()
			    if dice.random() < 0.1 and start == 40000:
			        c.compress()
			open("times", "w").write(" ".join(map(str, sorted(times))))
		EOF
		same "$(samples .time)" "$(cat times)"
		perfsym export -q -o copy.data
		cmp <(perfsym script --json copy.data) <(perfsym script --json)
	done
}

big_capture() {
	capture <<-EOF
		for i in range(1000):
		    c.sample(7, 0x1000 + i, time=1)
		c.records = (c.records + [c.framed(68, b"")]) * 600
	EOF
}

@test "a capture that shrinks while it is read is named" {
	big_capture
	exits 1 perfsym script 2>errors | { read -r _ && truncate -s 4096 perf.data && cat >/dev/null; }
	has "$(cat errors)" "perf.data: it shrank"
}

@test "a full disk leaves the old output as it was" {
	mkdir out && echo old >out/a.html
	run -1 bash -c 'ulimit -f 4; exec "$@"' - perfsym export -q -o out/a.html "$testdata/demo.data"
	has "$output" "out/a.html: File too large"
	same "$(echo out/*) $(cat out/a.html)" "out/a.html old"
	run -1 bash -c '"$@" >/dev/full' - perfsym script -q "$testdata/demo.data"
	has "$output" "No space left"
}

@test "an interrupt leaves no half-written output" {
	big_capture
	mkdir out
	EXPECTED_STATUS=0,130 python3 - <<-'EOF'
		import os, signal, subprocess
		signal.signal(signal.SIGINT, signal.SIG_DFL)
		command = subprocess.Popen(["perfsym", "export", "-q", "-o", "out/a.json"], start_new_session=True)
		while not os.listdir("out"):
		    assert command.poll() is None
		os.killpg(command.pid, signal.SIGINT)
		assert (command.wait(), os.listdir("out")) in ((130, []), (0, ["a.json"]))
	EOF
}

@test "under ulimit -v there is the whole result or an error" {
	[[ ${TEST_CFLAGS-} != *sanitize* ]] || skip "sanitizers need much address space"
	demo report -j1 >expected
	floor=20000
	# Until there is room for the libraries, it is the loader that fails, in ways of its own.
	until (ulimit -v $floor && "$build_directory/perfsym" --version) >/dev/null 2>&1; do
		floor=$((floor + 1000))
		[ $floor -lt 1000000 ]
	done
	for limit in $(seq $floor 100 $((floor + 12000))); do
		if (ulimit -v "$limit" && EXPECTED_STATUS=0,1 demo report -j1) >out 2>errors; then
			cmp out expected
			echo whole
		else
			same "$limit $?" "$limit 1"
			grep -qi memory errors
			echo refused
		fi
	done >outcomes
	same "$(sort -u outcomes | xargs)" "refused whole"
}
