"""Cutting a long result into pages that fit an agent's context."""

from cockpit.errors import NotFound
from cockpit.text import count, encode

PAGE = 40_000
"""Characters. That is about 10,000 tokens, where agents' programs begin to warn or cut."""


def paged(text: str, page: int, call: str = "Call again") -> str:
    """One page of a text. A page ends with a line, unless that line is longer than a page."""
    text, starts = encode(text).decode("utf-8", "replace"), [0]
    while len(text) - starts[-1] > PAGE:
        limit = starts[-1] + PAGE
        starts.append(text.rfind("\n", starts[-1], limit) + 1 or limit)
    if page > len(starts):
        raise NotFound(f"There is no page {page}: this has {count(len(starts), 'page')}.")
    if page == len(starts):
        return text[starts[-1] :]
    more = f"[Page {page} of {len(starts)}. {call} with page={page + 1} for more.]"
    return f"{text[starts[page - 1] : starts[page]]}\n{more}"
