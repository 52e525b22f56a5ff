"""Work that takes time: flows that hold the keyboard, jobs that do not, and the idle signal."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_REST_SECONDS = 0.2


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, on a daemon thread, so that quitting never waits for a remote."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def deliver(settle: Callable[[Any], None], value: object) -> None:
        with suppress(RuntimeError):  # the app has quit
            loop.call_soon_threadsafe(lambda: None if future.done() else settle(value))

    def run() -> None:
        try:
            deliver(future.set_result, work())
        except Exception as error:
            deliver(future.set_exception, error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await future


class Jobs:
    """Keys typed while a flow runs wait their turn, so typing ahead does what it would have."""

    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self._on_error = on_error
        self._tasks: set[asyncio.Task[None]] = set()
        self._parked: set[asyncio.Task[Any]] = set()
        self._flows: dict[asyncio.Task[None], float] = {}
        self._changed = asyncio.Event()

    def start(
        self, job: Coroutine[Any, Any, None], *, holds_keys: bool = False
    ) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        if holds_keys:
            self._flows[task] = time.monotonic()
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._flows.pop(task, None)
        if not task.cancelled() and (error := task.exception()):
            self._on_error(error)
        self._changed.set()

    async def park(
        self, answer: Awaitable[T], when_given: Callable[[Callable[[], None]], None]
    ) -> T:
        """Wait for the user, and so stop counting as busy until they have answered."""
        task = asyncio.current_task()
        assert task

        def resume() -> None:
            self._parked.discard(task)
            if task in self._flows:
                self._flows[task] = time.monotonic()

        self._parked.add(task)
        when_given(resume)
        self._changed.set()
        try:
            return await answer
        finally:
            resume()

    @property
    def holding(self) -> bool:
        return any(task not in self._parked for task in self._flows)

    @property
    def busy(self) -> bool:
        return bool(self._tasks - self._parked)

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def abandon_slow(self, seconds: float) -> bool:
        """Stop waiting for a flow that has held the keys this long. Its thread runs on."""
        now = time.monotonic()
        slow = [
            t for t, since in self._flows.items() if t not in self._parked and now - since > seconds
        ]
        for task in slow:
            task.cancel()
        return bool(slow)

    def cancel_all(self) -> None:
        for task in self._tasks:
            task.cancel()


class Rest:
    """Work that starts only once the cursor has rested on something, and once for each thing."""

    def __init__(self, work: Callable[[], Awaitable[None]]) -> None:
        self._work = work
        self._subject: object = None
        self._task: asyncio.Task[None] | None = None

    def on(self, jobs: Jobs, subject: object, *, again: bool = False) -> None:
        async def when_rested() -> None:
            await asyncio.sleep(_REST_SECONDS)
            await self._work()

        if again or subject != self._subject:
            if self._task:
                self._task.cancel()
            self._subject, self._task = subject, jobs.start(when_rested())
