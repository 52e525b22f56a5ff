"""Applying a suggestion."""

import json

import pytest

from tests.support.world import CHANGED

LINES = "one\ntwo\nthree\n"


def suggest(me, at, new):
    body = f"Try:\r\n\r\n```suggestion\r\n{new}```"
    id = me.add("Try this", "minor", at, "--body", body, request=".")
    me.run("record", ".", "--force")
    return id


@pytest.mark.parametrize(
    ("before", "at", "new", "after"),
    [
        (b"one\ntwo\nthree\n", "2", "2\n2b\n", b"one\n2\n2b\nthree\n"),
        (b"one\r\ntwo\r\nthree\r\n", "1-2", "1\n2\n", b"1\r\n2\r\nthree\r\n"),
        (b"one\r\ntwo", "2", "2\n3\n", b"one\r\n2\r\n3"),
        (b"\xef\xbb\xbfone\ncaf\xe9\n", "1", "\xe9\n", b"\xef\xbb\xbf\xc3\xa9\ncaf\xe9\n"),
        (b"one\ntwo\nthree\n", "2", "", b"one\nthree\n"),
        (b"a\x0cb\nc\n", "2", "\n", b"a\x0cb\n\n"),
    ],
)
def test_it_keeps_the_rest_of_the_file_and_can_be_undone(world, before, at, new, after):
    me, file = world.reviewer("me"), world.folder / "me/run.sh"
    file.write_bytes(before)
    file.chmod(0o750)
    id = suggest(me, f"run.sh:{at}", new)
    me.run("finding", "apply", ".", id)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o750)
    assert me.git("status", "--porcelain") == "?? run.sh"
    assert "the suggestion of F1 was applied to run.sh" in me.history(".")
    me.run("finding", "apply", ".", id, "--undo")
    assert file.read_bytes() == before


def test_it_follows_its_lines_and_refuses_changed_ones(world):
    me = world.reviewer("me")
    me.write({"app.py": CHANGED})
    first, second = suggest(me, "app.py:10", "a\nb\n"), suggest(me, "app.py:20", "c\n")
    third = suggest(me, "app.py:30", "d\n")
    me.write({"app.py": CHANGED.replace("value_30", "  value_30")})
    for id in (first, second):
        me.run("finding", "apply", ".", id)
    text = (me.folder / "app.py").read_text()
    assert text.split("\n")[20] == "c"
    assert "applied already" in me.refused("finding", "apply", ".", first)
    assert "have changed since" in me.refused("finding", "apply", ".", third)
    assert "no suggestion" in me.refused("finding", "apply", ".", me.add(request="."))
    assert (me.folder / "app.py").read_text() == text


def test_it_needs_the_request_checked_out_and_follows_no_link(me, author, tmp_path):
    author.update("feature", {"lib/a.txt": LINES})
    place = {"path": "lib/a.txt", "range": {"start": {"line": 2}}}
    fix = {"range": place["range"], "text": "2"}
    report = json.dumps({"message": "Use a digit", "location": place, "suggestions": [fix]})
    me.git("fetch", "--quiet")
    me.run("import", "feature", "-", input=report.encode())
    assert "not checked out" in me.refused("finding", "apply", "feature", "P1")
    me.git("checkout", "--quiet", "feature")
    (me.folder / "lib").rename(outside := tmp_path / "outside")
    (me.folder / "lib").symlink_to(outside)
    assert "behind a link" in me.refused("finding", "apply", "feature", "P1")
    assert (outside / "a.txt").read_text() == LINES
    (me.folder / "lib").unlink()
    outside.rename(me.folder / "lib")
    me.run("finding", "apply", "feature", "P1")
    assert (me.folder / "lib/a.txt").read_text() == "one\n2\nthree\n"
