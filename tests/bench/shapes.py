"""Made captures of awkward shapes, each beside a plainer one that should cost about as much."""
import random
import struct
from pathlib import Path

from timing import (CONTEXT_USER, Binary, Capture, functions_of, measure, print_head, print_row,
                    write_jitdump)

JIT, PID, SLOT = 1 << 33, 7, 256
LIBC = next(line.split()[-1] for line in open("/proc/self/maps") if "/libc.so" in line)


class Shape(Capture):
    def __init__(self):
        super().__init__()
        self.event(fields="IP TID TIME PERIOD CALLCHAIN", monotonic=True)
        self.comm(PID, "app")
        self.dice, self.libc = random.Random(1), Binary(LIBC)
        self.code = [Binary.BASE + start + 4 for start, _ in functions_of(LIBC, "-D")]

    def stack(self, pid, chain, time=None):
        """As sample(), which is too slow for a million."""
        self.record(9, struct.pack(f"=Qii{4 + len(chain)}Q", chain[0], pid, pid, self.tick(time), 1,
                                   len(chain) + 1, CONTEXT_USER, *chain), 2)
        if len(self.records) % 1000 == 0:
            self.end_round()

    def map_page(self, address, page=0):
        self.mmap(PID, address, 4096, LIBC, offset=self.libc.offset + 4096 * page,
                  build_id=self.libc.id)


def forking_jit(shape, children, entries=500_000):
    Path("maps").mkdir(exist_ok=True)
    Path(f"maps/perf-{PID}.map").write_text(
        "".join(f"{JIT + SLOT * n:x} {SLOT:x} f{n}\n" for n in range(entries)))
    shape.mmap(PID, JIT, SLOT * entries, "//anon")
    for pid in range(100, 100 + children):
        shape.fork(PID, pid)
        shape.stack(pid, [JIT + shape.dice.randrange(SLOT * entries)])
    return "report --debug-dir maps"


def forks_among_mappings(shape, children_map):
    for n in range(20_000):
        shape.map_page(Binary.BASE + 8192 * n)
    for pid in range(100, 3100):
        shape.fork(PID, pid)
        if children_map:
            shape.mmap(pid, JIT, 4096, "//anon")
        shape.stack(pid, [Binary.BASE])
        shape.exit(pid)
    return "report"


def remapping(shape, mappings):
    for n in range(mappings):
        shape.map_page(Binary.BASE + 8192 * n)
    for n in range(50_000):
        shape.map_page(JIT + 8192 * (n % 999), n % 2)
        shape.stack(PID, [Binary.BASE])
    return "report"


def long_jitdump(shape, count):
    """Every third load reuses memory."""
    loads = [(10**9 + 1000 * n, JIT + SLOT * (shape.dice.randrange(n) if n % 3 == 2 else n), SLOT,
              f"f{n}") for n in range(count)]
    write_jitdump(f"jit-{PID}.dump", *loads)
    shape.mmap(PID, JIT, SLOT * count, "//anon")
    shape.mmap(PID, Binary.BASE, 4096, f"/elsewhere/jit-{PID}.dump")
    for time, address, *_ in loads[::4]:
        shape.stack(PID, [address], time + 1)
    return "report"


def containers(shape, count):
    shape.build_id(LIBC, shape.libc.id)
    for pid in range(100, 200):
        shape.mmap(pid, Binary.BASE + shape.libc.address, shape.libc.size, LIBC,
                   offset=shape.libc.offset, inode=1 + pid % count)
        for address in shape.dice.choices(shape.code, k=200):
            shape.stack(pid, [address])
    return "report"


def rebuilt_programs(shape, count):
    for pid in range(100, 100 + count):
        shape.mmap(pid, Binary.BASE, 4096, "/elsewhere/conftest", inode=pid)
        shape.stack(pid, [Binary.BASE])
        shape.exit(pid)
    return "report"


def distinct_stacks(shape, command):
    shape.libc.map_into(shape, PID)
    for _ in range(1_000_000):
        shape.stack(PID, shape.dice.choices(shape.code, k=10) + shape.code[:10])
    return f"{command} --no-repair"


SHAPES = [
    ("32 children of a JIT with 500,000 functions", "1 child", forking_jit, 32, 1),
    ("3,000 children that add to 20,000 mappings", "They add none", forks_among_mappings, 1, 0),
    ("An mmap before each sample, among 60,000", "Among 100", remapping, 60_000, 100),
    ("A jitdump of 200,000 loads", "50,000", long_jitdump, 200_000, 50_000),
    ("One libc in 100 containers", "In one", containers, 100, 1),
    ("40,000 programs at one path", "10,000", rebuilt_programs, 40_000, 10_000),
    ("The tree of a million distinct stacks", "Their table", distinct_stacks, "report -g callee",
     "report"),
    ("Their page", "Their table", distinct_stacks, "export --overwrite -o page.html", "report"),
]


def cost_of(make, size, environment):
    shape = Shape()
    command = make(shape, size)
    shape.write("shape.data")
    return "{:.2f} s, {:.0f} MB".format(
        *measure(f"perfsym {command} --no-cache shape.data".split(), environment))


def print_table(environment):
    print_head("Shape", "Time and memory", "Beside", "Time and memory")
    for title, control, make, size, control_size in SHAPES:
        print_row(title, [cost_of(make, size, environment), control,
                          cost_of(make, control_size, environment)])
