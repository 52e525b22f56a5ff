"""Choosing how a repository's objects are read."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cockpit.git.repo import Repo
from cockpit.git.objects.protocol import Objects


def open_objects(repo: Repo) -> Objects:
    """Through libgit2 where it can, which is far faster; otherwise through the git executable."""
    from cockpit.git.objects.executable import ExecutableObjects

    # libgit2 cannot fetch what a partial clone lacks, nor notice that a shallow one was deepened.
    if repo.is_partial or repo.is_shallow or "extensions.objectformat" in repo.config:
        return ExecutableObjects(repo)
    from cockpit.git.objects.library import LibraryObjects

    return LibraryObjects.open(repo.common_dir) or ExecutableObjects(repo)
