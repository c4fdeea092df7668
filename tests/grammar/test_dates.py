"""Dates, in each style."""

import re
from datetime import date, datetime, timedelta
from random import Random

import pytest
from msgspec.structs import replace

from roundel.grammar.dates import (
    BANK,
    BANK_COLUMN,
    CELL,
    find_dates,
    from_serial,
    full_year,
    nearest,
    read_date,
    time_in,
)
from roundel.grammar.months import MONTH, MONTH_IN_PROSE, month_of

MAY_4 = {"": (2026, 5, 4)}
EITHER = {"dmy": (2026, 5, 4), "mdy": (2026, 4, 5)}
ANY_OF_THREE = EITHER | {"ymd": (2004, 5, 26)}


@pytest.mark.parametrize(
    ("text", "in_cell", "in_bank", "in_date_column"),
    [
        ("2026-05-04", MAY_4, MAY_4, MAY_4),
        ("4 May 2026", MAY_4, MAY_4, MAY_4),
        ("May 4, 2026 1:05 pm", MAY_4, MAY_4, MAY_4),
        ("04-MAY-26", MAY_4, MAY_4, MAY_4),
        ("04/05/2026", EITHER, EITHER, EITHER),
        ("04.05.26", EITHER, ANY_OF_THREE, ANY_OF_THREE),
        ("Mon 4th May 2026", {}, MAY_4, MAY_4),
        ("2026年5月4日", {}, MAY_4, MAY_4),
        ("'20260504", {}, MAY_4, MAY_4),
        ("04/05-2026", {}, EITHER, EITHER),
        ("29 Feb", {}, {"": (0, 2, 29)}, {"": (0, 2, 29)}),
        ("31.5", {}, {}, {"dmy": (0, 5, 31)}),
        ("04052026", {}, {}, EITHER),
        ("040526", {}, {}, ANY_OF_THREE),
        ("46146", {}, {}, MAY_4),
        ("4 Febr 2026", {"": (2026, 2, 4)}, {}, {}),
        ("1900-01-31", {"": (1900, 1, 31)}, {}, {}),
        ("29 Feb 2026", {}, {}, {}),
        ("04/05/0000", {}, {}, {}),
        ("1.2.3", {}, {}, {}),
        ("4 May 2026 rent", {}, {}, {}),
    ],
)
def test_what_each_style_reads(text, in_cell, in_bank, in_date_column):
    assert [read_date(text, style) for style in (CELL, BANK, BANK_COLUMN)] == [in_cell, in_bank, in_date_column]


def test_a_style_can_bring_other_months():
    french = replace(BANK, month_of=lambda name: {"mai": 5}.get(name, 0))
    assert read_date("4 mai 2026", french) == MAY_4
    assert not read_date("4 mai 2026", BANK)


def test_dates_within_a_title():
    assert find_dates("From 1 May to 31/05/2026, balance 12.05, rate 1/2.505", BANK) == ["1 May", "31/05/2026"]


@pytest.mark.parametrize(
    ("text", "time"),
    [("4 May 2026 1:05 pm", "13:05:00"), ("12:00AM", "00:00:00"), ("T09:30:15.5+01:00", "09:30:15"), ("4 May", "")],
)
def test_the_time_after_a_date(text, time):
    assert time_in(text) == time


def test_years_that_are_cut_short_or_left_out():
    assert [full_year(digits) for digits in ("68", "69", "1926")] == [2068, 1969, 1926]
    assert nearest(12, 30, date(2026, 1, 5)) == date(2025, 12, 30)


def test_a_spreadsheets_count_of_days():
    assert [from_serial(days).date() for days in (59, 61)] == [date(1900, 2, 28), date(1900, 3, 1)]
    assert from_serial(1.5, from_1904=True) == datetime(1904, 1, 2, 12)


def test_the_names_of_months():
    assert [month_of(name) for name in ("JAN", "Sept", "december", "Mart")] == [1, 9, 12, 0]
    assert re.findall(rf"\b{MONTH}\b", "sept, mart, june, may") == ["sept", "june", "may"]
    assert re.findall(MONTH_IN_PROSE, "It may, in May or may 2026", re.IGNORECASE) == ["May", "may"]


def test_any_day_is_read_back_in_every_style():
    random = Random(1)
    forms = {"%Y-%m-%d": "", "%d %b %Y": "", "%B %d, %Y": "", "%d/%m/%Y": "dmy", "%m/%d/%y": "mdy", "%d.%m.%y": "dmy"}
    for _ in range(500):
        day = date(1969, 1, 1) + timedelta(random.randrange(36_000))
        for form, order in forms.items():
            for style in (CELL, BANK, BANK_COLUMN):
                assert date(*read_date(day.strftime(form), style)[order]) == day


def test_any_text_gives_only_real_days():
    random = Random(2)
    pieces = [*"//--.. ,':年\u0663\u00b2", "0", "4", "12", "31", "2026", "May", "th", "Mon "]
    for _ in range(10_000):
        text = "".join(random.choices(pieces, k=random.randint(1, 6)))
        for style in (CELL, BANK, BANK_COLUMN):
            for year, month, day in read_date(text, style).values():
                date(year or 2000, month, day)
        assert all(read_date(found, BANK) for found in find_dates(text, BANK))
