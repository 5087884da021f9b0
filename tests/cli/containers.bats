#!/usr/bin/env bats
# Processes with their own files and pids, while they run and afterwards.
load helpers

teardown() {
	[ -z "${outer-}" ] || end_container
}

end_container() {
	kill -KILL "$outer"
	wait "$outer" || true
	outer=''
}

# record_container map|dump FOLDER: a program that only its container has, where it has the pid 1.
# It writes into FOLDER, which is the container's own too.
record_container() {
	needs_recording
	needs_namespaces
	mkdir bin
	gcc -O1 -o generator "$programs/generator.c"
	gcc -O1 -o bin/app "$programs/spin.c"
	env -i PATH="$PATH" unshare -rmpf --kill-child --mount-proc sh -c "mount -t tmpfs none bin && cp generator bin/app &&
		cd bin && { [ $2 != /tmp ] || mount -t tmpfs none /tmp; } && exec ./app anonymous $1 $2 -1" 3>&- &
	outer=$!
	until_true pgrep -xP "$outer" app
	pid=$(pgrep -P "$outer")
	until_true grep -rq --exclude=app generated "/proc/$pid/root$2"
	record -k mono -z --call-graph dwarf -p "$pid" -- sleep 0.2
}

leaves() {
	samples '.frames[0] | select(.dso | startswith("/tmp/perf-")) | .symbol // "?"' "$@" | xargs -n1 | sort -u | xargs
}

# bats test_tags=slow
@test "a container that runs gives its perf map, and archive packs it" {
	record_container map /tmp
	same "$(leaves)" generated
	perfsym archive -q --drop-dumps -o bundle.tar.zst
	end_container
	same "$(leaves bundle.tar.zst)" generated
	same "$(leaves)" "?"
}

# bats test_tags=slow
@test "after its end, the addresses in a map tell whose it is, or else the user does" {
	record_container map /tmp
	mkdir -p root/tmp twice
	cp "/proc/$pid/root/tmp/perf-1.map" root/tmp
	end_container
	echo "1000 10 stranger" >root/tmp/perf-2.map
	same "$(leaves --symfs root)" generated
	same "$(leaves --debug-dir root)" generated

	cp root/tmp/perf-1.map twice
	sed s/generated/rival/ root/tmp/perf-1.map >twice/perf-2.map
	same "$(leaves --debug-dir twice)" "?"
	has "$(perfsym doctor --debug-dir twice --json)" "nothing tells which of them it wrote"
	same "$(leaves --debug-dir twice --perf-map "$pid=twice/perf-1.map")" generated
	has "$(perfsym report --perf-map 1=twice/perf-1.map 2>&1)" "no generated code of pid 1"
	run -1 perfsym report --perf-map "$pid=absent.map"
	run -2 perfsym report --perf-map perf-1.map
}

# bats test_tags=slow
@test "a container that runs gives its program and its jitdump" {
	record_container dump "$PWD/bin"
	same "$(stacks_from generated)" "generated<run<main complete"
	perfsym archive -q -o bundle.tar.zst
	end_container
	same "$(stacks_from generated bundle.tar.zst)" "generated<run<main complete"
}

@test "a program that runs from memory is named while it runs" {
	needs_recording
	gcc -O1 -o generator "$programs/generator.c"
	env -i "$(command -v python3)" -c 'import os
fd = os.memfd_create("app")
os.write(fd, open("generator", "rb").read())
os.execve(fd, "app anonymous dump . -1".split(), {})' 3>&- &
	outer=$!
	until_true grep -q generated "jit-$outer.dump"
	mkdir kept && mv generator kept/app
	record -k mono -z --call-graph dwarf -p "$outer" -- sleep 0.2
	same "$(stacks_from generated)" "generated<run<main complete"
	end_container
	same "$(stacks_from generated --debug-dir kept)" "generated<run<main complete"
}

@test "a map serves only if it fits, and no link leads to one outside the root" {
	capture <<-EOF
		for start in 0x1000, 0x3000, 0x5000:
		    c.mmap(7, start, 0x1000, "//anon")
		c.sample(7, 0x1000)
	EOF
	mkdir -p root/tmp
	printf '%s 10 generated\n' 1000 7000 9000 >root/tmp/perf-1.map
	same "$(leaves --symfs root)" "?"
	printf '%s 10 generated\n' 1000 3000 90000000 >root/tmp/perf-1.map
	same "$(leaves --symfs root)" generated
	mv root/tmp/perf-1.map outside
	ln -s "$PWD/outside" root/tmp/perf-1.map
	same "$(leaves --symfs root)" "?"
}
