"""A running review: its lock, its progress on the row, and cancelling it from another process."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread

from cockpit.errors import NotFound, Refused
from cockpit.review.model.run import Run
from cockpit.store.fact_kinds import FactKind
from cockpit.store.home import StoreError
from cockpit.store.locks import locked
from cockpit.workspace.runs import STARTS, mark_cut_off, run_lock, save_run
from cockpit.workspace.workspace import Workspace, facts_of

_LOOK_SECONDS = 0.1
_SAVE_SECONDS = 0.5
_cancels = facts_of(FactKind.CANCEL, bool)
"""Cancel flags by row. A signal would need a stored process id, which can be reused."""


@contextmanager
def holding_run_lock(workspace: Workspace, key: int) -> Iterator[None]:
    """Hold a row's run lock, or refuse if another review has it."""
    mark_cut_off(workspace, [key])
    with ExitStack() as held:
        with locked(workspace.home, STARTS):
            if not held.enter_context(locked(workspace.home, run_lock(key), wait=False)):
                raise Refused(
                    f"An agent is already reviewing {workspace.rows.get(key).request.id}.",
                    "Wait for it, or end it with {option}.",
                    option="cancel",
                )
            _cancels(workspace).remove(key)
        yield


def cancel(workspace: Workspace, key: int) -> None:
    """Cancel a row's running review, and return once its processes are gone."""
    mark_cut_off(workspace, [key])
    row = workspace.rows.get(key)
    if not (row.run and row.run.is_running):
        raise NotFound(f"No agent is reviewing {row.request.id}.")
    _cancels(workspace).set(key, True)
    wait_for(workspace, key)


def wait_for(workspace: Workspace, key: int) -> None:
    with locked(workspace.home, run_lock(key)):
        pass
    mark_cut_off(workspace, [key])


@contextmanager
def watched(
    workspace: Workspace, key: int, now: Callable[[], Run], stop: Event, tell: Callable[[Run], None]
) -> Iterator[None]:
    """Keep the row showing how the run stands `now`, and set `stop` when it is cancelled."""
    over = Event()

    def watch() -> None:
        saved, saved_at = None, 0.0
        while not over.wait(_LOOK_SECONDS):
            with suppress(StoreError, NotFound):  # progress is not worth failing a run for
                if _cancels(workspace).get(key):
                    stop.set()
                if (run := now()) != saved and time.monotonic() - saved_at > _SAVE_SECONDS:
                    tell(run)
                    save_run(workspace, key, run)
                    saved, saved_at = run, time.monotonic()
        workspace.database.close()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


@contextmanager
def interruptible() -> Iterator[None]:
    """Make being terminated, or losing the terminal, unwind as ctrl+c does."""
    endings = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)
