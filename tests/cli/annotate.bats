#!/usr/bin/env bats
# Costs by line and instruction.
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

# bats test_tags=slow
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

@test "-s NAME@plt means the PLT entry" {
	needs_x86_64
	gcc -o names "$programs/names.c"
	at_symbols names "$(objdump -d names | sed -n 's/ <puts@plt>:$//p')"
	same "$(perfsym annotate --json -s puts@plt | jq -c '[.functions[].symbol, .warnings]')" '["puts@plt",[]]'
}
