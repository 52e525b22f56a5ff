"""What the detail pane shows of a row, as blocks that are drawn only once they are in view."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from textual.strip import Strip

from cockpit.review.chain import UPSTREAM_WARNING, stuck
from cockpit.review.conversation import Comment, Conversation, Thread
from cockpit.review.finding import Finding, describe_open
from cockpit.review.gists import gists_of
from cockpit.review.history import Entry
from cockpit.review.pile import Pile, groups_to_triage
from cockpit.review.request import Stance, Who
from cockpit.review.round import Round
from cockpit.review.row import Row, Tab
from cockpit.review.summary import why_here
from cockpit.review.text import ago, count, short
from cockpit.review.threads import Threads
from cockpit.tui.cards import comment_card, finding_card, prose, thread_card
from cockpit.tui.inbox.lines import checks_parts, size_parts, status_style, verdict_part
from cockpit.tui.page import Subject
from cockpit.tui.paint import (
    BLANK,
    BOLD,
    Part,
    Parts,
    flowed,
    hanging,
    indented,
    joined,
    line,
    rule,
    wrapped,
)
from cockpit.tui.theme import Palette

HISTORY = "history"
_CLOSED = "closed proposals"
_FOLDED_COMMENT = 8
_MOST_GROUPS = 6
_MOST_CLOSED = 3


@dataclass(frozen=True)
class Block:
    draw: Callable[[int], list[Strip]]
    name: str = ""
    """What the cursor holds on to across a reload. The cursor skips a block without one."""
    subject: Subject | None = None
    thread: Thread | None = None


@dataclass(frozen=True)
class Detail:
    row: Row
    conversation: Conversation | None
    pile: Pile
    conversation_fault: str
    history: Callable[[], Sequence[Entry]]
    unfolded: Collection[str]
    palette: Palette
    now: float
    plain: bool = False
    """Leaves markdown as it is, for the first frame."""

    def blocks(self) -> Iterator[Block]:
        row, conversation = self.row, self.conversation or Conversation()
        yield Block(self._header, "header")
        if row.request.description.strip():
            yield GAP
            yield Block(partial(self._prose, row.request.description), "description")
        if row.run:
            yield self._heading("Agent review")
            yield Block(self._run, "run")
        threads = Threads(conversation, row, self.pile)
        yield from self._findings(threads)
        yield from self._proposals(threads)
        if row.draft.summary:
            yield self._heading("My summary", "not recorded yet")
            yield Block(partial(self._prose, row.draft.summary), "summary")
        yield from self._conversation(threads.others)
        if row.rounds:
            yield self._heading("Rounds")
        for round in reversed(row.rounds):
            yield Block(partial(self._round, round), round.commit)
        yield GAP
        yield Block(self._history, HISTORY)

    def _prose(self, text: str, width: int) -> list[Strip]:
        return wrapped([text[:4000]], width) if self.plain else prose(text, width, self.palette)

    def _heading(self, title: str, aside: str = "") -> Block:
        return Block(lambda width: [BLANK, rule(title, aside, width, self.palette)])

    def _run(self, width: int) -> list[Strip]:
        from cockpit.tui.detail.agent import run_lines

        assert self.row.run
        return run_lines(self.row.run, self.row.request.head, width, self.palette)

    def _findings(self, threads: Threads) -> Iterator[Block]:
        """Dismissed proposals can run to hundreds, so they fold away."""
        row = self.row
        findings = [*row.findings, *row.remarks]
        closed = [f for f in findings if f.source and not f.is_open]
        folds = len(closed) > _MOST_CLOSED
        if findings:
            yield self._heading("Findings", describe_open(row.findings))
        shown = [f for f in findings if f.is_open or not f.source] if folds else findings
        yield from self._cards(shown, threads)
        if folds:
            unfolded = _CLOSED in self.unfolded
            title = f"{'▾' if unfolded else '▸'} {count(len(closed), 'proposal')} closed"
            yield from [GAP] * bool(shown)
            yield Block(partial(wrapped, [(title, self.palette.muted)]), _CLOSED)
            yield from self._cards(closed if unfolded else (), threads)

    def _cards(self, findings: Sequence[Finding], threads: Threads) -> Iterator[Block]:
        for index, finding in enumerate(findings):
            if index and (finding.is_open or findings[index - 1].is_open):
                yield GAP
            thread = threads.of_finding(finding)
            card = partial(finding_card, finding, self.row.place_of(finding), thread)
            yield Block(partial(card, palette=self.palette), finding.uid, finding, thread)

    def _proposals(self, threads: Threads) -> Iterator[Block]:
        pile, palette = self.pile, self.palette
        groups = groups_to_triage(pile, self.row)
        if not (groups or pile.standings):
            return
        from cockpit.tui.proposal_cards import group_row, reviewer_lines

        total = sum(len(group.proposals) for group in groups)
        aside = f"{total:,} to triage" + f", in {count(len(groups), 'group')}" * (
            len(groups) < total
        )
        yield self._heading("Proposals", aside * bool(groups))
        yield Block(partial(reviewer_lines, pile, groups, palette=palette))
        yield from [GAP] * bool(groups)
        for group in groups[:_MOST_GROUPS]:
            card = partial(
                group_row, group, pile.place_of(group.lead, self.row), palette=palette, graded=True
            )
            yield Block(card, f"proposal {group.lead.uid}", group, threads.of_group(group))
        if more := len(groups[_MOST_GROUPS:]):
            yield Block(partial(wrapped, [(f"… and {more:,} more", palette.muted)]))

    def _header(self, width: int) -> list[Strip]:
        row, palette = self.row, self.palette
        request, muted = row.request, palette.muted
        origin: list[Parts] = [
            [request.author],
            [(f"{request.branch} → {request.target}", muted)],
            [(short(request.head), muted)],
            [(f"{count(request.size.files, 'file')} ", muted), *size_parts(request.size, palette)]
            if request.size
            else [],
            checks_parts(request.checks, palette),
            [("draft", palette.warning)] * request.is_draft,
        ]
        status = request.state if row.tab is Tab.ARCHIVED else row.status
        move = {"mine": "my move"}.get(row.whose_move, f"{row.whose_move} move")
        standing: Parts = [
            (status, status_style(row, palette) + BOLD),
            f": {why_here(row)}",
            (f" · {ago(self.now - row.since)} · {move}", muted),
        ]
        lines = [
            *wrapped([(request.title, BOLD)], width),
            *flowed(origin, width, palette),
            BLANK,
        ]
        for parts in (standing, *self._review_facts()):
            lines += wrapped(parts, width)
        for warning in self._warnings():
            lines += hanging([("! ", palette.warning + BOLD)], [(warning, palette.warning)], width)
        for check in self.conversation.failed_checks if self.conversation else ():
            lines += hanging(
                [("✗ ", palette.danger)], [check.name, (f" {check.url}", muted)], width
            )
        return lines

    def _review_facts(self) -> Iterator[Parts]:
        row, palette = self.row, self.palette
        if last := row.last_round:
            behind = f" on {short(last.commit)}, an earlier head" * (
                last.commit != row.request.head
            )
            yield [
                f"Round {last.number}: ",
                verdict_part(last.verdict, palette),
                (behind, palette.muted),
                (" · not sent" * row.unsent, palette.warning),
            ]
        if self.conversation:
            from cockpit.review.receipt import receipts_in

            for receipt in receipts_in(self.conversation)[-1:]:
                current = receipt.commit == row.request.head
                yield [
                    ("Receipt: ", palette.muted),
                    (str(receipt), palette.good if current else palette.muted),
                ]
        if row.request.stances:
            yield joined(
                (
                    [(f"✓ {login} approved", palette.good)]
                    if stance is Stance.APPROVE
                    else [(f"✗ {login} asked for changes", palette.danger)]
                    for login, stance in row.request.stances
                ),
                (" · ", palette.muted),
            )

    def _warnings(self) -> Iterator[str]:
        row = self.row
        if row.request.conflicts:
            yield f"It conflicts with {row.request.target}."
        if row.read_head != row.request.head:
            yield f"I read {short(row.read_head)}, and the head has moved since."
        if stuck(row.rounds):
            yield UPSTREAM_WARNING
        yield from (f"Cannot read {fault}" for fault in row.note_faults)

    def _conversation(self, threads: Sequence[Thread]) -> Iterator[Block]:
        comments = self.conversation.comments if self.conversation else ()
        if comments or threads or self.conversation_fault:
            yield self._heading("Conversation")
        if self.conversation_fault:
            told = f"{'This is as last stored' if self.conversation else 'Not read'}. {self.conversation_fault}"
            yield Block(partial(wrapped, [(told, self.palette.danger)]))
        gists = gists_of(self.conversation, self.pile) if self.conversation else {}
        timeline = [
            (c.at, Block(partial(self._comment, c, gists.get(c.id, "")), f"comment {c.id}"))
            for c in comments
        ]
        for thread in threads:
            card = partial(thread_card, thread, palette=self.palette, with_code=True)
            timeline.append(
                (thread.comments[0].at, Block(card, f"thread {thread.id}", thread, thread))
            )
        for index, (_, block) in enumerate(sorted(timeline, key=lambda pair: pair[0])):
            yield from (GAP, block) if index else (block,)

    def _comment(self, comment: Comment, gist: str, width: int) -> list[Strip]:
        """Long comments start folded. So do my sent reviews, whose findings are listed above."""
        if gist and f"comment {comment.id}" not in self.unfolded:
            said = f"▸ {comment.author} · {ago(self.now - comment.at)} · {gist}"
            return [line([(said, self.palette.muted)], width)]
        lines = comment_card(comment, width, self.palette)
        sent = comment.who is Who.ME and "<!-- cockpit:review:" in comment.body
        kept = 1 if sent else 3 if comment.who is Who.BOT else _FOLDED_COMMENT
        if f"comment {comment.id}" in self.unfolded or len(lines) <= kept + (not sent):
            return lines
        more = f"  ▸ {count(len(lines) - kept, 'more line')}"
        return [*lines[:kept], line([(more, self.palette.muted)], width)]

    def _round(self, round: Round, width: int) -> list[Strip]:
        palette, unfolded = self.palette, round.commit in self.unfolded
        facts = [short(round.commit), round.names, round.date[:10], "agent" * round.by_agent]
        title: list[Part] = [
            ("▾ " if unfolded else "▸ ", palette.muted),
            f"Round {round.number} ",
            verdict_part(round.verdict, palette),
            (" · not pushed" * (not round.pushed), palette.warning),
            ("".join(f" · {fact}" for fact in facts if fact), palette.muted),
        ]
        if not unfolded:
            gist = round.summary.strip().partition("\n")[0]
            return [line(title, width), *[line([(f"  {gist}", palette.muted)], width)] * bool(gist)]
        inner = prose(round.summary, width - 2, palette)
        for finding in (*round.findings, *round.remarks):
            lead = f"{finding.id} {finding.grade} ", palette.severity(finding.severity)
            outcome = "" if finding.is_remark else f" · {finding.outcome}"
            inner += hanging([lead], [finding.title, (outcome, palette.muted)], width - 2)
        return [line(title, width), *indented(["  "], inner)]

    def _history(self, width: int) -> list[Strip]:
        palette, entries = self.palette, self.history()
        unfolded = HISTORY in self.unfolded
        title = f"{'▾' if unfolded else '▸'} History ", palette.accent + BOLD
        lines = [line([title, (count(len(entries), "entry", "entries"), palette.muted)], width)]
        for entry in reversed(entries) if unfolded else ():
            when = time.strftime("%b %d %H:%M", time.localtime(entry.at))
            cause = f" ({entry.cause})" * (entry.cause != entry.by)
            lead = f"  {when}  {entry.by:<5} ", palette.muted
            lines += hanging([lead], [entry.text, (cause, palette.muted)], width)
        return lines


GAP = Block(lambda _: [BLANK])
