"""Says which of chain.exe's images perfsym places where the program itself saw them.

usage: check_bases.py CAPTURE OUTPUT-OF-CHAIN

Some images are hardly sampled, so every other sample in the generated code is first moved into
one that stays loaded. Prints how many are right, and what the generated code was taken for.
"""
import itertools
import json
import struct
import subprocess
import sys
from pathlib import Path

SAMPLE, USER = 9, 2
INTO_CODE = 0x1010


def move_samples(capture, addresses, may_move):
    data = bytearray(capture.read_bytes())
    at, size = struct.unpack_from("<QQ", data, 40)
    end, targets, moves = at + size, itertools.cycle(addresses), itertools.cycle([False, True])
    while at < end:
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        if kind == SAMPLE and misc & 7 == USER:
            ip, = struct.unpack_from("<Q", data, at + 8)
            if may_move(ip) and next(moves):
                struct.pack_into("<Q", data, at + 8, next(targets))
        at += size
    capture.write_bytes(data)


def main():
    capture, lines = Path(sys.argv[1]), [line.split() for line in open(sys.argv[2])]
    truth = {words[3].lower(): int(words[1], 16) for words in lines if words[0] == "module"}
    generated = next(int(words[1], 16) for words in lines if words[0] == "generated")
    lasting = [base + INTO_CODE for name, base in truth.items() if not name.startswith("plug")]
    move_samples(capture, lasting, lambda ip: ip - generated in (0, 3))

    bases, taken_for = {}, None
    for line in subprocess.check_output(["perfsym", "script", "--json", capture]).splitlines():
        leaf = json.loads(line)["frames"][0]
        name, ip = Path(leaf["dso"]).name, int(leaf["ip"], 16)
        if name in truth:
            bases.setdefault(name, set()).add(ip - int(leaf["address"], 16))
        if ip - generated in (0, 3):
            taken_for = name if name in truth else "anonymous"
    assert len(truth) == 9 and all(bases[name] == {truth[name]} for name in bases), (truth, bases)
    print(len(bases), taken_for)


if __name__ == "__main__":
    main()
