#!/usr/bin/env bats
# Windows images and PDBs, without Wine.
load helpers

files=$BATS_TEST_DIRNAME/../../testdata/sysroot/tmp/perfsym-demo

# every_name IMAGE [OPTION...]: the distinct stacks of names in its first page of code.
every_name() {
	seq 4096 4400 | xargs printf '%x\n' | perfsym symbolize --json "$@" |
		jq -r '[.frames[].symbol | values] | join("<")' | sort -u | xargs
}

all_names="grind start stir<grind work"

@test "a capture from Wine is read where there is none" {
	perfsym export --format folded --symfs "$testdata/sysroot" "$testdata/tiny.data" >stacks
	grep -E '^tiny.exe;\[kernel32.dll\];start;work;grind;stir [0-9]+$' stacks
	has "$(samples '.frames[] | select(.symbol == "work") | "\(.dso) \(.file) \(.via)"' \
		--symfs "$testdata/sysroot" "$testdata/tiny.data")" "/tmp/perfsym-demo/tiny.exe ./tiny.c pdata"
}

@test "a debuglink gives all names; exports alone never name a neighbour" {
	same "$(every_name "$files/tiny.exe")" "$all_names"
	cp "$files/tiny.exe" "$files/tiny-pdb.exe" .
	for image in tiny.exe tiny-pdb.exe; do
		same "$(every_name $image)" work
		seq 4096 4400 | xargs printf '%x\n' >addresses
		same "$(perfsym symbolize $image <addresses | awk '$2 == "work" { print $1 }')" \
			"$(perfsym symbolize "$files/$image" <addresses | awk '$2 == "work" { print $1 }')"
	done
}

