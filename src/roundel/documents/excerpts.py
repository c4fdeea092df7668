"""The part of a page that best answers a question, with all that says what that part is."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from roundel.base.errors import counted
from roundel.base.text import clip
from roundel.documents.headings import heading_in
from roundel.documents.sections import Row, is_section, sections_over
from roundel.documents.tables import is_amount, is_figure

# In characters.
MIN_STEM = 4
ENDING = 2  # dropped from a word, so that `taxes` also finds `taxed`
LONG_LINE = 300  # a line this long is taken sentence by sentence
LONG_CAPTION = 120  # a line this long above a table is not its title
GAP_IN_A_TABLE = 24  # about what it takes to mark one

OVERRUN = 3  # times the size, which the best line may take if its table is wide
OF_ITS_SECTION = 0.5  # the share of a section row's score that the rows under it get
CAPTION_LINES = 2
MAX_HEADER_ROWS = 4  # below the first
_RULE = re.compile(r"\|(?: ?:?-+:? ?\|)+")
_CELL_END = re.compile(r"(?<!\\)\|")


def excerpt(text: str, wanted: Iterable[str], size: int) -> str:
    """The page's opening and its best lines, in their order, in about `size` characters.

    Each line comes with the headings above it, and a row with its table's title, unit, header and section rows.
    """
    if len(text) <= size:
        return text
    lines = [piece for line in text.splitlines() if line.strip() for piece in _pieces(line)]
    tables = list(_tables(lines))
    context = _context(lines, tables)
    scores = _with_sections(_scores(lines, wanted), lines, context)
    ranked = sorted(range(len(lines)), key=lambda at: -scores[at])
    chosen: set[int] = set()
    for at in [*ranked[:1], 0, *ranked[1:]] if lines else []:
        more = chosen | {at} | context[at]
        is_best_row = not chosen and scores[at] > 0 and _is_row(lines[at])
        if _length(lines, more) <= (size * OVERRUN if is_best_row else size):
            chosen = more
    return "\n".join(_shown(lines, tables, chosen)) if chosen else clip(text, size)


def _is_row(line: str) -> bool:
    return line.startswith("|")


def _pieces(line: str) -> list[str]:
    return [line] if len(line) < LONG_LINE or _is_row(line) else re.split(r"(?<=[.!?]) (?=[A-Z])", line)


def _tables(lines: list[str]) -> Iterator[range]:
    """The lines of each table: its header, the rule under that, and its rows."""
    tops = [at - 1 for at, line in enumerate(lines) if at and _RULE.fullmatch(line) and _is_row(lines[at - 1])]
    for top, limit in zip(tops, [*tops[1:], len(lines)], strict=False):
        yield range(top, next((at for at in range(top, limit) if not _is_row(lines[at])), limit))


def _scores(lines: list[str], wanted: Iterable[str]) -> list[float]:
    """A score for each line. A word that few lines have says more than one that most have."""
    patterns = map(_pattern, wanted)
    hits = [{at for at, line in enumerate(lines) if pattern.search(line)} for pattern in patterns]
    return [sum(len(found) ** -0.5 for found in hits if at in found) for at in range(len(lines))]


def _pattern(phrase: str) -> re.Pattern[str]:
    """Finds a phrase in any case, with any ending, and with any punctuation between its words."""
    stem = phrase[: max(MIN_STEM, len(phrase) - ENDING)]
    return re.compile(r"\b" + re.escape(stem).replace(r"\ ", r"\W+"), re.IGNORECASE)


def _with_sections(scores: list[float], lines: list[str], context: list[set[int]]) -> list[float]:
    """`Europe` under `Operating income:` is a better answer about operating income than under `Sales:`."""
    sections = {at for at, line in enumerate(lines) if scores[at] and _is_row(line) and is_section(_unnumbered(line))}
    return [
        score + OF_ITS_SECTION * sum(scores[each] for each in sections & context[at] if each != at)
        for at, score in enumerate(scores)
    ]


def _context(lines: list[str], tables: list[range]) -> list[set[int]]:
    """For each line, the others without which it could be misread."""
    context = [set(headings) for headings in _headings_over(lines)]
    lead_in: list[int] = []
    for at, line in enumerate(lines):
        if _is_row(line) or heading_in(line):
            lead_in = []
        elif line.endswith(":") and len(line) < LONG_CAPTION:
            lead_in = [at]
        elif is_figure(line.split()[-1]):  # a row, on a page whose tables are not laid out
            context[at].update(lead_in)
        elif line[-1].isalpha() and at + 1 < len(lines) and not _is_row(lines[at + 1]):  # it runs on
            context[at].add(at + 1)
    for table in tables:
        caption = _caption(lines, table.start)
        for at, rows in zip(table, _rows_needed(lines[table.start : table.stop]), strict=True):
            context[at].update(caption, (table.start + row for row in rows))
    return context


def _headings_over(lines: list[str]) -> Iterator[list[int]]:
    """For each line, the places of the headings that it comes under."""
    levels: dict[int, int] = {}  # by place
    for at, line in enumerate(lines):
        if heading := heading_in(line):
            levels = {place: level for place, level in levels.items() if level < heading[0]} | {at: heading[0]}
        yield list(levels)


def _caption(lines: list[str], top: int) -> list[int]:
    """A table's title and unit, or the sentence that leads into it."""

    def fits(at: int) -> bool:
        longest = LONG_LINE if lines[at].endswith(":") else LONG_CAPTION
        return not _is_row(lines[at]) and len(lines[at]) < longest

    return list(takewhile(fits, range(top - 1, -1, -1)[:CAPTION_LINES]))


