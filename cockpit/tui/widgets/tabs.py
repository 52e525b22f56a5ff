"""The tabs at the top of a screen."""

from collections.abc import Callable, Mapping

from rich.style import Style
from textual.strip import Strip

from cockpit.tui.shell.host import cockpit_of
from cockpit.tui.widgets.bars import ButtonBar
from cockpit.tui.widgets.paint import BOLD, Part, filled, line, strip


class TabBar(ButtonBar):
    DEFAULT_CLASSES = "top"

    def __init__(self, title: str, on_pick: Callable[[str], None]) -> None:
        super().__init__(lambda: [(tab, strip([part])) for tab, part in self._cells()], on_pick)
        self._title = title
        self._tab = ""
        self._sizes: Mapping[str, int] = {}
        self._aside = ""

    def show(self, tab: str, sizes: Mapping[str, int], aside: str) -> None:
        self._tab, self._sizes, self._aside = tab, sizes, aside
        self.refresh()

    def neighbour(self, step: int) -> str:
        tabs = list(self._sizes)
        return tabs[(tabs.index(self._tab) + step) % len(tabs)] if self._tab in tabs else tabs[0]

    def _cells(self) -> list[tuple[str, Part]]:
        """The title and the tabs, which give way from the left until the chosen one is in view."""
        palette = cockpit_of(self).palette
        chosen = palette.accent + Style(reverse=True, bold=True)
        cells: list[tuple[str, Part]] = [("", (f" {self._title}  ", palette.accent + BOLD))]
        for tab, size in self._sizes.items():
            label = f" {tab} {size:,} " if size else f" {tab} "
            cells.append((tab, (label, chosen if tab == self._tab else palette.muted)))
        end = next((i + 1 for i, (tab, _) in enumerate(cells) if tab == self._tab), 0)
        while end > 2 and strip(part for _, part in cells[:end]).cell_length > self.size.width:
            del cells[1]
            end -= 1
        return cells

    def render_line(self, y: int) -> Strip:
        tabs, width = [part for _, part in self._cells()], self.size.width
        aside = strip([f"{self._aside} "])
        fits = strip(tabs).cell_length + aside.cell_length < width
        right = [(aside.text, cockpit_of(self).palette.muted)] if fits else []
        return filled(line(tabs, width, right), width, self.rich_style)
