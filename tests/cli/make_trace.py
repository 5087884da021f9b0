"""Encodes what step.c printed as Intel PT, with libipt, and writes it into perf.data.

usage: make_trace.py PROGRAM STEPS [--per-cpu] [--no-times] [--pipe] [--overflow] [--lose]
                     [--newer] [--abort] [--piece BYTES] [--repeat N]
Prints "TID CPU ADDRESS" for each instruction in the trace, in time order.
"""
import argparse
import ctypes
import itertools
import re
import struct
import subprocess

from perfdata import Capture

PID, PMU, TSC_BIT, SLICE = 100, 8, 0x400, 1500
PSB, PSBEND, FUP, TIP, PGE, PGD, TNT, MODE, TSC, OVF = 3, 4, 5, 6, 7, 8, 9, 11, 15, 20
CFE = b"\x02\x13\x01\x00"
TSX_LEAF, BEGUN, ABORTED = 0x20, 1, 2
KINDS = {"call": r"call +[0-9a-f]", "jump": r"jmp +[0-9a-f]", "indirect call": "call",
         "indirect jump": "jmp", "return": "ret", "condition": "j|loop", "syscall": "syscall"}


class Encoder:
    """One buffer."""

    def __init__(self, has_times):
        self.library = ctypes.CDLL("libipt.so.2")
        self.library.pt_alloc_encoder.restype = ctypes.c_void_p
        self.memory = ctypes.create_string_buffer(1 << 20)
        start = ctypes.addressof(self.memory)
        config = struct.pack("3Q", 64, start, start + len(self.memory)).ljust(64, b"\0")
        self.encoder = ctypes.c_void_p(self.library.pt_alloc_encoder(config))
        self.has_times, self.size, self.bits, self.calls = has_times, 0, [], []

    def packet(self, kind, *payload):
        if kind != TNT:
            self.flush()
        packet = struct.pack(f"{1 + len(payload)}Q", kind, *payload).ljust(32, b"\0")
        size = self.library.pt_enc_next(self.encoder, packet)
        assert size > 0, (kind, size)
        self.size += size

    def raw(self, packet):
        """For what libipt cannot encode."""
        self.flush()
        self.memory[self.size:self.size + len(packet)] = packet
        self.size += len(packet)
        self.library.pt_enc_sync_set(self.encoder, ctypes.c_uint64(self.size))

    def flush(self):
        if self.bits:
            self.packet(TNT, len(self.bits), int("".join(self.bits), 2))
        self.bits = []

    def taken(self, is_taken):
        self.bits.append("01"[is_taken])
        if len(self.bits) == 6:
            self.flush()

    def address(self, kind, ip):
        self.packet(kind, 3 if ip else 0, ip)

    def synchronise(self, tsc, ip=0):
        self.calls = []
        self.packet(PSB)
        if self.has_times:
            self.packet(TSC, tsc)
        self.packet(MODE, 1 << 32)
        if ip:
            self.address(FUP, ip)
        self.packet(PSBEND)

    def instruction(self, kind, after, target):
        if kind in ("call", "indirect call"):
            self.calls = self.calls[-60:] + [after]
        if kind == "condition":
            self.taken(target != after)
        elif kind == "return" and self.calls[-1:] == [target]:
            self.calls.pop()
            self.taken(True)
        elif kind in ("return", "indirect call", "indirect jump"):
            self.calls = [] if kind == "return" else self.calls
            self.address(TIP, target)


def disassemble(program):
    """The kind and the end of each instruction, by its address."""
    listing = subprocess.check_output(["objdump", "-dw", program], text=True)
    code = {}
    for start, raw, text in re.findall(r"^ +([0-9a-f]+):\t([^\t]*)\t(.*)", listing, re.M):
        text = re.sub(r"^((bnd|notrack|repz|addr32) +)+", "", text)
        kind = next((k for k, pattern in KINDS.items() if re.match(pattern, text)), None)
        code[int(start, 16)] = kind, int(start, 16) + len(raw.split())
    return code


def encode_slice(buffer, code, ips, following, tsc):
    """The thread is interrupted before `following`."""
    buffer.synchronise(tsc)
    is_on = False
    for index, (ip, target) in enumerate(zip(ips, ips[1:] + [following])):
        kind, after = code[ip]
        if not is_on:
            buffer.address(PGE, ip)
        elif index % 500 == 0:
            buffer.synchronise(tsc + index, ip)
        is_on = kind != "syscall"
        if is_on:
            buffer.instruction(kind, after, target)
        else:
            buffer.address(PGD, 0)
    if is_on:
        buffer.address(FUP, following)
        buffer.address(PGD, 0)


