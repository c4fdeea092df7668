"""Finds a table in lines of plain text, such as a PDF page gives when it is not laid out."""

import re
from collections.abc import Sequence

from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.dates import YEAR
from roundel.grammar.months import MONTH_IN_PROSE

Placed = tuple[str, int]  # some text, and where it starts
_VALUE = (
    rf"(?:[{MAIN_SIGNS}] *)?"
    rf"(?:\(?[-\u2212]?[{MAIN_SIGNS}]?\d[\d,.]*(?<![,.]) ?%?\)?(?: ?%)?|[\u2014\u2013-]+(?: ?%)?|N/?[AM])"
)
_LAST_VALUE = re.compile(rf"(?:^|(?<=\s)){_VALUE}\s*\Z")
_DATES = re.compile(
    rf"(?:{MONTH_IN_PROSE}\.? \d\d?,? ?|(?:\d\d? )?{MONTH_IN_PROSE} |Q[1-4] )?(?:FY ?\d\d(?:\d\d)?|{YEAR})\b", re.I
)
_SPAN = re.compile(r"(?:three|six|nine|twelve) months", re.IGNORECASE)
_MOST_WORDY_LINES = 4  # in a row; more are prose


def plain_table(lines: Sequence[Placed], at: int) -> tuple[list[list[Placed]], int] | None:
    """The rows of a table that begins at this line, the first being its header, and how many lines it takes."""
    header = _header(lines, at)
    first = at + 1 if header else at
    if not header:
        cells = _split(*lines[at])
        if len(cells) < 3 or not re.fullmatch(r"[^-*\u2022].{2,120}", cells[0][0]) or "(" in cells[-1][0][1:]:
            return None
        header = [""] * len(cells)
    rows = [[(text, lines[at][1]) for text in header]]
    wordy: list[Placed] = []
    count = 0
    for n in range(first, len(lines)):
        if "|" in lines[n][0] or len(wordy) > _MOST_WORDY_LINES or len(lines[n][0]) > 300 or _header(lines, n):
            break
        cells = _split(*lines[n])
        if len(cells) < 3:
            wordy.append(lines[n])
            continue
        rows += _rows(wordy, cells, len(header))
        wordy = []
        count = n + 1 - at
    return (rows, count) if count else None


def _rows(wordy: list[Placed], cells: list[Placed], width: int) -> list[list[Placed]]:
    """A line of values, after the sections that stand above it."""
    (label, start), *values = cells
    if wordy and not label[:1].isupper() and not wordy[-1][0].endswith(":"):  # a label that wraps
        label = f"{wordy.pop()[0]} {label}"
    if len(values) == width and re.fullmatch(r"\d\d?|\(\d\)", values[0][0]):  # a note's number
        values = values[1:]
    # Values that do not fill the columns cannot be placed, so they go past the last heading.
    blanks = [] if len(values) == width - 1 else [("", start)] * (width - 1)
    return [*([line] for line in wordy), [(label, start), *blanks, *values]]


def _split(line: str, start: int) -> list[Placed]:
    """A line's label, and then the values that end it."""
    values: list[Placed] = []
    line = line.rstrip()
    while len(values) < 40 and (match := _LAST_VALUE.search(line, max(0, len(line) - 40))):
        values.insert(0, (match[0].strip(), start + match.start()))
        line = line[: match.start()].rstrip()
    if values and re.search(rf"\b{MONTH_IN_PROSE}(?: \d\d?,)?$", line[-20:], re.IGNORECASE):
        line += " " + values.pop(0)[0]
    return [(line.rstrip(" .$"), start), *values]


def _header(lines: Sequence[Placed], at: int) -> list[str]:
    """The cells of a line of years or dates, with any lengths of period from the lines above."""
    line = lines[at][0]
    if len(line) > 200 or len(dates := _DATES.findall(line)) < 2:
        return []
    corner, _, _ = line.partition(dates[0])
    rest = _DATES.sub("", line[len(corner) :])
    if re.search(r"\d\d|\b(?:and|to|through|vs|with)\b|[.,:]\s*$", rest) or len(rest.split()) > 6:
        return []
    spans = _SPAN.findall(" ".join(text for text, _ in lines[max(0, at - 3) : at]))
    if spans and len(dates) % len(spans) == 0:
        dates = [f"{spans[n * len(spans) // len(dates)]} {date}" for n, date in enumerate(dates)]
    return [corner.strip(), *dates]
