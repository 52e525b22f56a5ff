"""Following edits to working trees, in a process of its own that the app starts and reads.

    python -m cockpit.actions.inbox.watching FOLDER...

It prints a line after each snapshot, and ends when its input closes.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from cockpit.actions.inbox.poll import poll_changes
from cockpit.errors import CockpitError
from cockpit.git.repo import Repo
from cockpit.git.worktree import hookless
from cockpit.store.writer import writing_as
from cockpit.text import encode
from cockpit.workspace.workspace import Workspace

_MOVES_THE_WORK = re.compile(
    r"(^|/)(HEAD|MERGE_HEAD|index|exclude|packed-refs|tables\.list)$|^refs/(heads|remotes)/"
)
_REST = 4
"""While files keep changing, it rests this many times as long as a snapshot took, up to a second."""
_BLIND_REST = 60
"""The same where the system reports no changes, so that looking stays under 2% of a core."""


def watch(workspace: Workspace, trees: Sequence[Repo], stop: threading.Event) -> Iterator[None]:
    """Take snapshots as the files change, and yield after each."""

    def look() -> float:
        started = time.monotonic()
        with suppress(CockpitError):
            if workspace.clone:
                poll_changes(workspace, workspace.clone)
        return time.monotonic() - started

    common = trees[0].common_dir
    folders = [tree.folder for tree in trees]
    folders += [] if any(map(common.is_relative_to, folders)) else [common]
    # The first yield comes once the watches are set, so no edit falls between the two.
    reported = watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=400,
        step=100,
        rust_timeout=300,
        yield_on_timeout=True,
        stop_event=stop,
        ignore_permission_denied=True,
        force_polling=False,
    )
    with suppress(OSError, RuntimeError):  # as when there are too many folders to watch
        for number, changes in enumerate(reported):
            if not number or (changes and _matter(trees, [path for _, path in changes])):
                took = look()
                yield
                stop.wait(min(took * _REST, 1) if number else 0)
    while not stop.wait(max(look() * _BLIND_REST, 1)):
        yield


def _matter(trees: Sequence[Repo], paths: Sequence[str]) -> bool:
    """Whether any of these could change some work. Builds and git itself write much that cannot."""
    common = f"{trees[0].common_dir}/"
    if any(
        _MOVES_THE_WORK.search(path.removeprefix(common))
        for path in paths
        if path.startswith(common)
    ):
        return True
    for tree in trees:
        top = f"{tree.folder}/"
        inside = {
            p.removeprefix(top)
            for p in paths
            if p.startswith(top) and not f"{p}/".startswith(common)
        }
        asked = encode("".join(f"./{path}\0" for path in inside))
        env = {"GIT_LITERAL_PATHSPECS": None}
        if inside and tree.attempt(
            *hookless(tree), "check-ignore", "-z", "--stdin", input=asked, env=env
        ).out.count(b"\0") < len(inside):
            return True
    return False


def main() -> None:
    stop = threading.Event()

    def wait_for_the_app() -> None:
        while os.read(0, 1):
            pass
        stop.set()

    threading.Thread(target=wait_for_the_app, daemon=True).start()
    folders = [Path(folder) for folder in sys.argv[1:] if Path(folder, ".git").exists()]
    with writing_as("poll", "an edit"), suppress(CockpitError, BrokenPipeError):
        workspace = Workspace.open(folders[0], local_only=True)
        for _ in watch(workspace, [Repo.find(folder, exactly=True) for folder in folders], stop):
            print(flush=True)


if __name__ == "__main__":
    main()
