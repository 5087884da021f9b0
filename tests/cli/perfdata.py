"""Writes perf.data files in forms that the perf at hand cannot record."""
import struct
import subprocess

FIELDS = ("IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
          "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
          "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT").split()
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
READ_TIMES, READ_ID, READ_GROUP, READ_LOST = 3, 4, 8, 16
BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 17, 1 << 19
STRING_FEATURES = {"hostname": 3, "release": 4, "arch": 6}


def padded(data, multiple=8):
    return data + bytes(-len(data) % multiple)


def string(text):
    return padded((text if isinstance(text, bytes) else text.encode()) + b"\0")


def zstd_frame(data):
    """A frame of stored blocks that, like perf's, never ends."""
    blocks = [data[i:i + 1000] for i in range(0, len(data), 1000)]
    return b"\x28\xb5\x2f\xfd\x00\x58" + b"".join(
        (len(block) << 3).to_bytes(3, "little") + block for block in blocks)


def symbols_of(binary):
    lines = subprocess.check_output(["nm", binary], text=True).splitlines()
    return {words[2]: int(words[0], 16) for words in map(str.split, lines) if len(words) == 3}


def write_jitdump(path, *records):
    """Each record is (time, start, size, name) for a load, or (time, start, index) for a move."""
    with open(path, "wb") as out:
        out.write(struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 0, 0))
        for index, (time, start, *rest) in enumerate(records):
            if len(rest) == 2:
                body = struct.pack("<2I4Q", 7, 7, start, start, rest[0], index) + string(rest[1])
            else:
                body = struct.pack("<2I5Q", 7, 7, start, 0, start, 0, rest[0])
            out.write(struct.pack("<2IQ", len(rest) == 1, 16 + len(body), time) + body)


class Event:
    def __init__(self, name, fields, identifier, **attr):
        self.name, self.fields, self.id = name, set(fields.split()), identifier
        self.attr = {"type": 1, "config": 0, "period": 1000, "read_format": 0, "inherit": False,
                     "branch_type": 0, "regs_mask": 0, "dump_size": 0, "intr_mask": 0,
                     "monotonic": False, **attr}


