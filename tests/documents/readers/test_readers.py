"""Spreadsheets, text and Office files, through `read`."""

import csv
import io
import random
import zipfile
from datetime import date
from decimal import Decimal
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pytest
import xlwt

from roundel.documents.pages import Table, Unreadable
from roundel.documents.readers import SUFFIXES, read
from roundel.documents.readers.sheets.formats import shown
from roundel.documents.tables import markdown


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        path = tmp_path / "stored"
        if hasattr(content, "save"):
            content.save(str(path))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, name)

    return load


def tables(document):
    return [table for page in document.pages for table in page.tables]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_the_form_of_a_table():
    table = Table(["Line", "May"], [["a|b\nc", "1"]], "Sales", "£000", ["A", "B"], [4])
    assert markdown(table) == "Sales\n(£000)\n| # | A: Line | B: May |\n| --- | --- | --- |\n| 4 | a\\|b<br>c | 1 |"


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (0.075, "0.0%", "7.5%"),
        (-1204.5, '"£"#,##0;\\("£"#,##0\\)', "(£1,205)"),
        (21063000, "#,##0,", "21,063"),
        (21063000, '[$£-809]0.0,,"m"', "£21.1m"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (4182, "000000", "004182"),
        (46173, "d mmmm yyyy", "31 May 2026"),
        (46173.5, "dd/mm/yy hh:mm", "31/05/26 12:00"),
    ],
)
def test_numbers_are_shown_as_formatted(number, code, text):
    assert shown(number, code)[0] == text


def test_a_shown_number_is_its_value_rounded():
    rng = random.Random(1)
    for _ in range(500):
        number = rng.randint(-(10**10), 10**10) / 100
        places = rng.randint(0, 3)
        commas = rng.randint(0, 2)
        code = "#,##0" + ("." + "0" * places if places else "") + "," * commas
        text, value = shown(number, rng.choice([code, f"{code};({code})"]))
        back = Decimal(text.replace(",", "").replace("(", "-").rstrip(")"))
        assert Decimal(value) * 1000**commas == Decimal(str(number))
        assert abs(back - Decimal(value)) <= Decimal("0.5") / 10**places


def test_a_sheet_keeps_titles_merged_headers_and_its_tables_apart(load):
    book = workbook(
        ["Profit and loss"], ["£000"], [], ["Line", "May 2026"], [None, "Actual", "Budget"], ["Income"],
        ["Revenue", 21063, 20500], ["Margin", 0.075, "=1+1"], [], ["Staff"], ["Depot", "Heads", "Opened"],
        ["Leeds", 40, date(2026, 5, 31)],
    )  # fmt: skip
    book.active.merge_cells("B4:C4")
    book.active["B8"].number_format = "0.0%"
    book.active.row_dimensions[8].hidden = True
    book.create_sheet("Old").append(["Draft", 1])
    book["Old"].sheet_state = "hidden"
    document = load("a.xlsx", book)
    first, second, _ = tables(document)
    assert (first.title, first.unit, first.numbers) == ("Profit and loss", "£000", [6, 7, 8])
    assert first.header == ["Line", "May 2026 Actual", "May 2026 Budget"]
    assert (first.rows[2][:2], first.values[2][1]) == (["Margin [hidden row]", "7.5%"], "0.075")
    assert (second.title, second.unit, second.values) == ("Staff", "", [[None, "40", "2026-05-31"]])
    assert document.pages[-1].hidden and "C8" in document.warnings[0]


def test_a_long_sheet_repeats_its_title_and_header(load):
    document = load("a.csv", "Journals\nRef,Amount\n" + "".join(f"J{n},{n}\n" for n in range(3000)))
    assert {(table.title, *table.header) for table in tables(document)} == {("Journals", "Ref", "Amount")}
    assert [number for table in tables(document) for number in table.numbers] == list(range(3, 3003))
    assert all(3000 < len(page.text) < 4000 for page in document.pages[:-1])


def test_csv_values_survive_any_dialect(load):
    rng = random.Random(2)
    for _ in range(60):
        amounts = [Decimal(rng.randint(-(10**8), 10**8)).scaleb(-2) for _ in range(5)]
        marks = rng.choice([{}, str.maketrans(",.", ".,"), str.maketrans(",.", " ,")])
        rows = [[f'Café "{n}", Ltd', f"£{amount:,}".translate(marks)] for n, amount in enumerate(amounts)]
        out = io.StringIO()
        csv.writer(out, delimiter=rng.choice(",;\t|")).writerows([["Report"], [], ["Payee", "Amount"], *rows])
        [table] = tables(load("a.csv", out.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))))
        assert table.rows == rows and [Decimal(row[1]) for row in table.values] == amounts


def test_an_ambiguous_date_is_not_guessed(load):
    document = load("a.csv", "Date,Amount\n01/02/2026,5\n")
    assert tables(document)[0].values == [[None, "5"]] and "01/02/2026" in document.warnings[0]
    assert tables(load("a.csv", "Date,Amount\n01/02/2026,5\n13/02/2026,6\n"))[0].values[0][0] == "2026-02-01"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# Sales\n\n(£000)\n\n| Line | 2026 |\n|--|--|\n| **Revenue** | (5) |\n"),
        ("a.html", "<h1>Sales</h1><p>(£000)<table><tr><th>Line<th>2026<th><tr><td>Revenue<td>(5<td>)</table>"),
    ],
)
def test_tables_in_markup(load, name, text):
    assert tables(load(name, text)) == [Table(["Line", "2026"], [["Revenue", "(5)"]], "Sales", "£000")]


