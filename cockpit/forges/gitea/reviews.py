"""A pull request's approvals and requests for changes, and who wrote its commits.

Gitea tells a person's permission only to an admin, so write access is read from two other signs.
The assignees are those who can write now, but also teams that may only read. A review is
`official` if its writer could write then, but the mark moves when they are asked to review again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from cockpit.forges.browser import addresses_by_login, undismissed
from cockpit.forges.gitea.paging import PAGE
from cockpit.forges.gitea.reading import person
from cockpit.forges.hosted import seconds
from cockpit.forges.http import Api, Json
from cockpit.forges.protocol import FATAL, ForgeError
from cockpit.review.gate.browser import BrowserReview, BrowserReviews
from cockpit.review.model.request import Request, Who
from cockpit.review.publish.compose import REVIEW_MARKER

_WRITES = ("write", "admin", "owner")
_CO_AUTHOR = re.compile(r"^co-authored-by:[^<\n]*<([^<>\n]+)>", re.IGNORECASE | re.MULTILINE)


def read_reviews(api: Api, request: Request) -> BrowserReviews:
    repo = f"/repos/{request.slug}"
    pull = f"{repo}/pulls/{request.number}"
    listed = sorted(
        (review for review in api.pages(f"{pull}/reviews", limit=PAGE) if review["user"]),
        key=lambda review: review["id"],
    )
    assignees = api.get(f"{repo}/assignees") or []
    assignable = {user["login"] for user in assignees}
    official = {r["user"]["login"] for r in listed if r["official"] and r["state"] != "PENDING"}
    verdicts = (r for r in listed if r["state"] in ("APPROVED", "REQUEST_CHANGES"))
    writers = assignable & official
    standing = undismissed([(_review(r, writers), r["dismissed"]) for r in verdicts])
    # Gitea itself counts no approval without the mark, but a writer's objection must not be lost.
    doubtful = {review.login for review in standing if not review.approves} & assignable - official
    writers |= {login for login in sorted(doubtful) if _can_write(api, repo, login)}

    accounts = [*assignees, *(review["user"] for review in listed)]
    known = [(user["login"], user["email"]) for user in accounts]
    commits = api.pages(f"{pull}/commits", limit=PAGE, verification="false", files="false")
    written = list(_authors([c for c in commits if len(c["parents"] or ()) < 2], known))
    return BrowserReviews(
        tuple(replace(review, can_write=review.login in writers) for review in standing),
        addresses_by_login(known + written),
        frozenset(login.lower() for login in (request.author, *dict(written))),
    )


def _review(item: Json, writers: set[str]) -> BrowserReview:
    login, who = person(item["user"], me="")
    return BrowserReview(
        login=login,
        approves=item["state"] == "APPROVED",
        commit=item["commit_id"] or "",
        at=seconds(item["submitted_at"]),
        sent=REVIEW_MARKER in item["body"],
        can_write=login in writers,
        is_bot=who is Who.BOT,
    )


def _can_write(api: Api, repo: str, login: str) -> bool:
    try:
        told = api.get(f"{repo}/collaborators/{quote(login, safe='')}/permission")
        if told["permission"] in _WRITES:
            return True
        # That answer leaves out the rights that a team has for the code alone.
        teams = (
            it for it in api.get(f"{repo}/teams") if it["units_map"].get("repo.code") in _WRITES
        )
        members = (api.pages(f"/teams/{team['id']}/members", limit=PAGE) for team in teams)
        return any(member["login"] == login for listed in members for member in listed)
    except FATAL:
        raise
    except ForgeError as error:
        raise ForgeError(
            f"Cannot tell whether {login}, who asks for changes, can write. {error.cause}",
            "Have them review again, dismiss their review, or use a repository admin's token.",
        ) from None


def _authors(commits: Sequence[Json], known: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each author's and co-author's login and address. Gitea names the account of an author only."""
    owners = {address.lower(): login for login, address in known}
    for commit in commits:
        if commit["author"]:
            yield commit["author"]["login"], commit["commit"]["author"]["email"]
        for address in _CO_AUTHOR.findall(commit["commit"]["message"]):
            if login := owners.get(address.lower()):
                yield login, address
