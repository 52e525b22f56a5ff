"""A driver that survives a closed terminal, and handlers for the signals that end the app."""

import asyncio
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from encodings.utf_8 import IncrementalDecoder
from functools import partial
from pathlib import Path
from typing import Any

from textual.drivers import linux_driver
from textual.drivers.linux_driver import LinuxDriver

# Textual decodes input strictly, so one Latin-1 byte in a paste would end the app.
vars(linux_driver)["getincrementaldecoder"] = lambda _: partial(IncrementalDecoder, "replace")


class _Output(io.FileIO):
    """A terminal's file, which drops what it is given once the terminal has closed."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


class ClosableDriver(LinuxDriver):
    """A driver that outlasts its terminal. Textual's loses its output thread, and blocks for ever."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        assert sys.__stderr__
        output = io.BufferedWriter(_Output(sys.__stderr__.fileno(), "w", closefd=False))
        self._file = io.TextIOWrapper(output, sys.__stderr__.encoding, sys.__stderr__.errors)


def on_signals(leave: Callable[[int], object]) -> None:
    """Have the running loop call `leave` with the exit status for a signal that ends the app."""
    loop = asyncio.get_running_loop()

    def hang_up() -> None:
        with Path(os.devnull).open("w") as nowhere:  # for whatever is printed on the way out
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
        leave(128 + signal.SIGHUP)

    def interrupt(*_: object) -> None:
        if loop.is_closed():
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(leave, 128 + signal.SIGINT)

    loop.add_signal_handler(signal.SIGHUP, hang_up)
    loop.add_signal_handler(signal.SIGTERM, leave, 128 + signal.SIGTERM)
    # Not through the loop, which would also hear the ctrl+c that is meant for an editor.
    signal.signal(signal.SIGINT, interrupt)
