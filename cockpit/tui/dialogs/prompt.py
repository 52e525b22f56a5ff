"""The dialog that asks for one line of text."""

from collections.abc import Callable, Iterable

from textual.widget import Widget

from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import LineField


class Prompt(Dialog[str]):
    DEFAULT_CLASSES = "low"

    def __init__(
        self,
        title: str,
        value: str = "",
        *,
        on_change: Callable[[str], None] = lambda _: None,
        required: bool = False,
    ) -> None:
        super().__init__(title)
        self._field = LineField(value)
        self._on_change = on_change
        self._required = required

    def body(self) -> Iterable[Widget]:
        yield self._field

    def keep(self) -> None:
        self._on_change(self._field.value)

    def do_accept(self) -> None:
        if self._field.value.strip() or not self._required:
            self.changed()
            self.close(self._field.value)
