"""Released functions and classes whose arguments or results have since changed.

Only the table in `_moved.py` leads here, and only when a program asks for one of them.
"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cockpit import wording
from cockpit.actions.code.checkout import check_out
from cockpit.actions.publish.send import OutgoingReview, send_review
from cockpit.actions.publish.share import push_notes, sync_notes
from cockpit.cli.arguments import Parser, Subcommands
from cockpit.frozen import frozen
from cockpit.review.inbox.status import with_draft
from cockpit.review.model.finding import digest
from cockpit.review.model.round import Verdict
from cockpit.review.model.row import Row
from cockpit.review.rounds.recording import with_conclusion
from cockpit.store.home import Home
from cockpit.workspace import round_cache
from cockpit.workspace.clones import Clone
from cockpit.workspace.round_reader import RoundReader
from cockpit.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cockpit.tui.app import Cockpit


GRADED = "graded"


class OpenedWorkspace(Workspace):
    """A workspace whose constructor does what `Workspace.open` does."""

    def __init__(
        self,
        folder: Path,
        home: Home | None = None,
        *,
        local_only: bool = False,
        anywhere: bool = False,
    ) -> None:
        opened = Workspace.open(folder, home, local_only=local_only, anywhere=anywhere)
        vars(self).update(vars(opened))


@frozen
class Checkout:
    report: tuple[str, ...]
    obstacles: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()


def checkout(workspace: Workspace, key: int, *, check: bool = False) -> Checkout:
    tree = check_out(workspace, key, check=check)
    report, outcome = wording.describe_tree(tree), wording.describe_checkout(tree)
    return Checkout(tuple(report), tree.obstacles, tuple(outcome))


def push(clone: Clone, workspace: Workspace | None = None) -> str:
    return wording.describe_push(push_notes(clone, workspace))


def sync(clone: Clone, workspace: Workspace | None = None) -> list[str]:
    return wording.describe_sync(sync_notes(clone, workspace))


def send(workspace: Workspace, letter: OutgoingReview, *, submit_pending: bool = False) -> str:
    return wording.describe_delivery(send_review(workspace, letter, submit_pending=submit_pending))


def save_rounds(workspace: Workspace, clone: Clone, notebook: RoundReader, row: Row) -> Row:
    return round_cache.save_rounds(workspace, clone, notebook, row)


def count_unpushed(workspace: Workspace, clone: Clone, notebook: RoundReader) -> None:
    round_cache.count_unpushed(workspace, clone, notebook)


def conclude(workspace: Workspace, key: int, reviewer: str, verdict: Verdict, summary: str) -> Row:
    def change(row: Row) -> Row:
        draft = with_conclusion(row, reviewer, verdict, summary)
        return row if draft == row.draft else with_draft(row, draft, time.time())

    return workspace.rows.update(key, change)


def joins(note: bytes) -> tuple[str, str]:
    """The header for `Round.extras`, from where a round moves it to its own field."""
    return "joins", digest(note)


class Commands:
    """Subcommands whose `run` is a name, `module:command`, in place of a function."""

    def __init__(self, parser: Parser, module: str = "", *, required: bool = True) -> None:
        self.subcommands, self._module = Subcommands(parser, required=required), module

    def add(
        self, name: str, help: str, module: str = "", *, pr: bool = True, json: bool = False
    ) -> Parser:
        self.subcommands.announce(name, help)
        run: Any = f"{module or self._module}:{name}"
        return self.subcommands.bind(name, run, pr=pr, json=json)

    def group(self, name: str, help: str, module: str) -> "Commands":
        return Commands(self.subcommands.announce(name, help), module)


def add_agent_commands(commands: Commands) -> None:
    from cockpit.cli import agent, parser

    for name, module, help in parser._COMMANDS:
        if module == "agent":
            commands.subcommands.announce(name, help)
    agent.add_commands(commands.subcommands)


def _is_home(app: "Cockpit") -> bool:
    return app.screen is app.home and app.home.is_at_rest


is_home = property(_is_home)


def on_click(self: object, event: object) -> None:
    """Nothing is left to do, since a dialog's hints take their own clicks."""


def do_unfold(self: Any) -> None:
    if self.focused is self.files:
        self.do_next_pane()
    else:
        self.view.unfold()


def do_next_choice(self: Any) -> None:
    self.arrows.do_next_choice()


def do_previous_choice(self: Any) -> None:
    self.arrows.do_previous_choice()
