#!/usr/bin/env bats
# The manual says what the product does.
load helpers

# bats test_tags=slow
@test "the examples run, and print what they show" {
	needs_recording
	cp "$root/docs/examples/words.c" .
	pages=("$root/docs/tutorial.md" "$root/README.md")
	for page in "$root"/docs/*.md; do
		[ "$page" = "${pages[0]}" ] || pages+=("$page")
	done
	[ "$(python3 "$root/tests/cli/run_manual.py" "${pages[@]}")" -gt 40 ]
}

@test "each link leads to a page and a heading that exist" {
	python3 - "$root"/*.md "$root"/docs/*.md <<-'EOF'
		import os, re, sys
		for page in sys.argv[1:]:
		    for path, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", open(page).read()):
		        target = os.path.join(os.path.dirname(page), path) if path else page
		        assert os.path.exists(target), (page, path)
		        titles = re.findall(r"(?m)^#+ (.*)", open(target).read()) if heading else [""]
		        assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles], (page, heading)
	EOF
}
