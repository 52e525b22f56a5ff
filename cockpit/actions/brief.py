"""One markdown hand-off of everything that is open, for an author or a fixing agent."""

from collections.abc import Iterator

from cockpit.actions.code import Code
from cockpit.review.anchor import Drift, Side
from cockpit.review.chain import UPSTREAM_WARNING, stuck
from cockpit.review.finding import Finding, describe_open
from cockpit.review.row import Row
from cockpit.review.text import fenced, short

_AROUND = 3
_LONGEST_SNIPPET = 60
_WIDEST_LINE = 400


def brief(row: Row, code: Code | None) -> str:
    """Without `code`, it has everything but the snippets."""
    request, last = row.request, row.last_round
    standing = sorted(
        (f for f in row.findings if f.is_open or f.blocks),
        key=lambda f: f.severity.rank if f.severity else 9,
    )
    recorded = f"Round {last.number}: {last.verdict}" if last else "No round is recorded yet"
    parts = [
        f"# Review of {request.id}: {request.title}",
        f"{recorded}. At `{short(request.head)}` of `{request.branch}`: {describe_open(standing)}.",
    ]
    if stuck(row.rounds):
        parts.append(f"> **{UPSTREAM_WARNING}**")
    parts += filter(None, [row.draft.summary or (last.summary if last else "")])
    for finding in (*standing, *row.remarks):
        parts += _section(row, code, finding)
    return "\n\n".join(parts) + "\n"


def _section(row: Row, code: Code | None, finding: Finding) -> Iterator[str]:
    yield f"## {finding.id} ({finding.grade}): {finding.title}"
    if place := row.place_of(finding):
        anchor = place.anchor
        state = {
            Drift.CHANGED: " The code has changed since this was found; this is the nearest place.",
            Drift.GONE: " The code that this was found on is gone.",
        }.get(place.drift, "")
        deleted = (
            " (a deleted line, numbered as in the merge base)" if anchor.side is Side.OLD else ""
        )
        yield f"At `{anchor}`{deleted}.{state}"
        if place.old_text:
            yield f"It was:\n\n{fenced(place.old_text)}"
        lines = code.lines(anchor.commit, anchor.path) if code and anchor.line else None
        if lines and anchor.line and anchor.last:
            first = max(1, anchor.line - _AROUND)
            last = min(len(lines), anchor.last + _AROUND, first + _LONGEST_SNIPPET)
            marked = range(anchor.line, anchor.last + 1) if place.drift is not Drift.GONE else ()
            yield fenced(
                "\n".join(
                    f"{'>' if n in marked else ' '} {n:>{len(str(last))}} | {lines[n - 1][:_WIDEST_LINE].rstrip()}"
                    for n in range(first, last + 1)
                )
            )
    if finding.body:
        yield finding.body
