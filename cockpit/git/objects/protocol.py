"""Reading and writing git objects, behind the one interface that the rest of cockpit sees."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

FILE, FOLDER, GITLINK = 0o100644, 0o040000, 0o160000
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class TreeEntry(NamedTuple):
    name: str
    mode: int
    id: str


class Commit(NamedTuple):
    tree: str
    parents: tuple[str, ...]


class Objects(Protocol):
    def commit(self, id: str) -> Commit | None: ...

    def tree(self, id: str) -> list[TreeEntry]: ...

    def files(self, tree: str) -> Iterator[tuple[str, str]]:
        """The path and id of every blob below a tree."""

    def blobs(self, ids: Iterable[str]) -> Iterator[bytes]: ...

    def merge_base(self, one: str, other: str) -> str | None:
        """The best common ancestor. None if they have none here, or one is missing."""

    def write_blob(self, data: bytes) -> str: ...

    def write_tree(self, entries: Iterable[TreeEntry]) -> str: ...

    def write_commit(self, tree: str, parents: Sequence[str], message: str, author: str) -> str: ...
