"""What a linter or scanner reported, whichever format it came in."""

import re
from collections import Counter
from dataclasses import dataclass, field

from cockpit.frozen import frozen
from cockpit.importers.paths import Paths, anchor_at
from cockpit.importers.wording import LONGEST_TITLE, headline
from cockpit.review.model.finding import Severity, digest
from cockpit.review.model.proposal import Heard, Nature, Notice, Proposal

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}m")
# One tool calls the same finding an error in one format and a warning in another.
LEVELS = {
    "error": Severity.MINOR,
    "warning": Severity.MINOR,
    "info": Severity.NIT,
    "note": Severity.NIT,
    "none": Severity.NIT,
}


@frozen
class Diagnostic:
    message: str
    rule: str = ""
    severity: Severity | None = None
    path: str = ""
    """As the tool printed it."""
    line: int | None = None
    end: int | None = None
    help_url: str = ""
    fix: str = ""
    """In markdown."""


@dataclass
class Report:
    """One run of one tool."""

    tool: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    commit: str = ""
    suppressed: int = 0
    failed: bool = False


def last_line(line: int | None, end: int | None, end_column: int | None) -> int | None:
    """A range's last line. One that ends at column 1 stops before that line's first character."""
    return end - 1 if line and end and end > line and end_column == 1 else end


def read_report(report: Report, paths: Paths) -> tuple[Heard, int]:
    """Turn a report into proposals, and count those whose path is outside the repository."""
    found = paths.resolve({diagnostic.path for diagnostic in report.diagnostics})
    spots = [(d.rule, d.message, found[d.path] or d.path, d.line or 0) for d in report.diagnostics]
    findings = f"findings of {report.tool}"
    proposals, outside, seen = [], 0, Counter[object]()
    for diagnostic, spot in zip(report.diagnostics, spots, strict=True):
        path = found[diagnostic.path]
        anchor = anchor_at(path, diagnostic.line, diagnostic.end, report.commit)
        astray = bool(diagnostic.path) and anchor is None and path != "."
        outside += astray
        seen[spot] += 1
        title, body = _worded(diagnostic, astray)
        proposals.append(
            Proposal(
                uid=digest(report.tool.casefold(), report.commit, *spot, seen[spot]),
                source=report.tool,
                title=title,
                body=body,
                severity=diagnostic.severity,
                anchor=anchor,
                post=findings,
                label=diagnostic.rule,
            )
        )
    # Another run on this head replaces this notice and no proposal: it may have read other files.
    post = f"run of {report.tool}"
    said = (Nature.REFUSAL, "run failed") if report.failed else (Nature.CLEAN, "found nothing")
    notices = () if proposals else (Notice(post, report.tool, *said),)
    return Heard(tuple(proposals), notices, (post,), () if report.failed else (findings,)), outside


def _worded(diagnostic: Diagnostic, astray: bool) -> tuple[str, str]:
    message = _COLOUR.sub("", diagnostic.message).replace("\r\n", "\n").strip()
    first, _, rest = message.partition("\n")
    line = f":{diagnostic.line}" if diagnostic.line else ""
    linked = diagnostic.help_url.startswith(("https://", "http://"))
    parts = (
        message if len(first) > LONGEST_TITLE else rest.strip("\n"),
        f"At `{diagnostic.path}{line}`, which is not in this repository." if astray else "",
        diagnostic.fix,
        f"See {diagnostic.help_url}" if linked else "",
    )
    title = headline(first.replace("`", "")) or headline(diagnostic.rule) or "No message"
    return title, "\n\n".join(filter(None, parts))
