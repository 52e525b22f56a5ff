"""One file's diff as a flat list of items: lines, gaps, and the cards under their lines."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import NamedTuple

from cockpit.review.model.anchor import Place, Side
from cockpit.review.model.answer import Answer
from cockpit.review.model.conversation import Thread
from cockpit.review.model.diff import SUBMODULE, FileDiff, Hunk, Line, LineKind
from cockpit.review.model.finding import Finding
from cockpit.review.proposals.collection import Group

_AROUND_CARD = 2
_CONTEXT = 3


@dataclass(frozen=True)
class Header:
    pass


@dataclass(frozen=True)
class Fact:
    text: str


@dataclass(frozen=True)
class Gap:
    """Unchanged lines that are not shown, numbered on the new side."""

    first: int
    last: int | None
    """None below the last hunk, until the file has been read."""
    heading: str = ""


class Pair(NamedTuple):
    """A line of code. In a unified diff only `shown` is drawn, and the other marks its words."""

    old: Line | None
    new: Line | None
    hunk: Hunk
    shown: Side | None = None

    def line(self, side: Side) -> Line | None:
        """The line that this row draws on one side."""
        line = self.old if side is Side.OLD else self.new
        is_context = line and line.kind is LineKind.CONTEXT
        return line if is_context or self.shown in (None, side) else None

    @property
    def is_change(self) -> bool:
        return self.old is not self.new


@dataclass(frozen=True)
class Card:
    subject: Finding | Thread | Group
    place: Place
    thread: Thread | None = None
    """The thread that a finding was sent as, or that a proposal came in."""
    answers: tuple[Answer, ...] = ()

    @property
    def is_open(self) -> bool:
        subject = self.subject
        if isinstance(subject, Group):
            return not subject.is_past
        return subject.is_open if isinstance(subject, Finding) else not subject.resolved

    @property
    def name(self) -> str:
        if isinstance(self.subject, Group):
            return self.subject.lead.uid
        return self.subject.uid if isinstance(self.subject, Finding) else self.subject.id


Item = Header | Fact | Gap | Pair | Card
Source = Callable[[], Sequence[str]]
"""Reads the file's new side, which is only done when lines outside the hunks are wanted."""


def is_same(item: Item, other: Item) -> bool:
    """Whether an item of one layout is that of another."""
    if isinstance(item, Pair) and isinstance(other, Pair):
        shown = item.line(Side.NEW) or item.line(Side.OLD)
        return shown in (other.line(Side.OLD), other.line(Side.NEW))
    if isinstance(item, Card) and isinstance(other, Card):
        return item.name == other.name
    return type(item) is type(other) and item == other


def lay_out(
    file: FileDiff,
    cards: Sequence[Card],
    revealed: Collection[int],
    source: Source,
    *,
    side_by_side: bool,
) -> list[Item]:
    by_line: dict[tuple[Side, int | None], list[Card]] = defaultdict(list)
    wanted = set(revealed)
    for card in cards:
        side, first, last = card.place.anchor.side, card.place.anchor.line, card.place.anchor.last
        by_line[side, last].append(card)
        if first and last and not any(hunk.covers(side, last) for hunk in file.hunks):
            above = (hunk for hunk in file.hunks if side is Side.OLD and hunk.old_start <= last)
            shift = sum(hunk.new_count - hunk.old_count for hunk in above)
            wanted.update(range(first + shift - _AROUND_CARD, last + shift + _AROUND_CARD + 1))
    body: list[Item] = []
    for item in _lines_and_gaps(file, wanted, source, side_by_side):
        body.append(item)
        if by_line and isinstance(item, Pair):
            for side in (Side.OLD, Side.NEW):
                if line := item.line(side):
                    body += by_line.pop((side, line.number(side)), ())
    homeless = [card for group in by_line.values() for card in group]  # on the file as a whole
    return [Header(), *map(Fact, file.facts), *homeless, *body]


def _lines_and_gaps(
    file: FileDiff, wanted: set[int], source: Source, side_by_side: bool
) -> Iterator[Item]:
    if file.is_binary or SUBMODULE in (file.old_mode, file.mode):
        return
    new, old = 1, 1
    for hunk in file.hunks:
        yield from _between(new, hunk.new_start - 1, old - new, wanted, source, hunk.heading)
        yield from pairs(hunk, side_by_side=side_by_side)
        new, old = hunk.new_start + hunk.new_count, hunk.old_start + hunk.old_count
    trailing = file.hunks[-1].lines[-_CONTEXT:] if file.hunks else ()
    if any(number >= new for number in wanted) and file.letter != "D":
        yield from _between(new, len(source()), old - new, wanted, source, "")
    elif len(trailing) == _CONTEXT and all(line.kind is LineKind.CONTEXT for line in trailing):
        yield Gap(new, None)


def _between(
    first: int, last: int, shift: int, wanted: set[int], source: Source, heading: str
) -> Iterator[Item]:
    if first <= last and not wanted:
        yield Gap(first, last, heading)
        return
    for shown, group in groupby(range(first, last + 1), key=wanted.__contains__):
        numbers = list(group)
        if shown:
            texts = enumerate(source()[numbers[0] - 1 : numbers[-1]], numbers[0])
            lines = tuple(Line(LineKind.CONTEXT, n + shift, n, text) for n, text in texts)
            hunk = Hunk(numbers[0] + shift, len(lines), numbers[0], len(lines), "", lines)
            yield from (Pair(line, line, hunk) for line in lines)
        else:
            yield Gap(numbers[0], numbers[-1], heading if numbers[-1] == last else "")


def pairs(hunk: Hunk, *, side_by_side: bool) -> Iterable[Pair]:
    for unchanged, group in groupby(hunk.lines, key=lambda line: line.kind is LineKind.CONTEXT):
        lines = list(group)
        if unchanged:
            yield from (Pair(line, line, hunk) for line in lines)
            continue
        removed = [line for line in lines if line.kind is LineKind.REMOVED]
        added = [line for line in lines if line.kind is LineKind.ADDED]
        facing = list(zip_longest(removed, added))
        if side_by_side:
            yield from (Pair(old, new, hunk) for old, new in facing)
        else:
            yield from (Pair(old, new, hunk, Side.OLD) for old, new in facing if old)
            yield from (Pair(old, new, hunk, Side.NEW) for old, new in facing if new)
