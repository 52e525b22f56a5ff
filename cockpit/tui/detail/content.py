"""What the detail pane shows of a row, in order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.strip import Strip

from cockpit.review.conversation import Conversation
from cockpit.review.finding import Finding, describe_open
from cockpit.review.history import Entry
from cockpit.review.pile import Pile
from cockpit.review.row import Row
from cockpit.review.text import count
from cockpit.review.threads import Threads
from cockpit.tui.cards import finding_card, prose
from cockpit.tui.detail.block import GAP, Block, Pen
from cockpit.tui.detail.header import header
from cockpit.tui.detail.past import HISTORY, history_card, round_card
from cockpit.tui.inbox.lines import letter_part, size_parts
from cockpit.tui.paint import line, wrapped

if TYPE_CHECKING:
    from cockpit.review.diff import FileDiff

_CLOSED, _FILES = "closed proposals", "files"
_MOST_CLOSED = 3
_MOST_FILES = 8
_MOST_PLAIN = 1200


class Detail(NamedTuple):
    pen: Pen
    row: Row
    history: Callable[[], Sequence[Entry]]
    conversation: Conversation = Conversation()
    conversation_fault: str = ""
    pile: Pile = Pile()
    files: Sequence["FileDiff"] = ()
    """Empty until the diff has been read ahead."""
    plain: bool = False
    """Leaves markdown as it is, for the first frame."""

    def blocks(self) -> Iterator[Block]:
        pen, row = self.pen, self.row
        threads = Threads(self.conversation, row, self.pile)
        yield Block(partial(header, row, self.conversation, pen.palette), "header")
        if row.request.description.strip():
            yield from self._description(row.request.description)
        if row.run:
            from cockpit.tui.detail.agent import run_lines

            yield pen.heading("Agent review")
            yield Block(partial(run_lines, row.run, row.request.head, palette=pen.palette), "run")
        yield from self._findings(threads)
        if row.draft.summary:
            yield pen.heading("My summary", "not recorded yet")
            yield Block(partial(self._prose, row.draft.summary), "summary")
        if not self.plain:
            yield from self._later(threads)
        if row.rounds:
            yield pen.heading("Rounds")
        for round in reversed(row.rounds):
            yield Block(partial(round_card, pen, round), round.commit, folds=True)
        yield GAP
        yield Block(partial(history_card, pen, self.history), HISTORY, folds=True)

    def _later(self, threads: Threads) -> Iterator[Block]:
        """The sections that the first frame is drawn without."""
        from cockpit.tui.detail.others import proposals, talk

        pen = self.pen
        yield from proposals(pen, self.row, self.pile, threads)
        if self.files:
            yield pen.heading("Files")
            yield Block(self._files, _FILES, folds=len(self.files) > _MOST_FILES)
        said = list(talk(pen, self.conversation, self.pile, threads.others))
        if self.conversation_fault:
            told = f"{'This is as last stored' if said else 'Not read'}. {self.conversation_fault}"
            said.insert(0, Block(partial(wrapped, [(told, pen.palette.danger)])))
        if said:
            yield from (pen.heading("Conversation"), *said)

    def _description(self, text: str) -> Iterator[Block]:
        if self.plain:
            parts = [text]
        else:
            from cockpit.tui.markdown import passages

            parts = passages(text)
        for number, part in enumerate(parts):
            yield from (GAP, Block(partial(self._prose, part), f"description {number}"))

    def _prose(self, text: str, width: int) -> list[Strip]:
        if self.plain:
            return wrapped([text[:_MOST_PLAIN]], width)
        return prose(text, width, self.pen.palette)

    def _files(self, width: int) -> list[Strip]:
        palette = self.pen.palette
        shown = self.files if _FILES in self.pen.unfolded else self.files[:_MOST_FILES]
        rows = [
            line(
                [letter_part(f.letter, palette), " ", f.path],
                width,
                size_parts(f.size if f.patch else None, palette),
            )
            for f in shown
        ]
        more = len(self.files) - len(shown)
        return rows + [line([(f"▸ {more:,} more", palette.muted)], width)] * bool(more)

    def _findings(self, threads: Threads) -> Iterator[Block]:
        """Dismissed proposals can run to hundreds, so they fold away."""
        pen, findings = self.pen, [*self.row.findings, *self.row.remarks]
        closed = [f for f in findings if f.source and not f.is_open]
        if findings:
            yield pen.heading("Findings", describe_open(self.row.findings))
        if len(closed) <= _MOST_CLOSED:
            yield from self._cards(findings, threads)
            return
        if others := [f for f in findings if f.is_open or not f.source]:
            yield from (*self._cards(others, threads), GAP)
        yield pen.fold(_CLOSED, f"{count(len(closed), 'proposal')} closed")
        yield from self._cards(closed if _CLOSED in pen.unfolded else (), threads)

    def _cards(self, findings: Sequence[Finding], threads: Threads) -> Iterator[Block]:
        for index, finding in enumerate(findings):
            if index and (finding.is_open or findings[index - 1].is_open):
                yield GAP
            thread = threads.of_finding(finding)
            card = partial(finding_card, finding, self.row.place_of(finding), thread)
            yield Block(partial(card, palette=self.pen.palette), finding.uid, finding, thread)
