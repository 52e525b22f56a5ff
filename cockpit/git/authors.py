"""Who wrote a request's commits."""

import re
from collections.abc import Iterable, Iterator

from cockpit.git.repo import Repo
from cockpit.review.model.identity import address_of, name_of
from cockpit.text import decode_saved

# Not git's own trailers, which miss a line that is outside the message's last paragraph.
_CO_AUTHOR = re.compile(r"^\s*?co-authored-by[ \t]*:[ \t]*(.*@.*)$", re.IGNORECASE | re.MULTILINE)


def authors_of(repo: Repo, head: str, target_tip: str, paths: Iterable[str] = ()) -> set[str]:
    """The authors and co-authors of the commits that the target lacks, merges aside."""
    span = (head, f"^{target_tip}", "--", *paths)
    listing = ("rev-list", "--no-merges", "--format=%x00%an <%ae>%n%B", *span)
    records = [record.partition("\n") for record in repo.git(*listing).text.split("\0")[1:]]
    named = (name.strip() for _, _, message in records for name in _CO_AUTHOR.findall(message))
    return {*(author for author, _, _ in records), *named}


def aliases_in(mailmap: bytes, people: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of these people's addresses with the one that a `.mailmap` gives for it."""
    from pygit2 import Mailmap  # slow to import

    def plain(text: str) -> str:  # libgit2 tells letter cases apart, and git does not
        return text.lower().encode(errors="replace").decode().replace("\0", "")

    names = Mailmap.from_buffer(plain(decode_saved(mailmap)))
    for person in people:
        address = address_of(person)
        yield address, names.resolve(plain(name_of(person)), plain(address))[1]
