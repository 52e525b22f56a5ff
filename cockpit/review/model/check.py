"""A check on a request's head, and what it says about lines."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class CheckState(StrEnum):
    """The gravest first."""

    FAILING = "failing"
    PENDING = "pending"
    PASSING = "passing"
    SKIPPED = "skipped"


class Annotation(NamedTuple):
    check: str
    level: str
    path: str
    line: int | None
    end: int | None
    message: str
    rule: str = ""


class Check(NamedTuple):
    name: str
    state: CheckState
    url: str = ""
    job: str = ""
    """The forge's id for its job, if the forge has the log."""
    run: str = ""
    """The forge's id for what to start again, if it can be."""
    annotations: tuple[Annotation, ...] = ()


def in_order(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: (list(CheckState).index(check.state), check.name))


def names_in(checks: Iterable[Check], state: CheckState) -> list[str]:
    return [check.name for check in checks if check.state is state]
