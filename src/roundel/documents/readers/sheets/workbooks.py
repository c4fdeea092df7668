"""Excel workbooks as grids of cells."""

from io import BytesIO, StringIO
from itertools import pairwise
from typing import Any
from zipfile import ZipFile

import xlrd

from roundel.documents.pages import Document, Unreadable
from roundel.documents.readers.limits import OLE, check_archive, check_cells
from roundel.documents.readers.runs import Style, TextRun, text_of
from roundel.documents.readers.sheets.cells import Cell, Sheet, Span
from roundel.documents.readers.sheets.formats import cell_of
from roundel.documents.readers.sheets.grid import sheet_pages
from roundel.documents.readers.sheets.values import fill_values
from roundel.documents.readers.sheets.xlsx import Workbook

SNIFFED_BYTES = 20_000
_LOCKED = "it has a password. Save a copy without one."


def is_web_page(data: bytes) -> bool:
    """Many systems export an HTML table, and call it xls."""
    return not data.startswith((OLE, b"PK")) and b"<table" in data[:SNIFFED_BYTES].lower()


def read_workbook(data: bytes) -> Document:
    sheets = workbook_sheets(data)
    for sheet in sheets:
        fill_values(sheet)
    pages = [page for sheet in sheets for page in sheet_pages(sheet)]
    return Document(pages, warnings=[warning for sheet in sheets for warning in sheet.warnings])


def workbook_sheets(data: bytes) -> list[Sheet]:
    """The sheets of an xlsx, xlsm or xls file. Its content says which it is, since suffixes often lie.

    Only cells that the file itself types as numbers or dates have a value.
    """
    if data.startswith(OLE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable(_LOCKED)
        return _xls_sheets(data)
    check_archive(data)
    with ZipFile(BytesIO(data)) as archive:
        return list(Workbook(archive).sheets())


def _xls_sheets(data: bytes) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(_LOCKED) from None
        raise
    check_cells(sum(source.row_len(at) for source in book.sheets() for at in range(source.nrows)))
    return [_xls_sheet(source) for source in book.sheets()]


def _xls_sheet(source: Any) -> Sheet:
    sheet = Sheet(source.name, hidden=bool(source.visibility))
    for at in range(source.nrows):
        for column, found in enumerate(source.row(at), 1):
            if changes := source.rich_text_runlist_map.get((at, column - 1)):
                found.value = _xls_rich_text(found, changes, source.book)
            cell = _xls_cell(found, source.book)
            if cell.text:
                sheet.rows.setdefault(at + 1, {})[column] = cell
    sheet.merged = [Span(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
    sheet.hidden_rows = {at + 1 for at, info in source.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {at + 1 for at, info in source.colinfo_map.items() if info.hidden}
    return sheet


def _xls_rich_text(found: Any, changes: list[tuple[int, int]], book: Any) -> str:
    """`changes` has the place in the text where each font starts, and that font's number."""
    fonts = {0: book.xf_list[found.xf_index].font_index} | dict(changes)
    places = pairwise([*fonts, len(found.value)])
    return text_of(TextRun(found.value[start:end], _xls_style(book.font_list[fonts[start]])) for start, end in places)


def _xls_style(font: Any) -> Style:
    if font.struck_out:
        return Style.STRUCK
    return Style.RAISED if font.escapement else Style.PLAIN


def _xls_cell(found: Any, book: Any) -> Cell:
    value = found.value
    if found.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif found.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "#N/A")
    style = book.format_map.get(book.xf_list[found.xf_index].format_key)
    code = style.format_str if style and style.format_str else "General"
    return cell_of(value, code, bool(book.datemode))
