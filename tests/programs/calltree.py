"""Generates a program whose every stack is known: a random tree in which each function has one
caller.

usage: calltree.py [OPTION...] DIRECTORY

Writes main.c, part.c (a subtree that can become a shared library) and tree.json, which
check_stacks.py reads.
"""
import argparse
import json
import random
from pathlib import Path

# How a function shapes its frame.
FRAMES = ["plain", "alloca", "aligned", "aligned_alloca", "registers"]
# How a function is reached from its parent.
CALLS = ["direct", "inline", "pointer", "qsort", "raise", "timer", "thread"]
MAX_DEPTH = 6

PRELUDE = """\
#include <stdlib.h>
#include <string.h>
%(includes)s
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define WORK(count) for (int i = 0; i < (count); i++) __asm__ volatile("imul %%0, %%0" : "+r"(seed))
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))
"""

FRAME_CODE = {
    "plain": "",
    "alloca": "KEEP(__builtin_alloca(seed % 128 + 16));",
    "aligned": "_Alignas(64) char local[64]; KEEP(local);",
    "aligned_alloca": "_Alignas(64) char local[64]; KEEP(local); "
                      "KEEP(__builtin_alloca(seed % 128 + 16));",
    "registers": '__asm__ volatile("xor %%ebx, %%ebx; xor %%r12d, %%r12d; xor %%r15d, %%r15d"'
                 ' : : : "rbx", "r12", "r15");',
}

# The signature of a function, what it ends with, and how its parent calls it.
CALL_CODE = {
    "direct": ("APART void {f}(unsigned seed)", "", "{f}(seed);"),
    "inline": ("INLINE void {f}(unsigned seed)", "", "{f}(seed);"),
    "pointer": ("static APART void {f}(unsigned seed)", "",
                "{{ void (*volatile call)(unsigned) = {f}; call(seed); }}"),
    "qsort": ("static APART int {f}(const void *a, const void *b)", "return a < b;",
              "{{ int items[2] = {{ 0 }}; qsort(items, 2, sizeof(int), {f}); }}"),
    "raise": ("static APART void {f}(int number)", "", "signal(SIGUSR1, {f}); raise(SIGUSR1);"),
    "timer": ("static APART void {f}(int number)", "rang = 1;",
              "rang = 0; signal(SIGALRM, {f}); ualarm(100, 0); while (!rang) {{}}"),
    "thread": ("static APART void *{f}(void *unused)", "return NULL;",
               "{{ pthread_t thread; pthread_create(&thread, NULL, {f}, NULL); "
               "pthread_join(thread, NULL); }}"),
}


class Function:
    def __init__(self, name, parent, call, frame, unit):
        self.name, self.parent, self.call, self.frame, self.unit = name, parent, call, frame, unit
        self.children = []
        self.lines = {}

    def path(self):
        return [self] + (self.parent.path() if self.parent else [])


def may_call(parent, call):
    """Signal frames are large and handlers can do little, so some calls do not nest."""
    above = {function.call for function in parent.path()}
    if len(parent.path()) > MAX_DEPTH:
        return False
    if call in ("raise", "timer", "thread"):
        return not above & {"raise", "timer"} and (call == "raise" or "thread" not in above)
    return True


def grow_tree(rng, count, calls, frames, has_trunk):
    main = Function("main", None, "direct", "plain", "main")
    functions = [main]
    for index in range(count):
        # Every kind of call comes up, and most are plain ones.
        call = calls[index] if index < len(calls) else rng.choice(calls[:2] * 5 + calls[:4])
        parent = rng.choice([f for f in functions[has_trunk and index > 0:] if may_call(f, call)])
        frame = "plain" if call == "inline" else frames[index % len(frames)]
        crosses = call == "direct" and index > len(calls) and rng.random() < 0.3
        function = Function(f"f{index}", parent, call, frame, "part" if crosses else parent.unit)
        parent.children.append(function)
        functions.append(function)
    return functions


def write_function(function, rng, options, lines):
    signature, ending, _ = CALL_CODE[function.call]
    body = [FRAME_CODE[function.frame], f"WORK({rng.randint(options.work, 2 * options.work)});"]
    if not function.parent:
        signature, ending = "int main(int argc, char **argv)", "} return 0;"
        # Rounds of one length can fall into step with the sampling, which then misses most of them.
        spread = options.functions * options.work // 4 + 1
        body[0] = ("for (int round = atoi(argv[1]); round; round--) { "
                   f"int more = (round * 2654435761u >> 8) % {spread}; WORK(more);")
    if "unsigned seed" not in signature:
        body[0] = "unsigned seed = 3; KEEP(&seed); " + body[0]
    lines += [signature.format(f=function.name), "{"] + body
    for child in function.children:
        lines.append(CALL_CODE[child.call][2].format(f=child.name))
        child.lines["call"] = len(lines)
    # The last statement keeps the last call from becoming a jump.
    lines += ['__asm__ volatile("nop");', ending, "}"]


def write_unit(unit, functions, rng, options):
    posix = "#include <pthread.h>\n#include <signal.h>\n#include <unistd.h>"
    needs_posix = any(f.call in ("raise", "timer", "thread") for f in functions)
    lines = (PRELUDE % {"includes": posix if needs_posix else ""}).splitlines()
    lines.append("static volatile int rang;")
    lines += [f"void {f.name}(unsigned);" for f in functions[1:] if f.call == "direct"]
    for function in reversed(functions):
        if function.unit == unit:
            write_function(function, rng, options, lines)
    (options.directory / f"{unit}.c").write_text("\n".join(lines) + "\n")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("directory", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--functions", type=int, default=60)
    parser.add_argument("--work", type=int, default=20000, help="least iterations per call")
    parser.add_argument("--calls", default=",".join(CALLS))
    parser.add_argument("--frames", default=",".join(FRAMES))
    parser.add_argument("--trunk", action="store_true",
                        help="main calls one function only: no direct call names main itself")
    options = parser.parse_args()

    rng = random.Random(options.seed)
    functions = grow_tree(rng, options.functions, options.calls.split(","),
                          options.frames.split(","), options.trunk)
    for unit in ("main", "part"):
        write_unit(unit, functions, rng, options)
    tree = {f.name: {"parent": f.parent and f.parent.name, "call": f.call, "frame": f.frame,
                     "file": f"{f.unit}.c", "call_line": f.lines.get("call")} for f in functions}
    (options.directory / "tree.json").write_text(json.dumps(tree, indent=1))


if __name__ == "__main__":
    main()
