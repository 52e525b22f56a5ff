"""Gitea's lists whose pages do not tell whether more follow."""

from functools import cached_property
from itertools import count
from urllib.parse import quote

from cockpit.forges.gitea.reading import FAILED
from cockpit.forges.http import Api, Json

PAGE = 50


class Lists:
    def __init__(self, api: Api) -> None:
        self._api = api

    @cached_property
    def _size(self) -> int:
        """How many items a page holds. A server may be set to give fewer than are asked for."""
        return min(PAGE, int(self._api.get("/settings/api")["max_response_items"]))

    def timeline(self, path: str, inline_comments: int) -> list[Json]:
        """Read a timeline. Inline comments are dropped after paging, so any page may be empty.

        The end is past the rows that are known to be dropped, at the second empty page in a row.
        That allows for a teammate's pending comments, which cannot be counted.
        """
        items: list[Json] = []
        empty = 0
        for page in count(1):
            found = self._api.json(self._api.page(path, page, limit=PAGE)) or []
            items += found
            empty = 0 if found else empty + 1
            if empty > 1 and (page - 2) * self._size >= len(items) + inline_comments:
                break
        return items

    def status(self, slug: str, commit: str) -> Json:
        """A commit's combined status. Gitea sums up and counts each page on its own."""
        path = f"/repos/{slug}/commits/{quote(commit, safe='')}/status"
        checks: list[Json] = []
        for page in count(1):
            found = self._api.json(self._api.page(path, page, limit=PAGE))["statuses"] or []
            checks += found
            if not found or len(found) < self._size:
                break
        states = {check["status"] for check in checks}
        worst = next((s for s in (*FAILED, "pending") if s in states), "success")
        return {"state": worst, "total_count": len(checks), "statuses": checks}
