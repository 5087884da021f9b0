#!/usr/bin/env bats
# Source text is shown only where it is what was compiled.
load helpers

# The text of the line that has the sample, or null.
text() {
	perfsym annotate --json -q "$@" | jq -r '.functions[0].lines[] | select(.samples > 0) | .text' | xargs
}

compiled="sink += i;"

# build COMPILER [FLAG...]: work/app from work/spin.c, and a capture of it on this machine.
build() {
	needs_x86_64
	mkdir -p work && cp "$programs/spin.c" work
	(cd work && "$@" -O1 -no-pie -Wl,--build-id -o app spin.c)
	address=$(objdump -dl work/app | awk '/spin.c:13/ && !found++ { getline; print $1 }' | tr -d :)
	at_symbols work/app "$address"
}

edit() {
	sed -i '1i /* a line that was added later */' "$1"
}

@test "without a checksum, a source that is newer than the binary is left out, unless --source-dir has it" {
	build gcc -g
	same "$(text)" "$compiled"
	touch -d '+1 minute' work/spin.c
	same "$(text)" null
	run -0 perfsym annotate
	has "$output" "spin.c is left out: it is newer than the binary"
	has "$output" " 13"
	same "$(text --source-dir work)" "$compiled"
	same "$(perfsym symbolize --json --source work/app "$address" 2>/dev/null | jq .frames[0].text)" null
	perfsym archive -q --sources
	lacks "$(tar -tf perf.data.tar.zst)" spin.c
}

@test "a checksum outweighs times and the user's word, whatever the line ends" {
	for flags in "-gdwarf-5" "-gdwarf-5 -gsplit-dwarf" "-gdwarf-5 -gdwarf64"; do
		# shellcheck disable=SC2086 # a list of flags
		build clang $flags
		touch -d '+1 minute' work/spin.c
		same "$(text)" "$compiled"
		sed -i 's/$/\r/' work/spin.c
		same "$(text)" "$compiled"
		edit work/spin.c
		touch -d '-1 hour' work/spin.c
		same "$(text) $(text --source-dir work)" "null null"
		has "$(perfsym annotate 2>&1)" "its checksum differs"
		same "$(text --source-dir work --source-dir "$programs")" "$compiled"
	done
}

@test "a PDB's checksum is heeded too" {
	needs_x86_64
	cp "$programs/windows/tiny.c" .
	clang --target=x86_64-w64-mingw32 -O2 -g -gcodeview -nostdlib -fuse-ld=lld -Wl,-e,start,--pdb=tiny.pdb -s -o tiny.exe tiny.c
	touch -d '+1 minute' tiny.c
	same "$(perfsym symbolize --json --source tiny.exe 1000 | jq '.frames[0].text != null')" true
	edit tiny.c
	has "$(perfsym symbolize --source --source-dir . tiny.exe 1000 2>&1)" "its checksum differs"
}

@test "a relative path leads to the binary's folder, not to that of another project" {
	build gcc -g -ffile-prefix-map="$PWD/work"=.
	seq 99 >spin.c
	touch -d '-1 hour' spin.c
	same "$(text)" "$compiled"
	rm work/spin.c
	same "$(text)" null
}

@test "a capture from elsewhere gets no file of this machine by its path alone" {
	build gcc -g
	perfsym archive -q -o received.tar.zst
	capture <<-EOF
		c.mmap(7, 0x401000, 0x1000, "/opt/app", offset=0x1000, build_id="$(build_id_of work/app)")
		c.sample(7, 0x$address)
	EOF
	same "$(text received.tar.zst) $(text --debug-dir work)" "null null"
	same "$(text received.tar.zst --source-dir work)" "$compiled"
	perfsym archive -q --sources -o again.tar.zst received.tar.zst
	lacks "$(tar -tf again.tar.zst)" spin.c

	build clang -gdwarf-5
	perfsym archive -q -o checked.tar.zst
	same "$(text checked.tar.zst)" "$compiled"
}

@test "two binaries that give one name to different sources each keep their own, in a bundle too" {
	needs_x86_64
	for name in one two; do
		mkdir $name
		echo "int $name(void) { return 0; } int main(void) { return $name(); }" >$name/main.c
		(cd $name && gcc -g -no-pie -ffile-prefix-map="$PWD"=. -o app main.c)
	done
	capture <<-EOF
		import os
		for pid, name in (7, "one"), (8, "two"):
		    c.mmap(pid, 0x401000, 0x1000, f"$PWD/{name}/app", offset=0x1000, inode=os.stat(f"{name}/app").st_ino)
		    c.sample(pid, symbols_of(f"{name}/app")[name])
	EOF
	perfsym archive -q --sources
	for input in perf.data perf.data.tar.zst; do
		same "$(perfsym annotate --json $input | jq -r '.functions[] | .symbol, .lines[0].text[:7]' | xargs)" "one int one two int two"
	done
}

@test "an older text that is moved into place after the recording is left out" {
	build gcc -g
	cp work/spin.c older.c && edit older.c && touch -d '-1 hour' older.c
	sleep 0.1
	mv older.c work/spin.c
	same "$(text)" null
}

@test "a source in its own place goes before a namesake under --source-dir" {
	build gcc -g
	mkdir other && cp work/spin.c other && edit other/spin.c
	same "$(text --source-dir other)" "$compiled"
}
