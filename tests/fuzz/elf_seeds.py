"""Writes the seeds of the target `elf` or `dwarf`, from seed.cpp, into the current directory.

usage: elf_seeds.py elf|dwarf
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("seed.cpp")
SEPARATOR = b"\n--section "

# Small pages keep padding out of the files.
SHARED = "-shared -nostdlib -Wl,--build-id,-z,max-page-size=16,-z,common-page-size=16,-z,norelro"
COMPILE = "-O2 -fPIC -ffile-prefix-map=$PWD=. -c seed.cpp"
GCC = f"g++ {COMPILE}"
FOREIGN = ("i386-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabihf", "powerpc64le-linux-gnu",
           "powerpc64-linux-gnu")


def by_gcc(flags, link=""):
    return f"{GCC} {flags} && gcc {SHARED} -Wl,-z,noseparate-code {link} -o out seed.o"


def by_clang(flags, link=""):
    return f"clang {flags} {COMPILE} && clang {flags} -fuse-ld=lld {SHARED} {link} -o out seed.o"


ELF = {
    "gcc": by_gcc("-g1"),
    "ibt": by_gcc("-fcf-protection", "-Wl,-z,ibtplt,-z,now"),
    "stripped": by_gcc("", "-s -Wl,--default-symver"),
    "sectionless": by_gcc("") + " && eu-strip --strip-sections out",
    "debug-only": by_gcc("-g1") + " && objcopy --only-keep-debug out",
    "debug-frame": by_clang("-g1 -fno-exceptions -fno-asynchronous-unwind-tables"),
    "module": f"{GCC} -g1 -ffunction-sections && mv seed.o out",
    "mini": by_gcc("") + " && objcopy --only-keep-debug out mini && xz mini"
                         " && objcopy -S --add-section .gnu_debugdata=mini.xz out",
    **{kind: by_gcc("-g") + f" && objcopy --compress-debug-sections={kind} out"
       for kind in ("zlib", "zlib-gnu", "zstd")},
    **{target: by_clang(f"--target={target}") for target in FOREIGN},
}

# Where dwarf.c looks for code.
PLACED = "-Wl,--section-start=.text=0x1000"
DWARF = {
    **{f"gcc-{n}": by_gcc(f"-gdwarf-{n}", PLACED) for n in (2, 4, 5)},
    **{f"clang-{n}": by_clang(f"-gdwarf-{n} -ffunction-sections", PLACED) for n in (4, 5)},
    **{f"split-{n}": by_clang(f"-gdwarf-{n} -gsplit-dwarf", PLACED) for n in (4, 5)},
    "package": by_clang("-gdwarf-4 -gsplit-dwarf", PLACED) + " && dwp -o p.dwp *.dwo && rm *.dwo",
    "64-bit": by_gcc("-g -gdwarf64", PLACED),
    **{target: by_clang(f"-g --target={target}", PLACED) for target in (FOREIGN[0], FOREIGN[-1])},
}


def debug_sections(path):
    listing = subprocess.check_output(["readelf", "-SW", path], text=True)
    contents = path.read_bytes()
    for name, *place in re.findall(r"\] (\.debug_\S+) +\w+ +\w+ (\w+) (\w+)", listing):
        offset, size = (int(number, 16) for number in place)
        if not re.match(r"\.debug_(loc|aranges|gnu_pub|frame)", name):  # never read for a name
            yield SEPARATOR + name.encode() + b"\0" + contents[offset:offset + size]


def bare_dwarf(folder):
    """In the form that dwarf.c describes."""
    header = (folder / "out").read_bytes()
    flags = (header[4] == 1) | (header[5] == 2) << 1
    files = [folder / "out", *folder.glob("*.dw[op]")]
    return bytes([flags]) + b"".join(part for file in files for part in debug_sections(file))


def whole_file(folder):
    return (folder / "out").read_bytes()


def main():
    recipes, seed_from = {"elf": (ELF, whole_file), "dwarf": (DWARF, bare_dwarf)}[sys.argv[1]]
    for name, command in recipes.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, SOURCE.name).write_bytes(SOURCE.read_bytes())
            subprocess.run(command, shell=True, cwd=folder, check=True)
            Path(name).write_bytes(seed_from(Path(folder)))


if __name__ == "__main__":
    main()
