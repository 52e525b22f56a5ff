"""Driving the app as a user does: press keys, read the screen."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from cockpit.tui.app import Cockpit

_PATIENCE = 60


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    async def settle(self):
        """Wait for the idle signal, and for the frame that follows."""
        async with asyncio.timeout(_PATIENCE):
            while True:
                await self.pilot.pause(0)
                await self.app.idle()
                await self.pilot.pause(0)
                if not self.app.jobs.busy:
                    return

    def burst(self, *keys):
        """Keys all at once, as from a fast typist."""
        for key in keys:
            character = " " if key == "space" else key if len(key) == 1 else None
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, character))

    async def press(self, *keys):
        self.burst(*keys)
        await self.settle()

    async def type(self, text, *then):
        await self.press(*text, *then)

    @property
    def lines(self):
        update = self.app.screen._compositor.render_update(
            full=True, screen_stack=self.app._background_screens
        )
        return ["".join(strip.text for strip in strips) for strips in update.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def toasts(self):
        return "\n".join(toast.message for toast in self.app._notifications)

    def sees(self, *texts):
        for text in texts:
            assert text in self.text, f"{text!r} is not on the screen:\n{self.text}\n{self.toasts}"

    def misses(self, *texts):
        for text in texts:
            assert text not in self.text, f"{text!r} is on the screen:\n{self.text}"

    def at_cursor(self, text):
        marked = [line for line in self.lines if "▌" in line]
        assert any(text in line.rpartition("▌")[2] for line in marked), self.text


@asynccontextmanager
async def app_of(runner, request=None, size=(140, 44), settled=True):
    """The app, running in a reviewer's clone, after its first poll."""
    app = Cockpit(runner.workspace(), request)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        if settled:
            await driver.settle()
        yield driver
