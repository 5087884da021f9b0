#!/usr/bin/env bats
# From one machine to another: tarballs, bundles, compressed captures, and several at once.
load helpers

demo_file=$testdata/sysroot/tmp/perfsym-demo/demo

# cache_entry PATH ID NAME FILE: as perf archive lays it out.
cache_entry() {
	install -D "$4" "cache/$1/$2/$3"
}

# in_run [ID]: a sample in the demo's function `run`, and one in the kernel.
in_run() {
	capture <<-EOF
		c.kernel_map(0xffff0000)
		c.mmap(7, 0x401000, 0x1000, "/opt/demo", offset=0x1000, build_id="${1-}")
		c.sample(7, symbols_of("$demo_file")["run"])
		c.sample(7, 0xffff0110, mode=KERNEL)
	EOF
	printf 'ffff0000 T _text\nffff0100 T schedule\nffff0200 T _etext\n' >kallsyms
}

names() {
	samples '.frames[0].symbol' "$@"
}

@test "a tarball of perf archive serves by build id, beside the capture or given" {
	id=$(build_id_of "$demo_file")
	in_run "$id"
	cache_entry elsewhere/demo "$id" elf "$demo_file"
	cache_entry '[kernel.kallsyms]' 0123456789abcdef0123 kallsyms kallsyms
	tar -C cache -cjf symbols.tar.bz2 .
	same "$(names)" "null null"
	same "$(names --archive symbols.tar.bz2)" "run schedule"
	same "$(names --archive <(bzcat symbols.tar.bz2))" "run schedule"
	mv symbols.tar.bz2 perf.data.tar.bz2
	same "$(names)" "run schedule"
}

@test "without a build id a member serves by its path, if the tarball was named and has only one" {
	in_run
	install -D "$demo_file" cache/opt/demo/1111111111111111
	tar -C cache -cjf perf.data.tar.bz2 opt
	same "$(names)" "null null"
	has "$(perfsym report 2>&1)" "the tarball may be of another recording; --archive vouches for it"
	same "$(names --archive perf.data.tar.bz2)" "run null"
	cache_entry opt/demo 2222222222222222 elf "$demo_file"
	tar -C cache -cjf perf.data.tar.bz2 opt
	same "$(names --archive perf.data.tar.bz2)" "null null"
	has "$(perfsym doctor --archive perf.data.tar.bz2)" "several builds of /opt/demo"
}

@test "a vdso without a build id comes from a tarball, or from a vdso.so" {
	needs_x86_64
	mkdir files
	gcc -shared -fPIC -o files/vdso.so -x c - <<<'void in_vdso(void) {}'
	capture <<-EOF
		c.mmap(7, 0x7f0000000000, 0x4000, "[vdso]")
		c.sample(7, 0x7f0000000000 + symbols_of("files/vdso.so")["in_vdso"])
	EOF
	same "$(names) $(names --debug-dir files)" "null in_vdso"
	cache_entry '[vdso]' 1111111111111111 vdso files/vdso.so
	tar -C cache -cjf perf.data.tar.bz2 .
	same "$(names) $(names --archive perf.data.tar.bz2)" "null in_vdso"
}

@test "a bad tarball is an error if it was given, and a warning if it was found" {
	in_run
	echo junk >perf.data.tar.bz2
	run -1 perfsym report --archive perf.data.tar.bz2
	same "$output" "perfsym: perf.data.tar.bz2: not a tarball"
	cache_entry opt/demo 2222222222222222 elf "$demo_file"
	tar -C cache -cf cut.tar .
	truncate -s 9000 cut.tar
	run -1 perfsym report --archive cut.tar
	has "$output" "cut.tar: it is damaged"
	run -0 perfsym report
	has "$output" "warning: perf.data.tar.bz2 was not used: not a tarball"
}

@test "members go nowhere, whatever their names, and sizes are limited" {
	in_run
	mkdir scratch
	python3 - <<-EOF
		import io, tarfile
		with tarfile.open("names.tar", "w") as tar:
		    for name in "../escaped/1111111111111111/elf", "$PWD/escaped/1111111111111111/elf":
		        info = tarfile.TarInfo(name)
		        info.size = 1
		        tar.addfile(info, io.BytesIO(b"x"))
		info.size = 9 << 30
		open("huge.tar", "wb").write(info.tobuf())
	EOF
	TMPDIR=$PWD/scratch perfsym report --archive names.tar
	same "$(find . .. -maxdepth 2 -name escaped -o -path './scratch/*')" ""
	run -1 perfsym report --archive huge.tar
	has "$output" "larger than the limit of 8 GiB"
	{ head -c 16 perf.data && head -c 400M /dev/zero; } | zstd >bomb.zst
	run -1 perfsym report bomb.zst
	has "$output" "more than the limit of 10000 times its size"
}

