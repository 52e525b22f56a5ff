"""Taking in what other reviewers said: on the forge, or in saved files."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cockpit.actions.fetch import fetch_commit, fetch_request, home_remote
from cockpit.actions.memory import conversations, piles
from cockpit.actions.pile import offer
from cockpit.actions.workspace import Workspace
from cockpit.git.diffs import changed_files
from cockpit.importers import files
from cockpit.importers.dialects import Dialects
from cockpit.importers.paths import Paths
from cockpit.importers.posts import hear, posts_of
from cockpit.review.model.conversation import Comment, Conversation
from cockpit.review.model.proposal import Heard, Kind, Proposal
from cockpit.review.model.request import Who
from cockpit.review.model.row import Row
from cockpit.review.proposals.collection import Pile


@dataclass(frozen=True)
class Imported:
    pile: Pile
    heard: Heard
    added: tuple[Proposal, ...]
    updated: int
    suppressed: int
    outside: int
    missing: tuple[str, ...] = ()
    """Commits that a report names and that cannot be fetched."""


def hear_conversation(
    workspace: Workspace, row: Row, conversation: Conversation, before: Conversation | None
) -> None:
    dialects = Dialects(workspace.settings.dialects)
    posts = posts_of(conversation, dialects)
    heard = hear(posts, dialects, _paths(workspace, row), [row.request.author])
    # A comment that has been deleted since takes its proposals with it.
    earlier = (comment.id for comment in _comments(before))
    heard = replace(heard, posts=(*heard.posts, *earlier))
    if heard.proposals or heard.notices or piles(workspace).get(row.key):
        offer(workspace, row.key, heard)


def import_files(workspace: Workspace, row: Row, names: Sequence[str]) -> Imported:
    """All of the files, or else none. `-` is standard input."""
    saved = files.SavedFiles(Dialects(workspace.settings.dialects))
    for name in names:
        _add(saved, name, workspace.folder / name)
    known = _comments(conversations(workspace).get(row.key))
    ignored = {comment.author for comment in known if comment.who is Who.ME}
    # A plain branch's author is a name from git, which says nothing of logins.
    ignored |= {row.request.author} if row.request.hosted else set()
    read = saved.read(_paths(workspace, row), ignored)
    before = {p.uid: p for p in (piles(workspace).get(row.key) or Pile()).proposals}
    proposals, missing = _at_known_commits(workspace, row, read.heard.proposals)
    pile = offer(workspace, row.key, replace(read.heard, proposals=proposals))
    added = tuple(p for p in pile.proposals if p.uid not in before)
    updated = sum(replace(before.get(p.uid, p), anchor=p.anchor) != p for p in pile.proposals)
    return Imported(pile, read.heard, added, updated, read.suppressed, read.outside, missing)


def _at_known_commits(
    workspace: Workspace, row: Row, proposals: Sequence[Proposal]
) -> tuple[tuple[Proposal, ...], tuple[str, ...]]:
    """Tools' results, read at the head where they name it or a commit that cannot be had.

    Such a commit is usually CI's merge of the head. In a file that the target has changed too its
    lines may differ, so those results stay uncertain. Also returns the commits that are missing.
    """
    request, clone = row.request, workspace.clone_for(row)
    named = {p.anchor.commit for p in proposals if p.anchor and p.kind is Kind.UNKNOWN}
    named -= {"", request.head}
    missing: list[str] = []
    contested: set[str] = set()
    if clone and named:
        repo, remote = clone.repo, home_remote(clone, request)
        missing = sorted(
            c for c in named if not (fetch_commit(clone, remote, c) or repo.commit_of(c))
        )
        if missing:
            files = changed_files(repo, fetch_request(clone, request), request.target_tip)
            contested = {path for file in files for path in (file.path, file.old_path)}

    def at_head(proposal: Proposal) -> Proposal:
        anchor = proposal.anchor
        if anchor is None or proposal.kind is not Kind.UNKNOWN:
            return proposal
        alike = anchor.commit in missing and anchor.path not in contested
        # The pile knows a tool's finding from run to run only if it names no commit.
        if alike or anchor.commit == request.head:
            return replace(proposal, anchor=replace(anchor, commit=""))
        return proposal

    return tuple(map(at_head, proposals)), tuple(missing)


def _add(saved: files.SavedFiles, name: str, path: Path) -> None:
    if name == "-":
        return saved.add(name, sys.stdin.buffer)
    try:
        if path.stat().st_size > files.MAX_BYTES:
            raise files.too_large(name)
        with path.open("rb") as stream:
            return saved.add(name, stream)
    except OSError as error:
        raise files.unreadable(name, str(error.strerror).lower(), "Check the path.") from None


def _comments(conversation: Conversation | None) -> Iterator[Comment]:
    if conversation:
        yield from conversation.comments
        yield from (comment for thread in conversation.threads for comment in thread.comments)


def _paths(workspace: Workspace, row: Row) -> Paths:
    clone, request = workspace.clone_for(row), row.request
    if clone is None:
        return Paths()

    def listed() -> list[str]:
        """Until the head has been fetched, its target has nearly the same files."""
        repo = clone.repo
        ids = (repo.commit_of(name) for name in (request.head, request.target_tip, "HEAD") if name)
        commit = next((repo.objects.commit(id) for id in ids if id), None)
        return [path for path, _ in repo.objects.files(commit.tree)] if commit else []

    return Paths(listed, str(clone.repo.work_tree or ""))
