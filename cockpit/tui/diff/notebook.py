"""A notebook's diff as items: its cells' source, and not its JSON."""

from cockpit.review.code.notebooks import cell_hunks, read_cells
from cockpit.tui.diff.kinds import Fact, Item
from cockpit.tui.diff.layout import pairs

MAX_BYTES = 20_000_000


def notebook_rows(old: str, new: str, *, side_by_side: bool) -> list[Item] | None:
    """None where the JSON has to be shown after all."""
    if max(len(old), len(new)) > MAX_BYTES:
        return None
    before, now = read_cells(old), read_cells(new)
    if before is None or now is None:
        return None
    more = (
        "; its outputs or metadata changed too" if old and new and before.rest != now.rest else ""
    )
    rows: list[Item] = [Fact(f"a notebook, shown as its cells' source{more}")]
    for index, hunk in enumerate(cell_hunks(before, now)):
        rows += [*[Fact("⋯")] * bool(index), *pairs(hunk, side_by_side=side_by_side)]
    return rows
