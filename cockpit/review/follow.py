"""Following an anchor from one commit to another, given the diff between them.

The diff must ignore whitespace and carry `CONTEXT` lines of context. A line that it leaves alone
is certain. A line that it removes is looked for among the lines that it adds, in any file, and
counts as found only when enough of its surroundings came along. A wrong line is the worst result.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from cockpit.review.anchor import Anchor, Drift, Place
from cockpit.review.diff import FileDiff, Hunk, Kind, Line

CONTEXT = 3
_REACH = 12
"""How many neighbours on each side can vouch for a moved line."""
_EVIDENCE = 20
"""Letters and digits that must match for a move within a file: git blame's own threshold."""
_EVIDENCE_ELSEWHERE = 40
_SIMILAR = 0.5


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _weight(text: str) -> int:
    return sum(map(str.isalnum, text))


@dataclass(frozen=True)
class _Spot:
    """A line among its neighbours on one side of a hunk."""

    path: str
    number: int
    texts: Sequence[str]
    index: int

    def shared_with(self, other: "_Spot") -> int:
        """The weight of the unbroken run of equal lines around the two spots."""
        total = _weight(self.texts[self.index])
        for step in (-1, 1):
            for distance in range(1, _REACH + 1):
                mine, theirs = self.index + step * distance, other.index + step * distance
                if not (0 <= mine < len(self.texts) and 0 <= theirs < len(other.texts)):
                    break
                if self.texts[mine] != other.texts[theirs]:
                    break
                total += _weight(self.texts[mine])
        return total


class Follower:
    """Follows any number of anchors through one diff."""

    def __init__(self, files: Sequence[FileDiff], commit: str) -> None:
        self._files = {file.old_path: file for file in files if file.letter != "A"}
        self._all = files
        self._commit = commit

    def follow(self, anchor: Anchor) -> Place:
        file = self._files.get(anchor.path)
        there = replace(anchor, commit=self._commit)
        if file is None:
            return Place(there)
        if anchor.line is None:
            renamed = Drift.MOVED if file.letter == "R" else Drift.SAME
            return Place(
                replace(there, path=file.path), Drift.GONE if file.letter == "D" else renamed
            )
        if file.is_binary:
            return Place(there, Drift.GONE if file.letter == "D" else Drift.CHANGED)
        numbers = range(anchor.line, (anchor.end or anchor.line) + 1)
        places = [self._follow_line(file, there, number) for number in numbers[:500]]
        place = places[0] if len(places) == 1 else _as_range(places)
        if place.drift.certain:
            return replace(place, drift=Drift.SAME if place.anchor == there else Drift.MOVED)
        return place

    def _follow_line(self, file: FileDiff, anchor: Anchor, number: int) -> Place:
        def at(path: str, line: int) -> Anchor:
            return replace(anchor, path=path, line=line, end=None)

        shift = 0
        for hunk in file.hunks:
            if number < hunk.old_start:
                break
            if number < hunk.old_start + hunk.old_count:
                line = next(line for line in hunk.lines if line.old == number)
                if line.new is not None:
                    return Place(at(file.path, line.new), Drift.MOVED)
                if spot := self._moved_to(file, line):
                    return Place(at(spot.path, spot.number), Drift.MOVED)
                nearest, drift = _nearest(hunk, line)
                where = number if file.letter == "D" else nearest
                return Place(at(file.path, where), drift, line.text.rstrip("\r"))
            shift += hunk.new_count - hunk.old_count
        return Place(at(file.path, number + shift), Drift.MOVED)

    def _moved_to(self, file: FileDiff, line: Line) -> _Spot | None:
        text = _squeezed(line.text)
        candidates = self._added.get(text)
        if not candidates:
            return None
        rivals = self._removed[text]
        here = next(s for s in rivals if (s.path, s.number) == (file.path, line.old))
        ranked = sorted(
            ((here.shared_with(spot), spot.path == file.path, spot) for spot in candidates),
            key=lambda item: item[:2],
            reverse=True,
        )
        evidence, same_file, best = ranked[0]
        if len(ranked) > 1 and ranked[1][:2] == (evidence, same_file):
            return None
        if evidence < (_EVIDENCE if same_file else _EVIDENCE_ELSEWHERE):
            return None
        # Where two removed lines could each be that added line, only the better claim holds.
        if any(r is not here and r.shared_with(best) >= evidence for r in rivals):
            return None
        return best

    @cached_property
    def _added(self) -> dict[str, list[_Spot]]:
        return self._spots(Kind.ADDED)

    @cached_property
    def _removed(self) -> dict[str, list[_Spot]]:
        return self._spots(Kind.REMOVED)

    def _spots(self, kind: Kind) -> dict[str, list[_Spot]]:
        spots = defaultdict(list)
        for file in self._all:
            for hunk in file.hunks:
                side = [line for line in hunk.lines if line.kind in (kind, Kind.CONTEXT)]
                texts = [_squeezed(line.text) for line in side]
                for index, line in enumerate(side):
                    if line.kind is kind:
                        number = line.new or line.old or 0
                        spots[texts[index]].append(_Spot(file.path, number, texts, index))
        return spots


def _nearest(hunk: Hunk, line: Line) -> tuple[int, Drift]:
    """The line that took this one's place; with none, the line just above the gap."""
    start = end = hunk.lines.index(line)
    while start > 0 and hunk.lines[start - 1].kind is not Kind.CONTEXT:
        start -= 1
    while end < len(hunk.lines) and hunk.lines[end].kind is not Kind.CONTEXT:
        end += 1
    added = [other for other in hunk.lines[start:end] if other.kind is Kind.ADDED]
    if not added:
        above = hunk.lines[start - 1].new if start else None
        return above or hunk.new_start, Drift.GONE
    offset = min((line.old or 0) - (hunk.lines[start].old or 0), len(added) - 1)
    matcher = SequenceMatcher(b=line.text.strip()[:300], autojunk=False)

    def likeness(other: Line) -> float:
        matcher.set_seq1(other.text.strip()[:300])
        return matcher.ratio() if matcher.quick_ratio() >= _SIMILAR else 0

    best = max(added[max(0, offset - 100) : offset + 100], key=likeness)
    chosen = best if likeness(best) >= _SIMILAR else added[offset]
    return chosen.new or 1, Drift.CHANGED


def _as_range(places: Sequence[Place]) -> Place:
    """A range is certain only when every line of it is, and they are still in one piece."""
    first = next((p for p in places if p.drift.certain), places[0]).anchor
    lines = [p.anchor.line or 1 for p in places if p.anchor.path == first.path]
    old_text = "\n".join(place.old_text for place in places if not place.drift.certain)
    start = first.line or 1
    if all(p.drift.certain for p in places) and lines == list(range(start, start + len(places))):
        return Place(replace(first, end=lines[-1]), Drift.MOVED)
    if all(place.drift is Drift.GONE for place in places):
        return Place(first, Drift.GONE, old_text)
    near = [line for line in lines if abs(line - start) <= 3 * len(places)]
    low, high = min(near), max(near)
    return Place(
        replace(first, line=low, end=high if high > low else None), Drift.CHANGED, old_text
    )
