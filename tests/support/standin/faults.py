"""Replies, and the bad ones that a stand-in's `fail` can put in their place."""

import json
import time
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    missing: int = 0
    """How many more bytes the reply promises than it sends."""

    @classmethod
    def of(cls, data, status=200, headers=None):
        kind = {"Content-Type": "application/json; charset=utf-8"}
        return cls(status, json.dumps(data).encode(), kind | (headers or {}))


class Refusal(Exception):
    def __init__(self, message, status=422, kind="UNPROCESSABLE"):
        super().__init__(message)
        self.status, self.kind = status, kind


HANG, DROP = Reply(0), Reply(-1)
_PAGE = b"<!DOCTYPE html><html><body>Sign in</body></html>", {"Content-Type": "text/html"}


def _primary_limit(call, answer):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1800)}
    message = "API rate limit exceeded for user ID 1."
    if call.path.endswith("/graphql"):
        return Reply.of({"errors": [{"type": "RATE_LIMITED", "message": message}]}, 200, spent)
    return Reply.of({"message": message}, 403, spent)


def _cut_off(call, answer):
    whole = answer()
    half = len(whole.body) // 2
    return replace(whole, body=whole.body[:half], missing=len(whole.body) - half)


def _lost_reply(call, answer):
    answer()
    return DROP


_SECONDARY = {"message": "You have exceeded a secondary rate limit."}
_GAVE_UP = "Something went wrong while executing your query. This may be the result of a timeout."
_SSO = {"message": "Resource protected by organization SAML enforcement."}

FAULTS = {
    "primary limit": _primary_limit,
    "secondary limit": lambda *_: Reply.of(_SECONDARY, 403, {"Retry-After": "300"}),
    "limit without retry-after": lambda *_: Reply.of(_SECONDARY, 403),
    "403": lambda *_: Reply.of({"message": "Forbidden by policy"}, 403),
    "sso": lambda *_: Reply.of(_SSO, 403, {"X-GitHub-SSO": "required; url=http://sso.test/go"}),
    "422": lambda *_: Reply.of({"message": "Unprocessable", "errors": ["Not today"]}, 422),
    "502": lambda *_: Reply(502, *_PAGE),
    "timeout": lambda *_: Reply.of({"data": None, "errors": [{"message": _GAVE_UP}]}),
    "html": lambda *_: Reply(200, *_PAGE),
    "other json": lambda *_: Reply.of(["not", "github"]),
    "cut off": _cut_off,
    "hang": lambda *_: HANG,
    "dropped": lambda *_: DROP,
    "lost reply": _lost_reply,
    "echo": lambda call, _: Reply.of({"message": f"Bad header {call.authorization}"}, 500),
}
"""Each takes the call, and a function that carries it out and gives the true reply."""


def redirect(url, status=307):
    return lambda call, _: Reply(status, b"", {"Location": url + call.path})
