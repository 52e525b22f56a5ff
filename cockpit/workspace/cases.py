"""Gathering a request's case from git: its notes' history, authors, owners and signatures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from cockpit.git import diffs, interdiff, signing
from cockpit.git.authors import aliases_in, authors_of
from cockpit.git.notes.history import NoteHistory
from cockpit.git.repo import NoIdentity
from cockpit.git.run import GitError
from cockpit.review.gate.browser import BrowserReviews
from cockpit.review.gate.case import Case
from cockpit.review.gate.past import since_branch_reuse
from cockpit.review.gate.people import People
from cockpit.review.gate.policy import Policy
from cockpit.review.gate.signers import Signers
from cockpit.review.gate.voices import Proof, Write
from cockpit.review.model.identity import address_of
from cockpit.review.model.request import State
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row
from cockpit.review.model.vote import Vote
from cockpit.review.rounds.belonging import belongs, branch_names, has_its_number
from cockpit.review.rounds.note.labels import labels_for
from cockpit.review.rounds.note.reader import read_note
from cockpit.review.rounds.note.votes import signed_text
from cockpit.store.records import rounds_text
from cockpit.workspace.clones import Clone
from cockpit.workspace.fetch import fetch_commit, home_remote
from cockpit.workspace.note_writes import writes_of
from cockpit.workspace.round_reader import RoundReader
from cockpit.workspace.rules import Rules


class CaseReader:
    """Reads one request's case. Its head and `target_tip` must be in the clone."""

    def __init__(self, clone: Clone, row: Row, target_tip: str, rules: Rules) -> None:
        self._clone, self._repo, self._row, self._request = clone, clone.repo, row, row.request
        self._tip, self._rules = target_tip, rules
        self._notes = RoundReader(clone).of(row.request)
        self._read_note = cache(read_note)  # each note is among the history's versions too

    @cached_property
    def me(self) -> str:
        with suppress(NoIdentity):
            return self._repo.user
        return ""

    @cached_property
    def base(self) -> str:
        head, known = self._request.head, self._request.base
        if not self._request.is_branch:
            return known
        base = diffs.find_base(self._repo, head, self._tip)
        if not self._repo.contains(self._tip, head):
            return base
        # A fast-forward leaves no trace of where the request began, and its authors are still so.
        is_known = known and known != head and self._repo.contains(base, known)
        return (
            known
            if is_known
            else base
            if base != head
            else self._repo.commit_of(f"{head}^") or head
        )

    @property
    def grounds(self) -> object:
        """Changes whenever `read` could give another case. Commits fix the files that it reads."""
        it, notes = self._request, self._notes
        request = it.head, it.base, it.branch, it.number, it.state, it.author, it.mine, it.hosted
        clone = self._clone.path, self.me, sorted(self._repo.shallow_edge)
        # The row was read before these notes were, and they may have changed in between.
        rounds = rounds_text(self._row.rounds), self._row.first_number
        return clone, request, self._rules.tip, self._tip, notes.stamp, rounds

    def read(self, browser: BrowserReviews | None = None, *, human: bool = False) -> Case:
        """The case. `human` leaves agents out, whatever the policy says of them."""
        policy, signers = self._rules.policy or Policy(), self._rules.signers
        writes, notes = self._writes(), self._current_notes()
        authors = self._authors_at(self._request.head)
        people = self._people(authors, policy, browser, writes)
        writes = since_branch_reuse(writes, notes, people, self._row.first_number)
        case = Case(
            head=self._request.head,
            rounds=self._row.rounds,
            writes=writes,
            people=people,
            policy=replace(policy, agents=policy.agents and not human),
            notes=notes,
            owned=self._owned() if policy.owners else {},
            browser=browser,
            candidates=[name for name in policy.people if people.is_one_person(name)],
            is_rebase_of=cache(self._is_rebase_of),
            was_author=lambda person, head: self._was_author(people, person, head),
        )
        return _with_proofs(case, signers) if signers else case

    def _writes(self) -> Sequence[Write]:
        request = self._request
        history = NoteHistory(self._notes.mine, self._notes.theirs)
        versions = history.about(labels_for(request.number, branch_names(request)))
        writes = writes_of(self._repo, request, versions, self._read_note)

        @cache
        def has_landed(commit: str) -> bool:
            is_open = request.state is State.OPEN
            return is_open and commit != request.head and self._repo.contains(self._tip, commit)

        return [
            w for w in writes if has_its_number(w.round, request) or not has_landed(w.round.commit)
        ]

    def _current_notes(self) -> dict[str, Round]:
        read = (self._read_note(*it) for it in self._notes.notes_about(self._request).items())
        rounds = (round for round in read if isinstance(round, Round))
        return {r.commit: r for r in rounds if belongs(r, self._request, lambda _: True)}

    def _authors_at(self, head: str) -> set[str]:
        is_merged = self._repo.contains(self._tip, head)
        return authors_of(self._repo, head, self.base if is_merged else self._tip)

    def _opener(self) -> list[str]:
        """The handles of the request's author on the forge."""
        request = self._request
        if not (request.hosted and request.author):
            return []
        return [f"@{request.author}", *([self.me] if request.mine and self.me else [])]

    def _people(
        self,
        authors: set[str],
        policy: Policy,
        browser: BrowserReviews | None,
        writes: Iterable[Write],
    ) -> People:
        aliases: list[tuple[str, str]] = []
        if mailmap := self._rules.mailmap:
            votes = (vote.by for write in writes for vote in write.round.votes)
            writers = (name for write in writes for name in (write.writer, *write.round.reviewers))
            listed = (member for members in policy.people.values() for member in members)
            aliases += aliases_in(mailmap, {*authors, *votes, *writers, *listed, self.me})
        logins: list[str] = []
        if browser:
            aliases += ((f"@{login}", a) for login, them in browser.addresses.items() for a in them)
            logins += (f"@{login}" for login in browser.authors)
        return People([*authors, *logins, *self._opener()], policy.people, aliases)

    def _was_author(self, people: People, person: str, head: str) -> bool:
        if head == self._request.head or people.id_of(person) in map(people.id_of, self._opener()):
            return True
        authors = self._authors_at(head) if self._has(head) else ()
        return people.id_of(person) in map(people.id_of, authors)

    def _has(self, commit: str) -> bool:
        return fetch_commit(self._clone, home_remote(self._clone, self._request), commit)

    def _owned(self) -> dict[tuple[str, ...], list[str]]:
        owners, owned = self._rules.owners, defaultdict(list)
        # Without rename detection, both paths of a rename are listed.
        for path in sorted(diffs.touched_paths(self._repo, [(self.base, self._request.head)])[0]):
            if named := owners.of(path):
                owned[named].append(path)
        return owned

    def _is_rebase_of(self, old_head: str, old_base: str, change: str) -> bool:
        repo, head = self._repo, self._request.head
        with suppress(GitError):
            if not self._has(old_head):
                return bool(change) and change == interdiff.change_id(repo, self.base, head)
            # What was read began at `old_base`, which for a stacked request may be rewritten.
            if not (old_base and repo.has(old_base) and repo.contains(old_head, old_base)):
                old_base = repo.objects.merge_base(old_head, self._tip) or ""
            if old_base:
                return interdiff.is_pure_rebase(repo, old_base, old_head, self.base, head)
        return False


def _with_proofs(case: Case, signers: Signers) -> Case:
    people = case.people
    votes: list[Vote] = list({v: None for w in case.writes for v in w.round.votes if v.signature})
    claims = [signing.Signed(address_of(v.by), signed_text(v), v.signature) for v in votes]
    checked = signing.verify(signers.text, claims)
    proofs = {vote: Proof(it.key, it.problem) for vote, it in zip(votes, checked, strict=True)}
    listed = (
        key for it in filter(people.is_author, signers.addresses) for key in signers.keys_of(it)
    )
    used = (proof.key for vote, proof in proofs.items() if people.is_author(vote.by))
    candidates = [*case.candidates, *sorted(signers.addresses)]
    return replace(
        case,
        proofs=proofs,
        authors_keys={*listed, *used},
        candidates=candidates,
        signers=signers.addresses,
    )
