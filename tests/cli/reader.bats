#!/usr/bin/env bats
# The forms that a capture can take.
load helpers

@test "the public captures give their expected samples and periods" {
	needs_corpus public
	python3 "$root/tests/cli/check_corpus.py" "$corpus"
}

@test "both byte orders, word sizes, modes and all attr sizes read alike" {
	for form in big_endian=True big_endian=True,long_size=4 long_size=4 pipe=True \
		pipe=True,big_endian=True attr_size={64,72,80,96,104,112,120,128,144,256} pipe=True,attr_size=200; do
		capture "$form" <<-EOF
			c.event("ticks", "IP TID TIME CPU PERIOD")
			c.comm(7, "app")
			c.mmap(7, 0x1000, 0x1000, "/bin/app")
			c.sample(7, 0x1234, tid=7, time=9000, cpu=3, period=1 << 40)
		EOF
		same "$(samples '"\(.comm) \(.pid) \(.cpu) \(.time) \(.event) \(.period) \(.frames[0].dso)"')" \
			"app 7 3 9000 ticks 1099511627776 /bin/app"
		same "$(perfsym info --json | jq -r .hostname)" elsewhere
	done
}

@test "every sample field is stepped over correctly" {
	for form in big_endian=False big_endian=True; do
		for weight in WEIGHT WEIGHT_STRUCT; do
			capture "$form" <<-EOF
				c.event("e", " ".join(set(FIELDS) - {"WEIGHT", "WEIGHT_STRUCT"}) + " $weight",
				        read_format=READ_TIMES | READ_ID | READ_LOST, regs_mask=0x1c0, dump_size=64,
				        branch_type=BRANCH_HW_INDEX | BRANCH_COUNTERS, intr_mask=0x7)
				c.mmap(7, 0x1000, 0x1000, "//anon")
				c.sample(7, 0x1001, values=[5], regs=[0x9000, 0x9000, 0x1001],
				         stack=c.words(0, 0x1abc))
			EOF
			same "$(samples '.period, .frames[].ip')" "5 0x1001 0x1abc"
			same "$(perfsym script -F addr,data_src,weight,phys_addr,data_page_size,code_page_size | xargs)" \
				"add d5 |OP N/A|LVL N/A|SNP N/A|TLB N/A|LCK No|BLK N/A 77 f00 4K 2M"
		done
	done
}

@test "events may have different sample types" {
	capture <<-EOF
		a = c.event("a", "IDENTIFIER IP TID TIME")
		b = c.event("b", "IDENTIFIER IP TID TIME ADDR CPU PERIOD CALLCHAIN")
		c.sample(7, 1, event=b, period=5, cpu=2, chain=[CONTEXT_USER, 1, 2])
		c.sample(7, 3, event=a)
	EOF
	same "$(samples '"\(.event),\(.period),\(.cpu),\(.frames | length)"')" "b,5,2,2 a,1000,null,1"
}

@test "a group read counts once for each counter that advanced" {
	capture <<-EOF
		for name in "ab":
		    c.event(name, "IP TID TIME ID READ", read_format=READ_GROUP | READ_TIMES | READ_ID, inherit=True)
		c.sample(7, 1, values=[10, 4])
		c.sample(7, 1, values=[25, 4])
		c.sample(7, 1, tid=8, values=[30, 0])
	EOF
	same "$(samples '"\(.event)=\(.period)"')" "a=10 b=4 a=15 a=30"
}

@test "records may straddle compressed ones of either kind" {
	for kind in 81 83; do
		capture <<-EOF
			for i in range(200):
			    c.sample(7, i + 1, period=i)
			c.compress($kind)
		EOF
		same "$(perfsym report --json | jq -c '.events[0] | [.samples, .period]')" "[200,19900]"
	done
}

@test "a round may hold records that are older than some of the last one" {
	capture <<-EOF
		for round in [10, 40, 30], [20, 50, 20], [45, 60]:
		    for time in round:
		        c.sample(7, 1, time=time, period=len(c.records))
		    c.end_round()
	EOF
	same "$(samples '"\(.time):\(.period)"')" "10:0 20:4 20:6 30:2 40:1 45:8 50:5 60:9"
}

