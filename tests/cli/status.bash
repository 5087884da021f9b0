# Fails a test in which perfsym ends with a status that the test did not ask for, wherever it ran.
# shellcheck shell=bash

# copy_function OLD NEW
copy_function() {
	local definition
	definition=$(declare -f "$1")
	eval "$2${definition#"$1"}"
}

# Puts checked-perfsym first in PATH, as `perfsym`. Its folder is outside the test's own, which
# tests search with --debug-dir.
watch_statuses() {
	local real
	real=$(command -v perfsym)
	status_folder=$(mktemp -d "$BATS_FILE_TMPDIR/status.XXXXXX")
	ln -s "$(realpath "$real")" "$status_folder/real"
	ln -s "$root/tests/cli/checked-perfsym" "$status_folder/perfsym"
	PATH=$status_folder:$PATH
	unset EXPECTED_STATUS
	set -o pipefail
	shopt -s inherit_errexit

	# A file may have a teardown of its own, which must not displace the check.
	copy_function teardown own_teardown
	# shellcheck disable=SC2317 # bats calls it
	teardown() {
		local status=0
		own_teardown || status=$?
		no_status_was_unexpected && return "$status"
	}
}

no_status_was_unexpected() {
	[ -e "$status_folder/unexpected" ] || return 0
	cat "$status_folder/unexpected"
	return 1
}

# exits N[,N...] COMMAND...: the command, and each perfsym that it runs, must end with that status.
exits() {
	local expected=$1 status=0
	shift
	EXPECTED_STATUS=$expected "$@" || status=$?
	[[ ,$expected, != *,$status,* ]] || return 0
	echo "status $status, not $expected: $*" >>"$status_folder/unexpected"
	return 1
}

copy_function run bats_own_run

# As in bats, but -N is demanded of each perfsym that the command runs too. Without it, that is 0.
run() {
	local word expected=0
	for word; do
		[[ $word == -* ]] || break
		[[ $word != -[0-9]* ]] || expected=${word#-}
	done
	EXPECTED_STATUS=$expected bats_own_run "$@"
}