def _rows_needed(table: list[str]) -> list[set[int]]:
    """For each line of a table: its header rows, its section rows, and the row that has its label if it has none."""
    rows = [_cells(line)[1:] if table[0].startswith("| # |") else _cells(line) for line in table[2:]]
    header = {0, 1, *range(2, 2 + _header_rows(rows))}
    needed = [header, header]
    labelled: list[int] = []
    ending: list[int] = []  # the total that ended the latest section, after which a row is no longer in it
    sections = sections_over(rows)
    for at, row in enumerate(rows):
        if at and is_section(rows[at - 1]):
            ending = []
        elif at and len(sections[at]) < len(sections[at - 1]) and not is_section(row):
            ending = [at - 1]
        if any(row[:1]):
            labelled = [at]
        needed.append(header | {2 + each for each in (*sections[at], *labelled, *ending)})
    return needed[: len(table)]


def _header_rows(rows: list[Row]) -> int:
    """How many rows, before the first with amounts, have words over the columns and so go on with the header."""
    opening = list(takewhile(lambda row: not any(map(is_amount, row)), rows))
    if len(opening) == len(rows):  # a table of words
        return 0
    return min(len(list(takewhile(lambda row: any(row[1:]), opening))), MAX_HEADER_ROWS)


def _cells(line: str) -> Row:
    return [cell.strip() for cell in _CELL_END.split(line)[1:-1]]


def _unnumbered(line: str) -> Row:
    """A row's cells, without the number that a sheet gives it."""
    cells = _cells(line)
    return cells[1:] if cells and cells[0].isdigit() and any(cells[1:]) else cells


def _length(lines: list[str], chosen: set[int]) -> int:
    gaps = [at for at in chosen if at + 1 not in chosen and at + 1 < len(lines) and _is_row(lines[at + 1])]
    return sum(len(lines[at]) + 1 for at in chosen) + GAP_IN_A_TABLE * len(gaps)


def _shown(lines: list[str], tables: list[range], chosen: set[int]) -> Iterator[str]:
    """The chosen lines. Rows that are left out are counted in a row of their own, and other lines are an ellipsis."""
    tops = {table.start for table in tables}
    table_of = {at: table for table in tables if table.start in chosen for at in table}
    last = max(chosen)
    for (is_chosen, table), group in groupby(range(len(lines)), key=lambda at: (at in chosen, table_of.get(at))):
        places = list(group)
        if is_chosen:
            if places[0] in tops and places[0] - 1 in table_of:
                yield ""  # or it would read as more of the table above
            yield from (lines[at] for at in places)
        elif table:
            yield f"| … {counted(len(places), 'row')} left out |"
        elif places[0] < last:
            yield "…"
