"""Keeping the rows of work and of ranges in step with the repository. No network is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cockpit.errors import CockpitError, NotFound
from cockpit.forges.local.ranges import read_range
from cockpit.forges.local.work import WorkReader, is_begun
from cockpit.git.repo import Repo
from cockpit.git.worktree import branch_at_work, read_status, worktree_at
from cockpit.review.inbox.poll import Observed
from cockpit.review.model.request import Request, State, Work
from cockpit.review.model.row import Row
from cockpit.review.rounds.work import name_of_work
from cockpit.store.locks import locked
from cockpit.workspace.clones import Clone
from cockpit.workspace.workspace import Workspace

_AWAY = "its branch is not checked out, so this is its last snapshot"


@contextmanager
def work_lock(workspace: Workspace) -> Iterator[None]:
    """Hold it from taking a snapshot until its row is saved, so that the latest one stands."""
    with locked(workspace.home, "work"):
        yield


def work_here(repo: Repo) -> Work:
    if not repo.work_tree:
        raise NotFound("There is no working tree here.", "Run this in a clone that has one.")
    return Work(str(repo.work_tree), branch_at_work(repo))


def row_named(workspace: Workspace, clone: Clone, name: str) -> Row | None:
    return next((r for r in workspace.rows.on_branch(name) if r.request.repo == clone.name), None)


def row_of_work(workspace: Workspace, clone: Clone, work: Work) -> Row | None:
    return row_named(workspace, clone, name_of_work(work.folder, work.branch))


def observe_range(clone: Clone, name: str, before: Request | None) -> Observed:
    return Observed(read_range(clone.repo, clone.name, name, before), by_hand=True)


def observe_work(
    clone: Clone, work: Work, row: Row | None, *, by_hand: bool = False, base: str = ""
) -> Observed | None:
    """The work as it is now. Unless I have begun on it, it counts only while it is uncommitted."""
    before = row.request if row else None
    work = before.work if before and before.work else work
    work = replace(work, is_named=work.is_named or by_hand, base=base or work.base)
    repo = worktree_at(work.folder, clone.repo)
    if not (repo and branch_at_work(repo) == work.branch):
        if before is None or before.state is not State.OPEN:
            return None
        may_return = (
            repo and row and (row.rounds or row.draft) and repo.ref(f"refs/heads/{work.branch}")
        )
        return Observed(
            replace(before, caveat=_AWAY) if may_return else replace(before, state=State.CLOSED)
        )
    try:
        status = read_status(repo)
        if status.is_clean and not (by_hand or (row and is_begun(row))):
            is_open = before and before.state is State.OPEN
            return (
                Observed(replace(before, state=State.CLOSED, caveat=""))
                if before and is_open
                else None
            )
        reader = WorkReader(repo, clone.name, clone.remotes, clone.settings.default_branch)
        seen = reader.read(work, status, row)
    except CockpitError as error:
        if by_hand or before is None:
            raise
        return Observed(before, fault=str(error))
    return seen and replace(seen, by_hand=by_hand)
