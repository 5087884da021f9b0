"""Judges `perfsym script --json`, on standard input, against the tree that calltree.py made.

usage: check_stacks.py [--inline] [--windows] [--chains] [--share SHARE] TREE

Every sample counts. A stack is exact if it is complete and has the program's functions in their one
possible order, with frames of the C library just where it calls back, starts or is called. A
recorded chain cannot be complete, since it ends in the C library; it must reach main's caller.
"""
import argparse
import collections
import json
import re
import sys

LEAST_SAMPLES = 500
REQUIRED_COVERAGE = 0.5  # of the functions; a timer can keep missing a few
FOREIGN = "*"

# How many foreign frames lie between a function and its parent.
GAPS = {"qsort": r"(\* ){1,6}", "raise": r"(\* ){2,5}", "timer": r"\* (\* ){0,3}"}
THREAD_START = r"\* \* "
PROCESS_START = r"\* \* _start "
WINDOWS_START = r"(\* ){4}"
CHAIN_START = r"\* "


def expected_pattern(tree, name, options):
    pattern = r"(\* )*"
    while True:
        function = tree[name]
        if options.inline or function["call"] != "inline":
            pattern += name + ("/inlined " if function["call"] == "inline" else " ")
        if function["call"] == "thread" or not function["parent"]:
            start = WINDOWS_START if options.windows else PROCESS_START
            if options.chains:
                return pattern + CHAIN_START
            return pattern + (THREAD_START if function["parent"] else start)
        pattern += GAPS.get(function["call"], "")
        name = function["parent"]


def spell(tree, frames):
    """The stack as a string of words. The C library's own inline frames do not count."""
    words = []
    for frame in frames:
        if frame["symbol"] in tree or frame["symbol"] == "_start":
            words.append(frame["symbol"] + ("/inlined" if frame["inlined"] else ""))
        elif not frame["inlined"]:
            words.append(FOREIGN)
    return "".join(word + " " for word in words)


def lines_are_right(tree, frames):
    """Each caller must stand on the line of the call."""
    for callee, caller in zip(frames, frames[1:]):
        function = tree.get(callee["symbol"])
        if function and function["parent"] and caller["symbol"] == function["parent"]:
            if (caller["line"] != function["call_line"]
                    or not caller["file"].endswith(tree[caller["symbol"]]["file"])):
                return False
    return True


def is_exact(tree, sample, frames, options):
    own = [frame["symbol"] for frame in frames if frame["symbol"] in tree]
    if sample["stop"] != "complete" and not options.chains:
        return False
    if not own:  # The process is starting or ending.
        return True
    if options.inline and not lines_are_right(tree, frames):
        return False
    return bool(re.fullmatch(expected_pattern(tree, own[0], options), spell(tree, frames)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("tree", type=argparse.FileType())
    parser.add_argument("--inline", action="store_true", help="expect inline frames and lines")
    parser.add_argument("--windows", action="store_true", help="leave out Wine's start and end")
    parser.add_argument("--chains", action="store_true", help="expect recorded chains")
    parser.add_argument("--share", type=float, default=0.99, help="that must be exact")
    options = parser.parse_args()
    tree = json.load(options.tree)

    samples = [json.loads(line) for line in sys.stdin]
    if options.windows:
        own = [i for i, sample in enumerate(samples) if sample["frames"][0]["symbol"] in tree]
        samples = [s for s in samples[own[0]:own[-1]] if s["tid"] == samples[own[0]]["tid"]]

    total, wrong, seen = 0, collections.Counter(), set()
    for sample in samples:
        frames = [frame for frame in sample["frames"] if not frame["kernel"]]
        total += 1
        if is_exact(tree, sample, frames, options):
            seen.update(frame["symbol"] for frame in frames)
        else:
            wrong[f"{sample['stop']}: {spell(tree, frames)}"] += 1

    exact = total - sum(wrong.values())
    wanted = {name for name in tree if options.inline or tree[name]["call"] != "inline"}
    print(f"{exact} of {total} stacks are exact; {len(wanted - seen)} functions are in none")
    for stack, count in wrong.most_common(10):
        print(f"{count:6} {stack}")
    sys.exit(total < LEAST_SAMPLES or exact < options.share * total
             or len(wanted & seen) < REQUIRED_COVERAGE * len(wanted))


if __name__ == "__main__":
    main()
