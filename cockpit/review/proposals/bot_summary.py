"""Summing up a bot's long comment in one line, since its findings are shown as proposals."""

from cockpit.review.model.conversation import Conversation
from cockpit.review.model.proposal import Nature, Notice
from cockpit.review.model.request import Who
from cockpit.review.proposals.collection import Pile
from cockpit.text import count


def describe_notice(notice: Notice) -> str:
    if notice.nature is Nature.SUMMARY:
        return notice.text
    return f"refused: {notice.text}" if notice.nature is Nature.REFUSAL else "found nothing"


def gists_of(conversation: Conversation, pile: Pile) -> dict[str, str]:
    """One line for each bot's comment, by the comment's id. People's comments get none."""
    ids: dict[str, list[str]] = {}
    for proposal in pile.proposals:
        ids.setdefault(proposal.post, []).append(proposal.id)
    gists = {notice.post: describe_notice(notice) for notice in pile.notices}
    for post, held in ids.items():
        gists[post] = f"proposal {held[0]}" if len(held) == 1 else count(len(held), "proposal")
    said = conversation.all_comments
    return {c.id: gists[c.id] for c in said if c.who is Who.BOT and gists.get(c.id)}
