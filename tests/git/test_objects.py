"""One body of tests for both ways to reach objects, with git itself as the judge."""

import os

import pytest

from cockpit.git.objects.executable import ExecutableObjects
from cockpit.git.objects.library import LibraryObjects
from cockpit.git.objects.protocol import FILE, FOLDER, GITLINK, Commit, TreeEntry
from cockpit.git.repo import Repo
from cockpit.git.run import GitError
from tests.support.tools import newer_git
from tests.support.world import git

AUTHOR = "Zoë O'Hara <zoe@example.com>"
INIT_FLAGS = {
    "library": (),
    "executable": (),
    "reftable": ("--ref-format=reftable",),
    "SHA-256": ("--object-format=sha256",),
}


@pytest.fixture(params=INIT_FLAGS)
def repo(request, tmp_path, monkeypatch):
    kind = request.param
    if kind == "reftable":
        monkeypatch.setenv("PATH", f"{newer_git()}{os.pathsep}{os.environ['PATH']}")
    git(tmp_path, "init", "--quiet", "--bare", "--template=", *INIT_FLAGS[kind], "repo")
    repo = Repo.find(tmp_path / "repo")
    if kind == "executable":
        repo.objects = ExecutableObjects(repo)
    assert isinstance(repo.objects, LibraryObjects if kind == "library" else ExecutableObjects)
    return repo


def commit(repo, message, *parents):
    return repo.objects.write_commit(repo.objects.write_tree([]), parents, message, AUTHOR)


def test_blobs_keep_their_exact_bytes_and_order(repo):
    contents = [b"", b"\n", b"a\r\nb", b"\0\xff", b"1234 missing\n", b"x" * 200_000, b"\n"]
    ids = [repo.objects.write_blob(data) for data in contents]
    assert list(repo.objects.blobs(ids)) == contents
    assert ids[2] == git(repo.folder, "hash-object", "--stdin", input=contents[2])
    assert list(repo.objects.blobs([])) == []
    with pytest.raises(GitError):
        list(repo.objects.blobs([ids[0], "1" * len(ids[0])]))


def test_trees_keep_any_name_in_gits_order(repo):
    objects = repo.objects
    blob = objects.write_blob(b"text")
    inner = objects.write_tree([TreeEntry("deep", FILE, blob)])
    names = ["a-b", "a0", 'tab\tand "quote"\n', "caf\udce9"]
    entries = [TreeEntry(name, FILE, blob) for name in names]
    entries += [TreeEntry("a", FOLDER, inner), TreeEntry("module", GITLINK, "1" * len(blob))]
    tree = objects.write_tree(entries)
    assert sorted(objects.tree(tree)) == sorted(entries)
    assert dict(objects.files(tree)) == dict.fromkeys([*names, "a/deep"], blob)
    git(repo.folder, "fsck", "--strict")


def test_a_commit_has_its_tree_parents_and_author(repo):
    one, other = commit(repo, "One\n"), commit(repo, "Other\n")
    merge = commit(repo, "Merge\n", other, one)
    assert repo.objects.commit(merge) == Commit(repo.objects.write_tree([]), (other, one))
    assert repo.objects.commit(one).parents == ()
    assert git(repo.folder, "log", "-1", "--format=%an <%ae>: %s", merge) == f"{AUTHOR}: Merge"


def test_only_a_commits_full_id_names_a_commit(repo):
    id = commit(repo, "One\n")
    tag = f"object {id}\ntype commit\ntag v1\ntagger {AUTHOR} 1 +0000\n\nTag\n"
    others = [git(repo.folder, "mktag", input=tag.encode()), repo.objects.write_blob(b"")]
    others += [repo.objects.write_tree([]), "1" * len(id), id[:-24], "HEAD", "--all", ""]
    assert [other for other in others if repo.objects.commit(other)] == []


def test_merge_bases(repo):
    root, stranger = commit(repo, "Root\n"), commit(repo, "Stranger\n")
    left, right = commit(repo, "Left\n", root), commit(repo, "Right\n", root)
    base = repo.objects.merge_base
    assert base(left, right) == base(left, root) == base(root, root) == root
    assert base(left, stranger) is base(left, "1" * len(left)) is base("", left) is None


def test_a_ref_is_swapped_only_from_the_value_that_was_read(repo):
    one, other = commit(repo, "One\n"), commit(repo, "Other\n")
    assert repo.swap_ref("refs/notes/review", None, one)
    assert not repo.swap_ref("refs/notes/review", None, other)
    assert repo.swap_ref("refs/notes/review", one, other)
    assert not repo.swap_ref("refs/notes/review", one, one)
    assert repo.ref("refs/notes/review") == other


def test_a_failure_of_git_is_not_taken_for_a_missing_identity(tmp_path):
    git(tmp_path, "init", "--quiet", "repo")
    repo = Repo.find(tmp_path / "repo")
    (repo.git_dir / "config").write_text("[broken")
    with pytest.raises(GitError, match="bad config"):
        _ = repo.user
