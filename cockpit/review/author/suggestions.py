"""Writing a suggestion into a file's text, and taking it out again."""

import re
from collections.abc import Sequence

from cockpit.errors import Refused

_BOM = "\ufeff"


def _lines(text: str) -> list[str]:
    """With their endings. Only a line feed ends a line, as in git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _bare(line: str) -> str:
    return line.removeprefix(_BOM).removesuffix("\n").removesuffix("\r")


def replacement(
    text: str, line: int, seen: Sequence[str], suggestion: str
) -> tuple[str, str] | None:
    """The text's own lines from `line` on, and the suggestion with their endings.

    None unless they are the lines that were `seen`.
    """
    lines = _lines(text)
    old = lines[line - 1 : line - 1 + len(seen)]
    if not old or list(map(_bare, old)) != list(map(_bare, seen)):
        return None
    sample = next((it for it in (old[0], lines[0]) if it.endswith("\n")), "\n")
    ending = "\r\n" if sample.endswith("\r\n") else "\n"
    new = ending.join(map(_bare, _lines(suggestion)))
    if suggestion and old[-1].endswith("\n"):
        new += ending
    return "".join(old), _BOM * old[0].startswith(_BOM) + new


def swapped(text: str, line: int, old: str, new: str) -> str:
    """The text with `new` for `old`, which is at `line`, or has moved and is only there once."""
    start = sum(map(len, _lines(text)[: line - 1]))
    if not text.startswith(old, start):
        if text.count(old) != 1:
            raise Refused("Those lines have been edited since, so they stay.", "Edit them by hand.")
        start = text.index(old)
    return text[:start] + new + text[start + len(old) :]
