"""Reading a request's diff while the cursor rests on its row, so that it opens at once."""

from contextlib import suppress

from cockpit.actions.code import Code
from cockpit.actions.memory import Reading, readings
from cockpit.actions.workspace import Workspace
from cockpit.review.errors import CockpitError
from cockpit.review.row import Row
from cockpit.tui.diff.sheet import Sheet


def read_ahead(workspace: Workspace, row: Row) -> Sheet | None:
    """Only from a clone that has the code: moving the cursor never fetches."""
    request, clone = row.request, workspace.clone_for(row)
    with suppress(CockpitError):  # opening it will say what is wrong
        if (
            clone
            and not clone.repo.is_partial
            and all(map(clone.repo.has, (request.base, request.head)))
        ):
            code, place = Code(clone, row), (readings(workspace).get(row.key) or Reading()).place
            sheet = Sheet(code, code.whole(), place.path if place else "")
            sheet.color_start()
            return sheet
    return None
