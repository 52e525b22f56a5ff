"""Drawing what a diff holds besides code: a file's header, a fact, a gap and a card."""

from textual.strip import Strip

from cockpit.review.model.diff import FileDiff
from cockpit.review.model.finding import Finding
from cockpit.review.proposals.collection import Group
from cockpit.text import count
from cockpit.tui.diff.layout import Card, Fact, Gap, Header
from cockpit.tui.diff.sheet import Sheet
from cockpit.tui.shell.theme import Palette
from cockpit.tui.widgets.cards import finding_card, thread_card
from cockpit.tui.widgets.paint import BOLD, Parts, filled, indented, line
from cockpit.tui.widgets.parts import size_parts
from cockpit.tui.widgets.proposal_cards import group_heading


def item_lines(
    item: Header | Fact | Gap | Card, sheet: Sheet, file: FileDiff, width: int, palette: Palette
) -> list[Strip]:
    match item:
        case Header():
            return [filled(_header(sheet, file, width, palette), width, palette.surface)]
        case Fact(text):
            return [line([(f"  {text}", palette.warning)], width)]
        case Gap(first, last, heading):
            told = "more below" if last is None else count(last - first + 1, "unchanged line")
            return [
                line([(f"  ⋯ {told}", palette.muted), (f"  {heading}", palette.comment)], width)
            ]
    return _card(item, width, palette)


def _header(sheet: Sheet, file: FileDiff, width: int, palette: Palette) -> Strip:
    facts: Parts = [
        ("✓ reviewed  " if file.path in sheet.reviewed else "", palette.good),
        ("generated  " if file.is_generated else "", palette.muted),
        *(size_parts(file.size, palette) if file.patch else ()),
        " ",
    ]
    arrow = "▸ " if sheet.is_folded(file) else "▾ "
    return line([(arrow, palette.muted), (file.path, palette.accent + BOLD)], width, facts)


def _card(card: Card, width: int, palette: Palette) -> list[Strip]:
    subject = card.subject
    indent = 6 if width > 50 else 0
    inner = min(width - indent - 3, 110)
    if isinstance(subject, Finding):
        rows = finding_card(subject, card.place, card.thread, inner, palette, card.answers)
        color = palette.severity(subject.severity) if subject.is_open else palette.muted
    elif isinstance(subject, Group):
        rows = group_heading(subject, card.place, inner, palette)
        color = palette.border
    else:
        rows = thread_card(subject, inner, palette, with_code=not card.place.drift.certain)
        color = palette.accent
    edged = (filled(row, inner + 3, palette.surface) for row in indented([("┃ ", color)], rows))
    return indented([" " * indent], edged)
