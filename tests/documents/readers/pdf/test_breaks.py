"""Tables that run over a page break."""

from support.examples import examples

from roundel.documents.pages import Table
from roundel.documents.readers.pdf.breaks import joined

HEADER = ["Line", "2026"]
NO_HEADER = ["", ""]
ROWS = [["Fuel", "1,200"]]
START = Table(HEADER, ROWS, "Costs", "£000")
PROSE = "A paragraph of prose. " * 10

CONTINUATIONS = {
    "no header": Table(NO_HEADER, ROWS),
    "the same header": Table(HEADER, ROWS),
    "the same title": Table(HEADER, ROWS, "Costs"),
    "a title that says so": Table(HEADER, ROWS, "Costs (continued)", "£000"),
}


@examples("table", CONTINUATIONS)
def test_a_table_takes_what_it_lacks_from_the_page_before(table):
    assert joined(["Acme Ltd", table], [START, "Page 1"]) == ["Acme Ltd", START]


OTHERS = {
    "another header": ([Table(["Line", "2025"], ROWS)], [START]),
    "another title": ([Table(HEADER, ROWS, "Income")], [START]),
    "more columns": ([Table(["", "", ""], [["Fuel", "1", "2"]])], [START]),
    "prose above it": ([PROSE, Table(NO_HEADER, ROWS)], [START]),
    "prose below the other": ([Table(NO_HEADER, ROWS)], [START, PROSE]),
    "nothing lacking": ([Table(HEADER, ROWS, "Costs", "£m")], [Table(HEADER, ROWS, "Costs and income")]),
}


@examples(("blocks", "earlier"), OTHERS)
def test_another_table_takes_nothing(blocks, earlier):
    assert joined(blocks, earlier) == blocks


def test_the_title_of_a_part_with_no_header_is_a_section():
    [table] = joined([Table(NO_HEADER, ROWS, "Vehicles")], [START])
    assert table == Table(HEADER, [["Vehicles", ""], *ROWS], "Costs", "£000")
