"""A text that is one number, in each style."""

from decimal import Decimal
from random import Random

import pytest

from roundel.grammar.characters import plain
from roundel.grammar.numbers import BANK, CELL, PRINTED, PROSE, is_number, read_number
from roundel.grammar.numerals import MARKS, fits, spelled, uses_decimal_comma, usual_amount
from roundel.grammar.prose import find_numbers


def value(text, style, mark="."):
    written = read_number(text, style)
    found = written.value(mark) if written else None
    return None if found is None else f"{found:f}"


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [
        ("1234", "1234", "1234"),
        ("1,234", "1234", "1.234"),
        ("1,234.50", "1234.50", None),
        ("1.234,50", None, "1234.50"),
        ("1\xa0234,5", None, "1234.5"),
        ("1\u2019234.5", "1234.5", None),
        ("12,34,567", "1234567", None),
        (".5", "0.5", None),
        ("\uff11\uff12", "12", "12"),
        ("1,23,4", None, None),
        ("1.2.3", None, None),
    ],
)
def test_digits_under_each_decimal_mark(text, with_point, with_comma):
    for style in (CELL, BANK, PRINTED):
        assert (value(text, style, "."), value(text, style, ",")) == (with_point, with_comma)


@pytest.mark.parametrize(
    ("text", "in_cell", "in_bank", "in_print"),
    [
        ("(£1,205)", "-1205", "-1205", "-1205"),
        ("$   (1,205)", "-1205", "-1205", "-1205"),
        ("\u22125", "-5", "-5", "-5"),
        ("5-", "-5", "-5", "-5"),
        ("USD -$5", "-5", "-5", "-5"),
        ("Rs.500", "500", "500", "500"),
        ("NT$5", "5", "5", "5"),
        ("7.5%", "0.075", None, "0.075"),
        ("1.5E+03", "1500", "1500", None),
        ("12E3", None, "12000", None),
        ("007", None, "7", "7"),
        ("5+", None, "5", None),
        ("(-5)", None, "-5", "-5"),
        ("1,200.-", None, "1200", None),
        ("kr. 50", None, "50", None),
        ("50 CR", None, "50", "50"),
        ("DR 50", None, "50", None),
        ("2.5bn", None, None, "2500000000"),
        ("25 bps", None, None, "0.0025"),
        ("41* (a)", None, None, "41"),
        ("41)", None, None, "41"),
        ("2026 k€", None, None, None),
        ("10-k", None, None, None),
        ("5 apples", None, None, None),
        ("5 and 6", None, None, None),
        ("", None, None, None),
    ],
)
def test_what_each_style_allows(text, in_cell, in_bank, in_print):
    assert [value(text, style) for style in (CELL, BANK, PRINTED)] == [in_cell, in_bank, in_print]


@pytest.mark.parametrize(
    ("text", "side", "currency"),
    [
        ("£5 DR", "debit", "£"),
        ("5 (Cr)", "credit", ""),
        ("C 5", "credit", ""),
        ("5 EUR S", "debit", "EUR"),
        ("5 O/D", "overdrawn", ""),
        ("5 zł", "", "zł"),
    ],
)
def test_a_banks_sides_and_currencies(text, side, currency):
    affixes = read_number(text, BANK).affixes
    assert (affixes.side, affixes.currency, affixes.negative) == (side, currency, False)


def test_a_text_can_look_like_a_number_and_have_no_value():
    assert is_number("1.2.3", PRINTED)
    assert not is_number("(5", CELL)


@pytest.mark.parametrize(
    ("words", "digits"),
    [
        ("half a", "0.5"),
        ("a hundred", "100"),
        ("Twenty-five", "25"),
        ("two and a half", "2.5"),
        ("one point two five", "1.25"),
        ("two million five hundred", "2500"),
        ("three thousand two hundred", "3200"),
        ("two million five hundred thousand and three", "2500003"),
    ],
)
def test_numbers_in_words(words, digits):
    assert spelled(words) == digits


def test_a_texts_decimal_mark_is_the_one_that_most_of_its_numbers_need():
    assert uses_decimal_comma("1.234,5 and 12,5 and 3.5")
    assert not uses_decimal_comma("1,234.5 and 12,5")
    assert not uses_decimal_comma("1,234")


def test_plain_characters_keep_their_places():
    assert plain("\u2212\uff11\u202f000 £") == "-1 000 £"


def test_every_style_reads_the_same_value_from_any_usual_writing():
    random = Random(1)
    for _ in range(2000):
        size = Decimal(random.randrange(1, 10 ** random.randint(1, 12))).scaleb(-2)
        group, mark = random.choice([",.", ".,", " ,", "'.", "\xa0,"])
        digits = f"{size:,}".translate(str.maketrans(",.", group + mark))
        form = random.choice(["{}", "£{}", "{} EUR", "-{}", "\u2212${}", "$({})", "(€{})", "{}-"])
        text = form.format(digits)
        expected = -size if set(form) & set("-\u2212(") else size
        for style in (CELL, BANK, PRINTED, PROSE):
            assert read_number(text, style).value(mark) == expected, text
        [found] = find_numbers(text, comma=mark == ",", years=True)
        assert (found.text, found.value, found.minus or found.brackets) == (text, float(size), expected < 0)


def test_the_short_cut_agrees_with_the_grammar_and_no_text_raises():
    random = Random(2)
    pieces = [*"0159.,.,-+() '%$#\n\0\u0663\u00b2", "000", "12", "e5", "E-99", "CR", "kr.", "EUR"]
    usual = 0
    for _ in range(10_000):
        text = "".join(random.choices(pieces, k=random.randint(1, 5)))
        for mark in MARKS:
            values = {style: value(text, style, mark) for style in (CELL, BANK, PRINTED, PROSE)}
            if (quick := usual_amount(text, mark)) is not None:
                assert f"{quick:f}" == values[BANK], text
                usual += 1
            assert fits(text, mark, padded=True) or not fits(text, mark)
    assert usual > 500
