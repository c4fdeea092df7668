"""The figure check, on answers as people write them."""

import pytest

from roundel.grounded.figures import check_figures, work_out

SOURCES = {
    "S1": """Management accounts
(£000)
| # | A: Line | B: May 2026 Actual | C: May 2026 Budget | D: April 2026 Actual | E: YTD Actual | F: Variance |
|---|---|---|---|---|---|---|
| 5 | Parcels | 15,210 | 14,900 | 14,480 | 71,320 | 310 |
| 6 | Freight | 5,853 | 5,600 | 5,391 | 27,115 | 253 |
| 7 | Total revenue | 21,063 | 20,500 | 19,871 | 98,435 | 563 |
| 8 | Carrier costs | (4,832) | (4,410) | (4,395) | (22,108) | (422) |
| 9 | Wages and salaries | (7,140) | (7,200) | (7,015) | (35,260) | 60 |
| 10 | Operating profit | (312) | 450 | 618 | 2,204 | (762) |
| 11 | Gross margin | 31.4% | 33.0% | 32.6% | 32.1% | (1.6%) |
""",
    "S2": """The table shows our results (in millions, except per share amounts):

|  |  | Years Ended December 31, |  |
|---|---|---|---|
|  | 2019 | 2018 | 2017 |
| Net sales | $ 1,496.5 | $ 1,202.9 | $ 1,107.7 |
| Cost of sales | 880.1 | 731.4 | 690.2 |
| Research and development | 120.3 | 99.8 | 91.0 |
| Purchases of property and equipment | (56.2) | (48.7) | (41.9) |
| Net income (loss) | 210.6 | (35.2) | 88.4 |
| Diluted earnings per share | $ 2.15 | $ (0.36) | $ 0.91 |
| Effective tax rate | 21 % | 35 % | 33 % |
""",
    "S3": "Journal JNL-508295, a £285,000 carrier accrual, was posted on 10 June 2026 into May. Fuel fell 4.5% to "
    "£1.2 million in 2026, from £1.26 million in 2025. The margin widened by 150 basis points. We employ 1,240 people. "
    "Five million parcels were carried. The dividend is 12.5p.",
    "S4": """Consolidated Statement of Income
(Millions, except per share amounts) 2018 2017 2016
Net sales $ 32,765 $ 31,657 $ 30,109
Operating expenses
Selling, general and administrative expenses 7,602 6,626 6,311
Operating income 7,207 7,692 7,027
""",
    "S5": '{"currency": "GBP", "rows": [{"account": "Carrier costs", "period": "2026-05", "amount": 4832000.5},'
    ' {"account": "Rent", "period": "2026-05", "amount": 91000}]}',
    "S6": "Ergebnis\n(TEUR)\n| | 2025 | 2024 |\n|---|---|---|\n"
    "| Umsatz | 1.234,56 | 1.100,20 |\n| Material | 2.345 | 2.100 |",
    "S7": "| total |\n|---|\n| 285000.00 |",
    "S8": """Segments
($ million)
| | Americas | Europe |
|---|---|---|
| Revenue | 410 | 275 |

Staff costs
($000)
| | Q1 2026 | Q2 2026 |
|---|---|---|
| Bonuses | 730 | 865 |
""",
    "S9": "| journal | posted | description | amount |\n|---|---|---|---|\n"
    "| JNL-508295 | 2026-06-10 | Carrier accrual | 285000 |\n| JNL-508301 | 2026-05-31 | Rent for May | 91000 |",
}

