"""Writes small captures with the features that those in testdata lack."""
from perfdata import CONTEXT_DEFERRED, CONTEXT_USER, FIELDS, READ_GROUP, READ_ID, Capture

PSB, PSB_END, MODE_64 = b"\x02\x82" * 8, b"\x02\x23", b"\x99\x01"
TRACE = PSB + b"\x19\x10\x27\0\0\0\0\0" + MODE_64 + PSB_END
TRACE += b"\x71\x40\x10\x40\0\0\0" + b"\xda" * 9


def fill(c):
    rich = c.event("e", " ".join(FIELDS[:-1]), regs_mask=0x1c0, dump_size=32,
                   read_format=READ_GROUP | READ_ID)
    plain = c.event("cs", "IDENTIFIER IP TID TIME CPU CALLCHAIN", config=3)
    c.event("pt", "IDENTIFIER IP TID TIME CPU", type=8, config=0x400)
    c.record(70, c.words(1, 8, 0, 1, 0, 1, 0x400))
    c.kernel_map(2**63)
    c.ksymbol(2**63 + 2**30, 16, "bpf")
    c.comm(7, "demo", is_exec=True)
    c.mmap(7, 0x400000, 0x10000, "/tmp/perfsym-demo/demo")
    c.fork(7, 8)
    c.sample(7, 0x401040, event=rich, values=(1, 2), regs=[0x9010, 0x9000, 0x401040],
             chain=[CONTEXT_USER, 0x401040, 0x401100], stack=c.words(0x401100, 0x9020))
    c.sample(8, 0x401040, event=plain, chain=[CONTEXT_DEFERRED, 5])
    c.deferred_chain(8, 5, [0x401040])
    for is_out in 1, 0:
        c.sideband(14, b"", 8, misc=is_out << 13)
    c.end_round()
    c.exit(8)
    c.build_id("/other", "ab" * 20)


for number, options in enumerate([{}, {"pipe": True}, {"big_endian": True}, {}]):
    capture = Capture(**options)
    fill(capture)
    if number == 3:
        capture.compress()
    capture.record(71, capture.pack("3QIiiI", 48, 0, 0, 0, 7, 0, 0))
    capture.records.append(TRACE.ljust(48, b"\0"))
    capture.write(f"made-{number}")
