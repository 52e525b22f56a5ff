"""The command that says whether a request may be merged, and what it still needs."""

import shlex
from argparse import Namespace
from collections.abc import Iterator

from cockpit.actions.gate.check import GateReport, check_gate
from cockpit.cli.arguments import Subcommands
from cockpit.cli.context import open_workspace
from cockpit.cli.output import say, say_json, warn_all
from cockpit.documents import gate_document
from cockpit.review.gate.requirements import VETOES
from cockpit.review.gate.verdict import GateResult
from cockpit.review.inbox.summary import where
from cockpit.review.model.finding import Finding, Outcome
from cockpit.review.model.identity import name_of, same_person
from cockpit.review.rounds.authorship import insisting
from cockpit.review.rounds.chain import UPSTREAM_WARNING, is_stuck
from cockpit.text import short, visible_line


def add_commands(commands: Subcommands) -> None:
    gate = commands.bind("gate", run_gate, json=True)
    gate.flag("--human", "do not count an agent's round")
    gate.add_argument(
        "--head", default="", metavar="COMMIT", help="judge this, not the latest head"
    )


def run_gate(args: Namespace) -> int:
    report = check_gate(open_workspace(args), args.request, human=args.human, head=args.head)
    if args.json:
        say_json(gate_document(report.row, report.gate))
    else:
        for line in _lines(report, args.human):
            say(visible_line(line))
    warn_all([*report.warnings, *(f"Cannot read {fault}" for fault in report.row.note_faults)])
    return 0 if report.gate.opens else 1


def _lines(report: GateReport, human: bool) -> Iterator[str]:
    gate, row = report.gate, report.row
    yield gate.headline
    if report.has_policy:
        yield from map(str, gate.requirements)
    for finding in gate.findings:
        place = where(row.place_of(finding))
        yield " ".join(filter(None, [finding.id, finding.grade, place, finding.title]))
        yield from (f"  {claim.text}" for claim in gate.claims if claim.finding == finding)
        if gate.opens:
            yield f"  reason: {finding.reason or 'none given'}"
        elif advice := _advice_on(finding, report):
            yield f"  {advice}"
    for finding in gate.dismissed:
        yield f"{finding.id} ({finding.grade}) was {finding.outcome}: {finding.reason or 'no reason given'}"
    if not gate.opens and (step := _next_step(report)):
        yield step
    yield from gate.remarks
    if not (gate.round or report.has_policy):
        whose = "a person's round" if human else "a round"
        yield f"{row.request.id} lacks {whose} on its head, {short(row.request.head)}."
    if is_stuck(row.rounds):
        yield UPSTREAM_WARNING


def _advice_on(finding: Finding, report: GateReport) -> str:
    """The command for one blocking finding, for whoever asks."""
    names = f"{shlex.quote(report.row.request.id)} {shlex.quote(finding.id)}"
    is_own = bool(finding.by) and same_person(finding.by, report.asker)
    if not report.asker:
        return ""
    if report.asker_is_author and not is_own:
        return f"cockpit finding answer {names} --fixed"
    noted = report.row.recorded.get(finding.uid)
    if not noted or noted.blocks or noted.outcome is Outcome.FIXED:
        return f"cockpit finding set {names} fixed"
    reason = f"--reason={shlex.quote(noted.reason or 'Agreed')}"
    if noted.is_open:
        return f"cockpit finding edit {names} --severity {noted.severity} {reason}"
    return f"cockpit finding set {names} {noted.outcome} {reason}"


def _next_step(report: GateReport) -> str:
    gate, name = report.gate, shlex.quote(report.row.request.id)
    if not report.asker:
        return f"To see what you can do, run in your clone: cockpit gate {name}"
    push = " && cockpit note push" * report.can_push
    # With no policy, one person may review their own work.
    all_mine = gate.findings and all(same_person(f.by, report.asker) for f in gate.findings)
    if report.asker_is_author and (report.has_policy or not all_mine):
        if gate.word is GateResult.UNREVIEWED and not gate.findings:
            return ""
        return f"Fix or answer what was found, and ask for another look. To read it: cockpit brief {name}"
    amend = f"cockpit record {name} --force --verdict approve{push}"
    has_round = any(same_person(writer, report.asker) for writer in report.recorded_by)
    mine = amend if has_round else f"cockpit record {name} --verdict approve{push}"
    if gate.findings:
        return f"Then{' amend my round' * has_round}: {mine}"
    if not report.has_policy:
        who = ", ".join(map(name_of, insisting(gate.round))) or "its reviewer"
        return f"Only the verdict blocks. {who} can amend it: {amend}" if gate.round else ""
    if gate.hint:
        return f"{gate.hint.capitalize()}. To give it{', amend my round' * has_round}: {mine}"
    if any(it.name == VETOES for it in gate.requirements):
        return f"Whoever asked for changes lifts that by amending their round: {amend}"
    return ""
