"""Finding the fenced code blocks in markdown, as markdown-it reads them."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


class Fence(NamedTuple):
    lines: range
    """Indexes into `text.split("\\n")`, the fence's own lines included."""
    language: str
    code: str
    missing: str
    """The line that would close it, if nothing does."""
    nested: bool
    """Whether it is in a list or a quotation, whose end also ends it."""


@cache
def _parser(flat: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # too slow to load before the first frame

    parser = MarkdownIt("zero").disable("inline").enable(["fence", "code"])
    return parser if flat else parser.enable(["list", "blockquote", "heading", "hr"])


def fences(text: str, *, flat: bool = False) -> list[Fence]:
    """The code blocks. `flat` ignores lists and quotations, so no other line can affect a fence."""
    if "```" not in text and "~~~" not in text:
        return []
    found = []
    # Markdown-it would count a lone carriage return as a line.
    for token in _parser(flat).parse(text.replace("\r", " ") + "\n"):
        if token.type == "fence" and token.map:
            lines = range(*token.map)
            missing = token.markup if len(lines) < token.content.count("\n") + 2 else ""
            found.append(Fence(lines, token.info.strip(), token.content, missing, token.level > 0))
    return found


def blank_fences(text: str, *, nested: bool = True) -> str:
    """The text with each code block turned into spaces, so that every offset stays as it is."""
    lines = text.split("\n")
    for fence in reversed(fences(text)):
        if nested or not fence.nested:
            block = slice(fence.lines.start, fence.lines.stop)
            lines[block] = [" " * len("\n".join(lines[block]))]
    return "\n".join(lines)


def close_fence(text: str, *, flat: bool = False) -> str:
    """Close a code block that is left open, which would swallow whatever is put after the text."""
    left_open = (f.missing for f in fences(text, flat=flat) if f.missing and not f.nested)
    return "\n".join([text, *left_open])
