"""Measures --stitch: shortens the dumps of a capture, and compares with the stacks that were whole.

usage: stitch.py PERFSYM CAPTURE SIZE...

CAPTURE is an uncompressed little-endian file of `perf record --call-graph dwarf` with one event.
"""
import json
import struct
import subprocess
import sys
import tempfile

RECORD_SAMPLE = 9
SAMPLE_DATA_SOURCE = 1 << 15


def shorten(contents: bytearray, old_size: int, size: int) -> None:
    """Each record keeps its length: a reader ignores what follows the last field."""
    offset, data_size = struct.unpack_from("<QQ", contents, 40)
    data_end = offset + data_size
    attr, = struct.unpack_from("<Q", contents, 24)
    fields, = struct.unpack_from("<Q", contents, attr + 24)
    # After a dump comes how much of it is used, and perhaps the data source.
    trailer = "<QQ" if fields & SAMPLE_DATA_SOURCE else "<Q"
    while offset < data_end:
        kind, _, length = struct.unpack_from("<IHH", contents, offset)
        offset += length
        dump = offset - struct.calcsize(trailer) - old_size
        if kind == RECORD_SAMPLE and length > old_size:
            used, *source = struct.unpack_from(trailer, contents, dump + old_size)
            struct.pack_into("<Q", contents, dump - 8, size)
            struct.pack_into(trailer, contents, dump + size, min(used, size), *source)


def stacks_of(perfsym: str, *arguments: str) -> list[tuple[str, list[str]]]:
    output = subprocess.check_output([perfsym, "script", "--json", "--no-inline", "-q", *arguments])
    samples = map(json.loads, output.splitlines())
    return [(sample["stop"], [frame["ip"] for frame in sample["frames"]]) for sample in samples]


def main() -> None:
    perfsym, capture, *sizes = sys.argv[1:]
    info = json.loads(subprocess.check_output([perfsym, "info", "--json", "-q", capture]))
    known = stacks_of(perfsym, capture)
    for size in sizes:
        with open(capture, "rb") as original, tempfile.NamedTemporaryFile() as short:
            contents = bytearray(original.read())
            shorten(contents, info["events"][0]["dump_size"], int(size))
            short.write(contents)
            short.flush()
            runs = zip(known, stacks_of(perfsym, short.name),
                       stacks_of(perfsym, "--stitch", short.name))
        cut = [(whole, stitched) for whole, plain, stitched in runs
               if whole[0] == "complete" and plain[0] == "dump-exhausted"]
        completed = [whole == stitched for whole, stitched in cut if stitched[0] == "complete"]
        print(f"{size} bytes: {len(cut)} cut, {len(completed)} completed, {sum(completed)} right")


if __name__ == "__main__":
    main()
