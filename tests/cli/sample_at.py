"""Writes perf.data with one sample at each of some places in an ELF file.

usage: sample_at.py [OPTION...] BINARY PLACE...

A place is SYMBOL[+OFFSET] or a hexadecimal address. The binary is mapped as a loader would.
"""
import argparse
import os
import subprocess

from perfdata import Capture, symbols_of

BASE, PAGE = 0x7f0000000000, 4096


def code_segments(binary):
    for line in subprocess.check_output(["readelf", "-lW", binary], text=True).splitlines():
        words = line.split()
        if words[:1] == ["LOAD"] and "E" in "".join(words[6:-1]):
            yield int(words[1], 16), int(words[2], 16), int(words[5], 16)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("places", nargs="+")
    parser.add_argument("--path", help="as recorded")
    parser.add_argument("--id", help="the recorded build id")
    parser.add_argument("--padded", action="store_true", help="store the id as old perf does")
    options = parser.parse_args()

    capture, symbols = Capture(hostname=os.uname().nodename), symbols_of(options.binary)
    path = os.fsencode(options.path or os.path.abspath(options.binary))
    for offset, address, size in code_segments(options.binary):
        lead = address % PAGE
        capture.mmap(7, BASE + address - lead, size + lead, path, offset - lead,
                     inode=os.stat(options.binary).st_ino)
    if options.id:
        capture.build_id(path, options.id, sized=not options.padded)
    for place in options.places:
        name, _, offset = place.partition("+")
        capture.sample(7, BASE + (symbols.get(name) or int(name, 16)) + int(offset or "0"))
    capture.write()


if __name__ == "__main__":
    main()
