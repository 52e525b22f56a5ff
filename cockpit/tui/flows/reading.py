"""Acting on the lines and the file at the diff's cursor."""

from cockpit.actions.reading import toggle_reviewed
from cockpit.review.anchor import Anchor, Side
from cockpit.review.errors import CockpitError
from cockpit.tui.diff.pointing import file_anchor
from cockpit.tui.diff.screen import DiffScreen
from cockpit.tui.flows import findings
from cockpit.tui.outside import edit_text


async def comment(page: DiffScreen) -> None:
    await _add(page, *page.view.pointed_at())


async def comment_on_file(page: DiffScreen) -> None:
    await _add(page, file_anchor(page.sheet, page.view.file), [])


async def _add(page: DiffScreen, pointed: Anchor, lines: list[str]) -> None:
    anchor = await page.cockpit.work("Placing it", lambda: page.sheet.placer.anchor_for(pointed))
    page.view.lift()
    await findings.add(page, anchor, lines if pointed.side is Side.NEW else [])


def file_reviewed(page: DiffScreen) -> None:
    app, view, path = page.cockpit, page.view, page.view.file.path
    index = page.whole.index_of(path)
    file = None if index is None else page.whole.files[index]
    if file and file.patch is None:
        raise CockpitError(f"{path} is still being read.")
    if file is None or not file.patch:
        raise CockpitError(f"The request leaves {path} as it is.")
    page.sheet.folds.pop(path, None)
    view.go_to((view.cursor[0], 0))
    app.did(toggle_reviewed(app.workspace, page.row, file))
    sheet, here = page.sheet, view.cursor[0]
    order = (*range(here, sheet.changed), *range(here))
    following = next((i for i in order if sheet.files[i].path not in sheet.reviewed), None)
    if following is None:
        app.tell(f"Every file is reviewed. {app.keymap.label('write')} writes the round.")
    elif path in sheet.reviewed:
        view.go_to((following, 0), top=True)


def editor(page: DiffScreen) -> None:
    anchor, file = page.view.pointed_at()[0], page.view.file
    text = "".join(f"{row}\n" for row in page.sheet.source(file, anchor.side))
    after = edit_text(page.app, text, file.path.rpartition("/")[2], anchor.line)
    if after != text.replace("\r\n", "\n").removeprefix("\ufeff"):
        page.cockpit.warn(
            "That was a copy, so the edit is not kept. Check the request out to change it."
        )
