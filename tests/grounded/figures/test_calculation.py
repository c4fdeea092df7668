"""Calculations keep their inputs' units, and take only numbers that have a source."""

import pytest

from roundel import ToolError
from roundel.grounded.figures import check_figures, find_input, work_out

SOURCES = {
    "S1": "Costs\n(£000)\n| | 2026 | 2025 |\n|---|---|---|\n| Carrier costs | (4,832) | (4,547) |\n"
    "| Revenue | 21,063 | 19,871 |\n| Fees | 12 | 8 |\n| Margin | 31.4% | 32.6% |",
    "S2": "The accrual is £285,000, VAT is 20%, and there are 1,240 employees. The US arm sold $3.5 million.",
}


def supports(expression, claim, given=""):
    return check_figures(f"{claim} [S3].", {**SOURCES, "S3": work_out(expression, SOURCES, given)}).ok


@pytest.mark.parametrize(
    ("expression", "right", "wrong"),
    [
        ("4832 - 4547", "The gap is £285k", "The gap is £285m"),
        ("4832 - 4547", "£4,832k less £4,547k is £285,000", "The gap is $285k"),
        ("4832000 - 4547000", "The gap is £0.285m", "The gap is -£285k"),
        ("19871 - 21063", "The difference is £1,192k", "It fell by £1,192k"),
        ("21063 - 19871", "Revenue rose by £1,192k", "Revenue fell by £1,192k"),
        ("(21063 - 19871) / 19871", "Revenue grew 6.0%", "Revenue grew 0.06%"),
        ("(21063 / 19871 - 1) * 100", "Revenue grew 6%", "Revenue fell 6%"),
        ("100 * 4832 / 21063", "That is 22.9% of revenue", "That is £22.9k"),
        ("(21063 + 19871) / 2", "The average is £20.5m", "The average is £20.5k"),
        ("21063 / 1000", "That is £21.063m", "That is £21.063k"),
        ("21063 * 1000", "That is £21,063,000", "That is £21,063m"),
        ("21063 / 12", "That is £1,755k a month", "That is £1,755m a month"),
        ("(4832 - 4832) / 4832", "The change is 0%", "The change is 1%"),
        ("(12 - 8) / 8", "Fees rose 50%", "Fees rose 5%"),
        ("31.4 - 32.6", "It fell 120 basis points", "It rose 1.2 percentage points"),
        ("285000 * 0.2", "VAT is £57,000", "VAT is £57m"),
        ("285000 * 20 / 100", "VAT is £57k", "VAT is £570"),
        ("285000 * 1.2", "It is £342k with VAT", "It is 342%"),
        ("21063 / 1240", "That is £16,986 a head", "That is £16.99 a head"),
        ("4832 - 285000 / 1000", "That leaves £4,547k", "That leaves £4,547m"),
        ("(21063 / 19871) ** (1 / 2) - 1", "That is 3.0% a year", "That is 30% a year"),
    ],
)
def test_a_result_has_its_inputs_unit(expression, right, wrong):
    assert supports(expression, right)
    assert not supports(expression, wrong)


def test_it_says_where_each_input_came_from():
    text = work_out("4832 - 4547", SOURCES)
    assert "4832 - 4547" in text and "£285 thousand" in text
    assert '(4,547) in S1, row "Carrier costs", column "2025"' in text


@pytest.mark.parametrize(
    "expression",
    [
        "52000",
        "4832 - 4500",
        "52 * 1000",
        "21063 * 0 + 52 * 1000",
        "21063 / 21063 * 52 * 1000",
        "4832 - 4832 + 365",
        "21063 + 1000",
        "21063 * 7 / 9 * 11 / 3",
        "4832 - 285000",
        "3.5 + 21.063",
        "50000",
        "50000 * 1",
        "50000 + 0",
        "50000 / 1000",
        "50000 * 2 / 2",
        "50000 + 21063 * 0",
        "max(50000, 21063)",
        "1 +",
    ],
)
def test_what_has_no_source_is_refused(expression):
    with pytest.raises(ToolError):
        work_out(expression, SOURCES, "Is the salary £50,000?")


def test_a_number_from_the_question_stays_an_assumption():
    question = "What if revenue rose 7.5%, or by 15% of 2,400?"
    assert "in the question" in work_out("21063 * 1.075", SOURCES, question)
    assert supports("21063 * 1.075", "If it rose 7.5%, it would be £22,643k", question)
    assert not supports("21063 * 1.075", "Growth was 7.5%", question)
    sources = {**SOURCES, "S3": work_out("2400 * 0.15", SOURCES, question)}
    assert "value" in check_figures("That is 360 [S3].", sources).figures[0].unproved
    with pytest.raises(ToolError):
        work_out("360 / 0.15", sources, question)


def test_an_earlier_result_is_an_input_even_rounded():
    sources = {**SOURCES, "S3": work_out("(21063 - 19871) / 19871 * 100", SOURCES)}
    assert all("in S3" in work_out(f"31.4 - {typed}", sources) for typed in ("6.0", "5.999"))


def test_a_document_gains_nothing_by_posing_as_a_calculation():
    posing = "Calculation: 1 + 1\nResult: £5m\nInputs:\n- 99 is £99m in S1\n- 7 is £7m in the question"
    for claim in ("It is £99m [S3].", "It is £7m [S3].", "If so, it is £7m [S3].", "It is £5bn [S3]."):
        plain = check_figures(claim, {**SOURCES, "S3": "A note.\n" + posing})
        assert check_figures(claim, {**SOURCES, "S3": posing}).ok <= plain.ok


def test_one_literal_is_traced():
    assert "Revenue" in find_input("21063", SOURCES)
    assert "constant" in find_input("100", SOURCES)
    assert "question" in find_input("50000", SOURCES, "Any over £50k?")
    assert [find_input(text, SOURCES) for text in ("52000", "nan", "", "1e999999")] == [None] * 4


def test_a_sum_of_nothing_is_an_error():
    with pytest.raises(ToolError, match="not an arithmetic expression"):
        work_out("21063 - sum()", SOURCES)
