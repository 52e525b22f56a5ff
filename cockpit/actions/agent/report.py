"""All that the agent's last run found, dismissed and covered, as markdown to read."""

from collections.abc import Iterator

from cockpit.actions.agent.exchanges import Exchange, exchanges
from cockpit.actions.agent.results import names_of
from cockpit.agents.documents.markdown import code
from cockpit.agents.pipeline import outcome
from cockpit.agents.pipeline.ledger import Fate, Ledger, Premise, name_some
from cockpit.errors import NotFound
from cockpit.review.model.run import Run
from cockpit.text import count, one_line, short
from cockpit.workspace.agent import ledgers
from cockpit.workspace.runs import mark_cut_off
from cockpit.workspace.workspace import Workspace

_FATES = {Fate.DISMISSED: "dismissed", Fate.UNFOUNDED: "not borne out by the code"}


def full_report(workspace: Workspace, key: int) -> str:
    mark_cut_off(workspace, [key])
    row = workspace.rows.get(key)
    if row.run is None:
        raise NotFound(f"No agent has reviewed {row.request.id}.", "Start a review first.")
    run, ledger = row.run, ledgers(workspace).get(row.run.id)
    sections = [_standing(run, ledger)]
    if ledger:
        sections += _sections(ledger, names_of(workspace, key))
        cost = f"{run.agent}, {run.access}: {count(ledger.spend.calls, 'call')}, {run.spend}."
        sections.append(_list("This run", [cost, *ledger.closing]))
    sections.append(_list("Questions", list(map(_exchange, exchanges(workspace, key)))))
    return "\n\n".join(filter(None, sections))


def _standing(run: Run, ledger: Ledger | None) -> str:
    name = f"The {run.mode} review of {short(run.head)}"
    if run.is_running:
        return f"{name} is running: {run.stage}."
    if run.fault:
        kept = count(len(ledger.answers) if ledger else 0, "answer")
        return f"{name} failed. {run.fault}\n\nIts ledger holds {kept}, which resuming reuses."
    if not (ledger and ledger.result.account):
        return run.summary
    recommends = f"recommends **{run.verdict}**, with {run.confidence} confidence"
    return f"{name} {recommends}: {outcome.counts(ledger)}.\n\n{ledger.result.account.summary}"


def _sections(ledger: Ledger, names: dict[str, str]) -> Iterator[str]:
    result, account = ledger.result, ledger.result.account
    for number, chapter in enumerate(account.chapters if account else (), 1):
        files = ", ".join(map(code, chapter.files))
        yield f"## {number}. {one_line(chapter.title)}\n\n{chapter.text}\n\n{files}"
    ids = {c.id: names.get(c.uid, c.id) for c in result.candidates}
    findings = [
        f"**{ids[c.id]} {c.claim.severity}** {code(str(ledger.anchor_of(c.claim)))} "
        + " ".join([f"{c.claim.title.rstrip('.')}.", *c.notes])
        for c in result.findings
    ]
    yield _list("Findings", findings)
    earlier = [
        f"**{it.id} {'not ' * (not it.addressed)}addressed.** {it.evidence}"
        for it in result.rechecked
    ]
    yield _list("Earlier findings", earlier)
    conclusions = {it.id: it.text for it in account.points} if account else {}
    points = (p for p in ledger.briefing.points if p.id in conclusions)
    yield _list("Checkpoints and focus", [f"*{p.text}* {conclusions[p.id]}" for p in points])
    dismissed = [
        f"{c.claim.title} ({code(f'{c.claim.path}:{c.claim.line}')}): "
        f"**{_FATES.get(c.fate) or f'duplicate of {ids.get(c.of, c.of)}'}**"
        + (f", as on {short(c.inherited)}" if c.inherited else "")
        + ". "
        + " ".join([c.reason, *c.notes])
        for c in result.candidates
        if c.fate not in (Fate.ACCEPTED, Fate.PENDING)
    ]
    false = [s for s in result.suspicions if s.premise is Premise.FALSE]
    yield _list("Dismissed", [*dismissed, *(f"{s.risk.question} {s.conclusion}" for s in false)])
    followed = [
        f"{s.risk.question} {s.conclusion}"
        + (" (premise unchecked)" if s.premise is Premise.UNCHECKED else "")
        for s in result.suspicions
        if s not in false
    ]
    yield _list("Risks followed up", followed)
    if account:
        readers = (
            f"{e.reader}, on {e.task}: {name_some(list(e.covered), 'file')}"
            for e in result.entries
            if e.covered
        )
        told = [outcome.coverage(ledger), *readers, outcome.inheritance(ledger)]
        yield _list("Coverage and limits", [*told, *outcome.limits(ledger)])


def _exchange(it: Exchange) -> str:
    return f"{it.subject.title}: *{it.question}* {it.answer or it.fault or 'No answer yet.'}"


def _list(title: str, items: list[str]) -> str:
    return "\n".join([f"## {title}\n", *(f"- {one_line(item)}" for item in items)]) if items else ""
