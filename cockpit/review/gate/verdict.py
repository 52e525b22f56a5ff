"""The gate: what the notes alone say of a request's head."""

from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.review.model.finding import Finding, Outcome
from cockpit.review.model.round import Round, Verdict, fold


@dataclass(frozen=True)
class Gate:
    word: str
    round: Round | None = None
    findings: tuple[Finding, ...] = ()
    """The rulings, or what blocks."""
    dismissed: tuple[Finding, ...] = ()
    """The other blockers and majors that were closed without a fix."""

    @property
    def opens(self) -> bool:
        return self.word in ("passed", "ruled")

    @property
    def headline(self) -> str:
        return (
            f"{self.word} {len(self.findings)}" if self.word in ("ruled", "blocked") else self.word
        )


def gate_of(rounds: Sequence[Round], head: str, *, human: bool = False) -> Gate:
    # With `human`, an agent's round cannot close a finding either.
    rounds = [round for round in rounds if not (human and round.by_agent)]
    round = next((round for round in rounds if round.commit == head), None)
    if round is None:
        return Gate("unreviewed")
    findings = fold(rounds)
    blocking = tuple(f for f in findings if f.blocks)
    if blocking or round.verdict is Verdict.REQUEST_CHANGES:
        return Gate("blocked", round, blocking)
    rulings = tuple(f for f in findings if f.outcome is Outcome.ACCEPTED)
    grave = (f for f in findings if f.severity and f.severity.blocks and f not in rulings)
    dismissed = tuple(f for f in grave if f.outcome.dismisses)
    return Gate("ruled" if rulings else "passed", round, rulings, dismissed)
