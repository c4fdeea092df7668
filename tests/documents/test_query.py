"""How a question chooses its documents and its statements."""

import pytest

from roundel.documents.query import fit, read_query
from roundel.documents.subjects.about import About
from roundel.grammar.periods import Period

DOCUMENTS = {
    "target": About(["Target"], ["TGT"], "filing"),
    "jnj": About(["Johnson & Johnson"], [], "report"),
    "mills": About(["General Mills"], [], "annual", folders=["Cereals"]),
    "budget": About(stem="budget"),
}


def favoured(question, documents):
    names = list(documents)
    weights = read_query(question, dict(enumerate(documents.values()))).weights
    return [names[key] for key, weight in weights.items() if weight == 1]


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("What did Target earn?", ["target"]),
        ("what did target earn?", ["target"]),
        ("What was the EPS target?", list(DOCUMENTS)),
        ("Sales at TGT", ["target"]),
        ("Sales at JnJ", ["jnj"]),
        ("Sales at General", ["mills"]),
        ("Sales in Cereals", ["mills"]),
        ("Sales in the budget", ["budget"]),
    ],
)
def test_the_ways_to_name_a_document(question, meant):
    assert favoured(question, DOCUMENTS) == meant


@pytest.mark.parametrize(
    ("question", "words", "asides"),
    [
        ("What is the base rate for state aid?", ["base", "rate", "state", "aid"], []),
        ("What was Target's net debt? Round it plainly.", ["net", "debt"], ["round", "plainly"]),
        ("What about Target? I need leases.", ["need", "leases"], []),
        ("Who are we?", ["who", "are", "we"], []),
    ],
)
def test_only_function_words_are_dropped_and_instructions_count_for_less(question, words, asides):
    query = read_query(question, dict(enumerate(DOCUMENTS.values())))
    assert (query.words, query.asides) == (words, asides)


def test_with_no_year_the_latest_is_meant():
    documents = {year: About(period=Period(year)) for year in (2024, 2025)}
    assert favoured("Sales", documents) == [2025]
    assert favoured("Sales in FY24", documents) == [2024]


@pytest.mark.parametrize(
    ("asked", "best_first"),
    [
        (Period(2025), [Period(2025), Period(2025, 4), Period(2025, 1), Period(), Period(2026), Period(2024)]),
        (Period(2025, 2), [Period(2025, 2), Period(2025), Period(2026, 2)]),
        (Period(2025, 0, 5), [Period(2025, 0, 5), Period(2025), Period(2025, 0, 4), Period(2020, 0, 5)]),
        (Period(0, 0, 5), [Period(2025, 0, 5), Period(2025), Period(2025, 0, 4)]),
    ],
)
def test_which_periods_answer_a_question_best(asked, best_first):
    scores = [fit(asked, covers) for covers in best_first]
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize(
    ("question", "statements"),
    [("Capex in the balance sheet", {"balance": 1}), ("Capex", {"cash": 0.6}), ("What drove capex?", {"cash": 0.3})],
)
def test_which_statement_holds_the_answer(question, statements):
    assert read_query(question, {}).statements == statements
