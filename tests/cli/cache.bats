#!/usr/bin/env bats
# The cache of names, and naming on several threads: neither may change a result.
load helpers

cache=home/.cache/perfsym

# A program of three units, with a sample at each of its 9,000 bytes of code. STEP thins them out.
prepare() {
	needs_x86_64
	for unit in 0 1 2; do
		python3 - "$unit" >"unit$unit.c" <<-'EOF'
			import sys
			print("static inline int mix(int n) { return n * n ^ n >> 3; }")
			for n in range(200):
			    print(f"int f{sys.argv[1]}_{n}(volatile int *p) {{ return mix(*p) + mix(*p + {n}); }}")
			print("int main(void) { return 0; }" * (sys.argv[1] == "0"))
		EOF
	done
	"${CC:-gcc}" -O2 -g -no-pie -Wl,--build-id "$@" -o app "$PWD"/unit?.c
	sample_app 1
}

sample_app() {
	capture <<-EOF
		c.mmap(7, 0x401000, 0x10000, "$PWD/app", offset=0x1000, build_id="$(build_id_of app)")
		for address in range(0x401100, 0x401100 + 9000, $1):
		    c.sample(7, address)
	EOF
}

lines() {
	perfsym report -q --json --children --sort sym,srcline "$@"
}

entries() {
	stat -c '%n %i %s' "$cache"/*
}

@test "a second run takes its names from the cache, which is private" {
	prepare
	expected=$(lines --no-cache -j1)
	has "$expected" '"mix"'
	[ ! -e "$cache" ]
	same "$(lines --no-cache -j4)" "$expected"
	same "$(lines -j4)" "$expected"
	same "$(stat -c %a "$cache" "$cache"/* | paste -sd ' ')" "700 600"
	before=$(entries)
	touch -d yesterday "$cache"/*
	same "$(lines)" "$expected"
	same "$(entries)" "$before"
	same "$(find "$cache" -type f -mmin +60)" ""
}

@test "an entry grows by what later captures ask" {
	prepare
	for step in 7 5 35; do
		sample_app "$step"
		same "$(lines)" "$(lines --no-cache)"
		sizes+=("$(stat -c %s "$cache"/*)")
	done
	[ "${sizes[0]}" -lt "${sizes[1]}" ]
	same "${sizes[2]}" "${sizes[1]}"
}

# bats test_tags=slow
@test "other options, and other contents under one build id, have other entries" {
	prepare -Wl,--build-id=0x0123456789abcdef
	for options in --inline --no-inline --no-demangle; do
		same "$(lines "$options")" "$(lines --no-cache "$options")"
	done
	LC_ALL=C sed -i 's/mix\x00/max\x00/' app
	has "$(lines)" '"max"'
}

@test "a damaged, foreign or unwritable cache costs only time" {
	prepare
	expected=$(lines)
	entry=$(echo "$cache"/*)
	LC_ALL=C sed -i 's/mix\x00/max\x00/' "$entry"
	same "$(lines)" "$expected"
	for size in 0 7 5000; do
		truncate -s "$size" "$entry"
		same "$(lines)" "$expected"
	done
	rm "$entry" && mkfifo "$entry"
	same "$(lines)" "$expected"
	same "$(XDG_CACHE_HOME=/dev/null lines)" "$expected"
	rm "$entry"
	same "$(ulimit -f 1 && lines)" "$expected"
	same "$(ls "$cache")" ""
}

@test "runs at the same time agree" {
	prepare
	for run in 1 2 3 4; do
		lines >"out$run" &
	done
	wait
	for run in 1 2 3 4; do
		same "$(cat "out$run")" "$(lines --no-cache)"
	done
	same "$(entries | wc -l)" 1
}

@test "the oldest entries make room, and other files stay" {
	prepare
	mkdir -p "$cache"
	truncate -s 600M "$cache"/{0000000000000001,0000000000000002,notes}
	touch -d yesterday "$cache"/{0000000000000002,notes}
	lines >/dev/null
	same "$(find "$cache" -size +1M -printf '%f\n' | sort | paste -sd ' ')" "0000000000000001 notes"
}

@test "damage is reported each time, and a split unit is sought each time" {
	prepare -gsplit-dwarf
	has "$(lines)" '"mix"'
	rm ./*.dwo
	lacks "$(lines)" '"mix"'
	prepare
	objcopy --dump-section .debug_line=table app
	head -c 300 table >short
	objcopy --update-section .debug_line=short app
	for run in 1 2; do
		has "$(exits 0,3 perfsym report -j4 --sort srcline 2>&1 >/dev/null)" "a line table is damaged"
	done
}

@test "a source's checksum is still checked when the names come from the cache" {
	needs_tool clang
	CC=clang prepare -gdwarf-5
	has "$(perfsym annotate -q f0_100)" "volatile int"
	sed -i 's/volatile/VOLATILE/' unit0.c
	touch -r unit1.c unit0.c
	lacks "$(perfsym annotate -q f0_100)" VOLATILE
}

# bats test_tags=slow
@test "the running kernel's names are the same from the cache" {
	needs_kernel_samples
	record -g -o perf.data -- dd if=/dev/zero of=/dev/null bs=1M count=2000 2>/dev/null
	expected=$(perfsym script -q --no-cache)
	has "$expected" "vfs_read"
	same "$(perfsym script -q)" "$expected"
	grep -lq ' T vfs_read$' "$cache"/*
	same "$(perfsym script -q)" "$expected"
}

@test "a function that LTO has inlined into two units is one function, whichever is asked for first" {
	needs_x86_64
	needs_tool clang ld.lld
	printf '%s\n' 'volatile int sink;' 'void helper(int n) {' 'if (n)' 'sink += 3;' 'else' 'sink *= 5; }' >helper.c
	for n in 0 1; do
		echo "void helper(int); __attribute__((noinline)) void f$n(void) { helper($n); }" >"f$n.c"
	done
	echo 'void f0(void), f1(void); int main(void) { f0(); f1(); }' >main.c
	clang -O2 -flto -gline-tables-only -fuse-ld=lld -no-pie -Wl,-z,separate-code -o app ./*.c
	for functions in '"f1"' '"f0", "f1"'; do
		capture <<-EOF
			c.mmap(7, 0x200000, 0x10000, "/app")
			for name in [$functions]:
			    c.sample(7, symbols_of("app")[name])
		EOF
		same "$(perfsym report --json --symfs . --no-children | jq -c '[.events[0].rows[].symbol]')" '["helper"]'
	done
}
