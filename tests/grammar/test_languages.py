"""Numbers, notes and periods in the main European languages."""

from random import Random

import pytest

from roundel.grammar.currencies import same_currency
from roundel.grammar.periods import Period, period_in, read_marks
from roundel.grammar.prose import find_in_cell, find_numbers
from roundel.grammar.units import read_unit


def amounts(text, comma=False):
    return [(-one.value if one.minus else one.value, one.scale, one.currency) for one in find_numbers(text, comma)]


@pytest.mark.parametrize("space", [" ", "\xa0", "\u202f"])
@pytest.mark.parametrize("comma", [False, True])
@pytest.mark.parametrize(
    ("text", "value", "scale", "currency"),
    [
        ("4.812,6 Mio. €", 4812.6, 6, "EUR"),
        ("EUR 1,2 Mrd", 1.2, 9, "EUR"),
        ("3,5 Milliarden Euro", 3.5, 9, "EUR"),
        ("1 234 M€", 1234, 6, "EUR"),
        ("2,1 Md€", 2.1, 9, "EUR"),
        ("4,8 milliards d'euros", 4.8, 9, "EUR"),
        ("1,2 million d\u2019euros", 1.2, 6, "EUR"),
        ("1.200 millones de euros", 1200, 6, "EUR"),
        ("1.234 miles de euros", 1234, 3, "EUR"),
        ("3 mil millones", 3, 9, ""),
        ("2,5 miliardi", 2.5, 9, ""),
        ("€ 4,8 miljoen", 4.8, 6, "EUR"),
        ("12 Tsd. €", 12, 3, "EUR"),
        ("450 TEUR", 450, 3, "EUR"),
        ("450T€", 450, 3, "EUR"),
        ("TEUR 1.450", 1450, 3, "EUR"),
        ("120 MSEK", 120, 6, "SEK"),
        ("3 MDKK", 3, 6, "DKK"),
        ("5,2 mkr", 5.2, 6, "kr"),
        ("2 mia. kr", 2, 9, "kr"),
        ("3 mln zł", 3, 6, "PLN"),
        ("1.200,- €", 1200, None, "EUR"),
        ("12,5 Prozent", 12.5, -2, ""),
        ("12,5 %", 12.5, -2, ""),
        ("4 pour cent", 4, -2, ""),
        ("1,2 Prozentpunkte", 1.2, -2, ""),
        ("25 points de base", 25, -4, ""),
        ("minus 5 Mio. €", -5, 6, "EUR"),
        ("moins 4,8 %", -4.8, -2, ""),
        ("menos 3 millones", -3, 6, ""),
        ("meno €5", -5, None, "EUR"),
        ("./. 1.200,50 €", -1200.5, None, "EUR"),
        ("\u20135,2 Mio. €", -5.2, 6, "EUR"),
        ("\u2212€ 5 miljoen", -5, 6, "EUR"),
        ("TEUR \u2013400", -400, 3, "EUR"),
        ("(5,2) Mio. €", -5.2, 6, "EUR"),
    ],
)
def test_an_amount(text, value, scale, currency, comma, space):
    text = text.replace(" ", space)
    assert amounts(f"Total: {text}.", comma) == [(value, scale, currency)]
    assert find_numbers(f"Total: {text}.", comma)[0].text == text


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("Die Schulden betragen 1 Billion Euro", 12),
        ("1,85 Billionen Euro", 12),
        ("2 billions d'euros", 12),
        ("Le résultat est de 706 ME", 6),
        ("1,2 billón", 12),
        ("R$ 2 bilhões", 9),
        ("1,2 bln zł", 12),
        ("R$ 5 mil", 3),
        ("tiene 5 mil empleados", 3),
        ("It owes 1 Billion Euro", 9),
        ("Umsatz der Gruppe: €4.8 billion", 9),
        ("PLN 1.2 bln", 9),
        ("$2T USD", 12),
        ("It cost $5 mil", None),
        ("5 miles", None),
        ("12 mdr. efter", None),
    ],
)
def test_a_false_friend_is_read_in_its_own_language(text, scale):
    assert [number.scale for number in find_numbers(text)] == [scale]


