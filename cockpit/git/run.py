"""Running the git executable: never through a shell, never with a prompt, never for ever."""

import atexit
import os
import re
import select
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.errors import Unavailable
from cockpit.text import decode

LOCAL_SECONDS = 300
NETWORK_SECONDS = 120
DURABLY = ("-c", "core.fsync=loose-object,reference")
"""By default git leaves these to the system, and a power cut can then undo a write."""

_QUIET = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "LANGUAGE": "en",
}
_UNWANTED = ("GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_running: set[int] = set()


class Result(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def text(self) -> str:
        return decode(self.out).removesuffix("\n")

    @property
    def reason(self) -> str:
        """Git's own words for a failure, on one line and without its hints."""
        said = self.err.partition("\nAnother git process")[0]
        lines = [line.strip() for line in said.splitlines()]
        told = [
            re.sub(r"^(fatal|error): ", "", line).rstrip(".")
            for line in lines
            if line and not line.startswith(("hint:", "Please make", "and the repo", "To "))
        ]
        return "; ".join(told[:3]) or f"exit status {self.code}"


class GitError(Unavailable):
    pass


def without_credentials(text: str) -> str:
    return _CREDENTIALS_IN_URL.sub("", text)


def run_git(
    args: Sequence[str],
    cwd: Path,
    *,
    input: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    timeout: float = LOCAL_SECONDS,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Run git to its end. A variable set to None in `env` is taken out of the environment."""
    wanted = {**os.environ, **_QUIET, **dict.fromkeys(_UNWANTED), **(env or {})}
    try:
        process = subprocess.Popen(
            ["git", *args],
            cwd=cwd,
            env={name: value for name, value in wanted.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # without a terminal, ssh cannot ask for a passphrase
        )
    except OSError as error:
        if not cwd.is_dir():
            raise GitError(f"The folder {cwd} does not exist.", "Check the path.") from None
        raise GitError(f"Cannot run git: {error.strerror}.", "Install git 2.31 or later.") from None
    except ValueError:
        raise GitError("A name holds a character that git cannot take.", "Check it.") from None
    _running.add(process.pid)
    try:
        told = _relay(process, progress, timeout) if progress else b""
        out, err = process.communicate(input, timeout)
        err = told + err
    except subprocess.TimeoutExpired:
        return Result(124, b"", f"no answer in {timeout:.0f} seconds")
    finally:
        if process.returncode is None:
            _end(process.pid)
            process.wait()
        _running.discard(process.pid)
    return Result(process.returncode, out, without_credentials(err.decode("utf-8", "replace")))


def _relay(
    process: subprocess.Popen[bytes], progress: Callable[[str], None], timeout: float
) -> bytes:
    """Pass on git's progress lines. Here the timeout is for silence, since a clone can be long."""
    assert process.stderr
    told = b""
    while select.select([process.stderr], [], [], timeout)[0]:
        chunk = os.read(process.stderr.fileno(), 4096)
        if not chunk:
            return b"\n".join(line for line in told.split(b"\n") if b"\r" not in line)
        told += chunk
        if lines := chunk.decode("utf-8", "replace").strip().splitlines():
            progress(without_credentials(lines[-1]))
    raise subprocess.TimeoutExpired(process.args, timeout)


def _end(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGTERM)


@atexit.register
def _end_all() -> None:
    for group in list(_running):
        _end(group)