def test_long_text_is_cut_without_loss(load):
    text = " ".join(f"word{n}" for n in range(5000))
    assert " ".join(page.text for page in load("a.txt", text).pages).split() == text.split()


def test_word_with_merged_cells(load):
    document = docx.Document()
    document.add_heading("Results (£m)")
    table = document.add_table(3, 3)
    table.cell(0, 1).merge(table.cell(0, 2)).text = "2026"
    for at, text in enumerate(["Line", "Actual", "Budget", "Revenue", "21.1", "20.5"]):
        table.cell(1 + at // 3, at % 3).text = text
    expected = Table(["Line", "2026 Actual", "2026 Budget"], [["Revenue", "21.1", "20.5"]], "Results", "£m")
    assert tables(load("a.docx", document)) == [expected]


def test_slides_with_notes_and_a_chart(load):
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    deck = pptx.Presentation()
    data = CategoryChartData(number_format="0.0%")
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Margins"
    slide.notes_slide.notes_text_frame.text = "Mention fuel"
    data.categories = ["April", "May"]
    data.add_series("Margin", [0.07, 0.075])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
    [page] = load("a.pptx", deck).pages
    assert "Mention fuel" in page.text and page.tables[0].rows == [["April", "7.0%"], ["May", "7.5%"]]


def test_email_with_attachments(load):
    message = EmailMessage()
    message["Subject"] = "May close"
    message["From"] = "ann@example.com"
    message.set_content("The accrual is £285,000.")
    message.add_attachment("Ref,Amount\nJ1,5\n", subtype="csv", filename="j.csv")
    message.add_attachment(b"x", maintype="application", subtype="zip", filename="b.zip")
    document = load("a.eml", bytes(message))
    assert "£285,000" in document.pages[0].text and "ann@example.com" in document.pages[0].text
    assert document.pages[1].label.startswith("Attachment j.csv") and "b.zip" in document.warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"0" * 30_000_000, "archive bomb"), (b'<!DOCTYPE a [<!ENTITY b "c">]><a/>', "XML bomb")],
    ids=["archive", "xml"],
)  # fmt: skip
def test_bombs_are_refused(load, content, cause):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", content)
    with pytest.raises(Unreadable, match=cause):
        load("a.xlsx", out.getvalue())


def test_an_open_quotation_mark_is_refused(load):
    with pytest.raises(Unreadable, match="row 2"):
        load("a.csv", 'a,b\n"x,1\ny,2\n')


@pytest.mark.parametrize("suffix", [*sorted(SUFFIXES), ".exe"])
def test_rubbish_raises_only_unreadable(load, suffix):
    try:
        load("a" + suffix, random.Random(3).randbytes(2000))
    except Unreadable as error:
        assert "a" + suffix in str(error)


def test_words_among_amounts_do_not_start_a_table(load):
    [table] = tables(load("a.csv", ",May,,YTD,\nLine,Act,Bud,Act,Bud\nx,5,6,7,8\ny,TBC,late,TBC,late\nz,1,3,5,7\n"))
    assert table.header == ["Line", "May Act", "May Bud", "YTD Act", "YTD Bud"] and table.numbers == [3, 4, 5]


def test_an_old_workbook_keeps_its_formats_and_marks_what_is_hidden(load):
    book = xlwt.Workbook()
    saved = io.BytesIO()
    sheet = book.add_sheet("Results")
    secret = book.add_sheet("Workings")
    sheet.write_merge(0, 0, 0, 1, "Results (£000)")
    rows = [("Line", "May 2026", "General"), ("Costs", -4832, "#,##0;(#,##0)"), ("Margin", 0.075, "0.0%")]
    for at, (label, number, code) in enumerate(rows, 2):
        sheet.write(at, 0, label)
        sheet.write(at, 1, number, xlwt.easyxf(num_format_str=code))
    secret.write(0, 0, "Draft")
    secret.visibility = 1
    book.save(saved)
    results, workings = load("old.xls", saved.getvalue()).pages
    assert "£000" in results.text and "| 4 | Costs | (4,832) |\n| 5 | Margin | 7.5% |" in results.text
    assert workings.hidden and not results.hidden


MAIN = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"


@pytest.mark.parametrize(
    "changes",
    [
        {b"<fill>": b"<fill/><fill>", b'<family val="2"': b'<family val="34"'},
        {b"<workbookView ": b'<workbookView WindowWidth="9" ', b"<pageMargins ": b'<pageMargins odd="1" '},
        {MAIN: b"http://purl.oclc.org/ooxml/spreadsheetml/main"},
        {b' r="A2"': b"", b' r="B2"': b"", b'<row r="2"': b"<row"},
        {b"<t>Fuel</t>": b"<r><t>Fu</t></r><r><t>el</t></r><rPh><t>fyool</t></rPh>"},
    ],
)
def test_workbooks_as_other_programs_write_them(load, changes):
    book = workbook(["Line", "May"], ["Fuel", 1250.5])
    book.active["B2"].number_format = "#,##0.00"
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    for old, new in changes.items():
        assert any(old in part for part in parts.values())
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as target:
        for name, part in parts.items():
            target.writestr(name, part)
    assert tables(load("a.xlsx", changed.getvalue()))[0].rows == [["Fuel", "1,250.50"]]


@pytest.mark.parametrize("charset", ["unknown-8bit", "us-ascii", "cp1252"])
def test_an_email_that_misnames_its_encoding(load, charset):
    mail = f"Subject: Fuel\nContent-Type: text/plain; charset={charset}\n\nIt cost £12 in May.".encode("cp1252")
    assert "£12" in load("a.eml", mail).pages[0].text
