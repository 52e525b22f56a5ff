"""Turning the paths that tools print into paths in the repository."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from urllib.parse import unquote

from cockpit.review.model.anchor import Anchor, Side
from cockpit.text import encode

_FILE_URL = re.compile(r"file:(?://[^/]*(?<!:)(?=/)|//)?", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|[A-Za-z][\w+.-]*://|\.\.(/|$)")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_LONGEST = 4096
_LAST_LINE = 999_999_999


def anchor_at(
    path: str, line: int | None, end: int | None, commit: str = "", side: Side = Side.NEW
) -> Anchor | None:
    """Make an anchor, or None unless the path names something inside a repository."""
    inside = not path.startswith("/") and ".." not in path.split("/") and "\0" not in path
    if path in ("", ".") or len(path) > _LONGEST or not inside:
        return None
    lines = sorted({n for n in (line, end) if n and 0 < n <= _LAST_LINE})
    first, last = [*lines, None, None][:2]
    return Anchor(commit if _COMMIT.fullmatch(commit) else "", path, first, last, side)


def _normal(path: str) -> str:
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :])
    path = path[:_LONGEST].replace("\\", "/")
    return path if not path or "://" in path else posixpath.normpath(path)


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to read a path as a checkout's folder and a file in it, longest file first."""
    for slash in re.finditer("/", path):
        yield path[: slash.end()], path[slash.end() :]


class Paths:
    """The files of a request's head, listed only if a path needs them."""

    def __init__(self, files: Callable[[], Iterable[str]] = tuple, root: str = "") -> None:
        self._list, self._root = files, root and _normal(root).rstrip("/") + "/"

    @cached_property
    def _files(self) -> frozenset[str]:
        return frozenset(self._list())

    @cached_property
    def _hashes(self) -> dict[str, str]:
        return {sha256(encode(path)).hexdigest(): path for path in self._files}

    @cached_property
    def _endings(self) -> dict[str, str]:
        """The file that alone ends in some way."""
        endings: dict[str, str] = {}
        for path in self._files:
            for _, ending in _splits(path):
                endings[ending] = "" if ending in endings else path
        return endings

    def by_hash(self, hash: str) -> str:
        return self._hashes.get(hash, "") if hash else ""

    def resolve(self, printed: Collection[str]) -> dict[str, str]:
        """The repository's path for each that one tool printed, or "" for one outside it.

        The tool may have run in another machine's checkout. That is taken to be the folder below
        which most of the paths are files of this repository, so `/usr/lib/setup.py` stays outside.
        """
        normal = {path: _normal(path) for path in printed}
        votes = Counter(
            folder
            for path in set(normal.values())
            if _ABSOLUTE.match(path)
            for folder, file in _splits(path)
            if file in self._files
        )
        root = min(votes, key=lambda folder: (-votes[folder], len(folder), folder), default="")
        return {
            path: path if "\\" in path and path in self._files else self._inside(tidy, root)
            for path, tidy in normal.items()
        }

    def _inside(self, path: str, root: str) -> str:
        if not _ABSOLUTE.match(path):
            # A tool that ran in a subfolder leaves that folder out.
            return path if not path or path in self._files else self._endings.get(path) or path
        under = [path[len(top) :] for top in (self._root, root) if top and path.startswith(top)]
        deep = (file for _, file in _splits(path) if "/" in file)
        known = (file for file in (*under, *deep) if file in self._files)
        return next(known, under[0] if under else "")
