"""The frame that every dialog shares."""

import asyncio
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from cockpit.review.text import visible_line
from cockpit.tui.bars import Bar
from cockpit.tui.keys import Scope
from cockpit.tui.page import Page
from cockpit.tui.paint import BOLD, cell_at, strip

T = TypeVar("T")


class Dialog(Page, Generic[T]):
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    is_dialog = True

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title
        self._answered: Callable[[], None] = lambda: None
        self.hint_bar = Bar(self._draw_hints)

    @cached_property
    def answer(self) -> "asyncio.Future[T | None]":
        return asyncio.get_running_loop().create_future()

    def when_answered(self, callback: Callable[[], None]) -> None:
        self._answered = callback

    def close(self, answer: T | None) -> None:
        if not self.answer.done():
            self._answered()
            self.answer.set_result(answer)

    @abstractmethod
    def body(self) -> Iterable[Widget]: ...

    def hints(self) -> list[tuple[str, str]]:
        """Action ids, each with its word here."""
        return [("accept", "confirm"), ("cancel", "cancel")]

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), self.hint_bar, id="frame")
        frame.border_title = Content(visible_line(self._title))
        yield frame

    def on_mount(self) -> None:
        self.set_focus(next((field for field in self.query("*") if field.can_focus), None))

    def on_descendant_focus(self) -> None:
        self.hint_bar.refresh()

    def _hint_cells(self, width: int) -> list[tuple[str, Strip]]:
        keymap, palette = self.cockpit.keymap, self.cockpit.palette

        def cell(id: str, word: str) -> tuple[str, Strip]:
            key = keymap.label(id) if id in keymap.actions else id
            return id, strip([(key, palette.accent + BOLD), (f" {word}  ", palette.muted)])

        cells = [cell(*hint) for hint in self.hints()]
        while len(cells) > 2 and sum(each.cell_length for _, each in cells) - 2 > width:
            del cells[-2]  # the last one says how to leave
        return cells

    def _draw_hints(self, width: int) -> Strip:
        return Strip.join(cell for _, cell in self._hint_cells(width))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.hint_bar:
            bar = self.hint_bar.region
            id = cell_at(event.screen_x - bar.x, self._hint_cells(bar.width))
            if id and id in self.cockpit.keymap.actions:
                self.cockpit.perform(id, "click")

    @property
    def scopes(self) -> list[Scope]:
        return [Scope.DIALOG]

    @property
    def handlers(self) -> list[object]:
        return [self.focused, self]

    def takes_as_text(self, key: str) -> bool:
        wants: Callable[[str], bool] | None = getattr(self.focused, "takes_as_text", None)
        return bool(wants and wants(key))

    def do_cancel(self) -> None:
        self.close(None)

    def do_next_field(self) -> None:
        self.focus_next()

    def do_previous_field(self) -> None:
        self.focus_previous()
