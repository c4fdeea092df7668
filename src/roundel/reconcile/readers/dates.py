"""Dates as banks and ledgers write them, and the evidence for which field is the day."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from itertools import groupby, pairwise

from msgspec import Struct

from roundel.documents.pages import Unreadable
from roundel.documents.readers.sheets.values import SAME
from roundel.reconcile.readers.headings import folded
from roundel.reconcile.readers.reading import Reading

_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs tr hu ro ru"
_NAME = r"[^\W\d_]{3,12}"
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_GAP = r"(?:[-/.,年月 ]|\. |, | de | '| - )"
_DATE = re.compile(
    rf"(?<![\w/.])(?:(\d{{4}}|{_DAY}){_GAP}?({_NAME})\.?(?:{_GAP}?(\d{{4}}|\d\d?)(?![\d:]))?"
    rf"|({_NAME})\.?[-/ ]?({_DAY})(?:{_GAP}(\d{{4}}|\d\d)(?![\d:]))?(?!\d)"
    rf"|(\d{{4}}|\d\d?)[-/.年] ?(\d\d?)(?:[-/.月'] ?(\d{{4}}|\d\d?))?(?!\d)|(\d{{4}}|\d\d) (\d\d) (\d{{4}}|\d\d))",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so)[.,]* +")
_REST = re.compile(r"[.日]?(?: ?\*|(?:[T ,:_-]+|\s+at )\d\d?[:.h]\d\d.{0,30}|Z|[-+]\d\d:\d\d)?")
_PACKED = re.compile(r"(\d{8})(?:[T ]?\d\d:?\d\d(?::?\d\d)?(?:\.\d+)?Z?(?:\[.*\])?)?")
_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
Fields = dict[str, tuple[int, int, int]]  # by order: year (0 if there is none), month and day


class Surroundings(Struct):
    """What the rest of a file says about its dates."""

    titles: list[str]  # the text around the table
    others: list[str]  # cells of its other date columns
    custom: tuple[str, str] | None  # the order that its language or currency suggests, and why


def full_year(text: str) -> int:
    return int(text) + (0 if len(text) == 4 else 2000 if int(text) < 69 else 1900)


def nearest(month: int, day: int, near: date) -> date:
    found = []
    for year in range(near.year - 1, near.year + 2):
        with suppress(ValueError):
            found.append(date(year, month, day))
    return min(found, key=lambda each: abs(each - near))


@cache
def _months(languages: str) -> dict[str, int]:
    from babel.dates import get_month_names

    names = {"sept": 9, "mrz": 3}
    for language in languages.split():
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    names.setdefault(folded(name), month)
    if "fr" in languages:  # exports often cut names to three letters; June and July then clash in French
        names = {name[:3]: month for name, month in reversed(names.items()) if name[:3] != "jui"} | names
    return names


def month_of(name: str) -> int:
    return _months("en").get(folded(name)) or _months(_LANGUAGES).get(folded(name), 0)


def _valid(orders: dict[str, tuple[str, str | int, str]]) -> Fields:
    found = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            fields = full_year(year) if year else 0, int(month), int(day.rstrip("stndrheSTNDRHE"))
            if len(year) != 1 and 1950 < date(fields[0] or 2000, *fields[1:]).year < 2100:
                found[order] = fields
    return found


@lru_cache(20_000)
def _fields(groups: tuple[str, ...]) -> Fields:
    """Under "" if the text itself shows the order."""
    first, second, third = [*filter(None, groups), ""][:3]
    if first[0].isalpha():
        return _valid({"": (third, month_of(first), second)})
    if second[0].isalpha():
        year_first = len(first) == 4 and first.isdigit()
        return _valid({"": (first, month_of(second), third) if year_first else (third, month_of(second), first)})
    if len(first) == 4:
        return _valid({"": (first, second, third)})
    orders: dict[str, tuple[str, str | int, str]] = {"dmy": (third, second, first), "mdy": (third, first, second)}
    return _valid(orders | ({"ymd": (first, second, third)} if len(first) == len(third) == 2 else {}))


def readings(text: str, named: bool = False) -> Fields:
    """Each way to read a cell as a date. In a column that is `named` as one, bare numbers count too."""
    if not 3 < len(text) < 50:
        return {}
    if not text.isascii():
        text = text.translate(SAME)
    text = _WEEKDAY.sub("", text) if text[0].isalpha() else text.lstrip("'")
    if packed := _PACKED.fullmatch(text):
        day = packed[1]
        return _fields((day[:4], day[4:6], day[6:])) or (_fields((day[:2], day[2:4], day[4:])) if named else {})
    if named and re.fullmatch(r"[345]\d{4}(?:\.\d+)?", text):  # a spreadsheet's count of days
        counted = date(1899, 12, 30) + timedelta(int(text[:5]))
        return {"": (counted.year, counted.month, counted.day)}
    if named and len(text) == 6 and text.isdigit():
        return _fields((text[:2], text[2:4], text[4:]))
    found = _DATE.match(text)
    if not found or not _REST.fullmatch(text, found.end()):
        return {}
    return {} if not named and re.fullmatch(r"\d+\.\d+", text) else _fields(found.groups())


def dates_in(text: str) -> list[str]:
    """The dates within a title or a label."""
    text = text.translate(SAME)
    found, at = [], 0
    while each := _DATE.search(text, at):
        good = readings(each[0]) and not re.match(r"[.,]\d", text[each.end() :])
        found += [each[0]] if good else []
        at = each.end() if good else each.start() + 1
    return found


def _as_date(fields: Fields, order: str, near: date | None) -> date | None:
    year, month, day = fields.get("") or fields.get(order) or (0, 0, 0)
    if year:
        return date(year, month, day)
    with suppress(ValueError):
        return nearest(month, day, near) if near else None
    return None


def _stated(text: str, order: str, near: date | None = None) -> date | None:
    """A title's date, which need not be written as the table's are."""
    fields = readings(text)
    return _as_date(fields, order if order in fields else next(iter(fields)), near)


def period(titles: Iterable[str], order: str) -> tuple[date, date] | None:
    for title in titles:
        for first, second in pairwise(dates_in(title)):
            between = title.translate(SAME).partition(first)[2].partition(second)[0]
            if len(between) < 16 and (end := _stated(second, order)):
                start = _stated(first, order, end - timedelta(170))
                if start and start < end:
                    return start, end
    return None


def _middle(titles: list[str], order: str) -> date | None:
    """A day within half a year of the lines, for dates that have no year."""
    if stated := period(titles, order):
        return stated[0] + (stated[1] - stated[0]) / 2
    for title in titles:
        for text in dates_in(title):
            if day := _stated(text, order):
                return day - timedelta(120)  # a statement is dated after its lines
    for name, year in re.findall(rf"(?:({_NAME}) )?\b(20\d\d)\b(?![.,]\d)", " | ".join(titles)):
        return date(int(year), (name and month_of(name)) or 7, 2)
    return None


def resolve(
    cells: Sequence[str], known: dict[str, Fields], around: Surroundings, reading: Reading
) -> tuple[dict[str, date], tuple[date, date] | None]:
    """The date for each of the cells of a table's lines, and the period that the file states."""
    texts = list(dict.fromkeys(cells))
    yearless = next((text for text in texts if not next(iter(known[text].values()))[0]), None)
    loose = [text for text in texts if "" not in known[text]]
    options: dict[str, dict[str, date]] = {}
    misfits = []
    for order in [reading.layout.dates] if reading.layout.dates else list(_WORDS)[: 3 if loose else 1]:
        near = _middle(around.titles, order) if yearless else None
        if yearless and not near:
            raise Unreadable(f"dates such as {yearless!r} have no year. Put the period in a row above the table.")
        days = {text: day for text in texts if (day := _as_date(known[text], order, near))}
        if len(days) < len(texts):
            misfits.append(f"{next(text for text in texts if text not in days)!r} is not {_WORDS[order]}")
        elif days not in options.values():
            options[order] = days
    if not options:
        raise Unreadable(
            f"its dates fit no one order: {', and '.join(misfits[:2])}. Correct them, or {reading.option('dates')}."
        )
    order = next(iter(options))
    if loose and not reading.layout.dates:
        order, why = _order(options, [text for text, _ in groupby(cells)], len(cells), around)
        if not order:
            example = next(text for text in loose if len({days[text] for days in options.values()}) > 1)
            raise Unreadable(
                f"dates such as {example!r} can be read in two ways, and nothing in it says which. "
                f"Give {' or '.join(reading.option('dates') + ' ' + each for each in list(options)[:2])}."
            )
        reading.notes.append(f"Dates are read {_WORDS[order]}, since {why}.")
    if yearless:
        reading.notes.append("Dates with no year take it from the dates around the table.")
    stated, days = period(around.titles, order), options[order]
    return days, stated if stated and all(_inside(day, stated) for day in days.values()) else None


