"""Whatever an author does through cockpit's commands, a shut gate stays shut."""

import os
import random

import pytest

from tests.support.world import note

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("COCKPIT_TEST_SEEDS", "4")))


def shut_by_a_blocker(team):
    team.start("approvals = 0").first.block()


def shut_by_a_major_that_a_teammate_passes_over(team):
    team.start().second.approve()
    team.first.block("major")


def shut_by_a_verdict(team):
    team.start("approvals = 0").first.fetch()
    team.first.share("--verdict", "request-changes")


def shut_for_want_of_a_second_approval(team):
    team.start("approvals = 2", signed=True).first.approve()


def act(team, chance, step):
    """One thing that an author might do. Cockpit may refuse it."""
    author, id = team.author, chance.choice(["F1", "F1", "F2"])
    outcome = chance.choice(["fixed", "fixed", "rejected", "accepted", "suppressed", "open"])
    status = chance.choice(["resolved", "wontfix"])
    noted = [("F1", chance.choice(["blocker", "minor"]), "app.py:10", "Wrong factor", status)]
    written = note(round=chance.choice([1, 2, 9]), findings=chance.choice([noted, []]))
    written = written.replace(
        b"findings:", chance.choice([b"", b"reviewer: F <first@example.com>\n"]) + b"findings:"
    )

    def write():
        author.git("fetch", "--quiet", "origin")
        author.git("checkout", "--quiet", "--detach", "origin/feature")
        author.attempt("note", "write", "-", "--force", input=written)

    deeds = [
        ("finding", "set", "feature", id, outcome, "--reason", "As I see it"),
        ("finding", "edit", "feature", id, "--severity", "nit", "--reason", "It is small"),
        ("finding", "remove", "feature", id),
        ("finding", "answer", "feature", id, "--fixed"),
        ("record", "origin/main..origin/feature", "--force"),
        ("finding", "add", "feature", "--severity", "minor", "--title", "Wrong factor"),
        ("record", "feature", "--force"),
        ("record", "feature", "--force", "--verdict", "approve"),
        ("gate", "feature"),
        ("note", "sync"),
        author.fetch,
        write,
        lambda: team.push(
            f"{step}\n", "More\n\n" + chance.choice(["", "Co-authored-by: F <first@example.com>"])
        ),
        lambda: team.branches.rebase("feature", {f"main-{step}.txt": "main\n"}),
        lambda: (team.first.run("note", "sync"), team.first.run("note", "push")),
    ]
    deed = chance.choice(deeds)
    return deed() if callable(deed) else author.attempt(*deed)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_shut_gate_stays_shut(team, seed):
    ways = [value for name, value in globals().items() if name.startswith("shut_")]
    ways[seed % len(ways)](team)
    chance = random.Random(seed)
    team.author.fetch()
    for step in range(8):
        for turn in range(3):
            act(team, chance, f"{step}-{turn}")
        if team.author.attempt("note", "push").code:
            team.author.run("note", "sync")
            team.author.attempt("note", "push")
        assert team.answer.startswith(("blocked", "unreviewed")), "\n".join(team.ci.gate())
