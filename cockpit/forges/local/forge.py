"""The local forge: every branch with commits that its target lacks, and every fetched pull ref."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from cockpit.errors import CockpitError
from cockpit.forges.local import HEAD_REF
from cockpit.forges.local.measuring import Pair, observe
from cockpit.forges.local.refs import (
    NoTarget,
    Refs,
    Tip,
    fetch_default,
    fetch_from,
    fetch_refs,
    head_of,
)
from cockpit.forges.protocol import Survey
from cockpit.git.ancestry import Ancestry
from cockpit.git.remotes import HOME_REMOTES, Advertised, Remote, RemoteError, advertised
from cockpit.git.repo import Repo
from cockpit.review.inbox.poll import Observed
from cockpit.review.model.reference import Reference
from cockpit.review.model.request import LOCAL, Request, State


class Local:
    def __init__(
        self, repo: Repo, name: str, remotes: Sequence[Remote], default_branch: str
    ) -> None:
        self._repo = repo
        self._name = name
        self._remotes = remotes
        self._default_branch = default_branch
        self._live: dict[str, Advertised] = {}

    def survey(self, known: Sequence[Request]) -> Survey:
        survey = Survey(faults=self.fetch())
        try:
            try:
                survey.seen = self._read(known, self._live)
            except NoTarget:
                if survey.faults or not self._fetch_target():
                    raise
                survey.seen = self._read(known, self._live)
        except CockpitError as fault:
            survey.faults.append(fault)
        return survey

    def fetch(self) -> list[CockpitError]:
        """Fetch from the project's remotes. Returns what went wrong."""
        faults: list[CockpitError] = []
        for remote in self._remotes:
            is_project = remote is self._remotes[0]
            if is_project or remote.name in HOME_REMOTES:
                try:
                    live = fetch_from(self._repo, remote.name, is_project=is_project)
                    self._live[remote.name] = live
                except RemoteError as fault:
                    faults.append(fault)
        return faults

    def _fetch_target(self) -> bool:
        """Fetch the default branch, which a single-branch clone lacks. False with no remote."""
        if self._remotes:
            fetch_default(self._repo, self._remotes[0].name, self._default_branch)
        return bool(self._remotes)

    def look_up(self, reference: Reference, known: Sequence[Request] = ()) -> Observed | None:
        """From the clone's refs as they are. Only what they lack is asked of the remote."""
        try:
            found = self.read_again(reference, known)
        except NoTarget:
            if not self._fetch_target():
                raise
            found = self.read_again(reference, known)
        if found or not self._remotes:
            return found
        remote = self._remotes[0].name
        wanted = [HEAD_REF.format(number=reference.number)] if reference.number is not None else []
        wanted += [f"refs/heads/{reference.branch}"] if reference.branch else []
        listing = advertised(self._repo, remote, *wanted).refs
        if there := [ref for ref in wanted if ref in listing][:1]:
            fetch_from(self._repo, remote, is_project=False)
            if not self.read_again(reference, known):
                fetch_refs(self._repo, remote, there)
        return self.read_again(reference, known) if there else None

    def read_again(self, reference: Reference, known: Sequence[Request]) -> Observed | None:
        """One request, without the network."""
        names = {reference.branch}
        names |= {reference.branch.removeprefix(f"{remote.name}/") for remote in self._remotes}

        def is_wanted(request: Request) -> bool:
            return request.branch in names or (request.number or -1) == reference.number

        found = self._read(known, self._live, is_wanted)
        found.sort(
            key=lambda o: (
                o.request.number != reference.number,
                o.request.branch != reference.branch,
            )
        )
        return replace(found[0], by_hand=True) if found else None

    def _read(
        self,
        known: Sequence[Request],
        live: dict[str, Advertised],
        is_wanted: Callable[[Request], bool] = lambda _: True,
    ) -> list[Observed]:
        refs = Refs(self._repo, self._remotes, live)
        if not refs.branches:
            raise NoTarget(
                "This repository has no branch with commits yet.", "Commit or fetch something."
            )
        pairs = [pair for pair in self._pairs(refs, known, bool(live)) if is_wanted(pair[0])]
        stale = [pair for pair in pairs if pair[0] is not pair[1]]
        current = [Observed(now) for now, before in pairs if now is before]
        return [*current, *observe(self._repo, stale)]

    def _pairs(self, refs: Refs, known: Sequence[Request], fetched: bool) -> Iterator[Pair]:
        """Each request with what was known of it: the same object, where nothing has changed."""
        default = refs.default_branch(self._default_branch)
        targets = {default: refs.target_tip(default)}
        # Only a saving: where a ref is broken, the merge bases tell the same.
        merged = self._repo.attempt(
            "for-each-ref", "--format=%(objectname)", "--merged", targets[default]
        )
        in_default = set(merged.text.split())
        unclaimed = {request.number or request.branch: request for request in known}
        candidates = list(_candidates(refs, known, default))
        rivals = ({tip.commit for tip in tips} for *_, tips in candidates)
        ancestry = Ancestry(self._repo, {id for ids in rivals if len(ids) > 1 for id in ids})
        for number, branch, tips in candidates:
            as_branch = unclaimed.pop(branch, None) if len(tips) > 1 or number is None else None
            before = unclaimed.pop(number or "", None) or as_branch
            tip, caveat = head_of(tips, ancestry.contains)
            if not before and number is None and tip.commit in in_default:
                continue
            # A branch that tracks another local branch is stacked on it.
            parents = (t.upstream.removeprefix("refs/heads/") for t in tips)
            target = next((name for name in parents if name in refs.branches), default)
            if target not in targets:
                targets[target] = refs.target_tip(target)
            now = Request(
                repo=self._name,
                forge=LOCAL,
                number=number,
                branch=branch,
                head=tip.commit,
                title=tip.subject,
                author=tip.author,
                description=tip.body,
                clone_url=str(self._repo.common_dir),
                target=target,
                target_tip=targets[target],
                updated_at=tip.date,
                caveat=caveat,
            )
            only_remote = not any(t.ref.startswith("refs/heads/") for t in tips)
            same = before and _is_current(before, now, trust_closed=only_remote and not fetched)
            yield (before if before and same else now), before
        for before in unclaimed.values():
            if before.state is State.OPEN and before.clone_url == str(self._repo.common_dir):
                yield replace(before, state=State.CLOSED, target_tip=targets[default]), before


