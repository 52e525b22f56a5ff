"""The preview of a review: exactly what will be posted."""

from collections.abc import Iterable
from dataclasses import replace

from textual.strip import Strip
from textual.widget import Widget

from cockpit.actions.send import Letter
from cockpit.review.anchor import Side
from cockpit.review.request import Stance
from cockpit.review.round import Verdict, earned_verdict
from cockpit.review.text import count, short
from cockpit.review.threads import without_markers
from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Choice, Labelled, Reader, Tick
from cockpit.tui.paint import BLANK, BOLD, hanging, indented, line, wrapped


class SendPreview(Dialog[Letter]):
    DEFAULT_CLASSES = "tall"
    DEFAULT_CSS = "SendPreview Reader { height: 1fr; background: $background; }"

    def __init__(self, letter: Letter) -> None:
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
        palette, review, pending = self.cockpit.palette, self._letter.review, self._letter.pending
        notices = list(review.notices)
        if review.already_there:
            notices.append("The forge has this review already, so nothing will be posted.")
        if pending:
            notices.append(
                f"I have a pending review there, with {count(len(pending.comments), 'comment')}. It is published first."
            )
        rows = [
            row
            for text in notices
            for row in hanging([("! ", palette.warning)], [(text, palette.warning)], width)
        ]
        waiting = (pending.body, *pending.comments) if pending else ()
        parts = [("Pending", text) for text in waiting if text]
        parts.append((f"Review: {review.stance.replace('-', ' ')}", review.body))
        parts += [
            (f"{i.anchor}{' (deleted)' * (i.anchor.side is Side.OLD)}", i.body)
            for i in review.inline
        ]
        for heading, text in parts:
            rows += ([BLANK] if rows else []) + [line([(heading, palette.accent + BOLD)], width)]
            rows += indented(["  "], wrapped([without_markers(text)], width - 2))
        return rows

    def do_accept(self) -> None:
        self.close(self._letter)
