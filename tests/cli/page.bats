#!/usr/bin/env bats
# The page, and the flame graph, in Chromium.
load helpers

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
		page.press(ESCAPE + "/parti ")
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
		labels = page.texts("#frames text")
		page.click("#frames g", "shade_row (")
		assert not any(text.startswith("partition") for text in page.texts("#frames g"))
		page.press(ESCAPE)
		assert page.texts("#frames text") == labels
		page.click("#search")
		page.call("/alert/text", text="Noise ")
		page.call("/alert/accept")
		assert "28.8%" in page.texts("#search")[0] and page.texts("#frames .found")
		page.resize(1300, 150)
		page.run("scrollTo(0, 1000)")
		page.settle()
		assert page.run("return scrollY > 0 && document.getElementById('title').getBoundingClientRect().top >= 0")
	EOF
}

# bats test_tags=slow
@test "a stretch of time and steps give report's figures, and the URL holds them" {
	demo export -q --sources --source-dir "$programs" -o out.html
	in_browser out.html <<-EOF
		from explore import *
		inputs = "--symfs", "$testdata/sysroot", "$testdata/demo.data"
		whole = check_page(page, *inputs)
		page.drag("#lanes .track", 0.13, 0.71)
		assert 0 < check_page(page, *inputs)["samples"] < whole["samples"]
		for name, button in ("noise", "#hide-function"), ("checksum", "#ignore-function"), ("run", "#focus-library"):
		    page.click("#table tr", name)
		    page.click(button)
		    check_page(page, *inputs)
		assert len(page.texts(".step")) == 4
		command = page.texts("#command")[0].replace("report --sort=dso,symbol", "annotate -s partition")
		page.click("#table tr", "partition")
		[function] = json.loads(subprocess.check_output([*shlex.split(command), "--json", *inputs]))["functions"]
		for listing, parts in ("#source", function["lines"]), ("#instructions", function["instructions"]):
		    assert [text for text in page.texts(listing + " td:first-child") if text] == [
		        f"{100 * part['period'] / function['total_period']:.2f}%" for part in parts if part["samples"]]
		everything = page.run("return document.body.innerText")
		page.call("/refresh")
		assert page.run("return document.body.innerText") == everything
		page.click(".step", "ignore")
		assert "checksum" in page.texts("#table td.name")
		page.call("/back")
		assert page.run("return document.body.innerText") == everything
		page.call("/url", url=page.url + "#view=none&fn=1e9&time=9-2&steps=hide.f9999&event=x&zoom=7.x")
		assert page.texts("#summary")[0].startswith("761 samples")
	EOF
}

# bats test_tags=slow
@test "a stall is found: the lanes, the waits, and who ended them" {
	needs_kernel_samples
	needs_event sched:sched_waking
	gcc -O2 -g -pthread -o waits "$programs/waits.c"
	record -e sched:sched_switch -e sched:sched_waking --switch-events --call-graph dwarf,2048 -m 1M -- ./waits >/dev/null
	perfsym export -q -o out.html
	in_browser out.html <<-'EOF'
		from explore import *
		assert len(page.texts(".lane:not(.process)")) == 3 and "3 threads" in page.texts(".process")[0]
		page.click("#event option", "off-cpu")
		check_page(page)
		page.drag(".lane:not(.process) .track", 0.2, 0.6)
		check_page(page)
		page.click("#table tr", "want_lock")
		assert "sleeping in pthread_mutex_lock" in page.texts("#waits tr")[0]
		assert "waits: hold_lock" in page.texts("#wakers tr")[0]
		page.press("x")
		check_page(page)
		page.click(".lane:not(.process) .label")
		check_page(page)
	EOF
}

# Two programs. `walk` is recursive, `alloc` has many callers, and all that calls `tiny` is too narrow to draw.
tangled_page() {
	capture <<-'EOF'
		names = ["main", "walk", "visit", "alloc", "tiny", "spin", "ns::table<" + "std::pair<int, long>, " * 30 + "char>::lookup"]
		names += [f"user{i}" for i in range(20)]
		open("perf.map", "w").writelines(f"{0x1000 + 16 * i:x} 10 {name}\n" for i, name in enumerate(names))
		c.event("cpu-clock", "IP TID TIME PERIOD CALLCHAIN")
		for pid, comm in (7, "one"), (8, "two"):
		    c.comm(pid, comm), c.mmap(pid, 0x1000, 0x1000, "//anon")
		def add(pid, count, *stack):
		    chain = [0x1004 + 16 * names.index(name) for name in stack]
		    for _ in range(count):
		        c.sample(pid, chain[0], chain=[CONTEXT_USER] + chain)
		add(7, 1000, "walk", "visit", "walk", "walk", "main"), add(8, 3000, "spin", "main"), add(8, 1000, names[6], "main")
		for i in range(20):
		    add(7, 20, "alloc", f"user{i}", "main"), add(7, 1, "tiny", "alloc", f"user{i}", "main")
		c.sample(8, 0x9000, chain=[CONTEXT_USER, 0x9000])
	EOF
	perfsym export -q --perf-map 7=perf.map --perf-map 8=perf.map -o out.html "$@"
}

