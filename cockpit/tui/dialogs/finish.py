"""The finishing screen: verdict, summary, a preview of the note, and what else to do with it."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace

from textual.strip import Strip
from textual.widget import Widget

from cockpit.actions import triage
from cockpit.actions.record import Plan
from cockpit.review.errors import CockpitError
from cockpit.review.note_writer import write_note
from cockpit.review.recording import own_summary, usual_verdict
from cockpit.review.round import Verdict, settle_verdict
from cockpit.review.row import Row
from cockpit.review.text import decode, short
from cockpit.store.writer import writing_as
from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Choice, Labelled, Reader, Tick
from cockpit.tui.dialogs.text_field import TextField
from cockpit.tui.paint import hanging, wrapped

_PREVIEW_LINES = 400


@dataclass(frozen=True)
class Finish:
    push: bool
    send: bool


@dataclass(frozen=True)
class Offer:
    """A tick, and whether it starts ticked."""

    label: str
    ticked: bool


class FinishForm(Dialog[Finish]):
    DEFAULT_CLASSES = "tall"
    DEFAULT_CSS = """
    FinishForm TextField { max-height: 6; }
    FinishForm .preview { height: 1fr; margin-top: 1; background: $background; }
    """

    def __init__(
        self,
        row: Row,
        plan: Plan,
        record: Callable[[], Awaitable[None]],
        *,
        amends: bool,
        push: Offer | None,
        send: Offer | None,
    ) -> None:
        undecided = replace(row, draft=replace(row.draft, verdict=None))
        self._deed = "amend" if amends else "record"
        number = plan.round(undecided).number
        super().__init__(
            f"{self._deed.capitalize()} round {number} of {row.request.id} on {short(row.read_head)}"
        )
        self._row, self._plan, self._record = row, plan, record
        self._notices = [
            *plan.notices,
            *(["My round is on this head already. This amends it."] if amends else []),
        ]
        self._problem = ""
        verdicts = [(Verdict.APPROVE, "approve"), (Verdict.REQUEST_CHANGES, "request changes")]
        verdict = row.draft.verdict or usual_verdict(row, plan.reviewer)
        self._verdict = Choice(verdicts, verdict, self._changed)
        summary = row.draft.summary or own_summary(row, plan.reviewer)
        self._summary = TextField(
            summary, "What the author should know, in markdown", enter_confirms=True
        )
        self._push = push and Tick(push.label, push.ticked)
        self._send = send and Tick(send.label, send.ticked)
        self._warnings = Reader(self._draw_warnings, scrolls=False)
        self._preview = Reader(self._draw_preview).add_class("preview")

    def body(self) -> Iterable[Widget]:
        yield Labelled("Summary", self._summary)
        yield Labelled("Verdict", self._verdict)
        if self._push:
            yield Labelled("Push", self._push)
        if self._send:
            yield Labelled("Send", self._send)
        yield self._warnings
        yield self._preview

    def hints(self) -> list[tuple[str, str]]:
        writing = [("new_line", "new line"), ("compose", "editor")]
        own = writing if self.focused is self._summary else [("toggle", "change")]
        return [("accept", self._deed), ("next_field", "next"), *own, ("cancel", "close")]

    def _draw_warnings(self, width: int) -> list[Strip]:
        palette = self.cockpit.palette
        told = [
            *((text, palette.warning) for text in self._notices),
            (self._problem, palette.danger),
        ]
        return [
            row
            for text, style in told
            if text
            for row in hanging([("! ", style)], [(text, style)], width)
        ]

    def _draw_preview(self, width: int) -> list[Strip]:
        palette = self.cockpit.palette
        try:
            round = self._plan.round(self._row)
        except CockpitError:
            round = self._plan.round(
                replace(self._row, draft=replace(self._row.draft, verdict=None))
            )
        header, _, body = decode(write_note(round)).partition("\n\n")
        rows = []
        for text in header.split("\n")[:_PREVIEW_LINES]:
            key, colon, value = text.partition(":")
            rows += wrapped([(key + colon, palette.muted), value], width)
        return rows + wrapped(["\n" + "\n".join(body.split("\n")[:_PREVIEW_LINES])], width)

    def _changed(self) -> bool:
        """Save the form into the draft. False if it cannot be recorded as it stands."""
        workspace, key, wanted = self.cockpit.workspace, self._row.key, self._verdict.value
        self._problem = ""
        try:
            reviewer, summary = self._plan.reviewer, self._summary.text
            self._row = triage.conclude(workspace, key, reviewer, wanted, summary)
            settle_verdict(self._row.findings, wanted)
        except CockpitError as error:
            self._problem = str(error)
        self._warnings.update()
        self._preview.redraw()
        return not self._problem

    def on_text_area_changed(self) -> None:
        if not self.answer.done() and not self.cockpit.jobs.holding:
            with writing_as("tui", "typing"):
                self._changed()

    def do_cancel(self) -> None:
        self._changed()
        self.close(None)

    async def do_accept(self) -> None:
        if not self._changed():
            return
        try:
            await self._record()
        except CockpitError as error:
            self._problem = str(error)
            self._warnings.update()
            return
        self.close(Finish(*(bool(tick and tick.value) for tick in (self._push, self._send))))

    do_save = do_accept