def _is_current(before: Request, now: Request, *, trust_closed: bool) -> bool:
    def told(r: Request) -> object:
        return r.repo, r.number, r.branch, r.head, r.target, r.caveat, r.clone_url

    if told(before) != told(now):
        return False
    if before.state is State.OPEN:
        # One with no fingerprint could not be read, and is tried again.
        return before.target_tip == now.target_tip and bool(before.stamp)
    # Only a fetch can say that a branch which the remote had lost is back.
    return before.state is State.MERGED or trust_closed


def _candidates(
    refs: Refs, known: Sequence[Request], default: str
) -> Iterator[tuple[int | None, str, list[Tip]]]:
    """Pull refs and branches. A pull ref and the branch at the same commit are one request."""
    branches = {n: tips for n, tips in refs.branches.items() if n.rpartition(":")[2] != default}
    at_commit = {tip.commit: name for name, tips in reversed(branches.items()) for tip in tips}
    linked = {request.number: request for request in known if request.number}
    for number, tip in sorted(refs.pulls.items(), reverse=True):
        before = linked.get(number)
        name = before.branch if before and before.branch != f"pull/{number}" else ""
        name = name or at_commit.get(tip.commit, "")
        # Once the request has landed, a branch of that name that has moved on is new work.
        moved_on = before and before.state is State.MERGED and at_commit.get(tip.commit) != name
        if name in branches and not moved_on:
            yield number, name, [tip, *branches.pop(name)]
        else:
            yield number, before.branch if before else f"pull/{number}", [tip]
    for name, tips in branches.items():
        yield None, name, tips
