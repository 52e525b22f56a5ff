"""The background poll. It runs in a process of its own, so that it never competes with a key."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress

from cockpit.actions.inbox.listing import poll_status
from cockpit.tui.shell.jobs import in_thread
from cockpit.workspace.workspace import Workspace

_NICENESS = 10


def start_cockpit(
    workspace: Workspace, *command: str, stdin: int, stdout: int, stderr: int
) -> subprocess.Popen[bytes]:
    """Run one of cockpit's modules in the background, on the same store."""
    home = workspace.home
    own_home = {"COCKPIT_HOME": str(home.data_dir)} if home.data_dir == home.config_dir else {}
    process = subprocess.Popen(
        # -P keeps the reviewed repository off the import path, where its files could be run.
        [sys.executable, "-P", "-m", *command],
        env=os.environ | own_home,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
    return process


class Poller:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = asyncio.Lock()
        self._asked = 0
        self._process: subprocess.Popen[bytes] | None = None
        self.fault = ""
        """Set when the poll itself broke, and so could not say why in the store."""

    @property
    def running(self) -> bool:
        """Whether a poll is running, or waiting for the one before."""
        return self._asked > 0

    async def poll(self, *, timed: bool) -> None:
        self._asked += 1
        try:
            async with self._lock:
                code, said = await in_thread(lambda: self.run_apart(timed=timed))
        finally:
            self._asked -= 1
        standing = poll_status(self._workspace)
        explained = said in (*standing.faults, *standing.notices)
        self.fault = f"The poll failed. {said}" if code and not explained else ""

    def run_apart(self, *, timed: bool) -> tuple[int, str]:
        """Run `cockpit poll` to its end. Returns its exit code and its last complaint."""
        workspace, nowhere = self._workspace, subprocess.DEVNULL
        command = ["cockpit", "-C", str(workspace.folder)]
        command += ["--local", "poll"] if workspace.local_only else ["poll"]
        if timed:
            command.append("--timed")
        self._process = process = start_cockpit(
            workspace, *command, stdin=nowhere, stdout=nowhere, stderr=subprocess.PIPE
        )
        said = process.communicate()[1].decode("utf-8", "replace")
        return process.returncode, said.strip().rpartition("\n")[2].removeprefix("cockpit: ")

    def stop(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(OSError):
                self._process.send_signal(signal.SIGINT)  # so that it ends its own git processes
