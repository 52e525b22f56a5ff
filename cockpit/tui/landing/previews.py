"""The previews of a merge and of several approvals. Neither hears a key that was typed before it."""

import asyncio
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from textual.strip import Strip
from textual.widget import Widget

from cockpit.actions.landing.bumps import Bump, Wishes
from cockpit.errors import Refused
from cockpit.review.landing.merge import Merge
from cockpit.review.landing.terms import Order
from cockpit.review.model.check import CheckState, names_in
from cockpit.text import count, short
from cockpit.tui.dialogs.dialog import Dialog
from cockpit.tui.dialogs.fields import Choice, Labelled, Reader, Tick
from cockpit.tui.dialogs.text_field import TextField
from cockpit.tui.shell.kept import Kept
from cockpit.tui.widgets.paint import BOLD, Parts, hanging, line, wrapped
from cockpit.wording import describe_checks

T = TypeVar("T")
_A_GLANCE = 0.5
"""The seconds after a preview is drawn in which nobody can have read it."""
_OPTIONS = {"force": "the tick below: tab to it, then space", "auto": "the tick for the queue"}


class _Final(Dialog[T], Generic[T]):
    deaf_until = math.inf

    def on_mount(self) -> None:
        drawn = asyncio.Event()

        async def listen() -> None:
            await drawn.wait()
            self.deaf_until = time.monotonic() + _A_GLANCE
            await asyncio.sleep(_A_GLANCE)

        self.on_close = drawn.set
        self.call_after_refresh(drawn.set)
        self.cockpit.jobs.start(listen())

    def on_unmount(self) -> None:
        self.on_close()


class MergePreview(_Final[tuple[Order, bool]]):
    """It answers with the order, and whether to push my notes first."""

    DEFAULT_CSS = "MergePreview TextField { max-height: 6; min-height: 2; } MergePreview Reader { margin-bottom: 1; }"

    def __init__(self, plan: Merge, kept: Kept) -> None:
        request, terms = plan.request, plan.terms
        super().__init__(f"Merge {request.id} into {request.target}")
        self._plan, self._kept = plan, kept
        self._shown = first = next(iter(terms.messages), "")
        self._method = self.arrows = Choice(
            [(it, it) for it in terms.messages], first, self._on_method
        )
        self._message = TextField(
            kept.text or terms.messages.get(first, ""),
            "This method writes no commit",
            enter_confirms=True,
        )
        self._facts = Reader(self._draw_facts, scrolls=False)
        is_pending = bool(names_in(plan.checks, CheckState.PENDING))
        waits = "Join the merge queue" if terms.has_queue else "Wait for the checks"
        self._wait = Tick(
            waits, terms.has_queue or (terms.can_wait and is_pending), self._facts.update
        )
        self._push = Tick(f"First push my {count(plan.unpushed, 'note')}")
        self._force = Tick("Merge all the same")

    def body(self) -> Iterator[Widget]:
        plan = self._plan
        yield self._facts
        if not plan.blocks:
            yield Labelled("Method", self._method)
            ticks = (
                (self._wait, plan.terms.can_wait),
                (self._push, plan.unpushed),
                (self._force, plan.objections),
            )
            yield from (Labelled("", tick) for tick, applies in ticks if applies)
            yield Labelled("Message", self._message)

    def _draw_facts(self, width: int) -> list[Strip]:
        plan, palette = self._plan, self.cockpit.palette
        request, opens = plan.request, bool(plan.gate and plan.gate.opens)
        failed = names_in(plan.checks, CheckState.FAILING)
        facts: dict[str, Parts] = {
            "Head": [(short(request.head), BOLD), f" {request.title}"],
            "Checks": [(describe_checks(plan.checks), palette.danger if failed else palette.text)],
            "Gate": [
                (
                    plan.gate.headline if plan.gate else "unknown",
                    palette.good if opens else palette.danger,
                )
            ],
            "Conflicts": [("yes", palette.danger) if request.conflicts else "none known"],
        }
        rows = [
            line([(f"{name:<11}", palette.muted), *parts], width) for name, parts in facts.items()
        ]
        notices = [*plan.notices, *filter(None, [plan.terms.wait_caveat * self._wait.value])]
        for mark, texts, style in (
            ("✗ ", [*plan.blocks, *plan.objections], palette.danger),
            ("· ", notices, palette.warning),
        ):
            rows += (row for it in texts for row in hanging([(mark, style)], [(it, style)], width))
        return rows

    def _on_method(self) -> None:
        messages = self._plan.terms.messages
        if self._message.text == messages[self._shown]:  # what I typed stays
            self._message.load_text(messages[self._method.value])
        self._shown = self._method.value

    def keep(self) -> None:
        text = self._message.text
        self._kept.keep("" if text in self._plan.terms.messages.values() else text)

    def hints(self) -> list[tuple[str, str]]:
        if self._plan.blocks:
            return [("cancel", "close")]
        return [
            ("accept", "merge, for good"),
            ("next_field", "next"),
            ("toggle", "tick"),
            ("cancel", "cancel"),
        ]

    def do_accept(self) -> None:
        try:
            order = self._plan.order(
                self._method.value,
                wait=self._wait.value,
                force=self._force.value,
                message=self._message.text,
            )
        except Refused as refusal:
            self.cockpit.warn(
                refusal.remedy_naming(_OPTIONS[refusal.option]) if refusal.option else str(refusal)
            )
            return
        self.changed()
        self.close((order, self._push.value))

    do_save = do_accept


class BumpPreview(_Final[Wishes]):
    DEFAULT_CSS = "BumpPreview Reader { margin-bottom: 1; max-height: 55vh; }"

    def __init__(self, bumps: Sequence[Bump], *, merge: bool) -> None:
        self._bumps, self._ready = bumps, sum(not bump.obstacle for bump in bumps)
        super().__init__(f"Approve {count(self._ready, 'request')}")
        self._list = Reader(self._draw)
        self._merge = Tick(
            "Also merge each, in its repository's usual way, if its gate opens and no check failed",
            merge,
        )
        self._push = Tick("Push my notes")

    def body(self) -> Iterable[Widget]:
        return (self._merge, self._push, self._list) if self._ready else (self._list,)

    def _draw(self, width: int) -> list[Strip]:
        palette, rows = self.cockpit.palette, []
        for bump in self._bumps:
            request = bump.row.request
            rows.append(
                line(
                    [(f"{request.id} ", palette.accent), request.title],
                    width,
                    [(short(request.head), palette.muted)],
                )
            )
            is_red = bump.obstacle or names_in(bump.checks, CheckState.FAILING)
            told = (
                f"  left out: {bump.obstacle}"
                if bump.obstacle
                else f"  checks: {describe_checks(bump.checks)}"
            )
            rows += wrapped([(told, palette.danger if is_red else palette.muted)], width)
        return rows

    def hints(self) -> list[tuple[str, str]]:
        going = [("accept", "do it"), ("toggle", "tick"), ("next_field", "next")] * bool(
            self._ready
        )
        return [*going, ("cancel", "cancel")]

    def do_accept(self) -> None:
        self.close(Wishes(self._merge.value, push=self._push.value) if self._ready else None)
