#!/usr/bin/env bats
# A name needs evidence that its file is the one that ran, and an unchanged file keeps its names.
load helpers

teardown() {
	rm -f "/tmp/perf-${pid-none}.map"
}

# Which of the two functions of spin.c the commands name. They must all agree.
verdict() {
	local input=$1 command found=()
	shift
	for command in "report --json" "script --json" "export --format folded" "report -S ran,never_ran"; do
		# shellcheck disable=SC2086 # a command with its options
		if [[ $input == piped:* ]]; then
			perfsym $command -q "$@" - < <(cat "${input#piped:}")
		else
			perfsym $command -q "$@" "$input"
		fi >output
		found+=("$({ grep -oP '("|;|  )\K(never_)?ran\b' output || true; } | sort -u | xargs)")
	done
	printf '%s\n' "${found[@]}" | sort -u | sed 's/^$/none/' | xargs
}

# As `record`, but perf fills its cache.
record_and_cache() {
	env -i PATH="$PATH" HOME="$HOME" perf record -q --no-bpf-event --no-buildid-mmap -e cpu-clock:u "$@"
}

# bats test_tags=slow
@test "without build ids a program keeps its names, until it is overwritten, however the capture travels" {
	needs_recording
	two_builds
	cp second app
	sleep 1.1 # so that it is no new file, but one that was overwritten before it ran
	cp first app
	record --no-buildid-mmap -z -- ./app
	record -o - -- ./app >stream
	cp perf.data copy.data
	gzip <perf.data >packed
	inputs=(perf.data copy.data packed piped:perf.data stream piped:stream)
	for input in "${inputs[@]}"; do
		same "$input $(verdict "$input")" "$input ran"
	done
	has "$(record -o - -- ./app | perfsym report -)" " ran"

	sleep 1
	cp -p second app
	cp perf.data copy.data
	gzip <perf.data >packed
	for input in "${inputs[@]}"; do
		same "$input $(verdict "$input")" "$input none"
	done
}

# bats test_tags=slow
@test "a link into perf's cache is no write" {
	needs_recording
	two_builds
	record --no-buildid-mmap -z -o packed -- ./first
	sleep 1
	record_and_cache -- ./first
	same "$(stat -c %h first) $(verdict packed)" "2 ran"
	cp -p second first
	same "$(verdict packed)" none
}

# bats test_tags=slow
@test "the build that replaced a program during the recording serves from nowhere" {
	needs_recording
	two_builds
	record_and_cache -- sh -c 'cp first app && ./app && cp second new && mv new app && sleep 0.1'
	mkdir -p "root$PWD"
	cp second "root$PWD/app"
	same "$(verdict perf.data) $(verdict perf.data --symfs root)" "none none"
	cp first new && mv new app
	same "$(verdict perf.data)" none
	cp first "root$PWD/app"
	same "$(verdict perf.data --symfs root)" ran

	perfsym archive -q --symfs root -o with.tar.zst
	perfsym archive -q -o without.tar.zst
	same "$(verdict with.tar.zst) $(verdict without.tar.zst)" "ran none"
}

# bats test_tags=slow
@test "a rebuild after the recording leaves the build id in force" {
	needs_recording
	two_builds
	cp first app
	record_and_cache -- ./app
	cp second new && mv new app
	same "$(verdict perf.data)" ran
	cp first new && mv new app
	rm -r "$HOME/.debug"
	same "$(verdict perf.data)" ran
}

@test "a container's program is not named from the host's file at its path" {
	needs_recording
	needs_namespaces
	two_builds
	mkdir bin && cp second bin/app
	record_and_cache -- unshare -rm sh -c 'mount -t tmpfs none bin && cp first bin/app && bin/app'
	same "$(verdict perf.data)" none
	has "$(perfsym report 2>&1)" "or was in a container"
	mkdir given && cp first given/app
	same "$(verdict perf.data --path-map "$PWD/bin=$PWD/given")" ran
}

# bats test_tags=slow
@test "a file that the recorded mapping contradicts is refused, whoever supplies it" {
	needs_recording
	two_builds
	cp first app
	record --no-buildid-mmap -z -- ./app
	rm app
	mkdir -p "root$PWD"
	echo '__asm__(".text; .skip 8192");' >padding.c
	gcc -O1 -no-pie -DNAME=never_ran -o "root$PWD/app" spin.c padding.c
	for option in --symfs --debug-dir; do
		same "$(verdict perf.data $option root)" none
	done
	has "$(perfsym report --symfs root 2>&1)" "does not have the size and place of the recorded mapping"
	cp first "root$PWD/app"
	same "$(verdict perf.data --symfs root)" ran
}

