"""A shell in a worktree of its own at a request's head, which goes when the shell ends."""

import os
import subprocess
import tempfile
from pathlib import Path

from cockpit.actions.code.read import Code
from cockpit.errors import Unavailable
from cockpit.git.repo import HOOKLESS, UNLOCATED, Repo
from cockpit.text import short
from cockpit.workspace.workspace import Workspace


def make_worktree(workspace: Workspace, code: Code) -> Path:
    home = workspace.home.data_dir / "worktrees"
    home.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{short(code.head)}-", dir=home))
    # With no hooks, since `core.hooksPath` can name a folder of the request's own.
    code.clone.repo.git(*HOOKLESS, "worktree", "add", "--quiet", "--detach", str(folder), code.head)
    workspace.rows.tell(code.row.key, f"opened a shell at {short(code.head)}")
    return folder


def welcome(code: Code) -> str:
    return (
        f"A throwaway worktree of {code.row.request.label} at {short(code.head)}.\n"
        "What you run here is the author's code. `exit` removes it."
    )


def run_shell(folder: Path) -> None:
    shell = os.environ.get("SHELL") or "/bin/sh"
    variables = {name: value for name, value in os.environ.items() if name not in UNLOCATED}
    try:
        subprocess.run([shell], cwd=folder, env=variables, check=False)
    except OSError as error:
        raise Unavailable(f"Cannot start {shell}: {error.strerror}.", "Check $SHELL.") from None


def remove_worktree(code: Code, folder: Path) -> str:
    """Remove it, unless it has commits or edits of tracked files. Returns what happened."""
    if (folder / ".git").exists():
        there = Repo.find(folder, exactly=True)
        edits = there.git(*HOOKLESS, "status", "--porcelain", "--untracked-files=no").text
        if edits or there.commit_of("HEAD") != code.head:
            return (
                f"You changed it, so it is kept. To remove it: git worktree remove --force {folder}"
            )
    removed = code.clone.repo.attempt("worktree", "remove", "--force", str(folder))
    if removed.code and folder.exists():
        return f"{folder} could not be removed: {removed.reason}."
    return "The throwaway worktree is removed."
