"""What a forge says about merging a request, and what it is told."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from cockpit.frozen import frozen


class Sibling(NamedTuple):
    """Another open request of the same repository."""

    number: int
    branch: str
    """Empty for a fork's, which no request can target."""
    head: str
    target: str


@frozen
class Terms:
    messages: Mapping[str, str]
    """The methods that the repository allows, its default first, each with the message that it
    would write. That is empty for a method that writes no commit."""
    default_branch: str
    lacks: str = ""
    """The right to merge, if I lack it."""
    can_wait: bool = False
    """Whether the forge can merge later, and holds to the head that it is told."""
    wait_caveat: str = ""
    has_queue: bool = False
    is_waiting: bool = False
    """Whether it is set to merge by itself, or is in the queue."""
    is_stacked: bool = False
    """Whether it is part of a stack that the forge keeps, and merges as one."""
    below: tuple[int, ...] = ()
    """The open requests below it there."""


class Order(NamedTuple):
    head: str
    method: str
    message: str
    wait: bool = False


class Landed(StrEnum):
    MERGED = "merged"
    WAITING = "waiting"
    """It merges by itself once its checks pass."""
    QUEUED = "queued"
