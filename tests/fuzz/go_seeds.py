"""Writes a table of one function with an inlined call, in each of Go's layouts.

Go's own smallest program has a table of 300 KB, in which mutations would hardly ever meet a probe.
"""
import struct
from pathlib import Path

CODE, SIZE, TREE = 0x1000, 48, 0x200
NAMES, FILES = b"\0main.outer\0main.inner\0", b"a.go\0"
# Changes of a value and their reach: the size of the frame, the file, the line and the call.
VALUES = bytes([0, 2, 4, 32, 44, 0, 2, 48, 0, 8, 48, 0, 0, 16, 2, 16, 1, 16, 0])


def functions(minor):
    address, start = ("Q", CODE) if minor == 16 else ("I", 0)
    rows = struct.pack(f"<4{address}", start, 32, start + SIZE, 0).ljust(32, b"\0")
    entry = struct.pack(f"<{address}8I", start, 1, 0, 0, 1, 6, 9, 3, 0) + bytes(4 * (minor >= 20))
    entry += struct.pack("<4B3I", 0, 0, 0, 4, 0, 0, 12)
    return rows + entry + struct.pack(f"<4{address}", 0, 0, 0, TREE)


def table(minor, magic):
    counts = [1, 1] + [CODE] * (minor > 16)
    parts, offsets = [NAMES, bytes(4), FILES, VALUES, functions(minor)], [8 * len(counts) + 48]
    for part in parts[:-1]:
        offsets.append(offsets[-1] + len(part))
    header = struct.pack(f"<IHBB{len(counts) + 5}Q", magic, 0, 1, 8, *counts, *offsets)
    call = bytes(4 if minor >= 20 else 12) + struct.pack("<3I", NAMES.index(b"main.inner"), 8, 0)
    module = struct.pack("<49Q", 0, offsets[0], *[0] * 18, CODE, CODE + SIZE, *[0] * 27)
    return (header + b"".join(parts)).ljust(TREE, b"\0") + call.ljust(32, b"\0") + module


for version, number in {16: 0xfffffffa, 18: 0xfffffff0, 20: 0xfffffff1}.items():
    Path(f"go-1.{version}").write_bytes(table(version, number))