@test "captures that are compressed whole open directly" {
	for mode in "" pipe=True; do
		capture "$mode" <<<'for i in range(20000): c.sample(7, i * i)'
		for tool in gzip xz zstd pzstd; do
			{ head -c 1000 perf.data | $tool && tail -c +1001 perf.data | $tool; } >packed
			cmp <(perfsym script perf.data) <(perfsym script packed)
			cmp <(perfsym script perf.data) <(perfsym script - < <(cat packed))
			truncate -s -2000 packed
			run --separate-stderr -3 perfsym report --json packed
			has "$stderr" "its compressed data is cut off"
			jq -e '.events[0].samples > 10000' <<<"$output"
		done
	done
}

@test "zeros may follow compressed data" {
	for compressor in gzip xz zstd; do
		{ $compressor <"$testdata/demo.data" && head -c 512 /dev/zero; } >padded
		perfsym info padded
	done
}

@test "a sum of captures is the same in every run" {
	capture <<-EOF
		for k in range(100):
		    c.mmap(7, 0x100000 * (k + 1), 0x1000, f"/absent/{k}")
		    for i in range(300):
		        c.sample(7, 0x100000 * (k + 1) + i)
	EOF
	perfsym export --format pprof -j1 perf.data perf.data >by1
	[ -s by1 ]
	perfsym export --format pprof -j4 perf.data perf.data | cmp - by1
}

@test "a wrong checksum of gzip is damage" {
	gzip <"$testdata/demo-fp.data" >packed
	printf '\0\0\0\0' | dd of=packed bs=1 seek=$(($(stat -c %s packed) - 8)) conv=notrunc status=none
	run -3 perfsym report packed
	has "$output" "its compressed data is corrupt"
}

# outputs CAPTURE [OPTION...]. A bundle does not say how each frame was found.
outputs() {
	for command in "report -g" "report --sort srcline" "script --json" "export --format folded --no-inline"; do
		# shellcheck disable=SC2086 # a command with its options
		perfsym $command -q "$@" | sed 's/, "via": "[a-z]*"//g'
	done
}

# bats test_tags=slow
@test "a bundle of a real recording reports the same once its files are gone" {
	needs_recording
	mkdir work && cd work
	make_tree
	gcc -O2 -g -gsplit-dwarf -Wl,--build-id=none -shared -fPIC -o libpart.so part.c
	gcc -O2 -g -pthread -o tree main.c -L. -lpart -Wl,-rpath,"$PWD"
	objcopy --only-keep-debug tree tree.debug
	objcopy --strip-all --add-gnu-debuglink=tree.debug tree
	record_tree -z
	outputs perf.data >../before
	perfsym archive --sources -o ../bundle.tar.zst
	cd .. && rm -r work
	outputs bundle.tar.zst | cmp - before
	perfsym script --json bundle.tar.zst | jq -es 'any(.[].frames[]; .inlined and (.dso | endswith("libpart.so")))'
	same "$(tar -tf bundle.tar.zst | grep -cE '/(main.c|part.c|tree|tree.debug|.*dwo)$')" 5
	perfsym archive - -o again.tar.zst < <(cat bundle.tar.zst)
	outputs again.tar.zst | cmp - before
}

@test "a bundle holds a --threads directory, a pipe, kallsyms and JIT maps" {
	needs_recording
	record -o threads --threads -- "$demo_file"
	perfsym archive threads/
	cmp <(perfsym script threads) <(perfsym script threads.tar.zst)

	mkdir maps && echo "1000 10 jitted" >maps/perf-7.map
	printf 'ffff0000 T _text\nffff0100 T schedule\nffff0200 T _etext\n' >kallsyms
	capture pipe=True <<-EOF
		c.kernel_map(0xffff0000)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.sample(7, 0x1000)
		c.sample(7, 0xffff0110, mode=KERNEL)
	EOF
	perfsym archive - -o out.tar.zst --debug-dir maps --kallsyms <(cat kallsyms) < <(cat perf.data)
	same "$(names out.tar.zst)" "jitted schedule"
}

@test "a bundle of a Windows program has its debug file, and no image that was not sampled" {
	perfsym archive --drop-dumps --symfs "$testdata/sysroot" -o tiny.tar.zst "$testdata/tiny.data"
	cmp <(outputs "$testdata/tiny.data" --symfs "$testdata/sysroot") <(outputs tiny.tar.zst --symfs .)
	same "$(tar -tf tiny.tar.zst | xargs -n1 basename | xargs)" "MANIFEST perf.data tiny.exe tiny.debug"
}

