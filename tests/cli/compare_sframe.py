"""Unwinds a made-up sample at each instruction of a library, by its CFI and by its SFrame.

usage: compare_sframe.py LIBRARY ARCH

Prints how many instructions SFrame covers. It must give the same callers as the CFI at all of them.
"""
import json
import re
import struct
import subprocess
import sys

from perfdata import Capture

BASE, STACK, CALLERS = 0x100000, 0x9000, 0x200000
INSTRUCTION = r"(?m)^ +([0-9a-f]+):\t[0-9a-f ]+\t(?!nop|xchg|cs nop|data16)"
PT_GNU_EH_FRAME = struct.pack("<I", 0x6474e550)


def write_capture(library, arch):
    """Each word of the stack leads to code whose frame pointer tells which word it was."""
    listing = subprocess.check_output(["objdump", "-d", library], text=True)
    is_x86 = arch == "x86_64"
    c = Capture(arch=arch)
    c.event("e", "IP TID REGS_USER STACK_USER", dump_size=1024,
            regs_mask=0x401c0 if is_x86 else 0x1e0000000)
    c.mmap(7, STACK, CALLERS, "//anon")
    c.mmap(7, BASE, 0x1000, "/library")
    stack = c.words(*(STACK + 512 + 8 * (i % 48) for i in range(128)))
    for address in re.findall(INSTRUCTION, listing):
        ip = BASE + int(address, 16)
        regs = [STACK + 64, STACK, ip, STACK + 96] if is_x86 else [STACK + 64, CALLERS, STACK, ip]
        c.sample(7, ip, regs=regs, stack=stack)
    c.write()


def callers_in(contents):
    with open("library", "wb") as out:
        out.write(contents)
    output = subprocess.check_output(["perfsym", "script", "--json", "-q", "--symfs", "."])
    return [json.loads(line)["frames"][:3] for line in output.splitlines()]


def main():
    write_capture(*sys.argv[1:])
    with open(sys.argv[1], "rb") as library:
        contents = library.read()
    without_cfi = contents.replace(b".eh_frame", b".no_frame").replace(PT_GNU_EH_FRAME, bytes(4))

    covered = 0
    for by_cfi, by_sframe in zip(callers_in(contents), callers_in(without_cfi)):
        if len(by_sframe) < 2 or by_sframe[1]["via"] != "sframe":
            continue
        covered += 1
        if [frame["ip"] for frame in by_cfi] != [frame["ip"] for frame in by_sframe]:
            sys.exit(f"by CFI: {by_cfi}\nby SFrame: {by_sframe}")
    print(covered)


if __name__ == "__main__":
    main()
