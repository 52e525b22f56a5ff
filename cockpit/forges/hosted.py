"""What the hosted forges share in reading people, times and requests."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from cockpit.errors import Refused
from cockpit.fences import blank_fences
from cockpit.forges.protocol import FATAL, Declined, ForgeError, StillChecking
from cockpit.review.inbox.poll import Observed
from cockpit.review.model.reference import Reference
from cockpit.review.model.request import Deed, Event, Request, Stance, State, Who

GHOST = "ghost"
"""The name for a deleted account."""

MOST_PEOPLE = 500
"""Of a repository's possible reviewers, so many are listed. Any other can still be named."""

_FORBIDDEN = re.compile(
    r"not accessible|permission|not allowed to|not authori[sz]ed|insufficient", re.IGNORECASE
)
_EVENTS_KEPT = 50
_NOT_SPOKEN = re.compile(r"`[^`\n]*`|<!--.*?-->|^ *>[^\n]*", re.DOTALL | re.MULTILINE)


@contextmanager
def needing(right: str) -> Iterator[None]:
    """Have a refusal name the right that the act needs. A forge hides a thing as often as it forbids it."""
    try:
        yield
    except FATAL:
        raise
    except ForgeError as error:
        is_forbidden = error.status in (403, 404) or _FORBIDDEN.search(error.cause)
        if is_forbidden and "sign-on" not in error.remedy:
            raise Declined(error.cause, f"That needs {right}.") from None
        if error.status == 405:  # a rule, which the forge's own words name
            raise Declined(error.cause) from None
        raise


@contextmanager
def checking_if(words: str, remedy: str = "") -> Iterator[None]:
    """Take a refusal with these words to mean that the forge is still looking for conflicts."""
    try:
        yield
    except ForgeError as error:
        if words in error.cause:
            raise StillChecking(error.cause, remedy) from None
        raise


def message_parts(message: str) -> tuple[str, str]:
    """A commit message's title and the rest."""
    title, _, rest = message.partition("\n")
    return title, rest.strip("\n")


def people_and_teams(names: Iterable[str]) -> dict[str, list[str]]:
    """Reviewers as GitHub and Gitea take them."""
    listed = list(names)
    teams = [name.partition("/")[2] for name in listed if "/" in name]
    return {"reviewers": [it for it in listed if "/" not in it]} | (
        {"team_reviewers": teams} if teams else {}
    )


def seconds(stamp: str | None) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0


def who_is(login: str, me: str, *, bot: bool = False) -> Who:
    if login.casefold() == me.casefold():
        return Who.ME
    return Who.BOT if bot or login.endswith("[bot]") else Who.PERSON


def mentions(texts: Iterable[str], login: str) -> bool:
    """Whether a text addresses `@login`, outside code and quotations."""
    mention = re.compile(rf"(?<![\w/@.-])@{re.escape(login)}(?![\w/-]|\.\w)", re.IGNORECASE)
    naming = (text for text in texts if f"@{login}".lower() in text.lower())
    return any(mention.search(_NOT_SPOKEN.sub(" ", blank_fences(text))) for text in naming)


def event(
    id: object,
    deed: Deed,
    actor: str,
    who: Who,
    stamp: str,
    *,
    mentions_me: bool = False,
    stance: Stance | None = None,
) -> Event:
    at = seconds(stamp)
    when = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC")
    return Event(str(id), deed, actor, who, at, when, mentions_me, stance)


def worth_keeping(events: Sequence[Event]) -> tuple[Event, ...]:
    """The latest events, after the latest of those before them that are by me or meant for me."""
    earlier = [
        event
        for event in events[:-_EVENTS_KEPT]
        if event.who is Who.ME or not event.is_speech or event.mentions_me
    ]
    return (*earlier[-_EVENTS_KEPT:], *events[-_EVENTS_KEPT:])


def teams_asking(
    listed: Iterable[str], mine: Iterable[str], before: Iterable[str], *, found_through_team: bool
) -> tuple[str, ...]:
    """My teams among those listed. A token may not list my teams, so the search counts too."""
    listed, known = tuple(listed), {team.casefold() for team in (*mine, *before)}
    certain = tuple(team for team in listed if team.casefold() in known)
    return certain or (listed if found_through_team else ())


def lately_closed(known: Iterable[Request], most: int) -> list[Request]:
    """The latest closed requests, in case one is open again: no search has one that I reviewed."""
    closed = (request for request in known if request.state is State.CLOSED)
    return sorted(closed, key=lambda request: -request.updated_at)[:most]


def pick_by_branch(found: Sequence[Request], reference: Reference) -> Observed | None:
    """The request that a reference names, among those with its number or its bare branch name."""
    if reference.number is None:
        exact = [request for request in found if request.branch == reference.branch]
        found = exact or [r for r in found if r.branch.partition(":")[2] == reference.branch]
        if len(found) > 1 and not exact:
            names = ", ".join(f"{request.branch} (#{request.number})" for request in found)
            raise Refused(f"Several forks have a {reference.branch}: {names}.", "Name one.")
    return Observed(found[-1], by_hand=True) if found else None
