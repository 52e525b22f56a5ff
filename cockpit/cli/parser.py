"""Every command and flag. A command's module is imported only when it runs."""

import argparse

from cockpit import __version__
from cockpit.cli.agent_parser import add_agent_commands
from cockpit.cli.arguments import Commands, Parser, word

_EXAMPLES = """\
PR is a number, #N, owner/repo#N, a URL or a branch name.

examples:
  cockpit                    open the inbox
  cockpit --pr 42            open one request
  cockpit demo               try it on a scratch repository
  cockpit finding add 42 --at src/app.py:88 --severity major --title "Retries for ever"
  cockpit record 42 && cockpit note push
  cockpit import 42 ruff.sarif
  cockpit config set theme cockpit-light
  cockpit gate 42            exit 0 only if the head is approved
"""
_SEVERITIES = ("blocker", "major", "minor", "nit", "none")
_OUTCOMES = ("open", "fixed", "accepted", "taken-into-account", "suppressed", "rejected")
_VERDICTS = ("approve", "request-changes")


def build_parser() -> Parser:
    parser = Parser(
        prog="cockpit",
        description="Review pull requests by keyboard, with every round kept as a git note.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"cockpit {__version__}")
    parser.add_argument(
        "-C",
        dest="folders",
        metavar="DIR",
        action="append",
        default=[],
        help="run as if started in DIR",
    )
    parser.add_argument("--pr", metavar="PR", help="open the app on one request")
    parser.add_argument(
        "--local", action="store_true", help="work on this clone's branches, without a forge"
    )
    parser.add_argument("--debug", action="store_true", help="keep a log in the data folder")
    parser.set_defaults(run="app:app", cause="cockpit")
    commands = Commands(parser, required=False)
    for add in (
        _inbox,
        _findings,
        _rounds,
        _forge,
        _reviewers,
        add_agent_commands,
        _notes,
        _upkeep,
    ):
        add(commands)
    return parser


def _inbox(commands: Commands) -> None:
    demo = commands.add(
        "demo", "build a scratch repository and open the app on it", "app", pr=False
    )
    demo.add_argument("folder", metavar="DIR", nargs="?", help="build it here and keep it")
    poll = commands.add("poll", "read the forges into the inbox", "inbox", pr=False)
    poll.add_argument("--watch", action="store_true", help="keep polling, and print arrivals")
    poll.add_argument(
        "--timed",
        action="store_true",
        help="give way to a running poll and to a back-off, as the timer does",
    )
    inbox = commands.add("inbox", "list the requests", "inbox", pr=False, json=True)
    inbox.add_argument("--all", action="store_true", help="also list archived and muted rows")
    inbox.add_argument("--muted", action="store_true", help="also list muted rows")
    commands.add("show", "print one request with its findings", "show", json=True)
    commands.add("history", "print what happened to a row, and why", "inbox", json=True)
    commands.add("skip", "decline a request", "inbox")
    commands.add("done", "mark a request as dealt with", "inbox")
    commands.add("reopen", "bring a row back to my turn", "inbox")


def _findings(commands: Commands) -> None:
    findings = commands.group("finding", "add, triage, edit or remove a finding", "finding")
    add = findings.add("add", "add a finding to the draft, and print its id")
    triage = findings.add("set", "give a finding, or a proposal and its group, an outcome")
    edit = findings.add("edit", "change a finding")
    remove = findings.add("remove", "take a finding that nobody has seen out of the draft")
    split = findings.add("split", "take proposals out of their group of duplicates")
    split.add_argument("ids", metavar="ID", nargs="+")
    for parser in (triage, edit, remove):
        parser.add_argument("id", metavar="ID")
    triage.add_argument(
        "outcome", type=word, choices=_OUTCOMES, metavar="OUTCOME", help=", ".join(_OUTCOMES)
    )
    for parser in (add, edit):
        new = parser is add
        parser.add_argument(
            "--at", metavar="PATH:LINE", help="also PATH:FIRST-LAST, or PATH for a whole file"
        )
        parser.add_argument(
            "--side",
            type=word,
            choices=("new", "old"),
            default="new",
            help="old for a deleted line",
        )
        parser.add_argument(
            "--severity", type=word, choices=_SEVERITIES, required=new, help="none makes a remark"
        )
        parser.add_argument("--title", required=new)
        parser.add_argument("--body", help="markdown")
        parser.add_argument("--category", help="such as functional-bug or test-coverage")
        parser.add_argument(
            "--regression",
            action=argparse.BooleanOptionalAction,
            help="it changes behaviour without saying so",
        )
    for parser in (add, triage, edit):
        parser.add_argument(
            "--reason", default="", help="needed to dismiss, or to regrade a blocker"
        )


def _rounds(commands: Commands) -> None:
    record = commands.add("record", "write the draft as the next round", "round")
    record.add_argument(
        "--verdict", type=word, choices=_VERDICTS, help="default: what the findings give"
    )
    record.add_argument("--summary", help="the round's prose, in markdown")
    record.add_argument("--force", action="store_true", help="amend my note on this commit")
    diff = commands.add("diff", "print a request's diff", "round")
    diff.add_argument(
        "--since-review",
        action="store_true",
        help="only what the author changed since my last round",
    )
    diff.add_argument("--raw", action="store_true", help="the exact bytes, for `git apply`")
    gate = commands.add("gate", "exit 0 only if the notes approve the head", "round")
    gate.add_argument("--human", action="store_true", help="do not count an agent's round")
    commands.add("brief", "print the open findings as a markdown hand-off", "round")
    checkout = commands.add("checkout", "detach the working tree at a request's head", "round")
    checkout.add_argument("--check", action="store_true", help="only report")


def _forge(commands: Commands) -> None:
    send = commands.add("send", "post this head's round, or else the draft, as a review", "send")
    send.add_argument("--dry-run", action="store_true", help="only show what would be posted")
    send.add_argument("--yes", action="store_true", help="do not ask")
    send.add_argument("--as", dest="stance", type=word, choices=(*_VERDICTS, "comment"))
    send.add_argument(
        "--pick",
        metavar="ID",
        action="append",
        default=[],
        help="also post this teammate's finding",
    )
    send.add_argument(
        "--submit-pending",
        action="store_true",
        help="first publish a review that I began on the forge",
    )
    threads = commands.group("thread", "reply to or resolve a thread on the forge", "send")
    reply = threads.add("reply", "post a reply")
    resolve = threads.add("resolve", "resolve a thread")
    for parser in (reply, resolve):
        parser.add_argument("thread", metavar="THREAD", help="such as T1, from `cockpit show`")
    reply.add_argument("text", metavar="TEXT")
    resolve.add_argument("--undo", action="store_true", help="open it again")


def _reviewers(commands: Commands) -> None:
    load = commands.add("import", "read a linter's or a bot's findings as proposals", "reviewers")
    load.add_argument(
        "files", metavar="FILE", nargs="+", help="SARIF, rdjson, rdjsonl or saved GitHub comments"
    )
    retro = commands.add("retro", "say which reviewer was worth reading", "reviewers", json=True)
    retro.add_argument("--judge", action="store_true", help="add the agent's assessment")
    commands.add("stats", "compare reviewers across requests", "reviewers", pr=False, json=True)


def _notes(commands: Commands) -> None:
    notes = commands.group("note", "read, write and share review notes", "note")
    show = notes.add("show", "print the note on a commit", pr=False)
    show.add_argument("commit", metavar="COMMIT", nargs="?", default="HEAD")
    write = notes.add("write", "attach a file to HEAD as its note", pr=False)
    write.add_argument("file", metavar="FILE", help="- is standard input")
    write.add_argument("--force", action="store_true", help="replace an existing note")
    latest = notes.add("latest", "print a branch's highest round", pr=False)
    latest.add_argument("branch", metavar="BRANCH", nargs="?")
    notes.add("push", "push the notes, never forced", pr=False)
    notes.add("sync", "fetch the remote's notes and merge them", pr=False)
    log = notes.add("log", "list a request's rounds", pr=False)
    log.add_argument("request", metavar="PR", nargs="?")


def _upkeep(commands: Commands) -> None:
    commands.add("doctor", "check git, remotes, tokens and the agent", "upkeep", pr=False)
    prune = commands.add("prune", "free caches", "upkeep", pr=False)
    prune.add_argument("--all", action="store_true", help="also the clones of open requests")
    prune.add_argument("--dry-run", action="store_true", help="only list them")
    config = commands.add("config", "show and set settings", "config", pr=False, json=True)
    settings = Commands(config, "config", required=False)
    get = settings.add("get", "print one setting", pr=False)
    save = settings.add("set", "save a setting in saved.toml", pr=False)
    unset = settings.add("unset", "remove a setting from saved.toml", pr=False)
    for parser in (get, save, unset):
        parser.add_argument("name", metavar="SETTING", help="such as theme or agent.kind")
    save.add_argument("value", metavar="VALUE", help="TOML, or plain text")
    completion = commands.add(
        "completion", "print a shell's completion script", "completion", pr=False
    )
    completion.add_argument(
        "shell",
        choices=("bash", "zsh", "fish", "requests", "settings"),
        help="`requests` and `settings` list the names that the scripts offer",
    )
