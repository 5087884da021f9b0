"""Holds each stack filter against its definition, in `script` and in `export`.

usage: check_filters.py TREE

The definitions are applied here, to the unfiltered stacks of perf.data. The patterns are seeded
choices among the functions of the tree that calltree.py made.
"""
import collections
import json
import os
import random
import re
import subprocess
import sys

OPTIONS = ["--focus", "--ignore", "--hide", "--show", "--show-from", "--prune-from"]


def perfsym(*arguments):
    return subprocess.run(["perfsym", *arguments, "-q"], check=True, capture_output=True,
                          text=True).stdout.splitlines()


def stacks(*options):
    """Each is a list of (name, image), the outermost first."""
    return [[(frame["symbol"], os.path.basename(frame["dso"])) for frame in sample["frames"][::-1]]
            for sample in map(json.loads, perfsym("script", "--json", *options))]


def filtered(stack, filters):
    def matches(frame, *patterns):
        return any(re.search(pattern, text) for pattern in patterns for text in frame if text)

    def first(patterns):
        return next((i for i, frame in enumerate(stack) if matches(frame, *patterns)), None)

    given = {name: [value for option, value in filters if option == name] for name in OPTIONS}
    if (any(first([pattern]) is None for pattern in given["--focus"])
            or first(given["--ignore"]) is not None):
        return None
    if given["--show-from"]:
        if first(given["--show-from"]) is None:
            return None
        stack = stack[first(given["--show-from"]):]
    if first(given["--prune-from"]) is not None:
        stack = stack[:first(given["--prune-from"]) + 1]
    return [frame for frame in stack if not matches(frame, *given["--hide"])
            and (not given["--show"] or matches(frame, *given["--show"]))] or [("[hidden]",) * 2]


def own_part(names):
    """Folded stacks spell the functions of other images otherwise than `script` does."""
    return tuple(name if name in tree or name == "[hidden]" else "*" for name in names)


def by_definition(filters):
    return [kept for stack in whole if (kept := filtered(stack, filters))]


def check(filters):
    options = [word for pair in filters for word in pair]
    expected = by_definition(filters)
    assert stacks(*options) == expected, options

    folded = collections.Counter()
    for line in perfsym("export", "--format", "folded", "--weight", "samples", *options):
        names, count = line.rsplit(" ", 1)
        folded[own_part(names.split(";")[1:])] += int(count)
    assert folded == collections.Counter(own_part(name for name, _ in stack)
                                         for stack in expected), options


def pattern():
    return random.choice(["libc", "^(%s)$" % "|".join(random.sample(sampled, 3)),
                          "^%s$" % random.choice(sampled)])


def effective_pattern(name):
    """One with which the filter changes these stacks, so that ignoring it cannot pass."""
    for _ in range(100):
        if by_definition([(name, chosen := pattern())]) != whole:
            return chosen
    sys.exit(f"{name} changes none of {len(whole)} stacks, which have {sampled}")


with open(sys.argv[1]) as file:
    tree = json.load(file)
whole = stacks()
sampled = sorted({name for stack in whole for name, _ in stack if name in tree})
random.seed(1)
for name in OPTIONS:
    for _ in range(3):
        check([(name, effective_pattern(name))])
for _ in range(10):
    check([(name, pattern()) for name in random.choices(OPTIONS, k=3)])
