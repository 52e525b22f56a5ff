"""The gate's rule, as tables: who said what, in order, and the answer for the head SECOND."""

from dataclasses import replace

import pytest

from cockpit.review.gate.browser import BrowserReview, BrowserReviews
from cockpit.review.gate.case import Case
from cockpit.review.gate.people import People
from cockpit.review.gate.policy import Carry, Policy
from cockpit.review.gate.rule import judge
from cockpit.review.gate.voices import Proof, Write
from cockpit.review.model.checklist import Requirement
from cockpit.review.model.finding import Outcome, Severity
from cockpit.review.model.vote import Decision, Verdict, Vote
from cockpit.review.rounds.voting import with_vote
from tests.support.values import FIRST, SECOND, finding, round_on

NAMED = {"@one": ("one@x",), "@two": ("two@x",), "@author": ("author@x",), "@acme/db": ("@two",)}
DEEDS = {
    "fixes": {"outcome": Outcome.FIXED},
    "rejects": {"outcome": Outcome.REJECTED},
    "accepts": {"outcome": Outcome.ACCEPTED},
    "lowers": {"severity": Severity.NIT},
    "reopens": {"outcome": Outcome.OPEN},
}


def person(name):
    return f"{name.title()} <{name}@x>"


def case_of(story, policy=(), **facts):
    """`story` is "WHO DEED [WORD...]", parted by commas.

    A deed is approves, vetoes, blocks (raises the major F1), or one of DEEDS on F1. The words are
    earlier (on the head FIRST), browser, reader, agent, and for-NAME (in NAME's name).
    """
    notes, writes, reviews = {}, [], []
    for at, step in enumerate(filter(None, story.split(", ")), 1):
        who, deed, *words = step.split()
        head, agent = FIRST if "earlier" in words else SECOND, "agent" in words
        if "browser" in words:
            reviews.append(BrowserReview(who, deed == "approves", head, at, "reader" not in words))
            continue
        by = person(next((word[4:] for word in words if word.startswith("for-")), who))
        old = notes.get(head)
        findings = (old or notes.get(FIRST) or round_on(head)).findings
        decisions = (Decision("uid-F1", **DEEDS[deed]),) if deed in DEEDS else ()
        if deed == "blocks":
            findings = (finding(by=by),)
        elif decisions:
            findings = (replace(findings[0], **DEEDS[deed]),)
        objects = deed in ("vetoes", "blocks", "reopens")
        verdict = Verdict.REQUEST_CHANGES if objects else Verdict.APPROVE
        number = old.number if old else len(notes) + 1
        round = round_on(head, verdict, *findings, number=number, reviewers=(by,))
        vote = Vote(by, verdict, head, at, agent=agent, decisions=decisions)
        notes[head] = with_vote(replace(round, votes=old.votes if old else ()), vote)
        writes.append(Write(person(who), at, notes[head], (old,) if old else ()))
    policy = Policy(**{"people": NAMED} | dict(policy))
    people = People([person("author")], policy.people)
    browser = BrowserReviews(tuple(reviews), {}, frozenset())
    rounds = list(notes.values())
    return Case(SECOND, rounds, writes, people, policy, notes, browser=browser, **facts)


@pytest.mark.parametrize(
    ("story", "policy", "answer"),
    [
        ("", {}, "unreviewed"),
        ("", {"approvals": 0}, "passed"),
        ("one approves", {}, "passed"),
        ("author approves", {}, "unreviewed"),
        ("author approves for-one", {}, "unreviewed"),
        ("one approves earlier", {}, "unreviewed"),
        ("one approves, one approves", {"approvals": 2}, "unreviewed"),
        ("one approves, two approves", {"approvals": 2}, "passed"),
        ("one approves agent", {}, "unreviewed"),
        ("one approves agent", {"agents": True}, "passed"),
        ("author approves agent", {"agents": True}, "unreviewed"),
        ("one approves browser", {}, "passed"),
        ("one approves browser reader", {}, "unreviewed"),
        ("one approves browser earlier", {}, "unreviewed"),
        ("author approves browser", {}, "unreviewed"),
        ("one approves, one approves browser", {"approvals": 2}, "unreviewed"),
        ("one approves, two approves browser", {"approvals": 2}, "passed"),
    ],
)
def test_whose_approval_counts(story, policy, answer):
    assert judge(case_of(story, policy)).headline == answer


@pytest.mark.parametrize(
    ("story", "answer"),
    [
        ("one approves, one vetoes", "blocked 0"),
        ("one vetoes, one approves", "passed"),
        ("one vetoes, two approves", "blocked 0"),
        ("one vetoes earlier", "unreviewed"),
        ("one vetoes earlier, two approves", "blocked 0"),
        ("one vetoes, one approves agent, two approves", "blocked 0"),
        ("one vetoes, author approves for-one, two approves", "blocked 0"),
        ("one vetoes, one approves browser", "passed"),
        ("one approves, one vetoes browser", "blocked 0"),
        ("one approves, two vetoes browser reader", "passed"),
        ("one approves, author vetoes", "passed"),
        ("one blocks", "blocked 1"),
        ("one blocks, one fixes", "passed"),
        ("one blocks, two fixes", "blocked 0"),
        ("one blocks earlier, two approves", "blocked 1"),
        ("one blocks earlier, two fixes", "passed"),
        ("one blocks earlier, two lowers", "passed"),
        ("one blocks earlier, two accepts", "ruled 1"),
        ("one blocks earlier, two fixes, one reopens", "blocked 1"),
        ("one blocks earlier, two fixes agent, two approves", "blocked 1"),
        ("one blocks earlier, author fixes, two approves", "blocked 1"),
        ("one blocks earlier, author rejects, two approves", "blocked 1"),
        ("one blocks earlier, author lowers, two approves", "blocked 1"),
        ("one blocks earlier, author fixes for-one, two approves", "blocked 1"),
        ("one blocks earlier, author fixes, one approves", "passed"),
        ("one blocks earlier, author fixes, two fixes", "passed"),
        ("author blocks, author fixes, one approves", "passed"),
    ],
)
def test_what_ends_an_objection(story, answer):
    assert judge(case_of(story)).headline == answer


