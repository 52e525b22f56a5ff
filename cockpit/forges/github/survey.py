"""One poll of GitHub."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from cockpit.forges.api import Api, Json
from cockpit.forges.github import queries
from cockpit.forges.github.graphql import Answer, ask
from cockpit.forges.github.reading import nodes, stamp
from cockpit.forges.hosted import lately_closed
from cockpit.forges.protocol import ForgeError, Partial, RateLimited, Survey
from cockpit.review.poll import Observed
from cockpit.review.request import Request, State

# Oldest first, so that a request opened between two pages cannot shift them.
_OPEN = "is:pr is:open archived:false sort:created-asc"

Reader = Callable[[Json, str, Request | None, bool], Request]
"""Reads a pull request, given my login, what was known of it and whether the search has it."""


@dataclass
class _Search:
    query: str
    ids: set[str] = field(default_factory=set)
    after: str | None = None
    finished: bool = False
    whole: bool = True


class Surveyor:
    def __init__(self, api: Api, watch: Sequence[str], read: Reader) -> None:
        self._api = api
        self._read = read
        self._survey = Survey()
        self._me = ""
        self._known: dict[str, Request] = {}
        self._stamps: dict[str, str] = {}
        self._asked = _Search(f"{_OPEN} review-requested:@me")
        self._others = {"mine": _Search(f"{_OPEN} author:@me")}
        if watch:
            repos = " ".join(f"repo:{name}" for name in watch)
            query = f"{_OPEN} draft:false -reviewed-by:@me -author:@me {repos}"
            self._others["watched"] = _Search(query)

    def survey(self, known: Sequence[Request]) -> Survey:
        self._known = {request.node: request for request in known if request.node}
        try:
            with self._api.reading():
                self._run()
        except ForgeError as fault:
            self._survey.faults.insert(0, fault)
        return self._survey

    def _run(self) -> None:
        known, interruption = self._known, None
        try:
            self._search({"asked": self._asked})
            self._search(self._others)
            self._glance_at_the_rest()
        except ForgeError as fault:
            if type(fault) is not ForgeError or not self._stamps:
                raise
            interruption = fault  # what did arrive is still used
        changed = []
        for id, now in self._stamps.items():
            request = known.get(id)
            if request and request.stamp == now:
                self._saw(request)
            else:
                changed.append(id)
        for pull in self._nodes(queries.DETAILS, changed, queries.DETAILS_AT_ONCE):
            id = pull["id"]
            self._saw(self._read(pull, self._me, known.get(id), id in self._asked.ids))
        if interruption:
            raise interruption

    def _glance_at_the_rest(self) -> None:
        unseen = [request for id, request in self._known.items() if id not in self._stamps]
        ids = [request.node for request in unseen if request.state is State.OPEN]
        # Closed ones take the room that is left in the last query, and may be gone for good.
        room = -len(ids) % queries.GLANCES_AT_ONCE if ids else queries.GLANCES_AT_ONCE
        closed = [request.node for request in lately_closed(unseen, room)]
        for glance in self._nodes(queries.GLANCES, ids + closed, queries.GLANCES_AT_ONCE, closed):
            self._stamps[glance["id"]] = stamp(glance)

    def _saw(self, request: Request) -> None:
        listed = request.node in self._asked.ids
        certain = listed or (self._asked.finished and self._asked.whole)
        watched = "watched" in self._others and request.node in self._others["watched"].ids
        self._survey.seen.append(Observed(request, listed if certain else None, watched))

    def _ask(self, query: str, excused: Collection[int] = (), /, **variables: object) -> Answer:
        limit = next((f for f in self._survey.faults if isinstance(f, RateLimited)), None)
        if limit:
            self._survey.faults.remove(limit)
            raise limit
        answer = ask(self._api, query, excused, **variables)
        self._survey.faults += map(self._named, answer.faults)
        return answer

    def _named(self, fault: ForgeError) -> ForgeError:
        """GitHub speaks of a request that it cannot find by a node id, which tells nobody which."""
        for word in fault.cause.split("'"):
            if request := self._known.get(word):
                cause = (
                    f"{request.id} is gone from {self._api.host.name}, or hidden from the token."
                )
                return Partial(cause, "Its row stays as it was.")
        return fault

    def _search(self, searches: dict[str, _Search]) -> None:
        while waiting := {name: search for name, search in searches.items() if not search.finished}:
            variables: dict[str, object] = {name: search.query for name, search in waiting.items()}
            variables |= {f"{name}After": search.after for name, search in waiting.items()}
            answer = self._ask(queries.searches(list(waiting)), **variables)
            self._me = answer.data["viewer"]["login"]
            for name, search in waiting.items():
                self._take_page(search, answer.data.get(name))
                search.whole &= answer.is_whole(name) and not answer.hides_some

    def _take_page(self, search: _Search, page: Json) -> None:
        for glance in nodes(page):
            search.ids.add(glance["id"])
            self._stamps[glance["id"]] = stamp(glance)
        more = page and page["pageInfo"]["hasNextPage"]
        search.finished = not more or page["pageInfo"]["endCursor"] == search.after
        search.after = page and page["pageInfo"]["endCursor"]
        if search.finished and (not page or len(search.ids) < page["issueCount"]):
            search.whole = False
            if page and not self._survey.faults:
                told = f"{len(search.ids):,} of {page['issueCount']:,}"
                self._survey.faults.append(
                    Partial(f"{self._api.host.name}'s search gave only {told} requests.")
                )

    def _nodes(
        self, query: str, ids: Sequence[str], at_once: int, optional: Collection[str] = ()
    ) -> Iterator[Json]:
        for start in range(0, len(ids), at_once):
            batch = ids[start : start + at_once]
            excused = [index for index, id in enumerate(batch) if id in optional]
            answer = self._ask(query, excused, ids=batch)
            for index, node in enumerate(answer.data.get("nodes") or ()):
                if node and answer.is_whole("nodes", index):
                    yield node
