"""Where a comment goes in a diff, as GitLab spells it."""

from hashlib import sha1

from cockpit.forges.http import Json
from cockpit.forges.protocol import Declined
from cockpit.review.model.diff import Line, LineKind
from cockpit.review.model.outgoing import Inline
from cockpit.text import encode

_TYPES = {LineKind.ADDED: {"type": "new"}, LineKind.REMOVED: {"type": "old"}, LineKind.CONTEXT: {}}


def position(inline: Inline, version: Json) -> dict[str, object]:
    """An unchanged line takes both its numbers, and a range is attached to its last line."""
    anchor = inline.anchor
    line, end = _find(inline, anchor.last)
    numbers = {"old_line": line.old, "new_line": line.new}
    spelled: dict[str, object] = {
        "position_type": "text",
        **{f"{it}_sha": version[f"{it}_commit_sha"] for it in ("base", "start", "head")},
        "old_path": inline.file.old_path if inline.file else anchor.path,
        "new_path": anchor.path,
        **{side: number for side, number in numbers.items() if number},
    }
    if anchor.end:
        spelled["line_range"] = {"start": _find(inline, anchor.line)[1], "end": end}
    return spelled


def _find(inline: Inline, number: int | None) -> tuple[Line, dict[str, str]]:
    """A line, and its name as the end of a range. Both sides are counted, even where it has one."""
    file = sha1(encode(inline.anchor.path), usedforsecurity=False).hexdigest()
    for hunk in inline.file.hunks if inline.file else ():
        old, new = hunk.old_start - (not hunk.old_count), hunk.new_start - (not hunk.new_count)
        for line in hunk.lines:
            if line.number(inline.anchor.side) == number:
                return line, {"line_code": f"{file}_{old}_{new}", **_TYPES[line.kind]}
            old, new = old + bool(line.old), new + bool(line.new)
    raise Declined(f"{inline.anchor} is not in the diff.")
