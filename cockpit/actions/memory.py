"""What is kept for next time: half-typed text, the place in a diff, and conversations."""

from dataclasses import dataclass, field

from cockpit.actions.workspace import Workspace
from cockpit.review.anchor import Anchor
from cockpit.review.conversation import Conversation
from cockpit.review.pile import Pile
from cockpit.store.facts import Facts


@dataclass(frozen=True)
class Typing:
    """A form as it was left."""

    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    reviewed: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each reviewed file's change, so that a mark lasts until that differs."""
    place: Anchor | None = None


def typing(workspace: Workspace) -> Facts[Typing]:
    return Facts(workspace.database, "typing", Typing)


def conversations(workspace: Workspace) -> Facts[Conversation]:
    """By row, as last read from the forge."""
    return Facts(workspace.database, "conversation", Conversation)


def readings(workspace: Workspace) -> Facts[Reading]:
    return Facts(workspace.database, "reading", Reading)


def piles(workspace: Workspace) -> Facts[Pile]:
    """By row, as last placed and grouped."""
    return Facts(workspace.database, "pile", Pile)


def stored_pile(workspace: Workspace, key: int) -> Pile:
    return piles(workspace).get(key) or Pile()
