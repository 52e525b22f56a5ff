"""The diff itself: a cursor over the items of a sheet."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip

from cockpit.errors import NotFound
from cockpit.review.model.anchor import Anchor, Side
from cockpit.review.model.diff import FileDiff
from cockpit.text import decode
from cockpit.tui.dialogs.search import SearchableList
from cockpit.tui.diff import syntax
from cockpit.tui.diff.items import item_lines
from cockpit.tui.diff.layout import Card, Gap, Header, Item, Pair, is_same
from cockpit.tui.diff.lines import CodePainter
from cockpit.tui.diff.pointing import file_anchor, lines_anchor, side_of
from cockpit.tui.diff.sheet import Sheet
from cockpit.tui.shell.host import cockpit_of
from cockpit.tui.shell.jobs import in_thread
from cockpit.tui.widgets.blocks import Spot
from cockpit.tui.widgets.paint import empty_lines


class DiffView(SearchableList):
    margin = 3
    wheel_takes_cursor = True

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(id="diff")
        self.sheet = sheet
        self.side = Side.NEW
        self.range_start: Spot | None = None
        self._loading: set[str] = set()

    @property
    def file(self) -> FileDiff:
        if self.is_empty:
            raise NotFound("There is no file here.")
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
        return empty_lines([(told, self.palette.muted)], width)

    def draw(self, spot: Spot, width: int) -> list[Strip]:
        file, item = self.sheet.files[spot[0]], self.item_at(spot)
        if not isinstance(item, Pair):
            return item_lines(item, self.sheet, file, width, self.palette)
        painter = self._painter(spot[0])
        if not self.sheet.is_side_by_side(file):
            return painter.unified(item, width)
        pointed = side_of(item, self.side) if spot == self.cursor else None
        return painter.side_by_side(item, width, pointed)

    def _painter(self, section: int) -> CodePainter:
        highlighter = self.sheet.highlighter(self.sheet.files[section])
        language = highlighter.language
        if not syntax.is_loaded(language) and language not in self._loading:
            self._loading.add(language)
            cockpit_of(self).jobs.start(self._load(language))
        return CodePainter(highlighter, self.palette, self.sheet.digits(section), self.needle)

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
        item, start = self.item, self.range_start
        first = start and self.item_at(start)

        def again(section: int, item: Item) -> Spot | None:
            items = enumerate(self.sheet.items(section))
            return next(((section, at) for at, other in items if is_same(item, other)), None)

        def changed() -> Spot:
            change()
            self.sheet.forget()
            self.range_start = again(start[0], first) if start and first else None
            return (again(self.cursor[0], item) if item else None) or self.cursor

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

    def pointed_at(self) -> tuple[Anchor, list[str]]:
        """The selected lines and their text; away from any line, the file."""
        sheet, file, (section, index) = self.sheet, self.file, self.cursor
        items, other = sheet.items(section), self.range_start
        while isinstance(items[index], Card):  # a card stands for the line above it
            index -= 1
        first, last = sorted((index, other[1] if other and other[0] == section else index))
        if pairs := [item for item in items[first : last + 1] if isinstance(item, Pair)]:
            side = self.side if sheet.is_side_by_side(file) else Side.NEW
            return lines_anchor(sheet, file, pairs, side)
        return file_anchor(sheet, file), []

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

    def _to_hunk(self, step: int) -> None:
        if not self.go_to_next(step, self._starts_hunk, top=True):
            cockpit_of(self).tell(f"No hunk {'below' if step > 0 else 'above'}.")

    def _starts_hunk(self, spot: Spot) -> bool:
        item = self.item_at(spot)
        if not (isinstance(item, Pair) and item.is_change):
            return False
        first = next(line for line in item.hunk.lines if line.old is None or line.new is None)
        return first in (item.line(Side.OLD), item.line(Side.NEW))

    def do_next_hunk(self) -> None:
        self._to_hunk(1)

    def do_previous_hunk(self) -> None:
        self._to_hunk(-1)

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
            for index, item in list(enumerate(sheet.items(section)))[::step]:
                spot = section, index
                if isinstance(item, Card) and (spot > here if step > 0 else spot < here):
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
        """Pick a range by dragging, within the file that it began in."""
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
        file, item = self.file, self.item_at(self.cursor)
        self.relay(lambda: self.sheet.unfold(file, item))
        if isinstance(item, Header):
            self.go_to(self.cursor, top=True)

    def do_whole_file(self) -> None:
        file = self.file
        self.relay(lambda: self.sheet.reveal_whole(file))
