"""Turns a grid of cells into facts: each number with its row, its column and its unit."""

import re

from msgspec import structs

from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.prose import Number, find_in_cell, find_numbers
from roundel.grammar.scales import WORDS
from roundel.grammar.units import Unit, read_unit
from roundel.grounded.figures.facts import Fact, Line, Table
from roundel.grounded.figures.grids import Grid
from roundel.grounded.figures.periods import read_period
from roundel.grounded.figures.words import terms

_UNKNOWN = Unit()
_WORDY = re.compile(r"[^\W\d]{3}|\d{4}-\d\d|[A-Z]\d")
_DIGIT = re.compile(r"\d")
_BAND = re.compile(r"\d+ ?[\u2013-] ?\d+(?: [A-Za-z]+)?|[<>] ?\d+")  # days past due: 1-90, >360
_DASH = re.compile(rf"[{MAIN_SIGNS}]? *[\u2014\u2013-]+ ?%?|(?i:nil)")
_WITH_UNIT = re.compile(rf"(?:\W|[A-Z]{{3}})*\d[\d,. ]*\)? ?(?:{'|'.join(WORDS)}|years|days|bps|cents|pts|[A-Z]{{3}})")
_HEADING = re.compile(r"[A-Za-z]{3}|(?<![\d,.$])(?:19|20)\d\d(?![\d,.]\d)|000|FY|\d/\d|2 0 \d")


def _is_value(cell: str) -> bool:
    if not _DIGIT.search(cell) or len(cell) > 60:
        return False
    if not _HEADING.search(cell) or re.search(r"\d,000|\d000", cell):
        return bool(re.fullmatch(r"[^A-Za-z]*|.*\d ?[a-zA-Z]{0,2}\)?", cell)) and not re.fullmatch(r"[QHF]\d+", cell)
    return bool(_WITH_UNIT.fullmatch(cell))


