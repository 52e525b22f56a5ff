"""Adding and triaging findings, on whichever screen they are."""

from dataclasses import replace
from functools import partial

from cockpit.actions import triage
from cockpit.actions.code import Code
from cockpit.actions.memory import Typing
from cockpit.actions.steps import Step
from cockpit.review import triage as rules
from cockpit.review.anchor import Anchor, Side
from cockpit.review.errors import CockpitError
from cockpit.review.finding import Finding, Outcome, Severity
from cockpit.tui.dialogs.kept import Kept
from cockpit.tui.dialogs.picker import Option, Picker
from cockpit.tui.dialogs.prompt import Prompt
from cockpit.tui.flows.request import code_of
from cockpit.tui.page import RequestPage

_DISMISSALS = (
    Option(Outcome.ACCEPTED, "accepted", "true, and we go on anyway"),
    Option(Outcome.TAKEN_INTO_ACCOUNT, "taken into account", "valid, absorbed with no code change"),
    Option(Outcome.SUPPRESSED, "suppressed", "borderline, or noise"),
    Option(Outcome.REJECTED, "rejected", "the reviewer was wrong"),
)


async def _place(
    page: RequestPage, typed: str, known: Anchor | None
) -> tuple[Code | None, Anchor | None]:
    """The anchor for the form's Where. Left as it was, that is the one the form opened with."""
    if typed == (str(known) if known else "") or not typed:
        return getattr(page, "code", None), known if typed else None
    code = await code_of(page)
    side = known.side if known else Side.NEW
    return code, await page.cockpit.work(
        "Checking the place", lambda: triage.locate(code, typed, side)
    )


async def add(
    page: RequestPage, anchor: Anchor | None = None, lines: list[str] | None = None
) -> None:
    from cockpit.tui.dialogs.finding import FindingForm

    app, key = page.cockpit, page.row.key
    steps: list[Step] = []

    async def submit(finding: Finding, at: str, reason: str) -> None:
        code, place = await _place(page, at, anchor)
        new = replace(finding, anchor=place, reason=reason)
        steps.append(
            (await app.work("Saving", lambda: triage.add(app.workspace, key, new, code)))[0]
        )

    blank = Finding("", "", Severity.MINOR, "")
    kept = Kept(app, key, "new finding")
    form = FindingForm("New finding", blank, str(anchor or ""), lines or [], kept, submit)
    if await app.ask(form):
        app.did(*steps)


async def edit(page: RequestPage) -> None:
    from cockpit.tui.dialogs.finding import FindingForm

    app, row, old = page.cockpit, page.row, page.finding
    place = row.place_of(old)
    shown = place.anchor if place else None
    steps: list[Step] = []

    async def submit(typed: Finding, at: str, reason: str) -> None:
        anchor = (await _place(page, at, shown))[1]

        def change(now: Finding) -> Finding:
            moved = now if anchor == shown else replace(now, anchor=anchor, origin=None)
            fields = ("title", "severity", "body", "category", "regression")
            return replace(moved, **{name: getattr(typed, name) for name in fields})

        steps.append(
            await app.work(
                "Saving", lambda: triage.edit(app.workspace, row.key, old.uid, change, reason)
            )
        )

    kept = Kept(app, row.key, "edit", old.uid)
    if await app.ask(FindingForm(f"Edit {old.id}", old, str(shown or ""), [], kept, submit)):
        app.did(*steps)


async def _set(page: RequestPage, finding: Finding, outcome: Outcome, reason: str = "") -> None:
    app = page.cockpit
    action = partial(triage.set_outcome, app.workspace, page.row.key, finding.uid, outcome, reason)
    app.did(await app.work("Saving", action))
    if outcome is not Outcome.OPEN:
        await page.triaged()


async def fixed(page: RequestPage) -> None:
    await _set(page, page.finding, Outcome.FIXED)


async def open_again(page: RequestPage) -> None:
    await _set(page, page.finding, Outcome.OPEN)


async def _ask_reason(page: RequestPage, question: str, kept: Kept) -> str | None:
    def keep(text: str) -> None:
        kept.save(Typing({"text": text}))

    left = kept.load().values.get("text", "")
    return await page.cockpit.ask(Prompt(question, left, on_change=keep, required=True))


async def dismiss(page: RequestPage) -> None:
    app, finding = page.cockpit, page.finding
    rules.triaged(finding, Outcome.REJECTED, "a trial, since a remark cannot be dismissed at all")
    outcome = await app.ask(Picker(f"Dismiss {finding.id}: {finding.title}", _DISMISSALS))
    if outcome is None:
        return
    try:
        rules.triaged(finding, outcome)
    except rules.ReasonNeeded as needed:
        kept = Kept(app, page.row.key, "reason", finding.uid)
        if reason := await _ask_reason(page, needed.cause, kept):
            await _set(page, finding, outcome, reason)
            kept.clear()


async def _regrade(severity: Severity, page: RequestPage) -> None:
    app, key, finding = page.cockpit, page.row.key, page.finding
    action = partial(
        triage.edit, app.workspace, key, finding.uid, lambda f: replace(f, severity=severity)
    )
    try:
        step = await app.work("Saving", action)
    except rules.ReasonNeeded as needed:
        kept = Kept(app, key, "reason", finding.uid)
        if not (reason := await _ask_reason(page, needed.cause, kept)):
            return
        step = await app.work("Saving", partial(action, reason))
        kept.clear()
    app.did(replace(step, label=f"{finding.id} regraded as {severity}"))


blocker, major, minor, nit = (partial(_regrade, severity) for severity in Severity)


async def remove(page: RequestPage) -> None:
    app = page.cockpit
    app.did(
        await app.work(
            "Saving", partial(triage.remove, app.workspace, page.row.key, page.finding.uid)
        )
    )


async def go_to_code(page: RequestPage) -> None:
    from cockpit.tui.diff.screen import DiffScreen

    if isinstance(page, DiffScreen):
        await edit(page)
    elif page.finding.anchor is None:
        raise CockpitError(f"{page.finding.id} is about the request as a whole, so it has no code.")
    else:
        await DiffScreen.open(page.cockpit, await code_of(page), page.finding.uid)
