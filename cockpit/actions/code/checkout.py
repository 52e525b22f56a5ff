"""Checking a request out: the one action that moves the working tree."""

import shlex
from dataclasses import dataclass

from cockpit.actions.code.read import open_code
from cockpit.errors import CockpitError
from cockpit.git import checkout as tree
from cockpit.text import short
from cockpit.workspace.fetch import fetch_request
from cockpit.workspace.workspace import Workspace


@dataclass(frozen=True)
class Checkout:
    report: tuple[str, ...]
    """How the working tree stood."""
    obstacles: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    """What was done, and the way back."""


def checkout(workspace: Workspace, key: int, *, check: bool = False) -> Checkout:
    """Report how the working tree stands, then detach at the head unless something is in the way."""
    row, clone = workspace.rows.get(key), workspace.clone
    if not clone or not clone.repo.work_tree:
        raise CockpitError("There is no working tree here.", "Run this in a clone that has one.")
    if row.request.repo not in clone.repos and workspace.clone_for(row) != clone:
        raise CockpitError(f"This is not a clone of {row.request.slug}.", "Run this in one.")
    request = open_code(workspace, key).row.request
    fetch_request(clone, request)
    repo = clone.repo
    branch, commit = repo.current_branch, repo.commit_of("HEAD")
    relation = tree.relation(repo, commit, request.head)
    tracked = repo.config.get(f"branch.{branch}.merge", "")
    its_own = (
        branch == request.branch.rpartition(":")[2] or tracked == f"refs/pull/{request.number}/head"
    )
    whose = "the request's branch" if its_own else f"not the request's branch, {request.branch}"
    report = [f"branch: {branch or 'detached'} ({whose})", f"relation: {relation}"]
    if its_own and relation.startswith(("ahead", "diverged")):
        report.append("The commits that only this branch has are not pushed, and not under review.")
    obstacles = tuple(tree.obstacles(repo))
    if check or obstacles:
        return Checkout(tuple(report), obstacles)
    last = None if branch else tree.last_branch(repo)
    outcome = [f"Before it was detached, HEAD was on {last}."] if last else []
    tree.detach(repo, request.head)
    back = f"--detach {commit}"
    if branch:  # one without commits is no ref yet, so it has to be started again
        back = shlex.quote(branch) if commit else f"--orphan {shlex.quote(branch)}"
    outcome.append(f"Detached at {short(request.head)}. The way back: git switch {back}")
    return Checkout(tuple(report), outcome=tuple(outcome))
