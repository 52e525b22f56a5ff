"""The history table. Only the rows' save path appends to it."""

import time
from collections.abc import Sequence

from cockpit.review.inbox.history import MAX_ENTRIES, TRIMMED, HistoryEntry
from cockpit.store.codec import column
from cockpit.store.database import Database
from cockpit.store.writer import current_writer


def read_history(database: Database, key: int) -> list[HistoryEntry]:
    sql = "SELECT at, writer, cause, text FROM history WHERE row = ? ORDER BY id"
    return [HistoryEntry(*values) for values in database.run(sql, (key,))]


def append_history(database: Database, key: int, sentences: Sequence[str]) -> None:
    if not sentences:
        return
    by, cause = current_writer()
    for text in sentences:
        sql = "INSERT INTO history (row, at, writer, cause, text) VALUES (?, ?, ?, ?, ?)"
        database.run(sql, (key, time.time(), by, column(cause), column(text)))
    sql = "SELECT id FROM history WHERE row = ? ORDER BY id DESC LIMIT 2 OFFSET ?"
    oldest = database.run(sql, (key, MAX_ENTRIES - 1))
    if len(oldest) == 2:
        # The oldest entry that fits gives its place to the one that says what went.
        (last_kept,) = oldest[0]
        database.run("DELETE FROM history WHERE row = ? AND id < ?", (key, last_kept))
        sql = "UPDATE history SET writer = ?, cause = ?, text = ? WHERE id = ?"
        database.run(sql, (by, column(cause), TRIMMED, last_kept))
