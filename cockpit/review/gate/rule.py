"""The gate under a policy: one pure function from a case to its answer. docs/gate.md has the rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cockpit.review.gate import requirements
from cockpit.review.gate.account import liftings
from cockpit.review.gate.case import Case
from cockpit.review.gate.stances import Opinion, stances_of
from cockpit.review.gate.standing import Standing, replay
from cockpit.review.gate.verdict import Gate, GateResult, opened
from cockpit.review.gate.voices import hear
from cockpit.review.model.checklist import Claim, Requirement
from cockpit.review.model.finding import Finding, in_id_order
from cockpit.review.model.identity import address_of
from cockpit.review.model.round import fold
from cockpit.text import short


def judge(case: Case, me: str = "", unread: Sequence[Requirement] = ()) -> Gate:
    """Whether the head may be merged, and what it still needs.

    `me` changes only the hint. `unread` is what the policy needs and could not be read.
    """
    heard = hear(case.writes, case.people, case.proofs)
    voices = [voice for _, said in heard for voice in said]
    standings = replay(heard, case.people, agents=case.policy.agents, highest=case.highest_number)
    noted = {finding.uid: finding for finding in fold(case.rounds)}
    claims = tuple(_claims(standings, noted))
    findings = in_id_order(
        (_counted(standings, noted) | {c.finding.uid: c.finding for c in claims}).values()
    )
    blocking = tuple(finding for finding in findings if finding.blocks)
    stances = stances_of(case, voices, standings)

    def checklist(approvals: Sequence[Opinion], vetoes: Sequence[Opinion]) -> list[Requirement]:
        return [
            *unread,
            requirements.approvals_met(case, approvals),
            *requirements.owners_met(case, approvals),
            requirements.findings_met(blocking),
            *requirements.vetoes_met(vetoes),
        ]

    asked = checklist(stances.approvals, stances.vetoes)
    round = next((round for round in case.rounds if round.commit == case.head), None)
    is_judged = round or stances.approvals or any(v.head == case.head for v in stances.vetoes)
    if all(requirement.met for requirement in asked):
        gate = opened(round, findings)
    elif is_judged and (blocking or stances.vetoes):
        gate = Gate(GateResult.BLOCKED, round, blocking)
    else:
        gate = Gate(GateResult.UNREVIEWED, round, blocking)
    hint = ""
    if me and _could_approve(case, me) and not (gate.opens or blocking):
        mine = Opinion(me, True, case.head, 0)
        others = [v for v in stances.vetoes if case.people.id_of(v.person) != case.people.id_of(me)]
        hint = _hint(asked, checklist([*stances.approvals, mine], others))
    return replace(
        gate,
        requirements=tuple(asked),
        claims=claims,
        remarks=(*liftings(case, standings, findings), *stances.discounted),
        hint=hint,
    )


def _could_approve(case: Case, person: str) -> bool:
    has_key = case.proofs is None or address_of(person) in case.signers
    return not case.people.is_author(person) and (has_key or case.browser is not None)


def _counted(standings: Mapping[str, Standing], noted: Mapping[str, Finding]) -> dict[str, Finding]:
    """The noted findings. One that the notes call blocking blocks, whatever their history says."""
    return {
        uid: finding
        if finding.blocks or uid not in standings
        else _as_decided(finding, standings[uid])
        for uid, finding in noted.items()
    }


def _as_decided(noted: Finding, standing: Standing) -> Finding:
    decided = standing.finding
    reason = noted.reason if noted.outcome is decided.outcome else decided.reason
    return replace(
        noted,
        title=decided.title,
        severity=decided.severity,
        outcome=decided.outcome,
        reason=reason,
    )


def _claims(standings: Mapping[str, Standing], noted: Mapping[str, Finding]) -> Iterator[Claim]:
    for uid, standing in standings.items():
        finding = noted.get(uid)
        if standing.finding.blocks and finding is None:
            # Its id may have gone to another finding since.
            lost = f"was {standing.finding.id} on {short(standing.raised_on)}, and was taken out of the notes"
            yield Claim(replace(standing.finding, id=uid), lost)
        elif standing.finding.blocks and finding and not finding.blocks:
            said = f"only a {finding.severity}" if finding.is_open else finding.outcome
            why = f": {finding.reason}" if finding.reason else ""
            text = f"{standing.claimed_by or 'a note'} says that it is {said}{why}"
            yield Claim(_as_decided(finding, standing), text)


def _hint(now: Sequence[Requirement], with_mine: Sequence[Requirement]) -> str:
    if all(requirement.met for requirement in with_mine):
        return "only my approval is missing"
    gained = {it.name for it in with_mine if it.met} - {it.name for it in now if it.met}
    is_owner = any(name.startswith(requirements.OWNERS) for name in gained)
    return "it needs an owner's approval, and I am one" if is_owner else ""
