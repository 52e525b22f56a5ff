"""A step is one change to a row that I made, and can take back."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from cockpit.actions.workspace import Workspace
from cockpit.errors import CockpitError
from cockpit.review.inbox import status
from cockpit.review.inbox.undo import undone, was_recorded_since
from cockpit.review.model.row import Row


@dataclass(frozen=True)
class Step:
    label: str
    before: Row
    after: Row
    revert: Callable[[], object] | None = None
    """Takes back whatever the step did outside its row."""


def steps_in(result: object) -> list[Step]:
    """The steps in what an action returned: itself, its items, or its `step`."""
    parts = result if isinstance(result, list | tuple) else [result]
    return [step for part in parts if isinstance(step := getattr(part, "step", part), Step)]


def take_step(workspace: Workspace, key: int, change: Callable[[Row], tuple[Row, str]]) -> Step:
    """`change` gives the new row and says what it did."""
    steps = []

    def changed(row: Row) -> Row:
        after, label = change(row)
        steps.append(Step(label, row, after))
        return after

    saved = workspace.rows.update(key, changed)
    return replace(steps[0], after=saved)


def undo(workspace: Workspace, step: Step) -> Row:
    if step.revert:
        step.revert()

    def change(row: Row) -> Row:
        if not step.revert and was_recorded_since(row, step.before, step.after):
            raise CockpitError(
                f"That is on record now, so it stays: {step.label}.", "Change it anew."
            )
        return undone(row, step.before, step.after)

    return workspace.rows.update(step.after.key, change)


def _turn(workspace: Workspace, key: int, rule: Callable[[Row, float], Row], deed: str) -> Step:
    def change(row: Row) -> tuple[Row, str]:
        after = rule(row, time.time())
        return after, f"{row.request.id} {f'is already {row.status}' if after == row else deed}"

    return take_step(workspace, key, change)


def skip(workspace: Workspace, key: int) -> Step:
    return _turn(workspace, key, status.skip, "skipped")


def done(workspace: Workspace, key: int) -> Step:
    return _turn(workspace, key, status.done, "marked done")


def reopen(workspace: Workspace, key: int) -> Step:
    return _turn(workspace, key, status.reopen, "reopened")


def clear_news(workspace: Workspace, key: int) -> None:
    workspace.rows.update(key, lambda row: replace(row, news=""))
