"""Holds the folders of lib and src to their order: each includes only those above it.

The order is that of the table in docs/architecture.md, so that the page cannot go out of date.
"""
import pathlib
import re
import sys

root = pathlib.Path(__file__).resolve().parent.parent
order = re.findall(r"^\| `((?:lib|src)/\w+)` \|", (root / "docs/architecture.md").read_text(), re.M)
rank = {folder.split("/")[1]: index for index, folder in enumerate(order)}
faults = []

for path in sorted([*root.glob("lib/**/*.[ch]"), *root.glob("src/**/*.[ch]")]):
    name = path.relative_to(root)
    if "/".join(name.parts[:2]) not in order:
        faults.append(f"{name}: its folder is not in the table")
        continue
    for folder in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
        if rank.get(folder, len(order)) > rank[name.parts[1]]:
            faults.append(f"{name}: it includes a header of {folder}, which comes later")

print(*faults, sep="\n", end="\n" if faults else "")
sys.exit(bool(faults))
