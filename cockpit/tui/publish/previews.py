"""How a review looks before it is posted, and a round before it is recorded."""

from functools import lru_cache

from textual.strip import Strip

from cockpit.actions.publish.send import OutgoingReview
from cockpit.review.model.anchor import Drift, Place, Side
from cockpit.review.model.finding import Finding, describe_open
from cockpit.review.model.round import Round
from cockpit.review.publish.threads import without_markers
from cockpit.text import count
from cockpit.tui.shell.theme import Palette
from cockpit.tui.widgets.cards import finding_card
from cockpit.tui.widgets.markdown import prose
from cockpit.tui.widgets.paint import BLANK, BOLD, indented, line, notice_lines, wrapped
from cockpit.tui.widgets.parts import verdict_part

_KEPT = 512
"""How many findings stay laid out, since a preview is drawn again at each key."""


def letter_lines(letter: OutgoingReview, width: int, palette: Palette) -> list[Strip]:
    """Every text that will be posted, as it is written, under where it goes."""
    review, pending = letter.review, letter.pending
    notices = list(review.notices)
    if review.already_there:
        notices.append("The forge has this review already, so nothing will be posted.")
    if pending:
        notices.append(
            f"I have a pending review there, with {count(len(pending.comments), 'comment')}. It is published first."
        )
    rows = notice_lines(notices, palette.warning, width)
    waiting = (pending.body, *pending.comments) if pending else ()
    parts = [("Pending", text) for text in waiting if text]
    parts.append((f"Review: {review.stance.replace('-', ' ')}", review.body))
    parts += [
        (f"{i.anchor}{' (deleted)' * (i.anchor.side is Side.OLD)}", i.body) for i in review.inline
    ]
    for heading, text in parts:
        rows += ([BLANK] if rows else []) + [line([(heading, palette.accent + BOLD)], width)]
        rows += _posted_text(text, width)
    return rows


@lru_cache(maxsize=_KEPT)
def _posted_text(text: str, width: int) -> list[Strip]:
    return indented(["  "], wrapped([without_markers(text)], width - 2))


def round_lines(round: Round, width: int, palette: Palette, *, draft: bool = False) -> list[Strip]:
    """The verdict, the summary, and each finding and remark. A `draft` has no verdict."""
    heading = [
        (f"Round {round.number}: ", palette.accent + BOLD),
        verdict_part(round.verdict, palette),
        (f" · {describe_open(round.findings)}", palette.muted),
    ]
    rows = [line([("Draft", palette.accent + BOLD)] if draft else heading, width)]
    rows += indented(["  "], prose(round.summary, width - 2, palette))
    for finding in (*round.findings, *round.remarks):
        rows += [BLANK, *_card(finding, width, palette)]
    return rows


@lru_cache(maxsize=_KEPT)
def _card(finding: Finding, width: int, palette: Palette) -> list[Strip]:
    drift = Drift.CHANGED if finding.origin else Drift.SAME
    place = Place(finding.anchor, drift) if finding.anchor else None
    return finding_card(finding, place, None, width, palette)
