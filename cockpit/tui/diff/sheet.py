"""One comparison as it is being read: its files, the cards on them, and what is folded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from textual.cache import LRUCache

from cockpit.actions.code import Code, Span
from cockpit.actions.placing import Placer
from cockpit.review.anchor import Side
from cockpit.review.conversation import Conversation
from cockpit.review.diff import FileDiff
from cockpit.review.row import Row
from cockpit.review.sending import thread_of
from cockpit.tui.diff.layout import Card, Fact, Header, Item, lay_out
from cockpit.tui.diff.syntax import Highlighter

_AT_ONCE = 40
"""Up to this many files are read before the screen opens. Of more, only the first few in view."""
_FIRST_FEW = 6


class Sheet:
    def __init__(self, code: Code, span: Span, start: str = "") -> None:
        """Reads git, so it is made off the screen's thread. `start` is the path to be shown first."""
        self.code, self.span = code, span
        self.placer = Placer(code, span)
        self.files = sorted(code.files(span), key=lambda file: _tree_order(file.path))
        self.changed = len(self.files)
        self.cards: dict[str, list[Card]] = {}
        self.revealed: dict[str, set[int]] = defaultdict(set)
        self.folds: dict[str, bool] = {}
        """The files that were folded or unfolded by hand."""
        self.reviewed: set[str] = set()
        self.split = False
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

    def place(self, row: Row, conversation: Conversation | None) -> None:
        """Put the findings and threads on their files, adding files that this change leaves alone."""
        conversation = conversation or Conversation()
        findings = [(f, thread_of(f, conversation)) for f in (*row.findings, *row.remarks)]
        taken = [thread for _, thread in findings]
        cards = [
            Card(f, place, thread)
            for f, thread in findings
            if (place := self.placer.of_finding(row, f))
        ]
        cards += [Card(t, self.placer.of_thread(t)) for t in conversation.threads if t not in taken]
        paths = {file.old_path: file.path for file in self.files} | {
            f.path: f.path for f in self.files
        }
        self.cards = defaultdict(list)
        for card in cards:
            path = card.place.anchor.path
            if (
                path not in paths
                and self.span.keeps_findings
                and getattr(card.subject, "is_open", False)
            ):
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
        by_default = file.path in self.reviewed or (
            file.is_generated and not self.cards.get(file.path)
        )
        return self.folds.get(file.path, by_default)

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
        cards = self.cards.get(file.path, [])
        # A copy, so that the parsed hunks go when the layout does and memory stays flat.
        items = lay_out(
            replace(file),
            cards,
            self.revealed.get(file.path, ()),
            source,
            split=self.is_split(file),
        )
        if index >= self.changed:
            items.insert(1, Fact("not changed here"))
        return items

    def is_split(self, file: FileDiff) -> bool:
        """A file that has only one side gets the whole width."""
        return self.split and file.letter not in "AD"

    def source(self, file: FileDiff, side: Side) -> list[str]:
        commit, path = (
            (self.span.old, file.old_path) if side is Side.OLD else (self.span.new, file.path)
        )
        if (lines := self._sources.get((side, path))) is None:
            blob = file.old_blob if side is Side.OLD else file.blob
            lines = self._sources[side, path] = self.code.lines(commit, path, blob) or []
        return lines

    def highlighter(self, file: FileDiff) -> Highlighter:
        if (found := self._highlighters.get(file.path)) is None:
            found = self._highlighters[file.path] = Highlighter(
                file.path, partial(self.source, file)
            )
        return found


def _tree_order(path: str) -> tuple[list[str], str]:
    """A folder's own files before its subfolders, so that each folder is listed once."""
    *folders, name = path.split("/")
    return folders, name
