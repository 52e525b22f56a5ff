"""The app. It wires the screens, the keyboard, the poll and the store together, and no more."""

import asyncio
import gc
import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import App
from textual.binding import BindingType
from textual.filter import LineFilter, Monochrome, NoColor

from cockpit.actions import inbox
from cockpit.actions.workspace import Workspace
from cockpit.review.errors import CockpitError
from cockpit.review.finding import Outcome
from cockpit.review.summary import arrival_notice
from cockpit.review.text import visible
from cockpit.store.writer import current_writer
from cockpit.tui.bars import Hints, StatusLine
from cockpit.tui.blocks import BlockList
from cockpit.tui.inbox.screen import InboxScreen
from cockpit.tui.jobs import Jobs, in_thread
from cockpit.tui.keyboard import Keyboard
from cockpit.tui.keymap import Keymap
from cockpit.tui.page import Page
from cockpit.tui.paint import ControlFilter
from cockpit.tui.poller import Poller
from cockpit.tui.preload import preload
from cockpit.tui.theme import DEFAULT_THEME, Look, load_look

if TYPE_CHECKING:
    from cockpit.actions.steps import Step
    from cockpit.tui.dialogs.dialog import Dialog

T = TypeVar("T")
_STORE_CHECK_SECONDS = 1
_NO_COLOR = NoColor()
_QUICK = 0.15
"""Work that is done within this many seconds shows no progress."""


