"""A text's marks of period, gathered by kind so that a claim's can be compared with a cell's."""

import re
from functools import lru_cache

from roundel.grammar.months import SHORT_MONTHS
from roundel.grammar.periods import Mark, read_marks

Period = dict[str, frozenset[str]]  # from a kind of mark to the values that it may have


def period_of(marks: list[Mark]) -> Period:
    kinds = {mark.kind for mark in marks}
    return {kind: frozenset(mark.value for mark in marks if mark.kind == kind) for kind in kinds}


@lru_cache(4096)
def read_period(label: str) -> Period:
    """The period of a heading or a row's label. A range, such as 2021-2023, has every year in it."""
    period = period_of(read_marks(label.replace("_", " ")))
    if span := re.search(r"(20\d\d) ?(?:[\u2013-]|to|through) ?(20\d\d)", label):
        period["year"] = period.get("year", frozenset()) | set(map(str, range(int(span[1]), int(span[2]) + 1)))
    return period


def date_of(period: Period) -> tuple[str, ...]:
    """A key that puts actual periods in order, or nothing if this is not one such period."""
    if any(len(values) > 1 for values in period.values()) or period.get("basis", {"actual"}) != {"actual"}:
        return ()
    year, quarter, month = (min(period.get(kind, {""})) for kind in ("year", "quarter", "month"))
    return (year, quarter, f"{SHORT_MONTHS.index(month):02}" if month else "") if year else ()
