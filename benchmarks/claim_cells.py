"""Cells whose row, year and scale are plain to see, for benchmarks/claims.py. Shares no code with the check."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

POWERS = {"thousand": 3, "million": 6, "billion": 9}
AMOUNT = re.compile(
    r"[$£€]?\s*(?P<bracket>\()?[$£€]?(?P<minus>-)?(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s*%?\)?\s*%?"
)
NOT_MONEY = re.compile(
    r"(?i)share|per |%|percent|number|rate|margin|ratio|days|years|employees|price|eps|basic|diluted"
)


@dataclass(frozen=True)
class Cell:
    label: str
    year: int
    value: Decimal
    currency: str
    power: int | None  # None if the scale is not stated, or may not apply
    percent: bool


@dataclass(frozen=True)
class Amount:
    value: Decimal
    percent: bool


def amount(text):
    """The amount that a cell holds, or None."""
    match = AMOUNT.fullmatch(text.strip())
    if not match:
        return None
    size = Decimal(match["digits"].replace(",", ""))
    return Amount(-size if match["bracket"] or match["minus"] else size, "%" in text)


def stated_power(text):
    """The scale that a text states, if it states just one."""
    words = re.findall(r"(?i)(?:in|\$|£|€|\()\s?(thousand|million|billion)", text)
    words += ["thousand"] * len(re.findall(r"[$£€]\W?000", text)) + ["million"] * len(re.findall(r"[$£€][mM]\b", text))
    powers = {POWERS[word.lower()] for word in words}
    return powers.pop() if len(powers) == 1 else None


def cells_of(years, rows, power, currency):
    """`years` maps a column to its year. Rows whose label is repeated are left out, since no claim could name one."""
    labels = [re.sub(r"\s*\((?:\d|[a-z])\)|:$", "", row[0]).strip() for row in rows]
    counts = Counter(label.lower() for label in labels)
    cells = []
    for label, row in zip(labels, rows, strict=True):
        if counts[label.lower()] > 1 or not re.search("[A-Za-z]{3}", label) or re.search(r"\d", label):
            continue
        for column, year in years.items():
            read = amount(row[column]) if column < len(row) else None
            if not read or not read.value:
                continue
            if read.percent or NOT_MONEY.search(label):
                cells.append(Cell(label, year, read.value, "", None, read.percent))
            else:
                cells.append(Cell(label, year, read.value, currency, power, percent=False))
    return cells


def only_currency(text):
    signs = set(re.findall("[$£€]", text))
    return signs.pop() if len(signs) == 1 else ""


def tatqa_source(context):
    """The table as it comes, with its first row as the header, and the paragraphs before or after it."""
    rows = context["table"]["table"]
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    table = "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
    prose = "\n\n".join(paragraph["text"] for paragraph in context["paragraphs"])
    return f"{prose}\n\n{table}" if len(prose) % 2 else f"{table}\n\n{prose}"


def years_of(row):
    """The year of each column whose cell in this row names just one."""
    found = {column: re.findall(r"(?<![\d,.])20[012]\d(?!\d)", cell) for column, cell in enumerate(row) if column}
    return {column: int(years[0]) for column, years in found.items() if len(years) == 1}


def has_subheadings(years, below):
    """Whether each year spans several columns, which the rows below it name."""
    if not any(amount(row[column]) for row in below[:3] for column in years):
        return True
    return sum(bool(re.search("[A-Za-z]{3}", cell)) and not stated_power(cell) for cell in below[0][1:]) > 1


def tatqa_cells(context):
    """The cells of a table that has one row of years, with one column for each."""
    rows = context["table"]["table"]
    dated = [(at, years) for at, years in enumerate(map(years_of, rows)) if len(years) > 1]
    if len(dated) != 1:
        return []
    [(at, years)] = dated
    below = rows[at + 1 :]
    if len(set(years.values())) < len(years) or has_subheadings(years, below):
        return []
    flat = " ".join(cell for row in rows for cell in row)
    power = stated_power(flat) or stated_power(" ".join(paragraph["text"] for paragraph in context["paragraphs"]))
    return cells_of(years, below, power, only_currency(flat))


def statement_cells(text):
    """From the bare text of a PDF page that has one line of years, whatever the reader makes of that page."""
    lines = [line.strip() for line in text.splitlines()]
    named = [re.findall(r"\b20[012]\d\b", line) for line in lines]
    dated = [(at, years) for at, years in enumerate(named) if len(years) > 1]
    if len(dated) != 1:
        return []
    [(at, years)] = dated
    if len(set(years)) < len(years) or not stated_power(text):
        return []
    rows = []
    for line in lines[at + 1 :]:
        parts = re.sub(r"\$|\s+(?=\))", "", line).split()
        label = " ".join(parts[: -len(years)])
        values = parts[-len(years) :]
        if label[:1].isupper() and all(amount(value) or value == "\u2014" for value in values):
            rows.append([label, *values])
    return cells_of(dict(enumerate(map(int, years), 1)), rows, stated_power(text), "$")
