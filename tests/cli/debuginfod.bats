#!/usr/bin/env bats
# Downloads, from servers that each test starts on the loopback address.
load helpers

teardown() {
	for pid in ${server-} ${other_server-}; do
		kill "$pid"
	done
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# A capture of ./app, which then is only in served/. It also maps a library that has no samples.
prepare() {
	needs_x86_64
	mkdir served
	cp "$programs/names.c" served
	gcc -g -Wl,--build-id -o served/app "$PWD/served/names.c"
	id=$(build_id_of served/app)
	capture <<-EOF
		c.mmap(7, 0x1000, 0x1000, "$PWD/app", offset=0x1000, build_id="$id")
		c.mmap(7, 0x5000, 0x1000, "/untouched.so", build_id="0123456789abcdef")
		c.mmap(7, 0x9000, 0x1000, "/unserved.so", build_id="fedcba9876543210")
		c.sample(7, symbols_of("served/app")["main"])
		c.sample(7, 0x9000)
	EOF
	port=$(free_port)
	url=http://127.0.0.1:$port
	export no_proxy=127.0.0.1
}

fetch() {
	python3 -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)' "$url/$1"
}

serve() {
	command -v debuginfod >/dev/null || skip "debuginfod is not installed"
	debuginfod -v -d :memory: -p "$port" -F served >requests 2>&1 3>&- &
	server=$!
	until_true fetch "buildid/$id/debuginfo"
	export DEBUGINFOD_URLS=$url
}

@test "a real server gives executables, debug files and sources, and is asked only for what is needed" {
	prepare
	serve
	same "$(samples '.frames[0].symbol' --no-debuginfod)" "null null"
	same "$(DEBUGINFOD_URLS='' samples '.frames[0].symbol')" "null null"
	run -0 --separate-stderr perfsym script --json
	same "$(jq -r '.frames[0].symbol' <<<"$output" | xargs)" "main null"
	same "$stderr" ""
	grep -q "$id/executable" requests
	grep -q fedcba9876543210 requests
	run -1 grep 0123456789abcdef requests

	strip -o app served/app
	has "$(samples '.frames[0].file')" served/names.c
	has "$(perfsym doctor --json | jq -r '.images[].debug_file')" "$id/debuginfo"
}

@test "a real server gives a source that is not here" {
	prepare
	serve
	address=$(nm served/app | awk '$3 == "main" { print $1 }')
	cp served/app . && touch -d '-1 hour' app # so that the source here is too new
	has "$(perfsym symbolize --source app "$address")" "    {"
	rm served/names.c
	has "$(DEBUGINFOD_URLS=http://127.0.0.1:$(free_port) perfsym symbolize --source app "$address")" "    {"
}

@test "a server that is down costs one warning" {
	prepare
	DEBUGINFOD_URLS=$url run -0 --separate-stderr perfsym report
	same "$stderr" "perfsym: warning: debuginfod: $url: Connection refused"
	has "$output" "[app]"
}

@test "a server that says nothing is waited for once, with progress" {
	prepare
	python3 -u - "$port" >connections 3>&- <<-EOF &
		import socket, sys
		server, kept = socket.create_server(("127.0.0.1", int(sys.argv[1]))), []
		print("listening")
		while True:
		    kept.append(server.accept())
		    print("connection")
	EOF
	server=$!
	until_true grep listening connections
	run -0 env DEBUGINFOD_URLS="$url" DEBUGINFOD_TIMEOUT=2 TERM=xterm \
		script -qec "perfsym report -j1 --no-pager" /dev/null </dev/null
	has "$output" "perfsym: downloading for"
	has "$output" "debuginfod: $url: no answer in time"
	same "$(grep -c connection connections)" 1
}

