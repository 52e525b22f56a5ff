"""The tabs above the inbox."""

from collections.abc import Callable, Mapping

from rich.style import Style
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from cockpit.review.row import Tab
from cockpit.tui.page import cockpit_of
from cockpit.tui.paint import BOLD, Part, filled, line, strip


class TabBar(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "TabBar { height: 1; }"

    def __init__(self, on_pick: Callable[[Tab], None]) -> None:
        super().__init__(classes="top")
        self._on_pick = on_pick
        self._tab = Tab.MY_TURN
        self._sizes: Mapping[Tab, int] = {}
        self._aside = ""

    def show(self, tab: Tab, sizes: Mapping[Tab, int], aside: str) -> None:
        self._tab, self._sizes, self._aside = tab, sizes, aside
        self.refresh()

    def _cells(self) -> list[tuple[Tab | None, Part]]:
        palette = cockpit_of(self).palette
        cells: list[tuple[Tab | None, Part]] = [(None, (" cockpit  ", palette.accent + BOLD))]
        for tab, size in self._sizes.items():
            chosen = palette.accent + Style(reverse=True, bold=True)
            label = f" {tab} {size:,} " if size else f" {tab} "
            cells.append((tab, (label, chosen if tab is self._tab else palette.muted)))
        if strip(part for _, part in cells).cell_length > self.size.width:
            return [(tab, part) for tab, part in cells if tab is self._tab]
        return cells

    def render_line(self, y: int) -> Strip:
        tabs, width = [part for _, part in self._cells()], self.size.width
        aside = strip([f"{self._aside} "])
        fits = strip(tabs).cell_length + aside.cell_length < width
        right = [(aside.text, cockpit_of(self).palette.muted)] if fits else []
        return filled(line(tabs, width, right), width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for tab, part in self._cells():
            width = strip([part]).cell_length
            if tab and 0 <= x < width:
                self._on_pick(tab)
            x -= width
