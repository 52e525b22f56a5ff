"""An agent's run, as far as a row knows of it. Its ledger is kept apart."""

from dataclasses import dataclass
from enum import StrEnum

from cockpit.review.round import Verdict


class RunState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class Run:
    id: str
    head: str
    source: str
    """The name that its proposals go by."""
    state: RunState = RunState.RUNNING
    stage: str = ""
    model: str = ""
    access: str = ""
    cost: float | None = None
    """In US dollars. None when the agent does not say."""
    fault: str = ""
    verdict: Verdict | None = None
    confidence: str = ""
    summary: str = ""
