"""Uncommitted work in a tree of 100,000 files with 20 changed: snapshots, watching and pruning.

python -m benchmarks.work [--runs N]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.repos import commit, new_site
from benchmarks.terminal import Terminal
from cockpit.git import snapshots
from cockpit.git.repo import Repo
from cockpit.git.worktree import read_status

FILES, CHANGED, IDLE_SECONDS, SNAPSHOTS = 100_000, 20, 60, 200
PATHS = [f"area_{n // 2000}/package_{n // 20}/module_{n}.py" for n in range(FILES)]


def _edit(site, text):
    for path in PATHS[:: FILES // CHANGED]:
        (site.folder / path).write_text(f"{text}\n")


def _timed(work, *args):
    start = time.perf_counter()
    work(*args)
    return time.perf_counter() - start


def _snapshot(repo):
    status = read_status(repo)
    head = snapshots.commit_of(repo, snapshots.tree_of(repo, status), status.head, "the benchmark")
    repo.set_refs({f"{snapshots.HEADS}/benchmark": head})


def snapshot(site, runs):
    repo, ours, gits = Repo.find(site.folder), [], []
    for run in range(runs):
        _edit(site, f"run = {run}")
        gits.append(_timed(site.run, "git", "status"))
        ours.append(_timed(_snapshot, repo))
    ratio = median(ours) / median(gits)
    print(f"a snapshot: {median(ours) * 1000:.0f} ms, {ratio:.2f}x git status (target 2)")


def _cpu_seconds(pid):
    """Of a process, its children that have ended, and those that run."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    running = sum(_cpu_seconds(child) for task in tasks for child in task.read_text().split())
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + running


def watching(site, runs):
    with Terminal(site.command("open"), cwd=site.folder, env=site.env) as screen:
        screen.wait("Work on main")
        screen.press("d", "module_0.py")
        time.sleep(5)
        waits = []
        for run in range(runs):
            (site.folder / PATHS[0]).write_text(f"edit = {run}\n")
            waits.append(_timed(screen.wait, "There are newer edits"))
            screen.press("d", f"edit = {run}")
            time.sleep(2)
        print(
            f"an edit shows after {median(waits):.2f} s, and {max(waits):.2f} s at worst (target 2)"
        )
        before = _cpu_seconds(screen.process.pid)
        time.sleep(IDLE_SECONDS)
        used = (_cpu_seconds(screen.process.pid) - before) / IDLE_SECONDS
        print(f"idle, the app and its watcher take {used:.1%} of a core (target 2%)")


def pruning(site):
    for number in range(SNAPSHOTS):
        (site.folder / PATHS[0]).write_text(f"snapshot = {number}\n")
        site.run(*site.command("diff", "."))
        if number % 50 == 49:
            site.run(*site.command("record", "."))
    repo = Repo.find(site.folder)
    before = set(snapshots.kept(repo).values())
    site.run(*site.command("prune"))
    after = set(snapshots.kept(repo).values())
    print(
        f"{len(before)} snapshots, {SNAPSHOTS // 50} with rounds: {len(after)} remain after a prune"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    runs = parser.parse_args().runs
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory(prefix="cockpit-benchmark-") as scratch:
        files = {path: f"number = {number}\n" for number, path in enumerate(PATHS)}
        site = new_site(Path(scratch, "tree"), [commit("refs/heads/main", "Start", files)])
        site.run("git", "checkout", "--quiet", "--force", "main")
        time.sleep(1)  # git reads again each file that is as new as its index
        site.run("git", "status")
        snapshot(site, runs)
        watching(site, runs)
        pruning(site)


if __name__ == "__main__":
    main()
