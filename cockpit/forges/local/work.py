"""The work: all that a working tree has and its target lacks, as a request whose head is a snapshot."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cockpit.errors import NotFound
from cockpit.forges.local.measuring import measured
from cockpit.forges.local.refs import NoTarget, Refs
from cockpit.git import snapshots
from cockpit.git.diffs import touched_paths
from cockpit.git.landed import Change, landed
from cockpit.git.remotes import Remote
from cockpit.git.repo import Repo
from cockpit.git.run import GitError
from cockpit.git.worktree import Status
from cockpit.review.inbox.poll import Observed
from cockpit.review.inbox.status import is_put_away
from cockpit.review.model.finding import digest
from cockpit.review.model.request import LOCAL, Request, State, Work
from cockpit.review.model.row import Row
from cockpit.review.rounds.work import name_of_work
from cockpit.text import short


def is_begun(row: Row) -> bool:
    """Whether my review of this work is under way, so that it goes on when the work is committed."""
    work, is_open = row.request.work, row.request.state is State.OPEN
    return bool(work and is_open and (work.is_named or row.rounds or row.draft.head))


class WorkReader:
    """Reads the work of one working tree."""

    def __init__(
        self, repo: Repo, name: str, remotes: Sequence[Remote], default_branch: str
    ) -> None:
        self._repo, self._name = repo, name
        self._remotes, self._default_branch = remotes, default_branch

    def read(self, work: Work, status: Status, row: Row | None) -> Observed | None:
        """Take a snapshot. None if there is nothing to review, and no row to say so on."""
        repo, before = self._repo, row.request if row else None
        work = replace(work, commit=status.head)
        target, tip, base = self._target(work, row)
        tree, name = snapshots.tree_of(repo, status), name_of_work(work.folder, work.branch)
        if tree == self._tree(base) and not status.notices:
            return self._ended(before, base) if before else None
        head = snapshots.commit_of(repo, tree, base, name)
        repo.set_refs({f"{snapshots.HEADS}/{digest(name)}": head})
        place = f" in {repo.folder.name}" if repo.git_dir != repo.common_dir else ""
        request = Request(
            self._name,
            LOCAL,
            None,
            name,
            head,
            title=f"Work on {work.branch or 'a detached HEAD'}{place}",
            clone_url=str(repo.common_dir),
            target=target,
            target_tip=tip,
            base=base,
            updated_at=time.time(),
            caveat="; ".join(status.notices),
            work=work,
        )
        if before and before.head == head:
            request = replace(
                request, size=before.size, stamp=before.stamp, updated_at=before.updated_at
            )
            return Observed(request)
        return Observed(
            measured(repo, request), name_reused=bool(row and self._is_new(row, request))
        )

    def _ended(self, before: Request, base: str) -> Observed:
        if before.state is not State.OPEN:
            return Observed(before)
        state = State.MERGED if self._has_landed(before, base) else State.CLOSED
        work = before.work and replace(before.work, is_named=False)
        return Observed(replace(before, state=state, caveat="", work=work))

    def _tree(self, commit: str) -> str:
        found = self._repo.objects.commit(commit)
        return found.tree if found else ""

    def _target(self, work: Work, row: Row | None) -> tuple[str, str, str]:
        """What the work is compared with: its name, its tip, and the base."""
        repo = self._repo
        target, tip = self._named_target(work) if work.commit else ("", "")
        # During a merge, the working tree has the other side's commits too.
        merging = filter(None, [repo.commit_of("MERGE_HEAD")] if tip else ())
        if tip and (base := repo.attempt("merge-base", tip, work.commit, *merging).text):
            return target, tip, base
        if row and is_begun(row) and not (tip or is_put_away(row)) and repo.has(row.request.base):
            return row.request.target, row.request.base, row.request.base
        start = work.commit or snapshots.nothing(repo)
        return short(work.commit) or "nothing", start, start

    def _named_target(self, work: Work) -> tuple[str, str]:
        """Empty on a default branch that has no upstream."""
        if work.base:
            if not (tip := self._repo.commit_of(work.base)):
                raise NotFound(
                    f"The work's base, {work.base}, is gone.",
                    "Give another with `cockpit open --base`.",
                )
            return work.base, tip
        refs, default = Refs(self._repo, self._remotes, {}), work.branch
        with suppress(NoTarget):
            default = refs.default_branch(self._default_branch)
        own = refs.tips.get(f"refs/heads/{work.branch}")
        upstream = refs.tips.get(own.upstream) if own else None
        # A branch that tracks another local branch is stacked on it.
        if upstream and (default == work.branch or upstream.ref.startswith("refs/heads/")):
            return upstream.ref.split("/", 2)[2], upstream.commit
        return ("", "") if default == work.branch else (default, refs.target_tip(default))

    def _has_landed(self, before: Request, base: str) -> bool:
        with suppress(GitError):
            change = {Change(before.base, before.head): before.stamp}
            is_same = self._tree(before.head) == self._tree(base)
            return base != before.base and (
                is_same or bool(before.stamp and landed(self._repo, base, change, before.base))
            )
        return False

    def _is_new(self, row: Row, now: Request) -> bool:
        """Whether this is other work than what I reviewed. In doubt, the findings carry over."""
        before = row.request
        if not row.rounds or (now.work and before.work and now.work.base != before.work.base):
            return False
        if before.state is State.MERGED or (is_put_away(row) and before.base != now.base):
            return True
        if before.state is State.OPEN:
            return self._has_landed(before, now.base) and not row.still_open
        with suppress(GitError):  # it may only have been stashed for a while
            ends = [(before.base, before.head), (now.base, now.head)]
            return not set.intersection(*touched_paths(self._repo, ends))
        return False
