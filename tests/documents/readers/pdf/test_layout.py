"""From a page's lines to its tables and prose, with an example of each rule.

A page is drawn in characters, each half as wide as it is high. A mark at the start of a line takes no room: `*` is bold
type, `^` moves the line up by half, and `=` makes its underscores ruled lines under the line above.
"""

import re
import textwrap

from support.examples import examples

from roundel.documents.pages import Table
from roundel.documents.readers.paging import Heading
from roundel.documents.readers.pdf.layout import blocks_of
from roundel.documents.readers.pdf.lines import Box, Word
from roundel.documents.readers.pdf.reading_order import lines_of

WIDTH = 5
HEIGHT = 10
LEADING = 12


def blocks(drawing):
    words = []
    rules = []
    top = 0
    for line in textwrap.dedent(drawing).splitlines():
        mark = line[:1] if line.startswith(("*", "^", "=")) else ""
        if mark != "=":
            top += LEADING / 2 if mark == "^" else LEADING
        for found in re.finditer(r"\S+", line.removeprefix(mark)):
            left, right = (WIDTH * at for at in found.span())
            if mark == "=":
                rules.append(Box(left, top + HEIGHT, right, top + HEIGHT + 1))
            else:
                words.append(Word(found[0], left, top, right, top + HEIGHT, bold=mark == "*"))
    return blocks_of(lines_of(words), rules)


def tables(drawing):
    return [block for block in blocks(drawing) if isinstance(block, Table)]


def joined(rows):
    return ["|".join(row) for row in rows]


HEADERS = {
    "stacked words": (
        """
                         Net     Gross
        Line           sales    margin
        Fuel           1,200     3,400
        """,
        "Line|Net sales|Gross margin",
    ),
    "no column of labels": (
        """
        Debit    Credit
        1,200     3,400
        """,
        "Debit|Credit",
    ),
    "an indented heading over the labels": (
        """
              Depot              Vans
        Leeds and Hull          1,200
        """,
        "Depot|Vans",
    ),
    "a heading over the labels that wraps": (
        """
                         Net
        Name of
        depot          sales
        Leeds          1,200
        """,
        "Name of depot|Net sales",
    ),
    "headings a mere space apart": (
        """
        Line        Actual Budget
        Fuel        11,200 33,400
        """,
        "Line|Actual|Budget",
    ),
    "plain words above other headings": (
        """
                       Road and rail
        Line         Actual   Budget
        Fuel         11,200   33,400
        """,
        "Line|Road and rail Actual|Road and rail Budget",
    ),
    "periods over an amount and its percentage": (
        """
                     2026              2025
        Fuel        1,200    12%      3,400    15%
        """,
        "|2026|2026|2025|2025",
    ),
    "headings over a repeating set": (
        """
                       Leeds                    Hull
        Line      Actual   Budget   Gap   Actual   Budget   Gap
        Fuel      11,200   33,400   100   11,200   33,400   100
        """,
        "Line|Leeds Actual|Leeds Budget|Leeds Gap|Hull Actual|Hull Budget|Hull Gap",
    ),
    "words flush with one column of a repeating set": (
        """
                             Net              Gross
        Line      Units    sales    Units    margin
        Fuel      1,200    3,400    1,200    13,400
        """,
        "Line|Units|Net sales|Units|Gross margin",
    ),
    "an underline": (
        """
                               Hull
        =                      ______________
        Line                   Vans     Cars    Total
        Fuel                  1,200    3,400    4,600
        """,
        "Line|Hull Vans|Hull Cars|Total",
    ),
    "a rule under the whole row": (
        """
                               Hull
        =_____________________________________________
        Line                   Vans     Cars    Total
        Fuel                  1,200    3,400    4,600
        """,
        "Line|Hull Vans|Cars|Total",
    ),
    "a rule under other words": (
        """
                               Hull
        Line                   Vans     Cars    Total
        =                      ______________
        Fuel                  1,200    3,400    4,600
        """,
        "Line|Hull Vans|Cars|Total",
    ),
    "a period centred on three columns": (
        """
                              2026
        Line         Vans     Cars    Total
        Fuel        1,200    3,400    4,600
        """,
        "Line|2026 Vans|2026 Cars|2026 Total",
    ),
    "a word over the middle one of three columns": (
        """
                              Used
        Line         Vans     Cars    Total
        Fuel        1,200    3,400    4,600
        """,
        "Line|Vans|Used Cars|Total",
    ),
    "a period off centre above years": (
        """
                    Year ended
        Line              2026           2025           2024
        Fuel             1,200          3,400          4,600
        """,
        "Line|Year ended 2026|Year ended 2025|Year ended 2024",
    ),
}


