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
        ("Price (£)", Unit(None, "GBP")),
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
