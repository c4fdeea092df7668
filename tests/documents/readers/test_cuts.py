"""A file is read whole, or refused, or read with word of what is missing."""

import io
import re
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from reportlab.pdfgen.canvas import Canvas

from roundel.documents.pages import Unreadable
from roundel.documents.readers import read_bytes
from roundel.documents.readers.prose import html_blocks

ROWS = [["Name", "Amount"], ["Acme", "9871111"], ["Birch", "9872222"], ["Cedar", "9873333"]]
CSV = "".join(f"{name},{amount}\n" for name, amount in ROWS)
HTML = "<html><body><table>" + "".join(f"<tr><td>{a}</td><td>{b}</td></tr>" for a, b in ROWS) + "</table></body></html>"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def text_of(document):
    return "\n".join(page.text for page in document.pages)


def saved(thing):
    thing.save(file := io.BytesIO())
    return file.getvalue()


def mail(inside_another=False):
    message = EmailMessage()
    message["Subject"] = "Payments"
    message.set_content(CSV)
    message.add_alternative(HTML, subtype="html")
    message.add_attachment(CSV.encode(), "text", "csv", filename="a.csv")
    message.add_attachment(CSV, subtype="csv", filename="b.csv")
    message.get_payload(0).set_boundary("inner")
    message.set_boundary("middle")
    if not inside_another:
        return bytes(message)
    outer = EmailMessage()
    outer.add_attachment(message)
    outer.set_boundary("outer")
    return bytes(outer)


def pdf():
    canvas = Canvas(file := io.BytesIO(), pageCompression=0)
    for row in ROWS:
        canvas.drawString(50, 700, " ".join(row))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Pay")
    for number, (name, amount) in enumerate(ROWS):
        sheet.write(number, 0, name)
        sheet.write(number, 1, amount)
    return saved(book)


def xlsx():
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet("Pay")
    for row in ROWS:
        sheet.append(row)
    return saved(book)


@pytest.mark.parametrize(
    ("name", "make", "step"),
    [
        ("a.eml", mail, 7),
        ("a.eml", lambda: mail(inside_another=True), 29),
        ("a.html", HTML.encode, 1),
        ("a.pdf", pdf, 31),
        ("a.xls", xls, 61),
        ("a.xlsx", xlsx, 199),
    ],
)
def test_a_file_that_is_cut_anywhere_gives_no_wrong_figure_and_hides_no_gap(name, make, step):
    data = make()
    whole = text_of(read_bytes(data, name))
    assert "9873333" in whole and not read_bytes(data, name).warnings
    start = data.find({"a.eml": b"\n\n", "a.html": b"<tr>"}.get(name, b""))  # less than that is a whole, empty file
    for end in range(start, len(data), step):
        try:
            document = read_bytes(data[:end], name)
        except Unreadable:
            continue
        assert document.warnings or text_of(document).startswith(whole), data[:end]
        assert set(re.findall(r"\b9\d*", text_of(document))) <= {amount for _, amount in ROWS}, data[:end]


@pytest.mark.parametrize("tag", ["font size=2", "div", "b", "center", "blockquote"])
def test_a_tag_that_is_left_open_on_each_line_loses_nothing(tag):
    lines = "".join(f"<{tag}>Invoice {number}<br>" for number in range(1600 if tag != "blockquote" else 1030))
    document = read_bytes(f"<body>{lines}<p>TOTAL</p>{HTML}".encode(), "a.html")
    assert (
        set(re.findall(r"Invoice \d+", text_of(document))) == set(re.findall(r"Invoice \d+", lines))
        and not document.warnings
    )
    assert document.pages[-1].tables[0].rows == ROWS[1:]


@pytest.mark.parametrize(
    "fault", ["<!-- note", '<a href="x>', "<table><tr><td>" * 400], ids=["comment", "quote", "deep"]
)
def test_html_that_cannot_be_read_to_its_end_says_so(fault):
    page = f"<body><p>Start</p>{fault}<p>Total 5</p></body>"
    document = read_bytes(page.encode(), "a.html")
    [warning] = document.warnings
    assert "Start" in text_of(document) and warning in text_of(document)
    with pytest.raises(Unreadable):
        html_blocks(page)