@examples(("drawing", "header"), HEADERS)
def test_headings_go_to_their_columns(drawing, header):
    [table] = tables(drawing)
    assert "|".join(table.header) == header


ROWS = {
    "a dash that is centred in its column": (
        """
        Line            2026
        Fuel           1,200
        Rent         -
        """,
        ["Fuel|1,200", "Rent|-"],
    ),
    "debits and credits, never in one row": (
        """
        Line       Debit    Credit
        Fuel       1,200
        Rent                 3,400
        """,
        ["Fuel|1,200|", "Rent||3,400"],
    ),
    "a gap inside one label": (
        """
        Line                    2026
        Tax    (net)           1,200
        Fuel and tolls         3,400
        Rent and rates         5,600
        """,
        ["Tax (net)|1,200", "Fuel and tolls|3,400", "Rent and rates|5,600"],
    ),
    "a label that runs up to its figure": (
        """
        Line           2026     2025
        Fuel          1,200    1,100
        Rent and tax 13,400    3,300
        """,
        ["Fuel|1,200|1,100", "Rent and tax|13,400|3,300"],
    ),
    "sections": (
        """
        Line           2026
        Income
        Sales         1,200
        Costs of running vans
        Fuel          3,400
        """,
        ["Income|", "Sales|1,200", "Costs of running vans|", "Fuel|3,400"],
    ),
    "a section that is centred under the header": (
        """
        Line           2026     2025
                          Assets
        Vans          1,200    1,100
        """,
        ["Assets||", "Vans|1,200|1,100"],
    ),
    "a section in a table with no header": (
        """
        Costs:
        fuel          1,200
        rent          3,400
        """,
        ["Costs:|", "fuel|1,200", "rent|3,400"],
    ),
    "a title in a table with no header": (
        """
        Costs
        Fuel          1,200
        Rent          3,400
        """,
        ["Fuel|1,200", "Rent|3,400"],
    ),
    "rows of figures that are printed over each other": (
        """
        Line           2026
        Fuel          1,200
        ^Rent          3,400
        """,
        ["Fuel|1,200", "Rent|3,400"],
    ),
    "a label that goes on in lower case": (
        """
        Line           2026
        Profit
        after tax     1,200
        Phones
        iPhone        3,400
        """,
        ["Profit after tax|1,200", "Phones|", "iPhone|3,400"],
    ),
    "a label that is unfinished": (
        """
        Line           2026
        Plant and
        Vans          1,200
        Tax (see
        Note B)       3,400
        """,
        ["Plant and Vans|1,200", "Tax (see Note B)|3,400"],
    ),
    "a label that ran out of room": (
        """
        Line                                        2026
        Amounts That Fall Due After One Whole
        Year                                       1,200
        """,
        ["Amounts That Fall Due After One Whole Year|1,200"],
    ),
    "a long bold section": (
        """
        Line                                        2026
        *Amounts That Fall Due After One Whole
        Loans                                      1,200
        """,
        ["Amounts That Fall Due After One Whole|", "Loans|1,200"],
    ),
    "figures centred beside two lines of label": (
        """
        Line           2026
        Rent          3,400
        Vehicle
        ^              1,200
        ^Costs
        Tax             500
        """,
        ["Rent|3,400", "Vehicle Costs|1,200", "Tax|500"],
    ),
    "the end of the last label": (
        """
        Line           2026
        Profit        1,200
        after tax
        Next comes prose
        """,
        ["Profit after tax|1,200"],
    ),
    "a total with no label": (
        """
        Line           2026
        Fuel          1,200
        Rent          3,400
                      4,600
        """,
        ["Fuel|1,200", "Rent|3,400", "|4,600"],
    ),
    "a cell of words that wraps": (
        """
        Ref      Debit    Reason     Depot
        J1       1,200    Fuel for   Leeds
                          the vans   North
        J2       3,400    Rent for   Hull
                          May
        """,
        ["J1|1,200|Fuel for the vans|Leeds North", "J2|3,400|Rent for May|Hull"],
    ),
    "a remark in the place of a figure": (
        """
        Line           2026
        Fuel          1,200
        Rent            TBC
        Tax           3,400
        """,
        ["Fuel|1,200", "Rent|TBC", "Tax|3,400"],
    ),
    "no figures at all": (
        """
        Depot      Manager
        Leeds      Ann
        Hull       Bob
        """,
        ["Leeds|Ann", "Hull|Bob"],
    ),
}


