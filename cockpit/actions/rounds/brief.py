"""One markdown hand-off of everything that is open, for an author or a fixing agent."""

from collections.abc import Iterator

from cockpit.actions.code.read import Code
from cockpit.review.model.anchor import Drift, Place, Side
from cockpit.review.model.finding import Finding, describe_open
from cockpit.review.model.row import Row
from cockpit.review.rounds.chain import UPSTREAM_WARNING, is_stuck
from cockpit.text import fenced, short

_AROUND = 3
_LONGEST_SNIPPET = 60
_WIDEST_LINE = 400
_LONGEST_TEXT = 20_000


def brief(row: Row, code: Code | None) -> str:
    """Without `code`, it has everything but the snippets."""
    request, last = row.request, row.last_round
    standing = sorted(
        (f for f in row.findings if f.is_open or f.blocks),
        key=lambda f: f.severity.rank if f.severity else 9,
    )
    recorded = f"Round {last.number}: {last.verdict}" if last else "No round is recorded yet"
    parts = [
        f"# Review of {request.id}: {_cut(request.title)}",
        f"{recorded}. At `{short(request.head)}` of `{request.branch}`: {describe_open(standing)}.",
    ]
    if is_stuck(row.rounds):
        parts.append(f"> **{UPSTREAM_WARNING}**")
    if summary := row.draft.summary or (last.summary if last else ""):
        parts.append(_contained(summary))
    for finding in (*standing, *row.remarks):
        parts += _section(row, code, finding)
    return "\n\n".join(parts) + "\n"


def _section(row: Row, code: Code | None, finding: Finding) -> Iterator[str]:
    yield f"## {finding.id} ({finding.grade}): {_cut(finding.title)}"
    if place := row.place_of(finding):
        anchor = place.anchor
        state = {
            Drift.CHANGED: " The code has changed since this was found; this is the nearest place.",
            Drift.GONE: " The code that this was found on is gone.",
        }.get(place.drift, "")
        deleted = " (a deleted line, numbered as in the merge base)"
        yield f"At `{anchor}`{deleted if anchor.side is Side.OLD else ''}.{state}"
        if place.old_text:
            old = place.old_text.split("\n")
            shown = [*map(_cut, old[:_LONGEST_SNIPPET]), *(["…"] if old[_LONGEST_SNIPPET:] else [])]
            yield "It was:\n\n" + fenced("\n".join(shown))
        if code:
            yield from _snippet(code, place)
    if finding.body:
        yield _contained(finding.body)


def _snippet(code: Code, place: Place) -> Iterator[str]:
    anchor = place.anchor
    if not (anchor.line and anchor.last):
        return
    lines = code.lines(anchor.commit, anchor.path) or []
    first = max(1, anchor.line - _AROUND)
    last = min(len(lines), anchor.last + _AROUND, first + _LONGEST_SNIPPET)
    marked = range(anchor.line, anchor.last + 1) if place.drift is not Drift.GONE else ()
    rows = [
        f"{'>' if n in marked else ' '} {n:>{len(str(last))}} | {_cut(lines[n - 1]).rstrip()}"
        for n in range(first, last + 1)
    ]
    if rows:
        yield fenced("\n".join(rows))


def _cut(line: str) -> str:
    return line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}…"


def _contained(text: str) -> str:
    """Someone's markdown, quoted if it would pass for a section or swallow the next one."""
    from markdown_it import MarkdownIt

    kept = text[:_LONGEST_TEXT].replace("\r\n", "\n").replace("\r", "\n")
    tokens = MarkdownIt().parse(f"{kept}\n\n## The next finding")
    sections = [t for t in tokens if t.type == "heading_open" and t.level == 0 and t.tag < "h3"]
    if [token.map and token.map[0] for token in sections] != [kept.count("\n") + 2]:
        kept = "\n".join(f"> {line}".rstrip() for line in kept.split("\n"))
    if len(text) > _LONGEST_TEXT:
        kept += "\n\n*(Cut short. `cockpit show --json` has the whole text.)*"
    return kept
