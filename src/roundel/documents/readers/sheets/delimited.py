"""CSV and its kin as a grid of cells."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from roundel.documents.pages import Document, Unreadable
from roundel.documents.readers.limits import check_cells
from roundel.documents.readers.prose import decode
from roundel.documents.readers.sheets.cells import Cell, Sheet
from roundel.documents.readers.sheets.grid import sheet_pages
from roundel.documents.readers.sheets.values import fill_values


def read_csv(data: bytes) -> Document:
    sheet = csv_sheet(data)
    return Document(sheet_pages(sheet), warnings=sheet.warnings)


def csv_sheet(data: bytes) -> Sheet:
    delimiter, rows = csv_rows(decode(data))
    sheet = Sheet()
    for number, fields in enumerate(rows, 1):
        if row := {column: Cell(field) for column, field in enumerate(fields, 1) if field}:
            sheet.rows[number] = row
    fill_values(sheet, commas_likely=delimiter == ";")
    return sheet


def csv_rows(text: str) -> tuple[str, list[list[str]]]:
    """The delimiter, and the rows that a spreadsheet program would show, empty ones too."""
    if stated := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        text = text[stated.end() :]
    delimiter = stated[1] if stated else max("\t;,|", key=lambda mark: _fit(text[:100_000], mark))
    tidy = _unwrapped if '="' in text else str.strip
    rows: list[list[str]] = []
    cells = 0
    # The last line shows whether a quotation mark was left open, and so swallowed the rows after it.
    found = csv.reader(StringIO(text.removesuffix("\n") + "\n\0"), delimiter=delimiter, skipinitialspace=True)
    try:
        for fields in found:
            rows.append(row := list(map(tidy, fields)))
            check_cells(cells := cells + len(row) - row.count(""))
    except csv.Error:
        raise Unreadable(
            f"a cell in row {len(rows) + 1} is over {csv.field_size_limit():,} characters. "
            "Is a quotation mark left open?"
        ) from None
    if rows.pop() != ["\0"]:
        raise Unreadable(
            f"a quotation mark in row {len(rows) + 1} is never closed. Close it, or export the file again."
        )
    return delimiter, rows


def _fit(sample: str, delimiter: str) -> float:
    """How many rows this splits into the same number of cells. `csv.Sniffer` is misled by title rows."""
    rows = islice(csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True), 200)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    maybe_decimal = delimiter == "," and not re.search(r"\D,|,\D", sample)
    return (max(widths.values(), default=0) + widths.total()) * (0.7 if maybe_decimal else 1)


def _unwrapped(field: str) -> str:
    """Exporters write `="0042"` to keep the zeros."""
    field = field.strip()
    return field[2:-1] if field.startswith('="') and field.endswith('"') else field
