"""Directing the scripted agent, and reading what it was asked."""

import json
import os
import select
import sys
from pathlib import Path

from tests.support.world import CHANGED

PROGRAM = Path(__file__).with_name("scripted.py")
_PATIENCE = 60
LINES = CHANGED.split("\n")


def claim(title="Wrong factor", severity="major", line=10, **more):
    return {
        "title": title,
        "severity": severity,
        "category": "functional-bug",
        "regression": False,
        "path": "app.py",
        "line": line,
        "snippet": LINES[line - 1] if line <= len(LINES) else "",
        "what": "It passes the wrong factor.",
        "why": "Totals come out too high.",
        "when": "On every call.",
        "fix": "Pass 7.",
    } | more


def finds(*claims, **more):
    """Steps in which the first reader finds these, and no later one finds anything."""
    return [{"candidates": claims} | more, {}]


def risk(question, check, **more):
    return {
        "question": question,
        "path": "app.py",
        "line": 10,
        "premise": "So.",
        "check": check,
    } | more


class Script:
    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "calls").mkdir(parents=True)
        os.mkfifo(self.folder / "hanging")
        self.play()

    def settings(self, more=""):
        command = json.dumps([sys.executable, "-IS", str(PROGRAM), str(self.folder)])
        return f'\n[agent]\nkind = "command"\ncommand = {command}\n{more}\n'

    def play(self, **steps):
        """Start a new script, and forget the calls so far."""
        for path in (self.folder / "calls").iterdir():
            path.unlink()
        (self.folder / "script.json").write_text(json.dumps(steps))

    def calls(self, stage=None):
        logs = (json.loads(path.read_text()) for path in (self.folder / "calls").iterdir())
        return sorted((c for c in logs if stage in (None, c["stage"])), key=lambda c: c["at"])

    @property
    def stages(self):
        return [call["stage"] for call in self.calls()]

    def task(self, stage, index=0):
        return self.calls(stage)[index]["given"]["task"]

    def wait_until_it_hangs(self):
        """Returns the process group of the call that hangs."""
        with os.fdopen(os.open(self.folder / "hanging", os.O_RDWR)) as fifo:
            assert select.select([fifo], [], [], _PATIENCE)[0], "no call hangs"
            return int(fifo.readline())


def wait_until_gone(group):
    """Killed processes take a moment to go, and an orphan stays listed until it is reaped."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[2]) != group:
                continue
            handle = os.pidfd_open(int(stat.parent.name))
        except OSError:
            continue
        ended = select.select([handle], [], [], _PATIENCE)[0]
        os.close(handle)
        assert ended, f"process {stat.parent.name} is still there"
