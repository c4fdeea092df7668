"""A collection of several kinds of file, one of which then changes, and one of which goes."""

from pathlib import Path

import msgspec
import openpyxl
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Image as Picture
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

PAPERS = Path("papers")
TRAVEL = "# Travel\n\nA hotel may cost up to £{} a night.\n"
TEXTS = {
    "policies/travel.md": TRAVEL.format(140),
    "policies/animals.txt": "Employees may bring their dogs and cats to the office.\n",
    "policies/parking.html": "<title>Parking</title><h1>Parking</h1><p>Bicycles go in the basement.</p>\n",
    "journals 2026-05.csv": "Journal,Description,Amount (£)\nJ1,Rent,1850.00\nJ2,Café supplies,42.50\n",
    "remittance.eml": (
        "From: accounts@birch.example\nTo: books@acme.example\nDate: Tue, 23 Jun 2026 09:12:00 +0100\n"
        "Subject: Remittance advice\n\nBirch has paid invoice INV-26931 today.\n"
    ),
}


def _accounts(path):
    Image.new("L", (40, 56), 200).save("scan.png")
    styles = getSampleStyleSheet()
    rows = [
        ["£000", "May 2026", "April 2026"],
        ["Total revenue", "21,063", "20,238"],
        ["Cost of sales", "(14,200)", "(13,900)"],
        ["Gross profit", "6,863", "6,338"],
        ["Operating profit", "1,204", "1,150"],
        ["Net income", "903", "862"],
    ]
    story = [
        Paragraph("Acme Trading Ltd", styles["Title"]),
        Paragraph("Management accounts for the month ended 31 May 2026", styles["Normal"]),
        PageBreak(),
        Paragraph("Income statement", styles["Heading2"]),
        Table(rows, [190, 95, 95], style=[("ALIGN", (1, 0), (-1, -1), "RIGHT")]),
        PageBreak(),
        Picture("scan.png", 430, 660),
    ]
    SimpleDocTemplate(str(path), title="Management accounts", invariant=True).build(story)
    Path("scan.png").unlink()


def _budget(path):
    book = openpyxl.Workbook()
    book.active.title = "Budget"
    for row in [
        ["Budget for FY2027"],
        ["£000"],
        [],
        ["Line", "Q1", "Q2"],
        ["Advertising", 120.25, 135],
        ["Rent", 55, 55],
    ]:
        book.active.append(row)
    book.active["B5"].number_format = "#,##0"
    hidden = book.create_sheet("Reserves")
    hidden.sheet_state = "hidden"
    for row in [["Line", "Amount (£)"], ["Litigation reserve", 7500], ["Dilapidations", 2100]]:
        hidden.append(row)
    book.save(path)


def add_first(collections):
    (PAPERS / "policies").mkdir(parents=True)
    for name, text in TEXTS.items():
        (PAPERS / name).write_text(text, "utf-8")
    _accounts(PAPERS / "Acme accounts May 2026.pdf")
    _budget(PAPERS / "budget FY2027.xlsx")
    for collection in collections:
        added = collection.add(PAPERS, embed=False)
        assert not (added.failed or added.skipped)


def add_changes(collections):
    """Every page is embedded but the changed file's, which waits for the next `add`."""
    (PAPERS / "policies/parking.html").unlink()
    for collection in collections:
        assert not collection.add(PAPERS).warnings
    (PAPERS / "policies/travel.md").write_text(TRAVEL.format(165), "utf-8")
    for collection in collections:
        collection.add(PAPERS, embed=False)


def contents(collection, earlier):
    """Each file with its pages, as the collection gives them. `earlier` are files as they were first added."""
    files = {(file.name, file.version): file for file in [*earlier, *collection.files()]}
    shown = []
    for (name, version), file in sorted(files.items()):
        pages = [collection.page(name, number, version) for number in range(1, file.pages + 1)]
        facts = {
            key: getattr(file, key) for key in ("name", "version", "title", "pages", "scanned", "warnings", "about")
        }
        shown.append({"file": facts, "pages": pages})
    return msgspec.to_builtins(shown)
