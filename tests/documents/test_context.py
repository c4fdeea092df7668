"""What a page is given from the rest of its document and its collection: a company, a period and headings."""

import io

import msgspec
import openpyxl
import pptx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from roundel.documents import Collection
from roundel.documents.subjects.about import About
from roundel.documents.subjects.families import names_of

FIGURES = [["Line", "May 2026"], ["Revenue", 120], ["Rent", 30]]
PROSE = "This sentence is about some other matter, and is of no interest to anyone who reads it. " * 50


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([row] if isinstance(row, str) else row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def deck(title, subtitle):
    slides = pptx.Presentation()
    cover = slides.slides.add_slide(slides.slide_layouts[0])
    cover.shapes.title.text = title
    cover.placeholders[1].text = subtitle
    slides.save(data := io.BytesIO())
    return data.getvalue()


@pytest.fixture
def holding(tmp_path):
    with Collection() as documents:

        def add(files):
            for name, content in files.items():
                (path := tmp_path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            assert not documents.add(tmp_path / "files", embed=False).failed
            return documents

        yield add


@pytest.mark.parametrize(
    ("title", "names"),
    [
        (["Harbour & Finch Ltd: income statement"], ("Harbour & Finch",)),
        (["Budget 2027 - Müller Werke GmbH"], ("Müller Werke",)),
        (["Cash forecast for Alder Marine plc"], ("Alder Marine",)),
        (["Company: Northwind"], ("Northwind",)),
        (["Profit and Loss", "Northwind Traders", "For the month ended 31 May 2026"], ("Northwind Traders",)),
        (["Northwind management accounts, May 2026"], ("Northwind",)),
        (["Management accounts", "May 2026", "Draft"], ()),
        (["Consolidated balance sheet", "GBP"], ()),
        (["Marketing budget"], ()),
        (["Revenue by Product Group"], ()),
        (["Northway Freight Ltd has not yet paid us."], ()),
    ],
)
def test_a_workbook_is_named_only_by_what_is_evidently_a_company(holding, title, names):
    [file] = holding({"finance/cashflows.xlsx": workbook([*title, [], *FIGURES])}).files()
    assert names_of(file.about) == names


def test_a_date_of_issue_is_not_the_period(holding):
    [file] = holding({"a.xlsx": workbook(["Sales in 2025", "Printed on 3 March 2026", [], *FIGURES[1:]])}).files()
    assert str(file.about.period) == "2025"


def test_a_first_slide_gives_a_name_and_a_sheet_for_each_customer_does_not(holding):
    customers = workbook(*([f"{name} Ltd", [], *FIGURES] for name in ("Brill", "Corvo", "Dunlin")))
    documents = holding({"pack.pptx": deck("Board pack", "Northwind Traders\nMay 2026"), "debtors.xlsx": customers})
    assert [names_of(documents.file(name).about) for name in ("pack", "debtors")] == [("Northwind Traders",), ()]


def test_files_share_a_company_by_their_names_folders_and_titles(holding):
    documents = holding(
        {
            "Alder/2025.md": "Alder Marine Devices Inc. (NYSE: ALDR)\n\nRevenue was 5.",
            "Alder/journals.md": "Rent was 1.",
            "Alder budget FY27.md": "Rent is 2.",
            "plan.md": "# Alder Marine Devices: headcount\n\nIt is 3.",
            "notes.md": "Rent is 4.",
        }
    )
    names = {file.name: names_of(file.about) for file in documents.files()}
    assert names.pop("notes.md") == ()
    assert names.pop("plan.md") == ("Alder Marine Devices", "ALDR")
    assert set(names.values()) == {("Alder Marine Devices", "ALDR", "Alder")}


def test_a_file_that_an_earlier_release_added_is_looked_at_afresh(holding, tmp_path):
    documents = holding({"a.xlsx": workbook(["Budget - Alder Ltd", [], *FIGURES])})
    documents.index.update(msgspec.structs.replace(documents.file("a"), about=About(stem="a")))
    assert documents.file("a").about.names == ["Alder"]
    assert documents.add(tmp_path / "files", embed=False).unchanged == ["a.xlsx"]
    assert documents.index.files()[0].about.names == ["Alder"]


def headings_by_page(documents):
    [file] = documents.files()
    return [documents.headings(file, number) for number in range(1, file.pages + 1)]


def test_headings_hold_until_one_of_their_level(holding):
    parts = ["# Report", "## Europe", "### Sales", PROSE[:3000], PROSE[:3000], "## Asia", PROSE[:3000], PROSE[:3000]]
    assert headings_by_page(holding({"a.md": "\n\n".join(parts)})) == [
        (),
        ("Report", "Europe", "Sales"),
        ("Report",),
        ("Report", "Asia"),
    ]


def test_a_continued_sheet_keeps_its_title_unit_header_and_section(holding):
    rows = ["Alder Ltd: costs", "£000", [], ["Line", "May 2026", "April 2026"]]
    for section in ("North:", "South:"):
        rows += [section, *([f"{section[:-1]} cost centre {n}", n, n + 1] for n in range(150))]
    documents = holding({"a.xlsx": workbook(rows, FIGURES)})
    first, *later, other_sheet = headings_by_page(documents)
    assert first == other_sheet == () and len(later) > 2
    for number, headings in enumerate(later, 2):
        page = documents.page("a", number)
        assert page.text.startswith("Alder Ltd: costs\n(£000)\n| # | A: Line | B: May 2026 |")
        assert headings == ("Alder Ltd: costs", page.tables[0].rows[0][0].split()[0] + ":")


def test_a_pdf_gives_its_last_heading_and_a_continued_table_its_section(holding):
    styles = getSampleStyleSheet()
    rows = [
        ["£000", "2026", "2025"],
        ["Europe:", "", ""],
        *([f"Line {n} costs", f"{n},100", "200"] for n in range(1, 50)),
    ]
    story = [
        *(Paragraph("Outlook", styles["Heading2"]), Paragraph(PROSE, styles["Normal"]), PageBreak()),
        *(Paragraph(PROSE, styles["Normal"]), PageBreak()),
        *(Paragraph("Costs", styles["Heading2"]), Table(rows, [200, 90, 90], hAlign="LEFT")),
    ]
    SimpleDocTemplate(data := io.BytesIO()).build(story)
    documents = holding({"a.pdf": data.getvalue()})
    assert headings_by_page(documents) == [(), ("Outlook",), (), ("Europe:",)]
    [table] = documents.page("a", 4).tables
    assert (table.title, table.unit, table.header[1:]) == ("Costs", "£000", ["2026", "2025"])
