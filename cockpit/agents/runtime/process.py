"""Running somebody else's program: within a time and a size, and leaving nothing of it behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event

from cockpit.errors import Unavailable
from cockpit.text import one_line

MAX_OUTPUT = 64 << 20
"""All that a program may print in one call, its log and its tools' results included."""

_TICK = 0.05
_GRACE = 1
_KEPT_OF_ERRORS = 4000
# Its input closes when cockpit ends, however it ends, and then the program's group goes too.
_GUARD = 'read -r _ || kill -s KILL -- "-$0"'


class AgentError(Unavailable):
    pass


class Stopped(AgentError):
    def __init__(self) -> None:
        super().__init__("It was stopped.")


@dataclass(frozen=True)
class Exit:
    code: int
    errors: bytes
    """The end of its standard error."""

    @property
    def last_words(self) -> str:
        lines = self.errors.decode("utf-8", "replace").strip().splitlines()
        return one_line(lines[-1])[:300].rstrip(".") if lines else ""

    def __str__(self) -> str:
        how = f"exited with status {self.code}"
        if self.code < 0:
            how = f"was killed by signal {-self.code}"
        return f"{how}: {self.last_words}" if self.last_words else how


def run_program(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    input: bytes,
    take: Callable[[bytes], None],
    timeout: float,
    stop: Event,
) -> Exit:
    """Run it to its end. `take` gets its output as that arrives, and may raise to end it."""
    # From a file, so that a program which never reads its input cannot block the writing of it.
    with TemporaryFile() as prompt:
        prompt.write(input)
        prompt.seek(0)
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise AgentError(f"Cannot run {command[0]}: {cause}.", "Check the settings.") from None
    with process, _ending(process):
        errors = _listen(process, take, timeout, stop)
    return Exit(process.returncode, errors)


def _listen(
    process: subprocess.Popen[bytes], take: Callable[[bytes], None], timeout: float, stop: Event
) -> bytes:
    assert process.stdout and process.stderr
    deadline, errors, size = time.monotonic() + timeout, b"", 0
    with selectors.DefaultSelector() as pipes:
        for pipe in (process.stdout, process.stderr):
            pipes.register(pipe, selectors.EVENT_READ)
        while True:
            if stop.is_set():
                raise Stopped
            if time.monotonic() > deadline:
                raise AgentError(
                    f"The agent timed out: no answer in {timeout:g} seconds.",
                    "Raise `timeout_seconds` under [agent] if it needs longer.",
                )
            # A child that it left behind can hold the pipes open, so its exit is what counts.
            ended = process.poll() is not None
            ready = pipes.select(0 if ended or not pipes.get_map() else _TICK)
            if ended and not ready:
                return errors
            for key, _ in ready:
                chunk = os.read(key.fd, 1 << 16)
                size += len(chunk)
                if size > MAX_OUTPUT:
                    raise too_much(MAX_OUTPUT)
                if not chunk:
                    pipes.unregister(key.fileobj)
                elif key.fileobj is process.stdout:
                    take(chunk)
                else:
                    errors = (errors + chunk)[-_KEPT_OF_ERRORS:]
            if not pipes.get_map():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK)


def too_much(limit: int) -> AgentError:
    return AgentError(
        f"The agent printed more than {limit >> 20} MiB, which is the limit.",
        "Check that it prints its answer and nothing else.",
    )


@contextmanager
def _ending(process: subprocess.Popen[bytes]) -> Iterator[None]:
    guard = None
    try:
        guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield
    finally:
        if process.poll() is None:
            _signal(process.pid, signal.SIGTERM)  # a chance to end what it started elsewhere
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE)
        _signal(process.pid, signal.SIGKILL)
        if guard:
            guard.communicate(b"done\n")


def _signal(group: int, number: int) -> None:
    with suppress(OSError):
        os.killpg(group, number)
