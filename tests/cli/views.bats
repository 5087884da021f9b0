#!/usr/bin/env bats
# Flame graphs, foreign names, and exports for other tools.
load helpers

self_of() {
	python3 "$root/tests/cli/read_export.py" "$@" | jq -Sc .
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
