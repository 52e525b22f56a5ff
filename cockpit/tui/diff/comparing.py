"""What the diff screen compares: the whole change, one commit, or what is new since my round."""

from cockpit.actions.code.read import Span
from cockpit.tui.dialogs.picker import Option, Picker
from cockpit.tui.diff.screen import DiffScreen


async def since_review(page: DiffScreen) -> None:
    if page.sheet.span.is_since_review:
        await page.compare(page.code.whole())
    else:
        await page.compare(await page.cockpit.read("Comparing", page.code.since_review))


async def _spans(page: DiffScreen) -> list[Span]:
    return [page.code.whole(), *await page.cockpit.read("Listing commits", page.code.commits)]


async def _turn(page: DiffScreen, step: int) -> None:
    spans = await _spans(page)
    here = spans.index(page.sheet.span) if page.sheet.span in spans else 0
    index = (here + step) % len(spans)
    await page.compare(spans[index])
    page.cockpit.tell(f"Commit {index} of {len(spans) - 1}." if index else "The whole diff.")


async def next_commit(page: DiffScreen) -> None:
    await _turn(page, 1)


async def previous_commit(page: DiffScreen) -> None:
    await _turn(page, -1)


async def pick_commit(page: DiffScreen) -> None:
    whole, *commits = await _spans(page)
    options = [Option(whole, "The whole diff"), *(Option(span, span.title) for span in commits)]
    if span := await page.cockpit.ask(Picker("Commits", options)):
        await page.compare(span)
