"""The gate, for CI and hooks."""

from dataclasses import dataclass, replace

from cockpit.actions.code import clone_of
from cockpit.actions.lookup import find, refresh
from cockpit.actions.poll import fetch_notes, local_forge
from cockpit.actions.record import writers_of
from cockpit.actions.rounds import refresh_rounds
from cockpit.actions.workspace import Workspace
from cockpit.review.errors import CockpitError
from cockpit.review.gate import Gate, judge
from cockpit.review.row import Draft, Row


@dataclass(frozen=True)
class Judgement:
    row: Row
    gate: Gate
    recorded_by: tuple[str, ...]
    warnings: tuple[str, ...]


def gate(workspace: Workspace, request: str, *, human: bool = False) -> Judgement:
    found = find(workspace, request)
    clone = clone_of(workspace, found.row, lambda _: None)
    warnings = [found.offline]
    if not found.row.request.hosted:
        faults = local_forge(clone).fetch()
        warnings += (f"Working offline, from what is stored. {fault}" for fault in faults[:1])
        found = refresh(workspace, found.row)
    try:
        fetch_notes(clone)
    except CockpitError as error:
        warnings.append(f"The remote's notes were not read. {error}")
    row = replace(refresh_rounds(workspace, found.row.key), draft=Draft())
    verdict = judge(row.rounds, row.request.head, human=human)
    writers = writers_of(clone, verdict.round) if verdict.round else ()
    return Judgement(row, verdict, writers, tuple(filter(None, warnings)))
