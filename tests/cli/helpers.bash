# What all command-line tests share. `make check` puts the perfsym under test first in PATH.
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

real_home=$HOME
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_directory=$(dirname "$(command -v perfsym)")
programs=$root/tests/programs
testdata=$root/testdata

# shellcheck source=status.bash
source "$root/tests/cli/status.bash"

setup() {
	watch_statuses
	export HOME=$BATS_TEST_TMPDIR/home DEBUGINFOD_URLS='' LC_ALL=C.UTF-8
	export PYTHONPATH=$root/tests/cli PYTHONDONTWRITEBYTECODE=1
	unset COLUMNS PAGER NO_COLOR _NT_SYMBOL_PATH PERF_BUILDID_DIR DEBUGINFOD_HEADERS_FILE XDG_CACHE_HOME
	unset MAKEFLAGS MFLAGS # Compilers would take bats's descriptors for make's job server.
	exec </dev/null # perf takes a pipe there for its input
	mkdir -p "$HOME"
	cd "$BATS_TEST_TMPDIR" || return
}
readonly -f setup # A file with its own would run unchecked.

# same ACTUAL EXPECTED
same() {
	[ "$1" = "$2" ] || {
		printf 'expected: %.1500s\n     got: %.1500s\n' "$2" "$1"
		return 1
	}
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected a part: %s\n             got: %.1500s\n' "$2" "$1"
		return 1
	}
}

# lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || {
		printf 'expected no: %s\n        got: %.1500s\n' "$2" "$1"
		return 1
	}
}

# Runs the Python on standard input, with `c` as a new Capture(ARGUMENTS), and writes perf.data.
# shellcheck disable=SC2120 # the tests pass the arguments
capture() {
	python3 -c "from perfdata import *
c = Capture($*)
$(cat)
c.write()"
}

# samples FILTER [ARGUMENT...]: jq's FILTER on each sample, joined by spaces.
samples() {
	local filter=$1
	shift
	perfsym script --json -q "$@" | jq -r "$filter" | paste -sd ' '
}

# demo COMMAND [ARGUMENT...]: runs it on the capture in testdata.
demo() {
	perfsym "$@" --symfs "$testdata/sysroot" -i "$testdata/demo.data"
}

needs_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "the test programs are for x86-64"
}

# Stack dumps hold raw memory, so the recorded command gets no environment. With BPF events, perf
# takes a second longer to end.
record() {
	env -i PATH="$PATH" HOME="$HOME" perf record -q -N --no-bpf-event -e cpu-clock "$@"
}

needs_perf() {
	perf --version >/dev/null 2>&1 || skip "perf is not installed"
}

# The tests of a file share the probe, as perf takes long to start.
needs_recording() {
	probe=$BATS_FILE_TMPDIR/probe.data
	[ ! -e "$probe" ] || return 0
	needs_x86_64
	needs_perf
	record -B -o "$probe.new" -- true >/dev/null 2>&1 || skip "perf cannot record here"
	mv "$probe.new" "$probe"
}

needs_kernel_samples() {
	needs_recording
	grep -qm1 '^f.* _text$' /proc/kallsyms || skip "kernel addresses are hidden here"
	[ "$(perf evlist -i "$probe")" != cpu-clock:u ] || skip "the kernel may not be sampled here"
}

needs_event() {
	needs_recording
	record -B -e "$1" -o probe.data -- true >/dev/null 2>&1 || skip "$1 cannot be recorded here"
}

needs_namespaces() {
	unshare -rmpf --mount-proc true || skip "a mount namespace cannot be made here"
}

# needs_tool NAME...
needs_tool() {
	for tool; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}

# until_true COMMAND...: for at most 20 seconds.
until_true() {
	for _ in $(seq 200); do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.1
	done
	return 1
}

# stacks_from PATTERN [ARGUMENT...]: each distinct stack whose innermost name matches, up to main,
# and why it ends.
stacks_from() {
	local pattern=$1
	shift
	perfsym script --json -q "$@" | jq -r --arg pattern "^($pattern)\$" '
		[.frames[] | select(.kernel | not) | .symbol // "?"] as $names | select($names[0] // "" | test($pattern)) |
		"\($names[:($names | index("main") // length) + 1] | join("<")) \(.stop)"' | sort -u
}

# Sets `corpus` to a folder of other people's captures, which are not part of the project.
needs_corpus() {
	corpus=${PERFSYM_CORPUS:-$root/../shared/corpus}/$1
	[ -d "$corpus" ] || skip "there is no corpus; PERFSYM_CORPUS names its folder"
}

# needs_download NAME: sets `download` to a file that `./bootstrap check` has fetched and verified.
# The builds with sanitizers and that of distcheck lie below the one that has it.
needs_download() {
	local folder=$build_directory
	while download=$folder/test-downloads/$1 && [ ! -f "$download" ]; do
		[[ $folder == */* ]] || skip "$1 is missing; ./bootstrap check fetches it"
		folder=${folder%/*}
	done
}

# at_symbols BINARY [SYMBOL[+OFFSET]...]: writes a capture with one sample at each, in this order.
at_symbols() {
	python3 "$root/tests/cli/sample_at.py" "$@"
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ && !seen++ { print $3 }'
}

# make_tree [OPTION...]: generates the program whose stacks are known. The test's name is the seed,
# as its number depends on which others run.
make_tree() {
	python3 "$programs/calltree.py" --seed "$(cksum <<<"$BATS_TEST_DESCRIPTION" | cut -d' ' -f1)" "$@" .
}

# [rounds=N] record_tree [OPTION...]: records ./tree. The rate must stay high: where a thread that
# ends has shared a CPU with its parent, the parent's sampling period starts again, and so in each round.
record_tree() {
	record -F 5000 -m 512K --call-graph dwarf,16384 "$@" -- ./tree "${rounds-300}"
}

# check_tree --inline|--no-inline [OPTION...]: at least 99% of its stacks must be exact.
check_tree() {
	local expected=()
	[ "$1" = --no-inline ] || expected=(--inline)
	perfsym script --json "$@" >samples.json
	python3 "$programs/check_stacks.py" "${expected[@]}" tree.json <samples.json
}

# Sets `llvm` to the suffix of the tools of a recent LLVM.
needs_llvm() {
	for llvm in -19 -20 -21 -18; do
		! command -v "llvm-symbolizer$llvm" >/dev/null || return 0
	done
	skip "LLVM 18 or later is not installed"
}

# two_builds [FLAG...]: ./first runs `ran`, and ./second runs `never_ran` at the same address.
two_builds() {
	needs_x86_64
	cp "$programs/spin.c" .
	gcc -O1 -g -no-pie -Wl,--build-id "$@" -o first "$PWD/spin.c"
	gcc -O1 -g -no-pie -Wl,--build-id -DNAME=never_ran "$@" -o second "$PWD/spin.c"
}

# dump_capture PATH TEXT: a capture of one sample whose stack dump holds TEXT.
dump_capture() {
	capture <<-EOF
		c.event("cpu-clock", "IP TID TIME PERIOD REGS_USER STACK_USER", regs_mask=0x1c0, dump_size=64)
		c.sample(7, 0x1000, regs=[0, 0x7ff000, 0x1000], stack=b"$2".ljust(64))
	EOF
	[ "$1" = perf.data ] || mv perf.data "$1"
}

# in_browser FILE: runs the Python on standard input with that file open as `page`.
in_browser() {
	command -v chromedriver >/dev/null || skip "Chromium and its driver are not installed"
	python3 -c "from browser import *
with Page('$1') as page:
$(sed 's/^/    /')" 3>&-
}
