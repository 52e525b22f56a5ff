"""Opens the app, on the user's own requests or on the demo."""

from __future__ import annotations

import gc
import sys
from contextvars import copy_context
from importlib import import_module
from typing import TYPE_CHECKING

from cockpit.errors import Refused

if TYPE_CHECKING:
    from argparse import Namespace

    from cockpit.cli.arguments import Subcommands
    from cockpit.workspace.workspace import Workspace


def add_commands(commands: Subcommands) -> None:
    demo = commands.bind("demo", run_demo, pr=False)
    demo.add_argument("folder", metavar="DIR", nargs="?", help="build it here and keep it")


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def run_app(args: Namespace) -> int:
    if not _has_terminal():
        from cockpit.actions.inbox.lookup import find
        from cockpit.workspace.workspace import Workspace

        workspace = Workspace.open(args.cwd, local_only=args.local)
        if args.pr is not None:
            find(workspace, args.pr, network=False)  # an unknown request is the better complaint
        raise Refused("The app needs a terminal.", "`cockpit inbox` prints the same list.")
    # Textual writes frames from a thread, which otherwise waits 5 ms at a time for its turn.
    sys.setswitchinterval(0.0005)
    gc.disable()  # until all is loaded: looking for garbage takes a tenth of the start
    return _open(_workspace_while_loading(args), args.pr)


def _workspace_while_loading(args: Namespace) -> Workspace:
    """Open the workspace while Textual loads, since opening is mostly waiting for git and disk."""
    from concurrent.futures import ThreadPoolExecutor

    from cockpit.workspace.workspace import Workspace

    with ThreadPoolExecutor(1) as pool:
        opening = pool.submit(copy_context().run, Workspace.open, args.cwd, local_only=args.local)
        import_module("cockpit.tui.app")
    return opening.result()


def run_demo(args: Namespace) -> int:
    import tempfile
    from pathlib import Path

    from cockpit.actions.admin.demo.build import build_demo
    from cockpit.cli.inbox.rows import print_inbox
    from cockpit.cli.output import warn
    from cockpit.store.home import Home

    with tempfile.TemporaryDirectory(prefix="cockpit-demo-") as scratch:
        if args.folder:
            workspace = build_demo(args.cwd / args.folder, Home.find())
        else:
            home = Path(scratch, "home")
            workspace = build_demo(Path(scratch, "parcel"), Home(home, home))
        code = _open(workspace, None) if _has_terminal() else print_inbox(workspace)
    if args.folder:
        warn(f"The demo is in {workspace.folder}. Run `cockpit` there to go on.")
    return code


def _open(workspace: Workspace, request: str | None) -> int:
    from cockpit.tui.app import Cockpit

    app = Cockpit(workspace, request)
    app.run()
    return app.return_code or 0
