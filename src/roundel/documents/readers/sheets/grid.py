"""A grid of cells as tables with their titles, and the notes around them."""

from collections.abc import Sequence

from msgspec.structs import replace

from roundel.documents.pages import Page, Table
from roundel.documents.readers.limits import check_cells
from roundel.documents.readers.paging import CAPTION_BLOCKS, Block, caption_above, groups, page_of
from roundel.documents.readers.sheets.cells import Cell, Row, Sheet, Span, letter
from roundel.documents.readers.sheets.headers import column_names, header_depth, header_start
from roundel.documents.readers.sheets.regions import regions
from roundel.documents.readers.sheets.rows import GridRow, grid_rows
from roundel.documents.tables import caption, is_amount, is_blank, is_figure

MAX_TITLE_ROWS = 4
MAX_TITLE_CHARACTERS = 160
MAX_SHEET_TITLE_CHARACTERS = 119
MIN_FOOTNOTE_CHARACTERS = 40

_EMPTY = Cell("")


def sheet_pages(sheet: Sheet) -> list[Page]:
    pages = []
    for blocks in groups(_sheet_blocks(sheet)):
        marked = ["[hidden sheet]", *blocks] if sheet.hidden else blocks
        pages.append(page_of(marked, _label(sheet, blocks), sheet.hidden))
    return pages


def _label(sheet: Sheet, blocks: list[Block]) -> str:
    """Where a page is: `Sheet P&L, rows 1 to 60`, or for a CSV file, `Rows 1 to 60`."""
    numbers = [number for block in blocks if isinstance(block, Table) for number in block.numbers]
    rows = f"rows {min(numbers)} to {max(numbers)}" if numbers else ""
    if not sheet.name:
        return rows.capitalize()
    name = f"Sheet {sheet.name} (hidden)" if sheet.hidden else f"Sheet {sheet.name}"
    return f"{name}, {rows}" if rows else name


def _sheet_blocks(sheet: Sheet) -> list[Block]:
    blocks = [block for region in regions(grid_rows(sheet)) for block in _region_blocks(sheet, region)]
    unit = _sheet_unit(blocks)
    return [replace(block, unit=unit) if isinstance(block, Table) and not block.unit else block for block in blocks]


def _sheet_unit(blocks: list[Block]) -> str:
    """A unit in the sheet's own title, which stands apart from the first table, holds for tables that state none."""
    if not blocks or not isinstance(blocks[0], str):
        return ""
    _, unit = caption([line for line in blocks[0].splitlines() if len(line) <= MAX_SHEET_TITLE_CHARACTERS], [])
    return unit


def _region_blocks(sheet: Sheet, rows: list[GridRow]) -> list[Block]:
    """The notes above a table, the table with its title, and the notes below it."""
    start = header_start(rows)
    if start == len(rows):
        return _notes(sheet, rows)
    title_start = _title_start(rows, start)
    end = _table_end(rows, start)
    table = _table(sheet, rows[start:end])
    title, unit = caption([row.text for row in rows[title_start:start]], table.header)
    table = replace(table, title=title or sheet.name, unit=unit)
    return [*_notes(sheet, rows[:title_start]), table, *_notes(sheet, rows[end:])]


def _title_start(rows: list[GridRow], header: int) -> int:
    """The title is the short rows above the header, back to an empty row. One lone row before that is part of it."""
    start = header
    while start and header - start < MAX_TITLE_ROWS and len(rows[start - 1].text) <= MAX_TITLE_CHARACTERS:
        if 1 < start < header and rows[start].is_apart_from(rows[start - 1]):
            break
        start -= 1
    return start


def _table_end(rows: list[GridRow], start: int) -> int:
    """Notes at the end are footnotes, except for short ones right below the table, which are rows with no figures."""
    end = len(rows)
    while end > start + 1 and rows[end - 1].is_note:
        end -= 1
    while end < len(rows):
        if rows[end].is_apart_from(rows[end - 1]) or len(rows[end].text) >= MIN_FOOTNOTE_CHARACTERS:
            break
        end += 1
    return end


def _notes(sheet: Sheet, rows: list[GridRow]) -> list[Block]:
    lines = [f"{row.text} [hidden row]" if row.number in sheet.hidden_rows else row.text for row in rows]
    return ["\n".join(lines)] if lines else []


def _table(sheet: Sheet, rows: list[GridRow]) -> Table:
    """Rows that start with their header, as a table that has no title or unit yet."""
    columns = sorted({column for row in rows for column in row.cells})
    check_cells(len(columns) * len(rows) // 2)  # a few far-flung cells can make a vast table
    depth = header_depth(rows, left=columns[0])
    header = [
        f"{name} [hidden column]".lstrip() if column in sheet.hidden_columns else name
        for column, name in zip(columns, column_names(rows[:depth], columns), strict=True)
    ]
    body = rows[depth:]
    texts = [[row.cells.get(column, _EMPTY).text for column in columns] for row in body]
    for row, line in zip(body, texts, strict=True):
        if row.number in sheet.hidden_rows:
            line[0] = f"{line[0]} [hidden row]".lstrip()
    return Table(
        header,
        texts,
        letters=[letter(column) for column in columns],
        numbers=[row.number for row in body],
        values=[[row.cells.get(column, _EMPTY).value for column in columns] for row in body],
    )


def written_table(cells: list[list[str]], before: list[Block], merged: Sequence[Span] = ()) -> list[Block]:
    """A table in a document, which is known to be one table and has no addresses.

    Rows above its header come out as text, and so does a table of one column. Its title and unit are taken from those
    rows, and from the blocks `before` it.
    """
    numbered = {number: _with_signs_joined(texts) for number, texts in enumerate(cells, 1)}
    sheet = Sheet(rows={number: row for number, row in numbered.items() if row}, merged=list(merged))
    rows = grid_rows(sheet)
    if all(len(row.cells) == 1 for row in rows):
        return _notes(sheet, rows)
    start = header_start(rows)
    above: list[Block] = [row.text for row in rows[:start]]
    table = _table(sheet, rows[start:])
    title, unit = caption_above([*before[-CAPTION_BLOCKS:], *above], table.header)
    return [*above, Table(table.header, table.rows, title, unit)]


def _with_signs_joined(texts: list[str]) -> Row:
    """Typeset statements put `$`, `)` and `%` in cells of their own."""
    row: Row = {}
    last = 0  # the column of the latest cell
    for column, text in enumerate(texts, 1):
        if last and _completes(row[last].text, last, text, column):
            row[last].text += text
        elif text:
            row[column] = Cell(text)
            last = column
    return row


def _completes(before: str, before_column: int, text: str, column: int) -> bool:
    """Whether a cell is the rest of the figure that the one before it began."""
    if text in (")", ")%", "%)"):
        return True
    if text == "%":  # further off, it is a heading or a unit
        return column == before_column + 1 and is_amount(before)
    # In the first column, a currency sign is the label of its row.
    return before in ("$", "£", "€") and before_column > 1 and (is_figure(text) or is_blank(text))
