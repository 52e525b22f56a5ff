"""Runs the steps of a CI workflow as a runner would, in a checkout as bare as a runner's."""

import os
import re
import subprocess
import sys
import zipfile
from functools import reduce
from pathlib import Path

import yaml

from tests.support.world import git

LAUNCHER = f'#!/bin/sh\nexec "{sys.executable}" -P -m cockpit "$@"\n'


def launcher_wheel(folder):
    """A wheel that installs at once, and whose `cockpit` is the one under test."""
    path, info = Path(folder, "launcher-1-py3-none-any.whl"), "launcher-1.dist-info"
    script = zipfile.ZipInfo("launcher-1.data/scripts/cockpit")
    script.external_attr = 0o100755 << 16
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(script, LAUNCHER)
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: launcher\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


class Job:
    """One run. `contexts` are what `${{ }}` can name; without `vars`, cockpit is there already."""

    def __init__(self, folder, workflow, contexts, env=()):
        self.folder, self.workflow, self.contexts = Path(folder), yaml.safe_load(workflow), contexts
        self.tree, self._bin = self.folder / "tree", self.folder / "bin"
        self.tree.mkdir(parents=True)
        self._bin.mkdir()
        self._path = self.folder / "path"
        self._path.write_text("")
        self.env = os.environ | {"RUNNER_TEMP": str(self.folder), "GITHUB_PATH": str(self._path)}
        self.env |= {"COCKPIT_HOME": str(self.folder / "home"), **dict(env)}

    def _expanded(self, values):
        def value(match):
            return str(reduce(lambda node, key: node[key], match[1].split("."), self.contexts))

        return {key: re.sub(r"\$\{\{ (\S+) \}\}", value, str(it)) for key, it in values.items()}

    def run(self, name, url="", config=(), shallow=False):
        """The exit code and the output of the last step that ran."""
        for step in self.workflow["jobs"][name]["steps"]:
            if "uses" in step:
                self.check_out(url, config, self._expanded(step["with"])["ref"], shallow)
            elif step["name"] == "Install cockpit" and "vars" not in self.contexts:
                self.install()
            elif (done := self.shell(step["run"], step.get("env", {}))).returncode:
                break
        return done.returncode, done.stdout

    def install(self):
        (self._bin / "cockpit").write_text(LAUNCHER)
        (self._bin / "cockpit").chmod(0o755)

    def shell(self, script, env):
        path = os.pathsep.join([*self._path.read_text().split(), str(self._bin), self.env["PATH"]])
        env = self.env | self._expanded(self.workflow.get("env", {}) | env) | {"PATH": path}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(["bash", "-e", "-c", script], cwd=self.tree, env=env, **output)

    def check_out(self, url, config, commit, shallow):
        git(self.tree, "init", "--quiet")
        git(self.tree, "remote", "add", "origin", url)
        for key, value in config:
            git(self.tree, "config", key, value)
        wanted = ["--depth=1", "origin", commit] if shallow else ["origin"]
        git(self.tree, "fetch", "--quiet", *wanted)
        git(self.tree, "checkout", "--quiet", "--detach", commit)
