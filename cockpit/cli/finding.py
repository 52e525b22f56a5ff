"""finding add, set, edit, remove and split."""

import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cockpit.actions.code.read import Code, open_code
from cockpit.actions.proposals import triage as proposals
from cockpit.actions.rounds import findings
from cockpit.cli.context import open_row
from cockpit.cli.output import say, show_progress, warn_all
from cockpit.errors import Refused
from cockpit.review.model.anchor import Anchor, Side
from cockpit.review.model.finding import Finding, Outcome, Severity
from cockpit.review.model.row import Row
from cockpit.review.rounds.findings import ReasonNeeded, parse_category
from cockpit.workspace.workspace import Workspace


@contextmanager
def _reason_by_flag() -> Iterator[None]:
    try:
        yield
    except ReasonNeeded as error:
        raise Refused(error.cause, "Give it with --reason.") from None


def _locate(args: Namespace, workspace: Workspace, row: Row) -> tuple[Code | None, Anchor | None]:
    if args.at is None:
        return None, None
    code = open_code(workspace, row.key, show_progress)
    return code, findings.locate(code, args.at, Side(args.side), args.cwd)


def _with_flags(finding: Finding, args: Namespace, anchor: Anchor | None) -> Finding:
    if args.severity:
        finding = replace(
            finding, severity=None if args.severity == "none" else Severity(args.severity)
        )
    if args.category is not None:
        finding = replace(finding, category=parse_category(args.category))
    if anchor:
        finding = replace(finding, anchor=anchor, origin=None)
    given = {name: getattr(args, name) for name in ("title", "body", "regression")}
    return replace(finding, **{name: value for name, value in given.items() if value is not None})


def run_add(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    code, anchor = _locate(args, workspace, row)
    finding = _with_flags(Finding("", "", None, "", reason=args.reason), args, anchor)
    with _reason_by_flag():
        step, added = findings.add(workspace, row.key, finding, code)
    say(added.id)
    warn_all(findings.head_notices(step))


def run_set(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    is_proposal = re.fullmatch(r"[Pp][0-9]+", args.id.strip())
    action = proposals.triage_named if is_proposal else findings.set_outcome
    with _reason_by_flag():
        say(action(workspace, row.key, args.id, Outcome(args.outcome), args.reason).label)


def run_split(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    say(proposals.split(workspace, row.key, args.ids).label)


def run_edit(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    _, anchor = _locate(args, workspace, row)
    with _reason_by_flag():
        step = findings.edit(
            workspace, row.key, args.id, lambda f: _with_flags(f, args, anchor), args.reason
        )
    say(step.label)


def run_remove(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    say(findings.remove(workspace, row.key, args.id).label)
