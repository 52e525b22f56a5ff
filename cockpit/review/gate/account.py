"""Saying who did what, so that nobody is credited with another's approval or closing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from cockpit.review.gate.case import Case
from cockpit.review.gate.people import People
from cockpit.review.gate.requirements import APPROVALS, findings_met
from cockpit.review.gate.standing import Standing, replay
from cockpit.review.gate.verdict import Gate, GateResult
from cockpit.review.gate.voices import Voice, hear
from cockpit.review.model.checklist import Requirement
from cockpit.review.model.finding import Finding
from cockpit.review.model.identity import address_of
from cockpit.review.model.round import fold
from cockpit.review.model.vote import Verdict
from cockpit.text import short


def liftings(
    case: Case, standings: Mapping[str, Standing], findings: Iterable[Finding]
) -> Iterator[str]:
    """Who closed or lowered each blocker and major that no longer blocks."""
    for finding in (f for f in findings if f.uid in standings and not f.blocks):
        standing = standings[finding.uid]
        if (voice := standing.lifted_by) and standing.has_blocked:
            deed = f"lowered to {finding.grade}" if finding.is_open else f"marked {finding.outcome}"
            yield f"{finding.id} was {deed} by {_shown(case, voice)}."


def with_account(gate: Gate, case: Case) -> Gate:
    """Add who said what to the answer of a gate that has no policy, and so believes them all."""
    heard = hear(case.writes, case.people, None)
    standings = replay(heard, People(), agents=True, highest=case.highest_number)
    remarks = list(liftings(case, standings, fold(case.rounds))) if gate.round else []
    on_head = [
        v for _, said in heard for v in said if v.verdict and gate.round and v.head == case.head
    ]
    last = {case.people.id_of(voice.by): voice for voice in on_head if not voice.doubt}
    for voice in on_head:
        if voice.doubt and case.people.id_of(voice.by) not in last:
            remarks.append(f"The note names {voice.by}, but {voice.doubt}.")
    for voice in last.values():
        round = f"Round {voice.round.number} on {short(case.head)}"
        remarks.append(f"{round}, {voice.verdict}, recorded by {_shown(case, voice)}.")
    by = tuple(address_of(v.by) for v in last.values() if v.verdict is Verdict.APPROVE)
    approves = bool(gate.round and gate.round.verdict is Verdict.APPROVE)
    requirements = (
        Requirement(APPROVALS, approves, "a round that approves this head", by),
        findings_met(gate.findings if gate.word is GateResult.BLOCKED else ()),
    )
    return replace(gate, requirements=requirements, remarks=tuple(remarks))


def _shown(case: Case, voice: Voice) -> str:
    return case.people.shown(voice.by) + " (agent)" * voice.agent