TRUE = """
Staff costs were £7,140k in May 2026 [S1].
Total revenue for May 2026 was £21,063k [S1].
Revenue in May was £21.063m. [S1]
May turnover came to £21.1 million [S1, S2].
Sales were about £21m in May 2026 [S2][S1].
Revenue was £21,063,000 [S1].
Revenue was just over £21.0m [S1].
Revenue was GBP 21.06m [S1].
Revenue was £21,063k against a budget of £20,500k [S1].
Revenue of £21,063k was £563k ahead of budget [S1].
Revenue beat budget in May, at £21,063k [S1].
Revenue was £21,063k in May, up from £19,871k in April [S1].
Revenue rose from £19,871k to £21,063k between April and May [S1].
In May 2026 revenue was £21,063k, up from £19,871k [S1].
In May revenue was £21,063k, and the budget was £20,500k [S1].
Compared with April, May revenue was higher, at £21,063k [S1].
Revenue for the year to date is £98,435k [S1].
Revenue of £21,063k comprises parcels (£15,210k) and freight (£5,853k) [S1].
Parcels revenue was £15,210k [S1].
Carrier costs were £4,832k [S1].
Revenue improved on April's £19,871k, reaching £21,063k [S1].
The business made a loss of £312k in May despite revenue of £21,063k [S1].
Parcels account for £15,210k of the £21,063k total [S1].
Carrier costs were (£4,832k), £422k over budget [S1].
Revenue was £21,063k and payroll was £7,140k [S1].
The operating loss was £312k in May [S1].
Operating profit was -£312k [S1].
May's operating result was a loss of £312k, against a profit of £618k in April [S1].
Gross margin was 31.4%, 1.6 points below budget [S1].
Gross margin was 160 bps below budget [S1].
Revenue was $1.5 billion in FY19 [S2].
Revenue grew from $1,202.9 million in 2018 to $1,496.5 million in 2019 [S2].
In 2019, revenue rose to $1,496.5 million from $1,202.9 million a year earlier [S2].
Revenue in 2019 ($1,496.5m) exceeded that in 2018 ($1,202.9m) [S2].
COGS was $880.1m, $731.4m and $690.2m in 2019, 2018 and 2017, respectively [S2].
From 2017 to 2019, R&D was $91.0m, $99.8m and $120.3m [S2].
In 2019, R&D and capex were $120.3m and $56.2m respectively [S2].
The company spent $56.2 million on capex in 2019 [S2].
After a net loss of $35.2 million in 2018, it earned $210.6 million in 2019 [S2].
Diluted EPS was $2.15 in 2019 [S2].
It lost $0.36 per diluted share in 2018 [S2].
Net income was $210.6 million, or $2.15 per diluted share, in 2019 [S2].
The tax rate was 21 per cent in 2019 (2018: 35%) [S2].
Net sales, which rose sharply from 2018, were $1,496.5m in 2019 [S2].
Net sales were $1,496.5m, higher than in 2018 [S2].
Although 2018 was weak, net sales in the following year were $1,496.5m [S2].
Net sales were 1,496.5 in 2019 [S2].
The gap is JNL-508295, a £285k accrual posted on 10 June [S3].
Fuel fell 4.5% to £1.2m in 2026 [S3].
The margin widened 1.5 percentage points [S3].
There are 1,240 employees and 5 million parcels [S3].
It was two hundred and eighty-five thousand pounds [S3].
The dividend is £0.125 [S3].
3M's FY2018 revenue was $32.8 billion, per page 56 of the 10-K [S4].
SG&A was $6,626 million in 2017 [S4].
Carrier costs for May 2026 were £4.83m [S5].
Umsatz was €1,234.56 thousand in 2025 [S6].
Umsatz: 1.234,56 thousand euros [S6].
Material was €2.345m in 2025 [S6].
The total is £285k [S7].
Revenue in Europe was $275m, and second-quarter bonuses were $865k [S8].
Journal JNL-508295 is a carrier accrual of £285,000 for May 2026 [S9].
"""

