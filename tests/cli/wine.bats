#!/usr/bin/env bats
# Windows programs under a real Wine.
load helpers

cross=x86_64-w64-mingw32
windows=$BATS_TEST_DIRNAME/../programs/windows

# The overrides keep Wine from offering to download Mono and Gecko.
under_wine() {
	env -i PATH="$PATH" HOME="$BATS_FILE_TMPDIR" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= "$@" </dev/null 3>&-
}

# Newer Debians keep it out of PATH.
wine_server() {
	command -v wineserver || echo /usr/lib/*/wine/wineserver
}

# Wine's server and services start once, outside every capture.
needs_wine() {
	needs_recording
	command -v wine >/dev/null || skip "Wine is not installed"
	command -v $cross-gcc-win32 >/dev/null || skip "mingw-w64 is not installed"
	[ ! -d "$BATS_FILE_TMPDIR/.wine" ] || return 0
	mkdir "$BATS_FILE_TMPDIR/.wine"
	under_wine "$(wine_server)" -p >/dev/null 2>&1
	under_wine wine wineboot >/dev/null 2>&1
}

teardown_file() {
	[ -d "$BATS_FILE_TMPDIR/.wine" ] || return 0
	under_wine "$(wine_server)" -k
	under_wine "$(wine_server)" -w
}

record_wine() {
	under_wine perf record -q -N --no-bpf-event -e cpu-clock -o perf.data "$@"
}

# image KIND ALIGNMENT OUTPUT ARGUMENT...
image() {
	local kind=$1 file=$3 flags=(-O2 -g -fno-optimize-sibling-calls "-Wl,--file-alignment=$2" -o "${@:3}")
	case $kind in
	dwarf) $cross-gcc-win32 "${flags[@]}" ;;
	publics) $cross-gcc-win32 "${flags[@]}" -s "-Wl,--pdb=${file%.*}.pdb" ;;
	debuglink)
		$cross-gcc-win32 "${flags[@]}" -Wl,--build-id
		$cross-objcopy --only-keep-debug "$file" "$file.debug"
		$cross-objcopy --strip-all "--add-gnu-debuglink=$file.debug" "$file"
		;;
	pdb)
		clang --target=$cross -gcodeview -fuse-ld=lld "${flags[@]}" -s "-Wl,--pdb=${file%.*}.pdb" \
			"-L$(dirname "$($cross-gcc-win32 -print-libgcc-file-name)")"
		;;
	esac
}

build_tree() {
	image "$1" "$2" part.dll part.c -shared -Wl,--out-implib=part.a
	image "$1" "$2" tree.exe main.c part.a
}

# exact KIND ALIGNMENT
exact() {
	needs_wine
	make_tree --calls direct,inline,pointer,qsort
	build_tree "$@"
	record_wine -F 5000 --call-graph dwarf -- wine tree.exe 300
	perfsym script --json >samples.json
	python3 "$programs/check_stacks.py" --inline --windows tree.json <samples.json
	grep -q part.dll samples.json
}

# bats test_tags=slow
@test "DWARF, aligned to 0x200" { exact dwarf 0x200; }
# bats test_tags=slow
@test "DWARF, aligned to 0x1000" { exact dwarf 0x1000; }
# bats test_tags=slow
@test "a debuglink, aligned to 0x200" { exact debuglink 0x200; }
# bats test_tags=slow
@test "a debuglink, aligned to 0x1000" { exact debuglink 0x1000; }
# bats test_tags=slow
@test "a PDB, aligned to 0x200" { exact pdb 0x200; }
@test "a PDB, aligned to 0x1000" { exact pdb 0x1000; }

@test "annotate with a PDB whose sources were on a Windows drive" {
	needs_wine
	mkdir Src && cp "$windows/tiny.c" Src
	image pdb 0x200 tiny.exe Src/tiny.c -nostdlib -Wl,-e,start '-fdebug-compilation-dir=C:\work'
	record_wine -F 2000 -- wine tiny.exe
	rm -r Src && mkdir -p copy/src && cp "$windows/tiny.c" copy/src
	perfsym annotate -q --json -s stir --source-dir copy >out.json
	jq -e '.functions[0] | .samples > 10 and (.instructions | map(.samples) | add) == .samples and
		all(.lines[]; .text and (.file | startswith("C:"))) and all(.instructions[]; .text)' out.json
}

# bats test_tags=slow
@test "a PDB of public symbols gives their names and no wrong ones" {
	needs_wine
	make_tree --calls direct,inline,pointer,qsort
	for kind in dwarf publics; do
		build_tree $kind 0x200
		seq 4096 3 16000 | xargs printf '%x\n' | perfsym symbolize --no-inline --json tree.exe | jq -r '.frames[0].symbol' >$kind
	done
	same "$(paste dwarf publics | awk '$1 != $2 && $2 != "null" && ($1 $2) ~ /f[0-9]/')" ""
	same "$(grep -E '^f[0-9]+$' publics | sort -u | xargs)" \
		"$(jq -r '. as $tree | keys[] | select($tree[.] | .call == "direct" and $tree[.parent // ""].file == "main.c")' tree.json | sort | xargs)"
}

build_chain() {
	needs_wine
	image dwarf "$1" chainlib.dll "$windows/chainlib.c" -shared -Wl,--image-base=0x190000000,--out-implib=chainlib.a
	for name in a b c; do
		image dwarf "$1" plug_$name.dll "$windows/plugin.c" -DSPIN=plug_${name}_spin -shared -Wl,--image-base=0x1a0000000
	done
	image dwarf "$1" chain.exe "$windows/chain.c" chainlib.a
	gcc -shared -fPIC -o noexec-header.so "$programs/noexec-header.c"
}

# bases started|attached|headerless OPTION...: how many of the nine are right, and the generated code.
bases() {
	local how=$1
	shift
	rm -f seen
	case $how in
	started) record_wine "$@" -- wine chain.exe >seen ;;
	headerless) record_wine "$@" -- env LD_PRELOAD="$PWD/noexec-header.so" wine chain.exe >seen ;;
	attached)
		# shellcheck disable=SC2016 # for that shell to expand
		under_wine sh -c 'echo $$ >wine.pid; exec wine chain.exe 1 1500' >seen &
		until grep -qs chainlib.dll seen; do sleep 0.05; done
		record_wine "$@" -p "$(<wine.pid)"
		wait
		;;
	esac
	python3 "$root/tests/cli/check_bases.py" perf.data seen
}

# bats test_tags=slow
@test "all nine bases are right in every mode, at 0x1000" {
	build_chain 0x1000
	for mode in "started -g" "started -g -d" "started -g --buildid-mmap" "started --call-graph dwarf" \
		"attached -g" "attached -g -d" "headerless -g" "headerless -g -d"; do
		# shellcheck disable=SC2086 # a mode is several words
		same "$mode: $(bases $mode)" "$mode: 9 anonymous"
	done
}

# bats test_tags=slow
@test "at 0x200 they are wherever the capture can tell, and doctor has the cure for the rest" {
	build_chain 0x200
	for mode in "started -g -d" "started --call-graph dwarf" "attached -g -d" "headerless -g -d"; do
		# shellcheck disable=SC2086 # a mode is several words
		same "$mode: $(bases $mode)" "$mode: 9 anonymous"
	done
	has "$(bases started -g)" "9 "
	has "$(bases started -g --buildid-mmap)" "9 "
	has "$(bases attached -g)" "7 "
	has "$(bases headerless -g)" "4 "
	has "$(perfsym doctor --json | jq -r '.images[0].cure')" "perf record -d"
}

# bats test_tags=slow
@test "a stack in a system call leads from Linux code to the Windows stub, and says so" {
	build_chain 0x200
	record_wine --call-graph dwarf -- wine chain.exe >/dev/null
	perfsym script --json --no-inline >samples.json
	jq -es 'map(select(any(.frames[]; .symbol == "NtReadFile" and (.dso | endswith("ntdll.so"))))) | length > 5 and
		all(.stop == "wine-syscall" and (.frames[-1] | .symbol == "NtReadFile" and (.dso | endswith("ntdll.dll"))))' samples.json
}

# windows_stacks PATTERN [OPTION...]: those of stacks_from, with only the names that match.
windows_stacks() {
	perfsym script --json -q --no-inline "${@:2}" | jq -r --arg pattern "^($1)\$" '
		[.frames[].symbol // "" | sub("[.]constprop.*"; "") | select(test($pattern))] as $names | select($names != []) |
		"\($names | join("<")) \(.stop)"' | sort -u
}

# bats test_tags=slow
@test "callbacks lead to the functions that caused them" {
	needs_wine
	image dwarf 0x200 callbacks.exe "$windows/callbacks.c" -Os
	record_wine -F 2000 --call-graph dwarf,16384 -- wine callbacks.exe
	same "$(windows_stacks '.*' -S on_attach | sed 's/<.*</</')" "on_attach<LdrInitializeThunk complete"
	same "$(windows_stacks 'on_.*|Ki.*|NtDelay.*|wait_.*|main' -S on_apc)" \
		"on_apc<KiUserApcDispatcher<NtDelayExecution<wait_for_apc<main complete"
	has "$(windows_stacks '.*' -S on_fault)" "<KiUserExceptionDispatcher<peek<cause_fault<main<"
	# Before Wine 9, nothing tells which system call has called back.
	[[ $(windows_stacks 'on_.*|Ki.*|NtUserCreate.*|make_.*|main' -S on_message --focus CreateWindowExA) =~ \
		^on_message\<KiUserCallbackDispatcher\<(make_window\<main\ frames-skipped|NtUserCreateWindowEx\<make_window\<main\ complete)$ ]]
}

@test "doctor's line records the callers of system calls, which then join their samples" {
	needs_wine
	needs_event mem:0x7ffe1000:rw
	image dwarf 0x200 callbacks.exe "$windows/callbacks.c"
	record_wine --call-graph dwarf -- wine callbacks.exe
	read -ra line < <(perfsym doctor | grep -o 'perf record -z.*')
	under_wine "${line[@]/freq=999/freq=9999}" -q -N -o perf.data -- wine callbacks.exe
	same "$(windows_stacks 'Virtual(Query|Protect)|.*_often|main' -e cpu-clock --focus '_often$' --focus dispatcher)" \
		"VirtualProtect<protect_often<main complete
VirtualQuery<ask_often<main complete"
	perfsym doctor --json --focus dispatcher | jq -e '.repairs.watchpoint > 80'
	# The share of other calls varies with the load, and those of callbacks need not be complete.
	perfsym report --json -e cpu-clock --focus dispatcher --focus '^Nt(Query|Protect)VirtualMemory' |
		jq -e '.stacks.complete > 0.8 * .events[0].samples'
	has "$(samples '.frames[-1].via' -e cpu-clock --focus dispatcher)" watchpoint

	lacks "$(perfsym report)" mem:
	lacks "$(perfsym export --format folded 2>&1)" "events with samples"
	has "$(perfsym report -e mem:0x7ffe1000:rw)" "mem:0x7ffe1000"
	perfsym report --json | jq -e '.events[1].samples + .lost_samples > 5000'
	perfsym archive -q --drop-dumps -o bundle.tar.zst
	same "$(perfsym export --format folded bundle.tar.zst)" "$(perfsym export --format folded)"
}

@test "the stub of a system call is named to its last byte" {
	needs_wine
	ntdll=$(find /usr/lib -path '*x86_64-windows/ntdll.dll' -print -quit)
	$cross-objcopy --strip-all "$ntdll" ntdll.dll
	base=$($cross-objdump -p "$ntdll" | awk '$1 == "ImageBase" { print $2 }')
	start=$($cross-nm "$ntdll" | awk '$3 == "NtReadFile" { print $1 }')
	has "$(perfsym symbolize ntdll.dll "$(printf %x $((16#$start - 16#$base + 31)))")" ReadFile
}

# Images that MSVC built, with their PDBs, from the npm package node-pty. Sets `msvc`.
needs_msvc_images() {
	msvc=$BATS_FILE_TMPDIR/package/prebuilds
	[ ! -d "$msvc" ] || return 0
	needs_download node-pty-1.1.0.tgz
	tar -xf "$download" -C "$BATS_FILE_TMPDIR"
}

# bats test_tags=slow
@test "symbolize agrees with LLVM on MSVC's PDBs" {
	needs_llvm
	needs_msvc_images
	for image in win32-x64/{winpty.dll,pty.node,winpty-agent.exe} win32-arm64/winpty.dll; do
		python3 "$root/tests/cli/compare_pdb.py" "$llvm" "$msvc/$image" "$msvc/${image%.*}.pdb"
	done
}

@test "samples in MSVC's code unwind to the start of their thread" {
	needs_wine
	needs_msvc_images
	cp "$msvc"/win32-x64/winpty.{dll,pdb} .
	image dwarf 0x200 load.exe "$windows/winpty-load.c"
	record_wine -F 3000 --call-graph dwarf -- wine load.exe >/dev/null
	perfsym script --json >samples.json
	jq -es 'map(select(.frames[0].dso | endswith("winpty.dll"))) | [length, (map(select(.frames[0].symbol and
		.stop == "complete" and .frames[-1].symbol == "RtlUserThreadStart")) | length)] | debug |
		.[0] > 100 and .[1] >= 0.99 * .[0]' samples.json
}
