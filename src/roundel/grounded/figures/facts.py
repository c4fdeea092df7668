"""A number in a source, with the row, the column and the unit that give it meaning."""

import re
from collections import Counter

from msgspec import Struct

from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.prose import Number
from roundel.grammar.units import Unit, read_unit
from roundel.grounded.figures.claims import Claim
from roundel.grounded.figures.periods import Period, read_period
from roundel.grounded.figures.words import label_terms, terms

MAX_ROWS = 200  # with one term; a term that is in more tells no row from another


class Line(Struct, eq=False):
    """A row or a column."""

    label: str
    section: str = ""  # the heading that a row is under, or the corner above the labels
    address: str = ""
    table: "Table | None" = None
    unit: Unit = Unit()  # the table's, where the row is
    fields: tuple[str, ...] = ()  # the cells that make up the label, where there are several
    percent: bool = False  # it holds a percentage
    amount: bool = False  # a row holds some other number, or a column any


class Table(Struct, eq=False):
    title: str
    rows: list[Line] = []
    columns: list[Line] = []
    currency: str = ""  # statements put the sign on the first and last rows only
    borrowed: Unit | None = None  # a note that was made for an earlier table, and may not hold for this one
    by_term: dict[str, list[Line]] | None = None
    by_rarest: dict[str, list[Line]] | None = None

    def rows_with(self, words: frozenset[str]) -> list[Line]:
        if self.by_term is None:
            by_term: dict[str, list[Line]] = {}
            for row in self.rows:
                for term in label_terms(row.label):
                    by_term.setdefault(term, []).append(row)
            self.by_term = by_term
        return _under(words, self.by_term)

    def rows_within(self, words: frozenset[str]) -> list[Line]:
        """The rows that the words may name in full. Looking by each one's rarest term passes over most others."""
        if self.by_rarest is None:
            counts = Counter(term for row in self.rows for term in label_terms(row.label))
            by_rarest: dict[str, list[Line]] = {}
            for row in self.rows:
                ranked = sorted(label_terms(row.label), key=lambda term: (counts[term], term))
                for term in ranked if row.fields else ranked[:1]:  # a record is named by any one of its fields
                    by_rarest.setdefault(term, []).append(row)
            self.by_rarest = by_rarest
        return _under(words, self.by_rarest)


def _under(words: frozenset[str], index: dict[str, list[Line]]) -> list[Line]:
    return list(dict.fromkeys(row for term in sorted(words) for row in index.get(term, ())[:MAX_ROWS]))


class Fact(Struct, eq=False):
    number: Number
    unit: Unit = Unit()
    negative: bool = False
    firm: bool = True  # False if the table's scale may not be meant for this number
    table: Table | None = None
    row: Line | None = None
    column: Line | None = None
    settled: bool = True  # False until a cell's unit is worked out
    passage: tuple[str, list[Number]] | None = None  # the prose that it is in, with all its numbers
    said: Claim | None = None  # what that prose says of it, once it has been read
    calculated: bool = False
    ratio: bool = False
    trend: str = ""  # a rise, a fall, over budget or under budget, if it was calculated from one line
    assumed: bool = False  # it rests on the user's question alone


_PER_UNIT = re.compile(
    r"\bper[ -](?!annum|cent)|\beps\b|\b(?:exercise|share|average|stock) price|grant[ -]date fair"
    r"|\(in (?:years|days|months|dollars)\)|\((?:years|days|months)\)|\bratio\b|\barpu\b",
    re.IGNORECASE,
)
_COUNT = re.compile(r"(?i)\b(?:number|no\.|headcount|employees$|ftes?|days|in years|life|rate$|price|units|count)\b")
_PERCENT = re.compile(r"%|percent|\bpct\b|_pct|\bbps\b|basis points", re.IGNORECASE)
_RATE = re.compile(r"margin|rate|yield|growth|ratio|return|volatility|share|change", re.IGNORECASE)
_CURRENCY_NOTE = re.compile(rf"\((?:[{MAIN_SIGNS}]|[A-Z]{{3}})\)")
_VAGUE = frozenset({"amount", "data", "information", "otherwise", "noted", "stated", "per", "value"})