@test "a long pipe without rounds comes out in order" {
	capture pipe=True <<-EOF
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x100, dump_size=60000)
		for i in range(1500):
		    c.sample(7, 1, time=1 + i % 750 * 2 + i // 750, regs=[1])
	EOF
	same "$(samples .time - < <(cat perf.data))" "$(seq -s ' ' 1500)"
}

@test "standard input may be a file, or a pipe with a capture of either mode" {
	expected=$(perfsym script "$testdata/demo-fp.data")
	same "$(perfsym script - <"$testdata/demo-fp.data")" "$expected"
	same "$(perfsym script -i - < <(cat "$testdata/demo-fp.data"))" "$expected"
}

@test "deferred callchains join their samples, and the order holds" {
	capture <<-EOF
		c.event("e", "IP TID TIME CALLCHAIN")
		def waiting(pid, cookie):
		    c.sample(pid, 0xf1, mode=KERNEL, chain=[CONTEXT_KERNEL, 0xf1, 0xf2, CONTEXT_DEFERRED, cookie])
		waiting(7, 1)
		waiting(7, 2)
		waiting(8, 2)
		c.sample(9, 0x91, chain=[CONTEXT_USER, 0x91])
		waiting(7, 2)
		c.deferred_chain(7, 2, [0xa1, 0xa2])
	EOF
	same "$(samples '"\(.pid):\([.frames[].ip[2:]] | join(","))"')" \
		"7:f1,f2 7:f1,f2,a1,a2 8:f1,f2 9:91 7:f1,f2,a1,a2"
	same "$(samples '.frames[2].kernel')" "null false null null false"
}

@test "unknown records are skipped and counted" {
	capture <<-EOF
		c.sideband(50, b"from the future!", 7)
		c.record(120, b"odd size")
		c.sample(7, 1)
	EOF
	same "$(perfsym info --json | jq -c .records)" '{"SAMPLE":1,"50":1,"120":1}'
}

@test "lost samples are shown, and not counted twice" {
	capture <<-EOF
		c.event(read_format=READ_ID | READ_LOST)
		c.sample(7, 1)
		c.sideband(2, c.words(100, 12), 7)
		c.sideband(13, c.words(12), 7)
	EOF
	run -0 --separate-stderr perfsym report
	has "$output" "12 more were lost"
	has "$stderr" "lost while recording: 12"
}

@test "the architecture is inferred from the register mask or the images" {
	capture arch=None <<-EOF
		c.event("e", "IP TID REGS_USER", regs_mask=0x1ffffffff)
		c.sample(7, 1)
	EOF
	same "$(perfsym info --json | jq -c '[.arch, .arch_inferred]')" '["aarch64",true]'
	capture arch=None <<-EOF
		c.mmap(7, 0x1000, 0x1000, "/tmp/perfsym-demo/demo")
		c.sample(7, 1)
	EOF
	same "$(perfsym info --json --symfs "$testdata/sysroot" | jq -r .arch)" x86_64
}

@test "a killed recording gives all its samples, and status 3" {
	python3 - "$testdata/demo.data" <<-EOF
		import struct, sys
		data = bytearray(open(sys.argv[1], "rb").read())
		start, size = struct.unpack_from("<QQ", data, 40)
		struct.pack_into("<Q", data, 48, 0)
		open("perf.data", "wb").write(data[:start + size])
	EOF
	run -3 --separate-stderr perfsym export --format folded --symfs "$testdata/sysroot"
	has "$stderr" "perf.data: the recording is unfinished"
	same "$output" "$(demo export --format folded)"
}

@test "a file that is cut anywhere gives what is left, and status 3" {
	size=$(stat -c %s "$testdata/demo-fp.data") last=0
	for length in $(seq 1001 3001 "$size") $((size - 1)); do
		head -c "$length" "$testdata/demo-fp.data" >perf.data
		run -3 --separate-stderr perfsym report --json
		has "$stderr" "cut off"
		count=$(jq '.events[0].samples' <<<"$output")
		[ "$count" -ge "$last" ]
		last=$count
	done
	same "$last" "$(perfsym report --json "$testdata/demo-fp.data" | jq '.events[0].samples')"
}

