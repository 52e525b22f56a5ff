"""The account of a run: summary, chapters and a conclusion for each point. The verdict is computed."""

from collections.abc import Iterable
from functools import partial
from typing import get_args

from msgspec.structs import replace

from cockpit.agents.pipeline.answers import Account, Chapter, Confidence
from cockpit.agents.pipeline.claims import overview
from cockpit.agents.pipeline.ledger import Fate, Premise
from cockpit.agents.pipeline.session import Session, one_each
from cockpit.agents.runtime.runner import Fault
from cockpit.review.model.run import Mode


def give_account(session: Session) -> None:
    session.stage = "writing up"
    result = session.result
    prompt = session.prompt(
        "summary",
        "account",
        verdict=session.ledger.verdict,
        ledger=overview(result),
        rechecked=result.rechecked,
        uncovered=result.uncovered,
    )
    note_account(session, session.ask("summary", prompt, Account, partial(account_faults, session)))


def account_faults(session: Session, account: Account) -> Iterable[Fault]:
    wanted = (point.id for point in session.briefing.points)
    return one_each(wanted, (conclusion.id for conclusion in account.points), "conclusion")


def note_account(session: Session, account: Account) -> None:
    """Store the account, with each file in one chapter and confidence capped by evidence."""
    left, chapters = dict.fromkeys(session.result.files, True), []
    for chapter in account.chapters:
        if files := tuple(path for path in chapter.files if left.pop(path, False)):
            chapters.append(replace(chapter, files=files))
    if left:
        chapters.append(Chapter("Other files" if chapters else "The change", "", tuple(left)))
    confidence = max(account.confidence, _ceiling(session), key=get_args(Confidence).index)
    session.result.account = replace(account, chapters=tuple(chapters), confidence=confidence)


def _ceiling(session: Session) -> Confidence:
    result, mode = session.result, session.ledger.mode
    if result.uncovered or result.unmet:
        return "low"
    invented = any(candidate.fate is Fate.UNFOUNDED for candidate in result.candidates)
    unchecked = any(suspicion.premise is Premise.UNCHECKED for suspicion in result.suspicions)
    return "medium" if invented or unchecked or mode is Mode.QUICK else "high"
