"""Values as JSON text. A field added later needs a default, and then older records still load."""

import json
from contextlib import suppress
from typing import TypeVar

import msgspec

T = TypeVar("T")


def dump(value: object) -> str:
    # The standard encoder, because paths that are not UTF-8 hold surrogates, which msgspec refuses.
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))


def load(text: str | bytes, kind: type[T]) -> T | None:
    """Read a value of this type from JSON. None when the text is not such a value."""
    with suppress(msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(text, type=kind)
    with suppress(msgspec.ValidationError, ValueError):
        return msgspec.convert(json.loads(text), kind)
    return None


def column(text: str) -> str:
    """Escape the bytes that were not UTF-8, which SQLite's text cannot hold."""
    return text.encode("utf-8", "backslashreplace").decode()
