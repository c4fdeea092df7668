"""From positioned words to lines and chunks, with an example of each rule."""

from support.examples import examples

from roundel.documents.readers.pdf.lines import Word
from roundel.documents.readers.pdf.reading_order import lines_of

HEIGHT = 10


def typeset(*items, left=0, top=0):
    """Words along a line. A number between two is their gap, in heights, and `^` raises a word as a footnote mark.

    Capitals are wider than other characters, so a line in just one case is set as by a typewriter.
    """
    words = []
    for item in items:
        if not isinstance(item, str):
            left += item * HEIGHT
            continue
        text = item.removeprefix("^")
        right = left + sum(9 if character.isupper() else 7 for character in text)
        words.append(Word(text, left, top, right, top + (HEIGHT if text == item else 6)))
        left = right
    return words


def sentence(text, **place):
    return typeset(*(item for word in text.split() for item in (word, 0.3)), **place)


def texts(words):
    return [line.text for line in lines_of(words)]


FIVE_WORDS = ["We", 0.3, "do", 0.3, "not", 0.3, "owe", 0.3, "Acme"]
CHUNKS = {
    "a space": (["Net", 0.3, "sales"], ["Net sales"]),
    "a wide gap": (["Net", 0.7, "sales"], ["Net", "sales"]),
    "a space between words, even after a figure": (["5m", 0.3, "nil"], ["5m nil"]),
    "a word drawn in parts": (["R", 0, "evenue"], ["Revenue"]),
    "whole words that touch": (["Net", 0, "sales"], ["Net sales"]),
    "a footnote's number": (["2,340", 0, "^1"], ["2,340 (1)"]),
    "a footnote's letter": (["2,340", 0, "^a"], ["2,340 a"]),
    "a bullet": (["•", 3, "Fuel"], ["• Fuel"]),
    "a currency sign far from its figure": (["$", 4, "1,200"], ["$1,200"]),
    "a currency sign and brackets": (["$", 2, "(", 0.2, "35", 1, ")"], ["$(35)"]),
    "a currency sign before a figure that has one": (["$", 4, "$5"], ["$", "$5"]),
    "a currency code beside its figure": (["USD", 0.3, "500"], ["USD 500"]),
    "a column of currency codes": (["USD", 2, "500"], ["USD", "500"]),
    "a percent sign set apart": (["7.5", 1, "%"], ["7.5%"]),
    "a credit mark": (["1,200", 1, "CR"], ["1,200 CR"]),
    "a percent sign as the heading after a year": (["2026", 1, "%"], ["2026", "%"]),
    "a year's footnote": (["2026", 0.5, "(1)"], ["2026 (1)"]),
    "a space as the thousands mark": (["1", 0.3, "234,50"], ["1 234,50"]),
    "a currency sign after its figure": (["12", 0.3, "€"], ["12 €"]),
    "a currency sign between figures": (["12", 0.3, "€", 2, "15"], ["12", "€15"]),
    "figures that are close": (["1,200", 0.3, "3,400"], ["1,200", "3,400"]),
    "a range": (["5", 0.3, "-"], ["5 -"]),
    "a figure and its noun": (["40", 0.3, "vans"], ["40 vans"]),
    "a column's sign close to the label": (["Sales", 0.3, "$", 4, "500"], ["Sales", "$500"]),
    "a sign in a sentence": (["Sales", 0.3, "$", 0, "5"], ["Sales $5"]),
    "a typewriter's space": (["net", 0.7, "sales"], ["net sales"]),
    "a space in justified prose": ([*FIVE_WORDS, 1, "more"], ["We do not owe Acme more"]),
    "a figure after a long label": ([*FIVE_WORDS, 1, "500"], ["We do not owe Acme", "500"]),
    "a spaced leader": (["Sales", 0.3, ".", 0.3, ".", 0.3, "500"], ["Sales", "500"]),
    "a full stop": (["Sales", 0, "."], ["Sales."]),
    "a solid leader": (["Sales........500"], ["Sales", "500"]),
    "figures that touch": (["$1,200$3,400"], ["$1,200", "$3,400"]),
    "bracketed figures that touch": (["(120)(340)"], ["(120)", "(340)"]),
    "a figure with its digits spaced": (["1 , 2 3 4"], ["1,234"]),
}


@examples(("items", "chunks"), CHUNKS)
def test_a_line_is_cut_into_chunks(items, chunks):
    [line] = lines_of(typeset(*items))
    assert [chunk.text for chunk in line.chunks] == chunks


ROWS = {
    "a label and an amount": (["Sales", "500"], True),
    "a label and a dash": (["Sales", "-"], True),
    "years": (["Line", "2026", "2025"], False),
    "minus one": (["Sales", "(1)"], True),
    "a footnote among headings": (["Line", "Actual", "(1)", "Budget"], False),
}


@examples(("cells", "is_row"), ROWS)
def test_which_lines_are_rows(cells, is_row):
    [line] = lines_of(typeset(*(item for cell in cells for item in (cell, 3))))
    assert line.is_row is is_row


LEVELS = {
    "a word set slightly low": (Word("b", 50, 3, 57, 13), ["a b"]),
    "a word half a line down": (Word("b", 50, 6, 57, 16), ["a", "b"]),
    "a far larger word": (Word("B", 50, 0, 70, 30), ["a", "B"]),
    "a watermark": (Word("DRAFT", 50, -50, 300, 50), ["DRAFT", "a"]),
}


@examples(("word", "lines"), LEVELS)
def test_which_words_share_a_line(word, lines):
    assert texts([*typeset("a"), word]) == lines


LEFT = "some words on the left"
RIGHT = "more words on the right"


def paired(count, left=LEFT, right=RIGHT, top=0):
    tops = range(top, top + 12 * count, 12)
    return [word for top in tops for word in sentence(left, top=top) + sentence(right, left=200, top=top)]


def test_each_band_between_headings_is_read_by_itself():
    heading = "A heading that runs right across the page and its gutter"
    words = paired(4) + sentence(heading, top=60) + paired(2, top=80)
    assert texts(words) == [LEFT] * 4 + [RIGHT] * 4 + [heading] + [f"{LEFT} {RIGHT}"] * 2


NOT_COLUMNS = {
    "too few lines": (3, LEFT, RIGHT),
    "short cells": (5, "some words", "more words"),
    "unequal widths": (5, "a b c d e", RIGHT),
}


@examples(("count", "left", "right"), NOT_COLUMNS)
def test_what_is_not_two_columns_of_prose_is_read_across(count, left, right):
    assert texts(paired(count, left, right)) == [f"{left} {right}"] * count
