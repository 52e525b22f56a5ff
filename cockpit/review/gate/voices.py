"""Who really said what, from the history of the notes.

A note's text proves little, since whoever writes it last can put any name in it. So each write is
compared with the versions before it, and what it added is put down to its writer, or to the
holder of the key that signed it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cockpit.frozen import frozen
from cockpit.review.gate.people import People
from cockpit.review.model.round import Round
from cockpit.review.model.vote import Verdict, Vote
from cockpit.review.rounds.authorship import own_verdict
from cockpit.text import short

UNSIGNED = "it is not signed"


@frozen
class Write:
    """One version of a note, as a commit of the notes ref left it."""

    writer: str
    at: float
    round: Round
    before: tuple[Round, ...] = ()
    """The versions that it was made from."""
    is_merge: bool = False


@frozen
class Proof:
    """The fingerprint of the key that signed a vote, or else what is wrong with its signature."""

    key: str = ""
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Voice:
    """One person speaking in one write."""

    by: str
    at: float
    round: Round
    verdict: Verdict | None
    """None when they changed the note without giving a verdict."""
    vote: Vote | None = None
    """None when they wrote by hand, or with a cockpit that has no votes."""
    key: str = ""
    doubt: str = ""
    """Why it counts for nothing."""

    @property
    def head(self) -> str:
        return self.round.commit

    @property
    def agent(self) -> bool:
        return self.vote.agent if self.vote else self.round.by_agent


Heard = Sequence[tuple[Write, Sequence[Voice]]]


def hear(writes: Iterable[Write], people: People, proofs: Mapping[Vote, Proof] | None) -> Heard:
    """The voices in each write, oldest first. With `proofs`, only signed votes are beyond doubt."""
    believed: set[tuple[Vote | None, str]] = set()
    last_signed: dict[str, float] = {}
    heard = []
    for write in writes:
        known = {vote for round in write.before for vote in round.votes}
        fresh = sorted((v for v in write.round.votes if v not in known), key=lambda v: v.at)
        voices = []
        for vote in (v for v in fresh if (v, write.round.commit) not in believed):
            voice, voter = _of_vote(vote, write, people, proofs), people.id_of(vote.by)
            if voice.key and vote.at < last_signed.get(voter, 0):
                voice = replace(voice, doubt="they have signed a later one")
            if not voice.doubt:
                believed.add((vote, voice.head))
                last_signed[voter] = vote.at
            voices.append(voice)
        writer = people.id_of(write.writer)
        if not (write.is_merge or any(people.id_of(vote.by) == writer for vote in fresh)):
            voices += _inferred(write, people, "" if proofs is None else UNSIGNED)
        heard.append((write, voices))
    # Clocks differ, so a copy of a vote may be heard before the write that proves it.
    return [
        (write, [v for v in voices if not (v.doubt and (v.vote, v.head) in believed)])
        for write, voices in heard
    ]


def _of_vote(
    vote: Vote, write: Write, people: People, proofs: Mapping[Vote, Proof] | None
) -> Voice:
    voice = Voice(vote.by, vote.at, write.round, vote.verdict, vote)
    if vote.head != voice.head:
        return replace(voice, doubt=f"it was made for {short(vote.head)} and copied here")
    if proofs is None:
        is_own = people.id_of(vote.by) == people.id_of(write.writer)
        return voice if is_own else replace(voice, doubt=_written_by(write, people))
    if not vote.signature:
        return replace(voice, doubt=UNSIGNED)
    proof = proofs[vote]
    doubt = proof.problem and f"its signature is bad: {proof.problem}"
    return replace(voice, key=proof.key, doubt=doubt)


def _written_by(write: Write, people: People) -> str:
    return f"{people.shown(write.writer)} wrote it for them"


def _inferred(write: Write, people: People, doubt: str) -> Iterator[Voice]:
    """The voices in a write that has no vote of its writer's."""
    round, writer = write.round, people.id_of(write.writer)
    spoken_for = {people.id_of(vote.by) for vote in round.votes}
    listed = {people.id_of(name) for old in write.before for name in old.reviewers}
    added = [name for name in round.reviewers if "@" in name and people.id_of(name) not in listed]
    others = [name for name in added if people.id_of(name) not in {writer, *spoken_for}]
    speaker = write.writer
    if people.is_author(speaker):
        for name in others:
            verdict = own_verdict(round, name)
            yield Voice(name, write.at, round, verdict, doubt=_written_by(write, people))
    elif len(others) == 1 and writer not in map(people.id_of, round.reviewers):
        speaker = others[0]  # a script or a service committed it for them
    restated = all((old.verdict, old.date) != (round.verdict, round.date) for old in write.before)
    speaks = restated or people.id_of(speaker) in map(people.id_of, added)
    yield Voice(
        speaker, write.at, round, own_verdict(round, speaker) if speaks else None, doubt=doubt
    )
