"""The command that prints shell completion, generated from the parser."""

import re
from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Iterator
from contextlib import suppress

from cockpit.actions.admin.config import settings_in_force
from cockpit.cli.arguments import Subcommands
from cockpit.cli.output import say
from cockpit.cli.parser import build_parser
from cockpit.errors import CockpitError
from cockpit.store.home import Home
from cockpit.tui.shell.keys import ACTIONS
from cockpit.workspace.workspace import Workspace

_SAFE_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./#-]*")
"""A shell expands what it is offered, and a branch can be called `$(anything)`."""


def add_commands(commands: Subcommands) -> None:
    completion = commands.bind("completion", run_completion, pr=False)
    completion.add_argument(
        "shell",
        choices=("bash", "zsh", "fish", "requests", "settings"),
        help="`requests` and `settings` list the names that the scripts offer",
    )


def run_completion(args: Namespace) -> None:
    if listing := {"requests": _requests, "settings": _settings}.get(args.shell):
        with suppress(CockpitError):
            for word in filter(_SAFE_WORD.fullmatch, listing(args)):
                say(word)
        return
    import shtab

    requests, settings = (
        shtab.cmd(f"cockpit completion {names} 2>/dev/null") for names in ("requests", "settings")
    )
    parser = build_parser()
    _annotate(
        parser, {"PR": requests, "SETTING": settings, "FILE": shtab.FILE, "DIR": shtab.DIRECTORY}
    )
    say(shtab.complete(parser, args.shell))


def _annotate(parser: ArgumentParser, completers: dict[str, object]) -> None:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                _annotate(command, completers)
        elif (name := str(action.metavar).strip("[]")) in completers:
            vars(action)["complete"] = completers[name]


def _requests(args: Namespace) -> Iterator[str]:
    workspace = Workspace.open(args.cwd, local_only=args.local)
    here = workspace.clone.name if workspace.clone else ""
    for row in workspace.rows.in_scope(workspace.scopes):
        request = row.request
        names = (
            (request.number or "", request.branch)
            if request.repo == here and request.is_branch
            else (request.id,)
        )
        yield from map(str, names)


def _settings(_: Namespace) -> Iterator[str]:
    yield from (".".join(setting.name) for setting in settings_in_force(Home.find())[0])
    yield from (f"keys.{action.id}" for action in ACTIONS)