def settle(fact: Fact) -> Fact:
    """Works out a cell's unit. That is most of the cost of reading a table, so it waits until the cell is looked at."""
    if not fact.settled and fact.table and fact.row and fact.column:
        unit, firm = _unit(fact.number, fact.row, fact.column)
        if not unit.currency and not unit.percent and not _is_count(fact.row):
            unit = Unit(unit.scale, fact.table.currency)
        fact.unit, fact.firm = unit, firm and fact.row.unit is not fact.table.borrowed
        fact.settled = True
    return fact


def _is_count(row: Line) -> bool:
    return bool(re.search(r"(?i)\b(?:number of|headcount|shares outstanding)\b", row.label))


def _unit(number: Number, row: Line, column: Line) -> tuple[Unit, bool]:
    """The nearest note decides: the cell's own, then its row's, its column's, its section's and the table's."""
    own, above = read_unit(row.label), read_unit(column.label)
    units = (own, above, read_unit(row.section), row.unit)
    currency = number.currency or next((unit.currency for unit in units if unit.currency), "")
    if number.scale is not None:
        return Unit(number.scale, "" if number.percent else currency, number.percent), True
    if own.scale is not None and not own.excepts:
        return Unit(own.scale, currency), True
    if not number.currency and number.value < 10_000:
        if found := _PERCENT.search(re.sub(r"[\d.]+ ?%", "", f"{row.label} | {column.label}")):
            return Unit(-4 if found[0].lower().startswith("b") else -2, percent=True), above.scale is None
        if row.unit.percent:
            return Unit(-2, percent=True), False
    if _CURRENCY_NOTE.search(f"{row.label} {column.label}") and (own.currency or above.currency):
        return Unit(0, currency), not row.unit.scale  # "Price (£)"
    scale, firm = _scale(number, row, column, next((unit for unit in units if unit.scale is not None), Unit()))
    return Unit(scale, currency), firm


def _scale(number: Number, row: Line, column: Line, stated: Unit) -> tuple[int | None, bool]:
    """The stated scale, unless the row is one that such notes leave out, such as an amount per share."""
    heading, section = (re.sub(r"(?i)(?:except|other than).*", "", text) for text in (column.label, row.section))
    labels = f"{row.label} {heading}"
    if re.search(r"(?i)(?<!\d )\b(?:cents|pence)\b|\(p\)", f"{labels} {section}"):
        return -2, False
    shares = not number.currency and re.search(r"(?i)\bshares\b|number of", labels)
    if _PER_UNIT.search(labels) and not shares:
        # "Net income for earnings per share" is an amount like the others.
        return (0, True) if number.places > 1 or not stated.scale else (stated.scale, False)
    if _PER_UNIT.search(section) and number.places > 1 and not shares:
        return 0, True
    if stated.shares and (shares or (not number.currency and re.search(r"(?i)\bshares\b", section))):
        return stated.shares, True
    excepted = (terms(stated.excepts) - _VAGUE) & terms(f"{labels} {section}")
    small = number.places > 1 and number.value < 100 and (stated.excepts or not number.currency)
    doubtful = shares or excepted or small or _COUNT.search(row.label) or _COUNT.search(heading)
    return stated.scale, not doubtful or bool(number.currency and not number.places)


def may_be_percent(fact: Fact) -> bool:
    """Statements often put the sign on the first row of percentages only."""
    if not (fact.table and fact.row and fact.column) or fact.number.currency or fact.number.value > 1000:
        return False
    words = f"{fact.row.label} {fact.row.section} {fact.column.label} {fact.column.section}"
    signed = fact.row.percent or (fact.column.percent and not _COUNT.search(fact.row.label.replace("rate", "")))
    return signed or bool(_RATE.search(words) or _PERCENT.search(f"{words} {fact.table.title}"))


def period_of_cell(fact: Fact) -> Period:
    assert fact.row and fact.column
    corner = {kind: values for kind, values in read_period(fact.column.section).items() if len(values) == 1}
    return corner | read_period(fact.row.section) | read_period(fact.row.label) | read_period(fact.column.label)


def place(fact: Fact) -> str:
    """Where a fact is in its source, to follow the stamp."""
    parts = [("row", fact.row), ("column", fact.column)]
    return "".join(f', {name} "{" ".join(line.label.split())[:120]}"' for name, line in parts if line and line.label)
