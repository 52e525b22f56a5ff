"""`review --doc`, and the retrospective's judge."""

import pytest

from cockpit.actions.proposals.judge import judge
from cockpit.errors import CockpitError
from tests.support.world import Runner


def test_a_plan_is_read_twice_at_most(me, agent):
    me.configure(agent.settings('doc_check = ["grep", "-q", "Rollback"]'))
    plan = me.folder / "plan.md"
    plan.write_text("Move the cache.\n")
    agent.play(
        plan=[
            {"verdict": "ok", "fixes": ["x"]},
            {"verdict": "fix-then-ok", "fixes": ["Add a rollback."]},
        ]
    )
    ran = me.attempt("review", "--doc", "plan.md")
    assert (ran.code, ran.out.split()[0]) == (1, "fix-then-ok")
    assert "- Add a rollback." in ran.out
    assert "- Which cache: I took the disk's." in ran.out
    assert "app.py" in agent.calls("plan")[0]["files"]
    assert agent.calls("readback")[0]["files"] == {}
    stored = b"".join(path.read_bytes() for path in me.home.rglob("*") if path.is_file())
    assert b"rollback" not in stored
    assert b"Which cache" not in stored

    agent.play()
    assert "Nothing has changed" in me.refused("review", "--doc", "plan.md")
    plan.write_text("Move the cache, carefully.\n")
    assert "The check, `grep`, exited with status 1" in me.refused("review", "--doc", "plan.md")
    assert agent.stages == []
    plan.write_text("Move the cache. Rollback: move it back.\n")
    assert "Reading 2" in me.run("review", "--doc", "plan.md")
    plan.write_text("Rollback.\n")
    assert "a third reading is refused" in me.refused("review", "--doc", "plan.md")
    agent.play(plan=[{"verdict": "blocked", "decisions": ["Which disk?"]}])
    assert (
        "Decisions for a person:\n- Which disk?"
        in me.attempt("review", "--doc", "plan.md", "--force").out
    )


def test_the_readback_never_affects_the_exit_code_and_no_repository_is_needed(agent, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/plan.md").write_text("Move the cache.\n")
    me = Runner(tmp_path / "notes", tmp_path / "home")
    me.configure(agent.settings())
    assert "Cannot read" in me.refused("review", "--doc", "missing.md")
    agent.play(plan=[{"do": "exit"}])
    me.refused("review", "--doc", "plan.md")
    agent.play(readback=[{"do": "exit"}])
    ran = me.attempt("review", "--doc", "plan.md")
    assert (ran.code, ran.out.split()[0]) == (0, "ok")
    assert "Reading 1" in ran.out
    assert "There is no readback" in ran.err


def test_the_judge_speaks_of_measured_reviewers_only(me, agent):
    me.run("poll")
    workspace = me.workspace()
    (row,) = workspace.rows.in_scope(workspace.scopes)
    samples = {"lint": ["fixed: Unused value"]}
    assert "**lint**\n\n- Signal: Mostly signal." in judge(workspace, row, "| lint | 1 |", samples)
    assert agent.calls()[0]["given"]["reviewers"] == samples
    both = [{"id": name, "signal": "a", "depth": "b", "triage": "c"} for name in ("lint", "silent")]
    agent.play(judge=[{"reviewers": both}])
    with pytest.raises(CockpitError, match="silent was not measured"):
        judge(workspace, row, "", samples)
