"""Compares `perfsym symbolize` with llvm-symbolizer: depth, names, files and lines.

usage: compare_with_llvm.py LLVM-SYMBOLIZER IMAGE SHARE < ADDRESSES

Fails unless at least SHARE of the addresses that LLVM resolves agree.
"""
import json
import os
import re
import subprocess
import sys


def ask(command, addresses):
    lines = subprocess.check_output(command, input="\n".join(addresses), text=True).splitlines()
    assert len(lines) == len(addresses)
    return map(json.loads, lines)


def last_component(path):
    return re.split(r"[/\\]", path or "")[-1]


def same_name(ours, theirs, is_outermost, aliases):
    """LLVM names an outer frame by any of its symbols, and has an empty name for none."""
    return (ours or "") == theirs or (is_outermost and bool(aliases.get(ours, set())
                                                            & aliases.get(theirs, set())))


def agree(ours, theirs, aliases):
    return len(ours) == len(theirs) and all(
        same_name(a["symbol"], b["FunctionName"], a is ours[-1], aliases)
        and (a["line"] or 0) == b["Line"]
        and (not b["Line"] or last_component(a["file"]) == last_component(b["FileName"]))
        for a, b in zip(ours, theirs))


def aliases_in(image):
    found = {}
    listing = subprocess.run(["nm", image], text=True, capture_output=True).stdout
    for words in map(str.split, listing.splitlines()):
        if len(words) == 3:
            found.setdefault(words[2], set()).add(words[0])
    return found


def main():
    llvm, image, share = sys.argv[1:]
    addresses = sorted(set(sys.stdin.read().split()))
    ours = ask(["perfsym", "symbolize", "--json", "--no-demangle", image], addresses)
    theirs = ask([llvm, "--output-style=JSON", "--no-demangle", f"--obj={image}"], addresses)
    aliases, resolved, differing = aliases_in(image), 0, []
    for a, b in zip(ours, theirs):
        if any(frame["Line"] for frame in b["Symbol"]):
            resolved += 1
            if not agree(a["frames"], b["Symbol"], aliases):
                differing.append((a, b))
    print(f"{resolved - len(differing)} of {resolved} addresses in {os.path.basename(image)} agree")
    for a, b in differing[:5]:
        print(a["address"], [(f["symbol"], last_component(f["file"]), f["line"])
                             for f in a["frames"]])
        print("   LLVM:", [(f["FunctionName"], last_component(f["FileName"]), f["Line"])
                           for f in b["Symbol"]])
    sys.exit(resolved < 100 or len(differing) > (1 - float(share)) * resolved)


if __name__ == "__main__":
    main()
