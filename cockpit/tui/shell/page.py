"""What every screen tells the keyboard and the footer."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard, cast

from textual.screen import Screen
from textual.widget import Widget

from cockpit.errors import NotFound, Refused
from cockpit.review.model.anchor import Anchor
from cockpit.review.model.finding import Finding
from cockpit.review.model.row import Row
from cockpit.tui.shell.keys import Action, Scope

if TYPE_CHECKING:
    from cockpit.actions.code.read import Code
    from cockpit.review.model.conversation import Thread
    from cockpit.review.proposals.collection import Group, Pile
    from cockpit.tui.app import Cockpit

    Subject = Finding | Group | Thread

NARROW = 100
"""Below this many columns, panes take turns or stack."""


def is_group(subject: Subject | None) -> TypeGuard[Group]:
    """Told by its shape, since the first frame is drawn before the class is loaded."""
    return hasattr(subject, "proposals")


def _is_thread(subject: Subject | None) -> TypeGuard[Thread]:
    return hasattr(subject, "comments")


def cockpit_of(widget: Widget) -> Cockpit:
    return cast("Cockpit", widget.app)


class Page(Screen[None]):
    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    is_dialog = False
    current: Row | None = None
    """The request that this screen is about, if any."""
    opened_by = ""
    """For a dialog, the key that opened it, which history credits with what it does."""
    form_key = ""
    """For a form, the key under which text that is meant for it is set aside."""

    @property
    def cockpit(self) -> Cockpit:
        return cockpit_of(self)

    @property
    def scopes(self) -> list[Scope]:
        """Those in force, the most specific first."""
        return [Scope.EVERYWHERE]

    @property
    def handlers(self) -> list[object]:
        """Where `do_` methods are looked for."""
        return [self, self.focused]

    def takes_as_text(self, key: str) -> bool:
        return False

    def paste(self, text: str) -> bool:
        """Put text into a field. False if there is none."""
        return False

    def show_notices(self) -> None:
        """The app's notices have changed."""

    def offers(self, action: Action) -> bool:
        """Whether the footer should show an action that is in force."""
        return True

    def reload(self) -> None:
        """The store has changed."""

    def on_screen_resume(self) -> None:
        self.cockpit.show_hints()

    async def do_back(self) -> None:
        app = self.cockpit
        await app.pop_screen()
        app.reload()

    async def do_quit(self) -> None:
        await self.do_back()


class RequestPage(Page):
    """A screen on which the keys of a request work."""

    @property
    def shown_code(self) -> Code | None:
        """The head that this screen shows, which the author may have moved on from."""
        return None

    @property
    def row(self) -> Row:
        if self.current is None:
            raise NotFound("There is no request here.")
        return self.current

    @property
    def chosen(self) -> list[int]:
        """The keys of the rows that skip, done and reopen act on."""
        return [self.row.key]

    @property
    def at_cursor(self) -> Subject | None:
        return None

    @property
    def thread_at_cursor(self) -> Thread | None:
        """A thread itself, or that of a finding or a proposal."""
        return self.at_cursor if _is_thread(self.at_cursor) else None

    @property
    def anchor_at_cursor(self) -> Anchor | None:
        return None

    @property
    def finding(self) -> Finding:
        at = self.at_cursor
        if is_group(at):
            keep = self.cockpit.keymap.label("keep")
            raise Refused(f"{at.lead.id} is only a proposal.", f"Keep it first, with {keep}.")
        assert isinstance(at, Finding)
        return at

    @property
    def groups(self) -> list[Group]:
        """The proposals that a triage key acts on."""
        return [self.at_cursor] if is_group(self.at_cursor) else []

    @property
    def pile(self) -> Pile:
        from cockpit.workspace.ui_state import stored_pile

        return stored_pile(self.cockpit.workspace, self.row.key)

    @property
    def thread(self) -> Thread:
        assert self.thread_at_cursor
        return self.thread_at_cursor

    @property
    def copyable(self) -> str:
        """What `y` copies here, if it is more specific than the request."""
        return ""

    def scopes_around(self, *own: Scope) -> list[Scope]:
        at = self.at_cursor
        cursor = [
            *([Scope.PROPOSAL] if is_group(at) else []),
            *([Scope.FINDING] if isinstance(at, Finding) or is_group(at) else []),
            *([Scope.THREAD] if self.thread_at_cursor else []),
        ]
        return [*cursor, *own, *([Scope.REQUEST] if self.current else []), Scope.EVERYWHERE]

    def offers(self, action: Action) -> bool:
        row, at = self.current, self.at_cursor
        if row is None:
            return False
        is_open = isinstance(at, Finding) and at.is_open and not at.is_remark
        return {
            "fixed": is_open,
            "dismiss": is_open or is_group(at),
            "dismiss_again": bool(self.cockpit.last_dismissal) and is_group(at),
            "split": is_group(at) and len(at.proposals) > 1,
            "edit": isinstance(at, Finding),
            "proposals": row.to_triage > 0,
            "agent_report": bool(row.run),
            "open_again": isinstance(at, Finding) and not at.is_open,
            "walk": bool(row.still_open) and not row.round_on(row.request.head),
            "since_review": bool(row.rounds),
            "skip": row.status.my_turn,
            "reopen": not row.status.my_turn and not at,
            "send": row.request.hosted and bool(row.draft or row.unsent),
            "push": any(not round.pushed for round in row.rounds),
        }.get(action.id, True)

    async def triaged(self) -> None:
        """The finding at the cursor was just fixed or dismissed."""
