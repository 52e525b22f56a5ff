"""Telling which changes are already in their target, by merge, rebase or squash."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.git.diffs import bare_patches
from cockpit.git.repo import Repo
from cockpit.review.diff import fingerprint, patch_size
from cockpit.review.request import Size

_SEARCHED = 5000
"""How many of the target's newest commits are searched for a squash."""
_ON_A_COMMAND_LINE = 1000


@dataclass(frozen=True)
class Change:
    base: str
    head: str
    subject: str = ""


@dataclass(frozen=True)
class Measure:
    size: Size
    patch: str


def measure(repo: Repo, changes: Sequence[Change]) -> list[Measure]:
    patches = bare_patches(repo, [(change.base, change.head) for change in changes])
    return [Measure(patch_size(patch), fingerprint(patch)) for patch in patches]


def landed(
    repo: Repo, target: str, patches: dict[Change, str], checked_up_to: str = ""
) -> set[Change]:
    """Those of the changes, given with their fingerprints, that the target has under other ids."""
    if not patches:
        return set()
    bases = {change.base for change in patches}
    oldest = checked_up_to or _common_ancestor(repo, bases)
    span = (target, f"^{oldest}") if oldest else (target,)
    listing = ("rev-list", "--no-merges", f"-{_SEARCHED}", "--format=%P%x00%s")
    lines = repo.git(*listing, *span).text.split("\n")
    commits = [
        Change(parent, header.removeprefix("commit "), subject)
        for header, (parent, _, subject) in zip(
            lines[::2], (line.partition("\0") for line in lines[1::2]), strict=False
        )
        if parent
    ]
    by_patch = defaultdict(list)
    for commit, measured in zip(commits, measure(repo, commits), strict=True):
        if measured.size.files:
            by_patch[measured.patch].append(commit.head)
    subjects = {commit.subject for commit in commits}

    def squashed(change: Change) -> bool:
        # A match from before the branch began is a change that was reverted and is proposed again.
        return any(not repo.contains(change.base, id) for id in by_patch.get(patches[change], ()))

    def rebased(change: Change) -> bool:
        marks = repo.git("cherry", target, change.head).text.split("\n")
        return all(mark.startswith("-") for mark in marks)

    done = set(filter(squashed, patches))
    # A rebase keeps subjects, so git need only be asked about a few.
    likely = [change for change in patches if change not in done and change.subject in subjects]
    return done | set(filter(rebased, likely))


def _common_ancestor(repo: Repo, commits: set[str]) -> str:
    """Empty when they have none."""
    ancestor, *others = commits
    for start in range(0, len(others), _ON_A_COMMAND_LINE):
        some = others[start : start + _ON_A_COMMAND_LINE]
        ancestor = ancestor and repo.attempt("merge-base", "--octopus", ancestor, *some).text
    return ancestor
