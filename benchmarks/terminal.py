"""Timing a terminal program from outside, through a pty.

Output is stamped as it arrives and emulated only afterwards, so the emulator is in no figure.
"""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte

_QUIET = 0.04
_SAME_FRAME = 0.0015
# Private sequences that pyte would print as text.
_NOT_EMULATED = re.compile(rb"\x1b\[[<=>?][\d;]*(?:\$p|[a-gi-km-z])|\x1b[P_].*?\x1b\\", re.DOTALL)


class Terminal:
    """A program in a pty of its own, and the screen that it has drawn."""

    def __init__(self, argv, *, cwd=None, env=None, size=(160, 50), timeout=60):
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._timeout = timeout
        self._unread = []
        self.raw = bytearray()
        self._fd, child = os.openpty()
        self._set_size(*size)
        env = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor", **(env or {})}
        env = {name: value for name, value in env.items() if name not in ("COLUMNS", "LINES")}
        self._since = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in argv], cwd=cwd, env=env, preexec_fn=lambda: os.login_tty(child)
        )
        os.close(child)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._fd)

    def _set_size(self, columns, rows):
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    @property
    def text(self):
        rows = (self._screen.buffer[y] for y in range(self._screen.lines))
        return "\n".join("".join(row[x].data for x in range(self._screen.columns)) for row in rows)

    def _status_mb(self, name):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{name}:\s+(\d+)", status)[1]) / 1024

    @property
    def peak_mb(self):
        return self._status_mb("VmHWM")

    @property
    def resident_mb(self):
        return self._status_mb("VmRSS")

    @property
    def cpu_seconds(self):
        """Its own, and that of the children that have ended."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def wait(self, pattern=None):
        """Seconds from the start, or the last key, to the first frame that matches.

        Without a pattern, to the first frame at all.
        """
        deadline = time.perf_counter() + self._timeout
        while time.perf_counter() < deadline:
            while self._unread:
                at, frame = self._unread.pop(0)
                self._screen.dirty.clear()
                self._stream.feed(_NOT_EMULATED.sub(b"", frame))
                if re.search(pattern, self.text) if pattern else self._screen.dirty:
                    return at - self._since
            if not self._listen() and self.process.poll() is not None and not self._unread:
                raise ChildProcessError(f"It exited before {pattern!r} showed:\n{self.text}")
        raise TimeoutError(f"{pattern!r} did not show:\n{self.text}")

    def gather(self, seconds):
        """Take in frames for so long without emulating them, which would delay the later ones' stamps."""
        until = time.perf_counter() + seconds
        while time.perf_counter() < until and self._listen():
            pass

    def last_frame(self, quiet):
        """Seconds from the last key to the last output before `quiet` seconds of silence."""
        while select.select([self._fd], [], [], quiet)[0] and self._listen():
            pass
        return self._unread[-1][0] - self._since

    def press(self, keys, pattern=None):
        self.rest()
        self.send(keys)
        return self.wait(pattern)

    def send(self, keys):
        self._since = time.perf_counter()
        os.write(self._fd, keys.encode())

    def rest(self, seconds=0):
        """Take in whatever is still being drawn, for at least this long."""
        until = time.perf_counter() + seconds
        while self._listen() and time.perf_counter() < until:
            pass
        for _, frame in self._unread:
            self._stream.feed(_NOT_EMULATED.sub(b"", frame))
        self._unread.clear()

    def finish(self):
        """Wait for it to exit, and return its status."""
        deadline = time.perf_counter() + self._timeout
        while self.process.poll() is None and time.perf_counter() < deadline:
            self._listen()
        self.rest()
        return self.process.poll()

    def _listen(self):
        """Read until the program has been quiet for a moment. False once it has closed the pty."""
        while select.select([self._fd], [], [], _QUIET)[0]:
            try:
                data = os.read(self._fd, 1 << 20)
            except OSError:
                return False
            if not data:
                return False
            at = time.perf_counter()
            self.raw += data
            if b"\x1b[c" in data:  # some programs wait to hear what kind of terminal this is
                os.write(self._fd, b"\x1b[?62;22c")
            if self._unread and at - self._unread[-1][0] < _SAME_FRAME:
                data = self._unread.pop()[1] + data
            self._unread.append((at, data))
        return True
