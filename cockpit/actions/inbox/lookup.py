"""From what someone typed for PR to a row, and reading one row afresh."""

from contextlib import suppress

from cockpit.errors import CockpitError, NotFound, Unavailable
from cockpit.forges.hosts import Host
from cockpit.git.run import GitError
from cockpit.review.inbox.poll import Observed
from cockpit.review.model.reference import Reference
from cockpit.review.model.row import Row, Tab
from cockpit.workspace.forge_access import connected_hosts, forge_of, local_forge
from cockpit.workspace.observations import Found, refresh, save_observations
from cockpit.workspace.round_cache import fetch_notes, refresh_rounds
from cockpit.workspace.stored_rows import stored
from cockpit.workspace.workspace import Workspace


def find(workspace: Workspace, text: str, *, network: bool = True) -> Found:
    """The row for PR. A stored one is read afresh: from its forge only with `network`."""
    reference = workspace.forges.read_reference(text)
    row = stored(workspace, reference)
    if row and not (row.tab is Tab.ARCHIVED and row.request.number and reference.number is None):
        if network or not row.request.hosted:
            return refresh(workspace, row)
        return Found(refresh_rounds(workspace, row.key))
    try:
        found = _look_up(workspace, reference)  # an archived request's branch may have a new one
    except CockpitError as error:
        if row is None:
            raise Unavailable(f"{text} is not stored, and cannot be looked up. {error}") from None
        found = None
    if row := found or row:
        return Found(refresh_rounds(workspace, row.key))
    raise _unknown(workspace, text, reference)


def _look_up(workspace: Workspace, reference: Reference) -> Row | None:
    clone, hosts = workspace.clone, connected_hosts(workspace)
    slug = reference.slug or (clone.slug if clone else "")
    if host := _host_for(workspace, hosts, reference):
        with forge_of(workspace, host) as forge:
            observed = slug and forge.look_up(Reference(reference.number, reference.branch, slug))
        if observed:
            return _save(workspace, observed)
        if slug and not reference.branch:
            return None
    if clone and (not reference.slug or clone.name.endswith(f"/{reference.slug}")):
        known = [r.request for r in workspace.rows.of_repo(clone.name) if not r.request.hosted]
        if observed := local_forge(clone).look_up(reference, known):
            return _save(workspace, observed)
    return None


def _host_for(workspace: Workspace, hosts: list[Host], reference: Reference) -> Host | None:
    here = workspace.clone.id.host if workspace.clone else ""
    if reference.host:
        return next((h for h in hosts if reference.host in h.addresses), None)
    named_here = (host for host in hosts if host.name == here)
    return next(named_here, hosts[0] if hosts and reference.slug else None)


def _save(workspace: Workspace, observed: Observed) -> Row:
    if clone := workspace.clones.of(Row(observed.request)):
        with suppress(GitError):  # the request is still worth opening without teammates' rounds
            fetch_notes(clone)
    known = workspace.rows.of_repo(observed.request.repo)
    return save_observations(workspace, [observed], known)[0]


def _unknown(workspace: Workspace, text: str, reference: Reference) -> CockpitError:
    if reference.host and not workspace.forges.named(reference.host):
        return NotFound(
            f"Cockpit is not connected to {reference.host}.",
            "Add it under [[forges]] in the settings.",
        )
    clone = workspace.clone
    if clone and reference.branch and clone.repo.ref(f"refs/heads/{reference.branch}"):
        return NotFound(
            f"{text} has nothing to review: the default branch has all of its commits.",
            "`cockpit inbox` lists the requests.",
        )
    return NotFound(
        f"No request is called {text}.",
        "Give a number, owner/repo#N, a URL or a branch; `cockpit inbox --all` lists them.",
    )
