#!/usr/bin/env bats
# Inline frames and lines, from every form that debug information takes.
load helpers

# build COMPILER [FLAG...]
build() {
	needs_recording
	make_tree
	"$@" -O2 -pthread -Wl,--build-id -o tree main.c part.c
}

# Records ./tree, whose inline frames and lines must be exact.
exact() {
	record_tree
	check_tree --inline "$@"
}

split_off() {
	objcopy --only-keep-debug tree "$1"
	strip tree
}

# bats test_tags=slow
@test "gcc, DWARF 2" { build gcc -gdwarf-2 && exact; }
# bats test_tags=slow
@test "gcc, DWARF 3" { build gcc -gdwarf-3 && exact; }
# bats test_tags=slow
@test "gcc, DWARF 4" { build gcc -gdwarf-4 && exact; }
@test "gcc, DWARF 5" { build gcc -gdwarf-5 && exact; }
# bats test_tags=slow
@test "gcc, LTO" { build gcc -g -flto && exact; }
# bats test_tags=slow
@test "clang, DWARF 4, without .debug_aranges" { build clang -gdwarf-4 && exact; }
# bats test_tags=slow
@test "clang, DWARF 5" { build clang -gdwarf-5 && exact; }
# bats test_tags=slow
@test "clang, LTO" { build clang -g -flto -fuse-ld=lld && exact; }
# bats test_tags=slow
@test "gcc, .dwo of DWARF 4" { build gcc -gdwarf-4 -gsplit-dwarf && exact; }
# bats test_tags=slow
@test "gcc, .dwo of DWARF 5" { build gcc -gdwarf-5 -gsplit-dwarf && exact; }
# bats test_tags=slow
@test "zlib sections" { build gcc -g -gz=zlib && exact; }
@test "GNU zlib sections" { build gcc -g && objcopy --compress-debug-sections=zlib-gnu tree && exact; }

# bats test_tags=slow
@test "zstd sections" {
	build gcc -g
	[[ $(objcopy --help) == *zstd* ]] || skip "objcopy lacks zstd"
	objcopy --compress-debug-sections=zstd tree
	exact
}

# package VERSION: builds with clang's split DWARF, checks that, and then as a .dwp.
package() {
	needs_llvm
	needs_recording
	make_tree
	clang -O2 -gdwarf-"$1" -gsplit-dwarf -c main.c part.c
	clang -pthread -o tree main.o part.o
	exact
	"llvm-dwp$llvm" -e tree -o tree.dwp
	rm ./*.dwo
	check_tree --inline
}

# bats test_tags=slow
@test "clang, .dwo and .dwp of DWARF 4" { package 4; }
@test "clang, .dwo and .dwp of DWARF 5" { package 5; }

# bats test_tags=slow
@test "a debug file by build id" {
	build gcc -g
	id=$(build_id_of tree)
	mkdir -p "debug/.build-id/${id::2}"
	split_off "debug/.build-id/${id::2}/${id:2}.debug"
	exact --debug-dir debug
}

# bats test_tags=slow
@test "a debug file by debuglink, with the .debug_frame that the binary lacks" {
	build gcc -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	split_off tree.debug
	objcopy --add-gnu-debuglink=tree.debug tree
	exact
}

# bats test_tags=slow
@test "dwz" {
	build gcc -g
	cp tree twin
	dwz -m shared.debug -M shared.debug tree twin
	exact
	mkdir elsewhere
	mv shared.debug elsewhere/renamed
	check_tree --inline --debug-dir elsewhere
	run -0 --separate-stderr perfsym report
	has "$stderr" "needs shared.debug: inline frames are missing"
}

@test "dwz -5" {
	build gcc -g
	cp tree twin
	dwz -5 -m shared.debug -M shared.debug tree twin
	readelf -SW tree >sections
	grep -q debug_sup sections
	exact
}

@test "a .dwp inside the debug file" {
	needs_recording
	make_tree
	gcc -O2 -gdwarf-4 -gsplit-dwarf -c main.c part.c
	gcc -pthread -o tree main.o part.o
	dwp -e tree -o package
	added=()
	for section in $(readelf -SW package | grep -o '\.debug_[a-z_.]*'); do
		objcopy --dump-section "$section=part$section" package copy
		added+=(--add-section "$section=part$section")
	done
	objcopy --only-keep-debug "${added[@]}" tree tree.debug
	objcopy -g --add-gnu-debuglink=tree.debug tree
	rm ./*.dwo
	exact
}

@test "MiniDebugInfo, merged with .dynsym" {
	build gcc -g -rdynamic
	nm -D --format=just-symbols --defined-only tree | sort >exported
	nm --format=just-symbols tree | sort | comm -13 exported - >others
	split_off mini
	objcopy -S --keep-symbols=others mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz tree
	record_tree
	check_tree --no-inline
}

# every_address BINARY: about 20,000 of those in its code.
every_address() {
	objdump -d --no-show-raw-insn -j .text "$1" | awk -F: '/^ +[0-9a-f]+:/ { print "0x" substr($1, match($1, /[^ ]/)) }' >all
	awk -v step=$(($(wc -l <all) / 20000 + 1)) 'NR % step == 0' all
}

agrees_with_llvm() {
	every_address "$1" >addresses
	python3 "$root/tests/cli/compare_with_llvm.py" "llvm-symbolizer$llvm" "$1" 0.999 <addresses
}

# bats test_tags=slow
@test "symbolize agrees with LLVM on C++" {
	needs_llvm
	g++ -std=c++17 -O2 -g -pthread -DSTAGES=2 -o cxx "$root/tests/bench/cxx_workload.cpp"
	agrees_with_llvm cxx
}

# bats test_tags=slow
@test "symbolize agrees with LLVM on Rust, and qualifies its names" {
	needs_llvm
	HOME=$real_home rustc --version || skip "rustc is not installed"
	HOME=$real_home rustc -O -g -o words "$programs/words.rs"
	agrees_with_llvm words
	perfsym symbolize words <addresses >names
	grep -q ': words::text::scramble at .*/words.rs:7$' names
}

