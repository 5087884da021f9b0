#!/usr/bin/env bats
# Processes, threads and address spaces over time.
load helpers

where='"\(.comm):\(.frames[0].dso)"'

@test "a child inherits names and maps, until it execs" {
	capture <<-EOF
		c.comm(7, "sh")
		c.mmap(7, 0x1000, 0x1000, "/sh")
		c.fork(7, 8)
		c.mmap(7, 0x1000, 0x1000, "/later")
		c.sample(8, 0x1001)
		c.comm(8, "ls", is_exec=True)
		c.sample(8, 0x1001)
		c.mmap(8, 0x1000, 0x1000, "/ls")
		c.sample(8, 0x1001)
		c.sample(7, 0x1001)
	EOF
	same "$(samples "$where")" "sh:/sh ls:[unknown] ls:/ls sh:/later"
}

@test "threads share maps but not names, and outlive the main thread" {
	capture <<-EOF
		c.comm(7, "app")
		c.fork(7, 7, tid=8)
		c.mmap(7, 0x1000, 0x1000, "/app")
		c.comm(7, "worker", tid=8)
		c.sample(7, 0x1001)
		c.exit(7)
		for pid in range(100, 5100):
		    c.fork(1, pid)
		    c.exit(pid)
		c.sample(7, 0x1001, tid=8)
	EOF
	same "$(samples "$where")" "app:/app worker:/app"
}

@test "a reused pid starts afresh" {
	capture <<-EOF
		c.comm(1, "init")
		c.comm(7, "old")
		c.mmap(7, 0x1000, 0x1000, "/old")
		c.exit(7)
		c.sample(7, 0x1001)
		c.fork(1, 7)
		c.sample(7, 0x1001)
		c.sample(9, 0x1001)
		c.sample(0, 0x1001)
	EOF
	same "$(samples "$where")" "old:/old init:[unknown] :9:[unknown] swapper:[unknown]"
}

@test "a mapping replaces just the part that it overlaps" {
	capture <<-EOF
		c.event("e", "IP TID TIME CALLCHAIN")
		c.mmap(7, 0x1000, 0x5000, "/big")
		c.mmap(7, 0x2000, 0x1000, "//anon")
		c.mmap(7, 0x4000, 0x1000, "/data", is_data=True)
		for ip in range(0x1008, 0x6000, 0x1000):
		    c.sample(7, ip)
	EOF
	same "$(perfsym script -F ip,dso | xargs)" \
		"8 (/big) 2008 (/tmp/perf-7.map) 2008 (/big) 4008 ([unknown]) 4008 (/big)"
}

kernel_capture() {
	capture <<-EOF
		c.kernel_map(0xffffffff91000000)
		c.mmap(-1, 0xffffffffc0000000, 0x2000, "/lib/modules/snd-pcm.ko.xz", time=0)
		c.mmap(-1, 0xffffffffc0010000, 0x2000, "[moved]", time=0)
		c.ksymbol(0xffffffffc0100000, 0x80, "bpf_prog_filter")
		for ip in 0x91000110, 0x91000310, 0xc0000010, 0xc0010010, 0xc0100010:
		    c.sample(7, 0xffffffff00000000 + ip, mode=KERNEL)
		c.ksymbol(0xffffffffc0100000, 0x80, "bpf_prog_filter", removed=True)
		c.sample(7, 0xffffffffc0100010, mode=KERNEL)
	EOF
	cat >kallsyms <<-EOF
		ffffffff${1}000000 T _text
		ffffffff${1}000100 T schedule
		ffffffff${1}000200 T _etext
		ffffffff${1}000300 D jiffies
		ffffffffc0000000 t snd_open	[snd_pcm]
		ffffffffc0008000 t elsewhere	[moved]
	EOF
}

@test "--kallsyms names the kernel and its modules; KSYMBOL records name BPF code" {
	kernel_capture 91
	same "$(samples '.frames[0].symbol' --kallsyms kallsyms)" "schedule null snd_open null bpf_prog_filter null"
	same "$(samples '.frames[0].dso')" \
		"[kernel.kallsyms] [kernel.kallsyms] /lib/modules/snd-pcm.ko.xz [moved] [bpf] [unknown]"
}

