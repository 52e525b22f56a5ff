"""Adding my vote to a round that is about to be written, signed where the policy asks for that."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from cockpit.errors import CockpitError
from cockpit.git import signing
from cockpit.git.interdiff import change_id
from cockpit.review.model.identity import address_of
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row
from cockpit.review.model.vote import Verdict, Vote
from cockpit.review.rounds.authorship import own_verdict
from cockpit.review.rounds.note.reader import read_note
from cockpit.review.rounds.note.votes import signed_text
from cockpit.review.rounds.voting import decisions_in, with_vote
from cockpit.workspace.checklists import known_rules
from cockpit.workspace.clones import Clone
from cockpit.workspace.fetch import fetch_commit, home_remote
from cockpit.workspace.round_reader import RoundReader
from cockpit.workspace.targets import Targets
from cockpit.workspace.workspace import Workspace


def needs_signature(workspace: Workspace, clone: Clone, row: Row) -> bool:
    """Whether the request's policy names signers. One that cannot be read costs no round."""
    if row.request.work:
        return False
    with suppress(CockpitError):
        if row.request.hosted:
            fetch_commit(clone, home_remote(clone, row.request), row.request.target_tip)
        policy = known_rules(workspace, Targets(clone), row.request).policy
        return bool(policy and policy.signers)
    return False


def with_my_vote(
    clone: Clone, reader: RoundReader, row: Row, round: Round, sign: Callable[[bytes], str] | None
) -> Round:
    """The round with my verdict, and with what the row's draft decides."""
    me, verdict = clone.repo.user, own_verdict(round, clone.repo.user)
    earlier = [vote for vote in round.votes if address_of(vote.by) == address_of(me)]
    pushed = read_note(round.commit, reader.theirs.read(round.commit) or b"")
    # What the remote has is in the history, where someone else may have put it in my name.
    unpushed = [v for v in earlier if not (isinstance(pushed, Round) and v in pushed.votes)]
    may_carry = verdict is Verdict.APPROVE and round.base
    vote = Vote(
        by=me,
        verdict=verdict,
        head=round.commit,
        at=float(f"{time.time():.3f}"),
        base=round.base,
        change=change_id(clone.repo, round.base, round.commit) if may_carry else "",
        agent=round.by_agent,
        decisions=decisions_in(row, (v for v in unpushed if v.agent == round.by_agent)),
    )
    return with_vote(round, replace(vote, signature=sign(signed_text(vote))) if sign else vote)


def signature_notices(workspace: Workspace, clone: Clone, row: Row, round: Round) -> Iterator[str]:
    """Says so if the policy will not take the signature on my vote, which is the round's last."""
    with suppress(CockpitError):
        signers, vote = known_rules(workspace, Targets(clone), row.request).signers, round.votes[-1]
        claim = signing.Signed(address_of(vote.by), signed_text(vote), vote.signature)
        if signers and (problem := signing.verify(signers.text, [claim])[0].problem):
            yield f"The gate will not count this round's signature: {problem}."


def signer(clone: Clone, *, prompt: bool) -> Callable[[bytes], str]:
    def sign(text: bytes) -> str:
        try:
            return signing.sign(clone.repo, text, prompt=prompt)
        except signing.NoSigningKey as error:
            cause = f"The policy asks for signed reviews, so the draft is kept. {error.cause}"
            raise signing.NoSigningKey(cause, error.remedy) from None

    return sign
