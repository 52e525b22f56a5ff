"""What is kept for next time: half-typed text, the place in a diff, and conversations."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from cockpit.review.model.anchor import Anchor
from cockpit.review.model.conversation import Conversation
from cockpit.review.proposals.collection import Pile
from cockpit.store.fact_kinds import FactKind
from cockpit.store.facts import Facts
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.review.model.diff import FileDiff


@dataclass(frozen=True)
class Typing:
    """A form as it was left."""

    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    reviewed: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each reviewed file's change, so that a mark lasts until that differs."""
    place: Anchor | None = None

    def still_reviewed(self, files: Iterable["FileDiff"]) -> set[str]:
        marked = (file for file in files if file.patch and file.path in self.reviewed)
        return {file.path for file in marked if file.fingerprint == self.reviewed[file.path]}

    def toggled(self, file: "FileDiff") -> "Reading":
        others = {path: mark for path, mark in self.reviewed.items() if path != file.path}
        mark = {} if self.still_reviewed([file]) else {file.path: file.fingerprint}
        return replace(self, reviewed=others | mark)


def typing(workspace: Workspace) -> Facts[Typing]:
    return Facts(workspace.database, FactKind.TYPING, Typing)


def conversations(workspace: Workspace) -> Facts[Conversation]:
    """By row, as last read from the forge."""
    return Facts(workspace.database, FactKind.CONVERSATION, Conversation)


def readings(workspace: Workspace) -> Facts[Reading]:
    return Facts(workspace.database, FactKind.READING, Reading)


def demos(workspace: Workspace) -> Facts[bool]:
    """By clone, those that `cockpit demo` made."""
    return Facts(workspace.database, FactKind.DEMO, bool)


def piles(workspace: Workspace) -> Facts[Pile]:
    """By row, as last placed and grouped."""
    return Facts(workspace.database, FactKind.PROPOSALS, Pile)


def stored_pile(workspace: Workspace, key: int) -> Pile:
    return piles(workspace).get(key) or Pile()
