"""Real repositories for tests: a bare remote, an author's clone, and reviewers' clones."""

import copy
import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pygit2

from cockpit.cli.main import main
from cockpit.store.home import Home
from cockpit.workspace.workspace import Workspace

ROOT = Path(__file__).parents[2]
SOURCE = "".join(f"value_{n} = compute_something({n}, factor={n * 7})\n" for n in range(1, 41))
CHANGED = SOURCE.replace("value_10 = compute_something", "value_10 = compute_better")


def git(folder, *args, input=None):
    done = subprocess.run(["git", *map(str, args)], cwd=folder, input=input, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def note(branch="feature", round=1, verdict="approve", previous="none", findings=(), body=""):
    """A note as a plain writer makes it. Each finding is (id, severity, file, title, status)."""
    lines = [f"branch: {branch}", f"round: {round}", f"verdict: {verdict}", f"previous: {previous}"]
    lines.append("findings:")
    for id, *values in findings:
        lines.append(f"  - id: {id}")
        keys = ("severity", "file", "title", "status")
        lines += (f"    {key}: {value}" for key, value in zip(keys, values, strict=True))
    return ("\n".join(lines) + "\n" + (f"\n{body}\n" if body else "")).encode()


@dataclass
class Ran:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode(errors="surrogateescape")


class Clone:
    def __init__(self, folder, name):
        self.folder = Path(folder)
        git_dir = self.folder / ".git"
        if git_dir.is_file():  # a linked worktree
            git_dir = self.folder / self.git("rev-parse", "--git-common-dir")
        config = pygit2.Config(str((git_dir if git_dir.exists() else self.folder) / "config"))
        config["user.name"], config["user.email"] = name.capitalize(), f"{name}@example.com"

    def git(self, *args, input=None):
        return git(self.folder, *args, input=input)

    def rev(self, name="HEAD"):
        return self.git("rev-parse", name)

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message)
        return self.rev()

    def write(self, files):
        """Put these files in the working tree. None deletes one."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def attach(self, commit, data):
        """Put exact bytes on a commit with git alone."""
        blob = self.git("hash-object", "-w", "--stdin", input=data)
        self.git("notes", "--ref=review", "add", "--force", "-C", blob, commit)

    def note_on(self, commit):
        return self.git("notes", "--ref=review", "show", commit)


class Author(Clone):
    def propose(self, branch, files=None, message=None, pull=None, start="main"):
        self.git("checkout", "--quiet", "-B", branch, start)
        self.commit(files or {"app.py": CHANGED}, message or f"Add {branch}")
        return self.publish(branch, pull)

    def update(self, branch, files, message="Address the review", pull=None):
        self.git("checkout", "--quiet", branch)
        self.commit(files, message)
        return self.publish(branch, pull)

    def publish(self, branch, pull=None):
        pulls = [f"+{branch}:refs/pull/{pull}/head"] if pull else []
        self.git("push", "--quiet", "origin", f"+{branch}:refs/heads/{branch}", *pulls)
        return self.rev(branch)

    def rebase(self, branch, main_files, pull=None):
        """Main moves on, and the branch is rebased onto it."""
        self.update("main", main_files, "Move main on")
        self.git("rebase", "--quiet", "main", branch)
        return self.publish(branch, pull)


class Runner:
    """Runs cockpit in a folder, with a home of its own."""

    def __init__(self, folder, home):
        self.folder, self.home = Path(folder), Path(home)

    def configure(self, text):
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def workspace(self):
        return Workspace.open(self.folder, Home(self.home, self.home))

    def attempt(self, *args, input=b""):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), io.StringIO()
        with (
            patch.dict(os.environ, COCKPIT_HOME=str(self.home)),
            patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(input))),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                code = main(["-C", str(self.folder), *map(str, args)])
            except SystemExit as exit:
                code = exit.code
        out.flush()
        return Ran(code, out.buffer.getvalue(), err.getvalue())

    def run(self, *args, input=b""):
        """What a command that has to succeed prints."""
        ran = self.attempt(*args, input=input)
        assert ran.code == 0, ran.err or ran.out
        return ran.out

    def refused(self, *args, input=b""):
        """What a command that has to exit 1 says."""
        ran = self.attempt(*args, input=input)
        assert ran.code == 1, ran.out + ran.err
        return ran.err

    def spawn(self, *args, **options):
        """Cockpit as a process of its own."""
        command = [sys.executable, "-P", "-m", "cockpit", *map(str, args)]
        env = os.environ | {"COCKPIT_HOME": str(self.home)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(command, cwd=self.folder, env=env, **pipes | options)

    def json(self, *args):
        return json.loads(self.run(*args, "--json"))

    def show(self, request="feature"):
        return self.json("show", request)

    def inbox(self, *flags):
        """Rows by id, after a poll."""
        self.run("poll")
        return {row["id"]: row for row in self.json("inbox", *flags)}

    def history(self, request="feature"):
        return [entry["text"] for entry in self.json("history", request)]

    def add(self, title="Wrong factor", severity="major", at="app.py:10", *more, request="feature"):
        flags = ("--at", at, "--severity", severity, "--title", title, *more)
        return self.run("finding", "add", request, *flags).strip()

    def findings(self, request="feature"):
        return {finding["id"]: finding for finding in self.show(request)["findings"]}


class Reviewer(Clone, Runner):
    def __init__(self, folder, name, home):
        Clone.__init__(self, folder, name)
        Runner.__init__(self, folder, home)


class World:
    def __init__(self, folder, *init_flags):
        self.folder = Path(folder)
        self.remote = self.folder / "remote.git"
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", *init_flags, self.remote)
        git(folder, "init", "--quiet", "--initial-branch=main", *init_flags, "author")
        self.author = Author(self.folder / "author", "author")
        self.author.git("remote", "add", "origin", self.remote)
        self.author.commit({"app.py": SOURCE, "README.md": "# App\n"}, "Start")
        self.author.publish("main")

    def copy_to(self, folder):
        """A copy of it and its clones, which is far cheaper than building them again."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        for config in folder.glob("*/.git/config"):
            config.write_text(config.read_text().replace(str(self.folder), str(folder)))
        twin = copy.copy(self)
        twin.folder, twin.remote = folder, folder / self.remote.name
        twin.author = Author(folder / "author", "author")
        return twin

    def reviewer(self, name, *clone_flags, url=None):
        git(self.folder, "clone", "--quiet", *clone_flags, url or self.remote, name)
        return Reviewer(self.folder / name, name, self.folder / f"{name}-home")
