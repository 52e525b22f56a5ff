"""Text on its way to GitLab and back. There, a line such as `/merge` is a command."""

import re

from cockpit.fences import fences

_COMMAND = re.compile(r"^( {0,3})(?=/\w)")
_ESCAPED = re.compile(r"^( {0,3})\\(?=/\w)")
_SPAN = re.compile(r"suggestion:-(\d{1,6})\+(\d{1,6})")


def outgoing(text: str, lines_above: int = 0) -> str:
    """Text that reads the same, with no line that starts like a command.

    Not even in code, since old servers find code blocks by a pattern that a stray backtick upsets.
    `lines_above` is how far a suggestion reaches above the line that it is attached to.
    """
    text = text.replace("\r", "")  # GitLab drops them before it looks for commands
    text = re.sub(r"\A\s+(?=/\w)", "", text)
    lines = text.split("\n")
    prose = set(range(len(lines)))
    for fence in fences(text):
        prose -= {*fence.lines}
        first, inside = fence.lines.start, [n for n in fence.lines if n < len(lines)]
        if fence.language == "suggestion":
            lines[first] = lines[first].rstrip() + f":-{lines_above}+0"
        if commands := [n for n in inside if re.match(r"/\w", lines[n])]:
            # Markdown takes the indent of a fence off each line of its code.
            for n in commands if lines[first].startswith(" ") else inside:
                lines[n] = f" {lines[n]}"
    return "\n".join(_COMMAND.sub(r"\1\\", it) if n in prose else it for n, it in enumerate(lines))


def incoming(text: str) -> str:
    """Undo `outgoing`."""
    text = text.replace("\r\n", "\n")
    lines = text.split("\n")
    prose = set(range(len(lines)))
    for fence in fences(text):
        prose -= {*fence.lines}
        first, inside = fence.lines.start, [n for n in fence.lines if n < len(lines)]
        lines[first] = _SPAN.sub("suggestion", lines[first])
        if all(lines[n][:1] == " " for n in inside) and any(
            re.match(r" /\w", lines[n]) for n in inside
        ):
            for n in inside:
                lines[n] = lines[n][1:]
    return "\n".join(_ESCAPED.sub(r"\1", it) if n in prose else it for n, it in enumerate(lines))


def suggested_span(text: str) -> tuple[int, int]:
    """How many lines above and below its own a comment's first suggestion replaces."""
    spans = (_SPAN.fullmatch(fence.language) for fence in fences(text))
    return next(((int(span[1]), int(span[2])) for span in spans if span), (0, 0))
