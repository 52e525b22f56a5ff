"""Locks between processes. The system drops them with their holder, so a kill leaves none."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from cockpit.store.home import Home, unusable


@contextmanager
def locked(home: Home, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold the named lock. Without `wait`, yields False when someone else has it."""
    try:
        home.locks.mkdir(parents=True, exist_ok=True)
        file = (home.locks / name).open("a")
    except OSError as error:
        raise unusable(error, home.locks) from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            held = False
        else:
            held = True
        yield held
