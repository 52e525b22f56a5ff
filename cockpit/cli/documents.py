"""The JSON that commands print. It is a public interface: keys are added, never changed."""

from dataclasses import asdict
from datetime import UTC, datetime

from cockpit.review.anchor import Drift
from cockpit.review.conversation import Conversation
from cockpit.review.finding import Finding, open_counts
from cockpit.review.history import Entry
from cockpit.review.row import Row
from cockpit.review.summary import why_here

Document = dict[str, object]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def row_document(row: Row) -> Document:
    request, last = row.request, row.last_round
    return {
        "id": request.id,
        "number": request.number,
        "branch": request.branch,
        "title": request.title,
        "status": row.status,
        "head": request.head,
        "why": why_here(row),
        "tab": row.tab,
        "state": request.state,
        "since": timestamp(row.since),
        "whose_move": row.whose_move,
        "forge": request.forge,
        "repo": request.slug or None,
        "url": request.url or None,
        "author": request.author,
        "target": request.target,
        "draft": request.is_draft,
        "checks": request.checks,
        "conflicts": request.conflicts,
        "size": asdict(request.size) if request.size else None,
        "round": last.number if last else 0,
        "verdict": last.verdict if last else None,
        "open": open_counts(row.findings),
        "not_sent": row.unsent,
        "news": row.news or None,
    }


def finding_document(row: Row, finding: Finding) -> Document:
    place = row.place_of(finding)
    anchor = place.anchor if place else None
    return {
        "id": finding.id,
        "severity": finding.severity,
        "path": anchor and anchor.path,
        "line": anchor and anchor.line,
        "title": finding.title,
        "status": finding.outcome.status,
        "anchor": place.drift if place else Drift.SAME,
        "source": finding.source or None,
        "group": None,
        "end": anchor and anchor.end,
        "side": anchor and anchor.side,
        "outcome": finding.outcome,
        "reason": finding.reason or None,
        "body": finding.body,
        "category": finding.category or None,
        "regression": finding.regression,
        "by": finding.by or None,
        "was": finding.was or None,
        "uid": finding.uid,
    }


def show_document(row: Row, conversation: Conversation | None) -> Document:
    conversation = conversation or Conversation()
    return row_document(row) | {
        "description": row.request.description,
        "findings": [finding_document(row, finding) for finding in row.findings],
        "proposals": [],
        "remarks": [finding_document(row, remark) for remark in row.remarks],
        "rounds": [
            {
                "round": round.number,
                "commit": round.commit,
                "verdict": round.verdict,
                "reviewers": round.reviewers,
                "summary": round.summary,
                "pushed": round.pushed,
            }
            for round in row.rounds
        ],
        "threads": [
            {
                "id": f"T{number}",
                "path": thread.anchor.path,
                "line": thread.anchor.line,
                "resolved": thread.resolved,
                "outdated": thread.outdated,
                "comments": [{"author": c.author, "body": c.body} for c in thread.comments],
            }
            for number, thread in enumerate(conversation.threads, 1)
        ],
        "failed_checks": [asdict(check) for check in conversation.failed_checks],
        "note_faults": row.note_faults,
    }


def entry_document(entry: Entry) -> Document:
    return {"at": timestamp(entry.at), "by": entry.by, "cause": entry.cause, "text": entry.text}
