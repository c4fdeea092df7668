"""Finding the tables in a sheet, with an example of each rule. In a drawing, `|` parts cells and `/` parts rows."""

from support.examples import examples

from roundel.documents.pages import Table
from roundel.documents.readers.sheets.cells import Cell, Sheet, Span
from roundel.documents.readers.sheets.grid import sheet_pages, written_table
from roundel.documents.readers.sheets.values import fill_values


def cells(drawing):
    return [[cell.strip() for cell in row.split("|")] for row in drawing.split("/")]


def page(drawing, merged=(), **facts):
    sheet = Sheet(merged=list(merged), **facts)
    for number, texts in enumerate(cells(drawing), 1):
        if any(texts):
            sheet.rows[number] = {column: Cell(text) for column, text in enumerate(texts, 1) if text}
    fill_values(sheet)
    [only] = sheet_pages(sheet)
    return only


def drawn(table):
    return " / ".join("|".join(row) for row in [table.header, *table.rows])


FUEL = "Line|May / Fuel|5 / Rent|6"
REGIONS = {
    "side by side": (
        "Line|May||Depot|Vans / Fuel|5||Leeds|7 / Rent|6||Hull|8",
        [FUEL, "Depot|Vans / Leeds|7 / Hull|8"],
    ),
    "an empty column between amounts": ("Line|May||June / Fuel|5||7", ["Line|May|June / Fuel|5|7"]),
    "an empty column before remarks": (
        "Line|May||Remark / Fuel|5||Late / Rent|6||Due",
        ["Line|May|Remark / Fuel|5|Late / Rent|6|Due"],
    ),
    "words where amounts were": (f"{FUEL} / / Depot|Vans / Leeds|7", [FUEL, "Depot|Vans / Leeds|7"]),
    "the same with no empty row": (f"{FUEL} / Tax|TBC", [f"{FUEL} / Tax|TBC"]),
    "a placeholder where amounts were": (f"{FUEL} / / Tax|[none]", [f"{FUEL} / Tax|[none]"]),
    "amounts after an empty row": (f"{FUEL} / / Tax|7", [f"{FUEL} / Tax|7"]),
    "years in order": (
        "Line|A|B / Fuel|5|6 / / Line|2026|2025 / Rent|7|8",
        ["Line|A|B / Fuel|5|6", "Line|2026|2025 / Rent|7|8"],
    ),
    "years in order, further to the right": (
        "|||||Line|A|B|C / |||||Fuel|5|6|7 / / |||||Line|2024|2025|2026 / |||||Rent|7|8|9",
        ["Line|A|B|C / Fuel|5|6|7", "Line|2024|2025|2026 / Rent|7|8|9"],
    ),
    "amounts that look like years": (
        "Line|A|B / Fuel|5|6 / / Rent|2000|1980",
        ["Line|A|B / Fuel|5|6 / Rent|2000|1980"],
    ),
    "a title after a table of words": (
        "Depot|Boss / Leeds|Ann / Vans / Make|Fuel / Ford|Diesel",
        ["Depot|Boss / Leeds|Ann", "Make|Fuel / Ford|Diesel"],
    ),
    "an empty row in a table of words": ("Depot|Boss / Leeds|Ann / / Hull|Bob", ["Depot|Boss / Leeds|Ann / Hull|Bob"]),
    "pairs above a wider table": (
        "Opening|5 / Line|May|June / Fuel|6|7",
        ["| / Opening|5", "Line|May|June / Fuel|6|7"],
    ),
    "only notes": ("Prepared by Ann / Not audited", []),
}


@examples(("drawing", "tables"), REGIONS)
def test_a_sheet_is_cut_into_tables(drawing, tables):
    assert [drawn(table) for table in page(drawing).tables] == tables


