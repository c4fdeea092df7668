"""Wording that shows what a printed line is for."""

import re

from roundel.documents.readers.pdf.lines import Line
from roundel.documents.tables import split_unit
from roundel.grammar.months import SHORT_MONTH

# Part of a date or a period: `2026`, `Q1`, `ended`, `May 31`.
PERIOD = re.compile(
    r"\b(?:(?:19|20)\d\d|FY ?\d+|Q[1-4]|YTD|ended|ending|as (?:of|at)|fiscal|quarter|months|year to date"
    rf"|(?:{SHORT_MONTH})[a-z]*\.? \d+)\b",
    re.IGNORECASE,
)
# What is printed on every page: `F-12`, `Page 3 of 9`, `Table of Contents`. A year also fits.
PAGE_FURNITURE = re.compile(r"(?:page )?[-\w]{0,2}\d+(?: of \d+)?|(?:table of )?contents|index", re.IGNORECASE)


def unit_in(text: str) -> str:
    """`£000` for `Sales (£000)`, or "" if no unit is stated."""
    _, unit = split_unit(text)
    return unit


def is_unit_line(line: Line) -> bool:
    """Whether a line is a unit and nothing else, as `(in millions)` is."""
    if len(line.chunks) > 1:
        return False
    rest, unit = split_unit(line.text)
    return bool(unit) and not rest
