"""Prints a Breakpad symbol file for an x86-64 ELF file, from what LLVM and readelf say of it.

usage: symfile.py SYMBOLIZER FILE
"""
import itertools
import json
import os
import re
import subprocess
import sys
import uuid

symbolizer, path = sys.argv[1:]
files, origins = {}, {}


def lines_of(*command, **options):
    return subprocess.check_output(command, text=True, **options).splitlines()


def number_of(table, name):
    return table.setdefault(name, len(table))


def runs(stacks, key):
    """The start and size of each stretch of bytes that agree in `key`, and that."""
    for value, group in itertools.groupby(stacks, lambda item: key(item[1])):
        group = list(group)
        if value:
            yield group[0][0] - base, len(group), value


def function_records(start, size, name):
    answers = lines_of(symbolizer, "--output-style=JSON", f"--obj={path}",
                       input="".join(f"{start + n:#x}\n" for n in range(size)))
    stacks = [(start + n, [(frame["FunctionName"], frame["Line"], frame["FileName"])
                           for frame in reversed(json.loads(answer)["Symbol"])])
              for n, answer in enumerate(answers)]
    yield f"FUNC {start - base:x} {size:x} 0 {name}"
    for depth in range(max(len(stack) for _, stack in stacks) - 1):
        for at, length, (caller, callee) in runs(
                stacks, lambda stack: stack[depth + 1:] and (stack[depth], stack[depth + 1][0])):
            yield (f"INLINE {depth} {caller[1]} {number_of(files, caller[2])} "
                   f"{number_of(origins, callee)} {at:x} {length:x}")
    for at, length, (_, line, file) in runs(stacks, lambda stack: stack[-1][2] and stack[-1]):
        yield f"{at:x} {length:x} {line} {number_of(files, file)}"


def stack_records():
    for line in lines_of("readelf", "--debug-dump=frames-interp", path):
        words = line.split()
        if "FDE" in words or "CIE" in words:
            bounds = [int(n, 16) for n in re.findall(r"(?:pc=|\.\.)(\w+)", line)]
            init = bounds and f"STACK CFI INIT {bounds[0] - base:x} {bounds[1] - bounds[0]:x}"
            if init:
                yield f"{init} .cfa: $rsp 8 + .ra: .cfa -8 + ^"
        elif words[:1] == ["LOC"]:
            names = [".ra" if name == "ra" else "$" + name for name in words[2:]]
        elif words and re.fullmatch(r"\w{16}", words[0]) and init and "+" in words[1]:
            rules = [f"{name}: .cfa {rule[1:]} + ^" for name, rule in zip(names, words[2:])
                     if rule[0] == "c"]
            yield (f"STACK CFI {int(words[0], 16) - base:x} .cfa: ${words[1].replace('+', ' ')} + "
                   + " ".join(rules))


base = next(int(line.split()[2], 16) for line in lines_of("readelf", "-lW", path) if "LOAD" in line)
build_id = next(line.split()[2] for line in lines_of("readelf", "-n", path) if "Build ID" in line)
symbols = [line.split(maxsplit=3) for line in lines_of("nm", "-SCn", path)]
body = [record for words in symbols if len(words) == 4 and words[2] in ("t", "T", "W")
        for record in function_records(int(words[0], 16), int(words[1], 16), words[3])]
guid = uuid.UUID(bytes_le=bytes.fromhex(build_id)[:16].ljust(16, b"\0")).hex.upper()
print(f"MODULE Linux x86_64 {guid}0 {os.path.basename(path)}", f"INFO CODE_ID {build_id.upper()}",
      *(f"FILE {number} {name}" for name, number in files.items()),
      *(f"INLINE_ORIGIN {number} {name}" for name, number in origins.items()),
      *body, *stack_records(), sep="\n")
