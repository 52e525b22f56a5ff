"""The process that follows edits, for as long as the inbox has open work."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable

from cockpit.actions.inbox.listing import folders_at_work
from cockpit.tui.shell.poller import start_cockpit
from cockpit.workspace.workspace import Workspace

_PATIENCE = 0.3


class Watcher:
    def __init__(self, workspace: Workspace, on_snapshot: Callable[[], object]) -> None:
        self._workspace, self._on_snapshot = workspace, on_snapshot
        self._folders: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None
        self.waits_here = False
        """Whether to watch this working tree, though it has no work yet."""

    def follow_store(self) -> None:
        """Start, restart or stop, so that it watches the working trees of the open rows."""
        folders = folders_at_work(self._workspace, also_here=self.waits_here)
        if folders == self._folders:
            return
        self.stop()
        self._folders = folders
        if folders:
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": subprocess.PIPE,
                "stderr": subprocess.DEVNULL,
            }
            self._process = start_cockpit(
                self._workspace, "cockpit.actions.inbox.watching", *folders, **pipes
            )
            assert self._process.stdout
            asyncio.get_running_loop().add_reader(self._process.stdout, self._read)

    def _read(self) -> None:
        assert self._process and self._process.stdout
        if os.read(self._process.stdout.fileno(), 4096):
            self._on_snapshot()
        else:
            self.stop()  # the poll still follows the work

    def stop(self) -> None:
        if process := self._process:
            assert process.stdin and process.stdout
            asyncio.get_running_loop().remove_reader(process.stdout)
            process.stdin.close()
            process.stdout.close()
            # It must not write after the app has gone, as into a demo that is being removed.
            process.send_signal(signal.SIGINT)  # so that it ends its own git processes
            try:
                process.wait(_PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self._process = None
