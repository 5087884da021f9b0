#!/usr/bin/env bats
# Finding the right files, and refusing the others.
load helpers

# Builds ./app, and sets `id`.
build() {
	needs_x86_64
	gcc -g -Wl,--build-id "$@" -o app "$programs/names.c"
	id=$(build_id_of app)
}

# The same, with a capture of it, and its debug information moved to ./debug-file.
build_split() {
	build "$@"
	at_symbols ${id:+--id "$id"} app main
	objcopy --only-keep-debug app debug-file
}

# main's name and file, as far as they are known.
found() {
	samples '.frames[0] | "\(.symbol) \(.file // "-" | sub(".*/"; ""))"' "$@"
}

# only_at PATH [OPTION...]: ./debug-file, moved to PATH, must serve; and without it nothing.
only_at() {
	local path=$1
	shift
	mkdir -p "$(dirname "$path")"
	same "$(found "$@")" "null -"
	mv debug-file "$path"
	same "$(found "$@")" "main names.c"
	mv "$path" debug-file
}

@test "a debug file is found by build id in every place" {
	build_split
	strip app
	entry=.build-id/${id::2}/${id:2}
	mkdir -p "root$PWD"
	cp app "root$PWD"
	only_at "debug/$entry.debug" --debug-dir debug
	only_at "debug/any/where/at all.bin" --debug-dir root --debug-dir debug
	only_at "root/usr/lib/debug/$entry.debug" --symfs root
	only_at "$HOME/.debug/$entry/debug"
	only_at "cache/$entry/debug" --buildid-dir cache
}

@test "the system's debug files are used" {
	libc=$(gcc -print-file-name=libc.so.6)
	libc_id=$(build_id_of "$libc")
	file=/usr/lib/debug/.build-id/${libc_id::2}/${libc_id:2}.debug
	[ -e "$file" ] || skip "libc6-dbg is not installed"
	has "$(nm "$file" | awk '$3 == "_int_malloc" { print $1 }' | perfsym symbolize "$libc")" "_int_malloc at "
}

@test "a binary that is gone is found by build id, whatever its length" {
	for style in sha1 md5 0x0123456789abcdef; do
		build -Wl,--build-id="$style"
		at_symbols --id "$id" --padded app main
		mv app debug-file
		padded=$(printf %-40s "$id" | tr ' ' 0)
		only_at "$HOME/.debug/.build-id/${id::2}/${id:2}/elf"
		only_at "old/.build-id/${id::2}/${padded:2}" --buildid-dir old
		only_at "debug/renamed" --debug-dir debug
	done
}

# bats test_tags=slow
@test "perf's own cache serves after a rebuild" {
	needs_recording
	make_tree
	gcc -O2 -g -pthread -Wl,--build-id -o tree main.c part.c
	env -i PATH="$PATH" HOME="$HOME" perf record -q -e cpu-clock -F 5000 --call-graph dwarf,16384 -- ./tree 300
	gcc -O1 -pthread -Wl,--build-id -o tree main.c part.c
	check_tree --inline
}

@test "a debug file alone gives names, from every linker and splitter" {
	for layout in -pie -no-pie -fuse-ld=lld -fuse-ld=gold "-fuse-ld=lld -no-pie" -Wl,-z,noseparate-code -static; do
		# shellcheck disable=SC2086 # one layout is two options
		build_split $layout
		mv debug-file debug-file.objcopy
		eu-strip -f debug-file.eu-strip app
		rm app
		for splitter in objcopy eu-strip; do
			mv debug-file.$splitter debug-file
			only_at debug/app.debug --debug-dir debug
		done
	done
}

@test "a debuglink is followed to every place, and its CRC checked" {
	build_split -Wl,--build-id=none
	cp debug-file app.debug
	objcopy -S --add-gnu-debuglink=app.debug app linked
	rm app.debug
	mkdir -p "root$PWD"
	mv linked "root$PWD/app"
	only_at "root$PWD/app.debug" --symfs root
	only_at "root$PWD/.debug/app.debug" --symfs root
	only_at "root/usr/lib/debug$PWD/app.debug" --symfs root
	only_at debug/deep/app.debug --symfs root --debug-dir debug
	echo >>debug-file
	mv debug-file "root$PWD/app.debug"
	same "$(found --symfs root)" "null -"
	run -0 perfsym report --symfs root
	has "$output" "app.debug was not used: its CRC is not the one in .gnu_debuglink"
}

