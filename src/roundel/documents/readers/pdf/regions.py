"""Which of a page's lines are tables: where each one's header and body start, and where it ends."""

from collections.abc import Iterator
from typing import NamedTuple

from roundel.documents.readers.pdf.columns import Column, columns_of
from roundel.documents.readers.pdf.headers import INDENT
from roundel.documents.readers.pdf.lines import Line
from roundel.documents.readers.pdf.phrases import PAGE_FURNITURE, PERIOD
from roundel.documents.readers.pdf.rows import WRAP_GAP
from roundel.documents.tables import is_amount

# Gaps between lines, in heights.
COLUMN_JUMP = -2  # a line this far up the page is the top of another column of text
INTERLEAVED_GAP = 0.3  # lines this close are of cells that wrap beside each other
CELL_LINE_GAP = 0.6  # the widest inside a cell of words
SECTION_GAP = 1  # the widest below a section's name, in a table with no header
HEADER_LINE_GAP = 1.3  # the widest inside a header
WORD_ROW_GAP = 2  # the widest between rows that have no figures
HEADER_GAP = 2.5  # the widest between a header, its section rows and the first figures
ROW_GAP = 3.5  # the widest between rows of figures

# Distances across the page, in heights.
OFF_CENTRE = 2  # how far a title can be from the middle of its table
LABEL_OVERHANG = 2  # how far a label may run into the figures, between rows
HEADING_OVERHANG = 3  # how far before the figures their heading may start
SECTION_OVERHANG = 4  # how far a section's name may run into the figures, above the first row

ALIGNED_POINTS = 2  # how nearly cells of words line up

MAX_LINES_BETWEEN_ROWS = 6
MAX_SECTION_LINES = 5
MAX_HEADER_LINES = 9
MAX_LABEL_WORDS = 12
MAX_HEADING_WORDS = 13
MAX_SECTION_CHARACTERS = 39
MAX_LIST_MARK_CHARACTERS = 3  # as in `10.`
MIN_LINES_OF_WORDS = 3  # for a table with no figures
LOOK_AHEAD_LINES = 3  # cells of words with figures this soon after them are the header of those figures


class Region(NamedTuple):
    """A table's place, as indexes of the page's lines."""

    top: int  # the header's first line, which is `body` if there is no header
    body: int  # the first line below the header
    end: int  # the line after the table
    columns: list[Column]  # two or more


def table_regions(lines: list[Line]) -> Iterator[Region]:
    """The page's tables from the top down. They do not overlap."""
    floor = 0  # the lines before this are taken
    for first, end in _runs_of_rows(lines):
        if first < floor:
            continue
        columns = columns_of([line for line in lines[first:end] if line.is_row] or lines[first:end])
        if len(columns) < 2:
            continue
        top, body = _HeaderSearch(lines, floor, columns).above(first)
        if end - first == 1 and top == body:
            continue  # one row with no header is not a table
        while end < len(lines) and _finishes_table(lines[end], lines[end - 1], columns):
            end += 1
        yield Region(top, body, end, columns)
        floor = end


