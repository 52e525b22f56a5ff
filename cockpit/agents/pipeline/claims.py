"""The checks on a claim that need no judgement: its place, its snippet and its severity."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from cockpit.agents.pipeline.answers import Claim
from cockpit.agents.pipeline.ledger import Candidate, Fate, Result
from cockpit.agents.pipeline.session import Session
from cockpit.agents.runtime.runner import Fault
from cockpit.review.model.finding import FLOORED_CATEGORIES, Severity
from cockpit.text import count, one_line, short


class Checked(NamedTuple):
    claim: Claim
    """At its true line, with the file's own text for a snippet, and no milder than the floors allow."""
    fault: str
    """Why the code does not bear it out."""
    notes: list[str]


def _floor_broken(claim: Claim) -> str:
    """The rule by which a claim has to be at least major, if it is milder."""
    if not claim.regression or claim.severity.blocks:
        return ""
    if claim.category in FLOORED_CATEGORIES:
        return f"a {claim.category} regression is at least major"
    return "" if claim.severity_reason.strip() else "a regression below major needs a reason"


def check(session: Session, claim: Claim) -> Checked:
    """Check a claim against the code and the floors, and correct what can be corrected."""
    claim, notes = replace(claim, title=one_line(claim.title) or "Untitled"), []
    if rule := _floor_broken(claim):
        notes.append(f"Raised from {claim.severity}: {rule}.")
        claim = replace(claim, severity=Severity.MAJOR)
    commit = session.briefing.commit_on(claim.side)
    lines = session.source.lines(commit, claim.path)
    if lines is None:
        return Checked(claim, f"There is no file {claim.path} at {short(commit)}.", notes)
    starts, length = find_snippet(lines, claim.snippet)
    if not starts:
        return Checked(claim, f"Its snippet is not in {claim.path} at {short(commit)}.", notes)
    if claim.line not in starts:
        if len(starts) > 1:
            elsewhere = f"not at line {claim.line}, but in {count(len(starts), 'other place')}"
            return Checked(claim, f"Its snippet is {elsewhere}.", notes)
        notes.append(f"Moved from line {claim.line} to {starts[0]}, where its snippet is.")
        claim = replace(claim, line=starts[0])
    snippet = "\n".join(lines[claim.line - 1 : claim.line - 1 + length])
    return Checked(replace(claim, snippet=snippet), "", notes)


def find_snippet(lines: list[str], snippet: str) -> tuple[list[int], int]:
    """The lines where a snippet starts, and its length. Whole lines match, whatever their indent."""
    wanted = [line.strip() for line in snippet.strip().split("\n")]
    if not snippet.strip():
        return [], 0
    bare, length = [line.strip() for line in lines], len(wanted)
    starts = (n for n, line in enumerate(bare) if line == wanted[0])
    return [n + 1 for n in starts if bare[n : n + length] == wanted], length


def claim_faults(session: Session, claims: Iterable[Claim]) -> Iterator[Fault]:
    for claim in claims:
        name = repr(claim.title[:80])
        if fault := check(session, claim).fault:
            yield Fault(f"{name}: {fault} Quote whole lines exactly, or drop it", fatal=False)
        if _floor_broken(claim) and claim.category not in FLOORED_CATEGORIES:
            yield Fault(f"{name} is a regression below major, with no severity_reason", fatal=False)
        prose = f"{claim.what} {claim.why} {claim.when} {claim.fix}"
        cited = any(str(path) in prose for path in session.agent.program.read_paths)
        if cited and claim.dependency is None:
            yield Fault(f"{name} rests on a dependency's source, and must name it and its version")


def add_candidate(session: Session, reader: str, claim: Claim) -> Candidate:
    """Add a reader's claim to the ledger, marked as unfounded if the code does not bear it out."""
    claim, fault, notes = check(session, claim)
    result, fate = session.result, Fate.UNFOUNDED if fault else Fate.PENDING
    id = f"C{len(result.candidates) + 1}"
    candidate = Candidate(
        id, reader, result.passes, claim, claim.severity, fate, fault, notes=notes
    )
    result.candidates.append(candidate)
    return candidate


def overview(result: Result) -> dict[str, object]:
    """The ledger so far, as later calls see it."""
    return {
        "readers": [{"reader": e.reader, "task": e.task, "notes": e.notes} for e in result.entries],
        "candidates": [
            {
                "id": c.id,
                "title": c.claim.title,
                "severity": c.claim.severity,
                "where": f"{c.claim.path}:{c.claim.line}",
                "what": c.claim.what,
                "fate": c.fate,
                "reason": c.reason or c.dismissed_before,
            }
            for c in result.candidates
        ],
        "risks": [
            {"id": s.id, "question": s.risk.question, "conclusion": s.conclusion}
            for s in result.suspicions
        ],
    }
