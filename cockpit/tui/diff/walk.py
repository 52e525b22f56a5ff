"""Re-review: each open finding beside what changed there, and one key to say if that addresses it."""

import time
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.strip import Strip

from cockpit.actions.code import Code, mark_read
from cockpit.review.anchor import Place, Side
from cockpit.review.diff import FileDiff, Hunk, Kind, Line
from cockpit.review.finding import Finding
from cockpit.review.text import count
from cockpit.tui.bars import Bar, Hints, StatusLine
from cockpit.tui.blocks import BlockList, Spot
from cockpit.tui.cards import finding_card
from cockpit.tui.diff import syntax
from cockpit.tui.diff.layout import pairs
from cockpit.tui.diff.lines import CodePainter
from cockpit.tui.diff.sheet import Sheet
from cockpit.tui.keys import Action, Scope
from cockpit.tui.page import RequestPage
from cockpit.tui.paint import BLANK, BOLD, PLAIN, hanging, indented, line

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit

_NEAR = 3
_SHOWN = 20
_TWO_COLUMNS = 110


class _Step(BlockList):
    def __init__(self, screen: "WalkScreen") -> None:
        super().__init__()
        self.add_class("pane")
        self._walk_screen = screen

    def blocks_in(self, section: int) -> int:
        return 1

    def is_lit(self, spot: Spot) -> bool:
        return False

    def has_bar(self, spot: Spot) -> bool:
        return False

    def draw(self, spot: Spot, width: int) -> list[Strip]:
        screen, palette = self._walk_screen, self.palette
        finding = screen.finding
        place = screen.row.place_of(finding)
        beside = width >= _TWO_COLUMNS
        left = width * 2 // 5 if beside else width
        card = finding_card(finding, place, None, left - 2, palette, time.time())
        code = self._code(screen.sheet, place, width - left if beside else width)
        if not beside:
            return [*card, BLANK, *code]
        rows = zip_longest(card, code, fillvalue=BLANK)
        return [Strip.join([one.adjust_cell_length(left, PLAIN), other]) for one, other in rows]

    def _code(self, sheet: Sheet, place: Place | None, width: int) -> list[Strip]:
        palette, since = self.palette, sheet.span.title
        notices = [
            row
            for text in sheet.span.notices
            for row in hanging(["! "], [(text, palette.warning)], width)
        ]
        if place is None:
            return [
                line([(f"{count(sheet.changed, 'file')} changed {since}.", palette.muted)], width),
                *notices,
            ]
        anchor, index = place.anchor, sheet.index_of(place.anchor.path)
        file = (
            sheet.files[index]
            if index is not None
            else FileDiff(anchor.path, anchor.path, "", "", "", "", b"")
        )
        first, last = anchor.line or 1, anchor.last or 1
        on_lines = anchor.line and anchor.side is Side.NEW and file.letter != "D"
        hunks = [h for h in file.hunks if not on_lines or _touches(h, first, last)]
        touched = not place.drift.certain or not on_lines
        told = (
            f"Changed {'here' if touched else 'nearby'} {since}"
            if hunks
            else f"Nothing changed here {since}"
        )
        if not hunks and file.hunks:
            told += f"; the file did, in {count(len(file.hunks), 'place')}"
        if not hunks and on_lines:
            hunks = [_unchanged(sheet.source(file, Side.NEW), first, last)]
        painter = CodePainter(sheet.highlighter(file), palette, 4)
        rows = [line([(told, palette.accent + BOLD)], width), *notices]
        for hunk in hunks[:3]:
            shown = list(pairs(hunk, split=False))
            here = [
                i
                for i, p in enumerate(shown)
                if (new := p.line(Side.NEW)) and on_lines and first <= (new.new or 0) <= last
            ]
            start = max(here[0] - _SHOWN, 0) if here else 0
            rows.append(BLANK)
            for i, pair in list(enumerate(shown))[start : start + 2 * _SHOWN]:
                rows += indented(
                    [("▶" if i in here else " ", palette.warning)], painter.unified(pair, width - 1)
                )
        return rows


def _touches(hunk: Hunk, first: int, last: int) -> bool:
    return hunk.new_start - _NEAR <= last and first <= hunk.new_start + hunk.new_count + _NEAR


def _unchanged(source: Sequence[str], first: int, last: int) -> Hunk:
    start = max(first - 2 * _NEAR, 1)
    texts = source[start - 1 : last + 2 * _NEAR]
    lines = tuple(Line(Kind.CONTEXT, None, n, text) for n, text in enumerate(texts, start))
    return Hunk(start, 0, start, len(lines), "", lines)


class WalkScreen(RequestPage):
    def __init__(self, sheet: Sheet) -> None:
        super().__init__()
        self.sheet = sheet
        self.code: Code = sheet.code
        self.current = sheet.code.row
        self._uids = [finding.uid for finding in self.row.still_open]
        self._index = 0
        self._title = Bar(self._draw_title, "top")
        self._step = _Step(self)

    @classmethod
    async def open(cls, app: "Cockpit", code: Code) -> None:
        def read() -> Sheet:
            mark_read(app.workspace, code)
            sheet = Sheet(code, code.since_review())
            if not sheet.is_whole:
                sheet.take(code.patches(sheet.span))
            places = filter(None, map(code.row.place_of, code.row.findings))
            for language in filter(
                None, {syntax.language_of(place.anchor.path) for place in places}
            ):
                syntax.load(language)
            return sheet

        await app.push_screen(cls(await app.work("Comparing", read)))

    def compose(self) -> ComposeResult:
        yield self._title
        yield self._step
        yield StatusLine()
        yield Hints()

    def on_mount(self) -> None:
        self._step.styles.height = "1fr"
        self.set_focus(self._step)

    def on_screen_resume(self) -> None:
        self.cockpit.show_hints()

    def _draw_title(self, width: int) -> Strip:
        palette, request = self.cockpit.palette, self.row.request
        progress = f" re-review {self._index + 1} of {len(self._uids)} "
        title = [(f" {request.id} ", palette.accent + BOLD), (request.title, BOLD)]
        return line(title, width, [(progress, palette.warning + BOLD)])

    @property
    def scopes(self) -> list[Scope]:
        return self.scopes_around(Scope.WALK)

    @property
    def at_cursor(self) -> Finding:
        uid = self._uids[self._index]
        return next(f for f in (*self.row.findings, *self.code.row.findings) if f.uid == uid)

    def offers(self, action: Action) -> bool:
        return action.id not in ("walk", "skip", "history") and super().offers(action)

    def reload(self) -> None:
        self.current = self.cockpit.workspace.rows.get(self.code.row.key)
        self._step.redraw()
        self._title.refresh()

    def _show(self, index: int) -> None:
        self._index = index
        self.reload()
        self._step.go_to((0, 0), top=True)

    async def triaged(self) -> None:
        await self.do_not_addressed()

    async def do_not_addressed(self) -> None:
        if self._index + 1 < len(self._uids):
            self._show(self._index + 1)
            return
        app = self.cockpit
        closed = sum(not f.is_open for f in self.row.findings if f.uid in self._uids)
        await self.do_back()
        app.reload()
        keys = f"{app.keymap.label('diff')} reads the diff, {app.keymap.label('write')} writes the round"
        app.tell(f"{closed} closed, {len(self._uids) - closed} still open. {keys}.")

    def do_step_back(self) -> None:
        self._show(max(self._index - 1, 0))