FALSE = """
row: Total revenue rose by £21,063k in May 2026 [S1].
row: Net profit was £618k in April 2026 [S1].
value: Revenue was £21,036k [S1].
value: Revenue was £21.2m [S1].
value: Revenue was £21,063k [S2].
value: Revenue was £21,063k.
value: Revenue was twenty-six million pounds [S1].
value: Revenue was £21,063k [S2] and net sales were $1,496.5m [S1].
value: There are 17 depots [S1].
scale: Revenue was £21,063m [S1].
scale: Revenue was £21,063 [S1].
scale: Revenue was £21.1bn [S1].
scale: Diluted EPS was $2.15 million [S2].
scale: The accrual is £285m [S3].
scale: The total is £285m [S7].
scale: Bonuses were $865m in Q2 [S8].
scale: The margin widened by 150% [S3].
currency: Revenue was $21,063k [S1].
currency: Net sales were €1,496.5m in 2019 [S2].
currency: Carrier costs were $4.83m [S5].
sign: Revenue was -£21,063k [S1].
sign: Revenue was (£21,063k) [S1].
sign: Operating profit was £312k in May [S1].
sign: Operating profit fell to £312k in May [S1].
sign: Net income was $35.2m in 2018 [S2].
sign: The net loss was $210.6m in 2019 [S2].
sign: Net income was a loss of $210.6m in 2019 [S2].
sign: Diluted EPS was $0.36 in 2018 [S2].
sign: Fuel rose 4.5% [S3].
period: Revenue was £19,871k in May [S1].
period: Revenue for May was £20,500k [S1].
row: The revenue budget was £21,063k [S1].
period: Revenue for May 2026 was £98,435k [S1].
period: Revenue for May 2025 was £21,063k [S1].
period: Revenue grew from $1,496.5m in 2018 to $1,202.9m in 2019 [S2].
period: COGS was $731.4m and $880.1m in 2019 and 2018, respectively [S2].
period: Revenue was $1,496.5m in 2019, up from $1,107.7m a year earlier [S2].
period: At $880.1m, cost of sales in 2018 was high [S2].
period: Fuel was £1.26m in 2026 [S3].
period: Net sales were $31,657m in FY18 [S4].
period: Bonuses were $730k in Q2 [S8].
row: Carrier costs were £7,140k [S1].
row: Revenue was £15,210k [S1].
row: Parcels were £5,853k and freight was £15,210k [S1].
row: Revenue was $880.1m in 2019 [S2].
row: COGS was $1,496.5m in 2019 [S2].
row: In 2019, R&D and COGS were $880.1m and $120.3m respectively [S2].
row: I looked up R&D. In 2019 it was $880.1m [S2].
row: Operating income was $7,602m in 2018 [S4].
row: Rent was £4.83m [S5].
row: Revenue in Europe was $410m [S8].
row: The carrier accrual is £91,000 [S9].
"""


@pytest.mark.parametrize("answer", TRUE.strip().splitlines())
def test_a_true_claim_passes(answer):
    check = check_figures(answer, SOURCES)
    assert check.figures and check.ok, [figure.reason for figure in check.figures]


@pytest.mark.parametrize("case", FALSE.strip().splitlines())
def test_a_false_claim_fails_and_says_why(case):
    aspect, answer = case.split(": ", 1)
    check = check_figures(answer, SOURCES)
    assert not check.ok, check.figures
    figure = next(figure for figure in check.figures if not figure.ok)
    assert aspect in figure.unproved and figure.text in figure.reason and bool(figure.found) == (aspect != "value")


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "I found no payroll file.",
        "See JNL-508295, note 12 on page 4 of 3M's 10-K for Q2 FY22, cell B7, rows 5 to 9.",
        "It was posted on 10 June 2026 (2026-06-10, 10/06/2026) at 14:30, for the year ended December 31, 2025.",
        "1. First\n2) Second\n\n## 3. Third\nThe causes are (1) fuel and (2) wages.",
        "Under IFRS 16 and ASC 842, for 2018-19 and 2019/20, in board_pack_05.pdf and account 4000.",
        "I searched the 3 reports for the 12 months ended 31 May, covering 2017-2019, after COVID-19.",
    ],
)
def test_dates_and_identifiers_are_not_figures(answer):
    check = check_figures(answer, SOURCES)
    assert (check.ok, check.figures) == (True, [])


@pytest.mark.parametrize(
    "layout",
    [
        "Net sales [S2]:\n- 2019: {}\n- 2018: {}",
        "**Net sales**\n\n* 2019 - {}\n* 2018 - {}\n\nSource: [S2]",
        "- Net sales\n  - FY19: {}\n  - FY18: {} [S2]",
        "| Line | 2019 | 2018 |\n|---|---|---|\n| Net sales | {} | {} |\n[S2]",
        "| Year | Net sales |\n|---|---|\n| 2019 | {} [S2] |\n| 2018 | {} [S2] |",
        "Net sales were {} in 2019. In 2018 they were {}. [S2]",
    ],
)
def test_lists_and_tables(layout):
    assert check_figures(layout.format("$1,496.5m", "$1,202.9m"), SOURCES).ok
    for wrong in [("$1,202.9m", "$1,496.5m"), ("$880.1m", "$731.4m")]:
        assert [figure.ok for figure in check_figures(layout.format(*wrong), SOURCES).figures] == [False, False]


def test_a_heading_in_the_answer_gives_the_scale():
    table = "| Line | 2019 ({}) |\n|---|---|\n| Net sales | 1,496.5 |\n\n[S2]"
    assert check_figures(table.format("$m"), SOURCES).ok
    assert not check_figures(table.format("$000"), SOURCES).ok


