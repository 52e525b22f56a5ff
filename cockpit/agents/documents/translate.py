"""A document in another language. Only prose goes to the agent, so ids and anchors cannot differ."""

from cockpit.agents.documents.document import Document
from cockpit.agents.pipeline.answers import Translation
from cockpit.agents.pipeline.session import one_each
from cockpit.agents.runtime.prompt import Prompt
from cockpit.agents.runtime.runner import Agent


def translate(agent: Agent, document: Document, language: str, known: dict[str, str]) -> None:
    """Add to `known` whatever it lacks of the document's prose."""
    texts = {str(n): text for n, text in enumerate(document.prose, 1) if text not in known}
    if texts:
        prompt = Prompt("translate", {"language": language, "texts": texts})
        answer = agent.ask(
            prompt, Translation, lambda it: one_each(texts, (t.id for t in it.texts), "text")
        )
        known |= {texts[it.id]: it.text for it in answer.texts if it.id in texts}


def translated(document: Document, known: dict[str, str]) -> Document:
    return document.reworded(lambda text: known.get(text, text))
