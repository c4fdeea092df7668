"""Excel workbooks as grids of cells."""

from io import BytesIO, StringIO
from typing import Any
from zipfile import ZipFile

from roundel.documents.pages import Document, Unreadable
from roundel.documents.readers.limits import OLE, check_archive, check_cells
from roundel.documents.readers.sheets.cells import Sheet
from roundel.documents.readers.sheets.formats import cell_of
from roundel.documents.readers.sheets.grid import sheet_pages
from roundel.documents.readers.sheets.values import fill_values

_LOCKED = "it has a password. Save a copy without one."


def read_workbook(data: bytes) -> Document:
    if not data.startswith((OLE, b"PK")) and b"<table" in data[:20_000].lower():  # as many systems export "xls"
        from roundel.documents.readers.prose import read_html

        return read_html(data)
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
    from roundel.documents.readers.sheets.xlsx import Workbook

    with ZipFile(BytesIO(data)) as archive:
        return list(Workbook(archive).sheets())


def _xls_sheets(data: bytes) -> list[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO())
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable(_LOCKED) from None
        raise
    check_cells(sum(source.row_len(at) for source in book.sheets() for at in range(source.nrows)))
    return [_xls_sheet(source) for source in book.sheets()]


def _xls_sheet(source: Any) -> Sheet:
    import xlrd

    book = source.book
    sheet = Sheet(source.name, hidden=bool(source.visibility))
    for at in range(source.nrows):
        for column, found in enumerate(source.row(at), 1):
            value = bool(found.value) if found.ctype == xlrd.XL_CELL_BOOLEAN else found.value
            if found.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#N/A")
            style = book.format_map.get(book.xf_list[found.xf_index].format_key)
            if (cell := cell_of(value, (style and style.format_str) or "General", bool(book.datemode))).text:
                sheet.rows.setdefault(at + 1, {})[column] = cell
    sheet.merged = [(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
    sheet.hidden_rows = {at + 1 for at, info in source.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {at + 1 for at, info in source.colinfo_map.items() if info.hidden}
    return sheet
