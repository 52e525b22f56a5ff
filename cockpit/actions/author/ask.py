"""Handing a change to its reviewer, and waiting for the round."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from cockpit.errors import Refused
from cockpit.review.inbox.status import asked, is_put_away
from cockpit.review.model.request import State
from cockpit.review.model.round import Round, Verdict
from cockpit.review.model.row import Row, Tab
from cockpit.workspace.workspace import Workspace

_TICK = 0.2


class Reply(StrEnum):
    """How the waiting ended. It is the first line that `cockpit ask` prints."""

    APPROVED = "approved"
    CHANGES = "changes requested"
    SKIPPED = "skipped"
    TIMED_OUT = "timed out"


@dataclass(frozen=True)
class Question:
    """A row as it was when I was asked."""

    row: Row

    def still_holds(self, row: Row) -> bool:
        """Whether asking again would ask about the same code, with the same answers."""
        return (row.request.head, row.answer_keys) == (self.row.request.head, self.row.answer_keys)

    def is_answered(self, workspace: Workspace) -> bool:
        return self.reply_in(workspace.rows.get(self.row.key)) is not None

    def reply_in(self, row: Row) -> Reply | None:
        """What has become of it. None while it still waits."""
        known = set(map(_said, self.row.rounds))
        for round in reversed([r for r in row.rounds if _said(r) not in known and not r.by_agent]):
            if round.verdict is Verdict.REQUEST_CHANGES:
                return Reply.CHANGES
            # An approval of what it was before is none of what was asked about.
            if round.commit in (self.row.request.head, row.request.head):
                return Reply.APPROVED
        return Reply.SKIPPED if is_put_away(row) or row.tab is Tab.ARCHIVED else None


def _said(round: Round) -> object:
    """What changes whenever a round is recorded or amended, and not when it is answered."""
    return round.commit, round.number, round.verdict, round.date, round.votes


def ask(workspace: Workspace, key: int) -> Question:
    """Bring a row to my turn. A running app announces it."""

    def change(row: Row) -> Row:
        if row.request.state is not State.OPEN:
            raise Refused(f"There is nothing to review: {row.request.id} is {row.request.state}.")
        return asked(row, time.time())

    return Question(workspace.rows.update(key, change, announce=True))


def wait(
    workspace: Workspace,
    question: Question,
    timeout: float | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> Reply:
    """Wait for my next round, for as long as the reply `is_wanted`."""
    started, version = time.monotonic(), None
    while True:
        seen, version = version, workspace.database.version
        if seen != version and (reply := question.reply_in(workspace.rows.get(question.row.key))):
            return reply
        left = _TICK if timeout is None else started + timeout - time.monotonic()
        if left <= 0 or not is_wanted():
            return Reply.TIMED_OUT
        time.sleep(min(left, _TICK))
