"""A table's header in a grid: where it starts, how many rows it takes, and the name that it gives each column."""

from bisect import bisect_left, bisect_right
from itertools import pairwise, zip_longest

from roundel.documents.readers.sheets.rows import GridRow, is_placeholder
from roundel.documents.tables import is_blank, split_unit

MAX_HEADER_ROWS = 6
MAX_PAIR_ROWS = 9  # of a name and its value, above a header
SHAPE_ROWS = 50  # enough to show where a table's left edge is, and whether it has just one column
AMOUNT_ROWS = 30  # a table with no amount in this many rows is one of words


def header_start(rows: list[GridRow]) -> int:
    """Where the title ends and the header, or else the first row, begins. It is `len(rows)` if all are notes."""
    start = next((at for at, row in enumerate(rows) if not row.is_note), len(rows))
    if start == len(rows):
        return start
    start += _pairs_above_header(rows[start : start + MAX_PAIR_ROWS + 1])
    sample = rows[start : start + SHAPE_ROWS]
    if start and all(len(row.cells) == 1 for row in sample):
        return start - 1  # the heading of a lone column of amounts looks like a note
    left = min(row.first_column for row in sample)
    while start and _is_group_heading(rows[start - 1], rows[start], left):
        start -= 1
    return start


def _pairs_above_header(rows: list[GridRow]) -> int:
    """How many rows are pairs such as `Period:` and `May 2026` above a wider header, and so part of the title."""
    count = next((at for at, row in enumerate(rows) if len(row.cells) > 2), None)
    if count is None:
        return 0
    header = rows[count]
    return count if header.could_be_header and all(_is_pair(row, header.first_column) for row in rows[:count]) else 0


def _is_pair(row: GridRow, left: int) -> bool:
    """It stays in the table's first two columns. A cell that is merged beyond them would be a heading."""
    last = max(row.cells)
    return row.first_column == left and last <= left + 1 and last not in row.merged_to


def _is_group_heading(row: GridRow, below: GridRow, left: int) -> bool:
    """One cell of words, right above the header and not at its left edge, as `May 2026` is over `Actual, Budget`."""
    if below.is_apart_from(row) or len(row.cells) > 1 or row.first_column <= left or _is_only_unit(row.text):
        return False
    return row.has_merged_cells or below.could_be_header or len(below.cells) <= 2


def _is_only_unit(text: str) -> bool:
    rest, _ = split_unit(text)
    return not rest


def header_depth(rows: list[GridRow], left: int) -> int:
    """How many of a table's rows are its header. `left` is the column of the labels."""
    top = rows[0]
    starts_with_value = left in top.cells and top.cells[left].value is not None  # a date or a number, not a heading
    if len(rows) == 1 or starts_with_value or not top.could_be_header:
        return 0
    if not any(row.has_amounts for row in rows[1:AMOUNT_ROWS]):
        # Among rows of words, only merged headings over more cells show that the header has a second row.
        is_grouped = len(rows) > 2 and len(top.cells) < len(rows[1].cells) and top.has_merged_cells
        return 2 if is_grouped else 1
    depth = 1
    for above, row in pairwise(rows[:MAX_HEADER_ROWS]):
        if not _continues_header(row, above, left):
            break
        depth += 1
    return depth


def _continues_header(row: GridRow, above: GridRow, left: int) -> bool:
    """Whether a row is more headings, and not a section's name or a first row that happens to lack figures."""
    label = row.cells.get(left)
    if not row.could_be_header or all(is_blank(cell.text) for cell in row.cells.values() if cell is not label):
        return False
    if label is None:
        return True
    if any(is_placeholder(cell.text) for cell in row.cells.values()):
        return False
    is_under_groups = above.has_merged_cells or len(above.cells) < len(row.cells)
    is_merged_corner = label is above.cells.get(left)
    return is_under_groups or is_merged_corner or _is_only_unit(label.text)


def column_names(header: list[GridRow], columns: list[int]) -> list[str]:
    """Stacked headings are joined from the top down, and one over several columns goes to each: `May 2026 Actual`."""
    names: dict[int, list[str]] = {column: [] for column in columns}
    left = columns[0]
    for row, below in zip_longest(header, header[1:]):
        runs_on = below is not None and _repeats_a_set(below, has_corner=left in header[-1].cells)
        for column, following in pairwise([*row.cells, columns[-1] + 1]):
            last = min(row.merged_to.get(column, following if runs_on else column), following - 1)
            covered = columns[bisect_left(columns, column) : bisect_right(columns, last)]
            text = " ".join(row.cells[column].text.split())
            for each in covered[:1] if column == left else covered:
                if text not in names[each]:
                    names[each].append(text)
    return [" ".join(names[column]) for column in columns]


def _repeats_a_set(row: GridRow, has_corner: bool) -> bool:
    """As `Actual, Budget, Actual, Budget` does. A heading above runs on over its set, even with no merge to say so."""
    distinct = len({cell.text for cell in row.cells.values()})
    in_set = distinct - 1 if has_corner else distinct
    return distinct < len(row.cells) and in_set > 1