@examples(("drawing", "rows"), ROWS)
def test_lines_become_rows(drawing, rows):
    [table] = tables(drawing)
    assert joined(table.rows) == rows


FUEL = "Line           2026\nFuel          1,200\n"
RENT = "Rent          3,400\nTax             500\n"
COUNTS = {
    "one row with no header": ("Fuel          1,200", 0),
    "a numbered list": ("1.    Fuel\n2.    Rent\n3.    Tax", 0),
    "two lines of words": ("Depot      Manager\nLeeds      Ann", 0),
    "words that do not line up": ("Depot      Manager\nLeeds    Ann\nHull         Bob", 0),
    "an empty line between rows": (FUEL + "\n" + RENT, 1),
    "a wide gap between rows": (FUEL + "\n\n\n" + RENT, 2),
    "a sentence across the columns": (FUEL + "Other costs rose in the year.\n" + RENT, 2),
    "a new header": (FUEL + "Line           2025\n" + RENT, 2),
    "many lines with no figures": (FUEL + "Costs\n" * 7 + RENT, 2),
}


@examples(("drawing", "count"), COUNTS)
def test_how_many_tables_there_are(drawing, count):
    assert len(tables(drawing)) == count


LONG = "Our vans went further than ever before, and " * 3
CAPTIONS = {
    "a title and a unit": ("Acme Inc.\nCosts\n(£000)\n" + FUEL, "Acme Inc. - Costs", "£000"),
    "a title centred over the table": ("       Costs\n" + FUEL, "Costs", ""),
    "a unit in the header": ("              (£000)\n" + FUEL, "", "£000"),
    "a unit below the header": ("Line           2026\n(£000)\nFuel          1,200", "", "£000"),
    "a unit in the sentence before": ("Our costs for the year were these (in millions):\n" + FUEL, "", "in millions"),
    "a unit at the top of the page": ("(£000)\nOur costs for the year were all quite low.\n" + FUEL, "", "£000"),
    "a page number": ("Page 3\nCosts\n" + FUEL, "Costs", ""),
    "a year": ("2026\nCosts\n" + FUEL, "2026 - Costs", ""),
    "a line far above the title": ("Acme\n\n\n\nCosts\n" + FUEL, "Costs", ""),
    "the end of a paragraph": (f"{LONG}\nLeeds\n" + FUEL, "", ""),
    "a bold title below a paragraph": (f"{LONG}\n*Leeds\n" + FUEL, "Leeds", ""),
    "the next part of a statement": ("Costs (£000)\n" + FUEL + FUEL, "Costs", "£000"),
}


@examples(("drawing", "title", "unit"), CAPTIONS)
def test_a_table_takes_its_title_and_unit(drawing, title, unit):
    assert tables(drawing)[-1] == Table(["Line", "2026"], [["Fuel", "1,200"]], title, unit)


def test_a_second_unit_in_a_caption_is_kept_as_text():
    text, table = blocks("Shares in thousands\nCosts (£m)\n" + FUEL)
    assert text == "Shares in thousands" and table.unit == "£m"


FULL = "This line is long enough to have been wrapped by"
PROSE = {
    "an empty page": ("", []),
    "a bold heading": ("*Costs\nThey rose.", [Heading("Costs"), "They rose."]),
    "a bold sentence": ("*They rose.", ["They rose."]),
    "a bold page number": ("*Page 3", ["Page 3"]),
    "a full line": (f"{FULL}\nthe margin.", [f"{FULL} the margin."]),
    "short lines": ("1 High Street\nLeeds", ["1 High Street\nLeeds"]),
    "a bullet": (f"{FULL}\n• Fuel", [f"{FULL}\n• Fuel"]),
    "two paragraphs": ("One.\n\nTwo.", ["One.", "Two."]),
}


@examples(("drawing", "expected"), PROSE)
def test_prose_has_headings_and_paragraphs(drawing, expected):
    assert blocks(drawing) == expected
