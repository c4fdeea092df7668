"""The part of a page that is shown for a question."""

from hypothesis import given
from hypothesis import strategies as st
from support.examples import examples

from roundel.documents.excerpts import excerpt

OTHER = "This line is about some other matter, and is of no interest to anyone here.\n"
TABLE = "Costs\n(£000)\n| Line | May |\n| --- | --- |\n"
FILLER = "| A row that has a long label, and is of no interest to anyone who reads it | 6 |\n"
ONE = "| … 1 row left out |\n"
TWO = "| … 2 rows left out |\n"
EXCERPTS = {
    "a short page": ("Acme.\nRent rose.", "fuel", "Acme.\nRent rose."),
    "the opening and the best line": (f"Acme.\n{OTHER}Fuel rose.", "fuel", "Acme.\n…\nFuel rose."),
    "a line that runs on": (f"Acme.\n{OTHER}Fuel rose\nin May.", "fuel", "Acme.\n…\nFuel rose\nin May."),
    "a sentence of a long line": (
        "Acme. " + OTHER.replace("\n", " ") * 5 + "Fuel rose.",
        "fuel",
        "Acme.\n…\nFuel rose.",
    ),
    "the headings above it": (
        f"# Acme\n{OTHER}## Europe and the countries around the Mediterranean\n## Asia\n{OTHER}Fuel rose.",
        "fuel",
        "# Acme\n…\n## Asia\n…\nFuel rose.",
    ),
    "rows left out on both sides": (
        f"{TABLE}{FILLER * 2}| Tax | 5 |\n{FILLER}",
        "tax",
        f"{TABLE}{TWO}| Tax | 5 |\n{ONE}",
    ),
    "another ending": (f"{TABLE}{FILLER}| Leased | 5 |", "leases", f"{TABLE}{ONE}| Leased | 5 |"),
    "a second header row": (
        f"{TABLE}|  | Actual |\n{FILLER}| Tax | 5 |",
        "tax",
        f"{TABLE}|  | Actual |\n{ONE}| Tax | 5 |",
    ),
    "sections within a year": (
        f"{TABLE}| 2024 |  |\n| North: |  |\n{FILLER}| South: |  |\n{FILLER}| Tax | 5 |",
        "tax",
        f"{TABLE}| 2024 |  |\n{TWO}| South: |  |\n{ONE}| Tax | 5 |",
    ),
    "a section that has ended": (
        f"{TABLE}| North: |  |\n{FILLER}| Total north | 6 |\n{FILLER}| Tax | 5 |",
        "tax",
        f"{TABLE}{TWO}| Total north | 6 |\n{ONE}| Tax | 5 |",
    ),
    "a header that comes again": (
        f"{TABLE}{FILLER}|  | June 2026 |\n{FILLER}| Tax | 5 |",
        "tax",
        f"{TABLE}{ONE}|  | June 2026 |\n{ONE}| Tax | 5 |",
    ),
    "a label that stands for several rows": (
        "| Site | Line | May |\n| --- | --- | --- |\n| Hull | Rent | 1 |\n| Leeds | Rent | 2 |\n|  | Tax | 5 |",
        "tax",
        f"| Site | Line | May |\n| --- | --- | --- |\n{ONE}| Leeds | Rent | 2 |\n|  | Tax | 5 |",
    ),
    "a sheet's section": (
        f"| # | A: | B: May |\n| --- | --- | --- |\n| 2 | 2024 |  |\n| 3 {FILLER}| 4 | Tax | 5 |",
        "tax",
        f"| # | A: | B: May |\n| --- | --- | --- |\n| 2 | 2024 |  |\n{ONE}| 4 | Tax | 5 |",
    ),
    "a table right after another": (
        f"{TABLE}{FILLER}\n| Line | June |\n| --- | --- |\n| Tax | 5 |",
        "tax",
        "…\n| Line | June |\n| --- | --- |\n| Tax | 5 |",
    ),
    "rows that are not laid out": (f"Acme.\nSouth:\n{OTHER}Tax 5 4", "tax", "Acme.\nSouth:\n…\nTax 5 4"),
}


@examples(("text", "word", "shown"), EXCERPTS)
def test_an_excerpt_has_the_best_lines_with_their_context(text, word, shown):
    assert excerpt(text, [word], size=70) == shown.strip()


def test_of_two_rows_of_one_name_the_one_in_the_section_asked_for_is_best():
    text = f"{TABLE}| Sales: |  |\n| Europe | 90 |\n{FILLER}| Operating income: |  |\n| Europe | 7 |"
    shown = excerpt(text, ["europe", "operating income"], size=70)
    assert shown.endswith("| … 3 rows left out |\n| Operating income: |  |\n| Europe | 7 |")


@given(st.lists(st.sampled_from([*TABLE.splitlines(), "|", "||", "| # |", "# a", " ", "| Tax | 5 |", "| A: |  |"])))
def test_any_lines_give_an_excerpt_of_bounded_size(lines):
    assert len(excerpt("\n".join(lines), ["tax"], size=40)) <= 160