@test "a file that is shorter than its mapping is refused, also in a record without a device" {
	two_builds
	capture <<-EOF
		c.mmap(7, 0x401000, 0x40000, "/second", offset=0x1000)
		c.sample(7, symbols_of("first")["ran"])
	EOF
	same "$(verdict perf.data --symfs .)" none
}

# bats test_tags=slow
@test "a program that patchelf has shifted is named by its addresses, if its build id says so" {
	needs_recording
	command -v patchelf >/dev/null || skip "patchelf is not installed"
	two_builds
	mkdir build && mv first build/app
	strip -o app build/app
	patchelf --set-rpath "/$(printf 'long%.0s' {1..99})" app
	record -o identified -- ./app
	record --no-buildid-mmap -z -o anonymous -- ./app
	[ "$(readelf -lW app | grep 'R E')" != "$(readelf -lW build/app | grep 'R E')" ]
	rm app
	same "$(verdict identified --debug-dir build) $(verdict anonymous --debug-dir build)" "ran none"
}

@test "a replacement that only a later record shows counts in every command" {
	two_builds
	mkdir -p root/gone && cp second root/gone/app
	for mode in "" pipe=True; do
		capture "$mode" <<-EOF
			c.build_id("/gone/app", "$(build_id_of second)")
			c.mmap(7, 0x401000, 0x1000, "/gone/app", offset=0x1000, inode=100)
			for _ in range(9):
			    c.sample(7, symbols_of("first")["ran"])
			    c.end_round()
			c.mmap(8, 0x401000, 0x1000, "/gone/app", offset=0x1000, inode=101)
		EOF
		same "$(verdict perf.data --symfs root) $(verdict piped:perf.data --symfs root)" "none none"
	done
}

@test "no caller stays that was found through a file which a pipe then disowns" {
	two_builds
	capture pipe=True <<-EOF
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=16)
		c.mmap(7, 0x401000, 0x1000, "/second", offset=0x1000)
		c.mmap(7, 0x901000, 0x1000, "/first", offset=0x1000)
		leaf = symbols_of("first")["ran"]
		for _ in range(3):
		    c.sample(7, leaf, regs=[0, 0x9000, leaf], stack=c.words(0x500001 + leaf, 0))
		    c.end_round()
		c.build_id("/second", "1234")
	EOF
	same "$(verdict piped:perf.data --symfs .)" none
}

@test "where several builds ran under one path, the user's one file names none of them" {
	two_builds
	capture <<-EOF
		c.mmap(7, 0x401000, 0x1000, "/second", offset=0x1000)
		c.sample(7, symbols_of("first")["ran"])
		c.build_id("/second", "$(build_id_of first)")
		c.build_id("/second", "$(build_id_of second)")
	EOF
	same "$(verdict perf.data --symfs .)" none
}

