"""The form for a reply in a thread."""

from collections.abc import Iterable

from textual.strip import Strip
from textual.widget import Widget

from cockpit.review.model.conversation import Thread
from cockpit.review.publish.threads import without_markers
from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Reader
from cockpit.tui.dialogs.text_field import TextField
from cockpit.tui.shell.kept import Kept
from cockpit.tui.widgets.paint import wrapped


class ReplyForm(Dialog[str]):
    DEFAULT_CLASSES = "low"

    def __init__(self, thread: Thread, kept: Kept) -> None:
        super().__init__(f"Reply on {thread.anchor}")
        self._last = thread.comments[-1]
        self._kept = kept
        self._text = TextField(kept.text, "Markdown", enter_confirms=True)

    def body(self) -> Iterable[Widget]:
        return Reader(self._draw_last, scrolls=False), self._text

    def _draw_last(self, width: int) -> list[Strip]:
        said = f"{self._last.author}: {without_markers(self._last.body)}"
        return wrapped([(said[:1000], self.cockpit.palette.muted)], width)[:4]

    def hints(self) -> list[tuple[str, str]]:
        return [
            ("accept", "post"),
            ("new_line", "new line"),
            ("compose", "editor"),
            ("cancel", "close"),
        ]

    def keep(self) -> None:
        self._kept.keep(self._text.text)

    def do_accept(self) -> None:
        if self._text.text.strip():
            self.changed()
            self.close(self._text.text)

    do_save = do_accept
