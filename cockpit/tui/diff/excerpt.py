"""The few lines of a comparison that a finding or a proposal is about."""

from textual.strip import Strip

from cockpit.review.model.anchor import Anchor, Side
from cockpit.review.model.diff import Hunk, Line, LineKind
from cockpit.tui.diff.layout import pairs
from cockpit.tui.diff.lines import CodePainter
from cockpit.tui.diff.sheet import Sheet, untouched
from cockpit.tui.shell.theme import Palette
from cockpit.tui.widgets.paint import indented

_NEAR = 3
_DIGITS = 4


class Excerpt:
    def __init__(self, sheet: Sheet, anchor: Anchor) -> None:
        index = sheet.index_of(anchor.path)
        self.file = untouched(anchor.path) if index is None else sheet.files[index]
        self._sheet, self._anchor = sheet, anchor
        self._first, self._last = anchor.line or 1, anchor.last or 1
        self.on_lines = bool(anchor.line and anchor.side is Side.NEW and self.file.letter != "D")
        self.changes = [h for h in self.file.hunks if not self.on_lines or self._is_near(h)]
        """The hunks at or near the anchor; for a whole file, all of them."""

    def _is_near(self, hunk: Hunk) -> bool:
        end = hunk.new_start + hunk.new_count
        return hunk.new_start - _NEAR <= self._last and self._first <= end + _NEAR

    def as_it_is(self) -> Hunk:
        """The anchor's lines with some around them, whether or not they changed."""
        start = max(self._first - 2 * _NEAR, 1)
        texts = self._sheet.source(self.file, Side.NEW)[start - 1 : self._last + 2 * _NEAR]
        lines = tuple(Line(LineKind.CONTEXT, None, n, text) for n, text in enumerate(texts, start))
        return Hunk(start, 0, start, len(lines), "", lines)

    def hunk_with_anchor(self) -> Hunk | None:
        side = self._anchor.side
        covering = (h for h in self.file.hunks if h.covers(side, self._first))
        if not self._anchor.line:
            return next(iter(self.file.hunks), None)
        return next(covering, self.as_it_is() if self.on_lines else None)

    def lines(self, hunk: Hunk, width: int, palette: Palette, above: int, most: int) -> list[Strip]:
        """At most `most` lines of a hunk, from `above` lines before the anchor, which is marked."""
        painter = CodePainter(self._sheet.highlighter(self.file), palette, _DIGITS)
        shown, side = list(pairs(hunk, side_by_side=False)), self._anchor.side
        numbers = [(line.number(side) or 0) if (line := p.line(side)) else 0 for p in shown]
        marked = range(self._first, self._last + 1) if self._anchor.line else ()
        here = {index for index, number in enumerate(numbers) if number in marked}
        start = max(min(here, default=0) - above, 0)
        rows = []
        for index, pair in enumerate(shown[start : start + most], start):
            mark = "▶" if index in here else " ", palette.warning
            rows += indented([mark], painter.unified(pair, width - 1))
        return rows
