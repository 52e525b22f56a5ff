"""The app, and the demo that opens it."""

import gc
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from cockpit.review.errors import CockpitError

if TYPE_CHECKING:
    from cockpit.actions.workspace import Workspace


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def run_app(args: Namespace) -> int:
    if _has_terminal():
        # Textual writes frames from a thread, which otherwise waits 5 ms at a time for its turn.
        sys.setswitchinterval(0.0005)
        gc.disable()  # until all is loaded: looking for garbage takes a tenth of the start
    from cockpit.actions.workspace import Workspace

    workspace = Workspace(args.cwd, local_only=args.local)
    if _has_terminal():
        return _open(workspace, args.pr)
    if args.pr is not None:
        from cockpit.actions.lookup import find

        find(workspace, args.pr, network=False)  # an unknown request is the more useful complaint
    raise CockpitError("The app needs a terminal.", "`cockpit inbox` prints the same list.")


def run_demo(args: Namespace) -> int:
    import tempfile
    from pathlib import Path

    from cockpit.actions.demo.build import build_demo
    from cockpit.cli.inbox import print_inbox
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


def _open(workspace: "Workspace", request: str | None) -> int:
    from cockpit.tui.app import Cockpit

    app = Cockpit(workspace, request)
    app.run()
    return app.return_code or 0
