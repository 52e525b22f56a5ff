"""Stacks: open requests that target one another's branches."""

from collections import defaultdict
from collections.abc import Iterable

from cockpit.review.inbox.listing import own_sort_key
from cockpit.review.model.request import State
from cockpit.review.model.row import Row, Rung

_STEP = 1e-6
TRUNKS = ("main", "master", "develop", "trunk")
"""Branches that outlive any merge, so that targeting one makes no stack."""


def rungs(rows: Iterable[Row]) -> dict[int, Rung]:
    """The place of each row that is in a stack, by its key."""
    alive = [row for row in rows if row.request.hosted and row.request.state is State.OPEN]
    alive.sort(key=lambda row: row.request.number or 0)
    by_branch = {(row.request.repo, row.request.branch): row for row in reversed(alive)}
    children: defaultdict[int, list[Row]] = defaultdict(list)
    roots: list[Row] = []
    for row in alive:
        parent = by_branch.get((row.request.repo, row.request.target))
        is_stacked = parent and parent is not row and parent.request.branch not in TRUNKS
        (children[parent.key] if parent and is_stacked else roots).append(row)
    found: dict[int, Rung] = {}
    for root in (row for row in roots if children[row.key]):  # a circle has no root, and no stack
        members: list[tuple[Row, Row | None]] = []
        waiting: list[tuple[Row, Row | None]] = [(root, None)]
        while waiting:
            members.append(waiting.pop())
            waiting += ((child, members[-1][0]) for child in reversed(children[members[-1][0].key]))
        leads = {
            row.tab: min(own_sort_key(it) for it, _ in members if it.tab is row.tab)
            for row, _ in members
        }
        for index, (row, parent) in enumerate(members):
            urgency, position = leads[row.tab]
            # Times are often whole seconds, so this keeps other rows of that second from between.
            position += (1000 * (1 + root.key % 900) + index) * _STEP
            above = children[row.key][0].key if children[row.key] else 0
            waits_on = parent.request.number if parent else None
            found[row.key] = Rung(
                index + 1,
                len(members),
                waits_on,
                parent.key if parent else 0,
                above,
                urgency,
                position,
            )
    return found
