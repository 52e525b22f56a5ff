"""Stage 7, state: what a run takes over from the last one. All is compared by content."""

from msgspec.structs import replace

from cockpit.agents.pipeline.answers import Claim
from cockpit.agents.pipeline.claims import add_candidate, find_snippet
from cockpit.agents.pipeline.ledger import Candidate, Fate, Premise, gist, name_some, plain
from cockpit.agents.pipeline.risks import check_premise, note_risk
from cockpit.agents.pipeline.session import Session
from cockpit.review.model.anchor import Side, quote_path
from cockpit.review.model.finding import digest
from cockpit.review.model.run import Mode


def inherit(session: Session) -> None:
    """Take over the last run's results. A dismissal holds as it is only for the very same change.

    Otherwise, while its code is still there, a full review puts it to the merge to confirm, as it
    does the findings that stood: running again is no way to be rid of one. A false premise
    is checked again.
    """
    earlier, result = session.earlier, session.result
    if earlier is None:
        return
    head, unweighed = earlier.briefing.head, []
    full, quick = (session.ledger.mode is mode for mode in (Mode.FULL, Mode.QUICK))
    for risk in (s.risk for s in earlier.result.suspicions if s.premise is Premise.FALSE):
        premise, _ = check_premise(session.source, session.briefing, risk.check)
        if premise is Premise.FALSE:
            note_risk(session, risk).inherited = head
        else:
            result.lapsed += 1
    same_change = earlier.briefing.fingerprint == session.briefing.fingerprint
    triaged = {uid for known in session.briefing.known for uid in known.uids}
    for old in earlier.result.candidates:
        dismissed = old.fate is Fate.DISMISSED
        if not (dismissed or old.stands) or old.uid in triaged:
            continue
        claim = _followed(session, old.claim)
        result.lapsed += dismissed and claim is None
        if claim and (full or (same_change and (dismissed or quick))):
            candidate = add_candidate(session, "an earlier run", claim)
            candidate.inherited, candidate.dismissed_before = head, old.reason * dismissed
            candidate.uid = old.uid * old.stands
            if dismissed and same_change:
                candidate.fate, candidate.reason = Fate.DISMISSED, old.reason
        elif claim and old.stands:
            unweighed.append(claim.title)
    if unweighed:
        told = name_some(unweighed, "untriaged finding", 3)
        result.limits.append(f"It leaves out {told} of an earlier run, whose code is still there.")


def _followed(session: Session, claim: Claim) -> Claim | None:
    """The claim at the line where its code now is."""
    renamed = {file.old_path: file.path for file in session.files if claim.side is Side.NEW}
    commit = session.briefing.commit_on(claim.side)
    for path in (claim.path, renamed.get(claim.path, "")):
        if starts := find_snippet(session.source.lines(commit, path) or [], claim.snippet)[0]:
            return replace(claim, path=path, line=min(starts, key=lambda n: abs(n - claim.line)))
    return None


def settle_repeats(session: Session) -> None:
    """Mark as duplicates, without asking the agent, the claims that repeat one already known."""
    first: dict[object, Candidate] = {}
    for candidate in session.result.candidates:
        claim = candidate.claim
        if candidate.fate is Fate.UNFOUNDED:
            continue
        original = first.setdefault((*gist(claim), claim.line), candidate)
        if candidate.fate is not Fate.PENDING:
            continue
        graver = claim.severity.rank < original.claimed.rank
        says_more = graver or (claim.regression and not original.claim.regression)
        if original is not candidate and not says_more:
            candidate.fate, candidate.of = Fate.DUPLICATE, original.id
        else:
            _settle_by_record(session, candidate)


def _settle_by_record(session: Session, candidate: Candidate) -> None:
    claim, anchor = candidate.claim, session.ledger.anchor_of(candidate.claim)
    spellings = (str(anchor), f"{quote_path(claim.path)}:{claim.line}")
    for known in session.briefing.known:
        here = known.where.removesuffix(" (deleted)") in spellings
        if not (here and known.unchanged and plain(known.title) == plain(claim.title)):
            continue
        if known.outcome.dismisses:
            candidate.fate, candidate.of = Fate.DUPLICATE, known.id
            candidate.reason = f"{known.id} is {known.outcome}: {known.reason}"
        elif known in session.ledger.unaddressed and known.severity.rank <= claim.severity.rank:
            candidate.fate, candidate.of = Fate.DUPLICATE, known.id


def name_findings(session: Session) -> None:
    """Give each finding a uid from its content, so that finding it again makes no new proposal."""
    taken = {uid for known in session.briefing.known for uid in known.uids}
    for candidate in session.result.findings:
        uid = candidate.uid or digest(session.ledger.source, *gist(candidate.claim))
        while uid in taken:
            uid = digest(uid)
        candidate.uid = uid
        taken.add(uid)
