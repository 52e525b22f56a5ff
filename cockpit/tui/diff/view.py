"""The diff itself: a cursor over the items of a sheet."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip

from cockpit.review.anchor import Anchor, Side
from cockpit.review.diff import FileDiff, Line
from cockpit.review.errors import CockpitError
from cockpit.review.finding import Finding
from cockpit.review.pile import Group
from cockpit.review.text import count, decode
from cockpit.tui.blocks import Spot
from cockpit.tui.cards import finding_card, thread_card
from cockpit.tui.diff import syntax
from cockpit.tui.diff.layout import Card, Fact, Gap, Header, Item, Pair
from cockpit.tui.diff.lines import CodePainter
from cockpit.tui.diff.sheet import Sheet
from cockpit.tui.inbox.lines import size_parts
from cockpit.tui.jobs import in_thread
from cockpit.tui.page import cockpit_of
from cockpit.tui.paint import BLANK, BOLD, Parts, filled, indented, line, wrapped
from cockpit.tui.proposal_cards import group_heading
from cockpit.tui.search import SearchableList

_MORE_CONTEXT = 20


class DiffView(SearchableList):
    margin = 3
    wheel_takes_cursor = True

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(id="diff")
        self.add_class("pane")
        self.sheet = sheet
        self.side = Side.NEW
        self.range_start: Spot | None = None
        self._loading: set[str] = set()

    @property
    def file(self) -> FileDiff:
        if self.is_empty:
            raise CockpitError("There is no file here.")
        return self.sheet.files[self.cursor[0]]

    @property
    def item(self) -> Item | None:
        return None if self.is_empty else self.item_at(self.cursor)

    def item_at(self, spot: Spot) -> Item:
        return self.sheet.items(spot[0])[spot[1]]

    def sections(self) -> int:
        return len(self.sheet.files)

    @property
    def is_empty(self) -> bool:
        return not self.sheet.files

    def blocks_in(self, section: int) -> int:
        return len(self.sheet.items(section))

    def is_lit(self, spot: Spot) -> bool:
        return not isinstance(self.item_at(spot), Card)

    def has_bar(self, spot: Spot) -> bool:
        start, cursor = self.range_start or self.cursor, self.cursor
        return start <= spot <= cursor or cursor <= spot <= start

    def draw_empty(self, width: int) -> list[Strip]:
        told = " ".join(self.sheet.span.notices) or "No file differs."
        return [BLANK, *indented(["  "], wrapped([(told, self.palette.muted)], width - 4))]

    def draw(self, spot: Spot, width: int) -> list[Strip]:
        file, item, palette = self.sheet.files[spot[0]], self.item_at(spot), self.palette
        match item:
            case Header():
                return [filled(self._header(file, width), width, palette.surface)]
            case Fact(text):
                return [line([(f"  {text}", palette.warning)], width)]
            case Gap(first, last, heading):
                told = "more below" if last is None else count(last - first + 1, "unchanged line")
                return [
                    line([(f"  ⋯ {told}", palette.muted), (f"  {heading}", palette.comment)], width)
                ]
            case Card():
                return self._card(item, width)
        painter = self._painter(spot[0])
        if self.sheet.is_side_by_side(file):
            return painter.side_by_side(
                item, width, self._side_of(item) if spot == self.cursor else None
            )
        return painter.unified(item, width)

    def _header(self, file: FileDiff, width: int) -> Strip:
        palette, sheet = self.palette, self.sheet
        facts: Parts = [
            ("✓ reviewed  " if file.path in sheet.reviewed else "", palette.good),
            ("generated  " if file.is_generated else "", palette.muted),
            *(size_parts(file.size, palette) if file.patch else ()),
            " ",
        ]
        arrow = "▸ " if sheet.is_folded(file) else "▾ "
        return line([(arrow, palette.muted), (file.path, palette.accent + BOLD)], width, facts)

    def _card(self, card: Card, width: int) -> list[Strip]:
        palette, subject = self.palette, card.subject
        indent = 6 if width > 50 else 0
        inner = min(width - indent - 3, 110)
        if isinstance(subject, Finding):
            rows = finding_card(subject, card.place, card.thread, inner, palette)
            color = palette.severity(subject.severity) if subject.is_open else palette.muted
        elif isinstance(subject, Group):
            rows = group_heading(subject, card.place, inner, palette)
            color = palette.border
        else:
            rows = thread_card(subject, inner, palette, with_code=not card.place.drift.certain)
            color = palette.accent
        edged = (filled(row, inner + 3, palette.surface) for row in indented([("┃ ", color)], rows))
        return indented([" " * indent], edged)

    def _painter(self, section: int) -> CodePainter:
        highlighter = self.sheet.highlighter(self.sheet.files[section])
        language = highlighter.language
        if not syntax.is_loaded(language) and language not in self._loading:
            self._loading.add(language)
            cockpit_of(self).jobs.start(self._load(language))
        last = next(
            (item for item in reversed(self.sheet.items(section)) if isinstance(item, Pair)), None
        )
        hunk = last.hunk if last else None
        highest = (
            max(hunk.old_start + hunk.old_count, hunk.new_start + hunk.new_count) if hunk else 0
        )
        return CodePainter(highlighter, self.palette, max(len(str(highest)), 3), self.needle)

    async def _load(self, language: str) -> None:
        await in_thread(lambda: syntax.load(language))
        self.redraw()

    def go_to(self, spot: Spot, *, top: bool = False) -> None:
        self._repoint(spot)
        super().go_to(spot, top=top)

    def point_at(self, spot: Spot) -> None:
        self._repoint(spot)
        super().point_at(spot)

    def _repoint(self, spot: Spot) -> None:
        if self.sheet.side_by_side:  # there the cursor's row is drawn with its side pointed at
            self.forget(self.cursor, spot)

    def relay(self, change: Callable[[], None] = lambda: None) -> None:
        """Change what the sheet shows, and keep the cursor on its line and the line in its place."""
        section, item = self.cursor[0], self.item

        def changed() -> Spot:
            change()
            self.sheet.forget()
            self.range_start = None
            if self.is_empty or item is None:
                return self.cursor
            found = (
                i for i, other in enumerate(self.sheet.items(section)) if _is_same(item, other)
            )
            return section, next(found, self.cursor[1])

        self.keep_in_place(self.cursor, changed)
        self.on_move()

    def show(self, anchor: Anchor) -> None:
        """Go to a line, or to its file when that line is not shown."""
        section = self.sheet.index_of(anchor.path)
        if section is not None:
            for index, item in enumerate(self.sheet.items(section)):
                shown = item.line(anchor.side) if isinstance(item, Pair) else None
                if shown and anchor.line and (shown.number(anchor.side) or 0) >= anchor.line:
                    self.go_to((section, index), top=True)
                    return
            self.go_to((section, 0), top=True)

    def show_card(self, name: str) -> None:
        for path, cards in self.sheet.cards.items():
            section = self.sheet.index_of(path)
            if section is not None and any(card.name == name for card in cards):
                self.sheet.folds[path] = False
                self.relay()
                for index, item in enumerate(self.sheet.items(section)):
                    if isinstance(item, Card) and item.name == name:
                        self.go_to((section, max(index - 3, 0)), top=True)
                        self.go_to((section, index))

    def _side_of(self, pair: Pair) -> Side:
        wanted = self.side if self.sheet.is_side_by_side(self.file) else Side.NEW
        return wanted if pair.line(wanted) else Side.OLD if wanted is Side.NEW else Side.NEW

    def pointed_at(self) -> tuple[Anchor, list[str]]:
        """The selected lines and their text; away from any line, the file."""
        span, file, (section, index) = self.sheet.span, self.file, self.cursor
        items = self.sheet.items(section)
        while isinstance(items[index], Card):  # a card stands for the line above it
            index -= 1
        start = (
            self.range_start[1] if self.range_start and self.range_start[0] == section else index
        )
        pairs = [
            item
            for item in items[min(start, index) : max(start, index) + 1]
            if isinstance(item, Pair)
        ]
        if not pairs:
            return self.whole_file(), []
        sides = {self._side_of(pair) for pair in pairs if pair.is_change} or {
            self._side_of(pairs[0])
        }
        side = Side.NEW if Side.NEW in sides else Side.OLD
        lines = [line for pair in pairs if (line := pair.line(side))]
        first, last = lines[0].number(side) or 1, lines[-1].number(side) or 1
        texts = (
            [line.text for line in lines]
            if len(lines) == last - first + 1
            else self.sheet.source(file, side)[first - 1 : last]
        )
        commit, path = (span.old, file.old_path) if side is Side.OLD else (span.new, file.path)
        anchor = Anchor(commit, path, first, last if last > first else None, side)
        return anchor, [text.removesuffix("\r") for text in texts]

    def whole_file(self) -> Anchor:
        file, span = self.file, self.sheet.span
        return (
            Anchor(span.old, file.path, side=Side.OLD)
            if file.letter == "D"
            else Anchor(span.new, file.path)
        )

    def matches(self, spot: Spot) -> bool:
        item = self.item_at(spot)
        if not isinstance(item, Pair):
            return not isinstance(item, Gap) and super().matches(spot)
        return any(
            self.needle in line.text.casefold() for side in Side if (line := item.line(side))
        )

    def open_to_search(self, section: int) -> bool:
        sheet, file = self.sheet, self.sheet.files[section]
        in_patch = self.needle in decode(file.patch or b"").casefold()
        if in_patch and sheet.is_folded(file):
            lines = (line.text for hunk in file.hunks for line in hunk.lines)
            if any(self.needle in text.casefold() for text in lines):
                sheet.folds[file.path] = False
                self.relay()
        return in_patch or file.path in sheet.cards or file.path in sheet.revealed

    def _jump(
        self, step: int, what: str, wanted: Callable[[Spot], bool], *, top: bool = True
    ) -> None:
        if not self.go_to_next(step, wanted, top=top):
            cockpit_of(self).tell(f"No {what} {'below' if step > 0 else 'above'}.")

    def _starts_hunk(self, spot: Spot) -> bool:
        item = self.item_at(spot)
        if not (isinstance(item, Pair) and item.is_change):
            return False
        first = next(line for line in item.hunk.lines if line.old is None or line.new is None)
        return first in (item.line(Side.OLD), item.line(Side.NEW))

    def do_next_hunk(self) -> None:
        self._jump(1, "hunk", self._starts_hunk)

    def do_previous_hunk(self) -> None:
        self._jump(-1, "hunk", self._starts_hunk)

    def do_next_file(self) -> None:
        if self.cursor[0] + 1 < self.sections():
            self.go_to((self.cursor[0] + 1, 0), top=True)
        else:
            cockpit_of(self).tell("This is the last file.")

    def do_previous_file(self) -> None:
        self.go_to((max(self.cursor[0] - (not self.cursor[1]), 0), 0), top=True)

    def do_next_finding(self) -> None:
        self._to_card(1)

    def do_previous_finding(self) -> None:
        self._to_card(-1)

    def _to_card(self, step: int) -> None:
        sheet, here = self.sheet, self.cursor
        for section in range(here[0], self.sections() if step > 0 else -1, step):
            path = sheet.files[section].path if sheet.files else ""
            if not sheet.cards.get(path):
                continue
            if sheet.is_folded(sheet.files[section]):
                sheet.folds[path] = False
                self.relay()
            cards = [
                (section, i)
                for i, item in enumerate(sheet.items(section))
                if isinstance(item, Card)
            ]
            if spot := next(
                (s for s in cards[::step] if (s > here if step > 0 else s < here)), None
            ):
                self.go_to(spot)
                return
        cockpit_of(self).tell(f"No finding or thread {'below' if step > 0 else 'above'}.")

    def do_select_range(self) -> None:
        self.range_start = None if self.range_start else self.cursor
        self.refresh()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if spot := self.spot_under(event):
            self.side = Side.OLD if event.x <= self.size.width // 2 else Side.NEW
            self.range_start = None
            self.point_at(spot)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        """Dragging picks a range, within the file that it began in."""
        spot = self.spot_under(event) if event.button else None
        if spot and spot != self.cursor and spot[0] == self.cursor[0]:
            self.range_start = self.range_start or self.cursor
            self.point_at(spot)

    def do_old_side(self) -> None:
        self.side = Side.OLD
        self.redraw()

    def do_new_side(self) -> None:
        self.side = Side.NEW
        self.redraw()

    def do_unfold(self) -> None:
        file, item, sheet = self.file, self.item, self.sheet
        if isinstance(item, Header):
            sheet.folds[file.path] = not sheet.is_folded(file)
        elif isinstance(item, Gap):
            # It opens from each end that touches code.
            if item.first > 1:
                sheet.revealed[file.path].update(range(item.first, item.first + _MORE_CONTEXT))
            if item.last is not None:
                sheet.revealed[file.path].update(
                    range(item.last - _MORE_CONTEXT + 1, item.last + 1)
                )
        elif isinstance(item, Pair):
            end = item.hunk.new_start + item.hunk.new_count
            sheet.revealed[file.path].update(
                range(item.hunk.new_start - _MORE_CONTEXT, end + _MORE_CONTEXT)
            )
        self.relay()
        if isinstance(item, Header):
            self.go_to(self.cursor, top=True)

    def do_whole_file(self) -> None:
        file = self.file
        self.sheet.folds[file.path] = False
        self.sheet.revealed[file.path].update(range(len(self.sheet.source(file, Side.NEW)) + 1))
        self.relay()


def _shown(pair: Pair) -> Line | None:
    return pair.line(Side.NEW) or pair.line(Side.OLD)


def _is_same(item: Item, other: Item) -> bool:
    if isinstance(item, Pair) and isinstance(other, Pair):
        return _shown(item) in (other.line(Side.OLD), other.line(Side.NEW))
    if isinstance(item, Card) and isinstance(other, Card):
        return item.name == other.name
    return type(item) is type(other) and item == other
