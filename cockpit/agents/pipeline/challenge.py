"""The challenger: when the merge dismisses or lowers a claim, one more call argues against that."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from cockpit.agents.pipeline.answers import Challenge, Claim
from cockpit.agents.pipeline.ledger import Candidate, Fate
from cockpit.agents.pipeline.session import Session

_NOT_DISMISSED_LIGHTLY = ("functional-bug", "functional-loss", "data-error", "resource-leak")


class Leniency(NamedTuple):
    candidate: Candidate
    before: Claim
    """As its reader put it."""


def needs_challenger(candidate: Candidate, before: Claim) -> bool:
    if candidate.fate is Fate.DISMISSED:
        # A dismissal that is only confirmed again has had its challenger.
        return before.category in _NOT_DISMISSED_LIGHTLY and not candidate.dismissed_before
    return candidate.stands and candidate.claim.severity.rank > before.severity.rank


def challenge(session: Session, name: str, lenient: Sequence[Leniency]) -> None:
    jobs = [partial(_ask, session, leniency) for leniency in lenient]
    answers = session.together(f"{name}: challengers", jobs)
    for (candidate, before), answer in zip(lenient, answers, strict=True):
        ruling = _ruling(candidate, before)
        if answer.overturns:
            note = f"The merge {ruling} ({candidate.reason}) and a challenger overturned that."
            candidate.fate, candidate.claim, candidate.reason = Fate.ACCEPTED, before, ""
        else:
            because = f" ({candidate.reason})" if candidate.stands else ""
            note = f"The merge {ruling}{because}, and that withstood a challenger."
        candidate.notes.append(f"{note} The challenger: {answer.argument}")


def _ruling(candidate: Candidate, before: Claim) -> str:
    lowered = f"lowered it from {before.severity} to {candidate.claim.severity}"
    return lowered if candidate.stands else "dismissed it"


def _ask(session: Session, leniency: Leniency) -> Challenge:
    candidate, before = leniency
    prompt = session.prompt(
        "challenge",
        "claims",
        about={before.path},
        claim=before,
        ruling=f"The merge {_ruling(candidate, before)}.",
        reason=candidate.reason,
    )
    return session.ask(f"challenge of {candidate.id}", prompt, Challenge)