@test "a PDB is found beside the image in any case, under a --debug-dir, and in a symbol store" {
	same "$(every_name "$files/tiny-pdb.exe")" "$all_names"
	cp "$files/tiny-pdb.exe" .
	store=$(perfsym symbolize -v --debug-dir . tiny-pdb.exe 1000 2>&1 | grep -oE 'Tiny-PDB.pdb/[0-9A-F]{32}1/Tiny-PDB.pdb')
	for place in flat/Tiny-PDB.pdb "store/$store" deep/er/renamed; do
		mkdir -p "$(dirname "$place")"
		cp "$files/tiny-pdb.pdb" "$place"
		same "$(every_name tiny-pdb.exe --debug-dir "${place%%/*}")" "$all_names"
	done
}

@test "a PDB of another GUID or age is refused" {
	cp "$files/tiny-pdb.pdb" .
	for offset in 4 20; do
		python3 -c 'import sys
data = bytearray(open(sys.argv[1], "rb").read())
data[data.index(b"RSDS") + int(sys.argv[2])] ^= 2
open("tiny-pdb.exe", "wb").write(data)' "$files/tiny-pdb.exe" $offset
		same "$(every_name tiny-pdb.exe -q)" work
		has "$(perfsym symbolize tiny-pdb.exe 1000 2>&1)" "tiny-pdb.pdb was not used"
	done
}

@test "a damaged PE or PDB costs one warning at most, and never the process" {
	cp "$files"/tiny* .
	python3 - <<-EOF
		import os, random, subprocess
		rng = random.Random(1)
		for image, victim in ("tiny.exe", "tiny.exe"), ("tiny.exe", "tiny.debug"), ("tiny-pdb.exe", "tiny-pdb.pdb"):
		    whole = open(victim, "rb").read()
		    os.environ["EXPECTED_STATUS"] = "0,1" if image == victim else "0"
		    used = [at for at, byte in enumerate(whole) if byte not in (0, 255)]
		    for case in range(100):
		        data = bytearray(whole[:rng.randrange(len(whole))] if case < 10 else whole)
		        for at in rng.sample(used, 8 * (case >= 10)):
		            data[min(at + rng.randrange(4), len(data) - 1)] = rng.choice([0, 127, 255, rng.randrange(256)])
		        open(victim, "wb").write(data)
		        done = subprocess.run(["perfsym", "symbolize", image, "1000", "1012", "1044"], capture_output=True, timeout=60)
		        assert 0 <= done.returncode <= (image == victim) and done.stderr.count(b"\n") <= 1, (victim, case, done)
		    open(victim, "wb").write(whole)
	EOF
}

needs_clang_for_windows() {
	command -v ld.lld >/dev/null || skip "lld is not installed"
}

link_for() {
	clang --target="$1-w64-mingw32" -fuse-ld=lld -ffreestanding -nostdlib -Wl,--image-base=0x400000 "${@:2}"
}

@test "PE32 and ARM64 images, with DWARF, with a PDB and with exports" {
	needs_clang_for_windows
	for arch in i686 aarch64; do
		entry=start
		[ $arch = aarch64 ] || entry=_start
		sed 's/"imul %0, %0"/"nop"/' "$programs/windows/tiny.c" >tiny.c
		link_for $arch -O2 -g -Wl,-e,$entry -o dwarf.exe tiny.c
		link_for $arch -O2 -g -gcodeview -s -Wl,-e,$entry,--pdb=pdb.pdb -o pdb.exe tiny.c
		same "$(every_name dwarf.exe)" "$all_names"
		same "$(every_name pdb.exe)" "$all_names"
		rm pdb.pdb
		same "$(every_name pdb.exe)" work
	done
}

# sample_in IMAGE ABI LABEL...: a sample at each, loaded at 0x10000000, with sp at 0x9000 and the
# frame pointer at 0x9040. Each word of the stack is an address of generated code: 0x1001 + its offset.
sample_in() {
	capture <<-EOF
		s = symbols_of("$1")
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=128)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x10000000, 0x1000, "/$1")
		size = 4 * $2
		stack = b"".join((0x1001 + at).to_bytes(size, "little") for at in range(0, 128, size))
		for label in "${*:3}".split():
		    name, _, offset = label.partition("+")
		    ip = s[name] + int(offset or 0) - 0x400000 + 0x10000000
		    c.sample(7, ip, regs=[0x9040, 0x9000, ip], abi=$2, stack=stack)
	EOF
}

@test ".pdata: prologues, epilogues, frame registers, leaves, assembly, chains, versions, machine frames" {
	needs_clang_for_windows
	link_for x86_64 -Wl,-e,start -o frames.exe "$programs/windows/frames.s"
	while read -r label return_address via; do
		sample_in frames.exe 2 "$label"
		same "$label $(samples '.frames[1] | .ip, .via' --symfs .)" "$label $return_address ${via:-pdata}"
	done <<-EOF
		start 0x1001
		framed_pushed 0x1009
		framed_body 0x1059
		framed_epilogue 0x1011
		framed_return 0x1001
		tail_jump 0x1001
		wide_epilogue 0x1009
		leaf 0x1001 code
		bare_body 0x1011 code
		handled_body 0x1009 code
		third_version_body 0x1009 code
		split 0x1001
		split_jump 0x1019
		split_part 0x1019
		second_version_body 0x1009
		interrupted 0x1001
	EOF
}

@test "32-bit code unwinds by its CFI, else by its frame pointer" {
	command -v i686-w64-mingw32-gcc-win32 >/dev/null || skip "mingw-w64 for i686 is not installed"
	flags=(-O1 -nostdlib "-Wl,-e,_start,--image-base=0x400000" "$programs/windows/tiny.c")
	i686-w64-mingw32-gcc-win32 -fno-omit-frame-pointer -o cfi.exe "${flags[@]}"
	sample_in cfi.exe 1 _work _work+1
	same "$(samples '.frames[0].symbol, (.frames[1] | .ip, .via)' --symfs .)" "work 0x1001 cfi work 0x1005 cfi"
	i686-w64-mingw32-gcc-win32 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -o fp.exe "${flags[@]}"
	sample_in fp.exe 1 _work+6
	same "$(samples '.frames[1] | .ip, .via' --symfs .)" "0x1045 fp"
}

@test "--pe-image places an image whose header the capture lacks" {
	capture <<-EOF
		c.mmap(7, 0x20000000, 0x8000, "//anon")
		c.mmap(7, 0x20001000, 0x1000, "//anon")
		c.sample(7, 0x20001000)
	EOF
	same "$(samples '.frames[0].symbol')" null
	same "$(samples '.frames[0] | .symbol, .address' --pe-image "$files/tiny.exe@0x20000000")" "grind 0x1000"
	run -1 perfsym report --pe-image "$files/demo@20000000"
	has "$output" "not a PE image"
	run -2 perfsym report --pe-image "$files/tiny.exe"
}
