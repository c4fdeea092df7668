"""Blocks gathered into pages, and the caption that a table takes from those above it."""

from support.examples import examples

from roundel.documents.pages import Table
from roundel.documents.readers.paging import PAGE_SIZE, Heading, caption_above, groups

CAPTIONS = {
    "a heading and a unit": ([Heading("Costs"), "*(£000)*"], ("Costs", "£000")),
    "short lines": (["Acme\nCosts"], ("Acme - Costs", "")),
    "nothing above a heading": (["Acme", Heading("Costs")], ("Costs", "")),
    "nothing above another table": (["Costs", Table(["Line"], [])], ("", "")),
    "a sentence": (["Our costs rose."], ("", "")),
    "a unit with a full stop": (["In millions."], ("", "In millions")),
    "a short sentence about the unit": (["Costs are shown in millions."], ("", "are shown in millions")),
    "a unit in a sentence about something else": (
        ["We counted our many customers in millions for the first time."],
        ("", ""),
    ),
}


@examples(("blocks", "caption"), CAPTIONS)
def test_a_table_takes_its_caption(blocks, caption):
    assert caption_above(blocks, []) == caption


def test_a_heading_stays_with_what_follows_it():
    half = "x" * (PAGE_SIZE * 2 // 3)
    assert list(groups([half, Heading("Costs"), half])) == [[half], [Heading("Costs"), half]]


def test_long_text_is_cut_after_a_sentence():
    pieces = [piece for [piece] in groups(["Our costs rose again. " * 300])]
    assert len(pieces) == 2 and pieces[0].endswith("again.")
