"""Finding the notes of a branch or a request without parsing every note."""

import re
from collections import defaultdict
from collections.abc import Iterable

from cockpit.git.notes import Notes
from cockpit.review.text import decode_saved

_KEYS = re.compile(r"^[ \t]*(branch|pr)[ \t]*:[ \t]*#?(.*)", re.MULTILINE)


def labels_of(note: bytes) -> set[str]:
    """What a note may be about. It can say too much, so callers read the note to be sure."""
    header = decode_saved(note).partition("\nfindings:\n  - ")[0]
    return {label(key, value.strip()) for key, value in _KEYS.findall(header)}


def label(key: str, value: object) -> str:
    return f"{key} {str(value).removeprefix('#')}"


class NoteIndex:
    def __init__(self, notes: Notes) -> None:
        self._objects = notes.repo.objects
        self._notes: dict[str, dict[str, str]] = defaultdict(dict)
        blobs = notes.blob_ids()
        for (commit, blob), data in zip(
            blobs.items(), self._objects.blobs(blobs.values()), strict=True
        ):
            for name in labels_of(data):
                self._notes[name][commit] = blob

    def about(self, labels: Iterable[str]) -> dict[str, bytes]:
        """The notes that carry any of these labels, by commit."""
        blobs = {c: blob for name in labels for c, blob in self._notes.get(name, {}).items()}
        return dict(zip(blobs, self._objects.blobs(blobs.values()), strict=True))
