"""Answers on a forge: the replies that carry them, and reading them back."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from cockpit.review.model.answer import Answer
from cockpit.review.model.conversation import Conversation
from cockpit.review.model.request import Who

ANSWER_MARKER = re.compile(r"<!-- cockpit:answer:([0-9]{1,11}\.[0-9]{3}):(fixed|open):(\S+) -->")
_FIXED = "Fixed."
_LEAD = re.compile(r"\*\*\w+\*\*:")


def posted_as(answer: Answer, id: str = "") -> str:
    """Its text on the forge. Outside its finding's thread, it needs that finding's `id`."""
    words = [f"**{id}**:" * bool(id), _FIXED * answer.fixed]
    facts = f"{answer.at:.3f}:{'fixed' if answer.fixed else 'open'}:{quote(answer.uid, safe='')}"
    parts = " ".join(filter(None, words)), answer.text, f"<!-- cockpit:answer:{facts} -->"
    return "\n\n".join(filter(None, parts))


def answers_in(conversation: Conversation) -> Iterator[Answer]:
    for comment in (it for it in conversation.all_comments if it.who is not Who.BOT):
        start = 0
        for marker in ANSWER_MARKER.finditer(comment.body):
            text, start = comment.body[start : marker.start()].strip(), marker.end()
            text = text[lead.end() :].lstrip() if (lead := _LEAD.match(text)) else text
            fixed = marker[2] == "fixed"
            text = text.removeprefix(_FIXED * fixed).strip()
            yield Answer(float(marker[1]), unquote(marker[3]), comment.author, fixed, text)
