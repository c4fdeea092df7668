"""Currencies, scales, and the notes that state them."""

import pytest

from roundel.documents.tables import split_unit
from roundel.grammar.currencies import currencies_in, currency_of, same_currency
from roundel.grammar.prose import find_numbers
from roundel.grammar.scales import WORDS, scale_name, scale_of
from roundel.grammar.units import Unit, read_unit


@pytest.mark.parametrize(
    ("written", "code"),
    [("£", "GBP"), ("Pounds", "GBP"), ("HK$", "HKD"), ("dollars", "$"), ("Rs.", "INR"), ("RMB", "CNY"), ("cents", "")],
)
def test_a_currencys_code(written, code):
    assert currency_of(written) == code


def test_a_shared_sign_can_be_any_of_its_currencies():
    assert same_currency("$", "CAD")
    assert not same_currency("USD", "CAD")


def test_currencies_are_not_found_within_words():
    assert currencies_in("EUROPE, FRAUD and RUBBER in US$ or CHFm, and yen") == {"USD", "CHF", "JPY"}


@pytest.mark.parametrize(
    ("written", "scale"),
    [("Millions", 6), ("mrd", 9), ("k", 3), ("lakhs", 5), ("%", -2), ("pence", -2), ("bps", -4), ("x", None)],
)
def test_a_words_scale(written, scale):
    assert scale_of(written) == scale


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Sales (£'000)", Unit(3, "GBP")),
        ("US$ in millions", Unit(6, "USD")),
        ("(Thousands of euros)", Unit(3, "EUR")),
        ("EUR mln", Unit(6, "EUR")),
        ("TEUR", Unit(3, "EUR")),
        ("MSEK", Unit(6, "SEK")),
        ("revenue_usd_m", Unit(6, "USD")),
        ("Price (£)", Unit(0, "GBP")),
        ("(In millions, except per share data)", Unit(6, excepts=" per share data")),
        ("(Dollars in millions, shares in thousands)", Unit(6, "$", shares=3)),
        ("A loan of 5,000", Unit()),
    ],
)
def test_what_a_note_says(text, unit):
    assert read_unit(text) == unit


@pytest.mark.parametrize(("word", "scale"), WORDS.items())
def test_a_scale_word_is_known_everywhere(word, scale):
    assert find_numbers(f"In May 5 {word}")[0].scale == scale
    assert read_unit(f"in {word}s").scale == scale
    assert split_unit(f"Sales in {word}s") == ("Sales", scale_name(scale))


def test_a_firms_initials_are_not_rupees():
    assert split_unit("Audited by RSM") == ("Audited by RSM", "")


@pytest.mark.parametrize(
    ("note", "scale", "currency"),
    [
        ("in Mio. €", 6, "EUR"),
        ("en millions d'euros", 6, "EUR"),
        ("en milliers d\u2019euros", 3, "EUR"),
        ("in T€", 3, "EUR"),
        ("in Tausend EUR", 3, "EUR"),
        ("Alle Angaben in TEUR, außer je Aktie", 3, "EUR"),
        ("miles de euros", 3, "EUR"),
        ("migliaia di euro", 3, "EUR"),
        ("€/000", 3, "EUR"),
        ("R$ mil", 3, "BRL"),
        ("x € 1.000", 3, "EUR"),
        ("x 1,000", 3, ""),
        ("en billions d'euros", 12, "EUR"),
        ("in billions of euros", 9, "EUR"),
        ("tkr", 3, "kr"),
        ("w tys. zł", 3, "PLN"),
        ("k€", 3, "EUR"),
        ("M€", 6, "EUR"),
        ("$ in 000s", 3, "$"),
        ("£'000s", 3, "GBP"),
        ("USD MM", 6, "USD"),
        ("usd m", 6, "USD"),
        ("$mm", 6, "$"),
        ("Dollars in Millions", 6, "$"),
        ("'000", 3, ""),
        ("figures in thousands", 3, ""),
        ("£", 0, "GBP"),
        ("EUR", 0, "EUR"),
        ("in euros", 0, "EUR"),
        ("in whole dollars", 0, "$"),
        ("montants en euros", 0, "EUR"),
    ],
)
def test_a_note_is_read_and_parted_from_its_title(note, scale, currency):
    for text in (note, f"({note})", f"Sales ({note})"):
        assert (read_unit(text).scale, read_unit(text).currency) == (scale, currency)
    assert split_unit(note) == ("", note)
    assert split_unit(f"Sales ({note})") == ("Sales", note)


@pytest.mark.parametrize(
    "text",
    ["(milj. euroa)", "(ezer Ft)", "ezer EUR", "Sales in EUR milj.", "Sales (m) (EUR)", "(EUR) ezer", "(USD mil)"],
)
def test_an_unknown_scale_is_never_ones(text):
    assert read_unit(text).scale is None
    assert read_unit(split_unit(text)[1]).scale is None


@pytest.mark.parametrize(
    "text",
    [
        "Umsatz 4,8 Mio. €",
        "TEUR 450",
        "($1,000)",
        "5 x 1,000",
        "one in 1,000",
        "in miles",
        "Debt denominated in euros",
        "Euro",
        "$ -",
    ],
)
def test_an_amount_or_a_label_is_no_note(text):
    assert read_unit(text).scale is None
    assert split_unit(text) == (text, "")
