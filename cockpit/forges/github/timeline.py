"""What happened on a busy request that its details had no room for."""

from collections.abc import Iterator
from datetime import UTC, datetime

from cockpit.forges.github import queries
from cockpit.forges.github.api import GitHubApi
from cockpit.forges.github.graphql import ask
from cockpit.forges.github.reading import all_nodes, nodes
from cockpit.forges.hosted import seconds
from cockpit.forges.http import Json


def with_all_since(api: GitHubApi, pull: Json, since: float) -> Json:
    """The details, with every event and inline comment from that time on."""
    items = nodes(pull["timelineItems"])
    if len(items) == queries.EVENTS_AT_ONCE and _time(items[0]) >= since:
        stamp = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        missed = _all(api, queries.TIMELINE, id=pull["id"], since=stamp)
        items = list({item["id"]: item for item in (*missed, *items)}.values())
    for item in items:
        if len(nodes(item.get("comments"))) == queries.INLINE_PER_EVENT and _time(item) > since:
            item["comments"] = {"nodes": list(_all(api, queries.REVIEW_COMMENTS, id=item["id"]))}
    return pull | {"timelineItems": {"nodes": items}}


def _time(item: Json) -> float:
    return seconds(item.get("submittedAt") or item.get("createdAt"))


def _all(api: GitHubApi, query: str, **variables: object) -> Iterator[Json]:
    return all_nodes(lambda at: ask(api, query, after=at, **variables).whole()["node"]["list"])
