"""The field that catches text for which no form opened."""

from collections.abc import Iterable

from textual.strip import Strip
from textual.widget import Widget

from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Reader
from cockpit.tui.dialogs.text_field import TextField
from cockpit.tui.shell.held import Aside
from cockpit.tui.widgets.paint import wrapped


class StrayText(Dialog[bool]):
    DEFAULT_CLASSES = "low"

    def __init__(self, aside: Aside) -> None:
        super().__init__("No form was open for this text")
        self._aside = aside
        self._text = TextField("", "")

    def body(self) -> Iterable[Widget]:
        return Reader(self._draw, scrolls=False), self._text

    def _draw(self, width: int) -> list[Strip]:
        told = f"It is kept, unless I clear it: {self._aside.way_back}"
        return wrapped([(told, self.cockpit.palette.muted)], width)

    def hints(self) -> list[tuple[str, str]]:
        return [("cancel", "close")]

    def do_next_field(self) -> None:
        self._text.do_new_line()

    def keep(self) -> None:
        self._aside.keep(self._text.text.strip("\n"))
