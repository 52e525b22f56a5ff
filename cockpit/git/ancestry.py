"""Questions of ancestry about many commits, answered from one walk of the history."""

from collections.abc import Collection, Iterable
from graphlib import TopologicalSorter

from cockpit.git.repo import Repo

_FEW = 20
_COMMITS_PER_TIP = 200
"""Asking git about one commit costs as much as reading a few hundred."""


class Ancestry:
    """Answers what contains what, for some tips. If they are few or the history long, git is asked."""

    def __init__(self, repo: Repo, tips: Collection[str]) -> None:
        self._repo = repo
        self._parents = _history(repo, tips) if len(tips) > _FEW else {}
        order = TopologicalSorter(self._parents).static_order()
        self._rank = {commit: rank for rank, commit in enumerate(order)}
        """Parents come before their children."""

    def contains(self, commit: str, ancestor: str) -> bool:
        if commit in self._rank and ancestor in self._rank:
            return ancestor in self._reached([commit], self._rank[ancestor])
        return self._repo.contains(commit, ancestor)

    def merge_bases(self, target: str, heads: Iterable[str]) -> dict[str, str | None]:
        best = self._newest_shared_with(target) if target in self._rank else {}

        def base_of(head: str) -> str | None:
            found = best.get(head)
            if found is None or len(found) > 1:  # between equally good ones, git's choice stands
                return self._repo.objects.merge_base(head, target)
            return next(iter(found), None)

        return {head: base_of(head) for head in heads}

    def _newest_shared_with(self, target: str) -> dict[str, set[str]]:
        """For each commit, the newest of the target's commits that it contains."""
        best = {commit: {commit} for commit in self._reached([target], 0)}
        for commit in self._rank:
            if commit not in best:
                found = {base for parent in self._parents[commit] for base in best[parent]}
                if len(found) > 1:
                    older = (parent for base in found for parent in self._parents[base])
                    found -= self._reached(older, min(self._rank[base] for base in found))
                best[commit] = found
        return best

    def _reached(self, starts: Iterable[str], lowest_rank: int) -> set[str]:
        seen, waiting = set(), list(starts)
        while waiting:
            if (commit := waiting.pop()) not in seen and self._rank[commit] >= lowest_rank:
                seen.add(commit)
                waiting += self._parents[commit]
        return seen


def _history(repo: Repo, tips: Collection[str]) -> dict[str, list[str]]:
    """Each commit's parents, or nothing when there are too many to be worth reading.

    Stopping at a target would be quicker, but git does that by dates, and clocks can be wrong.
    """
    most = _COMMITS_PER_TIP * len(tips)
    asked = ("rev-list", "--parents", f"--max-count={most}", "--ignore-missing", "--stdin")
    result = repo.attempt(*asked, input="".join(f"{tip}\n" for tip in tips).encode())
    lines = result.text.splitlines()
    whole = not result.code and len(lines) < most
    return {ids[0]: ids[1:] for ids in map(str.split, lines)} if whole else {}
