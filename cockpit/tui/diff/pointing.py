"""Turning the rows that I point at in a diff into their anchor."""

import re
from collections.abc import Sequence

from textual.strip import Strip

from cockpit.review.model.anchor import Anchor, Side
from cockpit.review.model.diff import FileDiff
from cockpit.text import WORD
from cockpit.tui.diff.kinds import Pair
from cockpit.tui.diff.sheet import Sheet


def word_at(text: str, rows: Sequence[Strip], row: int, x: int) -> re.Match[str] | None:
    """The word of a line's text under a cell of its rows, which have a gutter and may wrap."""
    at = len(rows[row].crop(0, max(x, 0)).text)
    drawn = next((it for it in WORD.finditer(rows[row].text) if it.start() <= at < it.end()), None)
    if drawn is None:
        return None
    before = " ".join([*(it.text for it in rows[:row]), rows[row].text[: drawn.start()]])
    same = [it for it in WORD.finditer(text.removeprefix("\ufeff")) if it[0] == drawn[0]]
    return next(iter(same[WORD.findall(before).count(drawn[0]) :]), None)


def side_of(pair: Pair, wanted: Side) -> Side:
    """The wanted side, unless the row has no line there."""
    return wanted if pair.line(wanted) else Side.OLD if wanted is Side.NEW else Side.NEW


def file_anchor(sheet: Sheet, file: FileDiff) -> Anchor:
    if file.letter == "D" or sheet.side is Side.OLD:
        return Anchor(sheet.span.old, file.path, side=Side.OLD)
    return Anchor(sheet.span.new, file.path)


def lines_anchor(
    sheet: Sheet, file: FileDiff, pairs: Sequence[Pair], wanted: Side
) -> tuple[Anchor, list[str]]:
    """The anchor of some rows, and their text. Rows of both sides stand for the new one."""
    changes = [pair for pair in pairs if pair.is_change] or pairs[:1]
    side = Side.NEW if any(side_of(pair, wanted) is Side.NEW for pair in changes) else Side.OLD
    lines = [line for pair in pairs if (line := pair.line(side))]
    first, last = lines[0].number(side) or 1, lines[-1].number(side) or 1
    texts = [line.text for line in lines]
    if len(lines) != last - first + 1:  # the range crosses a gap
        texts = sheet.source(file, side)[first - 1 : last]
    anchor = Anchor(*sheet.version(file, side), first, last if last > first else None, side)
    return anchor, [text.removesuffix("\r") for text in texts]
