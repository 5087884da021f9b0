#!/usr/bin/env bats
# Microsoft's symbol stores, in folders and on a server that each test starts on the loopback address.
load helpers

files=$BATS_TEST_DIRNAME/../../testdata/sysroot/tmp/perfsym-demo

teardown() {
	[ -z "${server-}" ] || kill "$server"
}

# Sets `place` to that of the PDB of ./app.exe in a store.
prepare() {
	cp "$files/tiny-pdb.exe" app.exe
	place=$(perfsym symbolize -v --debug-dir . app.exe 1000 2>&1 | grep -oE 'Tiny-PDB.pdb/[0-9A-F]{32}1/Tiny-PDB.pdb')
}

# put FILE PLACE
put() {
	mkdir -p "$(dirname "$2")"
	cp "$1" "$2"
}

# put_compressed FILE PLACE
put_compressed() {
	needs_tool gcab
	mkdir -p "$(dirname "$2")"
	gcab -czn "${2%?}_" "$1"
}

# Of the static function, which only debug information names.
name_of() {
	seq 4096 4200 | xargs printf '%x\n' | perfsym symbolize --json --no-inline app.exe "$@" |
		jq -rs 'map(.frames[0].symbol) - [null, "work", "start"] | .[0]'
}

# /MODE/PATH is ./store/PATH: as it is, cut with or without saying so, at 100 bytes a second, or a page.
serve() {
	mkdir -p store
	python3 -u - >requests 2>&1 3>&- <<-'EOF' &
		import http.server, os, time
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        _, mode, path = self.path.split("/", 2)
		        if mode == "refusing" or not os.path.isfile("store/" + path):
		            return self.send_error(403 if mode == "refusing" else 404)
		        body = b"<html>" if mode == "page" else open("store/" + path, "rb").read()
		        self.send_response(200)
		        self.send_header("Content-Type", "text/html" if mode == "page" else "application/octet-stream")
		        if mode != "ended":
		            self.send_header("Content-Length", len(body))
		        self.end_headers()
		        for at in range(0, len(body) - 100 * (mode in ("cut", "ended")), 10):
		            time.sleep(0.1 * (mode == "slow"))
		            self.wfile.write(body[at:at + 10])
		server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
		open("port", "w").write(str(server.server_port))
		server.serve_forever()
	EOF
	server=$!
	until_true test -s port
	url=http://127.0.0.1:$(<port)
	export no_proxy=127.0.0.1
}

cached() {
	find "${1-$HOME}" -type f -size +0 | wc -l
}

@test "a folder serves in any letter case, in two tiers, and compressed" {
	prepare
	mkdir empty
	same "$(name_of --symbol-server empty)" null
	put "$files/tiny-pdb.pdb" "plain/$place"
	put "$files/tiny-pdb.pdb" "small/${place,,}"
	put "$files/tiny-pdb.pdb" "tiers/Ti/$place" && touch tiers/index2.txt
	put_compressed "$files/tiny-pdb.pdb" "packed/$place"
	for store in plain small tiers packed; do
		same "$store $(name_of --symbol-server $store)" "$store grind"
	done
	same "$(_NT_SYMBOL_PATH="C:\\symbols;srv*$PWD/plain" name_of)" grind
	run -2 perfsym symbolize --symbol-server absent app.exe 1000
}

@test "a server is asked only if it is named, and only once" {
	prepare
	serve
	put "$files/tiny-pdb.pdb" "store/$place"
	same "$(name_of) $(grep -c GET requests || true)" "null 0"
	for _ in 1 2; do
		same "$(name_of --symbol-server "$url/good") $(grep -c GET requests)" "grind 1"
	done
	same "$(_NT_SYMBOL_PATH="srv*$PWD/downstream*$url/good" name_of)" grind
	cmp "downstream/$place" "$files/tiny-pdb.pdb"
}

@test "a compressed answer is unpacked" {
	prepare
	serve
	put_compressed "$files/tiny-pdb.pdb" "store/$place"
	same "$(name_of --symbol-server "$url/good") $(cached)" "grind 1"
	cmp "$HOME/.cache/perfsym-symbols/$place" "$files/tiny-pdb.pdb"
}

@test "slow, cut and wrong answers are named, are not kept, and do not cost the next server" {
	prepare
	serve
	put "$files/tiny-pdb.pdb" "store/$place"
	export DEBUGINFOD_TIMEOUT=1
	for pair in "slow:it is too slow" "cut:partial file" "ended:it answers with another file" \
		"page:it answers with a web page" "refusing:it refuses (HTTP status 403)"; do
		export XDG_CACHE_HOME=$PWD/cache-${pair%%:*}
		run -0 --separate-stderr perfsym symbolize --symbol-server "$url/${pair%%:*}" app.exe 1000
		has "$stderr" "symbol server: $url/${pair%%:*}: "
		has "$stderr" "${pair#*:}"
		same "$(cached "$XDG_CACHE_HOME")" 0
		same "$(name_of --symbol-server "$url/${pair%%:*}" --symbol-server "$url/good")" grind
	done
	export XDG_CACHE_HOME=$PWD/cache
	python3 -c "from pdbfile import *
p = Pdb('app.exe')
p.identity, p.modules = bytes(20), [procedure('of_another_build', 0, 64)]
p.write('store/$place')"
	same "$(name_of --symbol-server "$url/good") $(cached cache)" "null 0"
}

# build_pe OUTPUT [FLAG...]: sets `key` to that of the result.
build_pe() {
	needs_tool x86_64-w64-mingw32-gcc-win32
	SOURCE_DATE_EPOCH=1700000000 x86_64-w64-mingw32-gcc-win32 -O1 -g -nostdlib -Wl,-e,start -o "$@" "$programs/windows/tiny.c"
	key=$(python3 -c 'import struct, sys
data = open(sys.argv[1], "rb").read()
header = struct.unpack_from("<I", data, 0x3c)[0]
print("%08X%x" % struct.unpack_from("<I68xI", data, header + 8))' "$1")
}

@test "a stripped PE gets its unstripped twin by its key, and no other build" {
	serve
	build_pe other.exe -Dgrind=of_another_build -O2
	build_pe full.exe
	build_pe app.exe -s
	put other.exe "store/app.exe/$key/app.exe"
	same "$(name_of --symbol-server "$url/good") $(name_of --symbol-server store)" "null null"
	put full.exe "store/app.exe/$key/app.exe"
	same "$(name_of --symbol-server "$url/good")" grind
}

@test "a PE that is missing is taken from a folder, if only one there has its size" {
	build_pe full.exe
	put full.exe "store/app.exe/$key/app.exe"
	put full.exe "store/app.exe/${key::8}50000/app.exe"
	capture <<-EOF
		c.mmap(7, 0x10000000, 0x${key:8}, "//anon")
		c.mmap(7, 0x10000000, 0x1000, "/gone/app.exe")
		c.sample(7, 0x10001000)
	EOF
	same "$(samples '.frames[0].symbol' --symbol-server store)" grind
	put full.exe "store/app.exe/11111111${key:8}/app.exe"
	same "$(samples '.frames[0].symbol' --symbol-server store)" null
}
