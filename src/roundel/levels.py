"""The levels of a checked answer's figures, and the words that a person is told them in.

It reads the verdict that `Grounded` stored as plain data, so that no part of the checker need load.
"""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

CHECK_NOTE = "check"  # the kind of note in which `Grounded` keeps a verdict
UNGRADED = "It passed an earlier check, which had no levels."


class Level(StrEnum):
    matched = "matched"
    found = "found"
    failed = "failed"
    ungraded = "ungraded"  # it passed, in a verdict that was stored without levels


# Only a figure that matched is called checked.
WORDS = {Level.matched: "checked", Level.found: "found", Level.failed: "failed", Level.ungraded: "ungraded"}


class GradedFigure(Struct):
    """The fields of `roundel.grounded.Figure` that a reader needs."""

    text: str
    start: int
    end: int
    ok: bool
    level: Level = Level.ungraded
    stamp: str | None = None
    found: str = ""
    cell: str = ""
    label: str = ""
    doubt: str = ""
    reason: str = ""
    opinion: str = ""

    def __post_init__(self) -> None:
        if not self.ok:
            self.level = Level.failed


class CitedSource(Struct):
    """The fields of `roundel.grounded.Source` that say where it is, and what has become of its file."""

    stamp: str
    kind: str
    file: str = ""
    page: int = 0
    label: str = ""
    detail: str = ""
    hidden: bool = False
    scanned: bool = False
    outdated: str = ""


class Grading(Struct):
    """An answer's figures, and the sources that it cites. `opinion_by` names the model that gave any `opinion`."""

    figures: list[GradedFigure]
    sources: list[CitedSource]
    opinion_by: str = ""


class _StoredCheck(Struct):
    text: str
    figures: list[GradedFigure]


class _StoredVerdict(Struct):
    check: _StoredCheck
    sources: list[CitedSource]
    opinion_by: str | None = None


def grading_in(note: object, answer: str | None = None) -> Grading | None:
    """What a stored verdict says. None if the note is no verdict, since any hook may keep one of that kind.

    Args:
        answer: The text that the person was given. The verdict must be of that text, and not of a draft that was sent
            back or that a later hook rewrote. Each figure's `start` and `end` are then its place there.
    """
    if note is None:
        return None
    try:
        stored = msgspec.convert(note, _StoredVerdict)
    except msgspec.ValidationError:
        return None
    offset = 0 if answer is None else answer.find(stored.check.text)
    if offset < 0:
        return None
    figures = [replace(each, start=each.start + offset, end=each.end + offset) for each in stored.check.figures]
    return Grading(figures, stored.sources, stored.opinion_by or "")


def tally(figures: Iterable[GradedFigure]) -> str:
    """As in `2 checked, 1 found`."""
    counts = Counter(figure.level for figure in figures)
    return ", ".join(f"{counts[level]} {WORDS[level]}" for level in Level if counts[level])


def evidence(figure: GradedFigure) -> str:
    """What the source says that the number is, as in `21,063 at “Total revenue, May 2026”, cell B7`."""
    if not figure.stamp:  # it was worked out from other figures, or is the question's
        return figure.label
    number = "" if figure.found in figure.label.split() else figure.found
    words = figure.label and f"“{figure.label}”"
    return ", ".join(filter(None, [" at ".join(filter(None, [number, words])), figure.cell and f"cell {figure.cell}"]))


def sentence(words: str) -> str:
    """With a full stop, unless they end in a sentence already."""
    return words if words.endswith((".", ".”")) else f"{words}."


def opinion_of(figure: GradedFigure, by: str) -> str:
    """A second opinion, worded as a model's. Empty if there is none."""
    if not figure.opinion:
        return ""
    view = "the label fits" if figure.opinion == "confirmed" else "the label does not fit"
    return f"In the opinion of {f'the model {by}' if by else 'a model'}, {view}."
