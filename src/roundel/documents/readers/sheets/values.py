"""Exact values for cells that hold numbers and dates as text. What could be read in two ways is left unread."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal

from roundel.documents.periods import MONTHS
from roundel.documents.readers.sheets.cells import Cell, Sheet, letter
from roundel.documents.tables import CURRENCY

_NUMBER = re.compile(
    rf"([-+(]?) ?{CURRENCY}? ?([-+(]?) ?([\d.,][\d.,' ]*?)([eE][-+]\d\d?)?"
    rf" ?(%?) ?{CURRENCY}? ?([-)]?) ?(%?){CURRENCY}?",
    re.ASCII,
)
_PLAIN = re.compile(r"-?(?:0|[1-9]\d*)(?:(\.)\d\d?)?", re.ASCII)  # most numbers, which need no working out
SAME = str.maketrans("\u2212\u2013\xa0\u202f\u2009\u2019", "--   '") | {
    0xFF00 + n: 32 + n for n in range(32)
}  # full width
_GROUPED = r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[G' ]\d{3})+|[1-9]\d?(?:G\d\d)+G\d{3})(?:D\d+)?|D\d+"
# By decimal mark. Neither allows a leading zero, which makes an identifier.
_FORMS = {
    mark: re.compile(_GROUPED.replace("G", group).replace("D", f"[{mark}]")) for mark, group in (".,", (",", r"\."))
}
_TIME = r"(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?(?:Z|[-+]\d\d:?\d\d)?)?"
_DATE = re.compile(
    rf"(\d{{4}}|\d\d?|[a-z]{{3,9}})([-/. ]) ?(\d\d?|[a-z]{{3,9}})(?:\2|[,.] ) ?(\d{{4}}|\d\d?){_TIME}", re.I
)
_MONTH = {name[:size].lower(): number for number, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}


def fill_values(sheet: Sheet, commas_likely: bool = False) -> None:
    """A cell such as `1.234` or `01/02/2026` is read as the rest of its column is, or else as the rest of the sheet.

    Args:
        commas_likely: With no evidence, do not assume a decimal point.
    """
    seen: dict[int, set[str]] = defaultdict(set)
    unsure: list[tuple[int, Cell, dict[str, str]]] = []
    known: dict[str, dict[str, str]] = {}
    for row in sheet.rows.values():
        for column, cell in row.items():
            if cell.value is not None or len(cell.text) > 40:
                continue
            if (readings := known.get(cell.text)) is None:
                readings = _readings(cell.text.translate(SAME))
                if len(known) < 50_000:
                    known[cell.text] = readings
            if len(readings) == 1:
                [(convention, cell.value)] = readings.items()
                seen[column].add(convention)
            elif readings:
                unsure.append((column, cell, readings))
    anywhere = set().union(*seen.values())
    if not commas_likely and "," not in anywhere:
        anywhere.add(".")
    unread: dict[int, str] = {}
    for column, cell, readings in unsure:
        fitting = readings.keys() & seen[column] or readings.keys() & anywhere
        if len(fitting) == 1:
            cell.value = readings[fitting.pop()]
        else:
            unread.setdefault(column, cell.text)
    sheet.warnings += [
        f"Column {letter(column)}{sheet.name and ' of sheet ' + sheet.name} has cells such as {text} that can be read "
        "in two ways, so they are kept as text. Write dates as 2026-05-31, and numbers with no thousands mark."
        for column, text in unread.items()
    ]


def _readings(text: str) -> dict[str, str]:
    """The value under each convention that fits, or under "" if all agree."""
    if plain := _PLAIN.fullmatch(text):
        return {plain[1] or "": text}
    readings = _numbers(text) or _dates(text)
    values = set(readings.values())
    return {"": values.pop()} if len(readings) > 1 and len(values) == 1 else readings


def _numbers(text: str) -> dict[str, str]:
    found = _NUMBER.fullmatch(text)
    if not found:
        return {}
    signs = found[1] + found[2] + found[6]
    if signs not in ("", "+", "-", "()"):
        return {}
    readings = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(found[3]):
            digits = re.sub(f"[^0-9{mark}]", "", found[3]).replace(",", ".")
            value = Decimal(f"{'-' if signs in ('-', '()') else ''}{digits}{found[4] or ''}")
            readings[mark] = f"{value.scaleb(-2) if found[5] or found[7] else value:f}"
    return readings


def _dates(text: str) -> dict[str, str]:
    found = _DATE.fullmatch(text)
    if not found:
        return {}
    first, _, second, third, hour, minute, seconds, half = found.groups()
    if first.isdigit() and len(first) == 4:
        orders = {"": (first, second, third)}
    elif len(third) < 2:
        return {}
    elif first.isdigit() and second.isdigit():
        orders = {"day": (third, second, first), "month": (third, first, second)}
    else:
        orders = {"": (third, second, first) if first.isdigit() else (third, first, second)}
    time = ""
    if hour:
        hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
        time = f"T{hours:02}:{minute}:{seconds or '00'}".removesuffix("T00:00:00")
    return {order: day + time for order, fields in orders.items() if (day := _iso(*fields))}


def _iso(year: str, month: str, day: str) -> str:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), _MONTH.get(month.lower()) or int(month), int(day)).isoformat()
    except ValueError:
        return ""
