"""The preview of a review: exactly what will be posted."""

from collections.abc import Iterable
from dataclasses import replace

from textual.strip import Strip
from textual.widget import Widget

from cockpit.actions.publish.send import OutgoingReview
from cockpit.review.model.request import Stance
from cockpit.review.model.round import Verdict, earned_verdict
from cockpit.text import short
from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Choice, Labelled, Reader, Tick
from cockpit.tui.publish.previews import letter_lines


class SendPreview(Dialog[OutgoingReview]):
    DEFAULT_CLASSES = "tall"
    DEFAULT_CSS = "SendPreview Reader { height: 1fr; background: $background; }"

    def __init__(self, letter: OutgoingReview) -> None:
        super().__init__(f"Send to {letter.row.request.id}, on {short(letter.round.commit)}")
        self._letter = letter
        can_approve = earned_verdict(letter.round.findings) is Verdict.APPROVE
        stances = [
            (s, s.replace("-", " "))
            for s in Stance
            if can_approve or s is not Stance.APPROVE or s is letter.stance
        ]
        self._stance = Choice(stances, letter.stance, self._changed)
        self._picks = {
            f.id: Tick(f"{f.id} {f.grade}: {f.title}", False, self._changed)
            for f in letter.teammates_findings
        }
        self._reader = Reader(self._draw)

    def body(self) -> Iterable[Widget]:
        yield self._reader
        yield Labelled("Post as", self._stance)
        for tick in self._picks.values():
            yield Labelled("Teammate's", tick)

    def hints(self) -> list[tuple[str, str]]:
        deed = "publish the pending review, then post" if self._letter.pending else "post"
        scroll = self._reader.scroll_hint
        return [("accept", deed), ("next_field", "next"), *scroll, ("cancel", "cancel")]

    def _changed(self) -> None:
        picked = frozenset(id for id, tick in self._picks.items() if tick.value)
        self._letter = replace(self._letter, stance=self._stance.value, picked=picked)
        self._reader.redraw()

    def _draw(self, width: int) -> list[Strip]:
        return letter_lines(self._letter, width, self.cockpit.palette)

    def do_accept(self) -> None:
        self.close(self._letter)
