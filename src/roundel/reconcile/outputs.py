"""The files for a reviewer and an auditor: a workbook, a printable page, JSON, and journals to import."""

import csv
import datetime
import io
import os
from collections.abc import Callable
from decimal import Decimal
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from roundel import UsageError
from roundel.reconcile import sections
from roundel.reconcile.keeping.files import write_together
from roundel.reconcile.month import Month
from roundel.reconcile.reporting import report
from roundel.reconcile.reviewing import Review, review
from roundel.reconcile.sections import Cell, Section, is_figure

PAGE_ROWS = 2000

# A sheet's rows, counted from 0.
TITLE_ROW = 0
STATUS_ROW = 1
HEAD_ROW = 3
FIRST_ROW = 4
NOTES_ROW = 15  # under the reconciliation
LAST_ROW = 1_048_000
A4 = 9
NO_GRIDLINES = 2
WRAP_LENGTH = 45
DEFAULT_WIDTH = 17
WIDTHS = {"Description": 46, "Item": 42, "Check": 32, "Detail": 90, "Why": 56, "SHA-256": 68, "Decision": 48}
WIDTHS |= dict.fromkeys(["Rule", "Kind", "Flag", "File", "Comment", "Debit", "Credit", "When", "Suspected"], 28)
WIDTHS |= dict.fromkeys(["Line", "Days", "Match"], 8)
_MONEY = "#,##0.00###_);(#,##0.00###)"
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "note": {"font_color": "#555555"},
    "head": {"bold": True, "align": "left", "indent": 1, "bg_color": "#1F3A5F", "font_color": "white"},
    "figures": {"bold": True, "bg_color": "#1F3A5F", "font_color": "white", "align": "right", "indent": 1},
    "date": {"num_format": "yyyy-mm-dd", "align": "left", "indent": 1},
    "text": {"indent": 1, "align": "left"},
    "prose": {"indent": 1, "align": "left", "text_wrap": True},
    "count": {"align": "right", "indent": 1},
    "money": {"num_format": _MONEY},
    "sum": {"bold": True, "top": 1, "num_format": _MONEY},
}
# By the row of `sections.reconciliation`, so that an auditor can follow each figure to the outstanding items.
_AMOUNTS = "'Outstanding items'!E:E"
_SIDES = "'Outstanding items'!F:F"
FORMULAS = {
    1: f'=SUMIFS({_AMOUNTS},{_SIDES},"cashbook",{_AMOUNTS},">0")',  # deposits in transit
    2: f'=SUMIFS({_AMOUNTS},{_SIDES},"cashbook",{_AMOUNTS},"<0")',  # unpresented payments
    3: "=SUM(B5:B7)",  # the adjusted bank balance
    6: f'=SUMIFS({_AMOUNTS},{_SIDES},"bank")-B10',  # bank items with no proposed journal
    7: "=SUM(B9:B11)",  # the adjusted cashbook balance
    8: "=ROUND(B8-B12,5)",  # the difference
}


def workbook(month: Month, found: Review) -> bytes:
    """A sheet for each section."""
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"constant_memory": True}) as book:
        formats = {name: book.add_format({"valign": "top", **style}) for name, style in STYLES.items()}
        for make in sections.ALL:
            section = make(month, found)
            _write_sheet(book.add_worksheet(section.title), month, section, formats)
    return out.getvalue()


