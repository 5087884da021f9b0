#!/usr/bin/env bats
# What is installed: libperfsym, the man page and the completions.
load helpers

setup_file() {
	MAKEFLAGS='' make -s -C "$build_directory" install DESTDIR="$BATS_FILE_TMPDIR" >/dev/null 2>&1
	PKG_CONFIG_PATH=$(dirname "$(find "$BATS_FILE_TMPDIR" -name perfsym.pc)")
	export PKG_CONFIG_PATH PKG_CONFIG_SYSROOT_DIR=$BATS_FILE_TMPDIR LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..
}

# With the compiler and the flags that the library was built with, since those may name a sanitizer.
build() {
	# shellcheck disable=SC2046,SC2086 # lists of flags
	${TEST_CC:-gcc} -D_GNU_SOURCE -O2 -Wall -Wextra -Werror ${TEST_CFLAGS-} -o program "$1" $(pkg-config --cflags --libs perfsym)
}

@test "the SIGPROF example prints its stack" {
	needs_x86_64
	build "$root/docs/examples/sigprof.c"
	./program | grep -Ex 'inner < outer < main < .* < _start < complete'
}

@test "the perf_event_open example prints its stack" {
	needs_recording
	build "$root/docs/examples/perf-event.c"
	./program | grep -Ex 'inner < outer < main < .* < _start < complete'
}

@test "a program that was replaced while it runs gets no names from the new file" {
	needs_x86_64
	build "$root/docs/examples/sigprof.c"
	cp program 'running (deleted)' && cp program running
	exec {fd}<running
	rm running && cp program running
	run -0 "/dev/fd/$fd"
	has "$output" "? < "
	lacks "$output" inner
}

@test "it keeps its contracts, and reads a capture as the command does" {
	build "$programs/use-library.c"
	./program "$testdata/demo.data" "$testdata/sysroot" >found
	demo script --json | jq -r '[.comm, (.frames[] | "\(.symbol):\(.line // 0)")] | join(" ")' | cmp - found
}

@test "it exports just what its headers declare, and they suit C++" {
	same "$(nm -D --defined-only "$LD_LIBRARY_PATH/libperfsym.so" | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | sort)" \
		"$(grep -ohE 'perfsym_[a-z_]+\(' "$root"/lib/include/perfsym/*.h | tr -d '(' | sort)"
	# shellcheck disable=SC2046 # a list of flags
	g++ -fsyntax-only -pedantic -Werror -x c++ $(pkg-config --cflags perfsym) - <<<'#include <perfsym/perf.h>'
}

@test "the man page has every option" {
	page=$(sed 's/\\-/-/g' "$(find "$BATS_FILE_TMPDIR" -name perfsym.1)")
	commands=$(perfsym --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
	has "$commands" report
	for command in $commands; do
		has "$page" ".SS \"perfsym $command "
		options=$(perfsym "$command" --help | grep -o -- '--[a-z-]*')
		for option in $options; do
			has "$page" "$option"
		done
	done
}

@test "bash completes commands and options" {
	# shellcheck source=/dev/null
	source "$(find "$BATS_FILE_TMPDIR" -path '*/completions/perfsym')"
	COMP_WORDS=(perfsym d) COMP_CWORD=1
	_perfsym perfsym
	same "${COMPREPLY[*]}" "diff doctor"
	COMP_WORDS=(perfsym diff --fail-ov) COMP_CWORD=2
	_perfsym perfsym
	same "${COMPREPLY[*]}" "--fail-over"
}
