"""The entry point of the background process, which reads its errand from standard input."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from cockpit.actions.agent import auto
from cockpit.actions.agent.background import STARTED, Errand
from cockpit.actions.agent.live import interruptible
from cockpit.actions.agent.order import Order
from cockpit.actions.agent.review import run_review
from cockpit.actions.agent.talk import answer
from cockpit.errors import CockpitError
from cockpit.review.model.run import CANCELLED, Mode
from cockpit.store.codec import load
from cockpit.store.home import Home
from cockpit.store.locks import locked
from cockpit.store.writer import writing_as
from cockpit.text import encode, one_line
from cockpit.workspace.workspace import Workspace

_NICENESS = 5


def _say(text: str = STARTED) -> None:
    """Print the one line that the starting process waits for. All else goes to the store."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), encode(one_line(text)) + b"\n")


def _draft_due_rows(workspace: Workspace) -> None:
    with locked(workspace.home, auto.LOCK, wait=False) as alone:
        tried: set[tuple[int, str]] = set()
        while alone and workspace.settings.agent.auto_review:
            rows = (r for r in auto.due_rows(workspace) if (r.key, r.request.head) not in tried)
            if (row := next(rows, None)) is None:
                break
            tried.add((row.key, row.request.head))
            try:
                run_review(workspace, Order(row.key, Mode.QUICK), started=_say)
                auto.note_outcome(workspace, row.key, failed=False)
            except CockpitError:
                run = workspace.rows.get(row.key).run
                if not (run and (run.is_running or run.fault == CANCELLED)):
                    auto.note_outcome(workspace, row.key, failed=True)
            workspace.read_settings_again()
    _say()


def main() -> None:
    errand = load(sys.stdin.readline(), Errand)
    assert errand
    os.nice(_NICENESS)  # the app comes first
    home = Home(Path(errand.config_dir), Path(errand.data_dir))
    try:
        with writing_as(errand.by, errand.cause), interruptible():
            workspace = Workspace.open(Path(errand.folder), home, local_only=errand.local_only)
            if errand.order:
                run_review(workspace, errand.order, started=_say)
            elif errand.question:
                _say()
                answer(workspace, *errand.question)
            else:
                _draft_due_rows(workspace)
    except (CockpitError, KeyboardInterrupt) as error:
        _say(str(error))


if __name__ == "__main__":
    main()
