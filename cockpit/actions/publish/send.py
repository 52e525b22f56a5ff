"""Sending a round, or the draft, to the forge as one review."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from cockpit.actions.code.read import Code, Span
from cockpit.actions.proposals.comments import read_conversation
from cockpit.actions.rounds import record
from cockpit.errors import CockpitError
from cockpit.forges.protocol import ForgeError, Refused
from cockpit.review.inbox.status import after_send
from cockpit.review.model.conversation import Conversation, PendingReview
from cockpit.review.model.diff import FileDiff
from cockpit.review.model.finding import Finding
from cockpit.review.model.request import Stance
from cockpit.review.model.round import Round, Verdict, earned_verdict, settle_verdict
from cockpit.review.model.row import Row, Sent
from cockpit.review.publish import compose
from cockpit.review.publish.compose import Review
from cockpit.review.rounds.authorship import my_side, own_verdict
from cockpit.review.rounds.remarks import remark_uid, told_apart
from cockpit.store.locks import locked
from cockpit.text import count, short
from cockpit.workspace import observations
from cockpit.workspace.forge_access import forge_of
from cockpit.workspace.workspace import Workspace
from cockpit.workspace.writers import is_my_round


@dataclass(frozen=True)
class Letter:
    """All that goes into a review, read once, so that the preview is exactly what is posted."""

    row: Row
    round: Round
    stance: Stance
    conversation: Conversation
    files: tuple[FileDiff, ...]
    me: str
    notices: tuple[str, ...]
    picked: frozenset[str] = frozenset()

    @property
    def review(self) -> Review:
        review = self._composed(self.pending)
        return replace(review, notices=(*self.notices, *review.notices))

    @property
    def pending(self) -> PendingReview | None:
        """One that has to be published first. A start on this very review is just carried on."""
        pending = self.conversation.pending
        return None if pending and compose.is_begun(self._composed(None), pending) else pending

    def _composed(self, pending: PendingReview | None) -> Review:
        # Comments that are added later name no commit, so their lines are sure only at the head.
        moved = self.round.commit != self.row.request.head
        return compose.compose(
            self.round,
            self.stance,
            replace(self.conversation, pending=pending),
            self.files,
            me=self.me,
            own_request=self.row.request.mine,
            picked=self.picked,
            most_inline=self.conversation.inline_at_once if moved else None,
        )

    @property
    def teammates_findings(self) -> list[Finding]:
        posted = compose.posted(self.conversation)
        unsent = (f for f in self.round.findings if f.is_open and f.uid not in posted)
        return [f for f in unsent if not compose.is_mine(f, self.round, self.me)]

    def with_stance(self, stance: Stance) -> "Letter":
        if stance is Stance.APPROVE:
            settle_verdict(self.round.findings, Verdict.APPROVE)
        return replace(self, stance=stance)


def prepare(
    workspace: Workspace,
    code: Code,
    stance: Stance | None = None,
    picked: Collection[str] = (),
    *,
    refresh: bool = False,
) -> Letter:
    """This head's round, or else the draft. `refresh` first asks whether the head has moved."""
    row = workspace.rows.get(code.row.key)
    if refresh:
        row = observations.refresh(workspace, row).row
    conversation = read_conversation(workspace, row)
    notices = []
    round = row.round_on(row.read_head) or (
        row.last_round if row.unsent and not row.draft else None
    )
    if round and is_my_round(code.clone, round):
        me = code.clone.repo.user
        round = my_side(row, replace(round, reviewers=round.reviewers or (me,)), me)
        wanted = Stance(round.verdict)
        if row.draft:
            notices.append(
                f"This is round {round.number}. What I drafted since goes out once recorded."
            )
    elif row.draft or stance or picked:
        round, wanted = _draft_as_round(code, row)
    else:
        raise CockpitError(
            f"There is nothing to send for {row.request.id}.", "Record a round, or add a finding."
        )
    if round.commit != row.request.head:
        notices.insert(
            0,
            f"The head has moved to {short(row.request.head)}. "
            f"The review is pinned to {short(round.commit)}, which I read.",
        )
    base = code.base_of(round.commit, round.base)
    files = tuple(code.patches(Span(base, round.commit, ""))) if base else ()
    ids = frozenset(id.upper() for id in picked)
    if unknown := ids - {finding.id for finding in round.findings}:
        raise CockpitError(
            f"There is no finding {min(unknown)} to pick.", "`cockpit show` lists them."
        )
    letter = Letter(
        row, round, wanted, conversation, files, code.clone.repo.user, tuple(notices), ids
    )
    return letter.with_stance(stance) if stance else letter


