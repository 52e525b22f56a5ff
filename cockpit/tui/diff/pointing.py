"""Turning the rows that I point at in a diff into their anchor."""

from collections.abc import Sequence

from cockpit.review.model.anchor import Anchor, Side
from cockpit.review.model.diff import FileDiff
from cockpit.tui.diff.layout import Pair
from cockpit.tui.diff.sheet import Sheet


def side_of(pair: Pair, wanted: Side) -> Side:
    """The wanted side, unless the row has no line there."""
    return wanted if pair.line(wanted) else Side.OLD if wanted is Side.NEW else Side.NEW


def file_anchor(sheet: Sheet, file: FileDiff) -> Anchor:
    if file.letter == "D":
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
