"""A pull request's approvals and requests for changes, and who wrote its commits.

Nothing here asks who the token's user is, or for a profile, so a workflow's token will do.
"""

from cockpit.forges.browser import addresses_by_login, undismissed
from cockpit.forges.connections import all_nodes, nodes
from cockpit.forges.github.api import GitHubApi
from cockpit.forges.github.graphql import PageSize, ask
from cockpit.forges.github.queries import ITEMS_AT_ONCE
from cockpit.forges.hosted import GHOST, seconds
from cockpit.forges.http import Json
from cockpit.forges.protocol import ForgeError
from cockpit.review.gate.browser import BrowserReview, BrowserReviews
from cockpit.review.model.request import Request
from cockpit.review.publish.compose import REVIEW_MARKER


def _query(field: str, node: str, only: str = "") -> str:
    return f"""
    query Gate($id: ID!, $after: String, $first: Int!) {{
      node(id: $id) {{ ... on PullRequest {{
        author {{ __typename login }}
        list: {field}(first: $first, after: $after {only}) {{
          totalCount pageInfo {{ hasNextPage endCursor }} nodes {{ {node} }}
        }}
      }} }}
    }}"""


_REVIEWS = _query(
    "reviews",
    "state body submittedAt authorCanPushToRepository author { __typename login } commit { oid }",
    "states: [APPROVED, CHANGES_REQUESTED, DISMISSED]",
)
# A commit's `authors` has those of its Co-authored-by lines too.
_COMMITS = _query(
    "commits",
    "commit { parents(first: 1) { totalCount } authors(first: 100) { nodes { email user { login } } } }",
)


def read_reviews(api: GitHubApi, request: Request) -> BrowserReviews:
    opener, reviews = _whole_list(api, request, _REVIEWS, "reviews")
    # The list is in the order begun, and a review may have been pending for long.
    reviews.sort(key=lambda review: review["submittedAt"])
    commits = (item["commit"] for item in _whole_list(api, request, _COMMITS, "commits")[1])
    ties = [
        (author["user"]["login"], author["email"])
        for commit in commits
        if commit["parents"]["totalCount"] < 2
        for author in nodes(commit["authors"])
        if author["user"]
    ]
    authors = [login for login, _ in ties] + ([_login(opener)] if opener else [])
    return BrowserReviews(
        undismissed([(_review(review), review["state"] == "DISMISSED") for review in reviews]),
        addresses_by_login(ties),
        frozenset(login.lower() for login in authors),
    )


def _whole_list(api: GitHubApi, request: Request, query: str, what: str) -> tuple[Json, list[Json]]:
    """The request's author, and every item of one of its lists."""
    size = PageSize(ITEMS_AT_ONCE)
    pull: Json = {}

    def page_after(cursor: str | None) -> Json:
        answer = size.fitted(lambda n: ask(api, query, id=request.node, after=cursor, first=n))
        pull.update(answer.whole()["node"])
        return pull["list"]

    items = list(all_nodes(page_after))
    if len(items) < (total := pull["list"]["totalCount"]):
        raise ForgeError(
            f"{api.host.name} lists only {len(items):,} of the {total:,} {what} of {request.id}.",
            "Squash or split the request, or review it with notes alone.",
        )
    return pull["author"], items


def _is_bot(actor: Json) -> bool:
    return bool(actor) and actor["__typename"] == "Bot"


def _login(actor: Json) -> str:
    """GraphQL leaves `[bot]` off, and without it an app could pass for the person of its name."""
    return str(actor["login"]) + "[bot]" * _is_bot(actor) if actor else GHOST


def _review(node: Json) -> BrowserReview:
    return BrowserReview(
        login=_login(node["author"]),
        approves=node["state"] == "APPROVED",
        commit=(node["commit"] or {}).get("oid", ""),
        at=seconds(node["submittedAt"]),
        sent=REVIEW_MARKER in node["body"],
        can_write=node["authorCanPushToRepository"],
        is_bot=_is_bot(node["author"]),
    )