class Capture:
    def __init__(self, big_endian=False, pipe=False, attr_size=136, long_size=8, **strings):
        self.order = ">" if big_endian else "<"
        self.pipe, self.attr_size, self.long_size = pipe, attr_size, long_size
        self.strings = {"hostname": "elsewhere", "release": "0.0", "arch": "x86_64", **strings}
        self.events, self.records, self.build_ids = [], [], []
        self.time = 1000
        self.extra_features = {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def event(self, name="cpu-clock", fields="IP TID TIME PERIOD", **attr):
        self.events.append(Event(name, fields, 100 + len(self.events), **attr))
        return self.events[-1]

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def record(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def tick(self, time):
        self.time = self.time + 1000 if time is None else time
        return self.time

    def sideband(self, kind, body, pid, tid=None, time=None, misc=USER):
        event = self.events[0] if self.events else self.event()
        parts = {"TID": self.pack("ii", pid, tid or pid), "TIME": self.words(self.tick(time)),
                 "ID": self.words(event.id), "STREAM_ID": self.words(event.id),
                 "CPU": self.pack("II", 0, 0), "IDENTIFIER": self.words(event.id)}
        self.record(kind, body + b"".join(v for k, v in parts.items() if k in event.fields), misc)

    def comm(self, pid, name, tid=None, time=None, is_exec=False):
        self.sideband(3, self.pack("ii", pid, tid or pid) + string(name), pid, tid, time,
                      is_exec << 13)

    def fork(self, parent, pid, tid=None, time=None):
        self.sideband(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, 0), pid, tid, time)

    def exit(self, pid, tid=None, time=None):
        self.sideband(4, self.pack("iiiiQ", pid, 1, tid or pid, 1, 0), pid, tid, time)

    def mmap(self, pid, start, size, path, offset=0, time=None, build_id=None, inode=0,
             is_data=False):
        identity = self.pack("IIQQ", 0, 0, inode, 0)
        misc = (KERNEL if pid == -1 else USER) | is_data << 13
        if build_id:
            identity = bytes([len(build_id) // 2, 0, 0, 0]) + padded(bytes.fromhex(build_id), 20)
            misc |= 1 << 14
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity
        self.sideband(10, body + self.pack("II", 5, 2) + string(path), pid, None, time, misc)

    def kernel_map(self, start, size=0x1000000):
        self.mmap(-1, start, size, "[kernel.kallsyms]_text", offset=start, time=0)

    def ksymbol(self, start, size, name, removed=False):
        self.sideband(17, self.pack("QIHH", start, size, 1, removed) + string(name), -1)

    def deferred_chain(self, pid, cookie, chain, time=None):
        self.sideband(22, self.words(cookie, len(chain), *chain), pid, None, time)

    def end_round(self):
        self.record(68)

    def build_id(self, path, digits, sized=True):
        """In a pipe it goes among the records, in a file into the header."""
        field = padded(bytes.fromhex(digits), 20) + bytes([len(digits) // 2 * sized, 0, 0, 0])
        misc = (KERNEL if path == "[kernel.kallsyms]" else USER) | sized << 15
        entry = self.framed(67, self.pack("i", -1) + field + string(path), misc)
        (self.records if self.pipe else self.build_ids).append(entry)

    def readings(self, event, values):
        layout = event.attr["read_format"]
        times = self.words(1, 1) if layout & READ_TIMES else b""
        tails = [self.words(member.id) + (self.words(0) if layout & READ_LOST else b"")
                 for member in self.events]
        if not layout & READ_GROUP:
            return self.words(values[0]) + times + tails[self.events.index(event)]
        return self.words(len(values)) + times + b"".join(
            self.words(value) + tail for value, tail in zip(values, tails))

    def branches(self, event):
        kinds = event.attr["branch_type"]
        return (self.words(2) + (self.words(7) if kinds & BRANCH_HW_INDEX else b"")
                + self.words(*range(6)) + (self.words(8, 9) if kinds & BRANCH_COUNTERS else b""))

    def sample(self, pid, ip, tid=None, time=None, event=None, mode=USER, period=1, cpu=0,
               chain=(), values=(1,), regs=None, abi=2, stack=b""):
        event = event or (self.events[0] if self.events else self.event())
        room = event.attr["dump_size"] if regs else 0
        parts = {
            "IDENTIFIER": self.words(event.id), "IP": self.words(ip),
            "TID": self.pack("ii", pid, tid or pid), "TIME": self.words(self.tick(time)),
            "ADDR": self.words(0xadd), "ID": self.words(event.id), "STREAM_ID": self.words(1),
            "CPU": self.pack("II", cpu, 0), "PERIOD": self.words(period),
            "READ": self.readings(event, values), "CALLCHAIN": self.words(len(chain), *chain),
            "RAW": self.pack("I", 12) + b"raw payload.", "BRANCH_STACK": self.branches(event),
            "REGS_USER": self.words(abi, *regs) if regs else self.words(0),
            "STACK_USER": self.words(room) + (stack.ljust(room, b"\xee") + self.words(len(stack))
                                              if room else b""),
            "WEIGHT": self.words(77), "WEIGHT_STRUCT": self.words(5 << 32 | 77),
            "DATA_SRC": self.words(0xd5), "TRANSACTION": self.words(3),
            "REGS_INTR": self.words(2, *[4] * bin(event.attr["intr_mask"]).count("1")),
            "PHYS_ADDR": self.words(0xf00), "CGROUP": self.words(6),
            "DATA_PAGE_SIZE": self.words(4096), "CODE_PAGE_SIZE": self.words(2 << 20),
            "AUX": self.words(8, 0),
        }
        self.record(9, b"".join(v for k, v in parts.items() if k in event.fields), mode)

    def compress(self, kind=81, piece=150):
        """Replaces the records so far by compressed ones that cut across them."""
        stream, self.records = zstd_frame(b"".join(self.records)), []
        for part in (stream[i:i + piece] for i in range(0, len(stream), piece)):
            self.record(kind, part if kind == 81 else self.words(len(part)) + padded(part))

    def attr(self, event):
        a = event.attr
        bits = [18] + [1] * a["inherit"] + [25] * a["monotonic"]
        flags = sum(1 << (63 - bit if self.order == ">" else bit) for bit in bits)
        fields = sum(1 << FIELDS.index(name) for name in event.fields)
        known = self.pack("II5Q24xQQIIQ", a["type"], self.attr_size, a["config"], a["period"],
                          fields, a["read_format"], flags, a["branch_type"], a["regs_mask"],
                          a["dump_size"], a["monotonic"], a["intr_mask"])
        return (known.ljust(136, b"\0") + b"\xff" * 256)[:self.attr_size]

    def sized(self, text):
        return self.pack("I", len(string(text))) + string(text)

    def features(self):
        found = {STRING_FEATURES[k]: self.sized(v) for k, v in self.strings.items() if v}
        found[12] = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(e) + self.pack("I", 1) + self.sized(e.name) + self.words(e.id)
            for e in self.events)
        found[200] = b"a feature from the future"
        found.update(self.extra_features)
        if self.build_ids:
            found[2] = b"".join(self.build_ids)
        return dict(sorted(found.items()))

    def as_pipe(self):
        attrs = [self.framed(64, self.attr(e) + self.words(e.id)) for e in self.events]
        features = [self.framed(80, self.words(k) + v) for k, v in self.features().items()]
        return self.words(16) + b"".join(attrs + features + self.records)

    def as_file(self):
        count, data, features = len(self.events), b"".join(self.records), self.features()
        attrs = b"".join(self.attr(e) + self.words(104 + 8 * i, 8)
                         for i, e in enumerate(self.events))
        start = 104 + 8 * count + len(attrs)
        bits, width = sum(1 << k for k in features), 8 * self.long_size
        bitmap = b"".join(self.pack("I" if width == 32 else "Q", bits >> at & (1 << width) - 1)
                          for at in range(0, 256, width))
        table, at = b"", start + len(data) + 16 * len(features)
        for contents in features.values():
            table, at = table + self.words(at, len(contents)), at + len(contents)
        header = self.words(104, self.attr_size + 16, 104 + 8 * count, len(attrs), start,
                            len(data), 0, 0) + bitmap
        return (header + self.words(*(e.id for e in self.events)) + attrs + data + table
                + b"".join(features.values()))

    def write(self, path="perf.data"):
        with open(path, "wb") as out:
            out.write(b"PERFILE2" if self.order == "<" else b"2ELIFREP")
            out.write(self.as_pipe() if self.pipe else self.as_file())
