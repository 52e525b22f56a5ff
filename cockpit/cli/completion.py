"""Shell completion, generated from the parser."""

import re
from argparse import ArgumentParser, Namespace, _SubParsersAction
from contextlib import suppress

from cockpit.actions.workspace import Workspace
from cockpit.cli.output import say
from cockpit.cli.parser import build_parser
from cockpit.review.errors import CockpitError

_SAFE_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./#-]*")
"""A shell expands what it is offered, and a branch can be called `$(anything)`."""


def run_completion(args: Namespace) -> None:
    if args.shell == "requests":
        _list_requests(args)
        return
    import shtab

    requests = shtab.cmd("cockpit completion requests 2>/dev/null")
    parser = build_parser()
    _annotate(parser, {"PR": requests, "FILE": shtab.FILE, "DIR": shtab.DIRECTORY})
    say(shtab.complete(parser, args.shell))


def _annotate(parser: ArgumentParser, completers: dict[str, object]) -> None:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                _annotate(command, completers)
        elif action.metavar in completers:
            vars(action)["complete"] = completers[str(action.metavar)]


def _list_requests(args: Namespace) -> None:
    with suppress(CockpitError):
        workspace = Workspace(args.cwd, local_only=args.local)
        here = workspace.clone.name if workspace.clone else ""
        for row in workspace.rows.in_scope(workspace.scopes):
            request = row.request
            names = (
                (request.number or "", request.branch) if request.repo == here else (request.id,)
            )
            for name in filter(_SAFE_WORD.fullmatch, map(str, names)):
                say(name)
