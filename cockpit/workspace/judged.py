"""The gate's last answer for a row, used again while nothing that it went by has changed."""

import time
from collections.abc import Callable
from hashlib import sha256

from cockpit import __version__
from cockpit.frozen import frozen
from cockpit.review.gate.verdict import Gate
from cockpit.store.codec import dump
from cockpit.store.fact_kinds import FactKind
from cockpit.workspace.workspace import Workspace, facts_of

_SECONDS = 600
"""A key can expire, and a commit that could not be fetched can arrive, with no other sign."""


@frozen
class _Judged:
    grounds: str
    at: float
    gate: Gate
    is_author: bool


_last = facts_of(FactKind.JUDGED, _Judged)


def judged_once(
    workspace: Workspace, key: int, grounds: object, judge: Callable[[], tuple[Gate, bool]]
) -> tuple[Gate, bool]:
    """The gate, and whether I am an author. `grounds` holds all that `judge` depends on."""
    summed, now = sha256(dump([__version__, grounds]).encode()).hexdigest(), time.time()
    last = _last(workspace).get(key)
    if not (last and last.grounds == summed and 0 <= now - last.at < _SECONDS):
        _last(workspace).set(key, last := _Judged(summed, now, *judge()))
    return last.gate, last.is_author
