"""Checks the figures of the page and of the terminal browser against those of report --json."""
import json
import shlex
import subprocess


def report(command, *more):
    """The one event with samples that a command line of report chooses."""
    words = shlex.split(command) + ["--json", "-q", "--unnamed=function", *more]
    [event] = [e for e in json.loads(subprocess.check_output(words))["events"] if e["samples"]]
    return event


def name_of(row):
    return row.get("label") or row["symbol"] or "[unknown]"


def share(event, period):
    return f"{100 * period / event['period']:.2f}%"


def table(event):
    return sorted((name_of(row), share(event, row["self_period"]),
                   share(event, row["total_period"])) for row in event["rows"])


def check_page(page, *more):
    """The table of functions has the figures of the command line that the page shows."""
    page.run("go({ fn: '', view: 'functions' })")
    event = report(page.texts("#command")[0], *more)
    shown = page.run("return [...document.querySelectorAll('#table tbody tr')]"
                     ".map(row => [row.title, row.cells[0].textContent, row.cells[1].textContent])")
    assert sorted(map(tuple, shown)) == table(event), (sorted(shown), table(event))
    assert shown
    return event
