"""Telling at a glance which branch or request a note may be about."""

import re
from collections.abc import Iterable

from cockpit.text import decode_saved

_KEYS = re.compile(r"\n[ \t]*(branch|pr)[ \t]*:(.*)")


def label(key: str, value: object) -> str:
    return f"{key} {str(value).lstrip('#0') if key == 'pr' else value}"


def labels_for(number: int | None, branches: Iterable[str]) -> list[str]:
    """The labels to look under for the notes of a request."""
    return [label("pr", number), *(label("branch", name) for name in branches)]


def labels_of(note: bytes) -> set[str]:
    """A note's labels. There can be too many but never too few, so callers then read the note."""
    return {label(key, value.strip()) for key, value in _KEYS.findall(f"\n{decode_saved(note)}")}
