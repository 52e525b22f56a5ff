"""What has happened: the earlier rounds, and the history card."""

import time
from collections.abc import Callable, Sequence

from textual.strip import Strip

from cockpit.review.inbox.history import HistoryEntry
from cockpit.review.model.round import Round
from cockpit.text import count, short
from cockpit.tui.inbox.detail.block import HISTORY, Pen
from cockpit.tui.widgets.markdown import prose
from cockpit.tui.widgets.paint import BOLD, Part, hanging, indented, line
from cockpit.tui.widgets.parts import verdict_part


def round_card(pen: Pen, round: Round, width: int) -> list[Strip]:
    palette = pen.palette
    facts = [short(round.commit), round.names, round.date[:10], "agent" if round.by_agent else ""]
    title: list[Part] = [
        (pen.arrow(round.commit), palette.muted),
        f"Round {round.number} ",
        verdict_part(round.verdict, palette),
        (" · not pushed" if not round.pushed else "", palette.warning),
        ("".join(f" · {fact}" for fact in facts if fact), palette.muted),
    ]
    if round.commit not in pen.unfolded:
        gist = round.summary.strip().partition("\n")[0]
        return [
            line(title, width),
            *([line([(f"  {gist}", palette.muted)], width)] if gist else []),
        ]
    inner = prose(round.summary, width - 2, palette)
    for finding in (*round.findings, *round.remarks):
        lead = f"{finding.id} {finding.grade} ", palette.severity(finding.severity)
        outcome = "" if finding.is_remark else f" · {finding.outcome}"
        inner += hanging([lead], [finding.title, (outcome, palette.muted)], width - 2)
    return [line(title, width), *indented(["  "], inner)]


def history_card(pen: Pen, read: Callable[[], Sequence[HistoryEntry]], width: int) -> list[Strip]:
    palette, entries = pen.palette, read()
    title = f"{pen.arrow(HISTORY)}History ", palette.accent + BOLD
    lines = [line([title, (count(len(entries), "entry", "entries"), palette.muted)], width)]
    for entry in reversed(entries) if HISTORY in pen.unfolded else ():
        when = time.strftime("%b %d %H:%M", time.localtime(entry.at))
        cause = f" ({entry.cause})" if entry.cause != entry.by else ""
        lead = f"  {when}  {entry.by:<5} ", palette.muted
        lines += hanging([lead], [entry.text, (cause, palette.muted)], width)
    return lines
