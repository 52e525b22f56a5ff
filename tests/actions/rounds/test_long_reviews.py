"""A review of many rounds, whose notes are not read again while they stay the same."""

from unittest.mock import patch

import pytest

from cockpit.workspace import cases, judged, round_chain
from tests.support.world import note

ROUNDS, EACH = 12, 8


@pytest.fixture
def me(world, me):
    previous = "none"
    heads = [world.author.update("feature", {"step.txt": str(n)}) for n in range(ROUNDS)]
    me.git("fetch", "--quiet")
    for number, head in enumerate(heads, 1):
        last = EACH * number
        findings = [
            (
                f"F{n}",
                "major",
                f"app.py:{1 + n % 40}",
                f"Thing {n}",
                "open" if n == last else "resolved",
            )
            for n in range(1, last + 1)
        ]
        me.attach(head, note("feature", number, "request-changes", previous, findings))
        previous = head
    return me


def test_it_is_stored_apart_and_comes_back_whole(me):
    shown = me.show()
    ((record,),) = me.workspace().database.run("SELECT record FROM rows")
    assert "shared_rounds" in record
    assert record.count('"Thing 1"') == 3  # as it was closed, and in each of the last two rounds
    assert (len(shown["rounds"]), len(shown["findings"])) == (ROUNDS, ROUNDS * EACH)
    assert me.show() == shown
    assert me.add() == f"F{ROUNDS * EACH + 1}"


def test_damaged_rounds_are_read_again_and_the_draft_is_kept(me):
    me.add("Mine")
    me.workspace().database.run("UPDATE rows SET record = replace(record, '\"Thing 1\"', '7')")
    titles = [finding["title"] for finding in me.show()["findings"]]
    assert (titles[0], titles[-1]) == ("Thing 1", "Mine")


def test_nothing_is_read_again_until_the_notes_change_or_time_passes(me, monkeypatch):
    def readings():
        with (
            patch.object(round_chain, "read_note", wraps=round_chain.read_note) as for_rounds,
            patch.object(cases, "read_note", wraps=cases.read_note) as for_the_gate,
        ):
            word = me.attempt("gate", "feature").out.split()[0]
        return word, for_rounds.called, for_the_gate.called

    assert readings() == ("blocked", True, True)
    assert readings() == ("blocked", False, False)
    monkeypatch.setattr(judged, "_SECONDS", 0)
    assert readings() == ("blocked", False, True)
    monkeypatch.setattr(judged, "_SECONDS", 600)
    head = me.rev("origin/feature")
    closed = me.note_on(head).replace("open", "resolved").replace("request-changes", "approve")
    me.attach(head, closed.encode() + b"\n")
    assert readings() == ("passed", True, True)


def test_an_answer_is_not_kept_for_notes_that_changed_while_it_was_worked_out(me):
    head = me.rev("origin/feature")
    blocking = me.note_on(head).encode() + b"\n"
    me.attach(head, blocking.replace(b"open", b"resolved").replace(b"request-changes", b"approve"))
    with patch("cockpit.actions.gate.check._fetch_whole", lambda *_: me.attach(head, blocking)):
        me.attempt("gate", "feature")
    assert me.attempt("gate", "feature").out.startswith("blocked")
