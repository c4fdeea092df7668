"""The columns of a printed table, and the headings that stand over each."""

import re
from itertools import pairwise

from msgspec import Struct

from roundel.documents.periods import SHORT_MONTH
from roundel.documents.readers.pdf.lines import Chunk, Line, chunk_of
from roundel.documents.tables import is_amount, is_blank, split_unit

Rule = tuple[float, float, float, float]  # left, top, right and bottom
PERIOD = re.compile(
    r"\b(?:(?:19|20)\d\d|FY ?\d+|Q[1-4]|YTD|ended|ending|as (?:of|at)|fiscal|quarter|months|year to date"
    rf"|(?:{SHORT_MONTH})[a-z]*\.? \d+)\b",
    re.IGNORECASE,
)


class Column(Struct):
    left: float
    right: float
    cells: list[tuple[int, Chunk]]  # with the index of each one's row

    @property
    def numeric(self) -> bool:
        return 2 * sum(chunk.numeric for _, chunk in self.cells) > len(self.cells)


def _overlap(a: Chunk | Column, b: Chunk | Column) -> float:
    """Negative for a gap."""
    return min(a.right, b.right) - max(a.left, b.left)


def columns_of(rows: list[Line]) -> list[Column]:
    """The fullest rows set the columns, so that one long cell cannot join two."""
    columns: list[Column] = []
    for at, row in sorted(enumerate(rows), key=lambda each: -len(each[1].chunks)):
        for chunk in row.chunks:
            under = [column for column in columns if _overlap(column, chunk) > 0]
            if not under:
                columns.append(Column(chunk.left, chunk.right, [(at, chunk)]))
            elif len(under) == 1:
                under[0].left, under[0].right = min(under[0].left, chunk.left), max(under[0].right, chunk.right)
                under[0].cells.append((at, chunk))
            else:
                under[place(chunk, under)].cells.append((at, chunk))
    joined: list[Column] = []
    for column in sorted(columns, key=lambda column: column.left):
        if joined and _one_column(joined[-1], column, rows[0].size):
            joined[-1] = Column(joined[-1].left, column.right, joined[-1].cells + column.cells)
        else:
            joined.append(column)
    return joined


def _one_column(left: Column, right: Column, size: float) -> bool:
    if not left.numeric and sum(chunk.right > right.left for _, chunk in left.cells) > len(right.cells):
        return True  # a gap inside a few labels
    if {at for at, _ in left.cells} & {at for at, _ in right.cells}:
        return False
    dashes = any(all(is_blank(chunk.text) for _, chunk in column.cells) for column in (left, right))
    gap = right.left - left.right
    return left.numeric == right.numeric and gap < size * (2.5 if dashes or not left.numeric else 0.6)


def place(chunk: Chunk, columns: list[Column]) -> int:
    """Figures line up by their ends, and words by their starts."""
    under = [at for at, column in enumerate(columns) if _overlap(column, chunk) > 0]
    if under and not chunk.numeric:
        return min(under, key=lambda at: abs(columns[at].left - chunk.left))
    if under:
        return min(under, key=lambda at: abs(columns[at].right - chunk.right))
    return max(range(len(columns)), key=lambda at: _overlap(columns[at], chunk))


def cells_of(line: Line, columns: list[Column]) -> list[str]:
    cells = [""] * len(columns)
    for whole in line.chunks:
        for chunk in _unfused(whole, columns) if line.is_row else [whole]:
            at = place(chunk, columns)
            cells[at] = f"{cells[at]} {chunk.text}".lstrip()
    return cells


def _unfused(chunk: Chunk, columns: list[Column]) -> list[Chunk]:
    """A long label may run right up to the first figure."""
    last = chunk.words[-1]
    if len(chunk.words) > 1 and not chunk.numeric and is_amount(last.text):
        for column in columns[place(chunk, columns) + 1 :]:
            if abs(column.right - last.right) < 0.4 * last.size and column.numeric:
                return [chunk_of(chunk.words[:-1]), chunk_of([last])]
    return [chunk]


def header_of(lines: list[Line], columns: list[Column], rules: list[Rule]) -> list[str]:
    """Stacked headings are joined from the top down, and one over several columns goes to each."""
    names = [""] * len(columns)
    extents = [Column(column.left, column.right, column.cells) for column in columns]
    first = 0 if columns[0].numeric and len(columns) > 1 and is_amount(columns[0].cells[0][1].text) else 1
    for line in reversed(lines):
        chunks = [part for chunk in line.chunks for part in _headings(chunk, extents, names)]
        corner = [chunk for chunk in chunks if first and _in_corner(chunk, extents)]
        over = chunks[len(corner) :]
        found = [(chunk, range(1)) for chunk in corner]
        found += zip(over, _spans(over, line, extents, names, rules, first), strict=True)
        for chunk, span in reversed(found):
            for at in span:
                names[at] = f"{chunk.text} {names[at]}".rstrip()
            if len(span) == 1 and span[0] >= first and sum(_overlap(chunk, each) > 0 for each in extents) < 2:
                extent = extents[span[0]]
                extent.left, extent.right = min(extent.left, chunk.left), max(extent.right, chunk.right)
    return names


