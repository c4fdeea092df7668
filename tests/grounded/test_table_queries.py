"""SQL over tables as finance people really lay them out."""

import openpyxl
import pytest
from reportlab.pdfgen.canvas import Canvas
from support.helpers import use

from roundel import Agent
from roundel.documents import Collection
from roundel.grounded import Grounded
from roundel.testing import ScriptedModel, call

RESULTS = """Results (£000)
Line,May 2026 Actual,May 2026 Budget
Products,800,790
Services,215,230
Revenue,"1,015","1,020"
Operating profit/(loss),(45),50
Gross margin,59.6%,60.8%
"""
TOTAL = "SELECT sum(amount) FROM t1_1_1 WHERE NOT is_total"


def holding(path, text=None):
    if text:
        path.write_text(text)
    (docs := Collection()).add(path, embed=False)
    return docs


def query(docs, sql):
    return use([Grounded(docs)], call("query_tables", sql=sql))[0]


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Name;Amount\nA;12.500\nB;3.250\nC;1.234,56", "16984.56"),
        ("Name,Amount\nTotal Energies,500\nAcme,70\nTotal Fitness,30\nTotal,600", "600"),
        ("Name,Amount\nFuel,10\nTotal fuel,10\nRent,20\nRates,5\nTotal site,25\nGrand total,35", "35"),
        ("Name,Amount\nA,10\nCarried forward,10\nBrought forward,10\nB,5", "15"),
        ("Name,Amount\nA,100\nB,200\nC,300", "600"),
        ("Name,Amount\nA,250.00 CR\nB,40.00 DR\nC,n/a\nD,5.00", "215"),
    ],
)
def test_a_sum(tmp_path, text, total):
    assert f"| {total} |" in query(holding(tmp_path / "a.csv", text), TOTAL).result


def test_currencies_are_not_added_together(tmp_path):
    step = query(holding(tmp_path / "a.csv", "Name,Amount\nA,£100\nB,$250"), TOTAL)
    assert step.is_error and "several currencies" in step.result


def test_a_sheet_shown_in_thousands_and_hidden(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Name", "Amount"), ("A", 2_000_000), ("B", 400), ("C", 3_000_000)]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "#,##0,"
    book.create_sheet("Shown")
    book.active.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "a.xlsx")
    result = query(holding(tmp_path / "a.xlsx"), TOTAL).result
    assert "| 5000.4 |" in result and "hidden in the file" in result


def test_a_table_whose_heading_has_the_page_number(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for page in (1, 2):
        canvas.drawString(50, 800, f"Open items - page {page}")
        for n, (name, amount) in enumerate([("Name", "Amount (£)"), *[("Supplier", "1,100.00")] * 30]):
            canvas.drawString(50, 770 - 15 * n, name)
            canvas.drawRightString(400, 770 - 15 * n, amount)
        canvas.showPage()
    canvas.save()
    result = query(holding(tmp_path / "a.pdf"), TOTAL).result
    assert "| 66000 |" in result and "pages 1 to 2" in result


@pytest.mark.parametrize(
    ("column", "line", "true", "false"),
    [
        ("may_2026_budget AS may_2026_actual", "Revenue", "The budget was £1,020k", "Actual revenue was £1,020k"),
        ("may_2026_actual", "Operating%", "The operating loss was £45k", "Operating profit was £45k"),
        ("may_2026_actual", "Gross margin", "Gross margin was 59.6%", "Gross margin was 56.9%"),
        ("100 * may_2026_actual / may_2026_budget AS pct", "Services", "It is 93.5% of plan", "It is 93.0% of plan"),
        ("count(*)", "%", "There are 5 lines", "Revenue was £5k"),
    ],
)
def test_a_result_keeps_its_meaning(tmp_path, column, line, true, false):
    docs = holding(tmp_path / "a.csv", RESULTS)
    step = call("query_tables", sql=f"SELECT {column} FROM t1_1_1 WHERE line LIKE '{line}'")
    runs = [Agent(ScriptedModel([step, *[f"{a} [S1]."] * 2]), hooks=[Grounded(docs)]).run("go") for a in (true, false)]
    assert [run.stop for run in runs] == ["answer", "unverified"]


def test_a_columns_own_unit_holds_for_its_sum(tmp_path):
    docs = holding(tmp_path / "a.csv", "Date,Name,Amount (£)\n2026-05-14,A,70000\n2026-05-15,B,2375")
    scripts = [[call("query_tables", sql=TOTAL), *[f"It is {a} [S1]."] * 2] for a in ("£72,375", "£72,375k", "$72,375")]
    stops = [Agent(ScriptedModel(script), hooks=[Grounded(docs)]).run("go").stop for script in scripts]
    assert stops == ["answer", "unverified", "unverified"]


def test_a_query_that_would_take_the_parser_for_ever_is_refused(tmp_path):
    docs = holding(tmp_path / "a.csv", RESULTS)
    assert "Give each an ON" in query(docs, "SELECT line FROM t1_1_1" + " JOIN t1_1_1" * 40).result


def test_a_category_on_hundreds_of_rows_is_never_taken_for_a_total(tmp_path):
    docs = holding(tmp_path / "a.csv", "Category,Amount\n" + "Sales,10\nSales,10\nSales,20\n" * 100)
    assert "| 4000 |" in query(docs, TOTAL).result