def _is_heading(cells: list[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell and not _DASH.fullmatch(cell) and not _BAND.fullmatch(cell)]
    return bool(filled) and not any(map(_is_value, filled))


def _join(heads: list[list[str]], width: int) -> list[str]:
    """One heading for each column. A cell that spans columns may be at the start or in the middle of them."""
    columns: list[list[str]] = [[] for _ in range(width)]
    for n, cells in enumerate(heads):
        filled = [at for at in range(1, width) if cells[at]]
        spans = n < len(heads) - 1 or len(filled) == 1
        below = sorted({at for lower in heads[n + 1 :] for at in range(1, width) if lower[at]})
        owners = {at: at for at in filled}
        if spans and len(filled) == 1 and (len(below) > 1 or read_unit(cells[filled[0]]).scale):
            owners = dict.fromkeys(range(1, width), filled[0])
        elif spans and 1 < len(filled) < len(below):
            owners = _owners(filled, below) | owners
        for at, owner in owners.items():
            columns[at].append(cells[owner])
    columns[0] = [cells[0] for cells in heads if cells[0]]
    return [" ".join(parts)[:400] for parts in columns]


def _owners(filled: list[int], below: list[int]) -> dict[int, int]:
    for columns in (below, below[1:], below[:-1]):
        each, left = divmod(len(columns), len(filled))
        if not left and all(at in columns[n * each : (n + 1) * each] for n, at in enumerate(filled)):
            return {at: filled[n // each] for n, at in enumerate(columns)}
    return {at: max(one for one in filled if one <= at) for at in below if at >= filled[0]}


def read_table(grid: Grid, title: str, around: Unit, comma: bool, borrowed: bool = False) -> list[Fact]:
    width = min(max(map(len, grid.rows)), 500)
    rows = [(cells + [""] * (width - len(cells)))[:width] for cells in grid.rows]
    addresses, letters = [""] * len(rows), [""] * width
    if rows[0][0] == "#" and width > 1:
        addresses, rows, width = [cells[0] for cells in rows], [cells[1:] for cells in rows], width - 1
        heads = [re.fullmatch(r"(?:([A-Z]{1,3})(?:: ?|$))?(.*)", cell) for cell in rows[0]]
        letters, rows[0] = (
            [(head[1] or "") if head else "" for head in heads],
            [head[2] if head else "" for head in heads],
        )
    if width == 1 or _starts_with_values(rows):
        rows, letters, width = [["", *cells] for cells in rows], ["", *letters], width + 1
    reader = _Reader(Table(title, borrowed=around if borrowed else None), around, comma, letters)
    for at, cells in enumerate(rows):
        reader.add(cells, addresses[at], first=not at and grid.headed, record=grid.records)
    currencies = {fact.number.currency for fact in reader.facts if fact.row} - {""}
    reader.table.currency = currencies.pop() if len(currencies) == 1 else ""
    return reader.facts


def _starts_with_values(rows: list[list[str]]) -> bool:
    return len(rows) > 1 and all(_is_value(cells[0]) and not re.search("[A-Za-z]", cells[0]) for cells in rows[1:])


class _Reader:
    def __init__(self, table: Table, around: Unit, comma: bool, letters: list[str]) -> None:
        self.table, self.unit, self.comma, self.letters = table, around, comma, letters
        self.facts: list[Fact] = []
        self.heads: list[list[str]] = []  # heading rows since the last values
        self.top: list[list[str]] = []  # those in force
        self.columns: list[Line] = []

        self.section = self.dated = ""

    def add(self, cells: list[str], address: str, first: bool, record: bool) -> None:
        label = cells[0]
        if not any(cells[1:]):
            self._add_section(label)
        elif (
            (not record and _is_heading(cells) and self._may_head(cells))
            or (first and not label and not self._has_amounts(cells))
            or (first and sum(map(_is_value, cells[1:])) * 2 < sum(map(bool, cells[1:])))
        ):
            self.heads.append(cells)
        else:
            if self.heads or not self.columns:
                self._set_columns(len(cells))
            self._add_values(cells, address)

    def _has_amounts(self, cells: list[str]) -> bool:
        return any(re.search(r"\d[,.]\d", cell) and _is_value(cell) for cell in cells)

    def _may_head(self, cells: list[str]) -> bool:
        """Rows of words also occur among the values, as in a table of policies."""
        filled = [cell for cell in cells[1:] if cell]
        if any(len(cell) > 12 and re.search(rf"[{MAIN_SIGNS}] ?[1-9]|\d ?%", cell) for cell in filled):
            return False
        dated = len(filled) > 1 and all(read_period(cell) or read_unit(cell).scale for cell in filled)
        return not self.columns or not cells[0] or dated

    def _add_section(self, label: str) -> None:
        unit = read_unit(label)
        if unit.scale is not None and not self.columns:
            self.unit = unit
        if label:
            self.section = label[:400]
            self.dated = label if "year" in read_period(label) and len(terms(label)) < 6 else self.dated
            self._add_prose(label)

    def _add_prose(self, text: str) -> None:
        if _DIGIT.search(text):
            numbers = find_numbers(text, self.comma)
            for number in numbers:
                unit = Unit(number.scale or 0, number.currency, number.percent)
                scaled = number.scale is None and self.unit.scale and not number.percent
                unit = Unit(self.unit.scale, number.currency) if scaled else unit
                self.facts.append(Fact(number, unit, number.minus, not scaled, passage=(text, numbers)))

    def _set_columns(self, width: int) -> None:
        # Headings in the middle of a table take the place of as many of the earlier ones.
        is_note = self.top and not any(read_period(cell) for cells in self.heads for cell in cells[1:])
        kept = [cells for cells in self.top if is_note and any(map(read_period, cells[1:]))]
        kept = kept or [cells for cells in self.top[len(self.heads) :] if not any(map(read_period, cells[1:]))]
        self.top = (kept + self.heads)[-8:]
        labels = _join(self.top, width)
        for cells in self.heads:
            for cell in cells:
                self._add_prose(cell)
        if self.columns and self.heads[-1][0]:
            self.section = self.heads[-1][0]
        corner = read_unit(labels[0])

        if corner.scale is not None:
            self.unit = corner
        elif corner.currency and not self.unit.currency:
            self.unit = structs.replace(self.unit, currency=corner.currency)
        self.columns = [Line(label, labels[0], letter) for label, letter in zip(labels, self.letters, strict=False)]
        self.table.columns += self.columns[1:]
        self.heads = []

    def _add_values(self, cells: list[str], address: str) -> None:
        words = [cell for cell in cells[1:] if _WORDY.search(cell) and not _is_value(cell)]
        label = " ".join([cells[0], *words]).strip() or ("Total" if len(cells) > 2 and self.table.rows else "")
        section = self.section if self.dated in self.section else f"{self.dated} {self.section}"
        row = Line(label[:400], section, address, self.table, self.unit)
        row.fields = tuple(cell[:200] for cell in (cells[0], *words) if words and re.search("[A-Za-z]{3}", cell))
        self.table.rows.append(row)
        self._add_prose(cells[0])
        for at, (cell, column) in enumerate(zip(cells, self.columns, strict=True)):
            if not at or not cell or column.label.lower() in ("note", "notes", "#"):
                continue
            if len(cell) > 24 and cell in words:
                self._add_prose(cell)
            else:  # tables from HTML put a closing sign in a cell of its own
                closing = cells[at + 1] if at + 1 < len(cells) and cells[at + 1] in (")", "%", ")%") else ""
                self._add_cell(cell + closing, row, column)
        if label[:6].lower() == "total " and terms(self.section) & terms(label) and not read_unit(self.section).scale:
            self.section = ""

    def _add_cell(self, cell: str, row: Line, column: Line) -> None:
        numbers = [Number(cell, 0, len(cell), 0)] if _DASH.fullmatch(cell) else find_in_cell(cell, self.comma)
        for number in numbers:
            if number is not numbers[0] and re.fullmatch(r"\(\d\)", number.text):
                continue  # a footnote
            negative = number.minus or number.brackets
            self.facts.append(Fact(number, _UNKNOWN, negative, True, self.table, row, column, settled=False))
            percent = number.percent or "%" in row.label or "%" in column.label
            row.percent, row.amount = row.percent or percent, row.amount or not number.percent
            column.amount = True
            column.percent = column.percent or number.percent
