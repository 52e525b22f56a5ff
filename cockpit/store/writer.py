"""Who is writing and why, for the history. It is a context variable, so no write can omit it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

By = Literal["poll", "tui", "cli", "agent"]


class Writer(NamedTuple):
    by: By
    cause: str


_CURRENT: ContextVar[Writer | None] = ContextVar("writer", default=None)


def current_writer() -> Writer:
    return _CURRENT.get() or Writer("cli", "a script")


@contextmanager
def writing_as(by: By, cause: str) -> Iterator[None]:
    """Credit the history written inside this block. The innermost block wins."""
    token = _CURRENT.set(Writer(by, cause))
    try:
        yield
    finally:
        _CURRENT.reset(token)
