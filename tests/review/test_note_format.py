from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.review.anchor import Anchor, Side
from cockpit.review.finding import Finding, Outcome, Severity
from cockpit.review.note_body import remark_uid
from cockpit.review.note_reader import Unreadable, read_note
from cockpit.review.note_writer import write_note
from cockpit.review.round import Round, Verdict
from cockpit.review.text import one_line

HEAD, BASE = "a" * 40, "b" * 40
PLAIN = f"""\
branch: retry-uploads
round: 2
verdict: request-changes
previous: {BASE}
findings:
  - id: F1
    severity: blocker
    file: src/upload.py:88
    title: Retry loop: never ends on HTTP 413 # seen twice
    status: resolved
  - id: F2
    severity: major
    file: src/upload.py:120
    title: Token is written to the log
    status: open

Free markdown.
"""


def read(text):
    return read_note(HEAD, text if isinstance(text, bytes) else text.encode())


def test_a_plain_note_is_read_and_written_back_as_it_was():
    round = read(PLAIN)
    assert (round.branch, round.number, round.summary) == ("retry-uploads", 2, "Free markdown.")
    assert round.findings[0].title == "Retry loop: never ends on HTTP 413 # seen twice"
    assert round.findings[1].anchor == Anchor(HEAD, "src/upload.py", 120)
    assert write_note(round).decode().replace("    resolution: fixed\n", "") == PLAIN


@pytest.mark.parametrize(
    "typed",
    [
        PLAIN.replace("\n", "\r\n"),
        "\ufeff" + PLAIN,
        PLAIN.encode("utf-16"),
        "\n\n" + PLAIN,
        PLAIN.replace("\n    ", "\n\t\t").replace("\n  -", "\n\t-"),
        PLAIN.replace("\n    ", "\n  ").replace("\n  -", "\n-"),
        PLAIN.replace("\n    ", "\n").replace("\n  -", "\n-"),
        PLAIN.replace("request-changes", "Request-Changes").replace("major", "MAJOR"),
        PLAIN.replace("open\n", "Open  \n").replace("round: 2", "round:2 "),
        PLAIN.replace("  - id: F2", "\n  - id: f2"),
    ],
)
def test_reading_forgives_what_people_type(typed):
    assert read(typed) == read(PLAIN)


def test_a_body_may_open_with_a_heading_and_no_blank_line():
    assert (
        read("branch: a\nround: 1\nverdict: approve\n## Details\nFine.\n").summary
        == "## Details\nFine."
    )


@pytest.mark.parametrize("ending", ["", "findings:\n", "findings: []\n"])
def test_no_findings(ending):
    round = read(f"branch: no\nround: 1\nverdict: approve\nprevious: 1234567\n{ending}")
    assert (round.branch, round.previous, round.findings, round.faults) == ("no", "1234567", (), ())


@pytest.mark.parametrize(
    ("file", "anchor"),
    [
        ("a.py:3-5", Anchor(HEAD, "a.py", 3, 5)),
        ("a.py", Anchor(HEAD, "a.py")),
        ("a:b c.py:7", Anchor(HEAD, "a:b c.py", 7)),
        ("Makefile:3", Anchor(HEAD, "Makefile", 3)),
    ],
)
def test_places(file, anchor):
    assert read(PLAIN.replace("src/upload.py:88", file)).findings[0].anchor == anchor


def test_a_nit_is_written_as_a_minor():
    round = read(PLAIN.replace("severity: major", "severity: nit"))
    assert round.findings[1].severity is Severity.NIT
    assert "severity: minor" in write_note(round).decode()
    assert "    nit: yes" in write_note(round).decode()


def test_unknown_keys_survive_a_rewrite():
    typed = PLAIN.replace("findings:", "ticket: T-1\nfindings:").replace(
        "open\n", "open\n    cwe: 532\n"
    )
    written = write_note(read(typed)).decode()
    assert "ticket: T-1\nfindings:" in written
    assert "status: open\n    cwe: 532\n" in written


def test_an_unreadable_line_is_reported_with_its_number_and_kept():
    round = read(
        PLAIN.replace("severity: major", "severity: huge").replace("findings:", "oops\nfindings:")
    )
    assert [fault.line for fault in round.faults] == [5, 13]
    assert round.findings[1].blocks
    assert "oops" in read(write_note(round)).summary


def test_someone_elses_note_is_no_round():
    assert read("Code-Review+2: Someone\nProject: x\nBranch: refs/heads/main\n") is None
    assert isinstance(read("branch: a\nround: two\nverdict: approve\n"), Unreadable)


LOOKALIKES = [
    "\n",
    "\r\n",
    "## Finding F1",
    "## Remark R1 on a:1",
    "\\",
    "  - id: F9",
    "round: 9",
    " (old side)",
    '"',
    ":1",
    "none",
]
texts = st.lists(st.sampled_from(LOOKALIKES) | st.text(max_size=6), max_size=6).map("".join)
lines = texts.map(one_line)
paths = texts.map(lambda text: text.replace("\0", "")).filter(bool) | st.just("caf\udce9.txt")


@st.composite
def anchors(draw):
    side = draw(st.sampled_from(Side))
    line = draw(st.none() | st.integers(1, 99))
    end = draw(st.none() | st.integers(line + 1, 200)) if line else None
    return Anchor(BASE if side is Side.OLD else HEAD, draw(paths), line, end, side)


@st.composite
def rounds(draw):
    def finding(id, severity):
        return Finding(
            id, "", severity, draw(lines.filter(bool)), draw(st.none() | anchors()), draw(texts)
        )

    findings = [
        replace(
            finding(f"F{n}", draw(st.sampled_from(Severity))),
            uid=f"u{n}",
            outcome=draw(st.sampled_from(Outcome)),
            reason=draw(lines),
        )
        for n in range(1, draw(st.integers(1, 4)))
    ]
    remarks = [finding(f"R{n}", None) for n in range(1, draw(st.integers(1, 3)))]
    return Round(
        HEAD,
        "topic",
        3,
        draw(st.sampled_from(Verdict)),
        findings=tuple(findings),
        remarks=tuple(replace(remark, uid=remark_uid(remark)) for remark in remarks),
        summary=draw(texts),
        reviewers=("Me <me@example.com>",),
        base=BASE,
    )


@given(rounds())
def test_any_round_survives_the_trip(round):
    assert read(write_note(round)) == round


@given(rounds())
def test_nothing_typed_can_start_a_header_line(round):
    header = write_note(round).decode().split("\n\n")[0].splitlines()
    assert [line for line in header if line.startswith("round:")] == ["round: 3"]
    assert sum(line.startswith("  - id:") for line in header) == len(round.findings)


@given(st.lists(st.sampled_from(PLAIN.splitlines(keepends=True)) | texts).map("".join))
def test_whatever_can_be_read_can_be_written_and_read_again(text):
    round = read("round: 1\nverdict: approve\n" + text)
    if isinstance(round, Round):
        again = read(write_note(round))
        assert [f.id for f in again.findings] == [f.id for f in round.findings]
        assert not again.faults
