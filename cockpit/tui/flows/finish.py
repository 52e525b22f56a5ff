"""Writing the round, and what follows from it."""

from cockpit.actions import record
from cockpit.actions.code import Code
from cockpit.actions.rounds import refresh_rounds
from cockpit.actions.writers import is_my_round
from cockpit.review.errors import CockpitError
from cockpit.review.row import Row, Tab
from cockpit.review.text import count
from cockpit.tui.dialogs.finish import Finish, FinishForm, Offer
from cockpit.tui.flows import sharing
from cockpit.tui.flows.request import code_of
from cockpit.tui.page import RequestPage


async def write(page: RequestPage) -> None:
    app, code = page.cockpit, await code_of(page)
    workspace, clone, key = app.workspace, code.clone, code.row.key
    results: list[record.Recorded] = []

    def prepare() -> tuple[Row, record.Plan, bool]:
        row = refresh_rounds(workspace, key)
        existing = row.round_on(row.read_head)
        return row, record.plan(code, row), bool(existing and is_my_round(clone, existing))

    row, plan, amends = await app.work("Following the findings", prepare)

    async def write_note() -> None:
        results.append(
            await app.work("Recording", lambda: record.record(workspace, code, force=amends))
        )

    ticks = workspace.settings.for_repo(clone.name, clone.repo.folder)
    others = app.standing.unpushed - sum(
        not r.pushed for r in row.rounds if r.commit == row.read_head
    )
    along = f", with {count(others, 'earlier note')}" if others > 0 else ""
    push = (
        Offer(f"push the note to {clone.notes_remote}{along}", ticks.push)
        if clone.notes_remote
        else None
    )
    send = (
        Offer(f"post it as a review on {row.request.host}", ticks.send)
        if row.request.hosted
        else None
    )
    finish = await app.ask(FinishForm(row, plan, write_note, amends=amends, push=push, send=send))
    if finish is None:
        app.reload()
        return
    await _move_on(page, results[0])
    for name, offer, ticked in (("push", push, finish.push), ("send", send, finish.send)):
        if offer and offer.ticked != ticked:
            app.warn(*workspace.save_setting(["repos", clone.name, name], ticked))
    await _share(page, code, finish, results[0].step.label)


async def _move_on(page: RequestPage, recorded: record.Recorded) -> None:
    """Back to the inbox, on the row after this one."""
    app, home = page.cockpit, page.cockpit.home
    await home.come_home()
    app.did(recorded.step)
    app.warn(*recorded.notices)
    if recorded.step.before.tab is Tab.MY_TURN and home.tab is not Tab.MY_TURN:
        home.pick_tab(Tab.MY_TURN)
    if home.list.key == recorded.step.after.key:
        home.list.do_down()


async def _share(page: RequestPage, code: Code, finish: Finish, label: str) -> None:
    app, said = page.cockpit, [f"{label}."]
    if finish.push:
        try:
            said.append(await sharing.push_now(app, code.clone))
        except CockpitError as error:  # the review can still go out
            app.fail(error)
    if finish.send:
        said.append(await sharing.send_now(app, code, preview=False))
    app.tell(" ".join(said))


async def same_verdict(page: RequestPage) -> None:
    app, code = page.cockpit, await code_of(page)
    await _move_on(
        page, await app.work("Recording", lambda: record.repeat_verdict(app.workspace, code))
    )
