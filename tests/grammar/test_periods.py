"""The marks of a period, and the period of a name or a question."""

from random import Random

import pytest

from roundel.grammar.periods import Period, Style, period_in, read_marks, years_in


@pytest.mark.parametrize(
    ("text", "in_prose", "in_name"),
    [
        ("2026", "2026", "2026"),
        ("FY26 and CY2025", "2026, 2025", "2026, 2025"),
        ("FY26E", "2026", "2026"),
        ("2026-05-31", "2026, may", "2026, may"),
        ("May-26", "may, 2026", "may, 2026"),
        ("September 30, 2026", "sep, 2026", "sep, 2026"),
        ("Q2'26", "Q2, 2026", "Q2, 2026"),
        ("the second fiscal quarter", "Q2", "Q2"),
        ("2018/19", "2019", "2018"),
        ("FY 2018-19", "2019", "2018"),
        ("2011-12", "2012", "2011, dec"),
        ("31/05/2026", "2026", "may, 2026"),
        ("05-31-2026", "2026", "may, 2026"),
        ("4Q26", "Q4, 2026", "Q4"),
        ("fiscal 25/26, F27 and '28", "2026, 2027, 2028", ""),
        ("20261 and 2 0 2 5", "2026, 2025", ""),
        ("3rd quarter, first half and H2", "Q3, H1, H2", ""),
        ("Six months and 13 weeks", "6 months, 3 months", ""),
        ("YTD actuals against budget", "year to date, actual, budget", ""),
        ("20260531", "", "2026, may"),
        ("05 2026", "2026", "may, 2026"),
        ("2026.1", "", "2026"),
        ("AcmeFY26", "", "2026"),
        ("Q12026", "Q1", "Q1, 2026"),
        ("2026 10-K", "2026", "2026"),
        ("$2015, 2020%, 0.2019, Q10 and Wal-Mart", "", ""),
    ],
)
def test_the_spellings_that_each_style_trusts(text, in_prose, in_name):
    found = [", ".join(mark.value for mark in read_marks(text, style)) for style in (Style.PROSE, Style.NAME)]
    assert found == [in_prose, in_name]


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("FY22 and FY2021", Period(2022)),
        ("ACME_2023Q2_10Q.pdf", Period(2023, 2)),
        ("report.2023", Period(2023)),
        ("2026_May_accounts", Period(2026, 0, 5)),
        ("June 2025 and May 2026", Period(2026, 0, 5)),
        ("What did we spend in may?", Period(0, 0, 5)),
        ("Compare June and May", Period(0, 0, 6)),
        ("May we ask what it may cost?", Period()),
        ("policy 10", Period()),
        ("Whom do we NOTIFY 30 days before?", Period()),
        ("AcmeCY 26", Period(2026)),
        ("Cash at December 31", Period(0, 0, 12)),
        ("balance sheet June 30", Period(0, 0, 6)),
        ("What was paid on May 15", Period(0, 0, 5)),
        ("Accounts March 26", Period(2026, 0, 3)),
        ("01.05.2026", Period(2026, 0, 5)),
        ("Saldo 1.5.2026", Period(2026, 0, 5)),
    ],
)
def test_the_period_of_a_name_or_a_question(text, period):
    assert period_in(text) == period


def test_every_year_of_a_question():
    assert years_in("From Mar-18 to FY19 and 2020") == {2018, 2019, 2020}


def test_a_period_is_read_back_from_its_own_text():
    for year in range(1990, 2050, 7):
        periods = [Period(year), *(Period(year, n) for n in range(1, 5)), *(Period(year, 0, n) for n in range(1, 13))]
        assert [period_in(str(period)) for period in periods] == periods
    assert [Period(2026).end(), Period(2026, 1).end(), Period(2026, 0, 5).end()] == [(2026, 12), (2026, 3), (2026, 5)]


def test_any_text_gives_marks_in_order():
    random = Random(1)
    pieces = [
        *" _-/.,'qQ14\u0663",
        "05",
        "26",
        "2026",
        "FY",
        "May",
        "\u017fept",
        "APR\u0130L",
        "f\u0131rst",
        " quarter",
    ]
    for _ in range(10_000):
        text = "".join(random.choices(pieces, k=random.randint(1, 6)))
        for style in (Style.PROSE, Style.NAME):
            starts = [mark.start for mark in read_marks(text, style)]
            assert starts == sorted(starts)
        period = period_in(text)
        assert period.quarter <= 4
        assert period.month <= 12
