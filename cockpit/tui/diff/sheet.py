"""One comparison as it is being read: its files, the cards on them, and what is folded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from textual.cache import LRUCache

from cockpit.actions.code.placing import Placer
from cockpit.actions.code.read import Code, Span
from cockpit.review.model.anchor import Side
from cockpit.review.model.conversation import Conversation
from cockpit.review.model.diff import FileDiff
from cockpit.review.model.finding import Finding
from cockpit.review.model.row import Row
from cockpit.review.proposals.collection import Pile, groups_to_triage
from cockpit.review.publish.threads import Threads
from cockpit.tui.diff.layout import Card, Fact, Gap, Header, Item, Pair, lay_out
from cockpit.tui.diff.syntax import Highlighter, language_of, load

_AT_ONCE = 40
"""Up to this many files are read before the screen opens. Of more, only the first few in view."""
_FIRST_FEW = 8
_IN_VIEW = 80
_MORE_CONTEXT = 20


class Sheet:
    def __init__(self, code: Code, span: Span, start: str = "") -> None:
        """`start` is the path to be shown first. This reads git, so call it off the screen's thread."""
        self.code, self.span, self.start = code, span, start
        self.placer = Placer(code, span)
        self.files = sorted(code.files(span), key=lambda file: _tree_order(file.path))
        self.changed = len(self.files)
        self.cards: dict[str, list[Card]] = {}
        self.revealed: dict[str, set[int]] = defaultdict(set)
        self.folds: dict[str, bool] = {}
        """The files that were folded or unfolded by hand."""
        self.reviewed: set[str] = set()
        self.side_by_side = False
        self._items: LRUCache[int, list[Item]] = LRUCache(64)
        self._highlighters: LRUCache[str, Highlighter] = LRUCache(32)
        self._sources: LRUCache[tuple[Side, str], list[str]] = LRUCache(16)
        first = self.index_of(start) or 0
        few = self.files[max(first - 1, 0) : first + _FIRST_FEW] if self.changed > _AT_ONCE else ()
        self.take(code.patches(span, few))

    @property
    def is_whole(self) -> bool:
        return all(file.patch is not None for file in self.files)

    def take(self, patched: Sequence[FileDiff]) -> None:
        by_paths = {(file.old_path, file.path): file for file in patched}
        self.files = [
            f if f.patch is not None else by_paths.get((f.old_path, f.path), f) for f in self.files
        ]
        self.forget()

    def read_all(self, colored: Iterable[str] = ()) -> None:
        """Read every patch now, and get ready to colour these paths."""
        if not self.is_whole:
            self.take(self.code.patches(self.span))
        for language in {language_of(path) for path in colored}:
            load(language)

    def color_start(self) -> None:
        """Lex the lines that will be in view first."""
        index = self.index_of(self.start) or 0
        for file in self.files[index : index + 1]:
            highlighter = self.highlighter(file)
            load(highlighter.language)
            for hunk, line in islice(((h, line) for h in file.hunks for line in h.lines), _IN_VIEW):
                highlighter.runs(hunk, line)

    def place(self, row: Row, conversation: Conversation | None, pile: Pile) -> None:
        """Put findings, proposals and threads on their files, adding files that this change leaves alone."""
        conversation = conversation or Conversation()
        threads = Threads(conversation, row, pile)
        cards = [
            Card(f, place, threads.of_finding(f), tuple(row.answered.get(f.uid, ())))
            for f in (*row.findings, *row.remarks)
            if (place := self.placer.of_finding(row, f))
        ]
        cards += [Card(thread, self.placer.of_thread(thread)) for thread in threads.others]
        cards += [
            Card(group, place, threads.of_group(group))
            for group in groups_to_triage(pile, row)
            if not group.is_past
            and threads.of_group(group) not in threads.others
            and (place := self.placer.here(pile.place_of(group.lead, row)))
        ]
        paths = {file.old_path: file.path for file in self.files}
        paths |= {file.path: file.path for file in self.files}
        self.cards = defaultdict(list)
        for card in cards:
            path = card.place.anchor.path
            is_mine = isinstance(card.subject, Finding) and card.is_open
            if path not in paths and self.span.keeps_findings and is_mine:
                self.files.append(FileDiff(path, path, "", "", "", "", b""))
                paths[path] = path
            if path in paths:
                self.cards[paths[path]].append(card)
        self.forget()

    def forget(self) -> None:
        self._items.clear()

    def index_of(self, path: str) -> int | None:
        return next((index for index, file in enumerate(self.files) if file.path == path), None)

    def is_folded(self, file: FileDiff) -> bool:
        is_noise = file.is_generated and not self.cards.get(file.path)
        return self.folds.get(file.path, file.path in self.reviewed or is_noise)

    def unfold(self, file: FileDiff, item: Item) -> None:
        """Fold or unfold a file at its header. At a line or a gap, show more of it."""
        more = _MORE_CONTEXT
        if isinstance(item, Header):
            self.folds[file.path] = not self.is_folded(file)
        elif isinstance(item, Gap):  # it opens from each end that touches code
            if item.first > 1:
                self.revealed[file.path].update(range(item.first, item.first + more))
            if item.last is not None:
                self.revealed[file.path].update(range(item.last - more + 1, item.last + 1))
        elif isinstance(item, Pair):
            start, count = item.hunk.new_start, item.hunk.new_count
            self.revealed[file.path].update(range(start - more, start + count + more))

    def reveal_whole(self, file: FileDiff) -> None:
        self.folds[file.path] = False
        self.revealed[file.path].update(range(len(self.source(file, Side.NEW)) + 1))

    def digits(self, index: int) -> int:
        """How wide a file's line numbers are drawn."""
        hunks = (item.hunk for item in reversed(self.items(index)) if isinstance(item, Pair))
        last = next(hunks)
        highest = max(last.old_start + last.old_count, last.new_start + last.new_count)
        return max(len(str(highest)), 3)

    def items(self, index: int) -> list[Item]:
        if (items := self._items.get(index)) is None:
            items = self._items[index] = self._lay_out(index)
        return items

    def _lay_out(self, index: int) -> list[Item]:
        file = self.files[index]
        if file.patch is None:
            return [Header(), Fact("reading…")]
        if self.is_folded(file):
            return [Header()]
        source = partial(self.source, file, Side.NEW)
        cards, revealed = self.cards.get(file.path, []), self.revealed.get(file.path, ())
        # A copy, so that the parsed hunks go when the layout does and memory stays flat.
        copy = replace(file)
        items = lay_out(copy, cards, revealed, source, side_by_side=self.is_side_by_side(file))
        if index >= self.changed:
            items.insert(1, Fact("not changed here"))
        return items

    def is_side_by_side(self, file: FileDiff) -> bool:
        """Whether a file is drawn in two columns. One that has only one side gets the whole width."""
        return self.side_by_side and file.letter not in "AD"

    def version(self, file: FileDiff, side: Side) -> tuple[str, str]:
        """The commit and the path of one side of a file."""
        return (self.span.old, file.old_path) if side is Side.OLD else (self.span.new, file.path)

    def source(self, file: FileDiff, side: Side) -> list[str]:
        commit, path = self.version(file, side)
        if (lines := self._sources.get((side, path))) is None:
            blob = file.old_blob if side is Side.OLD else file.blob
            lines = self._sources[side, path] = self.code.lines(commit, path, blob) or []
        return lines

    def highlighter(self, file: FileDiff) -> Highlighter:
        if file.path not in self._highlighters:
            self._highlighters[file.path] = Highlighter(file.path, partial(self.source, file))
        return self._highlighters[file.path]


def _tree_order(path: str) -> tuple[list[str], str]:
    """A sort key: a folder's own files before its subfolders, so that each is listed once."""
    *folders, name = path.split("/")
    return folders, name
