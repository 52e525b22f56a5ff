"""The reviews that people gave on the forge itself, as the gate is told of them."""

from collections.abc import Mapping

from cockpit.frozen import frozen


@frozen
class BrowserReview:
    """An approval or a request for changes that is neither pending nor dismissed."""

    login: str
    approves: bool
    commit: str
    """The full id of the commit that was reviewed, or empty if the forge no longer knows it."""
    at: float
    can_write: bool
    is_bot: bool = False
    sent: bool = False
    """Whether cockpit sent it, so that its writer has probably said the same in a note."""


@frozen
class BrowserReviews:
    """A request's reviews, and what its forge knows of who is who."""

    reviews: tuple[BrowserReview, ...]
    """Oldest first. Those that a person gave before a dismissed one are left out with it."""
    addresses: Mapping[str, tuple[str, ...]]
    """The addresses that the forge ties to each login, where it tells. All are in lower case."""
    authors: frozenset[str]
    """The lower-cased logins of the request's author, and of its commits' authors and co-authors."""
