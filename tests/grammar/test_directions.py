"""The words that give a figure its sign."""

import pytest

from roundel.grammar.directions import read_directions


def found(text):
    return [(text[one.start : one.end], one.kind) for one in read_directions(text)]


@pytest.mark.parametrize(
    ("text", "directions"),
    [
        ("Sales grew 5%, and the net LOSS fell", [("grew", "rise"), ("LOSS", "loss"), ("fell", "fall")]),
        ("It brought in $5m and spent $2m", [("brought in", "inflow"), ("spent", "outflow")]),
        ("Income tax expense (benefit)", [("expense", "charge"), ("benefit", "benefit")]),
        ("Income before income taxes", [("Income", "profit")]),
        ("Net income (loss)", [("income", "profit"), ("loss", "loss")]),
        ("Sales were up 5% to $3m", [("up", "rise")]),
        ("It is net income. Tax was nil", [("income", "profit")]),
        ("Der Umsatz stieg, der Gewinn sank", [("stieg", "rise"), ("Gewinn", "profit"), ("sank", "fall")]),
        ("Umsatzrückgang und Konzernfehlbetrag", [("Umsatzrückgang", "fall"), ("Konzernfehlbetrag", "loss")]),
        ("Une perte en baisse", [("perte", "loss"), ("baisse", "fall")]),
        ("pérdida, perdita, nettoverlies", [("pérdida", "loss"), ("perdita", "loss"), ("nettoverlies", "loss")]),
        ("Zysk wzrósł", [("Zysk", "profit"), ("wzrósł", "rise")]),
    ],
)
def test_each_direction_and_its_place(text, directions):
    assert found(text) == directions


@pytest.mark.parametrize(
    "text",
    [
        "income tax",
        "the profit and loss account",
        "Profit & Loss",
        "allowance for credit losses",
        "employee benefits",
        "a write-down of up to $5m",
        "Gewinn- und Verlustrechnung",
        "cuenta de pérdidas y ganancias",
        "the group's upgrade of its glossary",
        "",
    ],
)
def test_words_that_give_no_sign(text):
    assert found(text) == []
