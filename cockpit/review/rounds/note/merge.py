"""Merging two writers' notes so that no note and no finding is lost."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from cockpit.review.model.finding import Finding, digest, in_id_order
from cockpit.review.model.merging import (
    both_texts,
    merge_extras,
    merge_finding,
    settle_ids,
    three_way,
    with_ids,
)
from cockpit.review.model.round import NO_PREVIOUS, Round, Verdict, earned_verdict, fold
from cockpit.review.rounds.authorship import insisting, with_insisting
from cockpit.review.rounds.chain import split_by_branch_reuse, with_uids
from cockpit.review.rounds.note.reader import MAX_NOTE_BYTES, read_note
from cockpit.review.rounds.note.writer import write_note
from cockpit.review.rounds.remarks import with_distinct_remark_ids

T = TypeVar("T")
NoteMap = Mapping[str, bytes]
"""Notes by the commit that they are on."""


@dataclass
class Merged:
    notes: dict[str, bytes]
    parked: dict[str, bytes] = field(default_factory=dict)
    """My notes that could not be merged with the remote's on the same commit."""
    joined: list[str] = field(default_factory=list)
    """The commits where two notes became one."""
    renumbered: list[tuple[str, Finding]] = field(default_factory=list)
    """The findings that took a new id, each with its branch."""


def joins(note: bytes) -> tuple[str, str]:
    """The header by which a round says that it was added to this note before any sync."""
    return "joins", digest(note)


def merge_notes(base: NoteMap, mine: NoteMap, theirs: NoteMap) -> Merged:
    """Different commits merge as a union, and two notes on one commit as one valid note."""
    merged = Merged({**mine, **theirs})
    old, ours, yours = (_rounds(notes) for notes in (base, mine, theirs))
    rounds = ours | yours
    for commit in sorted(mine.keys() & theirs.keys()):
        one, other = ours.get(commit), yours.get(commit)
        if mine[commit] in (theirs[commit], base.get(commit)):
            rounds.pop(commit, None)
            rounds |= {commit: other} if other else {}
        elif theirs[commit] == base.get(commit) or (one and joins(theirs[commit]) in one.extras):
            merged.notes[commit] = mine[commit]
            rounds.pop(commit, None)
            rounds |= {commit: one} if one else {}
        elif one and other and same_request(one, other) and _fit(mine[commit], theirs[commit]):
            before = [r for r in old.values() if same_request(r, one) and r.number < one.number]
            rounds[commit] = merge_rounds(old.get(commit), one, other, _last_life(before, one))
            merged.joined.append(commit)
        else:
            merged.parked[commit] = mine[commit]
            rounds.pop(commit, None)
            rounds |= {commit: other} if other else {}
    pushed = {(f.uid, f.id) for round in yours.values() for f in round.findings}
    for chain in chains(rounds.values()):
        every = [f for round in chain for f in round.findings]
        ids = settle_ids(every, pushed)
        changed = dict.fromkeys(f.uid for f in every if f.id != ids[f.uid].id)
        merged.renumbered += [(chain[-1].branch, ids[uid]) for uid in changed]
        for round in chain:
            findings = with_ids(round.findings, ids)
            if findings != round.findings or round.commit in merged.joined:
                merged.notes[round.commit] = write_note(
                    replace(round, findings=in_id_order(findings))
                )
    return merged


def _fit(one: bytes, other: bytes) -> bool:
    return len(one) + len(other) <= MAX_NOTE_BYTES


def _last_life(rounds: list[Round], of: Round) -> dict[str, Finding]:
    lives = split_by_branch_reuse(rounds) if of.previous != NO_PREVIOUS else []
    return {finding.uid: finding for finding in fold(lives[-1])} if lives else {}


def _rounds(notes: NoteMap) -> dict[str, Round]:
    read = (read_note(commit, data) for commit, data in notes.items())
    rounds = [round for round in read if isinstance(round, Round)]
    return {round.commit: round for chain in chains(rounds) for round in with_uids(chain)}