# bats test_tags=slow
@test "a perf map of an earlier or a later process with the same pid gives no names" {
	needs_recording
	gcc -o jitted "$programs/jitted.c"
	pid=$(record -o perf.data -- sh -c './jitted; sleep 0.1')
	echo "10000000 100 ran" >"/tmp/perf-$pid.map"
	touch -r perf.data "/tmp/perf-$pid.map"
	same "$(verdict perf.data)" ran
	touch -d '-1 hour' "/tmp/perf-$pid.map"
	same "$(verdict perf.data) $(verdict piped:perf.data)" "none none"
	has "$(perfsym report 2>&1)" "an earlier one with the same pid"
	mkdir copies && cp -p "/tmp/perf-$pid.map" copies
	same "$(verdict perf.data --debug-dir copies)" none
	touch -d '+1 hour' "/tmp/perf-$pid.map" copies/*
	same "$(verdict perf.data) $(verdict piped:perf.data) $(verdict perf.data --debug-dir copies)" "none none ran"
}

# bats test_tags=slow
@test "a jitdump that is still being written is read when the pipe has ended" {
	capture pipe=True <<-EOF
		c.event(monotonic=True)
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x9000, 0x1000, "/jit-7.dump")
		for time in range(10**6, 10**7, 100):
		    c.sample(7, 0x1000, time=time)
		    c.end_round()
		write_jitdump("jit-7.dump", (10, 0x1000, 16, "never_ran"))
		write_jitdump("whole", (10, 0x1000, 16, "never_ran"), (20, 0x1000, 16, "ran"))
	EOF
	same "$(perfsym export --format folded --symfs . - < <(cat perf.data && mv whole jit-7.dump))" ":7;ran 90000"
}

@test "folded functions are shown as one of them, whole, and marked" {
	needs_x86_64
	cat >folded.c <<-'EOF'
		volatile long sink;
		static inline void in_one(void) { sink++; }
		static inline void in_other(void) { sink++; }
		__attribute__((noinline)) void zzz_one(void) { in_one(); }
		__attribute__((noinline)) void other(void) { in_other(); }
		void __other(void) __attribute__((alias("other")));
		int main(void) { zzz_one(); other(); }
	EOF
	for linker in lld gold; do
		clang -O1 -g -ffunction-sections -fuse-ld=$linker -Wl,--icf=all -o app folded.c
		at_symbols app other
		[[ $(perfsym export --format folded) =~ ^:7\;(zzz_one\ \(one\ of\ 2\)\;in_one|other\ \(one\ of\ 2\)\;in_other)\ 1$ ]]
		same "$(samples '.frames | [.[0].line, .[1].candidates] | tojson')" '[null,["other","zzz_one"]]'
		has "$(perfsym report --no-inline)" "other (one of 2)"
		same "$(samples .pid -S other) $(samples .pid -S zzz_one)" "7 7"
	done
}

@test "functions that the compiler has folded are marked, and aliases are not" {
	needs_x86_64
	cat >folded.c <<-'EOF'
		volatile long sink;
		static __attribute__((noinline)) void one(void) { sink++; }
		static __attribute__((noinline)) void other(void) { sink++; }
		void lone(void) { sink--; }
		void second_name(void) __attribute__((alias("lone")));
		int main(void) { one(); other(); }
	EOF
	gcc -O2 -fipa-icf -o app folded.c
	at_symbols app one lone
	same "$(samples '.frames[0].candidates | tojson')" '["one","other"] null'
}

@test "the variants of a destructor are one function, even if their names stay mangled" {
	needs_x86_64
	echo 'volatile int sink; namespace { struct S { ~S() { sink++; } }; } int main() { S s; }' >app.cpp
	g++ -g -o app app.cpp
	at_symbols app _ZN12_GLOBAL__N_11SD2Ev
	same "$(samples '.frames[0] | .candidates, .line' --no-demangle)" "null 1"
}

@test "a length that perf has guessed covers no other kernel code" {
	capture <<-EOF
		c.kernel_map(0xffff0000, 0x1000)
		c.mmap(-1, 0xfffe4000, 0x1000, "[inner]", time=0)
		c.mmap(-1, 0xfffe0000, 0x8000, "[outer]", time=0)
		c.ksymbol(0xffffa300, 0x800, "bpf_prog_filter")
		c.ksymbol(0xffffa180, 4096, "bpf_trampoline_1")
		for ip in 0xffffa190, 0xffffa400, 0xfffe0110, 0xfffe2000, 0xfffe4010:
		    c.sample(7, ip, mode=KERNEL)
	EOF
	printf '%b\n' 'ffff0000 T _text' 'fffe0100 t last\t[outer]' 'fffe7000 d data\t[outer]' \
		'fffe4000 t between\t[inner]' >kallsyms
	same "$(samples '.frames[0].symbol' --kallsyms kallsyms)" "bpf_trampoline_1 bpf_prog_filter last null between"
}

@test "a module's code after a section that the kernel grows is named by kallsyms, or not at all" {
	printf '%s\n' '.section .plt,"ax"' '.byte 0' '.text' 'one: .fill 16,4,0' 'two: .fill 16,4,0' >module.s
	clang --target=aarch64-linux-gnu -c module.s
	printf 'ffff0000 T _text\nfffe0040 t one\t[m]\nfffe0080 t two\t[m]\n' >kallsyms
	for order in ".text .plt" ".plt .text"; do
		# shellcheck disable=SC2086 # two names
		printf 'SECTIONS { %s 0 : { *(%s) } %s 0 : { *(%s) } }' ${order% *} ${order% *} ${order#* } ${order#* } >layout
		ld.lld -r --build-id=sha1 -T layout -o m.ko module.o
		capture "arch='aarch64'" <<-EOF
			c.mmap(-1, 0xfffe0000, 0x4000, "$PWD/m.ko", time=0, build_id="$(build_id_of m.ko)")
			c.sample(7, 0xfffe0048, mode=KERNEL)
		EOF
		echo "$(samples '.frames[0].symbol') $(samples '.frames[0].symbol' --kallsyms kallsyms)"
	done >names
	same "$(xargs <names)" "two two null one"
}

@test "a PE of another size than the image that Wine reserved is refused" {
	size=$(objdump -p "$testdata/sysroot/tmp/perfsym-demo/tiny.exe" | awk '$1 == "SizeOfImage" { print "0x" $2 }')
	for reserved in "$size" "$size - 0x1000" "$size + 0x20000"; do
		capture <<-EOF
			c.mmap(7, 0x140000000, $reserved, "//anon")
			c.mmap(7, 0x140000000, 0x1000, "/tmp/perfsym-demo/tiny.exe", inode=5, device=8)
			c.sample(7, 0x140001010)
		EOF
		samples '.frames[0] | "\(.dso | sub(".*/"; "")):\(.symbol != null)"' --symfs "$testdata/sysroot"
	done >names
	same "$(xargs <names)" "tiny.exe:true tiny.exe:false tiny.exe:false"
}

