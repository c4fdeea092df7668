"""Two numbers that only their formatting keeps apart are never read as one."""

import io

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.enum.style import WD_STYLE_TYPE
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from reportlab.pdfgen.canvas import Canvas

from roundel.documents.readers import read, read_bytes, read_page

# Each run has its text, and whether it is raised and whether it is struck out.
RUNS = [
    ("Sales 2,3", False, False),
    ("40", False, False),
    ("1", True, False),
    ("2", True, False),
    (" on the 1", False, False),
    ("st", True, False),
    (" at ", False, False),
    ("100", False, True),
    ("80", False, False),
]


def word():
    document = docx.Document()
    paragraph = document.add_paragraph()
    for text, raised, struck in RUNS:
        font = paragraph.add_run(text).font
        font.superscript = raised
        font.strike = struck
    return document


def slides():
    deck = pptx.Presentation()
    paragraph = deck.slides.add_slide(deck.slide_layouts[1]).shapes[1].text_frame.paragraphs[0]
    for text, raised, struck in RUNS:
        run = paragraph.add_run()
        run.text = text
        run.font._element.set("baseline", "30000" if raised else "0")
        run.font._element.set("strike", "sngStrike" if struck else "noStrike")
    return deck


def xlsx():
    book = openpyxl.Workbook()
    book.active["A1"] = CellRichText(
        [
            TextBlock(InlineFont(vertAlign="superscript" if raised else None, strike=struck), text)
            for text, raised, struck in RUNS
        ]
    )
    return book


def xls():
    book = xlwt.Workbook()
    runs = []
    for text, raised, struck in RUNS:
        font = xlwt.Font()
        font.escapement = raised
        font.struck_out = struck
        runs.append((text, font))
    book.add_sheet("Sales").write_rich_text(0, 0, runs)
    return book


def text_of(thing, name):
    thing.save(file := io.BytesIO())
    return read_bytes(file.getvalue(), name).pages[0].text


@pytest.mark.parametrize(("name", "make"), [("a.docx", word), ("a.pptx", slides), ("a.xlsx", xlsx), ("a.xls", xls)])
def test_raised_and_struck_numbers_in_an_office_file(name, make):
    assert "Sales 2,340 (12) on the 1st at ~~100~~ 80" in text_of(make(), name)


def test_a_number_that_a_word_style_raises_or_that_is_hidden():
    document = docx.Document()
    document.styles.add_style("Note", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.add_paragraph("2,340").add_run("1,2", "Note")
    document.add_paragraph("80").add_run("5").font.hidden = True
    assert text_of(document, "a.docx") == "2,340 (1,2)\n\n80[hidden: 5]"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("5%<sup>1</sup> (5)<sup>2</sup> 7<sub>3</sub> m<sup>2</sup>", "5% (1) (5) (2) 7 (3) m2"),
        ("A<sup>1</sup>2,340 and 9<sup>2</sup>", "A (1) 2,340 and 9 (2)"),
        ('2,340<span style="position:relative;top:-3pt">1</span>', "2,340 (1)"),
        ('<span style="text-decoration: line-through">100</span>80', "~~100~~80"),
    ],
)
def test_raised_and_struck_numbers_in_html(page, text):
    assert read_bytes(page.encode(), "a.html").pages[0].text == text


@pytest.mark.parametrize("angle", [0, 90])
@pytest.mark.parametrize(("figure", "mark"), [("2,340", "1"), ("7.5%", "12"), ("(2,340)", "1,2")])
def test_a_footnote_mark_in_a_pdf(tmp_path, angle, figure, mark):
    canvas = Canvas(str(path := tmp_path / "a.pdf"))
    canvas.translate(200, 200)
    canvas.rotate(angle)
    text = canvas.beginText()
    text.textOut(f"Sales in 2026 were {figure}")
    text.setFont("Helvetica", 7)
    text.setRise(5)
    text.textOut(mark)
    canvas.drawText(text)
    canvas.save()
    assert read_page(path, 1).text == f"Sales in 2026 were {figure} ({mark})"
    assert read(path).pages[0].text.removeprefix(f"Sales in 2026 were {figure}") in (f" ({mark})", f"\n{mark}")
