"""The detail pane."""

import asyncio
import time
from functools import partial

from textual.content import Content
from textual.strip import Strip

from cockpit.actions.memory import conversations
from cockpit.review.conversation import Thread
from cockpit.review.errors import CockpitError
from cockpit.review.finding import Finding
from cockpit.review.row import Row
from cockpit.review.text import visible_line
from cockpit.tui.blocks import START, Spot
from cockpit.tui.detail.content import HISTORY, Block, Detail
from cockpit.tui.jobs import in_thread
from cockpit.tui.page import cockpit_of
from cockpit.tui.search import SearchableList

_REST = 0.25
"""How long the cursor rests on a row before its conversation is asked for."""


class DetailPane(SearchableList):
    def __init__(self) -> None:
        super().__init__(id="detail")
        self.add_class("pane")
        self._row: Row | None = None
        self._blocks: list[Block] = []
        self._unfolded: set[str] = set()
        self._faults: dict[tuple[int, str], str] = {}
        self._reading: asyncio.Task[None] | None = None
        self._asked: tuple[int, str] | None = None
        self._painted = False

    def on_mount(self) -> None:
        self.call_after_refresh(self._after_first_frame)

    def _after_first_frame(self) -> None:
        self._painted = True
        self.show(self._row)

    @property
    def subject(self) -> Finding | Thread | None:
        return self._blocks[self.cursor[1]].subject if self._blocks else None

    def show(self, row: Row | None) -> None:
        same = bool(row and self._row and row.key == self._row.key)
        name = self._blocks[self.cursor[1]].name if same else ""
        if not same:
            self._unfolded.clear()
            self.border_title = Content(visible_line(row.request.id if row else ""))
        self._row = row

        def change() -> Spot:
            self._blocks = list(self._detail(row).blocks()) if row else []
            index = self._index(name)
            return (0, index) if index is not None else self.cursor if same else START

        self.keep_in_place(self.cursor, change)
        if not same:
            self.go_to(START, top=True)
        elif self._blocks and not self.is_stop(self.cursor):
            self.go_to_next(1, self.is_stop)

    def _detail(self, row: Row) -> Detail:
        workspace, version = cockpit_of(self).workspace, (row.key, row.request.stamp)
        conversation = conversations(workspace).get(row.key) if row.request.hosted else None
        stale = row.request.hosted and (not conversation or conversation.stamp != row.request.stamp)
        if stale and self._painted and version != self._asked and version not in self._faults:
            self._read_conversation(row)
        fault = self._faults.get(version, "") if stale else ""
        history = partial(workspace.rows.history, row.key)
        return Detail(
            row,
            conversation,
            fault,
            history,
            self._unfolded,
            self.palette,
            time.time(),
            not self._painted,
        )

    def _read_conversation(self, row: Row) -> None:
        app, version = cockpit_of(self), (row.key, row.request.stamp)

        def read() -> None:
            from cockpit.actions.conversation import read_conversation

            read_conversation(app.workspace, row)

        async def when_rested() -> None:
            await asyncio.sleep(_REST)
            try:
                await in_thread(read)
            except CockpitError as error:
                self._faults[version] = str(error)
            app.reload()

        if self._reading:
            self._reading.cancel()
        self._asked, self._reading = version, app.jobs.start(when_rested())

    def enter(self) -> None:
        """Opening a request clears its flag, tries its conversation again, and finds the work."""
        app, row = cockpit_of(self), self._row
        if row and row.news:
            from cockpit.actions.steps import clear_news

            clear_news(app.workspace, row.key)
            app.reload()
        if row and self._faults.pop((row.key, row.request.stamp), None):
            self._read_conversation(row)
        if self.cursor == START and row and len(row.request.description) < 600:
            self.go_to_open_finding()

    def go_to_open_finding(self) -> None:
        def is_open(spot: Spot) -> bool:
            subject = self._blocks[spot[1]].subject
            return isinstance(subject, Finding) and subject.is_open

        self.go_to_next(1, is_open)

    def go_to_block(self, name: str, *, top: bool = False) -> None:
        if (index := self._index(name)) is not None:
            self.go_to((0, index), top=top)

    def toggle_history(self) -> None:
        self._unfolded ^= {HISTORY}
        self.redraw()
        self.go_to_block(HISTORY, top=HISTORY in self._unfolded)

    def _index(self, name: str) -> int | None:
        return next(
            (i for i, block in enumerate(self._blocks) if name and block.name == name), None
        )

    def blocks_in(self, section: int) -> int:
        return len(self._blocks)

    def draw(self, spot: Spot, width: int) -> list[Strip]:
        return self._blocks[spot[1]].draw(max(width - 1, 1))

    def is_stop(self, spot: Spot) -> bool:
        return bool(self._blocks[spot[1]].name)

    def is_lit(self, spot: Spot) -> bool:
        return self.has_bar(spot) and self.subject is not None

    def has_bar(self, spot: Spot) -> bool:
        return spot == self.cursor and self.has_focus

    def do_expand(self) -> None:
        self._unfolded ^= {self._blocks[self.cursor[1]].name}
        self.redraw()
        self.go_to(self.cursor)

    def do_next_finding(self) -> None:
        if not self.go_to_next(1, lambda spot: bool(self._blocks[spot[1]].subject)):
            cockpit_of(self).tell("No finding or thread below.")

    def do_previous_finding(self) -> None:
        if not self.go_to_next(-1, lambda spot: bool(self._blocks[spot[1]].subject)):
            cockpit_of(self).tell("No finding or thread above.")
