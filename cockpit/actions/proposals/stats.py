"""Reviewers compared across every stored request. No forge is read."""

from collections.abc import Iterator
from dataclasses import replace

from cockpit.actions.proposals.collect import current_pile
from cockpit.actions.proposals.retro import roster
from cockpit.actions.rounds.findings import reviewer_of
from cockpit.errors import NotFound
from cockpit.review.proposals.collection import Pile
from cockpit.review.proposals.scores.stats import Reviewed, Stats, across
from cockpit.review.proposals.scores.tables import stats_markdown
from cockpit.workspace.runs import past_runs
from cockpit.workspace.ui_state import demos, piles
from cockpit.workspace.workspace import Workspace


def stats(workspace: Workspace) -> Stats:
    counted = across(_reviewed(workspace), roster(workspace))
    return replace(counted, markdown=stats_markdown(counted))


def _reviewed(workspace: Workspace) -> Iterator[Reviewed]:
    stored = {int(key): pile for key, pile in piles(workspace).all().items()}
    runs = past_runs(workspace)
    noted = (row for row in workspace.rows.in_scope(workspace.scopes, archived=True) if row.rounds)
    sourced = {row.key for row in noted if any(finding.source for finding in row.findings)}
    # A demo's reviewers are made up, so they count only within it.
    made_up = demos(workspace).all().keys() - {workspace.clone and workspace.clone.path}
    for key in sorted(stored.keys() | runs.keys() | sourced):
        try:
            row = workspace.rows.get(key)
        except NotFound:
            continue  # a branch's row, which has become one with its pull request's
        if row.request.repo in made_up:
            continue
        pile = stored.get(key, Pile())
        # A finding of mine that came after the last grouping may have a duplicate there.
        if any(not finding.source for finding in row.findings):
            pile = current_pile(workspace, key)
        yield Reviewed(
            row, pile, runs.get(key, ()), reviewer_of(workspace, key) if key in runs else ""
        )
