"""The three kinds of review, each as the order of its stages.

Stages 5 and 6, coverage and convergence, are here too: they count, and never ask the model.
"""

from collections.abc import Iterator

from cockpit.agents.pipeline import readers
from cockpit.agents.pipeline.account import account_faults, give_account, note_account
from cockpit.agents.pipeline.answers import QuickReading
from cockpit.agents.pipeline.claims import claim_faults, overview
from cockpit.agents.pipeline.inherit import inherit, name_findings, settle_repeats
from cockpit.agents.pipeline.ledger import MAX_PASSES, Fate, Result, name_some
from cockpit.agents.pipeline.merge import merge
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
    full = readers.full_readers(number, sliced.slices, due, result.files)
    if number == 1:
        security = readers.security_readers(session.files, sliced)
        readers.read(session, f"{name}: readers", full + security)
        readers.read(session, f"{name}: risk readers", readers.risk_readers(risks))
    else:
        readers.read(session, f"{name}: readers", full + readers.risk_readers(risks))
    merge(session, name)


def new_blocking_titles(result: Result, number: int) -> list[str]:
    """The titles of the blockers and majors that a pass was the first to find."""
    own = (c for c in result.findings if not c.inherited or c.dismissed_before)
    return [c.claim.title for c in own if c.in_pass == number and c.claim.severity.blocks]


def unmet_conditions(result: Result) -> tuple[str, ...]:
    """The reasons why the pass that just ended has not converged. New minors are never one."""
    unmet, number = [], result.passes
    if new := new_blocking_titles(result, number):
        unmet.append(f"pass {number} still found a new blocker or major: {'; '.join(new[:3])}")
    if uncovered := result.uncovered:
        unmet.append(f"no reader had covered {name_some(uncovered, 'file')}")
    return tuple(unmet)


def sweep(session: Session) -> None:
    """Send one last reader to the files that are still uncovered. It cannot make a run converge."""
    if uncovered := session.result.uncovered:
        reader = readers.Reader("sweep", "sweep", "the files that nobody covered", tuple(uncovered))
        readers.read(session, "last sweep", [reader])
        merge(session, "last sweep")


def _quick(session: Session) -> None:
    session.stage = "reading"
    files, ledger = session.result.files, overview(session.result)
    prompt = session.prompt("quick", "claims", "account", files=files, ledger=ledger)

    def faults(answer: QuickReading) -> Iterator[Fault]:
        yield from claim_faults(session, answer.reading.candidates)
        yield from account_faults(session, answer.account)

    answer = session.ask("quick", prompt, QuickReading, faults)
    reader = readers.Reader("reader", "read", "the whole change", files)
    readers.note_reading(session, reader, answer.reading)
    settle_repeats(session)
    for candidate in session.result.candidates:
        if candidate.fate is Fate.PENDING:
            candidate.fate = Fate.ACCEPTED
    note_account(session, answer.account)


def _recheck(session: Session) -> None:
    recheck(session)
    merge(session, "recheck")
    give_account(session)
