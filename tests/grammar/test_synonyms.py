"""The glossary, as a search and the figure check use it."""

import subprocess
import sys

import msgspec
import pytest

from roundel.grammar.synonyms import glossary, read_glossary, renamer, terms_in


@pytest.mark.parametrize(
    ("wording", "in_label", "in_question"),
    [
        ("cost of goods sold", "cogs", ["cogs"]),
        ("cos", "cogs", []),
        ("debtors", "receivable", ["receivable"]),
        ("quick ratio", "quick ratio", ["working capital"]),
        ("sales and marketing", "selling marketing", ["revenue"]),
        ("income taxes", "tax", []),
        ("costume", "costume", []),
    ],
)
def test_exact_synonyms_rename_a_label_and_loose_ones_only_widen_a_search(wording, in_label, in_question):
    assert renamer(glossary())(wording) == in_label
    assert [term.name for term in terms_in(wording, glossary())] == in_question


def test_an_ampersand_is_a_word_in_a_label():
    assert renamer(glossary())("r and d") == "research development"
    assert [term.name for term in terms_in("sg&a", glossary())] == ["selling general administrative"]


def test_a_term_that_a_question_can_name_has_phrases_to_search_for():
    assert all(bool(term.phrases) == bool(term.same or term.questions) for term in glossary())


def test_a_glossary_of_ones_own():
    terms = read_glossary('[haulage]\nsame = "(carrier|freight) costs?"\nphrases = ["haulage"]')
    assert renamer(terms)("freight costs rose") == "haulage rose"
    assert terms_in("what were carrier costs?", terms) == list(terms)
    with pytest.raises(msgspec.DecodeError, match="sane"):
        read_glossary('[haulage]\nsane = "freight"')


def test_the_grammar_needs_no_extra_and_nothing_above_it():
    program = """
import sys
from roundel.grammar import dates, numbers, periods, prose, synonyms, units
synonyms.glossary()
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"babel", "pydantic", "numpy"} & set(loaded)
    assert {name.split(".")[1] for name in loaded if name.startswith("roundel.")} <= {"base", "grammar"}
