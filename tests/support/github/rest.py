"""The REST operations, found and checked by GitHub's published OpenAPI description."""

import json
import re
from functools import cache

from openapi_schema_validator import OAS30Validator

from tests.support.github.model import Refusal
from tests.support.tools import github_schemas

MOST_INLINE = 30
_STANCES = {
    "APPROVE": "approve",
    "REQUEST_CHANGES": "request-changes",
    "COMMENT": "comment",
    None: "pending",
}


@cache
def _operations():
    return json.loads((github_schemas() / "rest.json").read_bytes())


def _strict(schema):
    """The description lets unknown keys and any `side` pass, and either would be a mistake."""
    if "items" in schema:
        return schema | {"items": _strict(schema["items"])}
    if "properties" not in schema:
        return schema
    sides = {"enum": ["LEFT", "RIGHT"]}
    properties = {
        name: _strict(inner) | (sides if name.endswith("side") else {})
        for name, inner in schema["properties"].items()
    }
    return schema | {"properties": properties, "additionalProperties": False}


def answer(site, me, method, path, query, body):
    for name, serve in _SERVED.items():
        operation = _operations()[name]
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation["path"]), path)
        if found and method == operation["method"]:
            known = {p["name"] for p in operation["parameters"] if p["in"] == "query"}
            assert query.keys() <= known, f"{name} takes no {query.keys() - known}"
            if operation["body"]:
                schema = operation["body"]["content"]["application/json"]["schema"]
                OAS30Validator(_strict(schema)).validate(body)
            return serve(site, me, body or query, **found.groupdict())
    raise Refusal("Not Found", 404)


def _pull(site, owner, repo, pull_number):
    found = site.find(f"{owner}/{repo}")
    if not found or not 1 <= int(pull_number) <= len(found.pulls):
        raise Refusal("Not Found", 404)
    return found.pulls[int(pull_number) - 1]


def _create_review(site, me, body, **where):
    stance, inline = _STANCES[body.get("event")], body.get("comments", ())
    pull = _pull(site, **where)
    if len(inline) > MOST_INLINE:
        raise Refusal("Server Error", 502)
    review = pull.review(me, stance, body.get("body", ""), inline, body.get("commit_id"))
    return {"id": review.number, "node_id": f"{review.kind}_{review.number}", "state": review.state}


def _my_review(pull, me, review_id):
    review = next((r for r in pull.reviews if (r.number, r.by) == (int(review_id), me)), None)
    if review is None:
        raise Refusal("Not Found", 404)
    return review


def _delete_review(site, me, _, review_id, **where):
    pull = _pull(site, **where)
    pull.discard(_my_review(pull, me, review_id))
    return {"id": int(review_id)}


def _submit_review(site, me, body, review_id, **where):
    pull = _pull(site, **where)
    review = _my_review(pull, me, review_id)
    pull.submit(review, _STANCES[body["event"]], body.get("body", ""))
    return {"id": review.number, "state": review.state}


def _teams(site, me, query):
    if not site.token_reads_teams or site.lacks_scope("read:org"):
        raise Refusal("Resource not accessible by personal access token", 403)
    names = (team.split("/") for team in site.teams_of(me) if query.get("page", "1") == "1")
    return [{"slug": slug, "organization": {"login": owner}} for owner, slug in names]


def _request_reviewers(site, me, body, **where):
    pull = _pull(site, **where)
    if pull.by in body["reviewers"]:
        raise Refusal("Review cannot be requested from pull request author.", 422)
    for login in body["reviewers"]:
        pull.ask(login, me)
    return {"number": pull.number}


_SERVED = {
    "pulls/request-reviewers": _request_reviewers,
    "pulls/create-review": _create_review,
    "pulls/submit-review": _submit_review,
    "pulls/delete-pending-review": _delete_review,
    "teams/list-for-authenticated-user": _teams,
}
