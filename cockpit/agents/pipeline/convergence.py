"""Stages 5 and 6: checking coverage and convergence, by counting and not by asking the model."""

from cockpit.agents.pipeline.ledger import Result, name_some
from cockpit.agents.pipeline.merge import merge
from cockpit.agents.pipeline.readers import Reader, read
from cockpit.agents.pipeline.session import Session


def new_blocking_titles(result: Result, number: int) -> list[str]:
    """The titles of the blockers and majors that a pass was the first to find."""
    own = (c for c in result.findings if not c.inherited or c.dismissed_before)
    return [c.claim.title for c in own if c.in_pass == number and c.claim.severity.blocks]


def unmet_conditions(result: Result) -> tuple[str, ...]:
    """The reasons why the pass that just ended has not converged. New minors are never one."""
    unmet = []
    if new := new_blocking_titles(result, result.passes):
        unmet.append(
            f"pass {result.passes} still found a new blocker or major: {'; '.join(new[:3])}"
        )
    if uncovered := result.uncovered:
        unmet.append(f"no reader had covered {name_some(uncovered, 'file')}")
    return tuple(unmet)


def sweep(session: Session) -> None:
    """Send one last reader to the files that are still uncovered. It cannot make a run converge."""
    if uncovered := session.result.uncovered:
        reader = Reader("sweep", "sweep", "the files that nobody covered", tuple(uncovered))
        read(session, "last sweep", [reader])
        merge(session, "last sweep")
