"""The frame that every dialog shares."""

import asyncio
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from cockpit.review.text import visible_line
from cockpit.tui.bars import Bar
from cockpit.tui.keys import Scope
from cockpit.tui.page import Page
from cockpit.tui.paint import BOLD, Parts, joined, line, strip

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

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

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

    def _draw_hints(self, width: int) -> Strip:
        app = self.cockpit
        hints: list[Parts] = [
            [
                (
                    app.keymap.label(id) if id in app.keymap.actions else id,
                    app.palette.accent + BOLD,
                ),
                (f" {word}", app.palette.muted),
            ]
            for id, word in self.hints()
        ]
        while len(hints) > 2 and strip(joined(hints, "  ")).cell_length > width:
            del hints[-2]  # the last one says how to leave
        return line(joined(hints, "  "), width)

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
