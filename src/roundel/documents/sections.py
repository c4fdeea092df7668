"""The rows of a table that say what the rows below them are, such as `Operating income:` or `2024`."""

import re
from enum import Enum, auto
from itertools import groupby

from roundel.documents.tables import is_amount, is_blank
from roundel.grammar.periods import read_marks

Row = list[str]  # its cells, with its label first
_TOTAL = re.compile(r"(?:sub-?)?total\b(?: for)?", re.IGNORECASE)


class _Look(Enum):
    """Sections that look alike are taken to be at one level."""

    PERIOD = auto()
    CAPITALS = auto()
    COLON = auto()
    PLAIN = auto()


def is_section(row: Row) -> bool:
    """A label with nothing beside it, or a header that comes again with other periods."""
    filled = [cell for cell in row if cell]
    if not filled or any(is_amount(cell) or is_blank(cell) for cell in filled):
        return False
    beside = [cell for cell in row[1:] if cell]
    return len(filled) == 1 or (all(map(read_marks, beside)) and not _is_dated(row, beside))


def _is_dated(row: Row, beside: list[str]) -> bool:
    """`Maturity | 2031` is a row of data."""
    return bool(row[0]) and not row[0].endswith(":") and len(beside) == 1


def label_of(row: Row) -> str:
    return " ".join(filter(None, row))


def sections_over(rows: list[Row]) -> list[tuple[int, ...]]:
    """For each row, the places of the section rows that it comes under, outermost first."""
    over: list[tuple[int, ...]] = []
    open_now: tuple[int, ...] = ()
    for are_sections, group in groupby(range(len(rows)), key=lambda at: is_section(rows[at])):
        places = list(group)
        if are_sections:
            open_now = open_now[: _level(rows, open_now, places)]
        for at in places:
            over.append(open_now)
            open_now = (*open_now, at) if are_sections else _after(rows, open_now, at)
    return over


def _level(rows: list[Row], open_now: tuple[int, ...], run: list[int]) -> int:
    """How many of the open sections go on past a run of section rows, each of which is inside the one before."""
    alike = [level for level, at in enumerate(open_now) if _look(rows[at]) is _look(rows[run[0]])]
    if not alike:
        is_under_a_period = bool(open_now) and _look(rows[open_now[-1]]) is _Look.PERIOD
        return len(open_now) if is_under_a_period else max(len(open_now) - len(run), 0)
    return max((level for level in alike if level <= len(open_now) - len(run)), default=alike[0])


def _look(row: Row) -> _Look:
    label = label_of(row)
    if any(mark.kind in ("year", "quarter", "month") for mark in read_marks(label)):
        return _Look.PERIOD
    if label.isupper():
        return _Look.CAPITALS
    return _Look.COLON if label.endswith(":") else _Look.PLAIN


def _after(rows: list[Row], open_now: tuple[int, ...], at: int) -> tuple[int, ...]:
    """The sections that are still open after a row. `Total current assets` ends `Current assets:`."""
    label = next(filter(None, rows[at]), "")
    if not (total := _TOTAL.match(label)):
        return open_now
    summed = _words(label[total.end() :])
    ended = [level for level, section in enumerate(open_now) if _words(label_of(rows[section])) == summed]
    return open_now[: ended[-1]] if ended else open_now


def _words(label: str) -> list[str]:
    return re.findall(r"\w+", label.lower())
