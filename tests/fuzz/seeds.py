"""Writes small captures with the features that those in testdata lack."""
from perfdata import CONTEXT_DEFERRED, CONTEXT_USER, FIELDS, READ_GROUP, READ_ID, Capture, padded

PSB, PSB_END, MODE_64 = b"\x02\x82" * 8, b"\x02\x23", b"\x99\x01"
TRACE = PSB + b"\x19\x10\x27\0\0\0\0\0" + MODE_64 + PSB_END
TRACE += b"\x71\x40\x10\x40\0\0\0" + b"\xda" * 9

FORMAT = b"""name: open
ID: 5
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;

\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;
\tfield:__data_loc char[] s;\toffset:8;\tsize:4;\tsigned:0;
\tfield:u8 a[4];\toffset:12;\tsize:4;\tsigned:0;

print fmt: "%*d %s %s %s %s %s %pI4", REC->n, REC->a[1] / 2, __get_str(s), \
__print_hex(REC->a, REC->n), __print_array(REC->a, 2, 2), \
REC->n & 1 ? __print_flags(REC->n, "|", { 1 << 1, "A" }) : "", \
__print_symbolic(REC->n, { 3, "B" }), REC->a
"""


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

capture = Capture()
capture.extra_features[1] = padded(
    b"\x17\x08Dtracing0.6\0\0\x08" + capture.pack("I", 4096) + b"header_page\0" + bytes(8)
    + b"header_event\0" + bytes(8) + capture.pack("II", 0, 1) + b"app\0"
    + capture.pack("IQ", 1, len(FORMAT)) + FORMAT)
capture.event("", "IP TID RAW", type=2, config=5)
capture.sample(7, 1, raw=capture.pack("HHiI", 5, 0, 3, 4 << 16 | 16) + b"1234abc\0")
capture.write("made-tracepoint")
