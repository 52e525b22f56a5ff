"""The process that studies a change for the app."""

import os
import subprocess
import sys


def test_it_ends_when_the_app_has_gone(tmp_path):
    started, git = tmp_path / "started", tmp_path / "git"
    os.mkfifo(started)
    git.write_text(f"#!/bin/sh\necho >'{started}'\nexec sleep 600\n")
    git.chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    command = [sys.executable, "-m", "cockpit.actions.code.studied", tmp_path, "a", "b"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE) as helper:
        started.read_text()
        assert helper.poll() is None
        helper.stdin.close()
        assert helper.wait(60) != 0
