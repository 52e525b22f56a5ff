"""The main job, through the `cockpit` program. scripts/check-wheel names a new install's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.world import Ran

pytestmark = pytest.mark.slow

PROGRAM = os.environ.get("COCKPIT_TEST_PROGRAM") or Path(sys.executable).with_name("cockpit")


def test_a_review_is_sent_and_a_rebase_is_reviewed_again(hosted, author):
    pull = hosted.open().ask()
    me = hosted.reviewer()

    def attempt(*args, input=b""):
        env = os.environ | {"COCKPIT_HOME": str(me.home)}
        done = subprocess.run(
            [PROGRAM, *args], cwd=me.folder, env=env, input=input, capture_output=True
        )
        return Ran(done.returncode, done.stdout, done.stderr.decode())

    me.attempt = attempt
    assert "me, with the token from FORGE_TOKEN" in me.run("doctor")
    assert list(me.inbox()) == [pull.id]
    assert "+value_10 = compute_better" in me.run("diff", pull.id)
    me.add()
    me.run("record", pull.id)
    me.run("note", "push")
    me.run("send", pull.id, "--yes")
    (review,) = pull.posted()
    assert (review.stance, review.inline[0][:2]) == ("request-changes", ("app.py", 10))

    author.update("main", {"README.md": "# Moved on\n"})
    author.git("rebase", "--quiet", "main", "feature")
    author.publish("feature")
    head = pull.push({"fix.py": "fixed = True\n"})
    assert me.inbox()[pull.id]["why"] == f"fixes pushed ({head[:7]})"
    since = me.run("diff", pull.id, "--since-review")
    assert ("+fixed = True" in since, "Moved on" in since) == (True, False)