@test "a .dwo is found after a move, and one from another build is refused" {
	needs_x86_64
	gcc -O2 -g -gsplit-dwarf -c "$programs/demo.c"
	gcc -nostdlib -static -o demo demo.o
	at_symbols demo shade_row+{0..200..4}
	has "$(samples '.frames[].symbol')" noise
	mkdir moved
	mv demo.dwo moved
	has "$(samples '.frames[].symbol' --debug-dir moved)" noise
	gcc -O1 -g -gsplit-dwarf -c "$programs/demo.c"
	[[ $(samples '.frames[].symbol') != *noise* ]]
	has "$(perfsym doctor -q)" "demo.dwo: it is from another build"
}

@test "odd paths: deleted, mapped, linked inside a symfs, not ASCII" {
	build
	at_symbols --id "$id" --path "$PWD/app (deleted)" app main
	same "$(found)" "main names.c"

	odd=$'my files/caf\xe9 \xc3\xa9'
	mkdir -p "$odd" root/real root/container
	cp app "$odd"
	at_symbols --path "/container/bin/app" app main
	same "$(found --path-map "/container/b=$odd")" "null -"
	same "$(found --path-map "/container/bin=$odd")" "main names.c"
	cp app root/real/file
	ln -s /real root/container/bin
	ln -s ../../../../real/file root/real/app
	same "$(found --symfs root)" "main names.c"

	at_symbols "$odd/app" main
	same "$(found)" "main names.c"
}

@test "without a build id, only the very file that ran is used" {
	build
	at_symbols app main
	same "$(found)" "main names.c"
	touch -d '+1 minute' app
	same "$(found)" "null -"
	has "$(perfsym report 2>&1)" "no build id for it, and it was modified after the capture"
	cp app copy
	mv copy app
	touch -d '-1 hour' app
	same "$(found)" "null -"
	has "$(perfsym report 2>&1)" "its inode differs"
	same "$(found --symfs /)" "main names.c"

	mkdir -p given/one given/two
	cp app given/one
	same "$(found --debug-dir given)" "main names.c"
	gcc -O1 -o given/two/app "$programs/names.c"
	same "$(found --debug-dir given)" "null -"
}

# bats test_tags=slow
@test "a program that is rebuilt after, or during, a real recording gives no names" {
	needs_recording
	make_tree
	gcc -O2 -pthread -o tree main.c part.c
	record -z -o - -- ./tree 50 >piped
	has "$(samples '.frames[0].symbol' - < <(cat piped))" f1
	record -- sh -c './tree 50; gcc -O1 -pthread -o tree main.c part.c'
	for input in piped perf.data; do
		same "$(samples '.frames[0].symbol' --dsos tree "$input" | xargs -n1 | sort -u)" null
	done
}

@test "a file that was overwritten during the recording serves from nowhere" {
	build -no-pie
	capture <<-EOF
		import os
		app = os.stat("app")
		c.extra_features[21] = c.words(10**9, 100 * 10**9)
		place = c.pack("iiQQQIIQQ", 7, 7, 0x400000, 0x10000, 0, os.major(app.st_dev), os.minor(app.st_dev), app.st_ino, 0)
		c.sideband(10, place + c.pack("II", 5, 2) + string("$PWD/app"), 7, time=10**9)
		c.sample(7, symbols_of("app")["main"])
		c.build_id("$PWD/app", "$id")
	EOF
	tar -cjf perf.data.tar.bz2 --transform "s,.*,${PWD#/}/app/$id/elf," app
	same "$(found --debug-dir .)" "null -"
	has "$(perfsym report 2>&1)" "it took the place of the file that ran"
	same "$(found --symfs /)" "null -"
	lacks "$(perfsym doctor -q)" "trusts it"
}

@test "a file that is replaced under its build id is withdrawn safely, for any -j" {
	build -no-pie
	capture <<-EOF
		c.build_id("$PWD/app", "$id")
		c.mmap(7, 0x400000, 0x10000, "$PWD/app", inode=1)
		main = symbols_of("app")["main"]
		for i in range(20000):
		    c.sample(7, main)
		c.mmap(8, 0x400000, 4096, "$PWD/app", inode=2, is_data=True)
	EOF
	perfsym script -j1 >by1
	same "$(wc -l <by1)" 20000
	perfsym script -j4 | cmp - by1
}

@test "a file for a machine that perfsym has no table for does not name x86-64 code" {
	build
	at_symbols app main
	same "$(found --symfs /)" "main names.c"
	printf '\363' | dd of=app bs=1 seek=18 conv=notrunc status=none # RISC-V
	same "$(found --symfs /)" "null -"
}

@test "a long chain of links does not lead out of a symfs" {
	build
	at_symbols --path /0 app main
	mkdir root
	for i in {0..39}; do
		ln -s "/$((i + 1))" "root/$i"
	done
	ln -s "$PWD/app" root/40
	same "$(found --symfs root)" "null -"
}

