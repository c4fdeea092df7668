"""The part of a page that is shown for a question."""

from support.examples import examples

from roundel.documents.excerpts import excerpt

OTHER = "This line is about some other matter, and is of no interest to anyone here.\n"
TABLE = "Costs\n(£000)\n| Line | May |\n| --- | --- |\n"
EXCERPTS = {
    "a short page": ("Acme.\nRent rose.", "fuel", "Acme.\nRent rose."),
    "the opening and the best line": (f"Acme.\n{OTHER}Fuel rose.", "fuel", "Acme.\n…\nFuel rose."),
    "a line that runs on": (f"Acme.\n{OTHER}Fuel rose\nin May.", "fuel", "Acme.\n…\nFuel rose\nin May."),
    "a sentence of a long line": (
        "Acme. " + OTHER.replace("\n", " ") * 5 + "Fuel rose.",
        "fuel",
        "Acme.\n…\nFuel rose.",
    ),
    "a row with its header": (f"{TABLE}| Rent and rates | 6 |\n| Tax | 5 |", "tax", f"{TABLE}| Tax | 5 |"),
    "another ending": (f"{TABLE}| Rent and rates | 6 |\n| Leased | 5 |", "leases", f"{TABLE}| Leased | 5 |"),
}


@examples(("text", "word", "shown"), EXCERPTS)
def test_an_excerpt_has_the_best_lines_with_their_context(text, word, shown):
    assert excerpt(text, [word], size=70) == shown
