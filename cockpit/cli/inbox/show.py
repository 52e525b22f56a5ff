"""The command that prints all that is known of one request."""

from argparse import Namespace
from textwrap import indent

from cockpit.actions.inbox.lookup import find
from cockpit.actions.proposals.collect import current_pile
from cockpit.actions.proposals.comments import read_conversation
from cockpit.cli.arguments import Subcommands
from cockpit.cli.context import open_workspace
from cockpit.cli.output import say, say_json, say_table, warn, warn_all
from cockpit.documents import show_document
from cockpit.errors import CockpitError
from cockpit.review.inbox.summary import round_line, where, why_here
from cockpit.review.model.conversation import Conversation
from cockpit.review.model.row import Row
from cockpit.review.proposals.bot_summary import describe_notice, gists_of
from cockpit.review.proposals.collection import Pile, groups_to_triage
from cockpit.review.publish.receipt import receipts_in
from cockpit.review.publish.threads import without_markers
from cockpit.review.rounds.chain import UPSTREAM_WARNING, is_stuck
from cockpit.text import count, short
from cockpit.workspace.ui_state import conversations


def add_commands(commands: Subcommands) -> None:
    commands.bind("show", run_show, json=True)


def run_show(args: Namespace) -> None:
    workspace = open_workspace(args)
    found = find(workspace, args.request)
    row = found.row
    warn_all([found.offline, *(f"Cannot read {fault}" for fault in row.note_faults)])
    if row.request.hosted and not found.offline:
        try:
            read_conversation(workspace, row)
        except CockpitError as error:
            warn(f"The conversation is as last stored. {error}")
    conversation = conversations(workspace).get(row.key) or Conversation()
    pile = current_pile(workspace, row.key)
    row = workspace.rows.get(row.key)
    if args.json:
        say_json(show_document(row, conversation, pile))
    else:
        _print_row(row)
        _print_proposals(row, pile)
        _print_conversation(conversation, pile)


def _print_row(row: Row) -> None:
    request, size = row.request, row.request.size
    facts = [
        ("request", f"{request.id}  {request.title}"),
        ("author", request.author),
        ("branch", f"{request.branch} → {request.target} at {short(request.head)}"),
        ("status", f"{row.status} ({row.tab}): {why_here(row)}"),
        ("size", f"{count(size.files, 'file')}, +{size.added} -{size.removed}" if size else ""),
        ("checks", request.checks if request.checks != "none" else ""),
        ("conflicts", f"with {request.target}" if request.conflicts else ""),
        ("reviews", ", ".join(f"{login}: {stance}" for login, stance in request.stances)),
        (
            "agent",
            f"{row.run.state}: {row.run.fault or row.run.verdict or row.run.stage}"
            if row.run
            else "",
        ),
        ("url", request.url),
        ("warning", UPSTREAM_WARNING * is_stuck(row.rounds)),
    ]
    say_table([fact for fact in facts if fact[1]])
    if request.description:
        say("\n" + indent(request.description, "  "))
    if findings := (*row.findings, *row.remarks):
        say("\nfindings")
        say_table(
            [
                (
                    f.id + (f" (was {f.was})" if f.was else ""),
                    f.grade,
                    "" if f.is_remark else f.outcome,
                    where(row.place_of(f)),
                    f.title + (f" ({f.reason})" if f.reason else ""),
                )
                for f in findings
            ],
            "  ",
        )
    if row.rounds:
        say("\nrounds")
        say_table([round_line(round) for round in row.rounds], "  ")


def _print_proposals(row: Row, pile: Pile) -> None:
    if groups := groups_to_triage(pile, row):
        say("\nproposals")
        say_table(
            [
                (
                    ("  = " if p is not group.lead else "") + p.id,
                    p.severity or "",
                    p.source,
                    where(pile.place_of(p, row)),
                    p.title
                    + (f" ({p.mark})" if p.mark else "")
                    + (f" (like {group.like.id})" if group.like else ""),
                )
                for group in groups
                for p in group.proposals
            ],
            "  ",
        )
    if pile.last_words:
        say("\nother reviewers")
        say_table([(notice.source, describe_notice(notice)) for notice in pile.last_words], "  ")


def _print_conversation(conversation: Conversation, pile: Pile) -> None:
    if receipts := receipts_in(conversation):
        say("\nreceipts")
        say_table([(str(receipt),) for receipt in receipts], "  ")
    if conversation.failed_checks:
        say("\nfailing checks")
        say_table([(check.name, check.url) for check in conversation.failed_checks], "  ")
    if conversation.comments or conversation.threads:
        say("\nconversation")
    gists = gists_of(conversation, pile)
    for comment in conversation.comments:
        say(f"  {comment.author}{f' ({comment.stance})' if comment.stance else ''}:")
        say(indent(gists.get(comment.id) or without_markers(comment.body), "    "))
    for number, thread in enumerate(conversation.threads, 1):
        state = (" (resolved)" if thread.resolved else "") + (
            " (outdated)" if thread.outdated else ""
        )
        say(f"  T{number} {thread.anchor}{state}")
        for comment in thread.comments:
            said = gists.get(comment.id) or without_markers(comment.body)
            say(indent(f"{comment.author}: {said}", "    "))
