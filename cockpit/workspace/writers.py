"""Who wrote a round or a finding, also where a plain note does not say."""

from dataclasses import replace

from cockpit.review.model.finding import Finding
from cockpit.review.model.identity import same_person
from cockpit.review.model.round import Round
from cockpit.review.model.row import Row
from cockpit.review.rounds.authorship import owner_of_remark
from cockpit.workspace.clones import Clone
from cockpit.workspace.round_reader import RoundReader


def writers_of(clone: Clone, round: Round) -> tuple[str, ...]:
    """A plain note names no reviewer, so the notes' history is asked."""
    if round.reviewers:
        return round.reviewers
    reader = RoundReader(clone)
    writes = (notes.writes_of([round.commit]) for notes in (reader.mine, reader.theirs))
    return tuple(dict.fromkeys(writer for found in writes for _, writer in found[:1]))


def is_my_round(clone: Clone, round: Round) -> bool:
    return any(same_person(writer, clone.repo.user) for writer in writers_of(clone, round))


def owner_of(clone: Clone, row: Row, finding: Finding) -> str:
    """Who made it a finding or a remark."""
    if finding.is_remark:
        return owner_of_remark(row, finding, clone.repo.user)
    first = (round for round in row.rounds if any(f.uid == finding.uid for f in round.findings))
    round = None if finding.by else next(first, None)
    return next(iter(writers_of(clone, round)), "") if round else finding.by


def with_writers(clone: Clone, row: Row) -> Row:
    """Name the writer of a plain note that my round is about to join, so that it stays theirs."""

    def named(round: Round) -> Round:
        writers = writers_of(clone, round)
        findings = tuple(replace(f, by=f.by or next(iter(writers), "")) for f in round.findings)
        return replace(round, reviewers=writers, findings=findings)

    plain = [r for r in row.rounds if r.commit == row.read_head and not r.reviewers]
    return replace(row, rounds=tuple(named(r) if r in plain else r for r in row.rounds))