def _draft_as_round(code: Code, row: Row) -> tuple[Round, Stance]:
    """A draft approves only when I have said so."""
    round = record.plan(code, row).round(row)
    own = {remark_uid(remark) for remark in row.draft.findings}
    remarks = told_apart([remark for remark in round.remarks if remark.uid in own])
    verdict = own_verdict(round, code.clone.repo.user)
    round = replace(round, verdict=verdict, summary=row.draft.summary, remarks=remarks)
    blocked = earned_verdict(round.findings) is Verdict.REQUEST_CHANGES
    return round, Stance(round.verdict) if blocked or row.draft.verdict else Stance.COMMENT


def send(workspace: Workspace, letter: Letter, *, submit_pending: bool = False) -> str:
    """Post the review at most once, and say what happened. A failure changes nothing here."""
    row, review = letter.row, letter.review
    with locked(workspace.home, f"send-{row.key}"):
        # The preview may be minutes old, and an earlier try may have arrived after all.
        conversation = read_conversation(workspace, row)
        outcome = f"{row.request.id} has this review already, so nothing was posted."
        if not compose.has_arrived(review, conversation):
            if set(review.uids) & compose.posted(conversation).keys():
                raise CockpitError(
                    "Part of this has been posted meanwhile.", "Send again, for the rest."
                )
            if compose.is_begun(review, conversation.pending):
                review = replace(review, begun=conversation.pending)
            else:
                _clear_pending(workspace, row, conversation.pending, submit_pending)
            review, outcome = _post(workspace, letter, review)
        sent, base = (
            Sent(review.commit, review.stance, review.marker, review.uids),
            letter.round.base,
        )
        workspace.rows.update(row.key, lambda stored: after_send(stored, sent, base, time.time()))
    with suppress(CockpitError):
        read_conversation(workspace, row)
    return outcome


def _clear_pending(
    workspace: Workspace, row: Row, pending: PendingReview | None, submit: bool
) -> None:
    if pending and not submit:
        raise CockpitError(
            f"I have a pending review on the forge, with {count(len(pending.comments), 'comment')}.",
            f"Publish it first with --submit-pending, or discard it at {row.request.url}",
        )
    if pending:
        with forge_of(workspace, row.request) as forge:
            forge.submit_pending(row.request, pending)


def _post(workspace: Workspace, letter: Letter, review: Review) -> tuple[Review, str]:
    row = letter.row
    try:
        with forge_of(workspace, row.request) as forge:
            forge.post_review(row.request, review)
    except Refused as refusal:
        if not review.inline:
            raise Refused(refusal.cause, "Nothing was posted, and the draft is kept.") from None
        # The forge's diff can differ from git's, and one anchor must never fail the review.
        pending = letter.pending
        in_body = replace(
            letter, files=(), conversation=replace(letter.conversation, pending=pending)
        )
        smaller, outcome = _post(workspace, letter, in_body.review)
        told = [outcome, "The forge would not place the findings inline, so they are in its body."]
        told += (notice for notice in smaller.notices if notice not in review.notices)
        return smaller, " ".join(told)
    except ForgeError as error:
        conversation = Conversation()
        with suppress(CockpitError):
            conversation = read_conversation(workspace, row)
        begun = conversation.pending
        # Only while each try gets further, so that this ends.
        if begun != review.begun and compose.is_begun(review, begun):
            return _post(workspace, letter, replace(review, begun=begun))
        if not compose.has_arrived(review, conversation):
            raise ForgeError(
                str(error), "The draft is kept. Sending again never posts twice."
            ) from None
    return (
        review,
        f"Sent to {row.request.id}: {review.stance}, {count(len(review.uids), 'finding')}.",
    )