def test_html_keeps_its_footer_and_parts_a_footnote_mark_from_a_figure():
    page = b'<p>Sales 2,340<sup>1</sup> on the 1<sup>st</sup></p><footer class="site-footer">Total 5</footer>'
    assert text_of(read_bytes(page, "a.html")) == "Sales 2,340 (1) on the 1st\n\nTotal 5"


@pytest.mark.parametrize(
    "page",
    [
        "<!doctype html><html><head><title>Pay</title></head><p>Total is 500",
        "<html><head></head><body><p>Rent</p><p>Total is 500\n",
        "<body><!-- <table> --><script>a = '<div>'</script><ul><li>Rent</ul><p>Total is 500",
    ],
)
def test_a_whole_page_may_leave_out_its_optional_end_tags(page):
    document = read_bytes(page.encode(), "a.html")
    assert text_of(document).endswith("Total is 500") and not document.warnings


@pytest.mark.parametrize(
    "page",
    ["<div>A 9870000</div><div>B 98", "<p>A 9870000</p><p>B 98", "<tr><td>A 9870000</td></tr><tr><td>B 98", "B 98<sp"],
)
def test_a_fragment_that_is_cut_short_says_so(page):
    document = read_bytes(page.encode(), "a.html")
    assert "cut short" in document.warnings[0] and "B …" in text_of(document)


def test_a_form_is_read_as_it_was_filled_in():
    page = b"""<p>Total <input value=4500> for <INPUT title="a>b" value='R&amp;D <b>'><input type=hidden value=77>
    <input type=password value=88> <input type=radio checked>Net <input type=radio>Gross
    <select><option value=4>April <option selected>May</select>"""
    text = " ".join(text_of(read_bytes(page, "a.html")).split())
    assert text == "Total 4500 for R&D <b> [x] Net Gross April [x] May"


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.md"])
def test_a_download_that_never_ended(name):
    document = read_bytes(CSV[:-5].encode() + b"\0" * 99, name)
    assert "cut short" in document.warnings[0] and not re.search(r"987\b", text_of(document))
    assert not read_bytes(CSV.encode() + b"\0" * 99, name).warnings


def test_a_csv_file_that_stops_in_mid_row():
    whole = "Name,Amount,Bank\nAcme,1250000,A\nBirch,9870000,B"
    assert "row, 3," in read_bytes(whole[:-7].encode(), "a.csv").warnings[0]
    for ending in ("", "\nMade by Books 4", "\nTotal,11120000\n"):
        assert not read_bytes((whole + ending).encode(), "a.csv").warnings


def test_a_sheet_that_is_missing_from_its_workbook():
    with zipfile.ZipFile(io.BytesIO(xlsx())) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        for name in source.namelist():
            if not name.endswith("sheet2.xml"):
                target.writestr(name, source.read(name))
    assert read_bytes(file.getvalue(), "a.xlsx").warnings == ["Sheet Pay is missing from the file. Get another copy."]


def test_what_is_embedded_in_an_office_file_is_named():
    letter = docx.Document()
    letter.add_paragraph("See below.")
    letter.part.relate_to(Part(PackURI("/word/a.html"), "text/html", HTML.encode()), f"{RELATIONSHIPS}/aFChunk")
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.add_ole_object(io.BytesIO(xlsx()), "Excel.Sheet.12", 0, 0)
    for name, thing, words in (("a.docx", letter, "an inserted document"), ("a.pptx", deck, "an embedded file")):
        document = read_bytes(saved(thing), name)
        assert words in document.warnings[-1] and words in text_of(document)


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n", b"  \n"])
def test_a_soft_line_break_in_a_mail_splits_no_figure(line_end):
    lines = [b"Subject: Pay", b"Content-Transfer-Encoding: quoted-printable", b"", b"Pay 98=", b"70000 now.", b""]
    data = b"".join(line + (line_end if line else line_end.lstrip(b" ")) for line in lines)
    assert "Pay 9870000 now." in text_of(read_bytes(data, "a.eml"))
