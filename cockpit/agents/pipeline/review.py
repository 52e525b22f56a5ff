"""The three kinds of review, each as the order of its stages."""

from collections.abc import Iterator

from cockpit.agents.pipeline.account import account_faults, give_account, note_account
from cockpit.agents.pipeline.answers import QuickReading
from cockpit.agents.pipeline.claims import claim_faults, overview
from cockpit.agents.pipeline.convergence import new_blocking_titles, sweep, unmet_conditions
from cockpit.agents.pipeline.inherit import inherit, name_findings, settle_repeats
from cockpit.agents.pipeline.ledger import MAX_PASSES, Fate, Result
from cockpit.agents.pipeline.merge import merge
from cockpit.agents.pipeline.readers import (
    Reader,
    full_readers,
    note_reading,
    read,
    risk_readers,
    security_readers,
)
from cockpit.agents.pipeline.recheck import recheck
from cockpit.agents.pipeline.risks import scan
from cockpit.agents.pipeline.session import Session
from cockpit.agents.runtime.runner import Fault
from cockpit.review.model.run import Mode


def review(session: Session) -> None:
    """Fill in the ledger's result. Calls that it has the answers to are not made again."""
    session.ledger.result = Result(files=tuple(file.path for file in session.files), passes=1)
    inherit(session)
    {Mode.FULL: _full, Mode.QUICK: _quick, Mode.RECHECK: _recheck}[session.ledger.mode](session)
    name_findings(session)


def _full(session: Session) -> None:
    result = session.result
    if session.briefing.still_open:
        recheck(session)
    for number in range(1, MAX_PASSES + 1):
        result.passes = number
        _one_pass(session, number)
        result.unmet = unmet_conditions(result)
        if not result.unmet:
            break
    sweep(session)
    give_account(session)


def _one_pass(session: Session, number: int) -> None:
    name, result = f"pass {number}", session.result
    sliced, risks = scan(session, number)
    # After a blocker or major, the pass that could converge has to read everything again.
    due = result.files if new_blocking_titles(result, number - 1) else result.uncovered
    full = full_readers(number, sliced.slices, due, result.files)
    if number == 1:
        read(session, f"{name}: readers", full + security_readers(session.files, sliced))
        read(session, f"{name}: risk readers", risk_readers(risks))
    else:
        read(session, f"{name}: readers", full + risk_readers(risks))
    merge(session, name)


def _quick(session: Session) -> None:
    session.stage = "reading"
    files = session.result.files
    prompt = session.prompt(
        "quick", "claims", "account", files=files, ledger=overview(session.result)
    )

    def faults(answer: QuickReading) -> Iterator[Fault]:
        yield from claim_faults(session, answer.reading.candidates)
        yield from account_faults(session, answer.account)

    answer = session.ask("quick", prompt, QuickReading, faults)
    note_reading(session, Reader("reader", "read", "the whole change", files), answer.reading)
    settle_repeats(session)
    for candidate in session.result.candidates:
        if candidate.fate is Fate.PENDING:
            candidate.fate = Fate.ACCEPTED
    note_account(session, answer.account)


def _recheck(session: Session) -> None:
    recheck(session)
    merge(session, "recheck")
    give_account(session)
