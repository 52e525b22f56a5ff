"""Telling at a glance which branch or request a note may be about."""

import re

from cockpit.text import decode_saved

_KEYS = re.compile(r"\n[ \t]*(branch|pr)[ \t]*:(.*)")


def label(key: str, value: object) -> str:
    return f"{key} {str(value).lstrip('#0') if key == 'pr' else value}"


def labels_of(note: bytes) -> set[str]:
    """It can say too much, but never too little, so callers read the note to be sure."""
    return {label(key, value.strip()) for key, value in _KEYS.findall(f"\n{decode_saved(note)}")}
