#!/usr/bin/env bats
# Flame graphs, the HTML report, and exports for other tools.
load helpers

self_of() {
	python3 "$root/tests/cli/read_export.py" "$@" | jq -Sc .
}

# in_browser FILE: runs the Python on standard input with that file open as `page`.
in_browser() {
	command -v chromedriver >/dev/null || skip "Chromium and its driver are not installed"
	python3 -c "from browser import *
with Page('$1') as page:
$(sed 's/^/    /')" 3>&-
}

hostile_capture() {
	mkdir -p root/tmp
	printf '1000 10 </script><script>document.title="run"</script>\n1010 10 a;b"c\\\033[31m]]>&\xff<!--\n' \
		>root/tmp/perf-7.map
	capture <<-'EOF'
		c.event("<b>\x1b[2J", "IP TID TIME PERIOD CALLCHAIN")
		c.comm(7, b"x\n;</script>\xfe\x1b")
		c.mmap(7, 0x1000, 0x1000, "//anon")
		c.mmap(7, 0x2000, 0x1000, b"/<img src=x>\x1b\n\xfd'")
		for chain in [0x1000, 0x1011], [0x1010, 0x2001], [0x2000]:
		    c.sample(7, chain[0], chain=[CONTEXT_USER, *chain])
	EOF
}

@test "every export has report's cost for each function" {
	expected=$(demo report --json | jq -Sc '.events[0].rows | map(select(.self_samples > 0) | {(.symbol): .self_period}) | add')
	for format in folded pprof speedscope firefox; do
		demo export --format $format -o out
		same "$(self_of $format out)" "$expected"
	done
	has "$(demo export --format svg)" "<title>all (761 samples, 761 ms, 100.00%)</title>"
}

@test "the extension chooses the format" {
	for pair in svg:a.svg html:a.html pprof:a.pb.gz pprof:a.pprof firefox:a.json speedscope:a.speedscope.json; do
		demo export -o "${pair#*:}"
		demo export --format "${pair%:*}" | cmp - "${pair#*:}"
	done
}

@test "a flame graph colours by kind, and gathers cut stacks under a mark" {
	has "$(demo export --format svg | grep '<title>mix ')" 'class="inlined'
	has "$(perfsym export --format svg --symfs "$testdata/sysroot" --no-inline "$testdata/tiny.data" | grep '<title>')" 'class="windows'
	[[ $(demo export --format svg) != *"<title>[stack cut short]"* ]]
	has "$(perfsym export --format svg -q "$testdata/demo.data")" '<g class="cut"><title>[stack cut short] (761 samples'
}

@test "names from other machines stay text in every format" {
	hostile_capture
	for command in report "report -g" script info doctor annotate "diff perf.data perf.data" "export --format "{folded,svg,html,firefox,speedscope}; do
		# shellcheck disable=SC2086 # a command and its options
		perfsym $command --symfs root >out 2>&1
		iconv -f UTF-8 -t UTF-8 out >/dev/null
		same "$command $(tr -cd '\033' <out | wc -c)" "$command 0"
	done
	for format in folded pprof firefox speedscope; do
		perfsym export -q --symfs root --weight samples --format $format -o out
		same "$(self_of $format out | jq -c '[add, length]')" "[3,3]"
	done
	perfsym export -q --symfs root --format svg | python3 -c 'import sys, xml.dom.minidom as d
assert len(d.parse(sys.stdin).getElementsByTagName("script")) == 1'
}

# bats test_tags=slow
@test "names from other machines do not run in a browser" {
	hostile_capture
	perfsym export -q --symfs root -o out.html
	in_browser out.html <<-'EOF'
		page.click("#tab-functions")
		page.click("#functions tr", "</script><script>")
		assert 'document.title="run"' in page.texts("#details")[0]
		page.click("#tab-findings")
		assert "<img src=x>" in page.texts("#findings")[0]
		assert page.run("return [document.title, document.images.length]") == ["perf.data · perfsym", 0]
	EOF
}

# bats test_tags=slow
@test "the HTML report, by mouse and by keyboard" {
	demo export -q --sources --source-dir "$programs" -o out.html
	in_browser out.html <<-'EOF'
		assert "761 samples" in page.texts("#summary")[0]
		assert "The source text of the hottest" in page.texts("#contents")[0]
		page.click(".box", "shade_row")
		assert "partition" not in page.texts(".box") and "mix" in page.texts(".box")
		page.press(DOWN + ENTER)
		assert page.texts("#details h2") == ["noise"]
		assert "seed = mix(seed + 1);" in page.texts("#source")[0]
		assert "shade_row" in page.texts("#callers")[0]
		page.click("#callees tr", "mix")
		assert page.texts("#details h2") == ["mix"]
		page.press(ESCAPE + "/parti")
		assert page.texts(".box.found") and "39.9" in page.texts("#matches")[0]
		page.press(ESCAPE)
		page.click("#tab-up")
		assert page.run("return document.querySelectorAll('.box')[1].textContent") != "demo"
		page.press("3")
		assert page.texts("#functions td.name")[0] == "partition"
		page.click("#sort-total")
		assert page.texts("#functions td.name")[0] == "_start"
		paper = "return getComputedStyle(document.body).backgroundColor"
		light = page.run(paper)
		page.press("t")
		assert page.run(paper) != light
		assert page.run("return performance.getEntriesByType('resource').length") == 0
	EOF
}

# bats test_tags=slow
@test "the HTML report chooses events and threads" {
	capture <<-EOF
		first, second = c.event("first", "IP TID TIME ID PERIOD"), c.event("second", "IP TID TIME ID PERIOD")
		c.comm(7, "busy"), c.comm(8, "calm")
		for pid, event, count in (7, first, 5), (8, first, 2), (8, second, 3):
		    for _ in range(count):
		        c.sample(pid, 0x1000, event=event)
	EOF
	perfsym export -q -o out.html
	in_browser out.html <<-'EOF'
		assert page.texts("#summary")[0].startswith("7 samples of first")
		page.click("#thread option", "calm")
		assert page.texts("#summary")[0].startswith("2 samples of first")
		page.click("#event option", "second")
		assert page.texts("#summary")[0].startswith("3 samples of second")
	EOF
}

# bats test_tags=slow
@test "a click zooms into the SVG" {
	demo export -o out.svg
	in_browser out.svg <<-'EOF'
		page.click("#frames g", "shade_row (")
		assert not any(text.startswith("partition") for text in page.texts("#frames g"))
		page.press(ESCAPE)
		assert any(text.startswith("partition") for text in page.texts("#frames g"))
	EOF
}
