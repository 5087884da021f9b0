#!/usr/bin/env bats
# Which frames are one function, and what people read for it.
load helpers

# The last column of the text report, a row on each line.
labels() {
	perfsym report -q --no-children --sort symbol "$@" | sed -n 's/^ *[0-9.]*%  //p'
}

# starts BINARY PATTERN: the addresses of the functions whose symbols match.
starts() {
	nm -n "$1" | awk -v pattern="$2" '$2 ~ /[tTW]/ && $3 ~ pattern { print $1 }'
}

# sample BINARY PATTERN: a capture with one sample in each of them.
sample() {
	local addresses
	needs_x86_64
	mapfile -t addresses < <(starts "$@")
	at_symbols "$1" "${addresses[@]}"
}

# two_statics FLAG...: ./app has a static function `parse` in json/mod.c and another in xml/mod.c.
two_statics() {
	for unit in json xml; do
		mkdir -p $unit
		cat >$unit/mod.c <<-EOF
			static __attribute__((noinline)) void parse(volatile int *n) { *n += ${#unit}; }
			void read_$unit(volatile int *n) { parse(n); *n = 0; }
		EOF
		gcc -O1 "$@" -c -o $unit.o $unit/mod.c
	done
	echo 'int main(void) { return 0; }' >main.c
	gcc -O1 -no-pie -Wl,--build-id "$@" -o app main.c json.o xml.o
	sample app '^parse$'
}

@test "static functions of one name have a row each, and each can be chosen by what was printed" {
	for flags in -gdwarf-3 -gdwarf-4 -gdwarf-5 "-g -gsplit-dwarf" "-g -gz"; do
		# shellcheck disable=SC2086 # a list of flags
		two_statics $flags
		same "$(labels)" $'parse (json/mod.c)\nparse (xml/mod.c)'
	done
	same "$(perfsym report --json | jq -c '[.events[0].rows[] | [.symbol, .declared_at]]')" '[["parse",1],["parse",1]]'
	same "$(labels --focus 'parse (xml/mod.c)')" "parse (xml/mod.c)"
	same "$(samples .frames[0].file -S 'parse (xml/mod.c)')" "$PWD/xml/mod.c"
	same "$(perfsym annotate --json -s 'parse (xml/mod.c)' | jq -r '.functions[].declared_in')" "$PWD/xml/mod.c"
	same "$(labels --sort srcfile)" $'json/mod.c\nxml/mod.c'
	same "$(labels perf.data perf.data)" $'parse (json/mod.c)\nparse (xml/mod.c)'
	same "$(perfsym diff --json perf.data perf.data | jq -c '[.rows[].change]')" "[0,0]"
}

@test "without debug information their addresses tell them apart" {
	two_statics
	mapfile -t found < <(labels)
	same "${#found[@]}" 2
	has "${found[1]}" "parse (mod.c@0x4"
	same "$(labels -S "${found[1]}")" "${found[1]}"
}

@test "overloads and instances read differently in any width, and templates can be merged" {
	for flags in -g -g0; do
		g++ -O1 $flags -no-pie -Wl,--build-id -o app "$programs/namesakes.cpp"
		sample app 'scale|insert'
		same "$(COLUMNS=58 labels | sort)" "scale(double)
scale(int)
table_with_a_long_name<...float>::insert
table_with_a_long_name<...short>::insert"
	done
	for width in 30 50 70 120; do
		mapfile -t found < <(COLUMNS=$width labels)
		for label in "${found[@]}"; do
			same "$label $(perfsym report --json -S "$label" | jq '.events[0].samples')" "$label 1"
			same "$label $(perfsym annotate --json -s "$label" | jq '.functions | length')" "$label 1"
		done
	done
	same "$(labels --merge-templates)" $'table_with_a_long_name<...>::insert\nscale(double)\nscale(int)'
	same "$(perfsym annotate --json -s _Z5scaled | jq -r '.functions[].label')" "scale(double)"
}

@test "inlined methods with one bare name are told apart by their code" {
	for type in Reader Writer; do
		echo "struct $type { __attribute__((always_inline)) void run() { sink = sink + '${type:0:1}'; } };" >$type.h
	done
	printf '%s\n' 'volatile long sink;' '#include "Reader.h"' '#include "Writer.h"' \
		'extern "C" void first() { Reader().run(); }' 'extern "C" void second() { Writer().run(); }' \
		'extern "C" void third() { Writer().run(); sink = 0; }' 'int main() {}' >app.cpp
	clang++ -O2 -gline-tables-only -no-pie -Wl,--build-id -o app app.cpp
	sample app 'first|second|third'
	same "$(labels)" $'run (Writer.h) (inlined)\nrun (Reader.h) (inlined)'
}

@test "the parts and clones of a function are that function" {
	cat >app.c <<-'EOF'
		volatile int sink;
		__attribute__((cold, noinline)) void fail(void) { sink = 1; }
		static __attribute__((noinline)) void scale(int by, int n) { sink = sink * by + n; }
		void work(int n)
		{
			if (n == 7) {
				fail();
				sink = sink * 9;
			}
			scale(3, n);
			sink++;
		}
		int main(void) { return 0; }
	EOF
	for flags in -g0 -g; do
		gcc -O2 $flags -no-pie -Wl,--build-id -o app app.c
		sample app '^(work|scale)'
		same "$(samples .frames[0].symbol | xargs -n1 | sort | xargs)" "scale.constprop.0 work work.cold"
		same "$(labels | xargs)" "work scale"
		same "$(labels -S scale)" scale
	done
	same "$(labels --no-demangle | wc -l)" 3
	same "$(perfsym annotate --json -s work | jq -c '[.functions[].lines[] | select(.samples > 0) | .line]')" "[6,7]"
	has "$(perfsym annotate --asm -s scale)" "<sink>"
}

@test "the tiers of a generated function are one, in any process" {
	printf '%s\n' '10000 100 JS:~fib /srv/app.js:1:13' '10100 100 JS:*fib /srv/app.js:1:13' >perf-7.map
	printf '%s\n' '10000 100 JS:^fib /srv/app.js:1:13' '10100 100 void [App] P::Main()[Tier0]' \
		'10200 100 void [App] P::Main()[OptimizedTier1]' >perf-8.map
	capture <<-'EOF'
		c.event()
		for pid, offsets in (7, [0, 0x100]), (8, [0, 0x100, 0x200]):
		    c.comm(pid, "app")
		    c.mmap(pid, 0x10000, 0x1000, "//anon")
		    for offset in offsets:
		        c.sample(pid, 0x10000 + offset)
	EOF
	same "$(perfsym report --json --debug-dir . | jq -c '[.events[0].rows[] | [.dso, .symbol, .self_samples]]')" \
		'[["[jit]","JS:fib /srv/app.js:1:13",3],["/tmp/perf-8.map","void [App] P::Main()",2]]'
	has "$(samples .frames[0].symbol --debug-dir .)" "JS:~fib"
	same "$(samples .pid --debug-dir . -d '[jit]' --focus '[jit]' --ignore 'Main()')" "7 7 8"
}

@test "code without names has a row for each function, which can be chosen and annotated" {
	two_statics
	mapfile -t addresses < <(starts app '^parse$')
	first=$(printf '%#x' "0x${addresses[0]}") second=$(printf '%#x' "0x${addresses[1]}")
	strip app
	at_symbols app "${addresses[@]}" "$(printf %x $((second + 2)))"
	same "$(labels | xargs)" "[app+$second] [app+$first]"
	same "$(labels --unnamed address | wc -l)" 3
	same "$(labels --unnamed image --sort dso,symbol | xargs)" "app [app]"
	same "$(perfsym report --json | jq -c '[.events[0].rows[].self_samples]')" "[3]"
	same "$(perfsym report --json --unnamed function | jq -r '.events[0].rows[0].address')" "$second"
	same "$(samples .period --focus "[app+$first]")" 1
	has "$(perfsym annotate -q -s "[app+$second]")" " ret"
}

@test "several captures have sources, findings and annotation, also out of bundles" {
	two_statics -g
	perfsym archive -q --sources -o one.tar.zst
	cp one.tar.zst two.tar.zst
	cp perf.data other.data
	for inputs in "perf.data other.data" "one.tar.zst two.tar.zst"; do
		read -ra files <<<"$inputs"
		same "$(perfsym annotate --json -s 'parse (xml/mod.c)' "${files[@]}" |
			jq -c '[.functions[].lines[] | [.samples, (.text | test("n \\+= 3"))]]')" "[[2,true]]"
		page=$(perfsym export --format html --sources "${files[@]}")
		has "$page" "*n += 4"
		has "$page" '"named_samples": 4'
		rm -rf app json xml
	done
}

@test "libraries of one name that ran side by side keep their own functions" {
	needs_x86_64
	for n in 1 2; do
		mkdir $n
		gcc -shared -fPIC -Wl,--build-id -x c -o $n/plugin.so - <<<"int run(void) { return $n; }"
	done
	capture <<-'EOF'
		import os
		c.event()
		for n in 1, 2:
		    path = os.path.abspath(f"{n}/plugin.so")
		    c.mmap(7, (n << 20) + 0x1000, 0x1000, path, offset=0x1000, inode=os.stat(path).st_ino)
		    c.sample(7, (n << 20) + symbols_of(path)["run"])
	EOF
	same "$(labels --full-names)" "run ($PWD/1/plugin.so)"$'\n'"run ($PWD/2/plugin.so)"
	same "$(labels -S "run ($PWD/2/plugin.so)" | wc -l)" 1
	has "$(perfsym report)" " 2/plugin.so  run"
}
