"""The re-review: whether each open finding was addressed, and what the fix broke."""

from collections.abc import Iterator

from msgspec.structs import replace

from cockpit.agents.pipeline.answers import Recheck, Rechecked
from cockpit.agents.pipeline.claims import add_candidate, check, claim_faults
from cockpit.agents.pipeline.ledger import ReaderWork
from cockpit.agents.pipeline.session import Session, one_each
from cockpit.agents.runtime.runner import Fault
from cockpit.review.model.finding import Severity
from cockpit.review.model.run import Mode

_NAME = "re-reviewer"


def recheck(session: Session) -> None:
    result, due = session.result, session.briefing.still_open
    changed = {path for file in session.fresh for path in (file.old_path, file.path)}
    if not changed:
        unchanged = "Nothing has changed since the last round."
        result.rechecked = [Rechecked(known.id, False, unchanged) for known in due]
        return
    session.stage = "rechecking"
    shown = ("id", "severity", "title", "where", "body")
    findings = [{name: getattr(known, name) for name in shown} for known in due]
    prompt = session.prompt("recheck", "claims", among=session.fresh, findings=findings)

    def faults(answer: Recheck) -> Iterator[Fault]:
        yield from one_each((k.id for k in due), (it.id for it in answer.findings), "answer")
        yield from claim_faults(session, answer.candidates)
        for it in answer.findings:
            if it.addressed and it.path not in changed:
                yield Fault(f"{it.id} is addressed, but its `path` is no changed file", fatal=False)

    answer = session.ask("recheck", prompt, Recheck, faults)
    said = {it.id: it for it in answer.findings}
    for it in (said[known.id] for known in due):
        if it.addressed and it.path not in changed:
            evidence = f"Said to be addressed, but by no file that has changed. {it.evidence}"
            it = replace(it, addressed=False, evidence=evidence)
        result.rechecked.append(it)
    alone = session.ledger.mode is Mode.RECHECK
    covered = tuple(path for path in result.files if alone and path in answer.covered)
    result.entries.append(
        ReaderWork(_NAME, result.passes, "what changed since the last round", covered, "")
    )
    for claim in answer.candidates:
        candidate = add_candidate(session, _NAME, claim)
        # What the fix did not touch cannot prolong the loop, unless a floor holds it up.
        if alone and claim.path not in changed and claim.severity.blocks:
            reason = "It lies outside what changed since the last round."
            deferred = replace(candidate.claim, severity=Severity.MINOR, severity_reason=reason)
            candidate.claim = check(session, deferred).claim
            if not candidate.claim.severity.blocks:
                candidate.notes.append(f"Deferred as a minor. {reason}")
