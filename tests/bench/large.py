"""Samples all over Debian's ceph-osd, which has 381 MB of .debug_info, beside llvm-symbolizer."""
import random
import shutil
import subprocess
import sys
from pathlib import Path

from timing import Binary, Capture, functions_of, measure, print_head, print_row, summarize

ROOT, PROGRAM, SAMPLES = Path("ceph-osd"), "/usr/bin/ceph-osd", 50_000


def unpack_packages():
    ROOT.mkdir(exist_ok=True)
    subprocess.run(["apt-get", "-qq", "download", "ceph-osd", "ceph-osd-dbg"], cwd=ROOT, check=True)
    for package in ROOT.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, ROOT], check=True)
        package.unlink()


def write_inputs():
    """Returns the debug file."""
    program = Binary(f"{ROOT}{PROGRAM}", PROGRAM)
    debug = f"{ROOT}/usr/lib/debug/.build-id/{program.id[:2]}/{program.id[2:]}.debug"
    functions, dice, capture = functions_of(debug), random.Random(1), Capture()
    addresses = [start + dice.randrange(size) for start, size
                 in dice.choices(functions, [size for _, size in functions], k=SAMPLES)]
    program.map_into(capture, 7)
    for address in addresses:
        capture.sample(7, Binary.BASE + address)
    capture.write("large.data")
    Path("addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    return debug


def print_table(runs, environment):
    llvm = max(Path("/usr/bin").glob("llvm-symbolizer*"), default=None)
    if not llvm or not shutil.which("apt-get"):
        print("the large binary needs llvm-symbolizer and apt-get", file=sys.stderr)
        return
    if not (ROOT / "usr/lib/debug").exists():
        unpack_packages()
    ours = f"large.data --symfs {ROOT}"
    commands = {llvm.name: f"{llvm} --obj={write_inputs()}",
                "perfsym export -o page.html":
                    f"perfsym export -o page.html --overwrite --no-cache {ours}",
                "perfsym report": f"perfsym report {ours}",
                "perfsym report, again": f"perfsym report {ours}"}
    results = {name: [] for name in commands}
    for _ in range(min(runs, 3)):
        shutil.rmtree(Path(environment["HOME"], ".cache"), ignore_errors=True)
        for name, command in commands.items():
            with open("addresses") as addresses:
                results[name].append(measure(command.split(), environment, addresses))
    print_head("", "Time and memory", "Ratio")
    for name in commands:
        seconds, megabytes = summarize(results[name])
        print_row(name, [f"{seconds:.2f} s, {megabytes:.0f} MB",
                         f"{summarize(results[llvm.name])[0] / seconds:.3g}×"])
