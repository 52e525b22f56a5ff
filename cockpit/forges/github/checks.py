"""Reading the checks of a pull request's head."""

from collections import Counter

from cockpit.forges.connections import all_nodes, nodes
from cockpit.forges.github import queries
from cockpit.forges.github.api import GitHubApi
from cockpit.forges.github.graphql import ask
from cockpit.forges.github.reading import rollup
from cockpit.forges.http import Json
from cockpit.review.model.check import Annotation, Check, CheckState
from cockpit.review.model.request import Request

_STATES = {
    "SUCCESS": CheckState.PASSING,
    "NEUTRAL": CheckState.SKIPPED,
    "SKIPPED": CheckState.SKIPPED,
    "PENDING": CheckState.PENDING,
    "EXPECTED": CheckState.PENDING,
    None: CheckState.PENDING,
}
_RUNNERS_OWN = ".github"
"""The path of what a runner says of a whole job, such as its exit code."""


def read_checks(api: GitHubApi, request: Request) -> list[Check]:
    def page_after(cursor: str | None) -> Json:
        data = ask(api, queries.CHECKS, id=request.node, after=cursor).whole()
        return rollup(data["node"]).get("contexts")

    listed = list(all_nodes(page_after))
    names = Counter(node.get("name") for node in listed)
    return [_check(node, is_shared=names[node.get("name")] > 1) for node in listed]


def _check(node: Json, *, is_shared: bool) -> Check:
    state = _STATES.get(node.get("conclusion") or node.get("state"), CheckState.FAILING)
    if node["__typename"] != "CheckRun":
        return Check(node["context"], state, node["targetUrl"] or "")
    run, name = (node["checkSuite"] or {}).get("workflowRun"), node["name"]
    name = f"{run['workflow']['name']} / {name}" if run and is_shared else name
    annotations = tuple(
        Annotation(
            name,
            (it["annotationLevel"] or "").lower(),
            it["path"],
            it["location"]["start"]["line"] or None,
            it["location"]["end"]["line"] or None,
            it["message"],
            it["title"] or "",
        )
        for it in nodes(node["annotations"])
        if it["path"] != _RUNNERS_OWN
    )
    # An Actions job has its check run's id. Any other app keeps its logs to itself.
    job, rerun = (str(node["databaseId"]), str(run["databaseId"])) if run else ("", "")
    return Check(name, state, node["detailsUrl"] or "", job, rerun, annotations)
