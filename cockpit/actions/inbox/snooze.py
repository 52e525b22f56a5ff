"""Snoozing a row, and waking those whose time has come."""

import re
import time
from contextlib import suppress
from datetime import datetime, timedelta

from cockpit.errors import Refused
from cockpit.review.inbox.snooze import snoozed, woken
from cockpit.review.model.row import Row, Snooze
from cockpit.text import quoted
from cockpit.workspace.undo import Step, take_step
from cockpit.workspace.workspace import Workspace

CHECKS = "checks"
FORMS = "30m, 4h, 2d, 1w, 16:00, tomorrow, monday, 2027-01-15 or checks"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MORNING = 9


def read_when(text: str, now: datetime) -> Snooze:
    """Read a time as people type one, by the local clock. A day means nine in the morning."""
    words = " ".join(text.lower().split())
    if words == CHECKS:
        return Snooze(0, "its checks pass")
    with suppress(ValueError, OverflowError):
        then = _moment(words, now)
        return Snooze(then.timestamp(), f"{then:%Y-%m-%d %H:%M}")
    raise Refused(f"{quoted(text)} is not a time.", f"Write it like {FORMS}.")


def _moment(words: str, now: datetime) -> datetime:
    morning = now.replace(hour=_MORNING, minute=0, second=0, microsecond=0)
    if span := re.fullmatch(r"([0-9]+) ?(m|min|minute|h|hr|hour|d|day|w|week)s?", words):
        return now + timedelta(**{_UNITS[span[2][0]]: int(span[1])})
    if words == "tomorrow":
        return morning + timedelta(days=1)
    for index, day in enumerate(_DAYS):
        if len(words) >= 3 and day.startswith(words):
            return morning + timedelta(days=(index - now.weekday() - 1) % 7 + 1)
    if clock := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})", words):
        today = morning.replace(hour=int(clock[1]), minute=int(clock[2]))
        return today + timedelta(days=today <= now)
    given = datetime.fromisoformat(words.upper())
    return given if ":" in words else given.replace(hour=_MORNING)


def snooze(workspace: Workspace, key: int, when: str) -> Step:
    now = time.time()
    wish = read_when(when, datetime.fromtimestamp(now))

    def change(row: Row) -> tuple[Row, str]:
        return snoozed(row, wish, now), f"{row.request.label} snoozed until {wish.label}"

    return take_step(workspace, key, change)


def wake_snoozed(workspace: Workspace) -> None:
    for row in workspace.rows.snoozed(workspace.scopes):
        if woken(row, time.time()) != row:
            workspace.rows.update(row.key, lambda now: woken(now, time.time()), announce=True)
