"""The lines of the checklist: each requirement, who meets it, and who could."""

from collections.abc import Iterable, Iterator, Sequence

from cockpit.review.gate.case import Case
from cockpit.review.gate.people import is_login
from cockpit.review.gate.stances import Opinion
from cockpit.review.model.checklist import Requirement
from cockpit.review.model.finding import Finding
from cockpit.text import count, first_few, short

APPROVALS, OWNERS, FINDINGS, VETOES = "approvals", "owners: ", "findings", "changes requested"


def approvals_met(case: Case, approvals: Sequence[Opinion]) -> Requirement:
    people, wanted = case.people, case.policy.approvals
    distinct, doubles = _distinct(case, approvals)
    text = f"{len(distinct)} of {wanted}" if wanted else "none needed"
    text += f", by {_named(case, distinct)}" if distinct else ""
    if len(distinct) >= wanted:
        return Requirement(APPROVALS, True, text, _handles(distinct))
    taken = {people.id_of(approval.person) for approval in approvals}
    free = (name for name in case.candidates if not people.is_author(name))
    needs = tuple({people.id_of(n): n for n in free if people.id_of(n) not in taken}.values())
    text += f"; needs {_any_of(needs) if needs else 'a reviewer who is not an author'}"
    return Requirement(APPROVALS, False, "; ".join([text, *doubles]), _handles(distinct), needs)


def _distinct(case: Case, approvals: Sequence[Opinion]) -> tuple[list[Opinion], list[str]]:
    """One approval for each person and each key, and why any other is not counted again."""
    people, doubles = case.people, []
    by_person: dict[str, Opinion] = {}
    keys: dict[str, str] = {}
    for approval in sorted(approvals, key=lambda approval: approval.voice is None):
        person, key = people.id_of(approval.person), approval.voice and approval.voice.key
        if key and people.id_of(first := keys.setdefault(key, approval.handle)) != person:
            doubles.append(f"{approval.handle} signed with the same key as {first}")
        else:
            by_person.setdefault(person, approval)
    # Where nothing says whose address is whose login, the two may be one person.
    unplaced = [it for person, it in by_person.items() if not is_login(person)]
    for person, approval in list(by_person.items()):
        review, has_address = approval.review, len(people.handles_of(person)) > 1
        is_unsure = review and person not in case.policy.people and (review.sent or not has_address)
        if is_unsure and unplaced:
            del by_person[person]
            twin = unplaced.pop().handle
            doubles.append(f"{approval.person} may be {twin}, until [people] tells them apart")
    return list(by_person.values()), doubles


def owners_met(case: Case, approvals: Sequence[Opinion]) -> Iterator[Requirement]:
    people = case.people
    approvers: dict[str, Opinion] = {people.id_of(a.person): a for a in reversed(approvals)}
    if case.policy.owners and not case.owned:
        yield Requirement("owners", True, "no CODEOWNERS file gives these files an owner")
    for owners, paths in case.owned.items():
        members = {member for owner in owners for member in people.members(owner)}
        name, where = OWNERS + " ".join(owners), _paths(paths)
        if by := [approvers[member] for member in sorted(members & approvers.keys())]:
            yield Requirement(name, True, f"{where}, by {_named(case, by)}", _handles(by))
        elif able := sorted(member for member in members if not people.is_author(member)):
            unknown = not case.browser and all(
                people.handles_of(it) == {it} and is_login(it) for it in able
            )
            text = f"{where}; needs {_any_of(able)}" + ", whose address [people] lacks" * unknown
            yield Requirement(name, False, text, (), tuple(able))
        else:
            why = "all are authors" if members else "[people] lists nobody for them"
            yield Requirement(name, False, f"{where}; nobody can approve, as {why}", (), owners)


def findings_met(blocking: Sequence[Finding]) -> Requirement:
    ids = tuple(finding.id for finding in blocking)
    text = f"{first_few(ids)} still {'blocks' if len(ids) == 1 else 'block'}"
    return Requirement(FINDINGS, not ids, text if ids else "no blocker or major is open", (), ids)


def vetoes_met(vetoes: Sequence[Opinion]) -> Iterator[Requirement]:
    if vetoes:
        doubts = (f" (though {veto.doubt})" if veto.doubt else "" for veto in vetoes)
        who = (f"{v.handle} on {short(v.head)}{d}" for v, d in zip(vetoes, doubts, strict=True))
        yield Requirement(VETOES, False, f"by {', '.join(who)}", (), _handles(vetoes))


def _handles(opinions: Iterable[Opinion]) -> tuple[str, ...]:
    return tuple(opinion.handle for opinion in opinions)


def _named(case: Case, approvals: Iterable[Opinion]) -> str:
    def named(approval: Opinion) -> str:
        ways = {
            "in the browser": approval.review,
            "signed": approval.voice and approval.voice.key,
            "an agent": approval.by_agent,
            f"carried from {short(approval.head)}": approval.head != case.head,
        }
        how = ", ".join(way for way, applies in ways.items() if applies)
        return approval.handle + (f" ({how})" if how else "")

    return ", ".join(map(named, approvals))


def _any_of(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"one of {first_few(names)}"


def _paths(paths: Sequence[str]) -> str:
    return paths[0] + (f" and {count(len(paths) - 1, 'more file')}" if paths[1:] else "")
