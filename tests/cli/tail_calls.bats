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
	same "$(samples 'select(.frames[0].symbol == "leaf" and any(.frames[]; .symbol == "first")).frames[1:4][].via' --tail-calls | xargs -n3 | sort -u)" "tail-call tail-call cfi"
	has "$(perfsym export --format folded --tail-calls)" ";main;first;second;leaf "
}

# bats test_tags=slow
@test "without debug information nothing is put back" {
	record_jumps gcc
	same "$(restored)" "leaf<main"
}

needs_ptrace() {
	python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))' || skip "ptrace is not allowed here"
}

# bats test_tags=slow
@test "gdb shows the same for gcc" {
	needs_tool gdb
	record_jumps gcc -g
	needs_ptrace
	printf '%s\n' 'break leaf' run bt continue bt continue bt continue bt >commands
	same "$(restored)" "$(gdb -nx -batch -x commands ./app | backtraces)"
}

# bats test_tags=slow
@test "lldb shows no frame for clang that is not put back" {
	needs_tool lldb
	record_jumps clang -g
	needs_ptrace
	printf '%s\n' 'b leaf' run bt continue bt continue bt continue bt >commands
	lldb -x -b -s commands ./app | backtraces >theirs
	cat theirs
	same "$(restored | grep first)" "$(grep first theirs)"
	same "$(tr '<' '\n' <theirs | grep -vxFf <(restored | tr '<' '\n'))" ""
}

# bats test_tags=slow
@test "nothing is put back where a chain may have skipped a caller" {
	needs_recording
	cat >app.c <<-'EOF'
		#define APART __attribute__((noipa))
		volatile long sink;
		APART __attribute__((optimize("omit-frame-pointer"))) void leaf(void) { for (int i = 0; i < 99999999; i++) sink++; }
		APART void never(void) { leaf(); }
		APART void top(int n) { if (n > 1) return never(); leaf(); sink++; }
		int main(int argc, char **argv) { top(argc); return 0; }
	EOF
	gcc -O2 -g -fno-omit-frame-pointer -o app app.c
	record -g -- ./app
	same "$(stacks_from leaf --tail-calls --no-repair | cut -d' ' -f1)" "leaf<main"
	same "$(stacks_from leaf --tail-calls | cut -d' ' -f1)" "leaf<top<main"
}
