"""A keyboard cockpit for reviewing pull requests.

The names in `__all__` are the public API, which docs/api.md describes. Each is imported when it is
first used, and `__init__.pyi` shows them to type checkers.
"""

from cockpit import _moved

__version__ = "0.1.0"

_PUBLIC = {
    "_api": "add_finding check_gate find_request read_note record write_note",
    "actions.gate.check": "GateReport",
    "actions.rounds.record": "AlreadyRecorded Recorded",
    "errors": "CockpitError NotFound Refused Unavailable",
    "forges.hosts": "Host Token",
    "forges.protocol": (
        "Forge HostedForge Lack Survey "
        "Declined ForgeError NotOnForge RateLimited Unauthorized Unreachable"
    ),
    "forges.registry": "ForgeKind",
    "review.gate.verdict": "Gate",
    "review.inbox.poll": "Observed",
    "review.model.anchor": "Anchor Side",
    "review.model.conversation": "Comment Conversation PendingReview Thread",
    "review.model.finding": "Finding Outcome Severity",
    "review.model.reference": "Reference",
    "review.model.request": "Request Stance State",
    "review.model.round": "Round Verdict",
    "review.model.row": "Row",
    "review.model.outgoing": "Review",
    "store.home": "Home",
    "workspace.workspace": "Workspace",
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return _moved.resolve(f"{_HOMES[name]}:{name}")
    if name in _moved.MOVED:
        return _moved.resolve(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_moved.install()
