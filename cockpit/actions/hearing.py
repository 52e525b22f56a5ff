"""Taking in what other reviewers said: on the forge, or in saved files."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cockpit.actions.memory import conversations, piles
from cockpit.actions.pile import offer
from cockpit.actions.workspace import Workspace
from cockpit.review.conversation import Comment, Conversation
from cockpit.review.pile import Pile
from cockpit.review.proposal import Heard, Kind, Proposal
from cockpit.review.request import Who
from cockpit.review.row import Row
from cockpit.sources import files
from cockpit.sources.dialects import Dialects
from cockpit.sources.paths import Paths
from cockpit.sources.posts import hear, posts_of


@dataclass(frozen=True)
class Imported:
    pile: Pile
    heard: Heard
    added: tuple[Proposal, ...]
    updated: int
    suppressed: int
    outside: int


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
    proposals = tuple(_like_earlier_runs(p, row.request.head) for p in read.heard.proposals)
    pile = offer(workspace, row.key, replace(read.heard, proposals=proposals))
    added = tuple(p for p in pile.proposals if p.uid not in before)
    updated = sum(replace(before.get(p.uid, p), anchor=p.anchor) != p for p in pile.proposals)
    return Imported(pile, read.heard, added, updated, read.suppressed, read.outside)


def _like_earlier_runs(proposal: Proposal, head: str) -> Proposal:
    """The pile knows a tool's finding from run to run only if it names no commit."""
    anchor = proposal.anchor
    if anchor and anchor.commit == head and proposal.kind is Kind.UNKNOWN:
        return replace(proposal, anchor=replace(anchor, commit=""))
    return proposal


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
