"""Judges `perfsym script --json --no-inline`, on standard input, against expected stacks.

usage: check_foreign.py EXPECTED

The expected stacks are a lower bound on depth: a stack is right if it starts with all their frames.
"""
import collections
import json
import os
import sys

REQUIRED_SHARE = 0.99


def expected_frames(line):
    """Code that the corpus has no file for is known by its run-time address."""
    return [word.split(":")[0] for word in line.split()[3:]]


def found_frames(sample):
    return [f"{os.path.basename(frame['dso'])}+{frame['address'][2:]}" if frame["address"]
            else f"?+{frame['ip'][2:]}" for frame in sample["frames"] if not frame["kernel"]]


def main():
    with open(sys.argv[1]) as lines:
        expected = [expected_frames(line) for line in lines]
    samples = [json.loads(line) for line in sys.stdin]
    wrong = collections.Counter()
    for wanted, sample in zip(expected, samples):
        found = found_frames(sample)
        if found[:len(wanted)] != wanted:
            wrong[f"expected {wanted}\n{sample['stop']} {found}"] += 1

    right = min(len(expected), len(samples)) - sum(wrong.values())
    print(f"{right} of {len(expected)} stacks are right")
    for difference, count in wrong.most_common(5):
        print(count, difference)
    sys.exit(len(samples) != len(expected) or right < REQUIRED_SHARE * len(expected))


if __name__ == "__main__":
    main()
