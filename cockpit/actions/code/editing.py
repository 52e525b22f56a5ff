"""Editing a request's files: which editor, which file, and where an edited copy is kept."""

import tempfile
from pathlib import Path

from cockpit.actions.code.read import Code
from cockpit.errors import Unavailable
from cockpit.git.run import run_git
from cockpit.text import encode
from cockpit.workspace.workspace import Workspace


def editor_command(workspace: Workspace) -> str:
    """The shell command that git would edit a commit message with."""
    asked, clone = ("var", "GIT_EDITOR"), workspace.clone
    result = clone.repo.attempt(*asked) if clone else run_git(asked, workspace.folder)
    if result.code or not result.text:
        raise Unavailable("Git knows of no editor.", "Set $EDITOR, or git's core.editor.")
    return result.text


def working_file(code: Code, path: str) -> Path | None:
    """A file of the request in the working tree, if the request is checked out there."""
    repo = code.clone.repo
    if not repo.work_tree:
        return None
    its_own = repo.current_branch == code.row.request.branch
    if not its_own and repo.commit_of("HEAD") != code.head:
        return None
    file = repo.work_tree.resolve() / path
    # A link is the author's, and could lead to any file of mine.
    return file if file.is_file() and file.resolve() == file else None


def keep_copy(workspace: Workspace, name: str, text: str) -> Path:
    """Save an edited copy in a new folder under cockpit's data."""
    edits = workspace.home.data_dir / "edits"
    edits.mkdir(exist_ok=True)
    file = Path(tempfile.mkdtemp(prefix="", dir=edits), name)
    file.write_bytes(encode(text))
    return file
