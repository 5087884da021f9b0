#!/usr/bin/env bats
# Costs by line and instruction, and the comparison of captures.
load helpers

@test "a function by its name, a part of it, or a near miss" {
	same "$(demo annotate --json | jq -r '.functions[0] | "\(.symbol) \(.samples)"')" "partition 304"
	same "$(demo annotate --json -s nois | jq -c '.functions[] | [.symbol, .samples, (.lines | map(.samples) | add)]')" '["noise",219,219]'
	run -1 demo annotate -s noize
	has "$output" "near it are noise"
	run -1 demo annotate -s i
	has "$output" "several functions match"
	same "$(demo annotate --json -s 'sha..._row' | jq -r '.functions[].symbol')" shade_row
	has "$(demo annotate -s 'noise(int)' 2>&1)" "noise (inlined) in"
	has "$(exits 1 perfsym annotate -s noise "$testdata/demo.data" 2>&1)" "100% of its samples have no name"
}

@test "source is shown if it is found, and instructions either way" {
	output=$(demo annotate -s shade_row --asm)
	has "$output" "(not found; see --source-dir)"
	has "$output" "in noise > mix at demo.c:"
	has "$output" "imul   \$0x2c1b3c6d,%"
	has "$(demo annotate -s shade_row --asm -M intel)" ",0x2c1b3c6d"
	cp "$programs/demo.c" .
	touch -d tomorrow demo.c
	run -0 demo annotate -s render --asm --all --source-dir .
	has "$output" "demo.c is newer than demo"
	has "$output" "shade_row(row, width"
	grep -qE '^ +[0-9.]+% .*call .*<shade_row' <<<"$output"
	grep -qE '↑ j[a-z]+ ' <<<"$output"
	touch -d 2001-01-01 demo.c
	same "$(demo annotate -s render --source-dir . 2>&1 >/dev/null)" ""
}

@test "each instruction has the samples that perf annotate gives it" {
	needs_recording
	gcc -O2 -g -static -nostdlib -fno-stack-protector -o demo "$programs/demo.c"
	record -F 4000 -o perf.data -- ./demo
	perf annotate -i perf.data --stdio -n --no-source >perf.txt # with -s, perf 6.1 drops a sample
	for name in partition shade_row; do
		sed -n "/<$name>:/,/Samples |/p" perf.txt |
			awk '$1 ~ /^[1-9][0-9]*$/ && $2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print "0x" $3, $1 }' >expected
		[ -s expected ]
		same "$(perfsym annotate --json -s $name | jq -r '.functions[0].instructions[] | select(.samples > 0) | "\(.address): \(.samples)"')" "$(cat expected)"
	done
}

@test "code of other architectures is disassembled" {
	for case in "aarch64-linux-gnu aarch64 ret" "arm-linux-gnueabihf armv7l bx"; do
		read -r target arch instruction <<<"$case"
		clang "--target=$target" -g -nostdlib -static -fuse-ld=lld -Wl,--image-base=0x10000,-z,max-page-size=4096,-z,separate-code \
			-o frames "$programs/frames.S"
		capture "arch='$arch'" <<-EOF
			c.mmap(7, 0x10000, 0x10000, "/frames")
			c.sample(7, symbols_of("frames")["in_leaf"] & ~1)
		EOF
		output=$(perfsym annotate --asm --all --symfs .)
		has "$output" "100.00%"
		has "$output" " $instruction"
	done
}

@test "annotate the corpus's aarch64 capture, and its bundle" {
	needs_corpus foreign
	tar -xf "$corpus/aarch64.tar.xz" --strip-components=1
	perfsym annotate --json --symfs sysroot captures/dwarf.data >direct.json
	jq -e '.functions[0] | .samples > 0 and .samples == (.instructions | map(.samples) | add) and
		any(.instructions[].text; test("^(sub|add)\\s+[xw][0-9]"))' direct.json
	perfsym archive -q --symfs sysroot -o bundle captures/dwarf.data
	perfsym annotate --json bundle | cmp - direct.json
}