@test "what was stored in version 1 still opens" {
	stored=$testdata/stored
	perfsym export --format folded "$stored/bundle-1.tar.zst" | cmp - "$stored/demo.folded"
	tar -xf "$stored/bundle-1.tar.zst"
	perfsym export --format folded --debug-dir files "$stored/rewritten-1.data" | cmp - "$stored/demo.folded"
	same "$(perfsym report --json "$stored/rewritten-1.data" | jq -c '.stacks | keys')" '["complete"]'
}

@test "a harmed bundle gives no wrong name, and a newer one says so" {
	demo archive -o bundle.tar.zst
	mkdir parts && tar -C parts -xf bundle.tar.zst
	sed -i s/partition/petition_/g parts/files/*/demo
	tar -C parts -caf harmed.tar.zst MANIFEST perf.data files
	run -3 perfsym report harmed.tar.zst
	has "$output" "missing or damaged: 1, the first being files/"
	has "$output" "Samples: 0% have a name"

	zstdcat bundle.tar.zst >cut.tar
	truncate -s '<20000' cut.tar
	run -3 perfsym report cut.tar

	sed -i s/perfsym-demo/perfsym-dome/ parts/MANIFEST
	tar -C parts -caf harmed.tar.zst MANIFEST perf.data files
	run -3 perfsym report harmed.tar.zst
	has "$output" "the first being MANIFEST"

	sed -i '1s/1/2/' parts/MANIFEST
	tar -C parts -caf newer.tar.zst MANIFEST perf.data files
	run -1 perfsym report newer.tar.zst
	has "$output" "a bundle of version 2"
}

@test "a bundle appears whole or not at all, and only its owner may read it" {
	run -1 perfsym archive -o out.tar.zst absent.data
	run -1 bash -c "trap '' XFSZ; ulimit -f 8; perfsym archive -o out.tar.zst '$testdata/demo-fp.data'"
	same "$(ls -d out* 2>/dev/null)" ""
	demo archive -o out.tar.zst
	same "$(stat -c %a out.tar.zst)" 600
}

@test "info and doctor list the files to fetch, until they are there" {
	in_run "$(build_id_of "$demo_file")"
	for command in info doctor; do
		same "$(perfsym $command --json | jq -c '[.fetch[].path]')" '["/opt/demo","/proc/kallsyms"]'
		has "$(perfsym $command)" "/opt/demo  (build id $(build_id_of "$demo_file"))"
		same "$(perfsym $command --json --kallsyms kallsyms --debug-dir "$testdata/sysroot" | jq -c .fetch)" '[]'
	done
}

@test "a file that may hold the callers of a cut stack is to be fetched too" {
	capture <<-EOF
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=8)
		c.mmap(7, 0x1000, 0x1000, "/library")
		c.mmap(7, 0x2000, 0x1000, "/program")
		c.mmap(8, 0x2000, 0x1000, "/unsampled")
		c.sample(7, 0x1000, regs=[1, 0x9000, 0x1000], stack=bytes(8))
	EOF
	same "$(perfsym info --json | jq -c '[.fetch[].path]')" '["/library","/program"]'
}

@test "several captures merge by name, and --sort host parts them" {
	for host in one two; do
		capture "hostname='$host', big_endian='$host' == 'two'" <<-EOF
			if "$host" == "two":
			    c.event("other", "IP TID PERIOD IDENTIFIER")
			clock = c.event("cpu-clock", "IP TID PERIOD IDENTIFIER")
			c.mmap(7, 0x1000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
			c.sample(7, symbols_of("$demo_file")["run"] - 0x400000 + ("$host" == "two"), event=clock, period=5)
		EOF
		mv perf.data $host.data
	done
	set -- --json --no-inline --symfs "$testdata/sysroot" one.data two.data
	same "$(perfsym report "$@" | jq -c '[.events[] | [.name, .period, (.rows[] | .symbol, .self_samples)]]')" \
		'[["cpu-clock",10,"run",2],["other",0]]'
	same "$(perfsym report --sort host -e cpu-clock "$@" | jq -c '[.events[0].rows[].host]')" '["one","two"]'
	perfsym report -e other "$@"
	run -1 perfsym report -e absent "$@"
	run -1 perfsym report "$@" absent.data
	run -2 perfsym script one.data two.data
	truncate -s -400 two.data
	run -3 perfsym report "$@"
}

@test "the sum of bundles is that of their stacks, and one that lacks a file borrows none" {
	demo archive -o demo.tar.zst
	same "$(perfsym export --format folded demo.tar.zst demo.tar.zst demo.tar.zst)" \
		"$(perfsym export --format folded demo.tar.zst | awk '{ printf "%s %.0f\n", $1, 3 * $2 }')"
	cmp <(perfsym report -g demo.tar.zst "$testdata/demo.data") <(perfsym report -g "$testdata/demo.data" demo.tar.zst)
}
