"""The part of a page that best answers a question."""

import re
from collections.abc import Iterable

from roundel.base.text import clip

# In characters.
MIN_STEM = 4
ENDING = 2  # dropped from a word, so that `taxes` also finds `taxed`
LONG_LINE = 300  # a line this long is taken sentence by sentence
LONG_CAPTION = 120  # a line this long above a table is not its title


def excerpt(text: str, wanted: Iterable[str], size: int) -> str:
    """The best lines in their order, with the page's opening and the header of any table that they are in."""
    if len(text) <= size:
        return text
    lines = [piece for line in text.splitlines() if line.strip() for piece in _pieces(line)]
    scores = _scores(lines, wanted)
    chosen: set[int] = set()
    room = size
    for at in [0, *sorted(range(len(lines)), key=lambda at: -scores[at])]:
        more = {at, *_context(lines, at)} - chosen
        cost = sum(len(lines[each]) + 1 for each in more)
        if cost <= room:
            chosen |= more
            room -= cost
    return _joined(lines, chosen) or clip(text, size)


def _is_row(line: str) -> bool:
    return line.startswith("|")


def _pieces(line: str) -> list[str]:
    return [line] if len(line) < LONG_LINE or _is_row(line) else re.split(r"(?<=[.!?]) (?=[A-Z])", line)


def _scores(lines: list[str], wanted: Iterable[str]) -> list[float]:
    """A score for each line. A word that few lines have says more than one that most have."""
    patterns = map(_pattern, wanted)
    hits = [{at for at, line in enumerate(lines) if pattern.search(line)} for pattern in patterns]
    return [sum(len(found) ** -0.5 for found in hits if at in found) for at in range(len(lines))]


def _pattern(phrase: str) -> re.Pattern[str]:
    """Finds a phrase in any case, with any ending, and with any punctuation between its words."""
    stem = phrase[: max(MIN_STEM, len(phrase) - ENDING)]
    return re.compile(r"\b" + re.escape(stem).replace(r"\ ", r"\W+"), re.IGNORECASE)


def _context(lines: list[str], at: int) -> list[int]:
    """For a table's row: its title, unit and header. For a line of prose that does not end: the next one."""
    if not _is_row(lines[at]):
        runs_on = lines[at][-1:].isalpha() and at + 1 < len(lines) and not _is_row(lines[at + 1])
        return [at + 1] if runs_on else []
    top = at
    while top and _is_row(lines[top - 1]):
        top -= 1
    caption = [each for each in (top - 2, top - 1) if each >= 0 and len(lines[each]) < LONG_CAPTION]
    header = [each for each in (top, top + 1) if each < len(lines)]
    return caption + header


def _joined(lines: list[str], chosen: set[int]) -> str:
    """An ellipsis shows where lines are left out, except inside a table, which it would break."""
    shown = []
    for at in sorted(chosen):
        if at > 0 and at - 1 not in chosen and not _is_row(lines[at]):
            shown.append("…")
        shown.append(lines[at])
    return "\n".join(shown)
