#!/usr/bin/env bats
# Choosing and shaping stacks, and the callers and callees of a function.
load helpers

# stacks STACK...: a capture with one sample for each, such as main,a,b. A perf map names them.
stacks() {
	python3 - "$@" <<-'EOF'
		import sys
		from perfdata import *
		stacks = [stack.split(",")[::-1] for stack in sys.argv[1:]]
		starts = {name: 0x10000 + 256 * n for n, name in enumerate(sorted(set(sum(stacks, []))))}
		with open("perf-7.map", "w") as file:
		    file.writelines(f"{start:x} 100 {name}\n" for name, start in starts.items())
		c = Capture()
		c.event("cpu-clock", "IP TID TIME PERIOD CALLCHAIN")
		c.comm(7, "app")
		c.mmap(7, 0x10000, 0x10000, "//anon")
		for stack in stacks:
		    chain = [starts[name] + 9 for name in stack]
		    c.sample(7, chain[0], chain=[CONTEXT_USER, *chain])
		c.write()
	EOF
}

show() {
	perfsym "$@" --debug-dir . --no-repair
}

folded() {
	show export --format folded "$@" | sed 's/^app;//' | paste -sd ' '
}

# bats test_tags=slow
@test "each filter equals its definition on a program whose stacks are known" {
	needs_recording
	make_tree
	gcc -O2 -g -pthread -o tree main.c part.c
	rounds=60 record_tree
	python3 "$root/tests/cli/check_filters.py" tree.json
}

@test "filters go by the outermost match, and a stack without frames is [hidden]" {
	stacks main,x,y,x,z main,y w
	same "$(folded --show-from '^x')" "x;y;x;z 1"
	same "$(folded --prune-from '^x')" "main;x 1 main;y 1 w 1"
	same "$(folded --hide '^[xw]')" "[hidden] 1 main;y 1 main;y;z 1"
	same "$(folded --show '^x' --show '^z')" "[hidden] 2 x;x;z 1"
	same "$(folded --focus '^y' --focus '^z')" "main;x;y;x;z 1"
	same "$(folded --ignore '^z' --ignore '^w')" "main;y 1"
	has "$(show script --hide .)" "0 [hidden] ([hidden])"
	same "$(show script -G -F ip,sym --hide '^z' --focus '^x' | xargs | cut -d' ' -f2)" x
}

@test "every command that reads stacks takes the filters" {
	stacks main,x main,x main,y
	same "$(show doctor --json --focus '^x' --hide main | jq .samples)" 2
	same "$(show diff --json --ignore '^x' perf.data perf.data | jq .new_samples)" 1
	same "$(show annotate --json --hide '^x' -s main | jq '.functions[0].samples')" 2
	same "$(show export --format speedscope --focus '^y' | jq '.profiles[0].samples | length')" 1
	show export --format perf --focus '^x' -o less.data
	same "$(folded less.data)" "main;x 2"
	run -2 show export --format perf --hide x -o less.data
	has "$output" "only --focus and --ignore"
}

@test "percentages are of the chosen samples, or of all" {
	stacks main,x main,y main,y main,y
	has "$(show report --focus '^x')" "100.00%  100.00%  app"
	has "$(show report --focus '^x' --percentage absolute)" " 25.00%   25.00%  app"
	has "$(show report -S x --percentage absolute)" " 25.00%   25.00%  app"
	has "$(show annotate -S x --percentage absolute)" "25.00% of all"
	same "$(show report --json -S x --percentage absolute | jq -c '.events[0] | [.samples, .unfiltered_samples]')" "[1,4]"
}

@test "--peek shows a function between its callers and its callees" {
	stacks main,x,hot main,x,hot,leaf main,y,hot,hot main,x,hot,x,hot
	same "$(show report --json --peek '^hot' | jq -c '.events[0].peek[] | [.symbol, .self_samples, (.callers, .callees | map([.symbol, .samples]))]')" \
		'["hot",3,[["x",3],["y",1]],[["leaf",1],["x",1]]]'
	same "$(show report --peek '^leaf' | sed -n 3,5p)" "   Self    Total          Image       Symbol
          25.00%  caller  perf-7.map  hot
 25.00%   25.00%          perf-7.map  leaf"
}

@test "a filter that matches nothing is named, with what is near it" {
	stacks main,parse_line
	has "$(show report --focus prase_line 2>&1)" "--focus 'prase_line' matches no frame; near it are parse_line"
	has "$(show script --hide prase_line 2>&1)" "--hide 'prase_line' matches no frame; near it are parse_line"
	has "$(show report --peek prase_line 2>&1)" "--peek 'prase_line' matches no frame; near it are parse_line"
	has "$(show report -S parse_line,mian 2>&1)" "--symbols 'mian' matches no sample; near it are main"
	has "$(show report -c apq 2>&1)" "--comms 'apq' matches no sample; near it are app"
	has "$(show report -d perf-8.map 2>&1)" "near it are perf-7.map"
	has "$(show report --pid 7,8 2>&1)" "--pid 8 matches no sample"
	has "$(show report --time 500,600 2>&1)" "--time matches no sample; they lie from "
	lacks "$(show report --focus parse --ignore main -c app 2>&1)" warning
}

@test "a bad pattern gets its reason, unless it is a name" {
	stacks 'main,operator[]' main 'f()' fill
	same "$(folded --focus 'f()')" "f() 1"
	run -2 show report --focus 'a('
	has "$output" "--focus: 'a(' is no regular expression: Unmatched"
	run -2 show report --focus '[z-a]'
	has "$output" "no regular expression: Invalid range"
	same "$(folded --focus 'operator[]')" "main;operator[] 1"
	run -2 show report --pe x
	has "$output" "'--pe' is ambiguous: it may be --peek, --percent-limit, --pe-image, --perf-map, --percentage"
}

@test "mutual recursion folds in a tree, and the limit changes no figure" {
	stacks main,even,odd,even,odd,even,odd main,even,odd,even,odd,leaf main,even,odd,even main,other
	tree() { show report --json --sort symbol -g "$@" | jq -c '[.events[0].tree[] | [.depth, .symbol, .self_samples, .total_samples]]'; }
	same "$(tree)" '[[0,"main",0,4],[1,"even",1,3],[2,"odd",1,2],[3,"leaf",1,1],[1,"other",1,1]]'
	same "$(tree --percent-limit 50)" '[[0,"main",0,4],[1,"even",1,3],[2,"odd",1,2]]'
}
