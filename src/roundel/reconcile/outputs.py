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

from roundel.base.errors import UsageError
from roundel.reconcile import sections
from roundel.reconcile.month import Month
from roundel.reconcile.reporting import report
from roundel.reconcile.reviewing import Review, review
from roundel.reconcile.sections import Section, is_figure

PAGE_ROWS = 2000
SHEET_ROWS = 1_048_000
WIDTHS = {"Description": 46, "Item": 42, "Check": 32, "Detail": 90, "Why": 56, "SHA-256": 68, "Decision": 48}
WIDTHS |= dict.fromkeys(["Rule", "Kind", "Flag", "File", "Comment", "Debit", "Credit", "When", "Suspected"], 28)
WIDTHS |= dict.fromkeys(["Line", "Days", "Match"], 8)
# The reconciliation's own rows, so that an auditor can follow each figure to the outstanding items.
_OPEN = "'Outstanding items'!"
_SIDE = f'SUMIFS({_OPEN}E:E,{_OPEN}F:F,"{{}}"'
FORMULAS = {
    1: f'={_SIDE.format("cashbook")},{_OPEN}E:E,">0")',
    2: f'={_SIDE.format("cashbook")},{_OPEN}E:E,"<0")',
    3: "=SUM(B5:B7)",
    6: f"={_SIDE.format('bank')})-B10",
    7: "=SUM(B9:B11)",
    8: "=ROUND(B8-B12,5)",
}


def workbook(month: Month, found: Review) -> bytes:
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"constant_memory": True}) as book:
        looks: dict[str, dict[str, Any]] = {
            "title": {"bold": True, "font_size": 14},
            "note": {"font_color": "#555555"},
            "head": {"bold": True, "align": "left", "indent": 1, "bg_color": "#1F3A5F", "font_color": "white"},
            "figures": {"bold": True, "bg_color": "#1F3A5F", "font_color": "white", "align": "right", "indent": 1},
            "date": {"num_format": "yyyy-mm-dd", "align": "left", "indent": 1},
            "text": {"indent": 1, "align": "left"},
            "prose": {"indent": 1, "align": "left", "text_wrap": True},
            "count": {"align": "right", "indent": 1},
            "money": {"num_format": "#,##0.00###_);(#,##0.00###)"},
            "sum": {"bold": True, "top": 1, "num_format": "#,##0.00###_);(#,##0.00###)"},
        }
        formats = {name: book.add_format({"valign": "top", **look}) for name, look in looks.items()}
        for make in sections.ALL:
            _sheet(book, month, make(month, found), formats)
    return out.getvalue()


def _sheet(book: Any, month: Month, section: Section, formats: dict[str, Any]) -> None:
    """Text is written as text by name, so nothing from a bank can become a formula or a link."""
    sheet = book.add_worksheet(section.title)
    sheet.set_landscape()
    sheet.set_paper(9)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(3)
    sheet.freeze_panes(4, 0)
    sheet.hide_gridlines(2)
    sheet.set_footer("&L&A&RPage &P of &N")
    sheet.write_string(0, 0, f"{sections.title(month)}: {section.title.lower()}", formats["title"])
    sheet.write_string(1, 0, sections.status(month), formats["note"])
    for column, head in enumerate(section.head):
        sheet.set_column(column, column, WIDTHS.get(head, 17))
        sheet.write_string(3, column, head, formats["figures" if is_figure(head) else "head"])
    row = 3
    for row, cells in enumerate(section.rows, 4):
        if row > SHEET_ROWS:
            raise UsageError("A sheet holds about a million rows, and this month has more. Use the JSON report.")
        is_sum = row - 4 in section.totals
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(
                    row, column, cell, formats["sum" if is_sum else "prose" if len(cell) > 45 else "text"]
                )
            elif isinstance(cell, datetime.date):
                sheet.write_datetime(row, column, cell, formats["date"])
            elif isinstance(cell, Decimal) and section.totals and row - 4 in FORMULAS:
                sheet.write_formula(row, column, FORMULAS[row - 4], formats["sum" if is_sum else "money"], cell)
            elif cell is not None:
                sheet.write_number(row, column, cell, formats["money" if isinstance(cell, Decimal) else "count"])
    if row == 3:
        sheet.write_string(4, 0, "None.", formats["note"])
    elif not section.totals:
        sheet.autofilter(3, 0, row, len(section.head) - 1)
    for row, note in enumerate(month.notes if section.totals else (), 15):
        sheet.write_string(row, 0, note, formats["note"])


def page(month: Month, found: Review) -> bytes:
    import jinja2

    template = jinja2.Environment(autoescape=True).from_string(
        files(__package__).joinpath("page.html").read_text("utf-8")
    )
    tables = [(each, list(islice(each.rows, PAGE_ROWS + 1))) for each in (make(month, found) for make in sections.ALL)]
    words = {"title": sections.title(month), "status": sections.status(month)}
    return template.render(
        month=month, tables=tables, limit=PAGE_ROWS, shown=sections.cell_text, is_figure=is_figure, **words
    ).encode()


def journals_csv(month: Month, found: Review) -> bytes:
    """Two rows for each journal, a debit and a credit."""

    def text(value: str) -> str:
        value = " ".join(value.split())
        return "'" + value if value.startswith(("=", "+", "-", "@")) else value

    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["Journal", "Date", "Account", "Description", "Debit", "Credit", "Currency"])
    for each in found.journals:
        amount, number = sections.cell_text(each.amount).replace(",", ""), f"REC-{month.as_of:%Y%m}-{each.line}"
        for account, amounts in ((each.debit, [amount, ""]), (each.credit, ["", amount])):
            writer.writerow([number, each.date, text(account), text(each.description), *amounts, text(month.currency)])
    return out.getvalue().encode("utf-8-sig")


def report_json(month: Month, found: Review) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report(month, found)))


OUTPUTS: dict[str, Callable[[Month, Review], bytes]] = {
    ".xlsx": workbook,
    ".html": page,
    ".json": report_json,
    "-journals.csv": journals_csv,
}


def write_outputs(month: Month, folder: str | os.PathLike[str]) -> list[Path]:
    Path(folder).mkdir(parents=True, exist_ok=True)
    found, paths = review(month), [Path(folder, month.name + ending) for ending in OUTPUTS]
    for path, make in zip(paths, OUTPUTS.values(), strict=True):
        path.write_bytes(make(month, found))
    return paths
