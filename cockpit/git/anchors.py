"""Following anchors between commits of a repository."""

from dataclasses import replace

from cockpit.git.diffs import diff
from cockpit.git.repo import Repo
from cockpit.review.anchor import Anchor, Drift, Place, Side
from cockpit.review.diff import FileDiff
from cockpit.review.finding import Finding
from cockpit.review.follow import CONTEXT, Follower


class Anchors:
    """Places findings at one head. Each earlier commit costs one diff, however many ask."""

    def __init__(self, repo: Repo, head: str, base: str = "") -> None:
        self._repo = repo
        self._commits = {Side.NEW: head, Side.OLD: base}
        self._followers: dict[tuple[str, str], Follower | None] = {}

    def place(self, finding: Finding) -> Place | None:
        if finding.anchor is None:
            return None
        if finding.origin is None:
            return self.follow(finding.anchor)
        place = self.follow(finding.origin)
        if not place.missing:
            return place
        # The noted line was only a guess, and following it cannot make it more than that.
        guess = self.follow(finding.anchor)
        drift = Drift.GONE if guess.drift is Drift.GONE else Drift.CHANGED
        return Place(guess.anchor, drift, missing=place.missing)

    def follow(self, anchor: Anchor) -> Place:
        target = self._commits[anchor.side]
        if anchor.commit == target:
            return Place(anchor)
        if follower := self._follower(anchor.commit, target):
            return follower.follow(anchor)
        there = replace(anchor, commit=target or anchor.commit)
        return Place(there, Drift.CHANGED, missing=anchor.commit or "its merge base")

    def _follower(self, old: str, new: str) -> Follower | None:
        if (old, new) not in self._followers:
            self._followers[old, new] = self._read(old, new)
        return self._followers[old, new]

    def _read(self, named: str, new: str) -> Follower | None:
        repo = self._repo
        old = repo.commit_of(named) if 0 < len(named) < 40 else named
        if not (old and repo.has(old) and repo.has(new)):
            return None
        context = f"-U{CONTEXT}"

        def other_readings(file: FileDiff) -> list[FileDiff]:
            ways = ((context, "-w", "--diff-algorithm=patience"), (context,))
            return [other for flags in ways for other in diff(repo, old, new, [file], flags)]

        return Follower(diff(repo, old, new, flags=("-w", context)), new, other_readings)
