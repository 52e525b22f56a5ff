"""How a row looks in the inbox."""

from rich.cells import cell_len, set_cell_size
from rich.style import Style
from textual.strip import Strip

from cockpit.review.inbox.summary import why_here
from cockpit.review.model.finding import open_counts
from cockpit.review.model.request import Checks
from cockpit.review.model.row import Row, Status, Tab
from cockpit.text import age, count
from cockpit.tui.shell.theme import Palette
from cockpit.tui.widgets.paint import BOLD, PLAIN, Part, Parts, joined, line, strip
from cockpit.tui.widgets.parts import size_parts, verdict_part

_MARKS = {
    Status.AWAITING: "●",
    Status.RUNNING: "◌",
    Status.FAILED: "✗",
    Status.READY: "◐",
    Status.WAITING: "○",
    Status.REVIEWED: "✓",
    Status.SKIPPED: "–",
}


def status_style(row: Row, palette: Palette) -> Style:
    if row.tab is Tab.ARCHIVED:
        return palette.muted
    return {
        Status.AWAITING: palette.accent,
        Status.RUNNING: palette.accent,
        Status.FAILED: palette.danger,
        Status.READY: palette.warning,
        Status.REVIEWED: palette.good,
    }.get(row.status, palette.muted)


def checks_parts(checks: Checks, palette: Palette) -> list[Part]:
    looks: dict[Checks, list[Part]] = {
        Checks.PASSING: [("✓ checks", palette.good)],
        Checks.FAILING: [("✗ checks", palette.danger)],
        Checks.PENDING: [("… checks", palette.warning)],
    }
    return looks.get(checks, [])


def row_lines(
    row: Row, width: int, palette: Palette, *, here: str, now: float, marked: bool
) -> list[Strip]:
    """A row's three lines: its title, why it is here, and its review. `here` is this clone."""
    request, last, muted = row.request, row.last_round, palette.muted
    mark: Part = (_MARKS[row.status], status_style(row, palette))
    if marked or row.news:
        mark = ("■" if marked else "!", palette.warning + BOLD)
    name = "" if request.number is None else f"#{request.number} "
    if request.hosted and request.repo != here:
        name = request.repo_id.name + name
    step = "└ " if row.rung and row.rung.waits_on and row.tab is not Tab.ARCHIVED else ""
    title = [
        mark,
        " ",
        (step + name, muted),
        ("draft " if request.is_draft else "", palette.warning),
    ]
    title.append((request.title, BOLD if row.tab is Tab.MY_TURN else PLAIN))
    title += ((f" [{label}]", muted) for label in request.labels)
    who = request.author if request.number else request.source
    facts = joined([checks_parts(request.checks, palette), size_parts(request.size, palette)], " ")
    room = max(width - cell_len(why_here(row)) - 6, width // 4)
    who = who if cell_len(who) <= room else f"{set_cell_size(who, room - 1)}…"
    why: Parts = [(f"  {who} · ", muted), (why_here(row), palette.danger if row.fault else muted)]
    grades = open_counts(row.findings).items()
    run = row.run if row.status is Status.RUNNING else None
    verdict = verdict_part(last.verdict, palette, brief=True) if last else ""
    review: list[list[Part]] = [
        [(f"round {last.number} ", muted), verdict] if last else [],
        [("not sent", palette.warning)] if row.unsent else [],
        [(f"agent: {run.stage}", palette.accent)] if run else [],
        joined(([(f"{n} {grade}", palette.severity(grade))] for grade, n in grades), " "),
        [(count(row.to_triage, "proposal"), muted)] if row.to_triage else [],
    ]
    first = line(title, width, [(f" {age(now - row.since)} ", muted)])
    standing = ["  ", *(joined(review, (" · ", muted)) or [("no round yet", muted)])]
    if strip([*standing, " ", *facts, " "]).cell_length > width:  # its size matters least
        facts = checks_parts(request.checks, palette)
    return [first, line(why, width - 1), line(standing, width, [*facts, " "])]
