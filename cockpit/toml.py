"""Reading a TOML file that a person wrote, and finding the line that an error is about."""

import re
from collections.abc import Iterator
from typing import Any

from cockpit.errors import BadLine, Refused
from cockpit.text import STRAY_BYTE, decode_saved

Table = dict[str, Any]
MAX_TOML_BYTES = 2**20
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
# Strings and comments are whole tokens, so that a bracket or a line break in one counts for nothing.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"' r"|'''.*?'{3,5}|'[^']*'|#[^\n]*|[][{}\n]",
    re.DOTALL,
)


def parse_toml(data: bytes, name: str) -> Table:
    """The table in a TOML file's bytes. An error names the file and the line."""
    if len(data) > MAX_TOML_BYTES:
        raise Refused(f"{name} is over the limit of 1 MB.", "Check the file.")
    text = decode_saved(data)
    try:
        table = _loads(text)
        # In a comment, a stray byte does no harm.
        if STRAY_BYTE.search(text) and table != _loads(STRAY_BYTE.sub("?", text)):
            lines = enumerate(text.split("\n"), 1)
            line = next(n for n, it in lines if STRAY_BYTE.search(it) and it.lstrip()[0] != "#")
            raise BadLine(name, line, "this is not UTF-8", "Save the file as UTF-8.")
    except (ValueError, RecursionError) as error:
        if not (at := _POSITION.search(str(error))):
            raise Refused(f"{name} is not valid TOML: {error}.", "Check the file.") from None
        line = int(at[1] or text.rstrip().count("\n") + 1)
        problem = f"this is not valid TOML ({str(error)[: at.start()]})"
        raise BadLine(name, line, problem, "Correct that line.") from None
    return table


def line_of(data: bytes, *keys: str) -> int:
    """The line on which a valid TOML file first sets a key, such as `"gate", "carry"`."""
    header: tuple[str, ...] = ()
    for line, statement in _statements(decode_saved(data)):
        found: Any = _loads(statement)
        if statement.lstrip().startswith("["):
            header = ()
            while found and isinstance(found, dict):
                [(key, found)] = found.items()
                header += (key,)
        if header[: len(keys)] == keys[: len(header)] and _holds(found, keys[len(header) :]):
            return line
    raise KeyError(keys)


def _loads(text: str) -> Table:
    import tomllib  # late, since with no settings and no policy there is nothing to parse

    return tomllib.loads(text)


def _holds(value: Any, keys: tuple[str, ...]) -> bool:
    if not keys:
        return True
    return isinstance(value, dict) and keys[0] in value and _holds(value[keys[0]], keys[1:])


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each header, or key with its value, and its first line. tomllib keeps no positions."""
    line, start, depth = 1, 0, 0
    for token in _TOKEN.finditer(text + "\n"):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            statement = text[start : token.end()]
            yield line, statement
            line, start = line + statement.count("\n"), token.end()
