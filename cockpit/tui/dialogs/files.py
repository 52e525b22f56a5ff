"""The dialog that picks one of a repository's files, by some letters of its path."""

import heapq
import re
from collections.abc import Sequence

from cockpit.tui.dialogs.picker import Option, Picker

_MOST_SHOWN = 200


class FilePicker(Picker[str]):
    def __init__(self, title: str, paths: Sequence[str]) -> None:
        self._paths = paths
        super().__init__(title, [Option(path, path) for path in paths[:_MOST_SHOWN]])

    def matching(self, query: str) -> list[Option[str]]:
        """The letters in their order. Best is where they stand together, in the file's own name."""
        letters = "".join(query.split())
        loosely = re.compile("".join(f"[^{(it := re.escape(each))}]*+{it}" for each in letters))

        def distance(path: str) -> tuple[int, ...]:
            lower = path.casefold()
            name = lower.rpartition("/")[2]
            near = name.startswith(letters), letters in name, letters in lower, loosely.match(name)
            return (*(not it for it in near), len(path))

        found = (path for path in self._paths if loosely.match(path.casefold()))
        return [Option(path, path) for path in heapq.nsmallest(_MOST_SHOWN, found, key=distance)]
