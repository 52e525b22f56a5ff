"""Cockpit's own share of a full agent review of a 500-file change. docs/agents.md has the figures.

    python -m benchmarks.agent [--runs N]

The agent is the tests' scripted one, which answers at once. Its start-up is counted as cockpit's.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from benchmarks import repos
from benchmarks.app import POLLED, Samples, cockpit
from tests.agents.script import Script, claim, risk

FILES = 500


def steps(site):
    """Three slices, ten risks, and sixty findings of which one forces a second pass."""
    paths = site.run("git", "diff", "--name-only", "main", "big").decode().split()
    slices = [{"mechanism": f"part {n}", "files": paths[n::3]} for n in range(3)]
    check = {"kind": "search", "at": "base", "expect": "absent"}
    risks = [risk(f"Risk {n}?", check | {"text": f"gone_{n}"}, path=paths[n]) for n in range(10)]
    found = [
        claim(
            f"Finding in {path}",
            "minor" if number else "major",
            path=path,
            line=12,
            snippet=(site.folder / path).read_text().split("\n")[11],
        )
        for number, path in enumerate(paths[:60])
    ]
    return {
        "scan": [{"risks": risks, "slices": slices}],
        "rescan": [{"slices": slices}],
        "read": [*({"candidates": found[n::3]} for n in range(3)), {}],
    }


def measure(folder, samples):
    site, script = repos.diff_site(folder / "big", FILES), Script(folder / "agent")
    Path(site.env["COCKPIT_HOME"], "config.toml").write_text(script.settings())
    script.play(**steps(site))
    start = time.perf_counter()
    report = site.run(*site.command("review", "big")).decode()
    samples["full review, with documents"].append(time.perf_counter() - start)
    for told in ("1 major, 59 minors", "converged in 2 passes", f"covered {FILES} of", "verified"):
        assert told in report, report
    samples["calls"].append(len(script.stages))

    script.play(**steps(site))
    with cockpit(site) as screen:
        screen.wait(POLLED)
        screen.press("d", "def ")
        screen.rest(2)
        samples["key, with no run"] += (screen.press("j") for _ in range(30))
        screen.press("A", "Full review")
        screen.press("\r", "The agent is reviewing")
        while not (script.folder / "calls/summary-0.json").exists():
            samples["key, during a run"].append(screen.press("j"))
        screen.wait("Agent review of big")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    samples = Samples()
    for _ in range(parser.parse_args().runs):
        with tempfile.TemporaryDirectory(prefix="cockpit-benchmark-") as scratch:
            measure(Path(scratch), samples)
    samples["slowest key, during a run"] = [max(samples["key, during a run"])]
    samples.show("full review, with documents", target="5000")
    samples.show("calls", "")
    samples.show("key, with no run")
    samples.show("key, during a run", against="key, with no run")
    samples.show("slowest key, during a run")