@pytest.mark.parametrize("way", ["", " browser"])
@pytest.mark.parametrize(("carry", "opens"), [(Carry.REBASE, True), (Carry.NEVER, False)])
def test_a_pure_rebase_keeps_an_approval_if_the_policy_says_so(way, carry, opens):
    case = case_of(f"one approves earlier{way}", {"carry": carry}, is_rebase_of=lambda *_: True)
    assert judge(case).opens is opens


@pytest.mark.parametrize(
    ("owners", "story", "met", "by", "needs"),
    [
        (("@one", "@two"), "two approves", True, ("two@x",), ()),
        (("@acme/db",), "two approves browser", True, ("two",), ()),
        (("@acme/db", "@author"), "one approves, author approves", False, (), ("@two",)),
        (("@author",), "author approves", False, (), ("@author",)),
        (("@acme/unlisted",), "one approves", False, (), ("@acme/unlisted",)),
    ],
)
def test_a_path_needs_one_of_its_owners(owners, story, met, by, needs):
    gate = judge(case_of(story, owned={owners: ["db.sql"]}))
    line = gate.requirements[1]
    assert (gate.opens, line.met, line.by, line.needs) == (met, met, by, needs)


@pytest.mark.parametrize(
    ("proofs", "by"),
    [
        ([Proof("a"), Proof("b")], ("one@x", "two@x")),
        ([Proof("a"), Proof("a")], ("one@x",)),
        ([Proof("a"), Proof("authors")], ("one@x",)),
        ([Proof(problem="it was altered"), Proof("b")], ("two@x",)),
    ],
)
def test_with_signers_each_good_key_counts_once(proofs, by):
    case = case_of("one approves, two approves", authors_keys={"authors"})
    votes = [replace(vote, signature="signed") for vote in case.notes[SECOND].votes]
    note = replace(case.notes[SECOND], votes=tuple(votes))
    signed = {"writes": [Write(person("one"), 3, note)], "notes": {SECOND: note}}
    case = replace(case, proofs=dict(zip(votes, proofs, strict=True)), **signed)
    assert judge(case).requirements[0].by == by


def test_what_could_not_be_read_keeps_it_shut():
    unread = [Requirement("forge reviews", False, "no answer")]
    assert judge(case_of("one approves"), unread=unread).headline == "unreviewed"


@pytest.mark.parametrize(
    ("me", "approvals", "hint"),
    [
        ("two", 1, "only my approval is missing"),
        ("two", 2, "it needs an owner's approval, and I am one"),
        ("one", 1, ""),
        ("author", 1, ""),
    ],
)
def test_the_hint_says_when_the_gate_waits_for_me(me, approvals, hint):
    case = case_of("", {"approvals": approvals}, owned={("@acme/db",): ["db.sql"]})
    assert judge(case, person(me)).hint == hint


@pytest.mark.parametrize(
    ("owner", "reads_the_forge", "lacks"),
    [("@unknown", False, True), ("@unknown", True, False), ("@one", False, False)],
)
def test_it_says_when_an_owner_has_no_way_to_be_heard(owner, reads_the_forge, lacks):
    case = case_of("", owned={(owner,): ["db.sql"]})
    line = judge(case if reads_the_forge else replace(case, browser=None)).requirements[1]
    assert ("whose address [people] lacks" in line.text) == lacks


def test_a_login_that_may_be_an_address_counts_once():
    assert judge(case_of("unknown approves browser")).opens
    assert not judge(case_of("three approves, unknown approves browser", {"approvals": 2})).opens


def test_the_checklist_of_a_blocked_head_with_no_owned_file():
    gate = judge(case_of("one blocks", {"owners": True}), person("two"))
    assert [it.text for it in gate.requirements[1:3]] == [
        "no CODEOWNERS file gives these files an owner",
        "F1 still blocks",
    ]
    assert (gate.claims, gate.hint) == ((), "")
    assert judge(case_of("one approves"), person("two")).hint == ""


def test_a_finding_with_no_history_is_as_the_notes_say():
    case = replace(case_of("one blocks, one fixes", {"approvals": 0}), writes=[])
    assert judge(case).opens


@pytest.mark.parametrize(("reviewers", "by"), [((person("one"),), "one@x"), ((), "script@x")])
def test_a_note_without_votes_speaks_for_its_reviewer_or_else_its_writer(reviewers, by):
    note = round_on(SECOND, Verdict.APPROVE, reviewers=reviewers)
    written = {"writes": [Write(person("script"), 1, note)], "notes": {SECOND: note}}
    assert judge(replace(case_of(""), rounds=[note], **written)).requirements[0].by == (by,)


def test_it_says_why_an_approval_in_anothers_name_does_not_count():
    assert "wrote it for them" in " ".join(judge(case_of("author approves for-one")).remarks)
