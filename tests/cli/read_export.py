"""Reads an export without perfsym's help, and prints the self weight of each function as JSON.

usage: read_export.py FORMAT FILE
"""
import collections
import gzip
import json
import sys


def folded(data):
    for line in data.decode().splitlines():
        stack, weight = line.rsplit(" ", 1)
        yield stack.split(";")[-1], int(weight)


def speedscope(data):
    document = json.loads(data)
    for profile in document["profiles"]:
        for stack, weight in zip(profile["samples"], profile["weights"]):
            yield document["shared"]["frames"][stack[-1]]["name"], weight


def firefox(data):
    for thread in json.loads(data)["threads"]:
        samples = thread["samples"]
        scale = 1e6 if samples["weightType"] == "tracing-ms" else 1
        for stack, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
            function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
            name = thread["stringArray"][thread["funcTable"]["name"][function]]
            yield name, round(weight * scale)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def message(data):
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        fields[tag >> 3].append(value)
    return fields


def numbers(field):
    for part in field:
        at = 0
        while not isinstance(part, int) and at < len(part):
            value, at = varint(part, at)
            yield value
        if isinstance(part, int):
            yield part


def pprof(data):
    profile = message(gzip.decompress(data))
    strings = [string.decode() for string in profile[6]]
    functions = {f[1][0]: strings[f[2][0]] for f in map(message, profile[5])}
    leaves = {place[1][0]: functions[message(place[4][0])[1][0]] if place[4] else None
              for place in map(message, profile[4])}
    for sample in map(message, profile[2]):
        yield leaves[next(numbers(sample[1]))], list(numbers(sample[2]))[-1]


weights = collections.Counter()
if __name__ == "__main__":
    with open(sys.argv[2], "rb") as export:
        for name, cost in globals()[sys.argv[1]](export.read()):
            weights[name] += cost
    print(json.dumps(weights))
