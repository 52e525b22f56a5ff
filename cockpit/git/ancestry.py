"""The merge bases of many heads with one target, from one walk of the history."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

from cockpit.git.repo import Repo

_FEW = 20
_COMMITS_PER_HEAD = 200
"""Asking about one head costs as much as reading a few hundred commits."""

Parents = Mapping[str, Sequence[str]]


def merge_bases(repo: Repo, target: str, heads: Collection[str]) -> dict[str, str | None]:
    """What `git merge-base` says of each head. Asked one by one, each walks the history again."""
    parents = _history(repo, {target, *heads}) if len(heads) > _FEW else {}
    best = _best_ancestors(parents, target) if target in parents else {}

    def base_of(head: str) -> str | None:
        found = best.get(head)
        if found is None or len(found) > 1:  # between equally good ones, git's choice stands
            return repo.objects.merge_base(head, target)
        return next(iter(found), None)

    return {head: base_of(head) for head in heads}


def _history(repo: Repo, tips: Collection[str]) -> Parents:
    """All of it, or nothing when that is too long to be worth reading.

    Stopping at the target would be quicker, but git does that by dates, and clocks can be wrong.
    """
    most = _COMMITS_PER_HEAD * len(tips)
    asked = ("rev-list", "--parents", f"--max-count={most}", "--ignore-missing", "--stdin")
    lines = repo.git(*asked, input="".join(f"{tip}\n" for tip in tips).encode()).text.splitlines()
    return {ids[0]: ids[1:] for ids in map(str.split, lines)} if len(lines) < most else {}


def _best_ancestors(parents: Parents, target: str) -> dict[str, set[str]]:
    """For each commit, the newest of the target's commits that it contains."""
    order = list(TopologicalSorter(parents).static_order())
    rank = {commit: index for index, commit in enumerate(order)}

    def reached(starts: Iterable[str], floor: int) -> set[str]:
        seen, waiting = set(), list(starts)
        while waiting:
            if (commit := waiting.pop()) not in seen and rank[commit] >= floor:
                seen.add(commit)
                waiting += parents[commit]
        return seen

    best = {commit: {commit} for commit in reached([target], 0)}
    for commit in order:
        if commit not in best:
            found = {base for parent in parents[commit] for base in best[parent]}
            if len(found) > 1:
                older = (parent for base in found for parent in parents[base])
                found -= reached(older, min(rank[base] for base in found))
            best[commit] = found
    return best
