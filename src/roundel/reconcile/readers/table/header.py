"""Where a table starts, and what heads it."""

from itertools import zip_longest
from statistics import mode

from msgspec import Struct

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.dates import readings
from roundel.reconcile.readers.headings import folded, role_of
from roundel.reconcile.readers.money import either
from roundel.reconcile.readers.reading import Reading

Rows = list[list[str]]
SIDES = ("debit", "credit", "in", "out")
MONEY = ("amount", *SIDES)
SAMPLE = 500  # rows


class Columns(Struct):
    start: int  # the first row after the header
    names: list[str]  # empty if there is no header
    roles: dict[str, list[int]]  # the best column first
    unnamed_sides: bool = False  # nothing says which of two columns is money in

    def name(self, at: int) -> str:
        return repr(self.names[at]) if at < len(self.names) and self.names[at] else f"column {at + 1}"


def is_header(row: list[str]) -> bool:
    roles = {role_of(cell)[0] for cell in row}
    return "date" in roles and not roles.isdisjoint(MONEY) and not any(readings(cell) for cell in row)


def _date_column(row: list[str]) -> int | None:
    return next((at for at, cell in enumerate(row) if readings(cell)), None)


def first_line(rows: Rows) -> int | None:
    """The first row with a date and a figure. A title can have both, but it is not shaped as the lines are."""
    found = [
        (at, (column, len(row) > 2))
        for at, row in enumerate(rows[:SAMPLE])
        if (column := _date_column(row)) is not None
        and any(either(cell) is not None for cell in row[:column] + row[column + 1 :])
    ]
    usual = mode(shape for _, shape in reversed(found)) if found else None
    return next((at for at, shape in found if shape == usual), None)


def find_header(rows: Rows, given: dict[str, str]) -> tuple[int, list[str]] | None:
    """The row after the header, and the header. It can take two rows, with a group's name over its columns."""
    wanted = {folded(name) for name in given.values() if not name.isdigit() and name != "none"}
    for at, row in enumerate(rows[:SAMPLE]):
        if wanted and wanted <= set(map(folded, row)):
            return at + 1, row
        below = rows[at + 1] if at + 1 < len(rows) else []
        if not any(readings(cell) or either(cell) is not None for cell in below) and not is_header(below):
            pairs = list(zip_longest(row, below, fillvalue=""))
            both = [lower if role_of(lower)[0] else upper or lower for upper, lower in pairs]
            if sum(role_of(cell)[0] in MONEY for cell in below) > is_header(row) and is_header(both):
                return at + 2, both
        if is_header(row):
            return at + 1, row
    return None


def unknown_header(rows: Rows, reading: Reading) -> tuple[int, list[str]]:
    first = first_line(rows)
    if first is None:
        if "date" in reading.layout.columns:
            return 0, []
        raise Unreadable(
            "no row has both a date and an amount. Give a statement as CAMT.053, MT940, OFX, BAI2, PDF, CSV or xlsx."
        )
    for at in range(first - 1, -1, -1):
        filled = [cell for cell in rows[at] if cell]
        words = all(either(cell) is None and not readings(cell) for cell in filled)
        if words and len(filled) >= max(2, sum(map(bool, rows[first])) - 1):
            return at + 1, rows[at]
    # A row that is shaped like a line belongs to the table, even if its date or its amount is wrong.
    column = _date_column(rows[first])
    while first and len(above := rows[first - 1]) >= len(rows[first]) and sum(map(bool, above)) > 2:
        if _date_column(above) not in (column, None):
            break
        first -= 1
    figured = [f"row {at + 1}" for at, row in enumerate(rows[:first]) if any(map(either, row))]
    reading.left_out("rows above the table", figured)
    return first, []