@pytest.mark.parametrize("text", ["au moins 5", "al menos 5", "por lo menos 5", "più o meno 5", "moins de 5"])
def test_at_least_is_no_minus(text):
    assert amounts(text) == [(5, None, "")]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("4,8 Mio. € (5,1 Mio. €)", [(4.8, 6, "EUR"), (5.1, 6, "EUR")]),
        ("5,10 € (4,20 €)", [(5.1, None, "EUR"), (4.2, None, "EUR")]),
        ("120 MSEK (110)", [(120, 6, "SEK"), (110, None, "")]),
        ("120 (110) MSEK", [(120, 6, "SEK"), (110, 6, "SEK")]),
        ("SEK 1,6 (-1,4) miljarder", [(1.6, 9, "SEK"), (-1.4, 9, "SEK")]),
        ("in 2025 TEUR 450 TEUR 500", [(450, 3, "EUR"), (500, 3, "EUR")]),
        ("60 bis 70 Milliarden", [(60, 9, ""), (70, 9, "")]),
        ("entre 5 et 7 milliards", [(5, 9, ""), (7, 9, "")]),
    ],
)
def test_neighbours_keep_their_own_units_and_signs(text, found):
    assert amounts(text) == found


def test_among_decimal_commas_any_digits_after_one_are_decimals():
    assert [number.value for number in find_numbers("1 234,567 ou 1,1845", comma=True)] == [1234.567, 1.1845]


def test_a_dash_apart_from_its_number_is_a_minus_only_where_it_can_be_nothing_else():
    assert find_in_cell("\u2013 1,2", comma=True)[0].minus
    assert amounts("sank auf \u2013 1,2", comma=True) == [(-1.2, None, "")]
    assert amounts("Umsatz \u2013 1,2", comma=True) == [(1.2, None, "")]


def test_a_crown_can_be_any_of_three():
    assert same_currency("kr", "NOK")
    assert not same_currency("SEK", "NOK")


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("am 31. Dezember 2025", ["dec", "2025"]),
        ("zum 30. September", ["sep"]),
        ("le 31\xa0décembre 2025", ["dec", "2025"]),
        ("vom 1. bis 31. Mai", ["may"]),
        ("el 31 de mayo de 2025", ["may", "2025"]),
        ("im 3. Quartal", ["Q3"]),
        ("troisième trimestre", ["Q3"]),
        ("2º trimestre", ["Q2"]),
        ("III kwartał", ["Q3"]),
        ("T3 2025", ["Q3", "2025"]),
        ("3T25", ["Q3", "2025"]),
        ("1er semestre", ["H1"]),
        ("im 1. Halbjahr", ["H1"]),
        ("Geschäftsjahr 2024/25", ["2025"]),
        ("exercice 2024-2025", ["2025"]),
        ("neun Monate", ["9 months"]),
        ("i kvartalet, Seite 12", []),
        ("Mars and the Mayo Clinic at T3 [S1] 2025", ["2025"]),
        ("Rio de Janeiro 2016", ["2016"]),
    ],
)
def test_a_date_has_marks_and_no_figures(text, marks):
    assert [mark.value for mark in read_marks(text)] == marks
    assert find_numbers(text) == []


def test_a_files_period():
    assert period_in("Bericht_Dezember_2025.xlsx") == Period(2025, month=12)
    assert period_in("résultats T3 2025.pdf") == Period(2025, quarter=3)


def test_an_english_sentence_may_end_in_a_number_before_a_month():
    assert amounts("Stores rose to 31. December was busy.") == [(31, None, "")]


def test_any_text_can_be_read():
    random = Random(1)
    pieces = [
        *"()[]-\u2013 \xa0\u202f\n.,$€/x",
        "5",
        "1.000",
        "2025",
        "1,2",
        "000",
        "in ",
        "en ",
        "de ",
        "d'",
        "kr",
        "T",
    ]
    pieces += ["Mio.", "mil", "billion", "TEUR", "EUR", "euros", "moins ", "./.", "Prozent", "R$", "miles ", "Quartal"]
    pieces += ["Mai", "ſ", "İ", "mİo", "tauſend", "auguſti", "erſte ", "ſechs monate", "\u212a", "m", "1 "]  # noqa: RUF001
    for _ in range(10_000):
        text = "".join(random.choices(pieces, k=random.randint(1, 8)))
        assert all(text[one.start : one.end] == one.text for one in find_numbers(text, random.random() < 0.5))
        assert all(mark.value for mark in read_marks(text))
        assert read_unit(text).scale in (None, 0, 3, 6, 9, 12)