def _inside(day: date, stated: tuple[date, date]) -> bool:
    return stated[0] - timedelta(5) <= day <= stated[1] + timedelta(5)


def _order(options: dict[str, dict[str, date]], runs: list[str], lines: int, around: Surroundings) -> tuple[str, str]:
    """The order, by the strongest evidence that leaves only one, and that evidence."""
    spans = {order: (max(days.values()) - min(days.values())).days for order, days in options.items()}
    # Almost any date with a two-digit year can be read year first, so that reading must earn its place.
    if len(options) > 1 and "ymd" in options:
        if spans["ymd"] < 100 and all(span > 360 for order, span in spans.items() if order != "ymd"):
            return "ymd", "any other order spreads them over years"
        del options["ymd"]
    if len(options) == 1:
        return next(iter(options)), "no other order fits"
    others = [fields for text in set(around.others) if (fields := readings(text))]
    titled = [readings(text) for title in around.titles for text in dates_in(title) if len(text) > 7]
    # One line on the first of each month looks just like one on each of January's first days.
    monthly = len(runs) > lines / 2 and any(len({day.day for day in days.values()}) == 1 for days in options.values())
    telling = len(set(runs)) > 2 and not (monthly and _evenly(options))

    def in_period(order: str) -> bool:
        stated = period(around.titles, order)
        return stated is not None and all(stated[0] <= day <= stated[1] for day in options[order].values())

    def compact(order: str) -> bool:
        steps = {options[order][a] < options[order][b] for a, b in pairwise(runs)}
        return telling and (spans[order] <= 31 or (spans[order] <= 62 and len(steps) == 1))

    tests: dict[str, Callable[[str], bool]] = {
        "its other dates fit no other order": lambda order: all("" in each or order in each for each in others),
        "only that puts them in the period that it states": in_period,
        "they are written with points": lambda order: order == "dmy" and "." in runs[0][:3],
        "only that keeps them close together": compact,
        "the dates in its titles fit no other order": lambda order: all("" in each or order in each for each in titled),
    }
    for why, test in tests.items():
        if len(passed := [order for order in options if test(order)]) == 1:
            return passed[0], why
    return around.custom if around.custom and around.custom[0] in options else ("", "")


def _evenly(options: dict[str, dict[str, date]]) -> bool:
    """Whether some order gives one day in each of a run of months."""
    for days in options.values():
        months = sorted({day.year * 12 + day.month for day in days.values()})
        if len(months) > 1 and months[-1] - months[0] == len(months) - 1:
            return True
    return False
