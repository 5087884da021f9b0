#!/usr/bin/env bats
# The terminal browser, in a real terminal.
load helpers

# in_terminal COMMAND: runs the Python on standard input with that running in `t`.
in_terminal() {
	needs_tool tmux
	[[ $(exits 1,2 perfsym browse 2>&1) != *"built without"* ]] || skip "perfsym was built without libncurses"
	python3 -c "from explore import *
from terminal import *
import re, sys

def check_table(t):
    event = report(t.command_line())
    shown = [re.match(r' *(\S+) +(\S+)  (.*?)( \(inlined\))?  ', line) for line in t.lines()]
    assert sorted((m[3], m[1], m[2]) for m in shown) == table(event), (t.screen(), table(event))
    return event

with Terminal(sys.argv[1]) as t:
$(sed 's/^/    /')" "$1" 3>&-
}

browse_demo="perfsym browse --symfs $testdata/sysroot --source-dir $programs $testdata/demo.data"

@test "a function is found, and followed to its callers and its source" {
	in_terminal "$browse_demo" <<-'EOF'
		t.wait_for("761 samples")
		check_table(t)
		t.press("/ n o i", "partition", False)
		t.press("Enter Enter", "Callers and callees")
		event = report(t.command_line())
		[peek] = event["peek"]
		assert [line.split()[:3] for line in t.lines()] == [
		    *([share(event, call["period"]), "caller", call["symbol"]] for call in peek["callers"]),
		    [share(event, peek["self_period"]), share(event, peek["total_period"]), "noise"],
		    *([share(event, call["period"]), "callee", call["symbol"]] for call in peek["callees"])]
		t.press("a", "seed = mix(seed + 1);")
		assert "annotate" in t.command_line()
		t.press("s", "in shade_row > noise")
		t.press("q u u", "Functions")
		t.press("u", "partition")
		t.press("D", "With a complete stack: 100%")
		t.press("?", "Search as you type")
		t.press("q q q", "ended with 0")
	EOF
}

@test "steps and a stretch of time give report's figures, and are undone one by one" {
	in_terminal "$browse_demo" <<-'EOF'
		t.wait_for("761 samples")
		first = t.screen()
		t.press("x", "hide partition")
		check_table(t)
		t.press("/ c h e c k Enter o", "ignore checksum")
		check_table(t)
		t.press("z NPage Space NPage NPage NPage NPage NPage NPage Enter", " to 0.")
		assert 0 < check_table(t)["samples"] < 500
		t.mouse(70, 1), t.mouse(139, 1, is_release=True)
		t.wait_for(" 0.390 to 0.780 s")
		t.press("F", "focus demo")
		check_table(t)
		t.press("BSpace BSpace BSpace BSpace BSpace BSpace", "hide", False)
		assert t.screen() == first
	EOF
}

@test "the trees and the flame graph have report's figures, and follow the mouse and the size" {
	in_terminal "$browse_demo" <<-'EOF'
		t.wait_for("761 samples")
		for key, title, column in ("2", "Top-down", 1), ("3", "Bottom-up", 0):
		    t.press(key, title)
		    t.press("E", "+ ", False)
		    event = report(t.command_line())
		    expected = [(share(event, node["total_period"]), name_of(node)) for node in event["tree"]]
		    shown = [(line.split()[column], line.removesuffix(" (inlined)").split()[-1]) for line in t.lines()]
		    assert shown == expected[:35] and len(shown) > 5, (shown, expected)
		t.press("C", "_start", False)
		t.press("4", "100.00%  761 samples")
		[(row, line)] = [(i, line) for i, line in enumerate(t.screen().splitlines()) if "shade_row" in line]
		t.mouse(line.index("shade_row"), row), t.mouse(line.index("shade_row"), row, is_release=True)
		t.wait_for(">shade_row")
		t.press("Enter", "partition", False)
		t.tmux("resize-window", "-x", "40", "-y", "12")
		t.press("1", "Image", False)
		assert "39.95%" in t.lines()[0] and "partition" in t.lines()[0]
		t.tmux("resize-window", "-x", "3", "-y", "2")
		t.press("2 3 4 Down a t z Enter ? q = q 1", "ended", False)
		t.tmux("resize-window", "-x", "80", "-y", "24")
		t.wait_for("Image")
	EOF
}

@test "a stall is found: the waits, who ended them, and their thread" {
	needs_kernel_samples
	needs_event sched:sched_waking
	gcc -O2 -g -pthread -o waits "$programs/waits.c"
	record -e sched:sched_switch -e sched:sched_waking --switch-events --call-graph dwarf,2048 -m 1M -- ./waits >/dev/null
	in_terminal "perfsym report --tui" <<-'EOF'
		t.wait_for("Functions")
		t.press("w", "Longest")
		t.press("z NPage NPage Space End PPage Enter", " s\n")
		t.press("t", "process")
		t.press("End Up Enter", " thread ")
		event = report(t.command_line())
		assert [(line.split()[0], int(line.split()[1]), line.split()[-1]) for line in t.lines()][:2] == [
		    (share(event, row["self_period"]), row["waits"], name_of(row)) for row in event["rows"][:2]]
		t.press("u / w a n t Enter Enter", "woken by  waits: hold_lock")
	EOF
}

@test "it takes several captures, a profile, and a capture from a pipe" {
	demo export -o demo.pprof
	in_terminal "$browse_demo demo.pprof" <<-'EOF'
		t.wait_for("1,522 samples")
		check_table(t)
		t.press("z", "These samples have no times")
	EOF
	in_terminal "perfsym browse --symfs $testdata/sysroot - <$testdata/demo.data" <<-'EOF'
		t.wait_for("partition")
		t.press("q", "ended with 0")
	EOF
}

@test "foreign names send no escape sequence, and NO_COLOR is honoured" {
	capture <<-'EOF'
		open("perf.map", "w").write("1000 10 \033]2;owned\007\033[31mred\u009b2J\n")
		c.comm(7, "\033[2J"), c.mmap(7, 0x1000, 0x1000, "//anon"), c.sample(7, 0x1004)
	EOF
	in_terminal "NO_COLOR=1 perfsym browse --perf-map 7=perf.map" <<-'EOF'
		t.wait_for("?]2;owned??[31mred?2J")
		for key, title in zip("f 2 4 t D =".split(), ("focus", "Top-down", "Flame", "?[2J", "Findings", "Command line")):
		    t.press(key, title)
		    assert not re.search(r"\033\[[0-9;]*3[1-6]m", t.screen("-e")), title
		assert "owned" not in t.tmux("display", "-p", "#{pane_title}")
	EOF
	in_terminal "$browse_demo" <<-'EOF'
		t.wait_for("partition")
		assert re.search(r"\033\[[0-9;]*3[1-6]m", t.screen("-e"))
	EOF
}

@test "a signal leaves the terminal as it was" {
	for number in 2 15; do
		in_terminal "EXPECTED_STATUS=$((128 + number)) $browse_demo" <<-EOF
			t.wait_for("partition")
			t.kill($number)
			screen = t.wait_for("echoe")
			assert "partition" not in screen and " icanon" in screen and " echo " in screen, screen
			assert t.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}").split() == ["0", "1", "0"]
		EOF
	done
}

@test "without a terminal it says what to use" {
	has "$(exits 1,2 demo browse 2>&1)" "perfsym export -o out.html"
	run -2 demo report --tui --sort comm
	has "$output" "--sort does not go with --tui"
}