@test "a debug section that unpacks beyond belief is refused" {
	build -gz=zlib
	python3 - <<-EOF
		import struct, subprocess
		data = bytearray(open("app", "rb").read())
		fields = subprocess.getoutput("readelf -SW app").split(" .debug_info ")[1].split()
		struct.pack_into("<Q", data, int(fields[2], 16) + 8, 10**9)
		open("app", "wb").write(data)
	EOF
	has "$(perfsym symbolize app 0 2>&1)" "more than the limit of 10000 times its size"
}

@test "a damaged file costs only its own names, and one warning" {
	build_split
	cp app whole
	head -c 3000 whole >app
	run -0 --separate-stderr perfsym report
	same "${#stderr_lines[@]}" 1
	has "$stderr" "app: the file is cut off"

	head -c 600 /dev/zero | tr '\0' '\376' >junk
	objcopy --update-section .debug_info=junk whole app
	same "$(found)" "main -"
	run -0 --separate-stderr perfsym report
	same "${#stderr_lines[@]}" 1
	has "$stderr" "app: cannot read its DWARF"

	objcopy -S --add-section .gnu_debugdata=junk whole app
	has "$(perfsym report 2>&1)" ".gnu_debugdata: its compressed data is corrupt"
	head -c 200M /dev/zero | xz -0 >bomb
	objcopy -S --add-section .gnu_debugdata=bomb whole app
	has "$(perfsym report 2>&1)" ".gnu_debugdata: it unpacks to more than the limit"
}

@test "a FIFO or a device that a capture names is not opened" {
	build
	mkfifo fifo
	for path in "$PWD/fifo" /dev/urandom; do
		at_symbols --path "$path" app main
		run -0 timeout 20 perfsym report --debug-dir .
		has "$output" "$path: not a regular file"
	done
}

# Builds a stand-in for a kernel, and a capture in which it ran 16 MiB from where it was linked.
build_kernel() {
	needs_x86_64
	gcc -O2 -g -nostdlib -static -fno-pie -mcmodel=kernel -Wl,--build-id,-Ttext=0xffffffff81000000 \
		-Wl,--defsym,_text=0xffffffff81000000 -o vmlinux "$programs/demo.c"
	id=$(build_id_of vmlinux)
	capture <<-EOF
		c.kernel_map(0xffffffff82000000)
		c.build_id("[kernel.kallsyms]", "$id")
		c.sample(7, symbols_of("vmlinux")["run"] + 0x1000000, mode=KERNEL)
	EOF
}

@test "a vmlinux is relocated, and must be the right one" {
	build_kernel
	same "$(found --vmlinux vmlinux)" "run demo.c"
	same "$(found --debug-dir .)" "run demo.c"
	same "$(found --vmlinux "$testdata/sysroot/tmp/perfsym-demo/demo")" "null -"
	run -1 perfsym report --vmlinux absent
}

@test "the marks of the kernel's linker script name no padding" {
	needs_x86_64
	printf '%s\n' 'entry: nop' '__entry_text_end: nop' '__idle_text_start:' '___idle: nop' | gcc -c -x assembler -o marks.o -
	ld -e 0 -Ttext=0x1000 -o vmlinux marks.o
	same "$(perfsym symbolize --json vmlinux 1000 1001 1002 | jq -r '.frames[0].symbol' | xargs)" "entry null ___idle"
}

@test "kallsyms comes from the build-id cache, unless it is all zeros" {
	build_kernel
	entry=$HOME/.debug/.build-id/${id::2}/${id:2}
	mkdir -p "$entry"
	nm vmlinux >"$entry/kallsyms"
	same "$(found)" "run -"
	grep -v ' _text$' "$entry/kallsyms" >unplaced
	has "$(perfsym report -v --kallsyms unplaced 2>&1)" "it lacks _text"
	sed -i 's/^[0-9a-f]*/0000000000000000/' "$entry/kallsyms"
	same "$(found)" "null -"
	has "$(perfsym report 2>&1)" "kallsyms was not used: all its addresses are zero"
}