def _runs_of_rows(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """Each run's first row, and the line after its last."""
    at = 0
    while at < len(lines):
        if lines[at].is_row:
            end = _end_of_figures(lines, at)
            yield at, end
        elif (end := _end_of_words(lines, at)) > at:
            yield at + 1, end  # the first line is the header
        at = max(end, at + 1)


def _end_of_figures(lines: list[Line], first: int) -> int:
    """The line after the last row of figures. Between rows there may be section names and wrapped cells."""
    last_row = first
    edge = _left_of_figures(lines[first])
    for at in range(first + 1, len(lines)):
        line = lines[at]
        if not _is_within(ROW_GAP, line, lines[at - 1]) or at - last_row - 1 > MAX_LINES_BETWEEN_ROWS:
            break
        if line.is_row:
            last_row = at
            edge = min(edge, _left_of_figures(line))
            continue
        is_close = line.gap_from(lines[at - 1]) < CELL_LINE_GAP * line.size
        if is_close and _continues_cells(line, lines[last_row]):
            continue
        if _is_prose_across(line, edge) or _is_new_header(line, edge, is_close):
            break
    return last_row + 1


def _is_within(heights: float, line: Line, above: Line) -> bool:
    """Whether a line is at most so far below another, in the same column of text."""
    return COLUMN_JUMP * line.size < line.gap_from(above) < heights * line.size


def _left_of_figures(row: Line) -> float:
    return min(chunk.left for chunk in row.chunks[1:] if chunk.numeric)


def _continues_cells(line: Line, row: Line) -> bool:
    """Whether a line is the rest of a row's cells of words, and not only of its label."""
    starts = [chunk.left for chunk in row.chunks if not chunk.numeric]
    aligned = all(any(abs(chunk.left - start) < line.size for start in starts) for chunk in line.chunks)
    return aligned and line.chunks[-1].left > row.chunks[0].right


def _is_prose_across(line: Line, edge: float) -> bool:
    """A sentence, or the period of another table, that runs across the columns of figures, which start at `edge`."""
    chunk = line.chunks[0]
    if len(line.chunks) > 1 or chunk.right <= edge + LABEL_OVERHANG * line.size or is_amount(chunk.text):
        return False
    return len(chunk.words) > MAX_LABEL_WORDS or chunk.text.endswith(".") or PERIOD.search(chunk.text) is not None


def _is_new_header(line: Line, edge: float, is_close: bool) -> bool:
    """Words over the columns of figures. Just under a row, one such cell is only a remark, unless it is a period."""
    if len(line.chunks) == 1:
        return False
    over_figures = sum(chunk.right > edge for chunk in line.chunks)
    remarks = 1 if is_close and not PERIOD.search(line.text) else 0
    return over_figures > remarks


def _end_of_words(lines: list[Line], first: int) -> int:
    """The line after a table with no figures, or `first` if none starts there."""
    header = lines[first]
    if len(header.chunks) < 2 or _is_list_mark(header.chunks[0].text):
        return first
    end = first + 1
    while end < len(lines) and _is_row_of_words(lines[end], lines[end - 1], header):
        end += 1
    if end - first < MIN_LINES_OF_WORDS or any(line.is_row for line in lines[end : end + LOOK_AHEAD_LINES]):
        return first
    return end


def _is_list_mark(text: str) -> bool:
    """`1.` or `(iii)`. The items of a list line up as cells do."""
    return len(text) <= MAX_LIST_MARK_CHARACTERS or text.startswith("(")


def _is_row_of_words(line: Line, above: Line, header: Line) -> bool:
    """With no figures, a row shows only by its cells, which start where the header's do."""
    return (
        len(line.chunks) == len(header.chunks)
        and all(abs(a.left - b.left) <= ALIGNED_POINTS for a, b in zip(header.chunks, line.chunks, strict=True))
        and line.gap_from(above) <= WORD_ROW_GAP * line.size
        and not line.is_row
    )


def _finishes_table(line: Line, above: Line, columns: list[Column]) -> bool:
    """Whether a line just below the last row is the rest of its cells or its label, or a total with no label."""
    if line.is_row or not -line.size < line.gap_from(above) < WRAP_GAP * line.size:
        return False
    if _continues_cells(line, above):
        return True
    if len(line.chunks) > 1:
        return False
    [chunk] = line.chunks
    if is_amount(chunk.text):
        return any(abs(column.right - chunk.right) < line.size / 2 for column in columns[1:])
    return chunk.text[0].islower() and chunk.right < columns[1].left


class _HeaderSearch:
    """Looks up the page from a table's first row, but not above the line at `floor`."""

    def __init__(self, lines: list[Line], floor: int, columns: list[Column]) -> None:
        self._lines = lines
        self._floor = floor
        self._left = columns[0].left
        self._edge = columns[1].left  # where the labels end and the figures begin
        self._right = columns[-1].right

    def above(self, first: int) -> tuple[int, int]:
        """The header's first line and the body's, which are the same if there is no header."""
        body = first
        while first - body < MAX_SECTION_LINES and self._follows(body, HEADER_GAP) and self._is_section(body - 1):
            body -= 1
        top = body
        while body - top < MAX_HEADER_LINES and self._follows(top, HEADER_GAP if top == body else HEADER_LINE_GAP):
            if not (self._is_heading(top - 1) or (top < body and self._is_wrapped_corner(top - 1))):
                break
            top -= 1
        if top < body:
            return top, body
        if self._follows(first, SECTION_GAP) and _introduces_rows(self._lines[first - 1].text):
            return first - 1, first - 1
        return first, first

    def _follows(self, at: int, heights: float) -> bool:
        """Whether there is a free line at most so far above this one."""
        return at > self._floor and _is_within(heights, self._lines[at], self._lines[at - 1])

    def _is_section(self, at: int) -> bool:
        """A name such as `Current assets`, between the header and the first figures."""
        line = self._lines[at]
        if len(line.chunks) > 1:
            return False
        if self._is_heading(at):
            # Just below a line of several headings, words that are not a period are a centred section name.
            below_headings = self._follows(at, HEADER_GAP) and len(self._lines[at - 1].chunks) > 1
            if not below_headings or PERIOD.search(line.text):
                return False
        [chunk] = line.chunks
        return chunk.right <= self._edge + SECTION_OVERHANG * line.size or len(chunk.words) <= MAX_LABEL_WORDS

    def _is_heading(self, at: int) -> bool:
        """Whether a line has words over the columns of figures, and is not prose, a page number or a title."""
        line = self._lines[at]
        last = line.chunks[-1]
        starts_over_figures = last.left > self._edge - HEADING_OVERHANG * line.size
        if len(line.chunks) > 1:
            reaches_figures = last.right > self._edge - line.size
            return reaches_figures and (starts_over_figures or len(last.words) <= MAX_HEADING_WORDS)
        if last.right < self._edge or last.left < self._left + INDENT:
            return False
        if PAGE_FURNITURE.fullmatch(last.text) and not PERIOD.search(last.text):
            return False
        # A title is centred on the whole table, and a heading on the figures.
        if abs(last.middle - (self._left + self._right) / 2) < OFF_CENTRE * line.size:
            return last.left > self._edge
        return starts_over_figures or last.middle > self._edge

    def _is_wrapped_corner(self, at: int) -> bool:
        """The heading of the labels may wrap, and so have a line to itself among the other headings."""
        is_over_labels = self._lines[at].chunks[-1].right < self._edge
        return is_over_labels and self._follows(at, INTERLEAVED_GAP) and self._is_heading(at - 1)


def _introduces_rows(text: str) -> bool:
    """With no header, only a short line such as `Costs:` is taken for a section's name."""
    return text.endswith(":") and len(text) <= MAX_SECTION_CHARACTERS
