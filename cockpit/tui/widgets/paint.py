"""Laying text out as strips. Nothing here parses markup, and every control becomes a visible mark."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

from cockpit.text import UNSAFE, visible, visible_line
from cockpit.tui.shell.theme import Palette

T = TypeVar("T")
Part = str | tuple[str, Style]
Parts = Sequence[Part]

PLAIN = Style()
BOLD = Style(bold=True)
BLANK = Strip([])
CONSOLE = Console(color_system="truecolor", force_terminal=True, legacy_windows=False)
"""Only for laying text out. Nothing is printed to it."""


def _pair(part: Part) -> tuple[str, Style]:
    return (part, PLAIN) if isinstance(part, str) else part


def strip(parts: Iterable[Part]) -> Strip:
    return Strip([Segment(visible_line(text), style) for text, style in map(_pair, parts) if text])


def clipped(whole: Strip, width: int) -> Strip:
    if whole.cell_length <= width:
        return whole
    kept = whole.crop(0, max(width - 1, 0))
    style = next((segment.style for segment in reversed(list(kept))), PLAIN)
    return Strip([*kept, Segment("…", style)]) if width > 0 else BLANK


def line(left: Parts, width: int, right: Parts = ()) -> Strip:
    """One line of exactly `width` cells. The right part gives way only past half of it."""
    start, end = strip(left), strip(right)
    end = clipped(end, max(width // 2, width - start.cell_length - 1))
    room = max(width - end.cell_length, 0)
    start = clipped(start, room - bool(right))
    return Strip.join([start.adjust_cell_length(room, PLAIN), end])


def rule(title: str, aside: str, width: int, palette: Palette) -> Strip:
    """A heading, with a line drawn on to the edge."""
    words: Parts = [(f"{title} ", palette.accent + BOLD), (aside and f"{aside} ", palette.muted)]
    return line([*words, ("─" * (width - strip(words).cell_length), palette.border)], width)


def wrapped(parts: Parts, width: int) -> list[Strip]:
    text = Text.assemble(*((visible(text), style) for text, style in map(_pair, parts)))
    rows = text.wrap(CONSOLE, max(width, 2), overflow="fold", tab_size=4)
    return [from_rich(row.render(CONSOLE)) for row in rows]


def from_rich(row: Iterable[Segment]) -> Strip:
    """A line that Rich laid out. An entity such as &#x202e; may have become a control there."""
    return strip((segment.text, segment.style or PLAIN) for segment in row)


def hanging(lead: Parts, parts: Parts, width: int) -> list[Strip]:
    """Wrapped text whose later lines start under its first."""
    first = strip(lead)
    rows = wrapped(parts, width - first.cell_length)
    gap = strip([" " * first.cell_length])
    return [Strip.join([gap if index else first, row]) for index, row in enumerate(rows)]


def indented(lead: Parts, rows: Iterable[Strip]) -> list[Strip]:
    margin = strip(lead)
    return [Strip.join([margin, row]) for row in rows]


def joined(groups: Iterable[Parts], separator: Part) -> list[Part]:
    parts: list[Part] = []
    for group in filter(None, groups):
        parts += [separator, *group] if parts else group
    return parts


def flowed(facts: Iterable[Parts], width: int, palette: Palette) -> list[Strip]:
    """Facts with dots between them. A line breaks between two, or inside one that is too long."""
    dot, rows = strip([(" · ", palette.muted)]), list[Strip]()
    for fact in filter(None, facts):
        whole = strip(fact)
        if rows and rows[-1].cell_length + dot.cell_length + whole.cell_length <= width:
            rows[-1] = Strip.join([rows[-1], dot, whole])
        else:
            rows += [whole] if whole.cell_length <= width else wrapped(fact, width)
    return rows


def cell_at(x: int, cells: Iterable[tuple[T, Strip]]) -> T | None:
    """The value of the cell that a click hit, of cells that are drawn side by side."""
    for value, cell in cells:
        if 0 <= x < cell.cell_length:
            return value
        x -= cell.cell_length
    return None


def filled(row: Strip, width: int, ground: Style) -> Strip:
    """Pad a strip to `width` on a ground, keeping any ground of its own."""
    return row.adjust_cell_length(width, PLAIN).apply_style(ground)


@lru_cache(maxsize=2048)
def _over(style: Style | None, top: Style) -> Style:
    return style + top if style else top


def tinted(row: Strip, ground: Style) -> Strip:
    """A strip on a ground that covers any of its own."""
    return Strip([Segment(s.text, _over(s.style, ground)) for s in row], row.cell_length)


class ControlFilter(LineFilter):
    """The backstop: whatever widget drew it, no control character reaches the terminal."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        if not UNSAFE.search("".join([segment.text for segment in segments])):
            return segments
        return [Segment(UNSAFE.sub(_blot, s.text), s.style, s.control) for s in segments]


def _blot(match: re.Match[str]) -> str:
    return "�" * cell_len(match[0])  # the same width, since layout is already done


def notice_lines(texts: Iterable[str], style: Style, width: int) -> list[Strip]:
    return [
        row for text in texts if text for row in hanging([("! ", style)], [(text, style)], width)
    ]


def empty_lines(notice: Parts, width: int) -> list[Strip]:
    return [BLANK, *indented(["  "], wrapped(notice, width - 4))]
