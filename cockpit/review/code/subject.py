"""The subject of a review: all that reading its code needs, whether or not it is an inbox row."""

from cockpit.frozen import frozen
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row


@frozen
class Subject:
    """A change from `base` to `head`: a request, a range of commits or uncommitted work."""

    name: str
    base: str
    head: str
    key: int = 0
    """What its draft is stored under; 0 while it has none."""
    rounds: tuple[Round, ...] = ()

    @classmethod
    def of(cls, row: Row) -> "Subject":
        return cls(row.request.id, row.request.base, row.request.head, row.key, row.rounds)
