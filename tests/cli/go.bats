#!/usr/bin/env bats
# Go programs, by the table of functions that stripping leaves in them.
load helpers

# build_go OUTPUT [FLAG...]
build_go() {
	needs_tool go
	GOCACHE=$BATS_FILE_TMPDIR/cache GOFLAGS='' GOTOOLCHAIN=local CGO_ENABLED=0 \
		go build -o "$1" "${@:2}" "$programs/goroutines.go"
}

# Without its symbols and DWARF, it must give the frames that LLVM reads from those.
agrees_with_dwarf() {
	needs_llvm
	build_go full -ldflags=-compressdwarf=false "$@"
	"llvm-objcopy$llvm" "${stripping---strip-all-gnu}" full stripped
	"llvm-nm$llvm" -S full | awk '$4 ~ /^(main\.|runtime\.(m|gc))/ && $3 ~ /[Tt]/' |
		while read -r start size _; do
			for ((at = 0; at < 16#$size - 32; at += 44)); do printf '0x%x\n' $((16#$start + at)); done
		done >addresses
	perfsym symbolize --json stripped <addresses | jq -c '[.frames[] | [.symbol, .file, .line]]' >ours
	"llvm-symbolizer$llvm" --output-style=JSON --obj=full <addresses |
		jq -c '[.Symbol[] | [(.FunctionName | sub("\\.abi0$"; "")), .FileName, .Line]]' >theirs
	paste ours theirs | awk -F'\t' '$1 != $2 && bad++ < 3; END { print bad " of " NR " differ"; exit NR < 1000 || bad > NR / 50 }'
	grep -q 'main.mix".*main.mixTwice".*main.descend"' ours
}

@test "names, lines and inline frames" { agrees_with_dwarf; }
@test "the same without section headers" { stripping=--strip-sections agrees_with_dwarf; }
# bats test_tags=slow
@test "the same, position-independent" { agrees_with_dwarf -buildmode=pie; }
# bats test_tags=slow
@test "the same on aarch64" { GOARCH=arm64 agrees_with_dwarf; }

# bats test_tags=slow
@test "a Windows program has the same frames by its compressed DWARF and by its table" {
	GOOS=windows build_go full.exe
	GOOS=windows build_go stripped.exe -ldflags='-s -w'
	go tool nm full.exe | awk '$3 == "main.descend" { print $1 }' >start
	base=$(objdump -p full.exe | awk '$1 == "ImageBase" { print $2 }')
	for ((at = 0; at < 80; at++)); do printf '%x\n' $((16#$(<start) - 16#$base + at)); done >addresses
	perfsym symbolize stripped.exe <addresses >by-table
	grep -q 'inlined into main.mixTwice' by-table
	sed 's/ Go buildinf:/ No buildinf:/' full.exe >dwarf-only.exe
	perfsym symbolize dwarf-only.exe <addresses | cmp - by-table
}

# record_go OPTION...
record_go() {
	needs_recording
	build_go app -ldflags='-s -w'
	record -F 2000 -m 512K "$@" -- ./app
}

# bats test_tags=slow
@test "dumps are unwound, and only a stack that reaches goexit is whole" {
	record_go --call-graph dwarf
	perfsym script --json --no-inline >samples.json
	jq -es 'map(select(.frames[0].symbol == "main.descend")) | length > 100 and
		all(.stop == "complete" and .frames[-1].symbol == "runtime.goexit" and any(.frames[]; .symbol == "main.work" and .via == "go"))' samples.json
	jq -es 'map(select(.frames[-1].symbol == "runtime.systemstack")) | length > 0 and all(.stop == "stack-switch")' samples.json
}

@test "so are chains judged" {
	record_go -g
	perfsym script --json --no-inline |
		jq -es 'map(select(.frames[0].symbol == "main.descend")) | length > 100 and all(.stop == "complete")'
}
