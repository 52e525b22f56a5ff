"""Carrying a clone's rows over when the clone comes to go by another name."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from cockpit.git.repo import NoRepository, Repo
from cockpit.git.run import GitError
from cockpit.review.model.row import Row
from cockpit.store.rows import Rows
from cockpit.workspace.clones import Clone


def carry_rows_over(rows: Rows, clone: Clone, old_name: str, others: Iterable[str]) -> None:
    """Move the rows of this clone's branches from `old_name` to its name now.

    `others` are the git directories of the other clones that went by the old name.
    """
    others = list(others)
    was_short = old_name == str(clone.id.short)
    taken = {row.request.number or row.request.branch: row for row in rows.of_repo(clone.name)}

    def renamed(row: Row) -> Row:
        return replace(row, request=replace(row.request, repo=clone.name, clone_url=clone.path))

    for row in rows.of_repo(old_name):
        request = row.request
        if request.hosted or not (
            _is_about(clone, row, others) if was_short else request.clone_url == clone.path
        ):
            continue
        if twin := taken.get(request.number or request.branch):
            rows.join(twin.key, row.key)
        else:
            rows.update(row.key, renamed)


def _is_about(clone: Clone, row: Row, others: list[str]) -> bool:
    """Whether a row under a name that several repositories shared is this one's."""
    commit, listed_by = row.read_head, row.request.clone_url
    if listed_by == clone.path:
        return clone.repo.has(commit) or not any(_has(path, commit) for path in others)
    return clone.repo.has(commit) and not _has(listed_by, commit)


def _has(git_dir: str, commit: str) -> bool:
    try:
        return Repo.find(Path(git_dir), exactly=True).has(commit)
    except (GitError, NoRepository):
        return False
