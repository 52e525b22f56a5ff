"""Stage 2, the risk scan. Each risk rests on a premise, which cockpit checks before anyone reads."""

from collections.abc import Iterator
from functools import partial

from cockpit.agents.pipeline.answers import Query, Risk, Scan
from cockpit.agents.pipeline.claims import overview
from cockpit.agents.pipeline.ledger import Briefing, Premise, Suspicion, name_some, plain
from cockpit.agents.pipeline.session import Session
from cockpit.agents.runtime.runner import Fault
from cockpit.agents.runtime.source import Source
from cockpit.text import short


def scan(session: Session, number: int) -> tuple[Scan, list[Suspicion]]:
    """The scan of a pass, and those of its risks that are worth a reader."""
    result, first = session.result, number == 1
    session.stage = "risk scan" if first else f"pass {number}: slicing again"
    stage, uncovered = ("scan", []) if first else ("rescan", result.uncovered)
    prompt = session.prompt(stage, "risks", ledger=overview(result), uncovered=uncovered)
    answer = session.ask(f"scan {number}", prompt, Scan, partial(_faults, session, first))
    if first and not answer.risks:
        result.limits.append("The risk scan found no risk, though it was asked twice.")
    seen, fresh = {_gist(suspicion.risk) for suspicion in result.suspicions}, []
    for risk in answer.risks:
        if _gist(risk) not in seen:
            seen.add(_gist(risk))
            fresh.append(note_risk(session, risk))
    return answer, [suspicion for suspicion in fresh if suspicion.premise is not Premise.FALSE]


def note_risk(session: Session, risk: Risk) -> Suspicion:
    suspicions = session.result.suspicions
    premise, evidence = check_premise(session.source, session.briefing, risk.check)
    if premise is not Premise.FALSE and (fault := _misplaced(session, risk)):
        evidence = f"{evidence} Its lines are wrong: {fault}."
    conclusion = f"Dismissed: its premise is false. {evidence}" if premise is Premise.FALSE else ""
    suspicions.append(Suspicion(f"S{len(suspicions) + 1}", risk, premise, evidence, conclusion))
    return suspicions[-1]


def _gist(risk: Risk) -> tuple[str, str]:
    return risk.path, plain(risk.question)


def _faults(session: Session, first: bool, answer: Scan) -> Iterator[Fault]:
    if first and not answer.risks:
        yield Fault("it names no risk; look again at what could go wrong", fatal=False)
    for risk in answer.risks:
        if fault := _misplaced(session, risk):
            yield Fault(f"the risk {risk.question[:80]!r}: {fault}", fatal=False)


def _misplaced(session: Session, risk: Risk) -> str:
    commits = (session.briefing.head, session.briefing.base)
    versions = [session.source.lines(commit, risk.path) for commit in commits]
    if all(lines is None for lines in versions):
        changed = risk.path in session.result.files  # a submodule has no lines
        return "" if changed else f"there is no file {risk.path}"
    longest = max(1, *(len(lines or ()) for lines in versions))
    return f"{risk.path} ends at line {longest}" if max(risk.line, risk.end) > longest else ""


def check_premise(source: Source, briefing: Briefing, query: Query | None) -> tuple[Premise, str]:
    """Run a risk's query against the code. Only a sound query that ran can make a premise false."""
    if query is None or not query.text.strip():
        return Premise.UNCHECKED, "It came with no check."
    commit = briefing.base if query.at == "base" else briefing.head
    at = f"the {'merge base' if query.at == 'base' else 'head'}, {short(commit)}"
    path = query.path.removeprefix("./").rstrip("/")
    path = "" if path == "." else path
    if path and not (source.holds(briefing.head, path) or source.holds(briefing.base, path)):
        return Premise.UNCHECKED, f"Its check names {path}, which neither commit has."
    if query.kind == "search":
        searchable = "\n" not in query.text and "\0" not in query.text
        found = source.search(commit, query.text, path) if searchable else None
        where = name_some(found, "file", 3) if found else path or "any file"
    else:
        found, where = _read(source, commit, path, query)
    if found is None:
        asked = f"a {query.kind} for {query.text[:80]!r}"
        return Premise.UNCHECKED, f"Its check, {asked}, cannot be run."
    evidence = f"At {at}, {query.text[:200]!r} is {'in' if found else 'not in'} {where}."
    return Premise.HOLDS if bool(found) == (query.expect == "present") else Premise.FALSE, evidence


def _read(source: Source, commit: str, path: str, query: Query) -> tuple[list[str] | None, str]:
    lines = source.lines(commit, path)
    if lines is None:
        is_folder = not path or source.holds(commit, path)
        return None if is_folder else [], f"{path}, which does not exist there"
    first, last = query.line or 1, query.end or query.line or len(lines)
    if query.line and not first <= min(last, len(lines)):
        return None, path
    text = " ".join(" ".join(lines[first - 1 : last]).split())
    where = f"{path}:{first}-{last}" if query.line else path
    return ([path] if " ".join(query.text.split()) in text else []), where
