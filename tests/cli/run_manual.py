"""Runs the examples of some pages, in order, in the current directory.

A command after "$" must succeed and print the lines below it, in any figures; "..." stands for any
text. Any other perfsym command runs without its files, and only its usage must be right.
"""
import os
import re
import subprocess
import sys

RECORD = 'perf() { env -i PATH="$PATH" HOME="$HOME" perf "$1" -q -N --no-bpf-event "${@:2}"; }; '
FIGURE = r"\d[\d.,]*( [mun]?s\b)?"


def examples(page):
    """Each is a command, and the lines that it should print or else None."""
    found, is_in_output = [], False
    for line in open(page):
        if line.startswith("    $ "):
            found.append((line[6:].strip(), []))
        elif is_in_output and line.startswith("    "):
            found[-1][1].append(line)
        elif match := re.match(r" {4,}(?:\w+\$ )?(perfsym .*)", line):
            found.append((match[1], None))
        is_in_output = line.startswith("    $ ") or (is_in_output and line.startswith("    "))
    return found


def blurred(text):
    return " ".join(re.sub(FIGURE, "0", text).split())


def fault_of(command, expected):
    statuses = "0,1,3,4" if expected is None else "0"
    with open("printed", "w+", errors="replace") as out:  # perf would record into a pipe
        done = subprocess.run(["bash", "-c", RECORD + command], stdout=out, stderr=subprocess.PIPE,
                              cwd="empty" if expected is None else ".", text=True,
                              env={**os.environ, "EXPECTED_STATUS": statuses})
        out.seek(0)
        output = out.read()
    if str(done.returncode) not in statuses.split(","):
        return f"status {done.returncode}: {done.stderr}"
    lines = iter(map(blurred, output.splitlines()))
    for line in expected or []:
        pattern = ".*".join(map(re.escape, blurred(line).split("...")))
        if not any(re.fullmatch(pattern, printed) for printed in lines):
            return f"no line like\n{line}in\n{output[:2000]}"


count = 0
os.mkdir("empty")
for page in sys.argv[1:]:
    for command, expected in examples(page):
        if "://" in command or command.startswith("perfsym browse"):
            continue  # These need a server or a terminal.
        if fault := fault_of(command, expected):
            sys.exit(f"{page}: {command}: {fault}")
        count += 1
print(count)