def encode_abort(buffer, code, ips, tsc):
    """A transaction makes the first call among `ips`, and is undone."""
    at = next(i for i, ip in enumerate(ips) if code[ip][0] == "call")
    buffer.synchronise(tsc)
    buffer.address(PGE, ips[at])
    for state, ip in (BEGUN, ips[at]), (ABORTED, ips[at + 1]):
        buffer.packet(MODE, TSX_LEAF | state << 32)
        buffer.address(FUP, ip)
    buffer.address(TIP, ips[at])
    buffer.address(FUP, ips[at])
    buffer.address(PGD, 0)


def switch(c, tid, cpu, time, is_out):
    c.sideband(14, b"", PID, tid, time, misc=is_out << 13, cpu=cpu)


def play(c, options, threads):
    """In each round the threads run side by side, and then change CPUs. A tick is a nanosecond."""
    code, buffers, expected = disassemble(options.program), {}, []
    for turn in range(max(map(len, threads)) // SLICE + 1):
        for index, ips in enumerate(threads):
            start, tid, cpu = turn * SLICE, PID + index, (turn + index) % 2
            part, time = ips[start:start + SLICE], 10**6 + 2 * start + index
            if not part:
                continue
            key = (cpu, -1) if options.per_cpu else (-1, tid)
            if key not in buffers:
                buffers[key] = Encoder(not options.no_times)
                c.sideband(12, c.pack("ii", PID, tid), PID, tid, time, cpu=cpu)
            if turn == 1 and index == 0 and options.abort:
                encode_abort(buffers[key], code, part, time + 5)
            if turn == 1 and index == 0 and options.overflow:
                buffers[key].packet(OVF)
            elif turn == 1 and index == 0 and options.newer:
                buffers[key].raw(CFE)
            elif turn == 1 and index == 0 and options.lose:
                c.sideband(11, c.words(0, buffers[key].size, 1), PID, tid, time, cpu=cpu)
            else:
                encode_slice(buffers[key], code, part, (ips + [0])[start + len(part)], time + 10)
                expected += [(tid, key[0], ip) for ip in part]
            if options.per_cpu:
                switch(c, tid, cpu, time, False)
                switch(c, tid, cpu, time + SLICE + 100, True)
    return buffers, expected


def add_buffers(c, buffers, size, repeat):
    """In pieces that split packets, and after all other records, as late as they can be."""
    pieces = []
    for index, ((cpu, tid), buffer) in enumerate(buffers.items()):
        data = buffer.memory.raw[:buffer.size] * repeat
        pieces.append([(index, tid, cpu, at, data[at:at + size])
                       for at in range(0, len(data), size)])
    for index, tid, cpu, at, part in filter(None, itertools.chain(*itertools.zip_longest(*pieces))):
        part += bytes(-len(part) % 8)
        c.record(71, c.pack("3QIiiI", len(part), at, 10**6, index, tid, cpu, 0))
        c.records.append(part)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("program"), parser.add_argument("steps")
    for flag in "per-cpu", "no-times", "pipe", "overflow", "lose", "newer", "abort":
        parser.add_argument("--" + flag, action="store_true")
    parser.add_argument("--piece", type=int, default=1000)
    parser.add_argument("--repeat", type=int, default=1)
    options = parser.parse_args()
    steps = [line.split() for line in open(options.steps)]
    threads = [[int(ip, 16) for index, ip in steps if index == wanted] for wanted in "01"]

    c = Capture(pipe=options.pipe, attr_size=128)
    fields = "IP TID IDENTIFIER" + " TIME" * (not options.no_times) + " CPU" * options.per_cpu
    c.event("intel_pt//u", fields, type=PMU, config=0 if options.no_times else TSC_BIT, period=1,
            flags=[5, 26] if options.per_cpu else [5])
    c.record(79, c.words(0, 1, 0))
    c.record(70, c.words(1, PMU, 0, 1, 0, 1, TSC_BIT, 0x800, 2 * options.per_cpu, 0,
                         options.per_cpu))
    c.comm(PID, "traced", time=1, is_exec=True)
    c.mmap(PID, 0x400000, 0x100000, "/traced", time=2)
    c.fork(PID, PID, PID + 1, time=3)
    buffers, expected = play(c, options, threads)
    add_buffers(c, buffers, options.piece, options.repeat)
    for tid in PID + 1, PID:
        c.exit(PID, tid, time=10**9)
    c.write()
    print("\n".join(f"{tid} {cpu} {ip:x}" for tid, cpu, ip in expected))


main()