@test "a sum of captures keeps builds and unnamed addresses apart" {
	for id in 1111 2222; do
		capture <<-EOF
			c.mmap(7, 0x1000, 0x1000, "/app", build_id="$id")
			c.sample(7, 0x1010), c.sample(7, 0x1020)
		EOF
		mv perf.data $id.data
	done
	perfsym export -q -o sum.pprof 1111.data 2222.data 1111.data
	same "$(python3 -c 'import gzip, read_export
profile = read_export.message(gzip.open("sum.pprof").read())
print(len(profile[3]), "mappings,", len(profile[4]), "locations")')" "2 mappings, 4 locations"
}

@test "files that share only a build id keep their own names, and equal ones their own paths" {
	two_builds -Wl,--build-id=0x0123456789abcdef -g0
	cp first copy
	capture <<-EOF
		for pid, path in enumerate(["/first", "/second", "/copy"], 7):
		    c.mmap(pid, 0x401000, 0x1000, path, offset=0x1000, build_id="0123456789abcdef")
		    c.sample(pid, symbols_of("first")["ran"])
	EOF
	same "$(samples '.frames[0].symbol' --symfs .)" "ran never_ran ran"
	same "$(perfsym doctor --json --symfs . | jq -r '.images[].file' | sort | xargs)" "./copy ./first ./second"
}

@test "the kallsyms of a kernel whose code has another size is refused" {
	capture <<-EOF
		c.kernel_map(0xffff0000, 0x2010)
		c.sample(7, 0xffff0110, mode=KERNEL)
	EOF
	for end in 2010 2050; do
		printf '%s\n' 'eeee0000 T _text' 'eeee0100 T schedule' "eeee$end T _etext" >kallsyms
		samples '.frames[0].symbol' --kallsyms kallsyms
	done >names
	same "$(xargs <names)" "schedule null"
	has "$(perfsym report --kallsyms kallsyms 2>&1)" "kallsyms was not used: it is of another kernel"
}

@test "code that is generated where a DLL was is not credited to it, and a patched DLL keeps its names" {
	needs_x86_64
	echo '__asm__(".text; .globl start; start: .skip 0x30000, 0x90; ret");' >big.c
	x86_64-w64-mingw32-gcc-win32 -nostdlib -Wl,-e,start -o big.exe big.c
	capture <<-EOF
		c.mmap(7, 0x140000000, 0x1000, "/big.exe")
		c.mmap(7, 0x140001000, 0x31000, "//anon")
		c.sample(7, 0x140010010)
		c.mmap(7, 0x140010000, 0x1000, "//anon")
		c.sample(7, 0x140010010), c.sample(7, 0x140020010)
		c.mmap(7, 0x140001000, 0x31000, "//anon")
		c.sample(7, 0x140010010)
	EOF
	same "$(samples '.frames[0].dso' --symfs .)" "/big.exe /tmp/perf-7.map /big.exe /big.exe"
}

# bats test_tags=slow
@test "a write just before the program runs keeps its names, and one just after it does not" {
	needs_recording
	two_builds
	cp second app
	sleep 1.1 # so that it is no new file
	cp first app
	record -o - -- ./app >stream
	same "$(verdict piped:stream)" ran
	record -o - -- sh -c './app; cp second app' >stream
	same "$(verdict piped:stream)" none
	record -- sh -c 'cp first app; ./app'
	same "$(verdict perf.data)" ran
	record -- sh -c './app; cp second app'
	same "$(verdict perf.data)" none
}

# bats test_tags=slow
@test "a copy of a program keeps its names when it is removed" {
	needs_recording
	two_builds
	cp first copy
	record_and_cache -- sh -c './first; ./copy'
	rm copy
	same "$(verdict perf.data -d copy)" ran
}