@test "modules are read, also compressed" {
	needs_x86_64
	gcc -O2 -g -c -ffunction-sections -o demo.o "$programs/demo.c"
	ld -r --unique='.text*' --build-id -o demo.ko demo.o
	# The kernel lays out the code sections one after another, and so does this link.
	echo 'SECTIONS { .text 0 : { *(.text .text.*) } }' >layout
	ld -T layout -o flat demo.ko 2>/dev/null
	xz -k demo.ko
	zstd -q demo.ko
	mkdir -p root/lib/modules
	for module in demo.ko demo.ko.xz demo.ko.zst; do
		cp "$module" root/lib/modules
		capture <<-EOF
			c.mmap(-1, 0xffffffffc0000000, 0x4000, "/lib/modules/$module", build_id="$(build_id_of demo.ko)")
			c.sample(7, 0xffffffffc0000000 + symbols_of("flat")["run"], mode=KERNEL)
		EOF
		same "$(found --symfs root)" "run demo.c"
	done
}

@test "doctor ranks the images, and says where it looked and what to do" {
	build
	strip -o stripped app
	capture <<-EOF
		c.event("e", "IP TID TIME REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=16)
		c.mmap(7, 0x1000, 0x1000, "/absent/libgone.so", build_id="abcd")
		c.mmap(7, 0x11000, 0x1000, "$PWD/stripped", offset=0x1000, build_id="$id")
		c.mmap(7, 0x21000, 0x1000, "$PWD/app", offset=0x1000, build_id="$id")
		c.mmap(7, 0x30000, 0x1000, "//anon")
		main = symbols_of("app")["main"]
		for ip in [0x1001] * 4 + [0x10000 + main] * 3 + [0x30001] * 2 + [0x20000 + main]:
		    c.sample(7, ip, regs=[1, 0x9000, ip], stack=c.words(ip + 1, ip + 1))
	EOF
	perfsym doctor --json >findings
	same "$(jq -c '[.images[] | [(.dso | sub(".*/"; "")), .cost, .file != null]]' findings)" \
		'[["libgone.so",4,false],["stripped",3,true],["perf-7.map",2,false],["app",0,true]]'
	same "$(jq -c '[.stops[] | [.stop, .samples]]' findings)" '[["dump-exhausted",4],["missing-image",4],["no-unwind-info",2]]'
	run -0 env COLUMNS=500 perfsym doctor
	has "$output" "/absent/libgone.so: not found"
	has "$output" "/usr/lib/debug/.build-id/${id::2}/${id:2}.debug: not found"
	has "$output" "It is stripped"
	has "$output" "--perf-basic-prof"
	has "$output" "--call-graph dwarf,64"
	has "$(perfsym report)" "perfsym doctor"
	[[ $(demo report) != *doctor* ]]
}

@test "doctor names a debug package only if apt has one for that very build" {
	needs_x86_64
	needs_namespaces
	[ -d /var/lib/apt/lists ] || skip "this is not Debian"
	gcc -s -Wl,--build-id=0x00112233445566778899 -o app "$programs/spin.c"
	capture "hostname='$(uname -n)', release='$(uname -r)'" <<-EOF
		c.mmap(7, 0x1000, 0x1000, "/usr/games/app", offset=0x1000, build_id="00112233445566778899")
		c.sample(7, 0x1100)
	EOF
	mkdir lists
	cure_with() {
		printf 'Package: other-dbgsym\nBuild-Ids: abcdef\n\nPackage: app-dbgsym\nBuild-Ids: 0123 %s\n' "$1" | gzip >lists/main_Packages.gz
		unshare -rm sh -c 'mount --bind lists /var/lib/apt/lists && mount --bind . /usr/games && perfsym doctor --json' | jq -r '.images[0].cure'
	}
	same "$(cure_with 00112233445566778899)" "Install app-dbgsym."
	lacks "$(cure_with 99887766554433221100)" dbgsym
}

@test "the id that perf found at a path belongs to the last file there, and to none if it has several" {
	build
	mkdir given
	mv app given
	capture <<-EOF
		for pid, inode in (7, 100), (8, 101):
		    c.mmap(pid, 0x1000, 0x1000, "/gone/program", offset=0x1000, inode=inode)
		    c.sample(pid, symbols_of("given/app")["main"])
		c.build_id("/gone/program", "$id")
	EOF
	same "$(perfsym report --json --sort pid,symbol --debug-dir given | jq -c '[.events[0].rows[] | [.pid, .symbol]]')" \
		'[[7,null],[8,"main"]]'
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "/gone/program", offset=0x1000)
		c.sample(7, symbols_of("given/app")["main"])
		c.build_id("/gone/program", "1234")
		c.build_id("/gone/program", "$id")
	EOF
	same "$(found --debug-dir given)" "null -"
}

@test "a debug file with DWARF is preferred to one with symbols only" {
	build_split
	mkdir debug
	objcopy -g app debug/a
	strip app
	same "$(found --debug-dir debug)" "main -"
	mv debug-file debug/b
	same "$(found --debug-dir debug)" "main names.c"
}
