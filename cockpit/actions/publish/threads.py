"""A request's conversation on its forge: reading it, replying and resolving."""

from cockpit.actions.proposals.comments import read_conversation
from cockpit.errors import NotFound, Refused
from cockpit.forges.protocol import Declined, ForgeError
from cockpit.review.model.conversation import Conversation, Thread
from cockpit.review.model.request import Who
from cockpit.review.model.row import Row
from cockpit.workspace.forge_access import forge_of
from cockpit.workspace.workspace import Workspace


def find_thread(conversation: Conversation, name: str) -> Thread:
    """Threads are named T1, T2 and so on, oldest first."""
    names = {f"t{number}": thread for number, thread in enumerate(conversation.threads, 1)}
    if thread := names.get(name.lower()):
        return thread
    raise NotFound(f"There is no thread {name}.", "`cockpit show` lists them.")


def reply(workspace: Workspace, row: Row, thread: Thread, text: str) -> None:
    """Reply once, also when an earlier try arrived and its answer did not."""
    text = text.strip()
    if not text:
        raise Refused("The reply is empty.", "Write something first.")

    def has_arrived(conversation: Conversation) -> bool:
        lasts = (t.comments[-1] for t in conversation.threads if t.id == thread.id)
        return any(last.who is Who.ME and last.body.strip() == text for last in lasts)

    conversation = read_conversation(workspace, row)
    if has_arrived(conversation):
        return
    thread = next((t for t in conversation.threads if t.id == thread.id), thread)
    if conversation.pending:
        raise Refused(
            "I have a pending review on the forge, and a reply would go into it.",
            "Submit it first: sending offers that.",
        )
    try:
        with forge_of(workspace, row.request) as forge:
            forge.reply(row.request, thread, text)
    except ForgeError as error:
        if isinstance(error, Declined) or not has_arrived(read_conversation(workspace, row)):
            raise
    read_conversation(workspace, row)


def resolve(workspace: Workspace, row: Row, thread: Thread, resolved: bool = True) -> None:
    if not thread.can_resolve:
        raise Refused("The forge does not let me resolve this thread.", "Its author can.")
    with forge_of(workspace, row.request) as forge:
        forge.resolve(row.request, thread, resolved)
    read_conversation(workspace, row)
