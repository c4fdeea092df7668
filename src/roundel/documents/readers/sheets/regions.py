"""Cuts a sheet into regions that hold one table each, with its title and its notes."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from roundel.documents.readers.sheets.rows import GridRow, is_placeholder
from roundel.documents.tables import is_amount, is_blank, is_figure

SAMPLE_ROWS = 500  # enough to tell a column of labels from one of amounts


def regions(rows: list[GridRow]) -> Iterator[list[GridRow]]:
    """Tables can be side by side for the whole length of a sheet, or for just a part of it."""
    for side in _side_by_side(rows):
        for section in _one_below_another(side):
            yield from _side_by_side(section)


def _side_by_side(rows: list[GridRow]) -> list[list[GridRow]]:
    """An empty column parts two tables if each side has amounts, and the right one starts with labels of its own."""
    used = sorted({column for row in rows for column in row.cells})
    after_gaps = [column for before, column in pairwise(used) if column > before + 1]
    if not after_gaps:
        return [rows]
    amounts, labels = _count_kinds(rows[:SAMPLE_ROWS])

    def has_column_of_amounts(start: int, end: int) -> bool:
        return any(amounts[column] > labels[column] for column in range(start, end))

    edges = [0]
    for start, end in pairwise([*after_gaps, used[-1] + 1]):
        starts_with_labels = labels[start] > 1 and not amounts[start]
        if starts_with_labels and has_column_of_amounts(edges[-1], start) and has_column_of_amounts(start, end):
            edges.append(start)
    if len(edges) == 1:
        return [rows]
    return [_cropped(rows, range(start, end)) for start, end in pairwise([*edges, used[-1] + 1])]


def _count_kinds(rows: list[GridRow]) -> tuple[Counter[int], Counter[int]]:
    """How many amounts, and how many labels, each column has."""
    cells = [(column, cell) for row in rows for column, cell in row.cells.items()]
    amounts = Counter(column for column, cell in cells if is_amount(cell.text))
    labels = Counter(
        column for column, cell in cells if cell.value is None and not is_figure(cell.text) and not is_blank(cell.text)
    )
    return amounts, labels


def _cropped(rows: list[GridRow], columns: range) -> list[GridRow]:
    cropped = []
    for row in rows:
        cells = {column: cell for column, cell in row.cells.items() if column in columns}
        if cells:
            cropped.append(GridRow(row.number, cells, row.merged_to))
    return cropped


def _one_below_another(rows: list[GridRow]) -> Iterator[list[GridRow]]:
    """Cut where a new header starts. The title just above it goes with it."""
    start = 0
    last = None  # the index of the latest row that is not a note
    table = _TableSoFar()
    for at, row in enumerate(rows):
        if row.is_note:
            continue
        could_be_header = row.could_be_header
        if last is not None and could_be_header:
            apart = row.is_apart_from(rows[last])
            if table.ends_before(row, apart=apart, titled=at > last + 1):
                cut = _start_of_title(rows, last + 1, at)
                yield rows[start:cut]
                start = cut
                table = _TableSoFar()
        table.add(row, has_figures=not could_be_header)
        last = at
    if rows:
        yield rows[start:]


def _start_of_title(rows: list[GridRow], start: int, end: int) -> int:
    """Of the notes between two tables, those after the last empty row are the second table's title."""
    return max((at for at in range(start, end) if rows[at].is_apart_from(rows[at - 1])), default=start)


class _TableSoFar:
    """The columns that a table's rows have used, and those of them that have held an amount."""

    def __init__(self) -> None:
        self._used: set[int] = set()
        self._numeric: set[int] = set()

    def add(self, row: GridRow, has_figures: bool) -> None:
        cells = row.cells
        self._used.update(cells)
        if row.merged_to:
            self._used.update(last for column, last in row.merged_to.items() if column in cells)
        if has_figures:
            self._numeric.update(column for column in cells.keys() - self._numeric if is_amount(cells[column].text))

    def ends_before(self, row: GridRow, apart: bool, titled: bool) -> bool:
        """Whether a row that could be a header is that of another table.

        Args:
            apart: An empty row or a note comes before it.
            titled: A note comes before it.
        """
        left = min(self._used)
        columns = sorted(self._numeric & row.cells.keys())
        over_amounts = [row.cells[column].text for column in columns if column != left]
        headings = [text for text in over_amounts if not is_blank(text) and not is_placeholder(text)]
        if headings and all(map(is_figure, headings)):  # years, or amounts that look like them
            return apart and _are_years_in_order(headings)
        if apart and headings and 2 * len(headings) >= len(over_amounts):  # words, where amounts were
            return True
        if row.first_column != left:
            return False
        is_wider = not row.cells.keys() <= self._used
        if apart and not self._numeric:  # a table of words ends only at a title, or at more columns
            return titled or is_wider
        # Pairs such as `Opening balance` and its figure end where a wider table starts.
        return len(self._used) == 2 and is_wider and bool(self._numeric)


def _are_years_in_order(headings: list[str]) -> bool:
    """`2026, 2025` are, and `2000, 1980` are more likely amounts."""
    years = [int(text) for text in headings if text.isdigit()]
    return len(years) > 1 and all(abs(first - second) == 1 for first, second in pairwise(years))
