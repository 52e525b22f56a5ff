"""Reading fields of JSON that someone else wrote, where any of them can be absent or mistyped.

Each function takes dotted names, and gives the first that holds a value of its type.
"""

from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]


def _values(node: object, names: tuple[str, ...]) -> Iterator[object]:
    for name in names:
        value = node
        for key in name.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        yield value


def text(node: object, *names: str) -> str:
    return next((value for value in _values(node, names) if isinstance(value, str) and value), "")


def number(node: object, *names: str) -> int | None:
    """A whole number, also where it is spelled `"3"` or `3.0`."""
    for value in _values(node, names):
        if type(value) is int or (isinstance(value, float) and value.is_integer()):
            return int(value)
        if isinstance(value, str) and len(value) < 20 and value.strip().isdecimal():
            return int(value)
    return None


def table(node: object, *names: str) -> Node:
    return next((value for value in _values(node, names) if isinstance(value, dict)), {})


def items(node: object, *names: str) -> list[Any]:
    return next((value for value in _values(node, names) if isinstance(value, list)), [])


def tables(node: object, *names: str) -> list[Node]:
    return [item for item in items(node, *names) if isinstance(item, dict)]
