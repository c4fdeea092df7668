"""The part of a page that best answers a question."""

import re
from collections.abc import Iterable

from roundel.base.text import clip


def excerpt(text: str, wanted: Iterable[str], size: int) -> str:
    """The best lines in their order, with the page's opening and the header of any table that they are in."""
    if len(text) <= size:
        return text
    lines = [piece for line in text.splitlines() if line.strip() for piece in _pieces(line)]
    stems = [re.escape(phrase[: max(4, len(phrase) - 2)]).replace(r"\ ", r"\W+") for phrase in wanted]
    hits = [{n for n, line in enumerate(lines) if re.search(rf"\b{stem}", line, re.IGNORECASE)} for stem in stems]
    # A word that few lines have says more than one that most have.
    scores = [sum(len(found) ** -0.5 for found in hits if n in found) for n in range(len(lines))]
    chosen: set[int] = set()
    room = size
    for n in [0, *sorted(range(len(lines)), key=lambda n: -scores[n])]:
        more = {n, *_context(lines, n)} - chosen
        if (cost := sum(len(lines[m]) + 1 for m in more)) <= room:
            chosen |= more
            room -= cost
    shown = [
        ("…\n" if n and n - 1 not in chosen and not lines[n].startswith("|") else "") + lines[n] for n in sorted(chosen)
    ]
    return "\n".join(shown) or clip(text, size)


def _pieces(line: str) -> list[str]:
    return [line] if line.startswith("|") or len(line) < 300 else re.split(r"(?<=[.!?]) (?=[A-Z])", line)


def _context(lines: list[str], n: int) -> list[int]:
    """For a table's row: its title, unit and header. For a line of prose that does not end: the next one."""
    if not lines[n].startswith("|"):
        return [n + 1] if n + 1 < len(lines) and lines[n][-1:].isalpha() and not lines[n + 1].startswith("|") else []
    while n and lines[n - 1].startswith("|"):
        n -= 1
    return [m for m in (n - 2, n - 1) if m >= 0 and len(lines[m]) < 120] + [m for m in (n, n + 1) if m < len(lines)]
