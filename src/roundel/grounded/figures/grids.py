"""Finds the tables in a source, whether they are Markdown or lines of plain text, and splits them into cells."""

import re
from collections.abc import Iterator

from msgspec import Struct

from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.dates import YEAR
from roundel.grammar.months import MONTH_IN_PROSE
from roundel.grammar.periods import read_marks

_VALUE = (
    rf"(?:[{MAIN_SIGNS}] *)?"
    rf"(?:\(?[-\u2212]?[{MAIN_SIGNS}]?\d[\d,.]*(?<![,.]) ?%?\)?(?: ?%)?|[\u2014\u2013-]+(?: ?%)?|N/?[AM])"
)
_LAST_VALUE = re.compile(rf"(?:^|(?<=\s)){_VALUE}\s*\Z")
_YEAR = re.compile(YEAR)
_DATES = re.compile(
    rf"(?:{MONTH_IN_PROSE}\.? \d\d?,? ?|(?:\d\d? )?{MONTH_IN_PROSE} |Q[1-4] )?(?:FY ?\d\d(?:\d\d)?|{YEAR})\b", re.I
)
_SPAN = re.compile(r"(?:three|six|nine|twelve) months", re.IGNORECASE)


class Grid(Struct):
    rows: list[list[str]]
    headed: bool = False  # the first row has a rule under it
    records: bool = False  # no row is a heading


def read_blocks(text: str) -> Iterator[Grid | str]:
    """Tables, and the prose between them."""
    lines = text.splitlines()
    at = start = 0
    while at < len(lines):
        grid, stop = _markdown(lines, at) if "|" in lines[at] else _plain(lines, at)
        if grid:
            yield "\n".join(lines[start:at])
            yield grid
            start = stop
        at = max(stop, at + 1)
    yield "\n".join(lines[start:])


def _markdown(lines: list[str], at: int) -> tuple[Grid | None, int]:
    grid, start = Grid([]), at
    while at < len(lines) and "|" in lines[at]:
        line = lines[at].strip()
        if re.fullmatch(r"[|:\s-]+", line) and ("--" in line or (at == start + 1 and "-" in line)):
            grid.headed |= at == start + 1
        else:
            line = line.removeprefix("|").removesuffix("|") if line.startswith("|") else line
            cells = re.split(r"(?<!\\)\|", line.replace("**", "").replace("<br>", " "))
            grid.rows.append([cell.strip() for cell in cells])
        at += 1
    return (grid if grid.rows and (at - start > 1 or lines[start].lstrip().startswith("|")) else None), at


def _split(line: str) -> list[str]:
    """A line's label, and then the values that end it."""
    values: list[str] = []
    while len(values) < 40 and (match := _LAST_VALUE.search(line, max(0, len(line) - 40))):
        values.insert(0, match[0].strip())
        line = line[: match.start()].rstrip()
    if values and re.search(rf"\b{MONTH_IN_PROSE}(?: \d\d?,)?$", line[-20:], re.IGNORECASE):
        line += " " + values.pop(0)
    return [line.strip(" .$"), *values]


def _heading(line: str) -> list[str]:
    """The columns of a line of years or dates."""
    if len(line) > 200 or len(dates := _DATES.findall(line)) < 2:
        return []
    first = line.index(dates[0])
    rest = _DATES.sub("", line[first:])
    if re.search(r"\d\d|\b(?:and|to|through)\b|[.,]\s*$", rest) or len(rest.split()) > 6:
        return []
    return [line[:first].strip(), *dates]


def _plain(lines: list[str], at: int) -> tuple[Grid | None, int]:
    header = _heading(lines[at])
    if not header:
        cells = _split(lines[at].rstrip())
        if len(cells) < 3 or not cells[0] or len(cells[0]) > 120:
            return None, at
        header = [""] * len(cells)
        start = at
    else:
        spans = _SPAN.findall(" ".join(lines[max(0, at - 3) : at]))
        if spans and (len(header) - 1) % len(spans) == 0:
            each = (len(header) - 1) // len(spans)
            header[1:] = [f"{spans[n // each]} {date}" for n, date in enumerate(header[1:])]
        start = at + 1
    rows, pending, stop = [header], list[str](), at
    for n in range(start, len(lines)):
        line = lines[n].strip()
        if "|" in line or len(pending) > 4 or len(line) > 300 or _heading(line):
            break
        label, *values = _split(line)
        if len(values) < 2 or (all(map(_YEAR.fullmatch, values)) and read_marks(line)):
            pending += [line] if line else []
            continue
        if pending and (label[:1].islower() or not label) and not pending[-1].endswith(":"):  # a label that wraps
            label = f"{pending.pop()} {label}"
        rows += [[words] for words in pending]
        extra = len(values) - len(header) + 1
        if extra == 1 and re.fullmatch(r"\d\d?|\(\d\)", values[0]):  # a note's number
            values, extra = values[1:], 0
        # Values that do not fill the columns cannot be placed, so they go past the last heading.
        rows.append([label, *([""] * (len(header) - 1) if extra else []), *values])
        pending, stop = [], n + 1
    return (Grid(rows, headed=True), stop) if stop > at else (None, at)
