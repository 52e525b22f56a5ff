"""Finding the duplicates among what reviewers said, with no model."""

from collections.abc import Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    """A proposal or a finding, at the head. My own findings have no source."""

    uid: str
    source: str
    title: str
    body: str = ""
    path: str = ""
    line: int | None = None
    last: int | None = None


def duplicates(claims: Sequence[Claim]) -> list[list[str]]:
    """The uids of each group of two or more, in the order given."""
    alike: dict[object, list[str]] = {}
    for claim in claims:
        alike.setdefault((claim.title.casefold(), claim.path, claim.line), []).append(claim.uid)
    return [uids for uids in alike.values() if len(uids) > 1]