def _write_sheet(sheet: Any, month: Month, section: Section, formats: dict[str, Any]) -> None:
    _set_up_page(sheet)
    sheet.write_string(TITLE_ROW, 0, f"{sections.title(month)}: {section.title.lower()}", formats["title"])
    sheet.write_string(STATUS_ROW, 0, sections.status(month), formats["note"])
    for column, head in enumerate(section.head):
        sheet.set_column(column, column, WIDTHS.get(head, DEFAULT_WIDTH))
        sheet.write_string(HEAD_ROW, column, head, formats["figures" if is_figure(head) else "head"])
    is_reconciliation = bool(section.totals)
    row = HEAD_ROW
    for row, cells in enumerate(section.rows, FIRST_ROW):
        if row > LAST_ROW:
            raise UsageError("A sheet holds about a million rows, and this month has more. Use the JSON report.")
        formula = FORMULAS.get(row - FIRST_ROW, "") if is_reconciliation else ""
        _write_row(sheet, row, cells, formats, formula, is_sum=row - FIRST_ROW in section.totals)
    if row == HEAD_ROW:
        sheet.write_string(FIRST_ROW, 0, "None.", formats["note"])
    elif is_reconciliation:
        for row, note in enumerate(month.notes, NOTES_ROW):
            sheet.write_string(row, 0, note, formats["note"])
    else:
        sheet.autofilter(HEAD_ROW, 0, row, len(section.head) - 1)


def _set_up_page(sheet: Any) -> None:
    sheet.set_landscape()
    sheet.set_paper(A4)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(HEAD_ROW)
    sheet.freeze_panes(FIRST_ROW, 0)
    sheet.hide_gridlines(NO_GRIDLINES)
    sheet.set_footer("&L&A&RPage &P of &N")


def _write_row(sheet: Any, row: int, cells: list[Cell], formats: dict[str, Any], formula: str, is_sum: bool) -> None:
    """Text is written with `write_string`, so nothing from a bank can become a formula or a link."""
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            style = "prose" if len(cell) > WRAP_LENGTH else "text"
            sheet.write_string(row, column, cell, formats["sum" if is_sum else style])
        elif isinstance(cell, datetime.date):
            sheet.write_datetime(row, column, cell, formats["date"])
        elif isinstance(cell, Decimal) and formula:
            sheet.write_formula(row, column, formula, formats["sum" if is_sum else "money"], cell)
        elif cell is not None:
            sheet.write_number(row, column, cell, formats["money" if isinstance(cell, Decimal) else "count"])


def page(month: Month, found: Review) -> bytes:
    """One HTML page to print, with the first `PAGE_ROWS` of each section."""
    import jinja2

    source = files(__package__).joinpath("page.html").read_text("utf-8")
    template = jinja2.Environment(autoescape=True).from_string(source)
    parts = [make(month, found) for make in sections.ALL]
    return template.render(
        month=month,
        title=sections.title(month),
        status=sections.status(month),
        tables=[(part, list(islice(part.rows, PAGE_ROWS + 1))) for part in parts],
        limit=PAGE_ROWS,
        cell_text=sections.cell_text,
        is_figure=is_figure,
    ).encode()


def journals_csv(month: Month, found: Review) -> bytes:
    """Two rows for each journal, a debit and a credit."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["Journal", "Date", "Account", "Description", "Debit", "Credit", "Currency"])
    currency = _csv_text(month.currency)
    for each in found.journals:
        number = f"REC-{month.as_of:%Y%m}-{each.line}"
        description = _csv_text(each.description)
        amount = sections.cell_text(each.amount).replace(",", "")
        writer.writerow([number, each.date, _csv_text(each.debit), description, amount, "", currency])
        writer.writerow([number, each.date, _csv_text(each.credit), description, "", amount, currency])
    return out.getvalue().encode("utf-8-sig")


def _csv_text(text: str) -> str:
    """On one line, and so that a spreadsheet does not take it for a formula."""
    text = " ".join(text.split())
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text


def report_json(month: Month, found: Review) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report(month, found)))


# What makes each file, by the ending of its name.
OUTPUTS: dict[str, Callable[[Month, Review], bytes]] = {
    ".xlsx": workbook,
    ".html": page,
    ".json": report_json,
    "-journals.csv": journals_csv,
}


def write_outputs(month: Month, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the workbook, the printable page, the JSON report and the journals to import. Gives their paths."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    found = review(month)
    outputs = {Path(folder, month.name + ending): make(month, found) for ending, make in OUTPUTS.items()}
    try:
        write_together(outputs, mode=0o666)  # half a file of journals would still import
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(folder)) from None
    return list(outputs)
