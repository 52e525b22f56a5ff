"""The installed command, in a real pty."""

import re
import sysconfig
from pathlib import Path

from benchmarks.terminal import Terminal

COCKPIT = Path(sysconfig.get_path("scripts")) / "cockpit"


def terminal(reviewer, *args, **env):
    env |= {"COCKPIT_HOME": str(reviewer.home)}
    return Terminal([COCKPIT, *args], cwd=reviewer.folder, env=env, size=(120, 36))


def test_a_round_typed_ahead_in_one_burst(author, me):
    author.update(
        "feature", {"cockpit/__init__.py": "raise SystemExit('ran')"}, "Title \x1b]52;c;eA==\x07"
    )
    with terminal(me) as screen:
        screen.wait("Title ␛")
        screen.press("d]jcThe factor is wrong\rwLooks fine\r", "Round 1 recorded")
        screen.send("q")
        assert screen.finish() == 0
        assert b"\x1b]52" not in screen.raw
    assert "title: The factor is wrong" in me.note_on(author.rev())
    assert "Looks fine" in me.note_on(author.rev())


def test_the_editor_gets_the_text_and_a_failing_one_loses_none(world, me):
    editor = world.folder / "editor"
    editor.write_text('#!/bin/sh\ngrep -q edited "$1" && exit 3\necho " and edited" >>"$1"\n')
    editor.chmod(0o755)
    me.run("poll")
    with terminal(me, EDITOR=str(editor)) as screen:
        screen.wait("Add feature")
        screen.press("aTitle\t\tTyped\x0f", "Typed and edited")
        screen.press("\x0f", "exited with status 3")
        editor.unlink()
        screen.press("\x0f", "could not be")
        screen.press("\x13", "F1 added")
    assert me.findings()["F1"]["body"] == "Typed and edited"


def test_an_unknown_request_is_a_plain_error(me):
    with terminal(me, "--pr", "404") as screen:
        assert screen.finish() == 1
        assert "No request is called 404" in screen.text


def test_no_color_and_copying(me):
    me.add()
    with terminal(me, NO_COLOR="1") as screen:
        screen.wait("F1 major")
        screen.press("y", "Copied feature")
        assert b"\x1b]52;c;ZmVhdHVyZQ==" in screen.raw
        colors = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", screen.raw)
        assert all(red == green == blue for red, green, blue in colors)


def test_keys_typed_before_the_first_frame_wait_for_it(me):
    me.run("poll")
    with terminal(me) as screen:
        screen.send("hls")
        screen.wait("feature skipped")


def test_the_terminal_theme_stays_readable_without_colour(me):
    me.configure('theme = "terminal"')
    with terminal(me, NO_COLOR="1") as screen:
        screen.wait("Add feature")
        assert not re.search(rb"[34]8;[25];", screen.raw)
