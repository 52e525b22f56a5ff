"""How rows are ordered, filtered and muted in the inbox."""

from collections.abc import Collection

from cockpit.review.model.row import Arrival, Row, Tab
from cockpit.text import visible_line

MUTE_KINDS = ("team:", "author:", "repo:", "label:")
MUTE_DRAFTS = "drafts"
_URGENCY = {Arrival.TEAM: 1, Arrival.WATCHED: 2}


def sort_key(row: Row) -> tuple[int, float]:
    is_stacked = row.rung and row.tab is not Tab.ARCHIVED
    return (row.rung.urgency, row.rung.position) if row.rung and is_stacked else own_sort_key(row)


def own_sort_key(row: Row) -> tuple[int, float]:
    """Direct requests first and longest waiting first; then plain branches, newest first."""
    if row.tab is Tab.MINE:
        return (0 if row.news else 1), -row.since
    if row.tab is not Tab.MY_TURN:
        return 0, -row.since
    if not row.request.hosted:
        return 3, -row.since
    return _URGENCY.get(row.arrival, 0), row.since


def search_words(row: Row) -> str:
    request = row.request
    words = (request.id, request.branch, request.title, request.author, row.status, row.why)
    labels = (f"label:{label}" for label in request.labels)
    return visible_line(" ".join((*words, *labels))).casefold()


def mute_label(word: str) -> str:
    return word.strip().casefold().removesuffix("[bot]").replace(": ", ":").replace(":@", ":")


def mute_labels(row: Row) -> list[str]:
    """The entries of the `mute` setting that concern this row."""
    request = row.request
    labels = [
        f"author:{request.author}",
        f"repo:{request.slug}",
        *(f"label:{it}" for it in request.labels),
    ]
    if request.is_draft:
        labels.append(MUTE_DRAFTS)
    if row.arrival is Arrival.TEAM:
        labels += (f"team:{team}" for team in request.asks_teams)
    return [mute_label(visible_line(label)) for label in labels]


def is_muted(labels: Collection[str], mute: Collection[str]) -> bool:
    """One team that I have not muted is enough to ask me."""
    teams = [label for label in labels if label.startswith("team:")]
    if teams and all(team in mute for team in teams):
        return True
    return any(label in mute for label in labels if label not in teams)
