"""Work that takes time: flows that hold the keyboard, jobs that do not, and the idle signal.

Writes run one at a time, in order, and one that has begun is seen to its end. A read has a thread
of its own, so that one that was given up on delays nothing.
"""

import asyncio
import contextvars
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_REST_SECONDS = 0.2


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, on a daemon thread, so that quitting never waits for a remote."""
    future, run = _packaged(work)
    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _packaged(work: Callable[[], T]) -> tuple[Future[T], Callable[[], None]]:
    """A future, and the function that fills it by running `work` in the caller's context."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    return future, partial(contextvars.copy_context().run, run)


class _Worker:
    """One daemon thread that runs what it is given, in order. An executor's would delay a quit."""

    def __init__(self) -> None:
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future, run = _packaged(work)
        self._queue.put(run)
        if self._thread.ident is None:
            self._thread.start()
        return future

    def stop(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while run := self._queue.get():
            run()


class Jobs:
    """The running tasks. Keys typed during a flow wait, so typing ahead does what it would have."""

    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self._on_error = on_error
        self._tasks: set[asyncio.Task[None]] = set()
        self._parked: set[asyncio.Task[Any]] = set()
        self._flows: dict[asyncio.Task[None], float] = {}
        self._changed = asyncio.Event()
        self._stoppable: set[asyncio.Task[Any] | None] = set()
        self._ended = False
        self._worker = _Worker()
        self._writes: set[asyncio.Future[Any]] = set()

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

    async def write(self, work: Callable[[], T], when_late: Callable[[T], None]) -> T:
        """Run `work` after every earlier write.

        If the caller is cancelled, a write that has not begun is dropped. One that has begun
        goes on, and `when_late` gets its result.
        """
        queued = self._worker.submit(work)
        result = asyncio.wrap_future(queued)
        self._writes.add(result)
        result.add_done_callback(self._written)

        async def see_out() -> None:
            when_late(await result)

        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            if not queued.cancel() and not self._ended:
                self.start(see_out())
            raise

    def _written(self, result: "asyncio.Future[Any]") -> None:
        self._writes.discard(result)
        self._changed.set()

    @property
    def writing(self) -> bool:
        return bool(self._writes)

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

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """Let the flow be abandoned in here. Elsewhere it might leave half a screen behind."""
        task = asyncio.current_task()
        self._stoppable.add(task)
        try:
            yield
        finally:
            self._stoppable.discard(task)

    def abandon_slow(self, seconds: float) -> bool:
        """Stop waiting for a flow that has held the keys this long. See `write` for its work."""
        now = time.monotonic()
        slow = [
            t for t, since in self._flows.items() if t in self._stoppable and now - since > seconds
        ]
        for task in slow:
            task.cancel()
        return bool(slow)

    async def finish_writes(self, seconds: float) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=seconds)

    def cancel_all(self) -> None:
        self._ended = True
        for task in self._tasks:
            task.cancel()
        self._worker.stop()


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
