"""A case: all that the gate is told of one request. The rule reads nothing else."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import field

from cockpit.frozen import frozen
from cockpit.review.gate.browser import BrowserReviews
from cockpit.review.gate.people import People
from cockpit.review.gate.policy import Policy
from cockpit.review.gate.voices import Proof, Write
from cockpit.review.model.round import Round
from cockpit.review.model.vote import Vote


@frozen
class Case:
    head: str
    rounds: Sequence[Round]
    """The request's rounds, as the notes have them now."""
    writes: Sequence[Write]
    """Every version that its notes have had, oldest first."""
    people: People
    policy: Policy = field(default_factory=Policy)
    notes: Mapping[str, Round] = field(default_factory=dict)
    """The note that each of those commits has now."""
    owned: Mapping[tuple[str, ...], Sequence[str]] = field(default_factory=dict)
    """The changed paths that CODEOWNERS covers, by their owners."""
    browser: BrowserReviews | None = None
    proofs: Mapping[Vote, Proof] | None = None
    """What came of checking each signed vote. None when the policy asks for no signatures."""
    signers: Collection[str] = ()
    """The addresses that have a key listed."""
    authors_keys: Set[str] = frozenset()
    candidates: Sequence[str] = ()
    """The handles of those who are known to be able to approve."""
    is_rebase_of: Callable[[str, str, str], bool] = lambda _head, _base, _change: False
    """Whether the head is a pure rebase of an earlier one, given with its base and fingerprint."""
    was_author: Callable[[str, str], bool] = lambda _person, _head: True
    """Whether someone who is an author now was one at an earlier head."""

    @property
    def highest_number(self) -> int:
        return max((round.number for round in self.notes.values()), default=0)