# version FILE PADDING SAMPLES-IN-ONE SAMPLES-IN-TWO: each is another build.
version() {
	mkdir -p "$1.d"
	echo "void pad(void) { asm(\".skip $2\"); } void one(void) {} void two(void) {}" |
		gcc -xc -shared -nostdlib -Wl,--build-id -o "$1.d/app.so" -
	capture <<-EOF
		s = symbols_of("$1.d/app.so")
		c.mmap(7, 0x10000, 0x10000, "$PWD/$1.d/app.so", build_id="$(build_id_of "$1.d/app.so")")
		for name in ["one"] * $3 + ["two"] * $4:
		    c.sample(7, 0x10000 + s[name], period=10)
	EOF
	mv perf.data "$1"
}

@test "diff matches functions across builds, and knows noise" {
	version old 16 1000 1000
	version new 320 1010 2000
	rows='[.rows[] | [.symbol, .old_period, .new_period, .within_noise]]'
	same "$(perfsym diff --json old new | jq -c "$rows")" '[["two",10000,20000,false],["one",10000,10100,true]]'
	perfsym diff --json --normalize old new | jq -e '.rows[] | select(.symbol == "one") | .change == -4950 and (.within_noise | not)'
	perfsym diff old new -o out.svg
	has "$(grep '<title>two' out.svg)" 'class="slower'
	has "$(grep '<title>one' out.svg)" 'class="same'
}

@test "--fail-over fails on a regression, and not on noise or a gain" {
	version old 16 1000 1000
	version new 16 1000 2000
	version noisy 16 1040 1000
	run -4 perfsym diff --fail-over 10 old new
	perfsym diff --fail-over 60 old new
	perfsym diff --fail-over 10 new old
	perfsym diff --fail-over 1 old noisy
	run -2 perfsym diff old new new
	run -1 perfsym diff --fail-over 1 --comms nobody old new
	rm old.d/app.so
	run -0 perfsym diff --fail-over 10 old noisy
	has "$output" "went by the total alone"
}

@test "diff joins a compiler's copies and nothing else, and sees a total grow" {
	mkdir tmp
	for pid in 1 2; do
		copy=$([ $pid = 1 ] && echo constprop.0 || echo isra.3.cold)
		printf '%s\n' "1000 1 f.$copy" "1001 1 A.coldStart" "1002 1 A.coldPath" "1003 2 caller" >tmp/perf-$pid.map
		capture <<-EOF
			c.event("e", "IP TID PERIOD CALLCHAIN")
			c.mmap($pid, 0x1000, 0x1000, "//anon")
			for ip in [0x1000] * 1000 + [0x1001, 0x1002] * 500:
			    c.sample($pid, ip, chain=[CONTEXT_USER, ip] + [0x1004] * ($pid == 2 or ip == 0x1000))
		EOF
		mv perf.data $pid.data
	done
	same "$(perfsym diff --json --symfs . 1.data 2.data | jq -c '[.rows[] | [.symbol, .change]]')" \
		'[["A.coldPath",0],["A.coldStart",0],["caller",0],["f",0]]'
	run -4 perfsym diff --symfs . 1.data 2.data --fail-over 40
	has "$output" "caller grew by 50.0%"
}

@test "diff takes the event of the same name, and only perf maps for generated code" {
	capture <<<'c.event("cycles:u"), c.mmap(7, 0, 4096, "/tmp/perf-test/a"), c.sample(7, 1)'
	mv perf.data old.data
	capture <<-EOF
		events = [c.event(name, "IDENTIFIER IP TID TIME PERIOD") for name in ("cycles:k", "cycles:u")]
		c.mmap(7, 0, 4096, "/tmp/perf-test/b")
		for event, period in zip(events, (5, 9)):
		    c.sample(7, 1, event=event, period=period)
	EOF
	same "$(perfsym diff --json old.data perf.data | jq -c '[.rows[] | [.dso, .new_period]]')" '[["/tmp/perf-test/b",9],["/tmp/perf-test/a",0]]'
}

@test "-s NAME@plt means the PLT entry" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	at_symbols names "$(objdump -d names | sed -n 's/ <puts@plt>:$//p')"
	same "$(perfsym annotate --json -s puts@plt | jq -c '[.functions[].symbol, .warnings]')" '["puts@plt",[]]'
}