@test "a directory of perf record --kcore has its own kallsyms" {
	kernel_capture 91
	mkdir -p recorded/kcore_dir
	mv perf.data recorded/data
	mv kallsyms recorded/kcore_dir
	for input in recorded recorded/data; do
		same "$(samples '.frames[0].symbol' $input)" "schedule null snd_open null bpf_prog_filter null"
	done
}

@test "a list from another boot is relocated, and names no module" {
	kernel_capture 81
	same "$(samples '.frames[0].symbol' --kallsyms kallsyms)" "schedule null null null bpf_prog_filter null"
}

@test "a list that is none, or has no addresses, is an error" {
	kernel_capture 81
	sed -i 's/^[0-9a-f]*/0000000000000000/' kallsyms
	run -1 perfsym report --kallsyms kallsyms
	has "$output" "kallsyms: all its addresses are zero"
	run -1 perfsym report --kallsyms "$programs/demo.c"
	has "$output" "not a list of kernel symbols"
}

# host_capture RELEASE SLIDE [KERNEL-ID]: samples in this machine's schedule() and vdso.
host_capture() {
	capture "release='$1'" <<-EOF
		listed = {w[2]: int(w[0], 16) for w in map(str.split, open("/proc/kallsyms"))}
		c.kernel_map(listed["_text"] + $2, 0x8000000)
		c.mmap(7, 0x7f0000000000, 0x2000, "[vdso]")
		if "${3-}":
		    c.build_id("[kernel.kallsyms]", "${3-}")
		c.sample(7, listed["schedule"] + $2, mode=KERNEL)
		c.sample(7, 0x7f0000000100)
	EOF
	samples '.frames[0].address != null'
}

# bats test_tags=slow
@test "this machine's kernel serves only its own captures" {
	needs_kernel_samples
	id=$(perf buildid-list -k)
	same "$(host_capture "$(uname -r)" 0)" "true true"
	same "$(host_capture "" 0)" "true true"
	same "$(host_capture other 0x200000 "$id")" "true true"
	same "$(samples '.frames[0].symbol')" "schedule null"
	same "$(host_capture other 0)" "false false"
	same "$(host_capture "$(uname -r)" 0x200000)" "false false"
	same "$(host_capture "$(uname -r)" 0 1234)" "false false"
	run -0 perfsym report
	has "$output" "/proc/kallsyms was not used: this machine runs another kernel"
}

stops_in_vdso() {
	perfsym script --json "$@" | jq -rs 'map(select(.frames[0].dso == "[vdso]").stop) | unique[]'
}

@test "a capture of user space without build ids gets the vdso of the boot that wrote it" {
	needs_recording
	gcc -O2 -o clock -x c - <<-EOF
		#include <time.h>
		int main(void) { for (struct timespec t; clock() < 300000;) for (int i = 0; i < 9999; i++) clock_gettime(CLOCK_MONOTONIC, &t); }
	EOF
	record --no-buildid --all-user --call-graph dwarf ./clock
	same "$(stops_in_vdso)" complete
	perfsym archive -o packed.perfsym
	same "$(stops_in_vdso packed.perfsym)" complete

	touch -d 2001-01-01 perf.data
	same "$(stops_in_vdso --symfs /)" missing-image
	run -0 perfsym doctor --symfs /
	has "$output" "run perfsym archive on that machine"
	has "$output" "most often in [vdso]"
	lacks "$output" "no unwind table"
}

@test "a real program reloads plugins, forks, renames a thread and ends its main thread" {
	needs_recording
	gcc -O2 -pthread -o lifecycle "$programs/lifecycle.c" -ldl
	for name in first other; do
		gcc -O2 -shared -fPIC -DNAME="$name" -o "$name.so" "$programs/plugin.c"
	done
	record -F 2000 --call-graph dwarf -- ./lifecycle ./first.so ./other.so >addresses
	same "$(sort -u addresses | wc -l)" 1
	same "$(samples '.frames[0] | select(.symbol == "first" or .symbol == "other") |
		"\(.symbol)@\(.dso | sub(".*/"; ""))"' | xargs -n1 | uniq | xargs)" "first@first.so other@other.so"
	perfsym export --format folded --no-inline >stacks
	grep -E '^lifecycle;_start;.*;main;in_child;spin [0-9]+$' stacks
	grep -E '^survivor;.*;outlive_main;spin [0-9]+$' stacks
	grep -E '^survivor;.*;outlive_main;ask_the_time;clock_gettime;(\[vdso\]|.*clock_gettime)' stacks
}
