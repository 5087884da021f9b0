#!/usr/bin/env bats
# Intel PT. The made traces are of a real program, stepped by ptrace and encoded by libipt.
load helpers

# made [OPTION...]: writes perf.data, and "TID CPU ADDRESS" for each instruction to `expected`.
made() {
	needs_x86_64
	if [ ! -s "$BATS_FILE_TMPDIR/steps" ]; then
		gcc -O2 -o step "$programs/step.c"
		gcc -O1 -g -static -pthread -o "$BATS_FILE_TMPDIR/traced" "$programs/traced.c"
		status=0
		env -i ./step "$BATS_FILE_TMPDIR/traced" >steps || status=$?
		[ $status != 77 ] || skip "ptrace is not allowed here"
		same $status 0
		mv steps "$BATS_FILE_TMPDIR"
	fi
	cp "$BATS_FILE_TMPDIR/traced" .
	python3 "$root/tests/cli/make_trace.py" traced "$BATS_FILE_TMPDIR/steps" "$@" | by_thread >expected
	[ "$(wc -l <expected)" -gt 10000 ]
}

by_thread() {
	sort -s -k1,1n
}

# Turns `script -F tid,cpu,ip` into the form of `expected`.
plainly() {
	awk '{ gsub(/[][]/, ""); print $1, $2 + 0, $3 }' | by_thread
}

decoded() {
	perfsym script --itrace=i1i -F tid,cpu,ip "$@" | plainly
}

# bats test_tags=slow
@test "made traces decode to exactly the stepped instructions" {
	for form in "" --per-cpu --no-times "--per-cpu --pipe" "--per-cpu --piece 1001"; do
		# shellcheck disable=SC2086 # options
		made $form
		decoded --symfs . 2>warnings | cmp - expected
		same "$(cat warnings)" ""
	done
	same "$(cut -d' ' -f1,2 expected | sort -u | xargs)" "100 0 100 1 101 0 101 1"
	perfsym trace --instructions --json --symfs . -j1 | jq -r '"\(.tid) \(.cpu) \(.ip[2:])"' | by_thread | cmp - expected
	made --per-cpu --pipe
	gzip <perf.data | decoded --symfs . - | cmp - expected
}

# bats test_tags=slow
@test "perf reads the same from them" {
	needs_perf
	for form in --repeat=1 --per-cpu --no-times; do
		made $form --piece 100000 # perf 6.1 stumbles where a piece ends inside a packet
		perf script -i perf.data --symfs . --itrace=i1ie -F tid,ip | awk '{ print $1, $2 }' | by_thread | cmp - <(cut -d' ' -f1,3 expected)
	done
}

@test "stacks follow calls, signals and longjmp, across CPUs" {
	made --per-cpu
	stacks=$(perfsym export --format folded --itrace=i1i --no-inline --symfs .)
	same "$(grep ';leaf ' <<<"$stacks" | sed 's/.*;main;//; s/;.*;on_signal/;on_signal/; s/ .*//' | xargs)" "leaf raise;on_signal;leaf"
	same "$(grep -c ';main;.*fibonacci ' <<<"$stacks")" 12
	same "$(grep by_value <<<"$stacks" | grep -vc ';second_thread;')" 0
	same "$(perfsym report --json --itrace=i7i --symfs . | jq '.events[1].rows[0].self_period % 7')" 0
	same "$(perfsym annotate --json --itrace=i1i --symfs . -s leaf | jq -c '[.functions[0].instructions[].samples] | unique')" "[2]"
}

@test "calls, returns and branches" {
	made
	calls=$(perfsym trace --symfs . --tid 100)
	same "$(grep -c ' fibonacci (traced)' <<<"$calls")" 465
	has "$(grep -A3 ' attempt ' <<<"$calls" | sed 's/.*: //' | awk 'NR == 1 { depth = index($0, "a") } { printf "%s|", substr($0, depth) }')" \
		"attempt (traced)|  _setjmp (traced)|  escape"
	same "$(perfsym script --itrace=r -S fibonacci --tid 100 --symfs . | wc -l)" 465
	has "$(perfsym trace --branches --symfs . | sed -n 2p | tr -s ' ')" " _start+0x1b => "
	perfsym report -b --json --itrace=c --symfs . | jq -e 'any(.events[0].rows[]; .from.symbol == "fibonacci" and .count > 464)'
}

