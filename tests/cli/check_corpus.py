"""Compares perfsym with the figures of a folder of public captures.

usage: check_corpus.py FOLDER
"""
import json
import os
import subprocess
import sys
from pathlib import Path


def perfsym(*arguments, damaged):
    status = 3 if damaged else 0
    done = subprocess.run(["perfsym", *arguments, "--json", "-q"], capture_output=True,
                          env={**os.environ, "EXPECTED_STATUS": str(status)})
    assert done.returncode == status, (done.returncode, done.stderr)
    return json.loads(done.stdout)


def check_events(path, expected, key, damaged):
    events = perfsym("report", path, "--sort", key, "--no-children", damaged=damaged)["events"]
    assert len(events) == len(expected["events"]), "the number of events"
    for event, wanted in zip(events, expected["events"]):
        found = {row[key]: {"samples": row["self_samples"], "period": row["self_period"]}
                 for row in event["rows"]}
        assert found == wanted[f"by_{key}"], (key, found, wanted[f"by_{key}"])
        assert (event["samples"], event["period"]) == (wanted["samples"], wanted["period"])
        assert not wanted["name_stored"] or event["name"] == wanted["name"], event["name"]


def check_info(path, expected, damaged):
    info = perfsym("info", path, damaged=damaged)
    for key in ("mode", "endian", "perf_version", "lost_records", "lost_samples"):
        assert info[key] == expected[key], (key, info[key])
    assert info["arch"] == expected["arch"] or info["arch_inferred"], info["arch"]
    # One vendor gave record types that now have names to records of its own.
    assert sorted(info["records"].values()) == sorted(expected["records"].values())
    assert info["records"] == expected["records"] or "69" in expected["records"], info["records"]


def main():
    folder, failures = Path(sys.argv[1]), 0
    captures = json.loads((folder / "expected.json").read_text())
    for name, expected in captures.items():
        damaged = any("follow the last record" in note for note in expected["notes"])
        try:
            check_events(folder / name, expected, "comm", damaged)
            check_events(folder / name, expected, "dso", damaged)
            check_info(folder / name, expected, damaged)
        except AssertionError as failure:
            print(f"{name}: {failure}"[:2000])
            failures += 1
    print(f"{len(captures) - failures} of {len(captures)} captures agree")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
