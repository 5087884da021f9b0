"""How perfsym's time and memory grow with the samples.

usage: scale.py PERFSYM WORK-DIRECTORY
"""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ENVIRONMENT = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": os.devnull, "DEBUGINFOD_URLS": ""}
TESTDATA = Path(__file__).resolve().parent.parent.parent / "testdata"


def show(title, line):
    seconds, peaks = [], []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(line.format("time -f %M -o peak " + perfsym), shell=True,
                       env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
        peaks.append(int(Path("peak").read_text()) * 1024 / 1e6)
    print(f"| {title} | {statistics.median(seconds):.3f} s, {max(peaks):.0f} MB |", flush=True)


def record(name, flags, rounds):
    """The same stacks again and again."""
    with open(name, "wb") as out:
        subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "20000", "-o", "-",
                        "--call-graph", "dwarf,2048", *flags, "--", "sh", "-c",
                        "; ".join([str(TESTDATA / "sysroot/tmp/perfsym-demo/demo")] * rounds)],
                       stdout=out, env=ENVIRONMENT, check=True)


perfsym = os.path.abspath(sys.argv[1])
os.chdir(sys.argv[2])
show("`testdata/demo.data`", f"{{}} report -q --symfs {TESTDATA}/sysroot {TESTDATA}/demo.data")
for flags in [], ["-z"]:
    for rounds in 2, 20:
        record("scale.data", flags, rounds)
        title = f"{rounds} runs of the demo" + ", `-z`" * bool(flags)
        show(title + ", from a file", "{} report -q scale.data")
        show(title + ", from a pipe", "cat scale.data | {} report -q -")
os.remove("scale.data")