HEADERS = {
    "numbered periods": ("Month|1|2|3|4 / Fuel|5|6|7|8", [], "Month|1|2|3|4"),
    "too few numbers to be periods": ("Vans|1|2 / Fuel|5|6", [], "||"),
    "a date where a heading would be": ("2026-05-31|Late / 2026-06-30|5", [], "|"),
    "a lone column of amounts": ("Costs / Amount / 5 / 6", [], "Amount"),
    "pairs above the header": ("Period:|May / Line|Net|Tax / Fuel|5|6", [], "Line|Net|Tax"),
    "one merged heading": ("|May / Line|Net|Tax / Fuel|5|6", [Span(1, 2, 1, 3)], "Line|May Net|May Tax"),
    "a merged heading beside a corner": (
        "Line|May / |Net|Tax / Fuel|5|6",
        [Span(1, 2, 1, 3)],
        "Line|May Net|May Tax",
    ),
    "a unit above the header": ("|£000 / Line|Net|Tax / Fuel|5|6", [], "Line|Net|Tax"),
    "a corner that is merged down": (
        "Line|Net|Gross / |sales|margin / Fuel|5|6",
        [Span(1, 1, 2, 1)],
        "Line|Net sales|Gross margin",
    ),
    "a unit in the corner": ("Line|Net / £000|sales / Fuel|5", [], "Line £000|Net sales"),
    "headings over a repeating set": ("|May||June / |A|B|A|B / Fuel|5|6|7|8", [], "|May A|May B|June A|June B"),
    "headings over no such set": ("|Net||Gross / |A|B|C|D / Fuel|5|6|7|8", [], "|Net A|B|Gross C|D"),
    "a section below the header": ("Line|May / Costs / Fuel|5", [], "Line|May"),
    "a first row of words": ("Line|May / Tax|TBC / Fuel|5", [], "Line|May"),
    "a first row of dashes": ("|May / Tax|- / Fuel|5", [], "|May"),
    "a first row of placeholders": ("|May|June / Tax|[none]|[none] / Fuel|5|6", [], "|May|June"),
    "merged headings over words": (
        "Depot|Boss / |First|Last / Leeds|Ann|Lee",
        [Span(1, 1, 2, 1), Span(1, 2, 1, 3)],
        "Depot|Boss First|Boss Last",
    ),
}


@examples(("drawing", "merged", "header"), HEADERS)
def test_the_header_is_told_from_the_title_and_the_body(drawing, merged, header):
    [table] = page(drawing, merged).tables
    assert "|".join(table.header) == header


TITLES = {
    "rows above the header": (f"Acme / Costs / £000 / {FUEL}", [("Acme - Costs", "£000")]),
    "one row above an empty one": (f"Acme / / Costs / {FUEL}", [("Acme - Costs", "")]),
    "the sheet's own title": (f"Acme / £000 / / Costs / {FUEL}", [("Costs", "£000")]),
    "notes between tables": (f"{FUEL} / Not audited / / Vans / Depot|Count / Leeds|7", [("S", ""), ("Vans", "")]),
}


@examples(("drawing", "captions"), TITLES)
def test_a_table_takes_its_title_and_unit(drawing, captions):
    assert [(table.title, table.unit) for table in page(drawing, name="S").tables] == captions


ENDS = {
    "a short last row": (f"{FUEL} / Tax", [2, 3, 4]),
    "a note after an empty row": (f"{FUEL} / / Not audited", [2, 3]),
    "a long note": (f"{FUEL} / These figures have not yet been seen by the auditors", [2, 3]),
    "a total with no label": (f"{FUEL} / / |11", [2, 3, 5]),
}


@examples(("drawing", "numbers"), ENDS)
def test_footnotes_are_not_rows(drawing, numbers):
    assert page(drawing).tables[0].numbers == numbers


def test_merged_words_label_each_row_and_a_merged_amount_counts_once():
    [table] = page("Depot|Line|May / Leeds|Fuel|5 / |Rent", [Span(2, 1, 3, 1), Span(2, 3, 3, 3)]).tables
    assert drawn(table) == "Depot|Line|May / Leeds|Fuel|5 / Leeds|Rent|"


def test_what_is_hidden_is_marked():
    found = page(f"{FUEL} / / Draft", name="S", hidden=True, hidden_rows={2, 5}, hidden_columns={2})
    assert drawn(found.tables[0]) == "Line|May [hidden column] / Fuel [hidden row]|5 / Rent|6"
    assert found.label == "Sheet S (hidden), rows 2 to 3"
    assert found.text.startswith("[hidden sheet]") and found.text.endswith("Draft [hidden row]")


SIGNS = {
    "a currency sign": ("Fuel|$|5", ["Fuel", "$5"]),
    "a closing bracket": ("Fuel|(5||)", ["Fuel", "(5)"]),
    "a percent sign": ("Fuel|5|%", ["Fuel", "5%"]),
    "a percent sign further off": ("Fuel|5||%", ["Fuel", "5", "%"]),
    "a currency sign as the label": ("$|5", ["$", "5"]),
}


@examples(("drawing", "row"), SIGNS)
def test_signs_in_cells_of_their_own_join_their_figures(drawing, row):
    [table] = written_table(cells(drawing), [])
    assert table.rows == [row]


def test_a_written_table_keeps_its_title_rows_and_one_column_is_text():
    assert written_table(cells("Costs / Line|May / Fuel|5"), []) == [
        "Costs",
        Table(["Line", "May"], [["Fuel", "5"]], "Costs"),
    ]
    assert written_table(cells("One / Two"), []) == ["One\nTwo"]
