import random

import pytest

from cockpit.git.ancestry import Ancestry
from cockpit.git.repo import Repo
from tests.support.world import git


@pytest.mark.parametrize("seed", range(3))
def test_one_walk_gives_what_git_says_of_each_commit(tmp_path, seed):
    """In a tangle of merges and unrelated roots, committed by clocks that are all wrong."""
    chance, stream = random.Random(seed), ""
    for number in range(1, 61):
        stream += f"commit refs/heads/c{number}\nmark :{number}\n"
        stream += f"committer A <a@example.com> {chance.randrange(1, 10**9)} +0000\ndata 0\n"
        earlier = range(max(1, number - 5), number)
        parents = chance.sample(
            earlier, min(len(earlier), chance.choice([0, *[1] * 20, *[2, 2, 3] * 3]))
        )
        stream += "".join(f"{'merge' if i else 'from'} :{p}\n" for i, p in enumerate(parents))
    git(tmp_path, "init", "--quiet", "--bare", "--template=", "repo")
    repo = Repo.find(tmp_path / "repo")
    repo.git("fast-import", "--quiet", input=stream.encode())
    heads, target = set(repo.refs().values()), repo.commit_of("c45")
    ancestry = Ancestry(repo, {*heads, "1" * 40})
    assert {head for head in heads if ancestry.contains(target, head)} == {
        *repo.git("rev-list", target).text.split()
    }
    bases = ancestry.merge_bases(target, {*heads, "1" * 40})
    assert bases.pop("1" * 40) is None
    for head, base in bases.items():
        assert base in (repo.attempt("merge-base", "--all", head, target).text.split() or [None])
    assert len(set(bases.values())) > 5
