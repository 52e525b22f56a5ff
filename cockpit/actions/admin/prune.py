"""Freeing caches. Nothing that cannot be had again is touched."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.frozen import frozen
from cockpit.git import snapshots
from cockpit.git.notes.index import cache_folder
from cockpit.git.notes.tree import PARKED
from cockpit.git.repo import Repo
from cockpit.review.model.row import Row, Status, Tab
from cockpit.store.codec import dump
from cockpit.store.locks import locked
from cockpit.text import count
from cockpit.workspace.changes import work_lock
from cockpit.workspace.clones import Clone, own_clone_path
from cockpit.workspace.round_cache import notes_lock
from cockpit.workspace.round_reader import RoundReader
from cockpit.workspace.ui_state import conversations
from cockpit.workspace.workspace import Workspace


@frozen
class Cache:
    name: str
    size: int
    """In bytes."""
    free: Callable[[], object]
    kept_for: str = ""
    """Why it stays."""
    only_in_use: bool = False
    """Whether it stays only for open requests, so that pruning everything would free it."""


def prune(workspace: Workspace, *, everything: bool = False, dry_run: bool = False) -> list[Cache]:
    """Free and list the caches. `everything` adds open requests' clones, which can be made again."""
    with work_lock(workspace), notes_lock(workspace):
        scopes = [scope for (scope,) in workspace.database.run("SELECT DISTINCT scope FROM rows")]
        rows = workspace.rows.in_scope(scopes, archived=True)
        caches = [
            *_own_clones(workspace, rows, everything),
            *_indexes(workspace),
            *_snapshots(workspace, rows),
            *_conversations(workspace, rows),
        ]
        for cache in caches:
            if not (dry_run or cache.kept_for):
                cache.free()
    return caches


def _own_clones(workspace: Workspace, rows: Sequence[Row], everything: bool) -> Iterator[Cache]:
    home = workspace.home
    paths = {repo: own_clone_path(home, repo) for repo in {row.request.repo for row in rows}}

    def remove(path: Path) -> None:
        with locked(home, path.with_suffix(".git").name):  # a clone under way holds it
            shutil.rmtree(path, ignore_errors=True)

    for path in sorted(home.clones.glob("*")):
        served = [row for row in rows if paths[row.request.repo] == path]
        name = f"clone of {served[0].request.slug}" if served else f"clone {path.name}"
        unfinished = path.suffix == ".pending"
        need = "" if unfinished else _work_only_in(workspace, path, served)
        live = 0 if need or everything else sum(row.tab is not Tab.ARCHIVED for row in served)
        need = count(live, "open request") if live else need
        yield Cache(name, _size(path), partial(remove, path), need, only_in_use=bool(live))


def _work_only_in(workspace: Workspace, path: Path, rows: Sequence[Row]) -> str:
    """What would be lost with a clone, if anything. One that cannot be checked is kept."""
    try:
        repo = Repo.find(path, exactly=True)
        if unpushed := RoundReader(Clone.of(repo, workspace.settings)).unpushed:
            return count(len(unpushed), "unpushed note")
        if repo.refs(PARKED):
            return "a parked note"
    except CockpitError as error:
        return f"it cannot be checked for unpushed notes: {error.cause}"
    return "a draft" if any(row.draft or row.status is Status.RUNNING for row in rows) else ""


def _indexes(workspace: Workspace) -> Iterator[Cache]:
    for path in dict.fromkeys(
        [*workspace.clones.known.all(), *map(str, workspace.home.clones.glob("*"))]
    ):
        folder = cache_folder(Repo(Path(path), Path(path), None))
        if folder.is_dir():
            free = partial(
                shutil.rmtree, folder, ignore_errors=True
            )  # its clone may have gone first
            yield Cache(f"index of the notes and the code in {path}", _size(folder), free)


def _snapshots(workspace: Workspace, rows: Sequence[Row]) -> Iterator[Cache]:
    """Let go of the snapshots that no open row needs. Git's own collection then deletes them."""
    needed = {commit for row in rows if row.tab is not Tab.ARCHIVED for commit in _needed_by(row)}
    for path in workspace.clones.known.all():
        with suppress(CockpitError):  # the clone may be gone
            repo = Repo.find(Path(path), exactly=True)
            if stale := {ref: id for ref, id in snapshots.kept(repo).items() if id not in needed}:
                name = f"{count(len(set(stale.values())), 'snapshot')} in {path}"
                size = snapshots.size_of(repo, stale)
                yield Cache(name, size, partial(repo.set_refs, dict.fromkeys(stale)))


def _needed_by(row: Row) -> Iterator[str]:
    yield from (row.request.head, row.request.base, row.draft.head, row.run.head if row.run else "")
    yield from (round.commit for round in (*row.rounds, *([row.offer.round] if row.offer else [])))
    for finding in (*row.findings, *row.remarks):
        yield from (anchor.commit for anchor in (finding.anchor, finding.origin) if anchor)


def _conversations(workspace: Workspace, rows: Sequence[Row]) -> Iterator[Cache]:
    facts, archived = conversations(workspace), {str(r.key) for r in rows if r.tab is Tab.ARCHIVED}
    stale = {key: found for key, found in facts.all().items() if key in archived}

    def forget() -> None:
        for key in stale:
            facts.remove(key)
        workspace.database.run("VACUUM")

    if stale:
        name = f"conversations of {count(len(stale), 'archived request')}"
        yield Cache(name, len(dump(stale)), forget)


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
