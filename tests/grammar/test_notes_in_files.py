"""A table in any kind of file keeps the note of its unit, in any of the languages."""

import csv

import docx
import openpyxl
import pytest
from reportlab.pdfgen.canvas import Canvas

from roundel.documents.readers import read_bytes

GERMAN = [["", "2025", "2024"], ["Umsatzerlöse", "4.812,6", "4.547,0"], ["Materialaufwand", "-2.101,4", "-1.998,2"]]
GERMAN += [["Personalaufwand", "-1.204,9", "-1.150,3"], ["Jahresüberschuss", "312,5", "298,1"]]
FRENCH = [["", "2025", "2024"], ["Chiffre d'affaires", "4 812,6", "4 547,0"], ["Achats", "(2 101,4)", "(1 998,2)"]]
FRENCH += [["Charges de personnel", "(1 204,9)", "(1 150,3)"], ["Résultat net", "312,5", "298,1"]]


def write_xlsx(path, above, rows):
    book = openpyxl.Workbook()
    for row in [*([line] for line in above), *rows]:
        book.active.append(row)
    book.save(path)


def write_csv(path, above, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows([*([line, "", ""] for line in above), *rows])


def write_docx(path, above, rows):
    document = docx.Document()
    for line in above:
        document.add_paragraph(line)
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(path)


def write_pdf(path, above, rows):
    canvas = Canvas(str(path))
    for at, row in enumerate([*([line] for line in above), *rows]):
        canvas.drawString(60, 780 - 18 * at, row[0])
        for column, text in enumerate(row[1:]):
            canvas.drawRightString(400 + 100 * column, 780 - 18 * at, text)
    canvas.save()


@pytest.mark.parametrize("write", [write_xlsx, write_csv, write_docx, write_pdf])
@pytest.mark.parametrize("in_corner", [False, True])
@pytest.mark.parametrize(
    ("title", "line", "rows"),
    [
        ("Gewinn- und Verlustrechnung", "in Mio. €", GERMAN),
        ("Gewinn- und Verlustrechnung", "Alle Angaben in TEUR", GERMAN),
        ("Compte de résultat", "(en millions d'euros)", FRENCH),
        ("Compte de résultat", "En k€", FRENCH),
        ("Tuloslaskelma", "(milj. euroa)", FRENCH),
    ],
)
def test_the_note_stands_above_its_table(tmp_path, write, in_corner, title, line, rows):
    path = tmp_path / f"report.{write.__name__.removeprefix('write_')}"
    if in_corner:
        write(path, [title], [[line, *rows[0][1:]], *rows[1:]])
    else:
        write(path, [title, line], rows)
    [page] = read_bytes(path.read_bytes(), path.name, rough=False).pages
    assert f"({line.strip('()')})\n|" in page.text
    assert title in page.text
