#!/usr/bin/env bats
# Names from ELF files.
load helpers

name='.frames[0].symbol'

@test "addresses are right in every layout" {
	needs_x86_64
	for layout in -pie -no-pie -static -static-pie -fuse-ld=gold -fuse-ld=lld "-fuse-ld=lld -no-pie" \
		-Wl,-z,noseparate-code -Wl,-Ttext-segment=0x10000000; do
		# shellcheck disable=SC2086 # some layouts are two options
		gcc $layout -o names "$programs/names.c"
		at_symbols names main+3
		same "$(samples "$name, .frames[0].address")" \
			"main $(printf '0x%x' $((0x$(nm names | awk '$3 == "main" { print $1 }') + 3)))"
	done
}

@test "C++ and Rust names are demangled, unless told otherwise" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	# shellcheck disable=SC2016 # Rust's escapes
	at_symbols names _ZN5shape6Circle4areaIdEET_v _ZNK5shape6CircleltERKS0_ \
		'_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE' _RNvNtCs1234_7mycrate6parser5parse _Zebra
	same "$(samples "$name")" \
		"shape::Circle::area<double> shape::Circle::operator< core::ptr::drop_in_place<u8> mycrate::parser::parse _Zebra"
	has "$(samples "$name" --no-demangle)" "_ZN5shape6Circle4areaIdEET_v _ZNK5"
}

@test "aliases, labels, gaps and symbols without a size" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	at_symbols names public_name label_inside before_gap+2 before_gap+31 without_size+2
	same "$(samples "$name")" "public_name before_gap null null without_size"
}

@test "a stripped file names its exports and nothing else" {
	needs_x86_64
	gcc -shared -fPIC -o plugin.so "$programs/plugin.c"
	at_symbols plugin.so work first
	strip -o stripped plugin.so
	cat stripped >plugin.so
	touch -r plugin.so perf.data
	same "$(samples "$name")" "work null"
}

@test "PLT entries are named as objdump names them" {
	needs_x86_64
	for layout in -pie -no-pie -Wl,-z,now "-fcf-protection -Wl,-z,ibtplt" -fuse-ld=gold -fuse-ld=lld; do
		# shellcheck disable=SC2086 # some layouts are two options
		gcc $layout -o names "$programs/names.c"
		objdump -d names | sed -nE 's/^([0-9a-f]+) <([a-z_]+@plt)>:$/\1 \2/p' >stubs
		grep -q puts@plt stubs
		# shellcheck disable=SC2046 # one word for each
		at_symbols names $(awk '{ print $1 "+5" }' stubs)
		same "$(samples "$name")" "$(cut -d' ' -f2 stubs | xargs)"
	done
}

@test "a file of another build is never used" {
	needs_x86_64
	gcc -Wl,--build-id -o names "$programs/names.c"
	at_symbols --id "$(build_id_of names)" names main
	same "$(samples "$name")" main
	gcc -O1 -Wl,--build-id -o names "$programs/names.c"
	same "$(samples "$name")" null
	run -0 --separate-stderr perfsym report --json
	has "$stderr" "names was not used: it is another build"
	has "$(jq -r '.warnings[0]' <<<"$output")" "another build"
}

@test "short build ids match, padded or not" {
	needs_x86_64
	for style in md5 0x0123456789abcdef; do
		gcc -Wl,--build-id="$style" -o names "$programs/names.c"
		at_symbols --id "$(build_id_of names)" --padded names main
		same "$(samples "$name")" main
	done
}

@test "a build id that arrives late in a pipe counts for all its samples, in every command" {
	capture pipe=True <<-EOF
		c.mmap(7, 0x401000, 0x1000, "/tmp/perfsym-demo/demo", offset=0x1000)
		for _ in range(3):
		    c.sample(7, symbols_of("$testdata/sysroot/tmp/perfsym-demo/demo")["run"])
		    c.end_round()
		c.build_id("/tmp/perfsym-demo/demo", "1234")
	EOF
	same "$(perfsym report --json -q --symfs "$testdata/sysroot" | jq -c '[.events[0].rows[].symbol]')" "[null]"
	same "$(samples "$name" --symfs "$testdata/sysroot")" "null null null"
	for input in "-" "-S run -"; do
		# shellcheck disable=SC2086 # an option and the input
		lacks "$(perfsym script -q --symfs "$testdata/sysroot" $input < <(cat perf.data))" run
		# shellcheck disable=SC2086
		lacks "$(perfsym export -q --format folded --symfs "$testdata/sysroot" $input < <(cat perf.data))" run
	done
}

@test "--symfs replaces the root" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	at_symbols names main
	mkdir -p "root$PWD"
	same "$(samples "$name" --symfs root)" null
	mv names "root$PWD"
	same "$(samples "$name" --sysroot root)" main
	run -1 perfsym report --symfs absent
	has "$output" "absent: No such file or directory"
}

@test "a symbol without a size does not swallow the stripped code after it" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	first=$(nm -n names | grep -A1 ' frame_dummy$' | awk 'END { print $3 }')
	address=$(nm names | awk -v name="$first" '$3 == name { print $1 }')
	objcopy -N "$first" names
	has "$(perfsym symbolize names "$address")" "[unknown]"
}

@test "a file without section headers names its exports" {
	needs_x86_64
	needs_llvm
	for style in gnu sysv; do
		gcc -shared -fPIC -Wl,--hash-style=$style -o plugin.so "$programs/plugin.c"
		at_symbols plugin.so work first
		"llvm-objcopy$llvm" --strip-sections plugin.so stripped
		cat stripped >plugin.so
		touch -r plugin.so perf.data
		same "$(samples "$name")" "work null"
	done
}

@test "a library is read where it lies in a zip file" {
	needs_x86_64
	gcc -shared -fPIC -o plugin.so "$programs/plugin.c"
	gcc -shared -fPIC -o names.so "$programs/names.c"
	capture <<-EOF
		import zipfile
		with zipfile.ZipFile("base.apk", "w") as apk:
		    apk.writestr("key", "a secret")
		    for base, (file, symbol) in enumerate([("names.so", "main"), ("plugin.so", "work")], 1):
		        member = zipfile.ZipInfo(file)
		        padding = -(apk.fp.tell() + 34 + len(file)) % 4096
		        member.extra = c.pack("HH", 0xcafe, padding) + bytes(padding)
		        c.mmap(7, (base << 20) + 0x1000, 0x1000, "/base.apk", offset=apk.fp.tell() + 34 + len(file) + padding + 0x1000)
		        apk.writestr(member, open(file, "rb").read())
		        c.sample(7, (base << 20) + symbols_of(file)[symbol])
	EOF
	same "$(samples "$name" --symfs .)" "main work"
	perfsym archive --symfs . -o bundle.tar.zst
	run -0 --separate-stderr perfsym script --json bundle.tar.zst
	same "$(jq -r "$name" <<<"$output" | xargs) $stderr" "main work "
	same "$(zstd -dc bundle.tar.zst | grep -ac 'a secret' || true)" 0
}

@test "names of Ada are demangled only in a program of Ada's" {
	needs_x86_64
	echo 'void shapes__area(void) {} int main(void) { return 0; }' >app.c
	for pair in ":shapes__area" "-Wl,--defsym=__gnat_ada_main_program_name=main:shapes.area"; do
		# shellcheck disable=SC2086 # an option or none
		gcc ${pair%:*} -o app app.c
		at_symbols app shapes__area
		same "$(samples "$name")" "${pair#*:}"
	done
}
