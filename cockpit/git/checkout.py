"""The working tree: how it stands to a request, and the one move that cockpit makes in it."""

from cockpit.git.repo import Repo

_UNDER_WAY = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick",
}


def relation(repo: Repo, commit: str | None, head: str) -> str:
    """How `commit` stands to `head`: same, ahead:N, behind:N, diverged:A/B or unrelated."""
    if commit == head:
        return "same"
    if commit is None or repo.objects.merge_base(commit, head) is None:
        return "unrelated"
    counts = repo.git("rev-list", "--left-right", "--count", f"{commit}...{head}").text
    ahead, behind = map(int, counts.split())
    if ahead and behind:
        return f"diverged:{ahead}/{behind}"
    return f"ahead:{ahead}" if ahead else f"behind:{behind}"


def obstacles(repo: Repo) -> list[str]:
    """What a checkout would disturb. Untracked files are none of that."""
    # Under reftable these heads are refs, not files.
    found = [
        f"{deed} is under way"
        for name, deed in _UNDER_WAY.items()
        if (repo.git_dir / name).exists() or (name.isupper() and repo.commit_of(name))
    ]
    asked = ("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames")
    status = repo.git(*asked, "--ignore-submodules=untracked").text
    return [
        *dict.fromkeys(found),
        *(f"modified: {line[3:]}" for line in status.split("\0") if line),
    ]


def detach(repo: Repo, head: str) -> None:
    # Ignored files can be precious, and by default git overwrites them without a word.
    repo.git("checkout", "--quiet", "--no-overwrite-ignore", "--detach", head, "--")
