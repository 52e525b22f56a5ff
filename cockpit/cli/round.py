"""record, diff, gate, brief and checkout."""

import shlex
import sys
from argparse import Namespace

from cockpit.actions.code.checkout import check_out
from cockpit.actions.code.read import mark_read, open_code
from cockpit.actions.gate.check import check_gate
from cockpit.actions.rounds.brief import brief
from cockpit.actions.rounds.record import record
from cockpit.cli.context import open_row, open_workspace
from cockpit.cli.output import say, say_bytes, show_progress, warn, warn_all
from cockpit.errors import CockpitError
from cockpit.review.inbox.summary import where
from cockpit.review.model.identity import name_of
from cockpit.review.model.round import Verdict
from cockpit.review.rounds.authorship import insisting
from cockpit.review.rounds.chain import UPSTREAM_WARNING, is_stuck
from cockpit.text import decode, encode, short, visible, visible_line
from cockpit.wording import (
    describe_checkout,
    describe_tree,
)


def run_record(args: Namespace) -> None:
    workspace, row = open_row(args, network=False)
    code = open_code(workspace, row.key, show_progress)
    verdict = Verdict(args.verdict) if args.verdict else None
    recorded = record(workspace, code, verdict=verdict, summary=args.summary, force=args.force)
    say(f"{recorded.step.label}.")
    warn_all(recorded.notices)


def run_diff(args: Namespace) -> None:
    workspace, row = open_row(args)
    code = open_code(workspace, row.key, show_progress)
    span = code.since_review() if args.since_review else code.whole()
    patch = (
        code.raw_patch(span) if args.raw else b"".join(f.patch or b"" for f in code.patches(span))
    )
    mark_read(workspace, code)
    # With a patch to print, standard output stays a patch.
    tell = warn if patch or args.raw else say
    if args.since_review and not patch and not span.notices:
        tell(f"The author has changed nothing {span.title}.")
    for notice in span.notices:
        tell(notice)
    if args.raw or sys.stdout.isatty():
        say_bytes(patch)
        return
    # A CRLF file's patch has to keep its endings to apply.
    shown = encode("\r\n".join(map(visible, decode(patch).split("\r\n"))))
    say_bytes(shown)
    if shown != patch:
        warn("Control characters and bytes that are not UTF-8 were marked. --raw keeps them.")
    elif b"\nBinary files " in patch:
        warn("Binary files were left out of the patch. --raw has them.")


def run_gate(args: Namespace) -> int:
    report = check_gate(open_workspace(args), args.request, human=args.human)
    row, round = report.row, report.gate.round
    name = shlex.quote(row.request.id)
    say(report.gate.headline)
    for finding in report.gate.findings:
        place = where(row.place_of(finding))
        say(visible_line(" ".join(filter(None, [finding.id, finding.grade, place, finding.title]))))
        if report.gate.opens:
            say(f"  reason: {finding.reason or 'none given'}")
        else:
            say(f"  cockpit finding set {name} {shlex.quote(finding.id)} fixed")
    for finding in report.gate.dismissed:
        told = f"{finding.id} ({finding.grade}) was {finding.outcome}: {finding.reason or 'no reason given'}"
        say(visible_line(told))
    if round and not report.gate.opens:
        again = f"cockpit record {name} --force --verdict approve && cockpit note push"
        who = ", ".join(map(name_of, insisting(round))) or "its reviewer"
        lead = (
            "Then" if report.gate.findings else f"Only the verdict blocks. To lift it, {who} runs"
        )
        say(visible_line(f"{lead}: {again}"))
    if round:
        by = ", ".join(report.recorded_by) + (" (agent)" if round.by_agent else "")
        say(f"Round {round.number} on {short(round.commit)}, {round.verdict}, recorded by {by}.")
    else:
        whose = "a person's round" if args.human else "a round"
        say(f"{row.request.id} lacks {whose} on its head, {short(row.request.head)}.")
    if is_stuck(row.rounds):
        say(UPSTREAM_WARNING)
    warn_all([*report.warnings, *(f"Cannot read {fault}" for fault in row.note_faults)])
    return 0 if report.gate.opens else 1


def run_brief(args: Namespace) -> None:
    workspace, row = open_row(args)
    try:
        code = open_code(workspace, row.key, show_progress)
    except CockpitError as error:
        warn(f"The brief has no code. {error}")
        code = None
    say(brief(code.row if code else row, code), end="")


def run_checkout(args: Namespace) -> int:
    workspace, row = open_row(args)
    result = check_out(workspace, row.key, check=args.check)
    for line in (*describe_tree(result), *result.obstacles, *describe_checkout(result)):
        say(visible_line(line))
    if result.obstacles and not args.check:
        warn("The working tree is in use, so it was not moved. Commit, stash or finish that first.")
        return 1
    return 0