@test "a trace alone is decoded unasked, also from its bundle" {
	made --per-cpu
	has "$(perfsym report --symfs .)" "instructions:u: "
	has "$(perfsym report --no-itrace --symfs .)" "no samples"
	perfsym archive -q --symfs . -o bundle
	rm traced
	decoded bundle | cmp - expected
}

@test "decoding goes on after a gap, and says why there was one" {
	for pair in "overflow:dropped packets: 1" "lose:data was lost: 1"; do
		made --per-cpu "--${pair%%:*}"
		decoded --symfs . 2>warnings | cmp - expected
		has "$(cat warnings)" "${pair#*:}"
	done
	has "$(perfsym trace --symfs .)" "-- gap: trace data was lost"
	has "$(perfsym script --itrace=e --symfs .)" "instruction trace error"
	run -0 perfsym report
	has "$output" "the first in /traced"
	[ "$(perfsym script --itrace=qi1i | wc -l)" -gt 100 ]
}

@test "a packet that libipt does not know is a gap, and not called corrupt" {
	made --per-cpu --newer
	decoded --symfs . >got 2>warnings
	[ -s warnings ] || ! cmp -s got expected || skip "this libipt knows every packet that perfsym does"
	has "$(cat warnings)" "which libipt here does not know: 1"
	# libipt reads ahead, so the last instruction before it is lost too.
	[ "$(diff got expected | grep -c '^[<>]')" -le 1 ]
}

@test "the calls of an aborted transaction leave the stack" {
	stacks() { perfsym export --format folded --itrace=i1i --symfs . | cut -d' ' -f1; }
	made
	stacks >whole
	made --abort
	same "$(decoded --symfs . | wc -l)" $(($(wc -l <expected) + 1))
	same "$(comm -13 <(stacks | sort) <(sort whole))" ""
	[ "$(stacks | wc -l)" -le $(($(wc -l <whole) + 1)) ]
}

@test "a damaged trace neither crashes nor hangs" {
	made
	python3 - <<-EOF
		import random
		data, dice = bytearray(open("perf.data", "rb").read()), random.Random(1)
		start = data.index(b"\x02\x82" * 8)
		for _ in range(20):
		    data[start + dice.randrange(900)] = dice.randrange(256)
		open("perf.data", "wb").write(data)
	EOF
	decoded --symfs . 2>warnings | tail -n 1000 | cmp - <(tail -n 1000 expected)
	has "$(cat warnings)" "gaps in the trace"
}

@test "memory does not grow with the trace" {
	[[ ${TEST_CFLAGS-} != *sanitize* ]] || skip "sanitizers keep memory"
	for repeat in 1500 6000; do
		made --no-times --repeat $repeat --piece 1000000
		/usr/bin/time -f %M -o kib.$repeat perfsym report --itrace=qi1000i >/dev/null
	done
	[ "$(stat -c %s perf.data)" -gt 40000000 ]
	[ $(($(cat kib.6000) - $(cat kib.1500))) -lt 8000 ]
}

@test "real traces agree with perf" {
	needs_corpus public
	needs_perf
	for file in "$corpus"/*intel_pt*; do
		input=$file fields=tid,cpu,ip
		[[ $file != *piped* ]] || input=- fields=tid,ip # perf refuses to print the CPUs of a pipe
		# It reads that one only from a real pipe.
		perf script -i "$input" --itrace=qi1i -F $fields < <(cat "$file") 2>/dev/null | tr -s ' ' >expected
		perfsym script --itrace=qi1i -F $fields -q "$file" | tr -s ' ' >found
		exits 0,1 diff found expected | awk '/^>/ { n++ } END { print n + 0 }' | tee differing
		[ "$(wc -l <expected)" -gt 12000 ]
		[ "$(cat differing)" -lt $(($(wc -l <expected) / 50)) ]
	done
}

@test "other kinds of trace are named, and the rest is read" {
	capture <<-EOF
		c.record(70, c.words(4, 9))
		c.record(71, c.pack("3QIiiI", 8, 0, 0, 0, 7, 0, 0))
		c.records.append(bytes(8))
		c.sample(7, 0x1000)
	EOF
	run -0 perfsym report
	has "$output" "1 sample"
	has "$output" "its ARM SPE data is not decoded"
	run -1 perfsym trace
	run -1 demo trace
	has "$output" "no Intel PT trace"
	run -2 demo report --itrace=i1z
}
