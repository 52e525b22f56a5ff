"""The commands that reply to a thread and resolve it."""

from cockpit.actions.publish import threads
from cockpit.tui.publish.reply_form import ReplyForm
from cockpit.tui.shell.kept import Kept
from cockpit.tui.shell.page import RequestPage


async def reply(page: RequestPage) -> None:
    app, row, thread = page.cockpit, page.row, page.thread
    kept = Kept(app, row.key, "reply", thread.id)

    def post(text: str) -> None:
        threads.reply(app.workspace, row, thread, text)
        kept.clear()  # here, since I may have stopped waiting

    if text := await app.ask(ReplyForm(thread, kept)):
        await app.work("Posting the reply", lambda: post(text))
        app.reload()
        app.tell("Replied.")


async def resolve(page: RequestPage) -> None:
    app, row, thread = page.cockpit, page.row, page.thread
    await app.work(
        "Saving", lambda: threads.resolve(app.workspace, row, thread, not thread.resolved)
    )
    app.reload()
    app.tell("The thread is open again." if thread.resolved else "The thread is resolved.")