@test "a pipe that ends inside a record gives status 3" {
	capture pipe=True <<<'c.sample(7, 1); c.sample(7, 2)'
	run -3 --separate-stderr perfsym script - < <(head -c -5 perf.data)
	same "${#lines[@]}" 1
	has "$stderr" "standard input: the capture ends inside the record"
}

@test "a malformed sample costs only itself" {
	capture <<<'c.sample(7, 1); c.record(9, c.words(1)); c.sample(7, 2)'
	run -3 --separate-stderr perfsym script
	same "${#lines[@]}" 2
	has "$stderr" "skipped as malformed: 1"
}

@test "what is no capture gets one line and status 1" {
	: >empty
	seq 100 >text
	mkdir folder
	head -c 50 "$testdata/demo.data" >stub
	{ head -c 16 "$testdata/demo.data" && head -c 500 /dev/zero; } >zeros
	for input in empty text folder stub zeros absent; do
		run -1 --separate-stderr perfsym report "$input"
		same "$output" ""
		same "${#stderr_lines[@]}" 1
		has "$stderr" "perfsym: $input: "
	done
}

# bats test_tags=slow
@test "real recordings in every form give known stacks" {
	needs_recording
	make_tree
	gcc -O2 -pthread -o tree main.c part.c
	for form in -z --threads "--threads -z" --threads=numa --buildid-mmap; do
		rm -rf perf.data
		# shellcheck disable=SC2086 # some forms are two options
		record_tree $form
		check_tree --no-inline
		jq -es 'map(.time) | . == sort' samples.json
	done
	# Through a file: perf would drop samples while a sanitized reader kept it waiting.
	record_tree -o - | cat >piped.data
	check_tree --no-inline - < <(cat piped.data)
}

@test "a directory that lacks a file says so" {
	needs_recording
	[ "$(nproc)" -gt 1 ] || skip "one CPU gives one file"
	record --threads -- true
	rm perf.data/data.0
	run -3 perfsym report
	has "$output" "data.N are missing"
}

@test "a member of a group has the stack that its leader sampled, whatever its own attr says" {
	capture <<-EOF
		c.event("leader", "IP TID TIME ID READ REGS_USER STACK_USER", read_format=12, regs_mask=0x180, dump_size=8)
		c.event("member", "IP TID TIME ID READ REGS_USER", read_format=12, regs_mask=2**64 - 1, config=1)
		c.sample(7, 5, values=(1, 1), regs=[0x7000, 5], stack=b"12345678")
	EOF
	same "$(samples '"\(.event):\(.stop)"')" "leader:unmapped-address member:unmapped-address"
}

@test "events that share one list of ids are refused" {
	python3 - <<-EOF
		from perfdata import *
		c = Capture(attr_size=64)
		ids = c.words(*range(1, 1000))
		attrs = (c.attr(c.event()) + c.words(104, len(ids))) * 100
		header = c.words(104, 80, 104 + len(ids), len(attrs), 104 + len(ids) + len(attrs), 0, 0, 0)
		open("perf.data", "wb").write(b"PERFILE2" + header + bytes(32) + ids + attrs)
	EOF
	run -1 perfsym info
	has "$output" "its events share their ids"
}

@test "a finished -z capture that ends inside a record is not damaged" {
	capture <<-EOF
		for ip in range(10):
		    c.sample(7, ip)
		c.records[-1] = c.records[-1][:20]
		c.compress(kind=83)
	EOF
	run -0 --separate-stderr perfsym report --json
	same "$(jq '.events[0].samples' <<<"$output")" 9
	has "$stderr" "its last record is missing"
}

@test "registers of an unknown kind cost the stack, and are not read as one" {
	capture <<-EOF
		c.event("cpu-clock", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=64)
		c.sample(7, 0x1000, regs=[0, 0x7ff000, 0x1000], abi=2 | 4, stack=bytes(64))
	EOF
	same "$(samples '.stop, .frames[].ip')" "unknown-fields 0x1000"
}