def chains(rounds: Iterable[Round]) -> list[list[Round]]:
    """Sort rounds by the request that they belong to."""
    rounds = sorted(rounds, key=lambda round: round.number)
    numbers = {round.branch: round.pr for round in rounds if round.pr is not None}
    groups = defaultdict(list)
    for round in rounds:
        groups[round.pr or numbers.get(round.branch) or round.branch].append(round)
    return [life for group in groups.values() for life in split_by_branch_reuse(group)]


def same_request(one: Round, other: Round) -> bool:
    if one.pr is not None and other.pr is not None:
        return one.pr == other.pr
    # These are on one commit, where a fork's bare branch name is enough.
    return one.branch.rpartition(":")[2] == other.branch.rpartition(":")[2] or any(
        a.branch == f"pull/{b.pr}" for a, b in ((one, other), (other, one))
    )


def merge_rounds(
    base: Round | None, one: Round, other: Round, earlier: Mapping[str, Finding]
) -> Round:
    """One round from two. `earlier` is how the findings stood in the round before."""

    def pick(read: Callable[[Round], T], conflict: Callable[[T, T], T]) -> T:
        return three_way(read(base) if base else object(), read(one), read(other), conflict)

    before = {**earlier, **{finding.uid: finding for finding in (base.findings if base else ())}}
    findings = {finding.uid: finding for finding in one.findings}
    for finding in other.findings:
        rival = findings.get(finding.uid)
        if rival and one.by_agent != other.by_agent:
            # The round will count as the person's, so it must not hold the agent's rulings.
            finding = finding if one.by_agent else rival
        elif rival:
            finding = merge_finding(before.get(finding.uid), rival, finding)
        findings[finding.uid] = finding
    verdict, strict = _verdict(base, one, other, earned_verdict(findings.values()))
    number, previous = pick(lambda r: (r.number, r.previous), lambda a, b: max(a, b))
    merged = Round(
        commit=one.commit,
        branch=pick(lambda r: r.branch, lambda *names: max(names, key=_how_telling)),
        number=number,
        verdict=verdict,
        previous=previous,
        findings=in_id_order(findings.values()),
        remarks=_all_remarks(one, other),
        summary=pick(lambda r: r.summary, both_texts),
        reviewers=tuple(sorted({*one.reviewers, *other.reviewers})),
        date=max(one.date, other.date),
        pr=one.pr or other.pr,
        base=max(one.base, other.base),
        extras=tuple(
            (key, value)
            for key, value in merge_extras(base.extras if base else (), one.extras, other.extras)
            if key != "agent" or (one.by_agent and other.by_agent)
        ),
        faults=tuple(dict.fromkeys((*one.faults, *other.faults))),
    )
    return with_insisting(merged, strict)


def _verdict(
    base: Round | None, one: Round, other: Round, earned: Verdict
) -> tuple[Verdict, set[str]]:
    """The stricter wins a conflict, and each reviewer's insisting stands until they lift it."""
    was, ours, theirs = (set(insisting(round)) for round in (base, one, other))
    strict = (ours & theirs) | ((ours | theirs) - was)
    if was or strict or earned is Verdict.REQUEST_CHANGES:
        return earned, strict
    verdict = three_way(
        base and base.verdict, one.verdict, other.verdict, lambda *_: Verdict.REQUEST_CHANGES
    )
    if verdict is Verdict.APPROVE:
        return verdict, strict
    return verdict, {
        who for side in (one, other) if side.verdict is verdict for who in side.reviewers
    }


def _how_telling(branch: str) -> tuple[bool, bool, str]:
    return not branch.startswith("pull/"), ":" in branch, branch


def _all_remarks(one: Round, other: Round) -> tuple[Finding, ...]:
    def said(remark: Finding) -> object:
        return remark.anchor, remark.title, remark.body

    theirs = set(map(said, other.remarks))
    mine = (remark for remark in one.remarks if said(remark) not in theirs)
    return in_id_order(with_distinct_remark_ids((*other.remarks, *mine)))
