"""Compares `perfsym symbolize` on an image and its PDB with two tools of LLVM.

usage: compare_pdb.py LLVM-SUFFIX IMAGE PDB

llvm-pdbutil decodes the ranges and lines of every inline site, and all addresses are held against
that. llvm-symbolizer gives qualified names too, but contradicts it at sites where MSVC states a
range's length together with its offset (annotation 0C): it counts that length twice, and loses the
ranges just before it. It also crashes on functions that were inlined from another module. So it is
asked only about the addresses that no such site covers.
"""
import json
import re
import subprocess
import sys

TEXT_ADDRESS, STEP, REQUIRED_SHARE = 0x1000, 5, 0.99


class Site:
    """A procedure, or a call that is inlined into one. Rows are [start, end, line]."""

    def __init__(self, name, first_line=None):
        self.name, self.first_line = name, first_line
        self.rows, self.children, self.line, self.lengths = [], [], 0, []

    def annotate(self, text, base):
        if found := re.search(r"line (-?\d+)", text):
            self.line = int(found[1])
        if found := re.search(r"code (0x\w+)", text):
            if self.rows and self.rows[-1][1] is None:
                self.rows[-1][1] = base + int(found[1], 16)
            self.rows.append([base + int(found[1], 16), None, self.line])
        if (found := re.search(r"code end (0x\w+)", text)) and self.rows:
            self.rows[-1][1] = base + int(found[1], 16)
        if text.startswith("0C"):
            self.lengths.append(len(self.rows) - 1)

    def row_at(self, address):
        return next((i for i, (start, end, _) in enumerate(self.rows)
                     if end and start <= address < end), None)

    def misleads_llvm(self, row):
        return self.name is None or any(at != row for at in self.lengths)


def dump(llvm, pdb, option):
    text = subprocess.check_output([f"llvm-pdbutil{llvm}", "dump", option, pdb], text=True)
    return {int(part[:4]): part for part in re.split(r"\n *Mod (?=\d{4} \|)", text)[1:]}


def read_procedures(symbols, inlinees):
    first_lines = {int(i, 16): int(n) for i, n in re.findall(r"(0x\w+) \| +(\d+) \|", inlinees)}
    open_sites, base = [], 0
    for kind, text in re.findall(r"\| (S_\w+) ((?:.|\n(?! +\d+ \| S_))*)", symbols):
        if "PROC32" in kind and (place := re.search(r"addr = 0001:(\d+), code size = (\d+)", text)):
            base = TEXT_ADDRESS + int(place[1])
            open_sites = [Site(re.search(r"`(.*)`", text)[1])]
            open_sites[0].rows = [[base, base + int(place[2]), 0]]
            yield open_sites[0]
        elif kind == "S_INLINESITE_END":
            open_sites.pop()
        elif kind.startswith("S_INLINESITE"):
            inlinee = re.search(r"inlinee = (0x\w+)(?: \((.*)\))?, parent", text)
            site = Site(inlinee[2], first_lines.get(int(inlinee[1], 16)))
            for line in text.splitlines()[2:]:
                site.annotate(line.strip(), base)
            open_sites[-1].children.append(site)
            open_sites.append(site)


def sites_at(site, address):
    """The inline sites, innermost first, each with its row."""
    for child in site.children:
        if (row := child.row_at(address)) is not None:
            return sites_at(child, address) + [(child, row)]
    return []


def agrees_with_dump(frames, procedure, sites):
    return len(frames) == len(sites) + 1 and frames[-1]["symbol"] == procedure.name and all(
        (site.name or "").removesuffix("...") in frame["symbol"]
        and (site.first_line is None or frame["line"] == site.first_line + site.rows[row][2])
        for frame, (site, row) in zip(frames, sites))


def agrees_with_symbolizer(frames, theirs):
    """It names the outer function by its mangled public symbol, where there is one."""
    return len(frames) == len(theirs) and all(
        (a["line"] or 0, a["file"] or "") == (b["Line"], b["FileName"])
        and (a["symbol"] == b["FunctionName"] or a is frames[-1]) for a, b in zip(frames, theirs))


def ask(command, addresses):
    output = subprocess.check_output(command, input="\n".join(map(hex, addresses)), text=True)
    return dict(zip(addresses, map(json.loads, output.splitlines())))


def judge(oracle, verdicts):
    wrong = [hex(address) for address, is_right in verdicts.items() if not is_right]
    print(f"{len(verdicts) - len(wrong)} of {len(verdicts)} agree with {oracle}", *wrong[:5])
    return len(verdicts) > 1000 and len(wrong) <= (1 - REQUIRED_SHARE) * len(verdicts)


def main():
    llvm, image, pdb = sys.argv[1:]
    inlinees, expected = dump(llvm, pdb, "-il"), {}
    for module, symbols in dump(llvm, pdb, "-symbols").items():
        for procedure in list(read_procedures(symbols, inlinees.get(module, ""))):
            for address in range(*procedure.rows[0][:2], STEP):
                expected.setdefault(address, (procedure, sites_at(procedure, address)))

    ours = ask(["perfsym", "symbolize", "--json", image], list(expected))
    fair = [address for address, (_, sites) in expected.items()
            if not any(site.misleads_llvm(row) for site, row in sites)]
    theirs = ask([f"llvm-symbolizer{llvm}", "--relative-address", "--output-style=JSON",
                  f"--obj={image}"], fair)
    results = [
        judge("llvm-pdbutil", {a: agrees_with_dump(ours[a]["frames"], *expected[a]) for a in ours}),
        judge("llvm-symbolizer", {a: agrees_with_symbolizer(ours[a]["frames"], theirs[a]["Symbol"])
                                  for a in fair if theirs[a]["Symbol"][-1]["Line"]}),
    ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
