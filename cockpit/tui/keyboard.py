"""From a key to its action, strictly in the order typed."""

import asyncio
import inspect
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from textual import events

from cockpit.store.writer import writing_as
from cockpit.tui.keys import Action, Scope
from cockpit.tui.page import Page

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit

_log = logging.getLogger(__name__)
_PATIENCE = 0.5
_NEEDS = {
    Scope.FINDING: "Move to a finding first",
    Scope.PROPOSAL: "Move to a proposal first",
    Scope.THREAD: "Move to a thread first",
    Scope.REQUEST: "There is no request here",
}


def key_name(event: events.Key) -> str:
    """`?` and `G` as themselves, where Textual says `question_mark`."""
    printable = event.is_printable and event.character != " " and "+" not in event.key[1:]
    return event.character if printable and event.character else event.key


class Keyboard:
    def __init__(self, app: "Cockpit", forward: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._forward = forward
        self._waiting: deque[events.Key | events.Paste] = deque()
        self._draining = False
        self.ready = asyncio.Event()
        """Keys typed before the inbox is whole wait for it."""

    def take(self, event: events.Key | events.Paste) -> None:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if name == "ctrl+c":
            self._app.exit()
        elif name in ("escape", "q") and self._app.jobs.abandon_slow(_PATIENCE):
            self._waiting.clear()
            self._app.tell("Stopped waiting. What was under way may still finish.")
        else:
            self._waiting.append(event)
            if not self._draining:
                self._draining = True
                self._app.jobs.start(self._drain())

    async def _drain(self) -> None:
        jobs = self._app.jobs
        try:
            await self.ready.wait()
            while self._waiting:
                await jobs.until(lambda: not jobs.holding)
                if self._waiting:
                    await self._press(self._waiting.popleft())
        finally:
            self._draining = False

    async def _press(self, event: events.Key | events.Paste) -> None:
        page, self._app.message = self._app.screen, ""
        name = key_name(event) if isinstance(event, events.Key) else ""
        if name == "escape":  # a notice may be covering what I am going back to
            self._app.clear_notifications()
        if isinstance(page, Page) and name and not page.takes_as_text(name):
            for action in self._app.keymap.within(page.scopes):
                if name in action.keys and self.handler(page, action):
                    self.run(page, action, name)
                    return
            if not page.is_dialog:
                self._explain(page, name)
                return
        await self._forward(event)
        if focused := self._app.focused:
            # Wait until the field has taken the key, or the next one could act on stale text.
            taken = asyncio.Event()
            if focused.call_later(taken.set):
                with suppress(TimeoutError):
                    await asyncio.wait_for(taken.wait(), 1)

    def handler(self, page: Page, action: Action) -> Callable[[], object] | None:
        if action.flow:
            module = import_module(f"cockpit.tui.flows.{action.flow}")
            return partial(getattr(module, action.id), page)
        methods = (getattr(owner, f"do_{action.id}", None) for owner in page.handlers)
        return next(filter(None, methods), None)

    def run(self, page: Page, action: Action, cause: str) -> None:
        handler = self.handler(page, action)
        _log.info("%s on %s", action.id, type(page).__name__)

        async def flow() -> None:
            with writing_as("tui", page.opened_by or cause):
                result = handler() if handler else None
                if inspect.isawaitable(result):
                    await result
            self._app.show_hints()

        self._app.jobs.start(flow(), holds_keys=True)

    def _explain(self, page: Page, name: str) -> None:
        keymap = self._app.keymap
        for action in (*keymap.within(page.scopes), *keymap.within(list(_NEEDS)[::-1])):
            if name in action.keys and name != "enter":
                why = _NEEDS.get(action.scope, "That does not apply here")
                self._app.tell(f"{why}. {name}: {action.help.lower()}.")
                return