@test "a split unit that starts at an address of its own reads like a whole one" {
	needs_x86_64
	for version in 4 5; do
		for form in -gsplit-dwarf -gno-split-dwarf; do
			clang -O2 -ffreestanding -gdwarf-$version $form -c "$programs/demo.c"
			clang -nostdlib -static -o demo demo.o
			every_address demo | perfsym symbolize demo >"result$form"
		done
		grep -q 'inlined into noise' result-gsplit-dwarf
		cmp result-gsplit-dwarf result-gno-split-dwarf
	done
}

@test "functions without a mangled name are qualified by their scopes" {
	g++ -g -O1 -fno-inline -o scopes "$programs/scopes.cpp"
	same "$(nm scopes | awk '/in_bump/ { print $1 }' | perfsym symbolize --json scopes | jq -r '.frames[].symbol')" \
		"outer::(anonymous namespace)::Counter::bump
outer::run::{lambda at line $(grep -n '\[\]' "$programs/scopes.cpp" | cut -d: -f1)}::operator()
outer::run"
}

demo_binary=$BATS_TEST_DIRNAME/../../testdata/sysroot/tmp/perfsym-demo/demo

line_of() {
	grep -nF "$1" "$programs/demo.c" | cut -d: -f1
}

@test "an inlined function is a frame like any other, and takes the self cost" {
	demo export --format folded | grep -E '^demo;_start;run;render;shade_row;noise;mix [0-9]+$'
	same "$(demo report --json | jq -c '[.events[0].rows[] | select(.inlined and .self_samples > 9) | .symbol] | sort | first')" '"mix"'
	has "$(demo report)" "mix (inlined)"
	has "$(demo script)" " (inlined)"
	[[ $(demo report --no-inline) != *mix* ]]
}

@test "report sorts by source line and file" {
	line=$(line_of 'sort(pixels, PIXELS)')
	same "$(demo report --json --sort srcline,symbol | jq -r --arg line "./demo.c:$line" '.events[0].rows[] | select(.srcline == $line) | .symbol')" run
	has "$(demo report --sort srcline)" "demo.c:$line"
	same "$(demo report --json --sort srcfile --no-children | jq -r '.events[0].rows[0].srcfile')" ./demo.c
	has "$(demo script -F +srcline)" "  demo.c:$line"
}

@test "symbolize reads addresses as people write them" {
	address=$(demo script --json | jq -rs 'map(.frames | select(.[0].symbol == "mix" and .[1].symbol == "noise"))[0][0].address')
	run -0 perfsym symbolize "$demo_binary" "$address" 1
	has "${lines[0]}" "$address: mix at ./demo.c:"
	same "${lines[1]}" "  inlined into noise at ./demo.c:$(line_of 'mix(seed + 1)')"
	same "${lines[3]}" "0x1: [unknown]"
	same "$(printf '\xef\xbb\xbf%s\r\n\r\n 0X1' "${address#0x}" | tr a-f A-F | perfsym symbolize "$demo_binary")" "$output"
	same "$(perfsym symbolize --json --no-inline "$demo_binary" "$address" | jq -c '[.frames[].symbol]')" '["shade_row"]'
	has "$(perfsym symbolize --source --source-dir "$programs" "$demo_binary" "$address")" "    seed = mix(seed + 1);"

	run -3 perfsym symbolize "$demo_binary" <<<"main $address"
	has "$output" "mix at"
	has "$output" "'main' is no hexadecimal address"
	run -2 perfsym symbolize "$demo_binary" main
	run -1 perfsym symbolize "$programs/demo.c" 1
	has "$output" "demo.c: not a binary of a known format"
}

@test "--max-stack counts inline frames" {
	same "$(demo export --format folded --max-stack 2 | awk -F';' '{ print NF }' | sort -u)" 3
	same "$(demo script --json --max-stack 1 | jq '.frames | length' | sort -u)" 1
}

@test "the lines of discarded code are never given to live code" {
	{
		echo 'volatile int v; void discarded(void) {'
		printf 'v = v * 3 + 1;\n%.0s' {1..1500}
		echo '} int main(void) { return v; }'
	} >big.c
	gcc -O1 -g -ffunction-sections -Wl,--gc-sections -o big big.c
	same "$(nm big | awk '$3 == "main" { print $1 }' | perfsym symbolize --json big | jq '.frames[0].line')" 1502
}
