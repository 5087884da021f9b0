"""Runs perf's command lines through perf and perfsym, and compares what programs would read.

usage: compare_with_perf.py TABLE

Each line of TABLE is a way to compare, and a command line. $PERF names another perf.
"""
import os
import re
import shlex
import subprocess
import sys

PERF = os.environ.get("PERF", "perf")


def output_of(program, words):
    run = subprocess.run([program, *words], stdin=subprocess.DEVNULL, capture_output=True,
                         text=True, errors="replace")
    # Of the aliases of a function of libc, perf may take an internal one.
    return run.returncode, re.sub(r"\b(__GI_)?(__libc_|_+)(?=[a-z])", "", run.stdout), run.stderr


def words_of(text):
    """Versions of perf differ in their padding, and in naming the numbers of an attr."""
    text = re.sub(r" \((PERF_\w+|\w+:\w+)\)|, config: 0\b(?!x)|N/A or (?=N/A)", "", text)
    # After 6.1, perf shows run-time addresses in stacks. They end as the offsets in the file do.
    text = re.sub(r"(?m)^\t +[0-9a-f]*([0-9a-f]{3}) ", r"\1 ", text)
    return [line.split() for line in text.splitlines() if line.strip() and line[0] != "#"]


def fields_of(text):
    """Rows that cost the same have no fixed order. Of the comments, the titles count.

    perf has a row for each address of garbage in a chain.
    """
    rows = [[" ".join(field.split()) for field in line.split("|")] for line in text.splitlines()
            if line.strip() and (line[0] != "#" or "|" in line)
            and not re.search(r"\|\[unknown\] *\|\[\.\]", line)]
    if rows and "Latency" in rows[0]:  # A new perf adds it unasked.
        rows = [row[:1] + row[2:] for row in rows]
    return [row[0] for row in rows], sorted(rows)


def stacks_of(text):
    """As the usual script for flame graphs takes them: by the command in the row above."""
    stacks, comm = [], None
    for line in text.splitlines():
        if line.startswith(" "):
            comm = line.split()[-1]
        elif line[:1].isdigit():
            stacks.append((comm, re.sub(r"(?<=[ ;])(0x\w+|0)\b", "[unknown]", line)))
    return sorted(stacks)


def facts_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if re.match(
        r"# (hostname|os release|perf version|arch|nrcpus online|cpudesc|total memory|cmdline"
        r"|group|time of|sample duration)", line) and not re.search(r" 0\.0+( ms)?$", line)]


READERS = {
    "lines": words_of,
    "set": lambda text: sorted(words_of(text)),
    "tasks": lambda text: [row for row in words_of(text.replace("|", " ")) if row[0] != "0"],
    "fields": fields_of,
    "stacks": stacks_of,
    "facts": facts_of,
    "runs": bool,
}


def fault_of(way, words):
    # perf leaves a chain as it was recorded.
    as_recorded = ["--no-repair"] if words[0] in ("report", "script") else []
    status, ours, message = output_of("perfsym", words + as_recorded)
    if status:
        return f"status {status}: {message}"
    status, theirs, _ = output_of(PERF, words)
    if way.endswith("?") and (status or not theirs):
        return None  # Only a newer perf has it.
    ours, theirs = (READERS[way.rstrip("?")](text) for text in (ours, theirs))
    if way == "runs":
        return None if ours else "no output"
    if not theirs or theirs == ([], []):
        return "perf shows nothing"
    if isinstance(ours, tuple):
        ours, theirs = ours[0] + ours[1], theirs[0] + theirs[1]
    for our, their in zip(ours + [None], theirs + [None]):
        if our != their:
            return f"perfsym: {our}\n    perf:    {their}"
    return None


def main():
    faults = 0
    for line in open(sys.argv[1]):
        if line.strip() and not line.startswith("#"):
            way, *words = shlex.split(line)
            fault = fault_of(way, words)
            faults += bool(fault)
            if fault:
                print(f"{shlex.join(words)}\n    {fault}")
    sys.exit(bool(faults))


main()
