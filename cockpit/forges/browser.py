"""What the hosted forges share in listing the reviews that were given in the browser."""

from collections.abc import Iterable, Sequence

from cockpit.review.gate.browser import BrowserReview


def undismissed(given: Sequence[tuple[BrowserReview, bool]]) -> tuple[BrowserReview, ...]:
    """The reviews that stand, of pairs of a review and whether it was dismissed, oldest first.

    A review replaces its writer's earlier ones, and dismissing it does not bring those back.
    """
    last = {review.login: index for index, (review, dismissed) in enumerate(given) if dismissed}
    return tuple(r for index, (r, _) in enumerate(given) if index > last.get(r.login, -1))


def addresses_by_login(ties: Iterable[tuple[str, str | None]]) -> dict[str, tuple[str, ...]]:
    """Gather pairs of a login and an address, if it has one, in lower case."""
    found: dict[str, set[str]] = {}
    for login, address in ties:
        if address:
            found.setdefault(login.lower(), set()).add(address.lower())
    return {login: tuple(sorted(addresses)) for login, addresses in found.items()}