@test "the path of a source goes only to a server that has the build" {
	prepare
	serve
	other_port=$(free_port)
	mkdir empty
	python3 -u -m http.server -b 127.0.0.1 -d empty "$other_port" >/dev/null 2>other-requests 3>&- &
	other_server=$!
	until_true python3 -c "import socket; socket.create_connection(('127.0.0.1', $other_port))"
	address=$(nm served/app | awk '$3 == "main" { print $1 }')
	touch -r served/names.c indexed # the server gives a source only while it has this time
	touch -d '+1 minute' served/names.c # so that only a server's copy is shown

	DEBUGINFOD_URLS=http://127.0.0.1:$other_port perfsym symbolize --source served/app "$address"
	touch -r indexed served/names.c
	mkdir moved && cp served/app moved && touch -d '-1 hour' moved/app
	has "$(DEBUGINFOD_URLS="http://127.0.0.1:$other_port $url" perfsym symbolize --source moved/app "$address")" "    {"
	has "$(cat other-requests)" "$id/debuginfo"
	# The client's cache has the build now, which says nothing about the next server.
	strip -o moved/app served/app
	DEBUGINFOD_URLS=$url perfsym symbolize moved/app "$address"
	DEBUGINFOD_URLS=http://127.0.0.1:$other_port perfsym symbolize --source moved/app "$address"
	lacks "$(cat other-requests)" names.c
}

# mock_server: /MODE/buildid/… answers with that status, with a page to log in, or never. Only
# /good serves ./served/app.
mock_server() {
	python3 -u - "$port" "$id" >requests 2>&1 3>&- <<-'EOF' &
		import http.server, sys, time
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        mode = self.path.split("/")[1]
		        time.sleep(60 * (mode == "silent"))
		        is_served = mode == "good" and sys.argv[2] in self.path
		        self.send_response(int(mode) if mode.isdigit() else 200 if is_served or mode == "page" else 404)
		        self.send_header("Content-Type", "text/html" if mode == "page" else "application/octet-stream")
		        self.end_headers()
		        self.wfile.write(open("served/app", "rb").read() if is_served else b"<html>Log in</html>")
		server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
		print("listening")
		server.serve_forever()
	EOF
	server=$!
	until_true grep listening requests
}

@test "a server's trouble is named, and costs neither the next server nor the cache" {
	prepare
	mock_server
	export DEBUGINFOD_TIMEOUT=1
	for pair in "401:it refuses (HTTP status 401)" "503:it fails (HTTP status 503)" "silent:no answer in time" \
		"page:it answers with a web page"; do
		export DEBUGINFOD_CACHE_PATH=$PWD/cache-${pair%%:*}
		DEBUGINFOD_URLS=$url/${pair%%:*} run -0 --separate-stderr perfsym report
		has "$stderr" "debuginfod: $url/${pair%%:*}: ${pair#*:}"
		same "$(find "$DEBUGINFOD_CACHE_PATH" -mindepth 2 -type f)" ""
		same "$(DEBUGINFOD_URLS="$url/${pair%%:*} $url/good" samples '.frames[0].symbol')" "main null"
	done
}

@test "what one server lacks is not asked of it again, but of another" {
	prepare
	mock_server
	for _ in 1 2; do
		same "$(DEBUGINFOD_URLS=$url/404 samples '.frames[0].symbol')" "null null"
	done
	same "$(grep -c "$id/executable" requests)" 1
	same "$(DEBUGINFOD_URLS=$url/good samples '.frames[0].symbol')" "main null"
}

@test "downloads run side by side" {
	prepare
	# It answers only once two requests wait together.
	python3 -u - "$port" >requests 2>&1 3>&- <<-'EOF' &
		import http.server, sys, threading
		both = threading.Barrier(2, timeout=10)
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        if "executable" in self.path:
		            both.wait()
		            print("together")
		        self.send_error(404)
		server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
		print("ready")
		server.serve_forever()
	EOF
	server=$!
	until_true grep -q ready requests
	DEBUGINFOD_URLS=$url perfsym report -q -j4 >/dev/null
	grep -q together requests
}
