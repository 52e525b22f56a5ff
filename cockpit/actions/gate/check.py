"""The gate, for CI and hooks. It never opens on what may be out of date."""

from dataclasses import dataclass, replace

from cockpit.actions.code.read import clone_of
from cockpit.actions.inbox.lookup import find
from cockpit.errors import CockpitError, Unavailable
from cockpit.forges.registry import head_ref
from cockpit.git.remotes import advertised
from cockpit.review.gate.verdict import Gate, gate_of
from cockpit.review.model.request import Request
from cockpit.review.model.row import Draft, Row
from cockpit.text import short
from cockpit.workspace.clones import Clone
from cockpit.workspace.forge_access import local_forge
from cockpit.workspace.observations import refresh
from cockpit.workspace.round_cache import fetch_notes, refresh_rounds
from cockpit.workspace.round_reader import UNREAD_NOTES
from cockpit.workspace.workspace import Workspace
from cockpit.workspace.writers import writers_of


@dataclass(frozen=True)
class GateReport:
    row: Row
    gate: Gate
    recorded_by: tuple[str, ...]
    warnings: tuple[str, ...]


def check_gate(workspace: Workspace, name: str, *, human: bool = False) -> GateReport:
    found = find(workspace, name)
    clone = clone_of(workspace, found.row, lambda _: None)
    doubts: list[CockpitError] = []
    if not found.row.request.hosted:
        doubts += local_forge(clone).fetch()[:1]
        found = refresh(workspace, found.row)
    request = found.row.request
    try:
        if request.hosted and (found.offline or found.row.fault):
            request = replace(request, head=_head_by_git(clone, request))
        fetch_notes(clone)
    except CockpitError as error:
        doubts.append(error)
    row = replace(refresh_rounds(workspace, found.row.key), request=request, draft=Draft())
    doubts += (
        Unavailable(f"Cannot read {f}") for f in row.note_faults if f.startswith(UNREAD_NOTES)
    )
    verdict = gate_of(row.rounds, request.head, human=human)
    if verdict.opens and doubts:
        raise Unavailable(
            f"The stored notes approve {short(request.head)}, but there may be a newer head or round.",
            str(doubts[0]),
        )
    writers = writers_of(clone, verdict.round) if verdict.round else ()
    warnings = [found.offline, *(f"Working offline, from what is stored. {d}" for d in doubts[:1])]
    return GateReport(row, verdict, writers, tuple(filter(None, warnings)))


def _head_by_git(clone: Clone, request: Request) -> str:
    """A forge whose API is down may still serve git."""
    ref = head_ref(request)
    if head := advertised(clone.repo, clone.remote_for(request), ref).refs.get(ref):
        return head
    raise Unavailable(f"Neither the forge nor git gives the head of {request.id}.", "Try again.")
