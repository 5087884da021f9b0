#!/usr/bin/env bats
# The harness itself: no way of running perfsym may lose its status.
load helpers

# verdict STATUS BODY [DEFINITIONS]: "ok" or "not ok", for a test with that body and a stand-in for
# perfsym that prints "right" and then ends with that status, or by that signal.
verdict() {
	local ending="exit $1"
	[[ $1 != SIG* ]] || ending="kill -${1#SIG} \$\$"
	mkdir -p bin
	printf '#!/bin/sh\necho right\n%s\n' "$ending" >bin/perfsym
	chmod +x bin/perfsym
	printf 'load %q\n%s\n@%s inner {\n%s\n}\n' "$root/tests/cli/helpers" "${3-}" test "$2" >inner.bats
	env -i PATH="$PWD/bin:$PATH" TMPDIR="$PWD" "$BATS_ROOT/bin/bats" --tap inner.bats >inner.log 3>&- || true
	sed -n 's/ 1 inner.*//p' inner.log
}

# only_with STATUS WRONG-STATUS: each line of standard input passes with the one, and fails with the other.
only_with() {
	while read -r body; do
		same "$body: $(verdict "$1" "$body")" "$body: ok"
		same "$body: $(verdict "$2" "$body")" "$body: not ok"
	done
}

# bats test_tags=slow
@test "right output and then status 99 fails a test, however perfsym was run" {
	only_with 0 99 <<-'EOF'
		same "$(perfsym)" right
		same "$(perfsym | cat)" right
		cmp <(perfsym) <(perfsym)
		perfsym || true
		run perfsym
		same "$(bash -c 'perfsym; true')" right
		same "$(env -i PATH="$PATH" timeout 20 perfsym)" right
		has "$(script -qc perfsym /dev/null)" right
		python3 -c 'import subprocess; subprocess.run("perfsym")'
		perfsym || skip "it failed"
	EOF
	has "$(cat inner.log)" "status 99, not 0: perfsym"
}

@test "so does a crash" {
	only_with 0 SIGKILL <<-'EOF'
		same "$(perfsym)" right
	EOF
}

# bats test_tags=slow
@test "run -N and exits N demand exactly that status, and of their own command only" {
	for wrong in 0 99; do
		only_with 3 $wrong <<-'EOF'
			run --separate-stderr -3 perfsym
			run -3 sh -c 'perfsym; exit 3'
			same "$(exits 3 perfsym | cat)" right
			exits 1,3 perfsym
		EOF
	done
	same "$(verdict 3 'run -3 perfsym; exits 3 perfsym; perfsym || true')" "not ok"
	same "$(verdict 0 'exits 3 true || true')" "not ok"
}

@test "a file's own teardown runs, and does not displace the check" {
	same "$(verdict 99 'perfsym || true' "teardown() { touch '$PWD/cleaned'; }")" "not ok"
	[ -e cleaned ]
	same "$(verdict 0 perfsym 'teardown() { true; }')" ok
	same "$(verdict 0 perfsym 'teardown() { false; }')" "not ok"
}

@test "another command that fails in a pipeline or a substitution fails the test too" {
	same "$(verdict 0 'false | cat')" "not ok"
	# shellcheck disable=SC2016 # for the inner test to expand
	same "$(verdict 0 'same "$(false; perfsym)" right')" "not ok"
}
