"""Each person's standing approval or request for changes, by note and by browser together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from heapq import merge

from cockpit.frozen import frozen
from cockpit.review.gate.browser import BrowserReview
from cockpit.review.gate.case import Case
from cockpit.review.gate.policy import Carry
from cockpit.review.gate.standing import Standing
from cockpit.review.gate.voices import Voice
from cockpit.review.model.identity import address_of
from cockpit.review.model.vote import Verdict
from cockpit.review.rounds.authorship import insists
from cockpit.text import short


@dataclass(frozen=True, eq=False)
class Opinion:
    """One verdict, from a note or from the browser."""

    person: str
    """`Name <address>`, or `@login`."""
    approves: bool
    head: str
    at: float
    voice: Voice | None = None
    review: BrowserReview | None = None

    @property
    def handle(self) -> str:
        return self.review.login if self.review else address_of(self.person)

    @property
    def doubt(self) -> str:
        return self.voice.doubt if self.voice else ""

    @property
    def by_agent(self) -> bool:
        return bool((self.voice and self.voice.agent) or (self.review and self.review.is_bot))


@frozen
class Stances:
    """What counts for the head that is judged."""

    approvals: list[Opinion]
    """A person may be there twice, by note and by browser."""
    vetoes: list[Opinion]
    discounted: list[str]
    """A sentence for each approval that does not count."""


def stances_of(case: Case, voices: Iterable[Voice], standings: Mapping[str, Standing]) -> Stances:
    found = Stances([], [], [])
    for opinions in _by_person(case, voices):
        approvals, vetoes = _latest(case, opinions)
        found.vetoes.extend([v for v in vetoes if not _has_lapsed(case, v, standings)][-1:])
        relevant = [a for a in approvals if a.head == case.head or a is approvals[-1]]
        flaws = [(approval, _flaw(case, approval)) for approval in relevant]
        counted = [approval for approval, flaw in flaws if not flaw]
        if not counted and (real := [a for a in approvals if not a.doubt]):
            counted = [] if _flaw(case, real[-1]) else real[-1:]  # a forgery displaces nothing
        found.approvals.extend(counted)
        for approval, flaw in () if counted else flaws[-1:]:
            told = f"The approval of {short(approval.head)} by {approval.person}"
            found.discounted.append(f"{told} does not count: {flaw}.")
    return found


def _by_person(case: Case, voices: Iterable[Voice]) -> Iterator[Iterable[Opinion]]:
    """Each person's opinions, oldest first."""
    noted, given = defaultdict(list), defaultdict(list)
    for voice in (voice for voice in voices if voice.verdict):
        opinion = Opinion(voice.by, voice.verdict is Verdict.APPROVE, voice.head, voice.at, voice)
        noted[case.people.id_of(voice.by)].append(opinion)
    for review in case.browser.reviews if case.browser else ():
        login = f"@{review.login}"
        person = case.people.id_of(login)
        # A round that was sent is there twice, and its note knows what the changes were asked for.
        vetoed = (
            o.head for o in noted.get(person, ()) if not (o.approves or o.doubt or o.by_agent)
        )
        if review.approves or not (review.sent and review.commit in vetoed):
            # A forge counts in whole seconds, and within one the request for changes wins.
            at = review.at + (0 if review.approves else 0.999)
            given[person].append(Opinion(login, review.approves, review.commit, at, None, review))
    for person in {**noted, **given}:
        yield merge(noted[person], given[person], key=lambda opinion: opinion.at)


def _latest(case: Case, opinions: Iterable[Opinion]) -> tuple[list[Opinion], list[Opinion]]:
    """One person's approvals since they last asked for changes, and the requests not lifted."""
    approvals: list[Opinion] = []
    vetoes: list[Opinion] = []
    for opinion in opinions:
        if opinion.approves:
            approvals.append(opinion)
            if not (opinion.doubt or opinion.by_agent):
                # Approving other code says nothing for the very head that they objected to.
                vetoes = [v for v in vetoes if v.head == case.head and not _covers(case, opinion)]
        elif opinion.by_agent and opinion.voice:  # an agent blocks through its findings alone
            approvals = [approval for approval in approvals if not approval.by_agent]
        elif not (opinion.review and not opinion.review.can_write):
            approvals = []
            # One in doubt may be forged, so it must not take the place of a firmer one.
            vetoes = [opinion, *vetoes] if opinion.doubt else [opinion]
    return approvals, vetoes


def _covers(case: Case, opinion: Opinion) -> bool:
    if opinion.head == case.head:
        return True
    base = opinion.voice.round.base if opinion.voice else ""
    vote = opinion.voice.vote if opinion.voice else None
    return case.is_rebase_of(opinion.head, vote.base if vote else base, vote.change if vote else "")


def _flaw(case: Case, approval: Opinion) -> str:
    """Why an approval does not count. Empty if it does."""
    voice, review = approval.voice, approval.review
    if approval.doubt:
        return approval.doubt
    if case.people.is_author(approval.person):
        return "they are an author"
    if approval.by_agent and not case.policy.agents:
        return "it is an agent's"
    if review and not review.can_write:
        return "they cannot write to the repository"
    if voice and (flaw := _flaw_in_note(case, voice)):
        return flaw
    if approval.head != case.head and case.policy.carry is Carry.NEVER:
        return "the policy carries no approval to a new head"
    return "" if _covers(case, approval) else "this head is not a pure rebase of that one"


def _flaw_in_note(case: Case, voice: Voice) -> str:
    if voice.key and voice.key in case.authors_keys:
        return "an author holds its key"
    if voice.round.votes and not voice.vote:
        return "it has no vote of its own, in a note that has others'. Record it again"
    note = case.notes.get(voice.head)
    if note and voice.vote:
        kept = voice.vote in note.votes
    else:
        named = map(case.people.id_of, note.reviewers if note else ())
        unchanged = note and (note.verdict, note.date) == (voice.round.verdict, voice.round.date)
        kept = bool(unchanged) or case.people.id_of(voice.by) in named
    return "" if kept else "it is no longer in the note"


def _has_lapsed(case: Case, veto: Opinion, standings: Mapping[str, Standing]) -> bool:
    """Whether a request for changes has ended without its writer's approval."""
    # Naming a reviewer as co-author of a later commit must not silence them.
    if case.people.is_author(veto.person) and case.was_author(veto.person, veto.head):
        return True
    if not veto.voice or insists(veto.voice.round, veto.person):
        return False
    grounds = [
        standings[f.uid] for f in veto.voice.round.findings if f.blocks and f.uid in standings
    ]
    own = [it for it in grounds if case.people.id_of(veto.person) in it.raised_by]
    if not own:
        return bool(grounds) and not any(it.finding.blocks for it in grounds)
    lifted_later = (it.lifted_by and it.lifted_by.head != veto.head for it in own)
    return veto.head != case.head and all(lifted_later)
