"""Writes PDBs in forms that only Microsoft's own tools make, for the code of any PE image."""
import struct
from pathlib import Path

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
FPO_RECORDS, MAP_TO_LINKED, MAP_FROM_LINKED, SECTIONS = 0, 3, 4, 5
FRAME_DATA, LINKED_SECTIONS = 9, 10
S_END, S_GPROC32, S_GPROC32EX, S_SEPCODE = 0x6, 0x1110, 0x1172, 0x1132
S_INLINESITE, S_INLINESITE_END = 0x114d, 0x114e
LF_FUNC_ID, LF_MFUNC_ID, LF_UNION2, LF_INTERFACE2 = 0x1601, 0x1602, 0x160a, 0x160b
FIRST_INDEX, CODE, NO_LINES = 0x1000, 0x1000, 0xf4


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def record(kind, body=b""):
    body += bytes(-len(body) % 4)
    return struct.pack("<2H", len(body) + 2, kind) + body


def procedure(name, offset, size, inner=b"", kind=S_GPROC32):
    """Offsets count from the start of the code, here and below."""
    flags = bytes(2 if kind == S_GPROC32EX else 1)
    body = words(0, 0, 0, size, 0, 0, 0, offset) + b"\1\0" + flags + name.encode() + b"\0"
    return record(kind, body) + inner + record(S_END)


def cold_part(offset, size, parent):
    return record(S_SEPCODE, words(0, 0, size, 0, offset, parent, 0x10001)) + record(S_END)


def inline_site(function, *annotations):
    body = words(0, 0, function) + bytes(annotations)
    return record(S_INLINESITE, body) + record(S_INLINESITE_END)


class Pdb:
    def __init__(self, image):
        data = Path(image).read_bytes()
        header = struct.unpack_from("<I", data, 0x3c)[0]
        self.machine, self.identity = data[header + 4:header + 6], data.split(b"RSDS")[1][:20]
        self.modules, self.types, self.ids, self.features, self.names = [], [], [], [], b"\0"
        self.optional = {SECTIONS: bytes(8) + words(1 << 20, CODE, 0, 0, 0, 0, 0, 0x60000020)}

    def name(self, text):
        self.names += text.encode() + b"\0"
        return len(self.names) - len(text) - 1

    def function(self, name, scope=0):
        """Returns its id. `scope` is the index of its class."""
        self.ids.append(record(LF_MFUNC_ID if scope else LF_FUNC_ID,
                               words(scope, 0) + name.encode() + b"\0"))
        return FIRST_INDEX + len(self.ids) - 1

    def rearrange(self, *blocks):
        """Each is (offset in the image, offset as linked), and reaches to the next."""
        pairs = [(CODE + new, CODE + old) for new, old in blocks]
        self.optional[LINKED_SECTIONS] = self.optional[SECTIONS]
        for kind, order in (MAP_TO_LINKED, 1), (MAP_FROM_LINKED, -1):
            self.optional[kind] = b"".join(words(*p) for p in sorted(p[::order] for p in pairs))

    def streams(self):
        def table(records):
            return words(0, 56, FIRST_INDEX).ljust(56, b"\0") + b"".join(records)

        numbers = {kind: 6 + at for at, kind in enumerate(self.optional)}
        modules = b"".join(
            bytes(34) + struct.pack("<H3I", 6 + len(numbers) + at, 4 + len(symbols), 0, 8)
            + bytes(20)
            for at, symbols in enumerate(self.modules))
        optional = struct.pack("<11H", *(numbers.get(kind, 0xffff) for kind in range(11)))
        info = (words(0, 0) + self.identity[16:] + self.identity[:16] + words(7) + b"/names\0"
                + words(1, 1, 1, 1, 0, 0, 5, 0, *self.features))
        dbi = (words(0, 0) + self.identity[16:] + b"\xff" * 12
               + words(len(modules), 0, 0, 0, 0, 0, len(optional), 0)
               + bytes(2) + self.machine + bytes(4))
        return [b"", info, table(self.types), dbi + modules + optional, table(self.ids),
                bytes(12) + self.names, *self.optional.values(),
                *(words(4) + symbols + words(NO_LINES, 0) for symbols in self.modules)]

    def write(self, path, block_size=4096):
        """The blocks of each stream lie in the reverse order."""
        blocks = [b""] * 3

        def store(data):
            pieces = [data[at:at + block_size] for at in range(0, len(data), block_size)]
            blocks.extend(reversed(pieces))
            return words(*range(len(blocks) - 1, len(blocks) - 1 - len(pieces), -1))

        streams = self.streams()
        directory = words(len(streams), *map(len, streams)) + b"".join(map(store, streams))
        place = store(store(directory))
        blocks[0] = MAGIC + words(block_size, 1, len(blocks), len(directory), 0) + place
        Path(path).write_bytes(b"".join(block.ljust(block_size, b"\0") for block in blocks))
