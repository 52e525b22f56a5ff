"""Reviewers compared across every stored request. No forge is read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from cockpit.actions.memory import piles
from cockpit.actions.pile import current_pile
from cockpit.actions.retro import roster
from cockpit.actions.runs import past_runs
from cockpit.actions.workspace import Workspace
from cockpit.review.errors import CockpitError
from cockpit.review.pile import Pile
from cockpit.review.row import Row
from cockpit.review.scorecard import stats_markdown
from cockpit.review.stats import Reviewed, Stats, across


def stats(workspace: Workspace) -> Stats:
    counted = across(_reviewed(workspace), roster(workspace))
    return replace(counted, markdown=stats_markdown(counted))


def _reviewed(workspace: Workspace) -> Iterator[Reviewed]:
    stored = {int(key): pile for key, pile in piles(workspace).all().items()}
    runs = past_runs(workspace)
    for key in sorted(stored.keys() | runs.keys()):
        try:
            row = workspace.rows.get(key)
        except CockpitError:
            continue  # a branch's row, which has become one with its pull request's
        pile = stored.get(key, Pile())
        # A finding of mine that came after the last grouping may have a duplicate there.
        if any(not finding.source for finding in row.findings):
            pile = current_pile(workspace, key)
        yield Reviewed(row, pile, runs.get(key, ()), _me(workspace, row) if key in runs else "")


def _me(workspace: Workspace, row: Row) -> str:
    with suppress(CockpitError):  # git has no name for me
        if clone := workspace.clone_for(row):
            return clone.repo.user
    return ""
