"""Judging a request under its policy, and keeping the answer on its row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError, NotFound, Refused, Unavailable
from cockpit.forges.protocol import ListsReviews
from cockpit.forges.registry import discovered_hosts
from cockpit.frozen import frozen
from cockpit.review.gate.browser import BrowserReviews
from cockpit.review.gate.verdict import Gate, GateResult
from cockpit.review.model.checklist import Checklist, Requirement
from cockpit.review.model.finding import digest
from cockpit.review.model.request import Request, State
from cockpit.review.model.row import Row, Tab
from cockpit.store.fact_kinds import FactKind
from cockpit.store.records import rounds_text
from cockpit.workspace.clones import Clone
from cockpit.workspace.fetch import fetch_request
from cockpit.workspace.forge_access import connected_hosts, forge_of
from cockpit.workspace.judged import judged_once
from cockpit.workspace.quick_look import may_have_policy
from cockpit.workspace.rules import Rules
from cockpit.workspace.targets import Targets
from cockpit.workspace.workspace import Workspace, facts_of

if TYPE_CHECKING:
    from cockpit.workspace.cases import CaseReader

_PER_POLL = 25
"""A checklist takes a fetch and a few calls, so a long inbox gets its own over several polls."""
_KEPT_ON_A_ROW = 12


@frozen
class _Read:
    """The forge's reviews, with the stamp that the request had then."""

    stamp: str
    reviews: BrowserReviews


_last_read = facts_of(FactKind.BROWSER_REVIEWS, _Read)


def judge_row(
    workspace: Workspace,
    reader: "CaseReader",
    row: Row,
    rules: Rules,
    *,
    afresh: bool = True,
    human: bool = False,
) -> tuple[Gate, bool]:
    """The gate under a policy, and whether I am an author. Unless `afresh`, stored reviews may do."""
    from cockpit.review.gate.rule import judge  # slow to load, and most commands meet no policy

    try:
        browser, unread = None, []
        if rules.policy and rules.policy.forge_reviews:
            try:
                browser = _browser_reviews(workspace, row, afresh)
            except CockpitError as error:
                unread.append(Requirement("forge reviews", False, f"cannot be read. {error}"))

        def afresh_from_git() -> tuple[Gate, bool]:
            case = reader.read(browser, human=human)
            return judge(case, reader.me, unread), case.people.is_author(reader.me)

        grounds = reader.grounds, browser, unread, human
        return judged_once(workspace, row.key, grounds, afresh_from_git)
    except (Refused, NotFound) as error:  # a bad file, which shuts the gate for all
        unread = [Requirement("policy", False, str(error))]
        return Gate(GateResult.UNREVIEWED, requirements=tuple(unread)), False


def _browser_reviews(workspace: Workspace, row: Row, afresh: bool) -> BrowserReviews | None:
    request = row.request
    if not request.hosted:
        _check_has_no_forge(workspace, request)
        return None
    stored = _last_read(workspace).get(row.key)
    if stored and stored.stamp == request.stamp and not afresh:
        return stored.reviews
    with forge_of(workspace, request) as forge:
        if not isinstance(forge, ListsReviews):
            raise Unavailable(
                f"{request.forge} does not list them.", "Set `forge_reviews = false`."
            )
        reviews = forge.reviews(request)
    _last_read(workspace).set(row.key, _Read(request.stamp, reviews))
    return reviews


def _check_has_no_forge(workspace: Workspace, request: Request) -> None:
    """A branch may be a pull request that is only not seen, and someone may have objected there."""
    name = request.host
    is_forge = any(f.host == name for f in workspace.settings.forges) or discovered_hosts([name])
    if name and is_forge and all(host.name != name for host in connected_hosts(workspace)):
        remedy = "See `cockpit doctor`, or set `forge_reviews = false` in the policy."
        raise Unavailable(f"Cockpit is not connected to {name}.", remedy)


def save_checklist(workspace: Workspace, row: Row, gate: Gate | None, rules: Rules) -> Row:
    """Keep the gate's answer on the row, unless the row has moved on. None is for no policy."""
    checklist = None if gate is None else _checklist(row, gate, rules)

    def change(stored: Row) -> Row:
        is_same = (stored.request.head, stored.rounds) == (row.request.head, row.rounds)
        return replace(stored, checklist=checklist) if is_same else stored

    return row if row.checklist == checklist else workspace.rows.update(row.key, change)


def _checklist(row: Row, gate: Gate, rules: Rules) -> Checklist:
    requirements, stamp = _condensed(gate.requirements), _stamp(row, rules)
    return Checklist(row.request.head, gate.headline, requirements, gate.claims, gate.hint, stamp)


def _condensed(requirements: Sequence[Requirement]) -> tuple[Requirement, ...]:
    """A change to many folders may need thousands of owners. The gate's command lists them all."""
    if len(requirements) <= _KEPT_ON_A_ROW:
        return tuple(requirements)
    ranked = sorted(requirements, key=lambda it: (it.name.startswith("owners"), it.met))
    kept, rest = ranked[: _KEPT_ON_A_ROW - 1], ranked[_KEPT_ON_A_ROW - 1 :]
    met = sum(it.met for it in rest)
    return (*kept, Requirement("other owners", met == len(rest), f"{met:,} of {len(rest):,} met"))


def _stamp(row: Row, rules: Rules) -> str:
    request = row.request
    return digest(request.head, request.target, request.stamp, rules.stamp, rounds_text(row.rounds))


def known_rules(workspace: Workspace, targets: Targets, request: Request) -> Rules:
    """A request's rules as far as is known here, without asking the forge or the remote."""

    def has_request(branch: str) -> bool:
        others = (row.request for row in workspace.rows.on_branch(branch))
        return any(it.repo == request.repo and it.state is State.OPEN for it in others)

    return targets.rules(request, has_request)


def refresh_checklists(workspace: Workspace, clone: Clone, rows: Sequence[Row]) -> None:
    """Work out the checklists that are out of date, first of the rows that are on my turn."""
    rows = sorted(
        (r for r in rows if r.tab is not Tab.ARCHIVED and r.request.is_branch),
        key=lambda r: r.tab is not Tab.MY_TURN,
    )
    targets, left = Targets(clone), _PER_POLL
    if may_have_policy(clone, rows):
        for row in rows:
            with suppress(CockpitError):  # the gate's command says what is wrong
                left -= left > 0 and _refresh(workspace, clone, targets, row)


def _refresh(workspace: Workspace, clone: Clone, targets: Targets, row: Row) -> bool:
    """Bring one row's checklist up to date. Returns whether that was any work."""
    request, repo = row.request, clone.repo
    if request.hosted and not repo.has(request.head, request.target_tip):
        fetch_request(clone, replace(request, base=""))
    rules = known_rules(workspace, targets, request)
    if not rules.has_policy:
        save_checklist(workspace, row, None, rules)
        return False
    if row.checklist and row.checklist.stamp == _stamp(row, rules):
        return False
    from cockpit.workspace.cases import CaseReader

    reader = CaseReader(clone, row, targets.tip(request), rules)
    save_checklist(workspace, row, judge_row(workspace, reader, row, rules, afresh=False)[0], rules)
    return True