class Cockpit(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "cockpit"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = []

    def __init__(self, workspace: Workspace, request: str | None = None) -> None:
        super().__init__()
        self.workspace = workspace
        self.keymap = Keymap(workspace.settings.keys)
        self.jobs = Jobs(self.fail)
        self.keyboard = Keyboard(self, super().on_event)
        self.poller = Poller(workspace)
        self.standing = inbox.standing(workspace)
        self.steps: list[list[Step]] = []
        self.last_dismissal: tuple[Outcome, str] | None = None
        self.activity = ""
        self.message = ""
        self.home = InboxScreen(request)
        self.animation_level = "none"
        self._store_version = workspace.database.version
        self._control_filter = ControlFilter()
        self._warnings = [*workspace.warnings, *self.keymap.warnings]
        try:
            self.wear(load_look(workspace.settings.theme, workspace.home.themes))
        except CockpitError as error:
            self._warnings.append(f"{error} Using {DEFAULT_THEME}.")
            self.wear(load_look(DEFAULT_THEME))

    def get_default_screen(self) -> InboxScreen:
        return self.home

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        if self.no_color and self.current_theme.ansi:
            # Textual's greys are worked out from RGB, and the terminal's own colours have none.
            filters = [_NO_COLOR if isinstance(each, Monochrome) else each for each in filters]
        return [*filters, self._control_filter]

    def on_ready(self) -> None:
        for warning in self._warnings:
            self.notify(visible(warning), severity="warning", timeout=12, markup=False)
        self.jobs.start(self._get_going())
        self.set_interval(self.workspace.settings.poll_seconds, self.poll)
        self.set_interval(_STORE_CHECK_SECONDS, self._check_store)

    async def _get_going(self) -> None:
        """Only once the inbox is drawn whole, since both would slow that down."""
        await self.keyboard.ready.wait()
        self.poll()
        await asyncio.sleep(_QUICK)
        try:
            await in_thread(preload)
        finally:
            if not gc.isenabled():
                gc.freeze()  # what is loaded by now stays, so no later collection need look at it
                gc.enable()

    def on_unmount(self) -> None:
        self.poller.stop()
        self.jobs.cancel_all()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.take(event)
        else:
            await super().on_event(event)

    @property
    def is_home(self) -> bool:
        return self.screen is self.home and self.home.is_at_rest

    def wear(self, look: Look) -> None:
        self.palette = look.palette
        self.register_theme(look.theme)
        if not (self.is_running or look.theme.ansi) and look.theme.dark:
            # Before the start there is nothing to restyle, and Textual would parse the CSS twice.
            self.set_reactive(App.theme, look.theme.name)
            self.stylesheet.set_variables(self.get_css_variables())
        else:
            self.theme = look.theme.name
        for screen in self.screen_stack:
            for pane in screen.walk_children():
                if isinstance(pane, BlockList):
                    self.call_after_refresh(pane.redraw)

    def perform(self, id: str, cause: str) -> None:
        """Run an action as its key would."""
        if isinstance(self.screen, Page) and not self.jobs.holding:
            self.keyboard.run(self.screen, self.keymap.actions[id], cause)

    def activate(self) -> None:
        """Do what `enter` does here by default, whichever key has that now."""
        if isinstance(page := self.screen, Page):
            for action in Keymap().within(page.scopes):
                if "enter" in action.keys and self.keyboard.handler(page, action):
                    self.perform(action.id, "click")
                    return

    async def ask(self, dialog: "Dialog[T]") -> T | None:
        """Show a dialog and wait for its answer. None means that it was cancelled."""
        dialog.opened_by = current_writer().cause
        await self.push_screen(dialog)
        answer = await self.jobs.park(dialog.answer, dialog.when_answered)
        await self.pop_screen()
        return answer

    async def work(self, activity: str, work: Callable[[], T]) -> T:
        """Run `work` off the screen's thread, with `activity` on the status line if it is slow."""
        slow = asyncio.get_running_loop().call_later(_QUICK, self.report, activity)
        try:
            return await in_thread(work)
        finally:
            slow.cancel()
            self.report("")

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """No garbage is looked for until the next frame. That is a tenth of opening a screen."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if collecting:
                self.call_after_refresh(gc.enable)

    def report(self, activity: str) -> None:
        self.activity = activity
        self.show_hints()

    def progress(self, activity: str) -> None:
        """`report`, from the thread that does the work."""
        if self.is_running:
            self.call_later(self.report, activity)

    def tell(self, message: str) -> None:
        """Say something on the status line, until the next key."""
        self.message = message
        self.show_hints()

    def warn(self, *texts: str) -> None:
        for text in texts:
            self.notify(visible(text), severity="warning", timeout=8, markup=False)

    def did(self, *steps: "Step") -> None:
        """Show what steps did, and remember them as one for undo."""
        if changed := [step for step in steps if step.before != step.after or step.revert]:
            self.steps.append(changed)
        self.reload()
        self.tell(", ".join(step.label for step in steps) + ".")

    def reload(self) -> None:
        self._store_version = self.workspace.database.version
        self.standing = inbox.standing(self.workspace)
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.reload()
        self.show_hints()

    def show_hints(self) -> None:
        for bar in self.screen.children if self.screen_stack else ():
            if isinstance(bar, Hints | StatusLine):
                bar.update()

    def poll(self, *, timed: bool = True) -> None:
        async def poll() -> None:
            self.call_later(self.show_hints)
            await self.poller.poll(timed=timed)
            self.reload()
            self._announce()

        if not (timed and self.poller.running):
            self.jobs.start(poll())

    def _announce(self) -> None:
        if arrivals := inbox.take_arrivals(self.workspace):
            from cockpit.tui.outside import notify_terminal

            notice = arrival_notice(arrivals)
            self.notify(visible(notice), title="My turn", timeout=8, markup=False)
            if self.workspace.settings.notify:
                notify_terminal(self, notice)

    def _check_store(self) -> None:
        """Rows show up while a poll is still running, and when a command changes them."""
        try:
            if not self.jobs.holding and self.workspace.database.version != self._store_version:
                self.reload()
        except CockpitError as error:
            self.tell(str(error))
        self.show_hints()

    async def idle(self) -> None:
        """Wait until nothing is under way. Timers do not count."""
        await self.jobs.until(lambda: not self.jobs.busy)

    def fail(self, error: BaseException) -> None:
        if isinstance(error, OSError):
            error = CockpitError(
                f"{error.filename or 'A file'}: {error.strerror}.", "Check the disk."
            )
        if isinstance(error, CockpitError):
            self.notify(visible(str(error)), severity="error", timeout=10, markup=False)
            self.show_hints()
        else:
            self.call_later(_raise, error)

    def _fatal_error(self) -> None:
        # Textual's own crash screen prints every local variable, and one could hold a token.
        logging.getLogger(__name__).info("crashed", exc_info=True)
        self.panic(Text(visible(traceback.format_exc()) + "\nCockpit crashed. Drafts are saved."))


def _raise(error: BaseException) -> Any:
    raise error
