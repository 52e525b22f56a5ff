"""GraphQL answers, which arrive as HTTP 200 even when they are partial or rate limited."""

from collections.abc import Collection
from dataclasses import dataclass

from cockpit.forges.api import Api, Json, wait_asked
from cockpit.forges.protocol import ForgeError, NotFound, Partial, RateLimited, Refused

_SSO_REMEDY = "Authorise the token for that organisation's single sign-on."


@dataclass(frozen=True)
class Answer:
    data: Json
    errors: list[Json]
    faults: list[ForgeError]
    hides_some: bool
    """Single sign-on has left out results, with no sign of which."""

    def is_whole(self, *path: object) -> bool:
        """Whether no error concerns the part of the answer at this path."""
        wheres = [error.get("path") or [] for error in self.errors]
        return not any(all(a == b for a, b in zip(path, at, strict=False)) for at in wheres)

    def whole(self) -> Json:
        if self.errors:
            kinds = {error.get("type") for error in self.errors}
            fault = self.faults[0]
            if isinstance(fault, Partial):
                raise (NotFound if kinds == {"NOT_FOUND"} else Refused)(fault.cause, fault.remedy)
            raise fault
        return self.data


def ask(api: Api, query: str, excused: Collection[int] = (), /, **variables: object) -> Answer:
    """`excused` has the places in `nodes` that may be null without that being a fault."""
    response = api.request("POST", api.host.graphql, {"query": query, "variables": variables})
    body = api.json(response)
    with api.reading():
        # Some tokens may not read checks, and a request is still worth showing without them.
        errors = [
            error
            for error in body.get("errors") or ()
            if "statusCheckRollup" not in (error.get("path") or ())
            and error.get("path") not in (["nodes", index] for index in excused)
        ]
        faults: list[ForgeError] = []
        for kind, message in dict.fromkeys((e.get("type") or "", e["message"]) for e in errors):
            cause = f"{api.host.name} says: {api.quote(message)}."
            if kind.startswith("RATE_LIMIT") or "rate limit" in message.lower():
                faults.insert(0, RateLimited(cause, wait_asked(response)))
            else:
                faults.append(Partial(cause, _SSO_REMEDY if "SAML" in message else ""))
        data = body.get("data")
    if not isinstance(data, dict):
        if not faults:
            raise api.unexpected()
        raise ForgeError(faults[0].cause) if isinstance(faults[0], Partial) else faults[0]
    hides_some = response.headers.get("x-github-sso", "").startswith("partial-results")
    if hides_some:
        faults.append(
            Partial(f"{api.host.name} left out some organisations' requests.", _SSO_REMEDY)
        )
    return Answer(data, errors, faults, hides_some)
