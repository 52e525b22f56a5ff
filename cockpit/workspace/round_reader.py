"""A clone's notes as rounds: mine and the remote's, read together without changing either."""

import time
from dataclasses import replace
from functools import cached_property, partial

from cockpit.git.landed import Change, Measure, landed, measure_each
from cockpit.git.notes import remote as note_remote
from cockpit.git.notes.index import NoteIndex
from cockpit.git.notes.tree import NOTES_REF, PRIVATE_NOTES_REF, Notes
from cockpit.git.run import GitError
from cockpit.review.inbox.status import after_answers
from cockpit.review.model.finding import digest
from cockpit.review.model.request import Request, State
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row
from cockpit.review.rounds.belonging import belongs, branch_names, has_its_number, latest_chain
from cockpit.review.rounds.chain import with_distinct_ids, with_uids
from cockpit.review.rounds.note.labels import labels_for
from cockpit.review.rounds.note.merge import merge_notes
from cockpit.review.rounds.note.reader import Unreadable, read_note
from cockpit.review.rounds.recording import with_rounds
from cockpit.text import short
from cockpit.workspace.clones import Clone
from cockpit.workspace.offers import Offers

UNREAD_NOTES = "the notes: "
"""How a row's fault begins when git could not read its notes at all."""


class RoundReader:
    """The notes at one moment. Hold the notes lock from making one until its rows are saved."""

    def __init__(self, clone: Clone, ref: str = NOTES_REF) -> None:
        self._clone, self._repo, self.ref = clone, clone.repo, ref
        remote = clone.notes_remote if ref == NOTES_REF else None
        tracking = [note_remote.tracking_ref(remote)] if remote else []
        tips = clone.repo.refs(ref, PRIVATE_NOTES_REF, *tracking)
        self.mine = Notes(clone.repo, tips.get(ref))
        self.theirs = Notes(clone.repo, tips.get(tracking[0]) if tracking else None)
        self.private = Notes(clone.repo, tips.get(PRIVATE_NOTES_REF))

    def of(self, request: Request) -> "RoundReader":
        """The reader of the notes that hold a request's rounds. Those of work are private."""
        return self._of_work if request.work and self.ref == NOTES_REF else self

    @cached_property
    def _of_work(self) -> "RoundReader":
        return RoundReader(self._clone, PRIVATE_NOTES_REF)

    @cached_property
    def _offers(self) -> Offers:
        return Offers(self.private)

    @property
    def stamp(self) -> str:
        return f"{self.mine.tip} {self.theirs.tip} {self.private.tip or ''}".rstrip()

    @cached_property
    def _common(self) -> Notes:
        return note_remote.common_notes(self.mine, self.theirs)

    @cached_property
    def unpushed(self) -> dict[str, str]:
        return note_remote.unpushed(self.mine, self.theirs)

    @cached_property
    def _indexes(self) -> tuple[NoteIndex, NoteIndex | None]:
        has_news = self.theirs.tip != self._common.tip
        return NoteIndex(self.mine, cache=self.ref == NOTES_REF), NoteIndex(
            self.theirs
        ) if has_news else None

    def unmerged(self, commit: str) -> bytes | None:
        """The remote's note on a commit, if my notes have not taken it in yet."""
        news = self.theirs.blob_id(commit) != self._common.blob_id(commit)
        return self.theirs.read(commit) if news else None

    def joined_by(self, row: Row) -> tuple[str, ...]:
        """The `joins` of the row's next round: the unmerged note that it is added to, if any."""
        theirs = self.unmerged(row.read_head) if row.round_on(row.read_head) else None
        return (digest(theirs),) if theirs else ()

    def notes_about(self, request: Request) -> dict[str, bytes]:
        """The notes that may be a request's, by commit, as they would be after a sync."""
        labels = labels_for(request.number, branch_names(request))
        mine, theirs = self._indexes
        notes = mine.about(labels)
        if theirs is None:
            return notes
        remote = theirs.about(labels)
        base = {c: data for c in notes | remote if (data := self._common.read(c)) is not None}
        return merge_notes(base, notes, remote).notes

    def fill(self, row: Row) -> Row:
        """The row with its request's rounds as the notes now have them.

        Where git cannot read them, it keeps the rounds that it has, and says why.
        """
        try:
            before, row = row, self.of(row.request)._filled(row)
            offered = self._offers.to(row) if self.private.tip else None
            return after_answers(before, replace(row, offered=offered), time.time())
        except GitError as error:
            return replace(row, note_faults=(f"{UNREAD_NOTES}{error}",))

    def _filled(self, row: Row) -> Row:
        request = row.request
        for index in filter(None, self._indexes):
            for commit in (request.head, *(round.commit for round in row.rounds)):
                if commit in index.unreadable:
                    raise index.unreadable[commit]
        read = [read_note(commit, data) for commit, data in self.notes_about(request).items()]
        rounds = [round for round in read if isinstance(round, Round)]
        own = [r for r in rounds if belongs(r, request, partial(self._repo.contains, request.head))]
        namesakes = [round for round in rounds if round.branch == request.branch]
        latest = latest_chain(round for round in own if round.number >= row.first_number)
        chain = [round for round in latest if not self._is_old(round, row)]
        if chain and not row.rounds and self._was_squashed(chain[-1], request):
            row, chain = replace(row, first_number=chain[-1].number + 1), []
        chain = [replace(r, pushed=r.commit not in self.unpushed) for r in with_uids(chain)]
        broken = [u for u in read if isinstance(u, Unreadable) and u.branch == request.branch]
        noted: list[Round | Unreadable] = [*chain, *broken]
        return replace(
            with_rounds(row, with_distinct_ids(chain)),
            last_number=max((round.number for round in (*own, *namesakes)), default=0),
            note_faults=tuple(
                f"the note on {short(n.commit)}, {f}" for n in noted for f in n.faults
            ),
            clone=self._clone.path if not all(round.pushed for round in chain) else "",
        )

    def _is_old(self, round: Round, row: Row) -> bool:
        """Whether a round judged earlier work under this branch name, which is merged by now."""
        request = row.request
        proven = has_its_number(round, request)
        if proven or request.state is not State.OPEN or round.commit == request.head:
            return False
        return self._repo.contains(request.base or request.target_tip, round.commit)

    def _was_squashed(self, round: Round, request: Request) -> bool:
        repo = self._repo
        proven = has_its_number(round, request)
        if proven or request.state is not State.OPEN or repo.contains(request.head, round.commit):
            return False
        base = repo.objects.merge_base(round.commit, request.target_tip)
        if base is None:
            return False
        change = Change(base, round.commit)
        measured = measure_each(repo, [change])[change]
        patches = {change: measured.patch} if isinstance(measured, Measure) else {}
        return bool(landed(repo, request.target_tip, patches))
