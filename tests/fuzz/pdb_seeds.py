"""Writes PDBs with what those in testdata lack. usage: pdb_seeds.py IMAGE"""
import sys

from pdbfile import FPO_RECORDS, FRAME_DATA, Pdb, cold_part, inline_site, procedure, words

pdb = Pdb(sys.argv[1])
pdb.machine = b"\x4c\x01"
sites = inline_site(pdb.function("inner"), 12, 4, 4, 2, 1, 12, 4, 4)
pdb.modules = [procedure("f", 0, 64, sites) + cold_part(64, 64, 0)]
program = "$T1 .raSearch = $T0 $T1 4 - 8 @ = $eip $T1 ^ = $esp $T1 4 + = $ebp $T1 .cbLocals - ^ ="
pdb.optional[FRAME_DATA] = words(0x1000, 0x100, 8, 0, 0, pdb.name(program), 4 << 16, 0)
pdb.optional[FPO_RECORDS] = words(0x1100, 0x100, 2, 0x1104 << 16)
pdb.write("frames.pdb", 512)
pdb.rearrange((0, 32), (32, 0), (64, 64))
pdb.write("rearranged.pdb", 512)
