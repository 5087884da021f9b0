"""Times perfsym beside the peers that are installed, and prints a table.

usage: bench.py PERFSYM DIRECTORY [--runs N] [--only WORKLOAD,...] [--without ROW,...]
                [--newer-perf PROGRAM]

DIRECTORY keeps the captures; those that it lacks are recorded first.
"""
import argparse
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import large
import shapes
from timing import measure, print_row, summarize

WORKLOADS = ["cxx", "build", "python", "fp"]

FLOOR, NEWER, FIRST = "the floor", "newer perf report --no-inline", "perfsym report"
FASTER = "the faster perf"

# Each row is a command, and the rows that it is compared with.
COMMANDS = {
    FLOOR: ("sh {}.floor", []),
    "perf report --no-inline": ("perf report --stdio --no-inline -g none -i {}", []),
    NEWER: ("newer-perf report --stdio --no-inline -g none -i {}", []),
    "perf script --no-inline": ("perf script --no-inline -i {}", []),
    "perf report": ("perf report --stdio -i {}", []),
    "perf script": ("perf script -i {}", []),
    "samply import": ("samply import --save-only -o samply.json {}", []),
    "hotspot-perfparser": ("hotspot-perfparser --input {} --output /dev/null", []),
    FIRST: ("perfsym report {}", ["perf report", FASTER, "samply import"]),
    "perfsym report, again": ("perfsym report {}", [FASTER, "samply import"]),
    "perfsym script": ("perfsym script --no-cache {}", ["perf script"]),
    "perfsym script --no-inline": ("perfsym script --no-cache --no-inline {}",
                                   ["perf script --no-inline"]),
}
# These read no sample of a compressed capture, and would only look fast.
CANNOT_READ = {("samply import", "python"), ("hotspot-perfparser", "python")}
# These wait for addr2line for minutes, so they run once, and on one capture.
SLOW, SLOW_WORKLOAD = {"perf report", "perf script"}, "cxx"
RECORD_COMPRESSED = 81
MORE_PROGRAM_FOLDERS = ["/usr/lib/x86_64-linux-gnu/libexec", "/usr/libexec"]


def write_floor(capture):
    """A script that only reads the capture, or unpacks what `perf record -z` has packed."""
    with open(capture, "rb") as file:
        start, size = struct.unpack_from("QQ", file.read(56), 40)
        file.seek(start)
        packed = []
        while file.tell() < start + size:
            kind, _, length = struct.unpack("IHH", file.read(8))
            body = file.read(length - 8)
            if kind == RECORD_COMPRESSED:
                packed.append(body)
    Path(f"{capture}.zst").write_bytes(b"".join(packed))
    # perf never ends its frame, of which zstd complains at the very end.
    Path(f"{capture}.floor").write_text(f"zstd -dc {capture}.zst; exit 0" if packed
                                        else f"exec cat {capture}")


def measure_all(workload, runs, left_out, environment):
    """The commands take turns, so that a slow spell of the machine hits them all."""
    commands = {name: line.format(f"{workload}.data").split()
                for name, (line, _) in COMMANDS.items() if (name, workload) not in CANNOT_READ
                and name not in left_out and (name not in SLOW or workload == SLOW_WORKLOAD)
                and shutil.which(line.split()[0], path=environment["PATH"])}
    results = {name: [] for name in commands}
    for run in range(runs):
        for name, command in commands.items():
            if name == FIRST:
                shutil.rmtree("empty/.cache", ignore_errors=True)
            if run == 0 or name not in SLOW:
                results[name].append(measure(command, environment))
    for name in results:
        if not all(results[name]):
            print(f"{name} fails on {workload}", file=sys.stderr)
    medians = {name: summarize(found) for name, found in results.items() if all(found)}
    perfs = [medians[name] for name in ("perf report --no-inline", NEWER) if name in medians]
    return {**medians, FASTER: min(perfs)} if perfs else medians


def describe(workload, environment):
    """Also brings the capture into the page cache."""
    report = json.loads(subprocess.check_output(
        ["perfsym", "report", "--json", "-q", f"{workload}.data"], env=environment))
    samples = report["events"][0]["samples"]
    return (f"{samples:,} samples, {os.path.getsize(f'{workload}.data') / 1e6:.0f} MB",
            f"{report['stacks'].get('complete', 0) / samples:.1%}")


def print_table(descriptions, results):
    print_row("", results)
    print_row("---", ["---"] * len(results))
    print_row("capture", [size for size, _ in descriptions])
    print_row("stacks that are complete", [share for _, share in descriptions])
    for name, (_, peers) in COMMANDS.items():
        if not any(name in found for found in results.values()):
            continue
        print_row(name, ["{:.3f} s, {:.0f} MB".format(*found[name]) if name in found
                         else "-" for found in results.values()])
        for peer in peers:
            print_row(f"… against {peer}",
                      [f"**{found[peer][0] / found[name][0]:.3g}×**"
                       if name in found and peer in found else "-" for found in results.values()])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("perfsym", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default=",".join(WORKLOADS))
    parser.add_argument("--without", default="", help="rows to leave out, parted by commas")
    parser.add_argument("--newer-perf", type=Path, help="another perf to time too")
    options = parser.parse_args()

    directory, workloads = options.directory.resolve(), options.only.split(",")
    missing = [name for name in workloads if not (directory / f"{name}.data").exists()]
    if missing:
        subprocess.run([Path(__file__).parent / "record-workloads", directory, "1", *missing],
                       check=True, stdout=sys.stderr)
    # An empty HOME: no tool may lean on a cache or a configuration.
    (directory / "empty").mkdir(exist_ok=True)
    newer = directory / "empty/newer-perf"
    newer.unlink(missing_ok=True)
    if options.newer_perf:
        newer.write_text(f'#!/bin/sh\nexec "{options.newer_perf.resolve()}" "$@"\n')
        newer.chmod(0o755)
    folders = [str(options.perfsym.resolve().parent), os.environ["PATH"], str(newer.parent),
               *MORE_PROGRAM_FOLDERS]
    environment = {"PATH": os.pathsep.join(folders), "HOME": str(directory / "empty"),
                   "DEBUGINFOD_URLS": ""}
    os.chdir(directory)

    descriptions, results = [], {}
    for workload in workloads:
        print(f"measuring {workload}", file=sys.stderr)
        write_floor(f"{workload}.data")
        descriptions.append(describe(workload, environment))
        results[workload] = measure_all(workload, options.runs, options.without.split(","),
                                        environment)
    print_table(descriptions, results)
    if options.only == ",".join(WORKLOADS):
        large.print_table(options.runs, environment)
        shapes.print_table(environment)


if __name__ == "__main__":
    main()