def test_the_verdict_says_where_and_what_was_proved():
    check = check_figures("Yes [S77]. Revenue for May 2026 was £21.1m [S40, S1].", SOURCES)
    [figure] = check.figures
    assert (check.text, check.stripped) == ("Yes. Revenue for May 2026 was £21.1m [S1].", ["S77", "S40"])
    assert check.text[figure.start : figure.end] == figure.text == "£21.1m"
    assert (figure.stamp, figure.found, figure.row, figure.cell) == ("S1", "21,063", "Total revenue", "B7")
    assert (figure.proved, figure.unproved) == (["value", "sign", "scale", "currency", "row", "period"], [])
    assert (figure.level, figure.label) == ("matched", "Management accounts, Total revenue, May 2026 Actual")
    [figure] = check_figures("The fee was £285k in May [S7].", SOURCES).figures
    assert (figure.level, figure.unproved) == ("found", ["currency", "row", "period"])
    assert figure.doubt == "The source does not confirm its currency, what it is or its period."


def test_a_stamp_does_not_reach_another_paragraph():
    check = check_figures("Revenue was £21,063k [S1].\n\nCarrier costs were £4,832k.", SOURCES)
    assert [figure.ok for figure in check.figures] == [True, False]


@pytest.mark.parametrize(
    ("expression", "answer", "ok"),
    [
        ("21063 - 20500", "Revenue beat budget by £563k [S9].", True),
        ("20500 - 21063", "Revenue was £563k above budget [S9].", True),
        ("21063 - 20500", "Revenue was £563k below budget [S9].", False),
        ("4832 - 4410", "Carrier costs were £422k over budget [S9].", True),
        ("4832 - 4410", "Carrier costs were £422k under budget [S9].", False),
    ],
)
def test_a_variance_has_a_direction(expression, answer, ok):
    sources = {"S1": SOURCES["S1"]}
    assert check_figures(answer, {"S9": work_out(expression, sources), **sources}).ok is ok


@pytest.mark.parametrize(
    ("answer", "ok"),
    [
        ("I searched 8 files, and could not find the £317k gap.", True),
        ("A £317k gap is small beside total revenue of £21,063k [S1].", True),
        ("Yes, the gap is £317k.", False),
        ("I could not find the report, but the gap is £317k.", False),
        ("There is a £317k gap [S1].", False),
        ("I could not find the £318k gap.", False),
    ],
)
def test_the_questions_own_figure_may_be_repeated_but_not_claimed(answer, ok):
    assert check_figures(answer, SOURCES, "Is there a £317k gap?").ok is ok


def test_rows_that_share_most_of_their_words_are_told_apart():
    labels = [f"Depot {chr(65 + n % 26)}{chr(97 + n // 26)}x costs" for n in range(300)]
    labels.append(f"{labels[5]} overseas")
    sources = {
        "S1": "(£)\n| Item | 2026 |\n|---|---|\n" + "\n".join(f"| {x} | {3000 + n} |" for n, x in enumerate(labels))
    }
    assert check_figures(" ".join(f"{x} were £{3000 + n} [S1]." for n, x in enumerate(labels)), sources).ok
    for wrong in (labels[6], labels[-1]):
        [figure] = check_figures(f"{wrong} were £3005 [S1].", sources).figures
        assert not figure.ok and f'"{wrong}, 2026"' in figure.reason


NOTE = """($ in millions)
| | 2021 | 2020 |
|---|---|---|
| Total lease assets | 3,890 | 3,380 |
| Total current liabilities | 2,916 | 2,477 |
| Total identifiable assets | 9,120 | 8,015 |
| Deferred revenue | 412 | 377 |"""


@pytest.mark.parametrize(
    ("answer", "ok", "proved"),
    [
        ("Total lease assets were $3,890 million [S1].", True, True),
        ("For leases, total assets were $3,890 million [S1].", True, True),
        ("Acme's total assets were $3,890 million [S1].", True, False),
        ("Total liabilities were $2,916 million [S1].", True, False),
        ("Total assets were $9,120 million [S1].", True, False),
        ("Deferred revenue was $412 million [S1].", True, True),
        ("Revenue was $412 million [S1].", True, False),
    ],
)
def test_a_row_that_is_named_in_part_is_not_proved(answer, ok, proved):
    [figure] = check_figures(answer, {"S1": NOTE}).figures
    assert (figure.ok, "row" in figure.proved) == (ok, proved)
