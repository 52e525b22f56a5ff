"""Sharing notes through a remote: what would go out, pushing, and syncing."""

import time
from dataclasses import dataclass, replace

from cockpit.errors import CockpitError
from cockpit.git import remotes
from cockpit.git.notes import remote as note_remote
from cockpit.git.notes.index import NoteIndex
from cockpit.git.notes.tree import Notes, advance, park
from cockpit.review.inbox.status import after_push
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row
from cockpit.review.rounds.note.labels import labels_of
from cockpit.review.rounds.note.merge import Merged, merge_notes
from cockpit.review.rounds.note.reader import read_note
from cockpit.store.settings import NO_REMOTE
from cockpit.text import count, short
from cockpit.workspace.clones import Clone
from cockpit.workspace.round_cache import refresh_clone, rows_of, unpushed_counts
from cockpit.workspace.round_reader import Notebook
from cockpit.workspace.workspace import Workspace


@dataclass(frozen=True)
class Outgoing:
    commit: str
    round: Round | None
    """None for a note that is no round."""
    remote_lacks_commit: bool


@dataclass(frozen=True)
class PushPreview:
    remote: str
    url: str
    notes: tuple[Outgoing, ...]


def remote_of(clone: Clone) -> str:
    if remote := clone.notes_remote:
        return remote
    if clone.remotes:
        raise CockpitError(
            'Notes stay in this clone, since `notes_remote` is "none".',
            "Set it to a remote to share them.",
        )
    raise CockpitError(
        "This repository has no remote.", "Add one with `git remote add origin URL`."
    )


def clone_to_push(workspace: Workspace, row: Row | None) -> Clone | None:
    """This row's clone, unless it is another row's that has notes waiting."""
    own = workspace.clone_for(row) if row else workspace.clone
    counts = unpushed_counts(workspace).all()
    if own and counts.get(own.path):
        return own
    rows = workspace.rows.in_scope(workspace.scopes, archived=True)
    waiting = next((other for other in rows if counts.get(other.clone)), None)
    return workspace.clone_for(waiting) if waiting else own or workspace.clone


def keep_notes_here(workspace: Workspace, clone: Clone) -> str:
    """Stop sharing a repository's notes. Returns a warning if the user's settings overrule that."""
    clash = "".join(workspace.save_setting(["repos", clone.name, "notes_remote"], NO_REMOTE))
    if not clash:
        unpushed_counts(workspace).set(clone.path, 0)
    return clash


def preview_push(clone: Clone) -> PushPreview:
    repo, remote = clone.repo, remote_of(clone)
    live = remotes.advertised(repo, remote)
    note_remote.fetch_notes(repo, remote, live)
    unpushed = Notebook(clone).unpushed
    present = [commit for commit in unpushed if repo.has(commit)]
    asked = "".join(
        f"{line}\n" for line in (*present, *(f"^{id}" for id in set(live.refs.values())))
    )
    listing = repo.git("rev-list", "--ignore-missing", "--stdin", input=asked.encode())
    lacking = set(listing.text.split()) if present else set()
    notes = []
    for commit, data in zip(unpushed, repo.objects.blobs(unpushed.values()), strict=True):
        round = read_note(commit, data)
        notes.append(
            Outgoing(commit, round if isinstance(round, Round) else None, commit in lacking)
        )
    url = next((known.url for known in clone.remotes if known.name == remote), remote)
    return PushPreview(remote, url, tuple(notes))


def push(clone: Clone, workspace: Workspace | None = None) -> str:
    """Push the notes, and say what happened. With a workspace, its rows hear of it."""
    remote = remote_of(clone)
    try:
        pushed = note_remote.push_notes(clone.repo, remote)
    finally:
        if workspace:
            refresh_clone(workspace, clone)
    if workspace and clone.settings.share == "notes":
        for row in rows_of(workspace, clone):
            if row.unsent:
                workspace.rows.update(row.key, lambda stored: after_push(stored, time.time()))
    return (
        f"Pushed {count(pushed, 'note')} to {remote}."
        if pushed
        else f"{remote} has every note already."
    )


def sync(clone: Clone, workspace: Workspace | None = None) -> list[str]:
    """Fetch the remote's notes and merge them into mine. Returns what happened, a line each."""
    repo, remote = clone.repo, remote_of(clone)
    theirs = note_remote.fetch_notes(repo, remote)
    report: list[str] = []
    touched: set[str] = set()

    def propose(mine: Notes) -> str | None:
        report.clear()
        if theirs.tip is None or (mine.tip and repo.contains(mine.tip, theirs.tip)):
            report.append(f"Nothing new on {remote}.")
            return None
        base = note_remote.common_notes(mine, theirs)
        arrived = {commit: blob for commit, blob in theirs.differences(base).items() if blob}
        touched.update(arrived)
        report.append(f"Took {count(len(arrived), 'note')} from {remote}.")
        if mine.tip is None or mine.tip == base.tip:
            return theirs.tip
        merged, blobs = _merge(base, mine, theirs)
        report.extend(f"Merged two notes on {short(commit)} into one." for commit in merged.joined)
        report.extend(f"{branch}: {f.was} is now {f.id}." for branch, f in merged.renumbered)
        for commit, note in merged.parked.items():
            ref = park(repo, commit, note)
            report.append(
                f"The notes on {short(commit)} cannot merge. {remote}'s stays; mine is parked as {ref}"
            )
        message = "Merge review notes\n"
        return repo.objects.write_commit(
            theirs.tree_with(blobs), [mine.tip, theirs.tip], message, repo.user
        )

    advance(repo, propose)
    if workspace:
        refresh_clone(workspace, clone)
        for row in rows_of(workspace, clone):
            if any(round.commit in touched for round in row.rounds):
                workspace.rows.update(row.key, lambda row: replace(row, syncs=row.syncs + 1))
    return report


def _merge(base: Notes, mine: Notes, theirs: Notes) -> tuple[Merged, dict[str, str | None]]:
    """Merge the requests that either side has touched. Returns the blobs to set in their tree."""
    objects = mine.repo.objects
    touched = {*mine.differences(base), *theirs.differences(base)}
    sides = [{c: data for c in touched if (data := n.read(c)) is not None} for n in (mine, theirs)]
    labels = {name for side in sides for data in side.values() for name in labels_of(data)}
    ours, yours = (
        NoteIndex(n).about(labels) | side for n, side in zip((mine, theirs), sides, strict=True)
    )
    common = {c: data for c in ours | yours if (data := base.read(c)) is not None}
    merged = merge_notes(common, ours, yours)
    changed = {c: note for c, note in merged.notes.items() if note != yours.get(c)}
    return merged, {commit: objects.write_blob(note) for commit, note in changed.items()}
