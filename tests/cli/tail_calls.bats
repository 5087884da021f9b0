#!/usr/bin/env bats
# Functions that left by a jump. The debuggers are the oracle.
load helpers

# record_jumps COMPILER FLAG...
record_jumps() {
	needs_recording
	"$@" -O2 -shared -fPIC -DLIBRARY -o libtail.so "$programs/tail_calls.c"
	"$@" -O2 -o app "$programs/tail_calls.c" -L. -ltail -Wl,-rpath,"$PWD"
	record --call-graph dwarf -- ./app
}

proven="leaf<in_library<to_library<main
leaf<main
leaf<meeting<before_parting<main
leaf<second<first<main"

restored() {
	stacks_from leaf --tail-calls | sed 's/ complete$//'
}

# Turns backtraces into the form of `proven`.
backtraces() {
	sed -nE 's/.*#[0-9]+:? +(0x[0-9a-f]+ (in )?)?([^ ]*`)?([a-z_]+).*/\4/p' |
		awk '/^leaf/ { stack = "leaf"; next } stack { stack = stack "<" $0 } /^main/ { print stack; stack = "" }' | sort -u
}

@test "only the frames that every way has are put back, and only if asked" {
	for compiler in "gcc -gdwarf-4" "gcc -gdwarf-5" "clang -gdwarf-4" "clang -gdwarf-5"; do
		# shellcheck disable=SC2086 # a command with its option
		record_jumps $compiler
		same "$(restored)" "$proven"
	done
	same "$(stacks_from leaf)" "leaf<main complete"
	same "$(samples 'select(any(.frames[]; .symbol == "first")).frames[1:4][].via' --tail-calls | xargs -n3 | sort -u)" "tail-call tail-call cfi"
	has "$(perfsym export --format folded --tail-calls)" ";main;first;second;leaf "
}

@test "without debug information nothing is put back" {
	record_jumps gcc
	same "$(restored)" "leaf<main"
}

@test "gdb shows the same for gcc" {
	needs_tool gdb
	record_jumps gcc -g
	gdb -nx -batch -ex run ./app 2>&1 | grep -q "exited normally" || skip "ptrace is not allowed here"
	printf '%s\n' 'break leaf' run bt continue bt continue bt continue bt >commands
	same "$(restored)" "$(gdb -nx -batch -x commands ./app | backtraces)"
}

@test "lldb shows no frame for clang that is not put back" {
	needs_tool lldb
	record_jumps clang -g
	lldb -xb -o run ./app 2>&1 | grep -q "exited with status = 0" || skip "ptrace is not allowed here"
	printf '%s\n' 'b leaf' run bt continue bt continue bt continue bt >commands
	lldb -xb -s commands ./app | backtraces >theirs
	cat theirs
	same "$(restored | grep first)" "$(grep first theirs)"
	same "$(tr '<' '\n' <theirs | grep -vxFf <(restored | tr '<' '\n'))" ""
}
