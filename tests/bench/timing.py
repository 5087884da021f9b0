"""What the parts of the benchmark share."""
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "cli"))
import perfdata  # noqa: E402


def measure(command, environment, stdin=subprocess.DEVNULL):
    """Wall seconds and peak resident megabytes, or None if it fails."""
    timed = ["time", "-f", "%M", "-o", "peak", *command]
    start = time.perf_counter()
    done = subprocess.run(timed, env=environment, stdin=stdin, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    return None if done.returncode else (seconds, int(Path("peak").read_text()) * 1024 / 1e6)


def summarize(results):
    return statistics.median(r[0] for r in results), max(r[1] for r in results)


def print_row(title, cells):
    print("|", " | ".join([title, *cells]), "|", flush=True)


def print_head(*titles):
    print()
    print_row(titles[0], titles[1:])
    print_row("---", ["---"] * (len(titles) - 1))


def words_of(*command):
    text = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    return [line.split() for line in text.splitlines()]


class Binary:
    """An ELF file, as a made capture maps it."""
    BASE = 1 << 40

    def __init__(self, path, recorded_path=None):
        self.recorded_path = recorded_path or path
        self.id = next(w[2] for w in words_of("readelf", "-n", path) if w[:2] == ["Build", "ID:"])
        code = next(w for w in words_of("readelf", "-lW", path) if w[:1] == ["LOAD"] and "E" in w)
        self.offset, self.address, self.size = (int(code[n], 16) for n in (1, 2, 4))

    def map_into(self, capture, pid):
        capture.mmap(pid, self.BASE + self.address, self.size, self.recorded_path,
                     offset=self.offset, build_id=self.id)


def functions_of(path, *options):
    """The address and size of each."""
    return sorted({(int(w[0], 16), int(w[1], 16)) for w in words_of("nm", "-S", *options, path)
                   if len(w) == 4 and w[2] in "tTW" and int(w[1], 16) > 8})


Capture, CONTEXT_USER = perfdata.Capture, perfdata.CONTEXT_USER
write_jitdump = perfdata.write_jitdump
