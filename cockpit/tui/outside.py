"""What lies outside the screen: the editor, the browser, the clipboard and notifications."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from cockpit.review.errors import CockpitError
from cockpit.review.text import decode_saved, encode, visible_line

_TAKES_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx")


def edit_text(app: App[Any], text: str, name: str = "review.md", line: int | None = None) -> str:
    """The text after the user's editor has had it."""
    setting = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    problem = ""
    with tempfile.TemporaryDirectory(prefix="cockpit-") as folder:
        # The name is someone else's, and only its ending matters to an editor.
        path = Path(folder, "".join(c if c.isalnum() or c in "._-" else "_" for c in name)[-80:])
        path.write_bytes(encode(text))
        try:
            with app.suspend():
                problem = _run_editor(setting, path, line)  # an exception here would never resume
        except SuspendNotSupported:
            problem = "cannot run without a terminal"
        if problem or not path.exists():
            raise CockpitError(
                f"The editor, {setting}, {problem or 'removed the file'}.",
                "Check $EDITOR. The text is kept.",
            )
        return decode_saved(path.read_bytes()).replace("\r\n", "\n")


def _run_editor(setting: str, path: Path, line: int | None) -> str:
    try:
        command = shlex.split(setting)
        at = [f"+{line}"] if line and Path(command[0]).name in _TAKES_A_LINE else []
        code = subprocess.run([*command, *at, str(path)], check=False).returncode
    except (OSError, ValueError, IndexError):
        return "could not be started"
    except KeyboardInterrupt:
        return "was interrupted"
    return f"exited with status {code}" if code else ""


def open_in_browser(url: str) -> None:
    if not url.startswith(("https://", "http://")):
        raise CockpitError("This has no web page.")
    # In a process of its own, so that nothing a browser prints lands on the screen.
    opener = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", opener, visible_line(url)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):  # some browsers stay in the foreground
        if process.wait(timeout=2):
            raise CockpitError("No browser could be opened.", f"Set $BROWSER, or go to {url}")


def copy(app: App[Any], text: str) -> None:
    """By OSC 52, which crosses SSH. tmux ignores that by default, so it is told as well."""
    app.copy_to_clipboard(encode(text).decode("utf-8", "replace"))
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.TimeoutExpired):
            command = ["tmux", "load-buffer", "-w", "-"]
            subprocess.run(command, input=encode(text), capture_output=True, timeout=2, check=False)


def notify_terminal(app: App[Any], text: str) -> None:
    """OSC 9, which terminals turn into a desktop notification, and the bell for the rest."""
    if app._driver:  # Textual has no public way to write an escape sequence
        app._driver.write(f"\x1b]9;cockpit: {visible_line(text)[:200]}\x07")
    app.bell()
