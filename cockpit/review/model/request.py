"""A request, as its forge describes it."""

from dataclasses import dataclass
from enum import StrEnum

from cockpit.review.model.reference import Reference, parse_reference
from cockpit.review.model.repo_id import RepoId

LOCAL = "local"
"""The forge of plain branches. Any other is hosted."""


class State(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class Checks(StrEnum):
    NONE = "none"
    PENDING = "pending"
    PASSING = "passing"
    FAILING = "failing"


class Stance(StrEnum):
    """What a review on a forge says."""

    APPROVE = "approve"
    REQUEST_CHANGES = "request-changes"
    COMMENT = "comment"


class Who(StrEnum):
    ME = "me"
    PERSON = "person"
    BOT = "bot"


class Deed(StrEnum):
    ASKED_ME = "asked-me"
    ASKED_TEAM = "asked-team"
    COMMENTED = "commented"
    REVIEWED = "reviewed"
    DISMISSED_MY_APPROVAL = "dismissed-my-approval"


@dataclass(frozen=True)
class Event:
    """One step of the forge's timeline. Its time is by the forge's clock."""

    id: str
    deed: Deed
    actor: str
    who: Who
    at: float
    when: str = ""
    """The same time, worded for people."""
    mentions_me: bool = False
    stance: Stance | None = None

    @property
    def is_speech(self) -> bool:
        return self.deed in (Deed.COMMENTED, Deed.REVIEWED)


@dataclass(frozen=True)
class Size:
    files: int = 0
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Request:
    """A pull request or a branch, as last seen."""

    repo: str
    """A `RepoId`, as text."""
    forge: str
    number: int | None
    branch: str
    """As notes spell it: `owner:branch` from a fork, `pull/N` when only the pull ref is known."""
    head: str
    title: str = ""
    author: str = ""
    description: str = ""
    url: str = ""
    clone_url: str = ""
    """Where its code is. For a plain branch, the folder of the clone that has it."""
    target: str = ""
    target_tip: str = ""
    base: str = ""
    """The merge base, once git has been asked."""
    state: State = State.OPEN
    updated_at: float = 0
    size: Size | None = None
    is_draft: bool = False
    mine: bool = False
    checks: Checks = Checks.NONE
    conflicts: bool = False
    caveat: str = ""
    asks_me: bool = False
    asks_teams: tuple[str, ...] = ()
    """Those of my teams that it lists as reviewers."""
    stances: tuple[tuple[str, Stance], ...] = ()
    events: tuple[Event, ...] = ()
    node: str = ""
    """The forge's own id for it, which outlives a renamed repository."""
    stamp: str = ""
    """Changes whenever the request needs reading again."""

    def is_current(self, commit: str) -> bool:
        """Whether line numbers at that commit are those of the request's diff as it is now."""
        return commit in (self.head, self.base or None)

    @property
    def hosted(self) -> bool:
        return self.forge != LOCAL

    @property
    def repo_id(self) -> RepoId:
        return RepoId.parse(self.repo)

    @property
    def host(self) -> str:
        return self.repo_id.host

    @property
    def slug(self) -> str:
        return self.repo_id.slug

    @property
    def id(self) -> str:
        """A name that every command accepts for this request."""
        if self.number is not None:
            return f"{self.slug if self.hosted else ''}#{self.number}"
        plain = parse_reference(self.branch) == Reference(branch=self.branch)
        return self.branch if plain and self.branch[0] != "-" else f"refs/heads/{self.branch}"
