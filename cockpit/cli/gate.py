"""The command that says whether a request may be merged, and what it still needs."""

import shlex
from argparse import Namespace

from cockpit.actions.gate.check import check_gate
from cockpit.cli.arguments import Subcommands
from cockpit.cli.context import open_workspace
from cockpit.cli.output import say, warn_all
from cockpit.review.inbox.summary import where
from cockpit.review.model.identity import name_of
from cockpit.review.rounds.authorship import insisting
from cockpit.review.rounds.chain import UPSTREAM_WARNING, is_stuck
from cockpit.text import short, visible_line


def add_commands(commands: Subcommands) -> None:
    gate = commands.bind("gate", run_gate)
    gate.flag("--human", "do not count an agent's round")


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