# bats test_tags=slow
@test "all callers can be seen, add up under recursion, and narrow matches are found" {
	tangled_page
	in_browser out.html <<-'EOF'
		assert {"one", "two", "[frame pointers end]"} <= set(page.texts(".box"))
		page.press("/tiny ")
		assert not page.texts(".box.found") and "main" in page.texts(".box.leads")
		assert page.texts("#matches") == ["in 0.37% of the stacks · 20 places"]
		page.press(ENTER + ENTER)
		assert page.texts(".box.found") == ["tiny"] and page.texts("#matches")[0].endswith("2 of 20")
		page.press(ESCAPE)
		assert page.texts("#details h2") == ["tiny"] and "spin" not in page.texts(".box")
		page.press(ESCAPE)
		assert page.texts("#details h2") == ["tiny"] and "spin" in page.texts(".box")

		page.click(".box", "lookup")
		assert page.texts("#status")[0].startswith("18.45%") and "ns::table<…>::lookup" in page.texts("#status")[0]
		page.press("/ns::table<…>::lookup")
		assert len(page.texts(".box.found")) == 1

		page.press(ESCAPE + "3" + HOME + DOWN + ENTER)
		assert page.texts("#details h2") == ["walk"]
		assert page.texts("#callers tr") == ["18.45%main"] and page.texts("#inner-callers tr") == ["18.45%visit"]
		page.press("d" + ENTER)
		assert page.texts("#details h2") == ["main"]
		page.click("#table tr", "alloc")
		assert page.texts("#callers summary") == ["12 more, with 4.65%"]
		page.click("#callers summary")
		page.settle()
		assert len(page.texts("#callers tr")) == 20
	EOF
}

# bats test_tags=slow
@test "the thread that is chosen holds for everything, through Back and Forward" {
	tangled_page --ignore spin
	in_browser out.html <<-'EOF'
		assert page.texts(".step") == ["exported with --ignore=spin"] and "of all that were recorded" in page.texts("#summary")[0]
		page.press("4")
		findings = page.texts("#findings")
		page.run("document.getElementById('thread').focus()")
		page.press(DOWN)
		assert page.run("return document.activeElement.id") == "thread"
		assert page.texts("#summary")[0].startswith("1,420 samples") and page.texts("#findings") != findings
		page.call("/back")
		assert page.run("return document.getElementById('thread').value") == "" and page.texts("#findings") == findings
		page.call("/forward")
		assert page.run("return document.getElementById('thread').value") == "comm:one"
		assert page.texts("#summary")[0].startswith("1,420 samples")
		for width in 600, 375:
		    page.resize(width, 700)
		    assert page.run("return document.documentElement.scrollWidth") <= width
		    assert page.run("return document.querySelector('h1').clientWidth") > 200
	EOF
}

# bats test_tags=slow
@test "the page of two sides has diff's changes" {
	for run in 1 2 3 4; do
		capture <<-EOF
			open("perf.map", "w").write("1000 10 main\n1010 10 save\n1020 10 copy\n1030 10 think\n")
			c.event("cpu-clock", "IP TID PERIOD CALLCHAIN")
			c.comm(7, "app"), c.mmap(7, 0x1000, 0x1000, "//anon")
			for chain, count in ([0x1024, 0x1014], ($run > 2) * 600 + 300 + $run), ([0x1034], 500 + 10 * $run):
			    for _ in range(count):
			        c.sample(7, chain[0], chain=[CONTEXT_USER, *chain, 0x1004])
		EOF
		mv perf.data $run.data
	done
	perfsym diff --perf-map 7=perf.map --old={1,2}.data --new={3,4}.data -o out.html
	perfsym diff --perf-map 7=perf.map --old={1,2}.data --new={3,4}.data --json --weight samples >diff.json
	in_browser out.html <<-'EOF'
		assert "save" in page.texts(".box.slower") and "think" in page.texts(".box.same")
		page.press("3")
		signed = lambda change, is_noise: "~" * is_noise + f"+{change:.0f}" + " ns" * (change > 0)
		assert sorted(zip(page.texts("#table td.name"), page.texts("#table td:nth-child(1)"), page.texts("#table td:nth-child(2)"))) == sorted(
		    (row["symbol"], signed(row["change"], row["within_noise"]), signed(row["total_change"], row["total_within_noise"]))
		    for row in json.load(open("diff.json"))["rows"])
		page.press("4")
		assert "through save ‹ main" in page.texts("#findings")[0]
	EOF
}
