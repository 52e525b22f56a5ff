"""What the stages of a review ask for. The prompts explain the fields; these give their shape."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from cockpit.review.model.anchor import Side
from cockpit.review.model.finding import CATEGORIES, Severity

Category = Literal[CATEGORIES]  # type: ignore[valid-type]  # msgspec reads it when it runs
Confidence = Literal["high", "medium", "low"]
Text = Annotated[str, Meta(pattern=r"\S")]
Number = Annotated[int, Meta(ge=0, le=10**9)]


class Query(Struct, frozen=True):
    kind: Literal["search", "read"]
    at: Literal["base", "head"]
    text: str
    expect: Literal["present", "absent"]
    path: str = ""
    line: Number = 0
    end: Number = 0


class Risk(Struct, frozen=True):
    question: Text
    path: str
    line: Number
    premise: Text
    end: Number = 0
    check: Query | None = None


class Slice(Struct, frozen=True):
    mechanism: Text
    files: tuple[str, ...]


class Scan(Struct, frozen=True):
    risks: Annotated[tuple[Risk, ...], Meta(max_length=20)]
    slices: Annotated[tuple[Slice, ...], Meta(max_length=3)] = ()
    sensitive: bool = False


class Dependency(Struct, frozen=True):
    name: Text
    version: Text


class Claim(Struct, frozen=True):
    """A problem in the code."""

    title: Text
    severity: Severity
    category: Category
    regression: bool
    path: str
    line: Number
    snippet: str
    what: Text
    why: Text
    when: Text
    fix: Text
    side: Side = Side.NEW
    severity_reason: str = ""
    dependency: Dependency | None = None


Claims = Annotated[tuple[Claim, ...], Meta(max_length=200)]


class Reading(Struct, frozen=True):
    candidates: Claims
    covered: tuple[str, ...] = ()
    notes: str = ""


class Ruling(Struct, frozen=True):
    id: str
    outcome: Literal["accepted", "dismissed", "duplicate"]
    reason: str = ""
    duplicate_of: str = ""
    corrected: Claim | None = None


class Conclusion(Struct, frozen=True):
    id: str
    text: Text


class Merge(Struct, frozen=True):
    rulings: tuple[Ruling, ...]
    risks: tuple[Conclusion, ...] = ()


class Challenge(Struct, frozen=True):
    argument: Text
    overturns: bool


class Rechecked(Struct, frozen=True):
    id: str
    addressed: bool
    evidence: Text
    path: str = ""


class Recheck(Struct, frozen=True):
    findings: tuple[Rechecked, ...]
    candidates: Claims = ()
    covered: tuple[str, ...] = ()


class Chapter(Struct, frozen=True):
    title: Text
    text: str
    files: tuple[str, ...]


class Account(Struct, frozen=True):
    summary: Text
    confidence: Confidence
    chapters: Annotated[tuple[Chapter, ...], Meta(max_length=30)] = ()
    points: tuple[Conclusion, ...] = ()
    limits: tuple[str, ...] = ()


class QuickReading(Struct, frozen=True):
    reading: Reading
    account: Account


class Reply(Struct, frozen=True):
    answer: Text
    revised: Claim | None = None
    withdrawn: bool = False


class Translation(Struct, frozen=True):
    texts: tuple[Conclusion, ...]