def _in_corner(chunk: Chunk, columns: list[Column]) -> bool:
    if len(columns) < 2 or chunk.left < columns[0].left + 15:
        return True
    return chunk.right < columns[1].left and _overlap(chunk, columns[0]) > max(_overlap(chunk, columns[1]), -5)


def _headings(chunk: Chunk, columns: list[Column], below: list[str]) -> list[Chunk]:
    """Headings of tight columns can be a mere space apart. Cut where each part then ends with a column."""
    under = [at for at, column in enumerate(columns) if _overlap(column, chunk) > 0 and column.numeric]
    if len(under) < 2 or len(chunk.words) < 2:
        return [chunk]
    size = chunk.words[0].size
    gaps = [b.left - a.right for a, b in pairwise(chunk.words)]
    cuts = [0]
    for at, following in pairwise(under):
        between = [
            n
            for n, (a, b) in enumerate(pairwise(chunk.words))
            if b.left > columns[at].right - size / 2 and a.right < columns[following].left + size / 2 and n >= cuts[-1]
        ]
        if not between:
            return [chunk]
        best = max(between, key=lambda n: (round(gaps[n] * 2), -abs(chunk.words[n].right - columns[at].right)))
        if below[at] and gaps[best] < max(1.3 * min(gaps), 0.3 * size):
            return [chunk]
        cuts.append(best + 1)
    return [chunk_of(chunk.words[start:end]) for start, end in pairwise([*cuts, len(chunk.words)])]


def _spans(
    chunks: list[Chunk], line: Line, columns: list[Column], below: list[str], rules: list[Rule], first: int
) -> list[range]:
    places = range(first, len(columns))
    if not chunks or not places:
        return [range(1)] * len(chunks)
    nearest = [max(places, key=lambda at: _overlap(columns[at], chunk)) for chunk in chunks]
    periods = len(chunks) > 1 and all(PERIOD.search(chunk.text) for chunk in chunks) and not any(below)
    if periods and len(places) == 2 * len(chunks) and all((at - first) // 2 == n for n, at in enumerate(nearest)):
        return [range(at, at + 2) for at in places[::2]]  # each over an amount and its percentage
    spans = []
    for n, chunk in enumerate(chunks):
        free = range(nearest[n - 1] + 1 if n else first, nearest[n + 1] if n + 1 < len(chunks) else len(columns))
        # Words that end where a column does are more likely the top of its own heading.
        flush = abs(chunk.right - columns[nearest[n]].right) < line.size and not PERIOD.search(chunk.text)
        spans.append(
            (None if flush else _repeated(n, nearest, below, columns, first))
            or _underlined(chunk, line, columns, rules, first)
            or _centred(chunk, nearest[n], free, columns, below)
        )
    return spans


def _underlined(chunk: Chunk, line: Line, columns: list[Column], rules: list[Rule], first: int) -> range | None:
    for left, top, right, _ in rules:
        if -0.3 * line.size < top - line.bottom < 0.7 * line.size and left - 2 < chunk.left and chunk.right < right + 2:
            if sum(left < other.middle < right for other in line.chunks) > 1 or left < columns[0].left + 5:
                continue  # it is under the whole row
            if right - left < chunk.right - chunk.left + 3:
                continue  # it is under the words alone
            under = [
                at for at in range(first, len(columns)) if left < (columns[at].left + columns[at].right) / 2 < right
            ]
            if under:
                return range(under[0], under[-1] + 1)
    return None


def _repeated(n: int, nearest: list[int], below: list[str], columns: list[Column], first: int) -> range | None:
    """Two headings over `Actual, Budget, Actual, Budget` take half each, however they are aligned."""
    start = next((at for at in range(first, len(below)) if below[at] and below.count(below[at]) > 1), None)
    if start is None or len(nearest) < 2:
        return None
    starts = [at for at in range(start, len(below)) if below[at] == below[start]]
    if len(starts) != len(nearest) or starts[1] - starts[0] < 2:
        return None
    spans = [range(a, b) for a, b in pairwise([*starts, min(2 * starts[-1] - starts[-2], len(columns))])]
    return spans[n] if all(at in span for at, span in zip(nearest, spans, strict=True)) else None


def _centred(chunk: Chunk, nearest: int, free: range, columns: list[Column], below: list[str]) -> range:
    """The widest run of columns that a heading is centred on, unless it is the top line of one column's heading."""
    alone = range(nearest, nearest + 1)
    touched = [at for at in free if _overlap(columns[at], chunk) > 0]
    named = [at for at in free if below[at]]
    if not below[nearest] and len(touched) < 2:
        return alone
    general = bool(PERIOD.search(chunk.text) or split_unit(chunk.text)[1])
    dated = [at for at in named if PERIOD.search(below[at])]
    full = len(free) > 1 and len(named) > 1
    if not full or (len(touched) == 1 and not general and nearest not in dated):
        return range(touched[0], touched[-1] + 1) if len(touched) > 1 else alone
    size = chunk.words[0].size
    runs = [
        range(a, b + 1)
        for a in free
        for b in free
        if a <= nearest <= b and a < b and abs((columns[a].left + columns[b].right) / 2 - chunk.middle) < 1.6 * size
    ]
    if runs:
        return max(runs, key=len)
    if general and len(free) >= len(columns) - 1 and nearest in dated:
        return range(dated[0], dated[-1] + 1)
    return range(touched[0], touched[-1] + 1) if touched else alone
