"""Taking the proposals out of a request's conversation."""

from collections.abc import Iterator
from dataclasses import replace

from cockpit.actions.proposals.collect import offer
from cockpit.importers.dialects import Dialects
from cockpit.importers.paths import Paths
from cockpit.importers.posts import posts_of, read_posts
from cockpit.review.model.conversation import Comment, Conversation
from cockpit.review.model.row import Row
from cockpit.workspace.ui_state import piles
from cockpit.workspace.workspace import Workspace


def collect_from_conversation(
    workspace: Workspace, row: Row, conversation: Conversation, before: Conversation | None
) -> None:
    dialects = Dialects(workspace.settings.dialects)
    posts = posts_of(conversation, dialects)
    heard = read_posts(posts, dialects, paths_of(workspace, row), [row.request.author])
    # A comment that has been deleted since takes its proposals with it.
    earlier = (comment.id for comment in (before or Conversation()).all_comments)
    heard = replace(heard, posts=(*heard.posts, *earlier))
    if heard.proposals or heard.notices or piles(workspace).get(row.key):
        offer(workspace, row.key, heard)


def comments_in(conversation: Conversation | None) -> Iterator[Comment]:
    if conversation:
        yield from conversation.comments
        yield from (comment for thread in conversation.threads for comment in thread.comments)


def paths_of(workspace: Workspace, row: Row) -> Paths:
    clone, request = workspace.clones.of(row), row.request
    if clone is None:
        return Paths()

    def listed() -> list[str]:
        """Until the head has been fetched, its target has nearly the same files."""
        repo = clone.repo
        ids = (repo.commit_of(name) for name in (request.head, request.target_tip, "HEAD") if name)
        commit = next((repo.objects.commit(id) for id in ids if id), None)
        return [path for path, _ in repo.objects.files(commit.tree)] if commit else []

    return Paths(listed, str(clone.repo.work_tree or ""))
