#!/usr/bin/env bats
# Breakpad's symbol files.
load helpers

teardown() {
	[ -z "${server-}" ] || kill "$server"
}

frames() {
	perfsym script --json -q "$@" | jq -c '[.stop, (.frames[] | [.symbol, .file, .line, .inlined])]'
}

# bats test_tags=slow
@test "a stripped program without unwind tables has the same stacks, names and lines as with its DWARF" {
	needs_recording
	needs_llvm
	make_tree --frames plain,alloca,aligned,registers # readelf does not spell out expressions
	for kind in -pie -no-pie; do
		gcc -O2 -g -fPIE "$kind" -fno-asynchronous-unwind-tables -pthread -Wl,--build-id -o tree "$PWD"/*.c
		record_tree -o perf.data >/dev/null
		frames >expected
		mkdir -p symbols
		python3 "$root/tests/cli/symfile.py" "llvm-symbolizer$llvm" tree >symbols/any.sym
		strip tree
		frames --debug-dir symbols >found
		# Start-up code has no size, and so no record.
		same "$(grep -c '"main"' found)" "$(grep -c '"main"' expected)"
		[ "$(grep -c '"main"' found)" -gt 100 ]
		diff <(grep '"main"' expected) <(grep '"main"' found)
		perfsym archive -q --debug-dir symbols -o bundle.tar.zst --overwrite
		same "$(perfsym export -q --format folded bundle.tar.zst)" "$(perfsym export -q --format folded --debug-dir symbols)"
	done
}

# A stripped ./app, whose code starts at 0x401000, and ./symbols/app.sym with the records on standard input.
prepare() {
	needs_x86_64
	gcc -nostdlib -no-pie -s -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567 -o app -x assembler - \
		<<<'.globl _start; _start: .fill 0x400, 1, 0x90'
	mkdir -p symbols
	{ echo "MODULE Linux x86_64 67452301AB89EFCD0123456789ABCDEF0 app" && cat; } >symbols/app.sym
}

# names OFFSET...
names() {
	printf '40%s\n' "$@" | perfsym symbolize --json --debug-dir symbols app |
		jq -r '[.frames[] | "\(.symbol)\(if .line then ":\(.file):\(.line)" else "" end)"] | join(" < ")'
}

@test "names lose their parameters and return types, as they do from DWARF" {
	prepare <<-'EOF'
		FILE 0 a b.cc
		FILE 7 a.h
		INLINE_ORIGIN 3 std::pair<int, int> (anonymous namespace)::make<int (*)(char)>(int (*)(char)) const
		INLINE_ORIGIN 4 operator()
		FUNC 1000 20 0 X::operator bool() const &
		INLINE 0 5 0 3 1004 4 1010 4
		INLINE 1 6 7 4 1010 2
		1000 20 9 7
		FUNC 1020 10 0 bool operator< <int>(A<int>) [clone .cold]
		FUNC 1030 10 0 <name omitted>
		FUNC 1040 10 0 <T as core::fmt::Debug>::fmt
		PUBLIC 1050 0 _Z3rawv
		PUBLIC 1060 0 <.plt ELF section in app>
		FUNC m 1070 10 0 X<int>::X(int)
		FUNC m 1080 10 0 X::size() const
		FUNC 1090 10 0 std::enable_if<(2)<(4), int>::type less<2>(int)
		FUNC 10a0 10 0 auto C::v() volatile::{lambda(auto:1)#1}::operator()<int>(int) const
		FUNC 10b0 10 0 drop<fn(u8) -> u8>(*mut u8)
		FUNC 10c0 10 0 non-virtual thunk to A::f<int>(int)
	EOF
	same "$(names 1000 1011 1020 1030 1040 1055 1065 1070 1090 10a0 10b0 10c0)" "X::operator bool:a.h:9
operator():a.h:9 < (anonymous namespace)::make<int (*)(char)>:a.h:6 < X::operator bool:a b.cc:5
operator< <int>
null
<T as core::fmt::Debug>::fmt
raw
null
X<int>::X
less<2>
C::v() volatile::{lambda(auto:1)#1}::operator()<int>
drop<fn(u8) -> u8>
non-virtual thunk to A::f<int>"
	has "$(perfsym symbolize --debug-dir symbols app 401080)" "X::size (one of 2)"
}

@test "a file is read however it was saved, and a damaged line costs only its record" {
	prepare <<<$'FILE 0 a.c\nFUNC 1000 10 0 f\n1000 10 3 0\nFUNC 1010 10 0 g'
	cp symbols/app.sym clean
	for change in '1s/^/\xef\xbb\xbf/' 's/$/\r/' 's/$/ \n/' '1aNEW_RECORD 1 2'; do
		sed "$change" clean | head -c -1 >symbols/app.sym
		same "$(names 1000 1010 | xargs)" "f:a.c:3 g"
	done
	for saving in "iconv -t utf-16" "tr \\n \\r"; do
		$saving <clean >symbols/app.sym
		has "$(exits 0,3 perfsym symbolize --debug-dir symbols app 401000 2>&1)" "symbols/app.sym: "
	done
	sed 's/FUNC 1010 10/FUNC 1010 zz/' clean >symbols/app.sym
	run --separate-stderr exits 0,3 perfsym symbolize --debug-dir symbols app 401000
	has "$output" "a.c:3"
	has "$stderr" "app.sym: line 5 is damaged"
}

@test "a file of another build gives no name" {
	prepare <<<$'INFO CODE_ID 0123456789ABCDEF0123456789ABCDEF76543210\nFUNC 1000 10 0 f'
	same "$(names 1000)" null
	has "$(perfsym symbolize -v --debug-dir symbols app 401000 2>&1)" "it is no symbol file with the id of this build"
	prepare <<<'FUNC 1000 10 0 f'
	for change in 's/DEF0 app/DEF1 app/' 's/ 6745/ 7745/'; do
		sed -i "$change" symbols/app.sym
		same "$(names 1000)" null
		has "$(perfsym symbolize -v --debug-dir symbols app 401000 2>&1)" "app.sym: it is no symbol file"
	done
}

@test "STACK CFI rules with expressions, and with a register for a register" {
	prepare <<-'EOF'
		FUNC 1000 10 0 leaf
		FUNC 1010 10 0 middle
		FUNC 1020 10 0 start
		STACK CFI INIT 1000 10 .cfa: $rsp 8 + .ra: .cfa -8 + ^
		STACK CFI 1004 .cfa: $rsp 8 + ^ 16 @ .ra: .cfa 2 4 * - ^ $rbp: $rbx
		STACK CFI 1008 .cfa: $rsp 800 +
		STACK CFI INIT 1010 10 .cfa: $rbp 16 + .ra: .cfa 8 - ^
		STACK CFI INIT 1020 10 .cfa: $rsp 8 +
	EOF
	capture <<-EOF
		c.event("e", "IP TID REGS_USER STACK_USER", regs_mask=0x1c2, dump_size=64)
		c.mmap(7, 0x401000, 0x1000, "/app", offset=0x1000)
		c.sample(7, 0x401005, regs=[0x9020, 0, 0x9000, 0x401005], stack=c.words(0, 0x9027, 0, 0x401015, 0, 0x401025))
	EOF
	same "$(samples '(.frames[] | "\(.symbol):\(.via)"), .stop' --symfs . --debug-dir symbols)" \
		"leaf:sample middle:cfi start:cfi complete"
}

@test "a symbol server has it under its name and id, and _NT_SYMBOL_PATH hears of no ELF file" {
	prepare <<<'FUNC 1000 10 0 f'
	mkdir -p store/app/67452301AB89EFCD0123456789ABCDEF0
	mv symbols/app.sym store/app/*/
	has "$(perfsym symbolize --symbol-server store app 401000)" f
	python3 -u -m http.server -b 127.0.0.1 -d store 0 >port 2>requests 3>&- &
	server=$!
	until_true grep -q http: port
	url=$(grep -o 'http://[0-9.:]*' port)
	export no_proxy=127.0.0.1
	_NT_SYMBOL_PATH="srv*$url" perfsym symbolize -q app 401000
	[ ! -s requests ]
	for _ in 1 2; do
		same "$(perfsym symbolize --json --symbol-server "$url" app 401000 | jq -r '.frames[0].symbol')" f
	done
	same "$(grep -c GET requests)" 1
}

@test "annotate shows the cost of code that has no line" {
	prepare <<<$'FILE 0 a.c\nFUNC 1000 10 0 f\n1000 8 3 0\n1008 8 0 0'
	capture <<-EOF
		c.mmap(7, 0x401000, 0x1000, "/app", offset=0x1000)
		for ip in 0x401000, 0x401008, 0x401009, 0x40100a:
		    c.sample(7, ip)
	EOF
	has "$(perfsym annotate -q --symfs . --debug-dir symbols f | tr -s ' ')" "75.00% (no line)"
}
