"""Finds the tables in a grid of cells: where each starts and ends, and which rows are its title and its header."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from roundel.documents.pages import Page, Table
from roundel.documents.readers.limits import check_cells
from roundel.documents.readers.paging import Block, caption_above, groups, page_of
from roundel.documents.readers.sheets.cells import Cell, Row, Sheet, Span, letter
from roundel.documents.tables import caption, is_amount, is_blank, is_figure, split_unit

Rows = list[tuple[int, Row]]
Reach = dict[tuple[int, int], int]  # for a merged cell's row and column, its last column


def sheet_pages(sheet: Sheet) -> list[Page]:
    pages = []
    name = f"Sheet {sheet.name}{' (hidden)' if sheet.hidden else ''}" if sheet.name else ""
    for group in groups(sheet_blocks(sheet)):
        numbers = [number for block in group if isinstance(block, Table) for number in block.numbers]
        rows = f"rows {min(numbers)} to {max(numbers)}" if numbers else ""
        label = f"{name}, {rows}" if name and rows else name or rows.capitalize()
        pages.append(page_of(["[hidden sheet]", *group] if sheet.hidden else group, label, sheet.hidden))
    return pages


def sheet_blocks(sheet: Sheet) -> list[Block]:
    """The tables, and the notes around them."""
    rows, reach = _unmerged(sheet)
    blocks: list[Block] = []
    unit = ""
    for side in _sides(rows):
        for section in _sections(side, reach):
            for part in _sides(section):
                blocks += _blocks(sheet, part, reach)
    # A unit in the sheet's own title, which stands apart from the first table, holds for tables that state none.
    for at, block in enumerate(blocks):
        if isinstance(block, str) and at == 0:
            unit = caption([line for line in block.splitlines() if len(line) < 120], [])[1]
        elif isinstance(block, Table) and not block.unit:
            blocks[at] = replace(block, unit=unit)
    return blocks


def written_table(cells: list[list[str]], before: list[Block], merged: Sequence[Span] = ()) -> list[Block]:
    """A table in a document, which is known to be one table and has no addresses."""
    found = {n: row for n, texts in enumerate(cells, 1) if (row := _signs_joined(texts))}
    sheet = Sheet(rows=found, merged=list(merged))
    rows, reach = _unmerged(sheet)
    if all(len(row) == 1 for _, row in rows):
        return ["\n".join(_words(row) for _, row in rows)] if rows else []
    start = _start(rows, reach)
    above: list[Block] = [_words(row) for _, row in rows[:start]]
    table = _table(sheet, rows[start:], reach)
    title, unit = caption_above([*before[-4:], *above], table.header)
    return [*above, Table(table.header, table.rows, title, unit)]


def _signs_joined(texts: list[str]) -> Row:
    """Typeset statements put `$`, `)` and `%` in cells of their own."""
    row: Row = {}
    last = 0
    for column, text in enumerate(texts, 1):
        before = row[last].text if last else ""
        figure = is_figure(text) or is_blank(text)
        if (
            (text in (")", ")%", "%)") and before)
            or (text == "%" and is_amount(before) and last == column - 1)
            or (before in ("$", "£", "€") and figure and last > 1)
        ):
            row[last].text += text
        elif text:
            row[column], last = Cell(text), column
    return row


def _unmerged(sheet: Sheet) -> tuple[Rows, Reach]:
    """Words merged down a column label every row that they cover. A merged amount is counted once."""
    rows, numbers = dict(sheet.rows), sorted(sheet.rows)
    reach: Reach = {}
    filled = 0
    for top, left, bottom, right in sheet.merged:
        if not (cell := sheet.rows.get(top, {}).get(left)):
            continue
        covered = numbers[bisect_left(numbers, top) : bisect_right(numbers, top if is_amount(cell.text) else bottom)]
        check_cells(filled := filled + len(covered))
        for number in covered:
            rows[number] = dict(sorted({**rows[number], left: cell}.items()))
            if right > left:
                reach[number, left] = right
    return [(number, rows[number]) for number in numbers], reach


def _words(row: Row) -> str:
    return " ".join(" ".join(cell.text for cell in row.values()).split())


def _amounts(row: Row) -> list[int]:
    return [column for column, cell in row.items() if is_amount(cell.text)]


def _could_head(row: Row) -> bool:
    """Whether a row has no amounts, other than periods numbered 1, 2, 3."""
    count = 0
    for cell in row.values():
        if is_amount(cell.text) and cell.text != str(count := count + 1):
            return False
    return not 0 < count <= 3


def _sides(rows: Rows) -> list[Rows]:
    """Tables side by side: an empty column, with labels and amounts of their own on each side of it."""
    used = sorted({column for _, row in rows for column in row})
    starts = [column for before, column in pairwise(used) if column > before + 1]
    if not starts:
        return [rows]
    amounts = Counter(column for _, row in rows[:500] for column in _amounts(row))
    labels = Counter(
        column
        for _, row in rows[:500]
        for column, cell in row.items()
        if cell.value is None and not is_figure(cell.text) and not is_blank(cell.text)
    )
    edges = [0]
    for start, end in pairwise([*starts, used[-1] + 1]):
        left, right = (any(amounts[c] > labels[c] for c in range(*span)) for span in ((edges[-1], start), (start, end)))
        if left and right and labels[start] > 1 and not amounts[start]:
            edges.append(start)
    if len(edges) == 1:
        return [rows]
    return [
        [(number, part) for number, row in rows if (part := {c: cell for c, cell in row.items() if start <= c < end})]
        for start, end in pairwise([*edges, used[-1] + 1])
    ]


def _sections(rows: Rows, reach: Reach) -> Iterator[Rows]:
    """Cut where a new header starts. The lines just above it go with it."""
    start, last = 0, -1  # `last` is the latest row with several cells
    numeric: set[int] = set()
    used: set[int] = set()
    for at, (number, row) in enumerate(rows):
        if len(row) == 1 and not _amounts(row):
            continue
        apart = last >= 0 and number > rows[last][0] + 1
        if last >= 0 and _could_head(row) and _heads_anew(row, numeric, used, apart, at > last + 1):
            gaps = [n for n in range(last + 1, at) if rows[n][0] > rows[n - 1][0] + 1]
            cut = gaps[-1] if gaps else last + 1
            yield rows[start:cut]
            start, numeric, used = cut, set(), set()
        last = at
        used.update(row)
        used.update(reach.get((number, column), column) for column in row if reach)
        if not row.keys() <= numeric and not _could_head(row):
            numeric.update(column for column in row.keys() - numeric if is_amount(row[column].text))
    if rows:
        yield rows[start:]


def _heads_anew(row: Row, numeric: set[int], used: set[int], apart: bool, titled: bool) -> bool:
    over = [row[column].text for column in numeric & row.keys() if column != min(used)]
    words = [text for text in over if not is_blank(text) and not text.startswith("[")]
    if words and all(map(is_figure, words)):  # years, or amounts that look like them
        years = [int(text) for text in words if text.isdigit()]
        return apart and len(years) > 1 and all(abs(a - b) == 1 for a, b in pairwise(years))
    if numeric and apart and words and 2 * len(words) >= len(over):
        return True
    wider = len(row.keys() - used)
    return (apart and (wider > 0 or titled) and not numeric and min(row) == min(used)) or (
        len(used) == 2 and wider > 0 and min(row) == min(used) and (apart or bool(numeric))
    )


def _start(rows: Rows, reach: Reach) -> int:
    """Where the title ends and the header, or the first row, begins."""
    start = next((at for at, (_, row) in enumerate(rows) if len(row) > 1 or _amounts(row)), len(rows))
    if start == len(rows):
        return start
    # Pairs such as `Period:` and `May 2026`, above a wider header.
    for at in range(start, min(start + 10, len(rows))):
        row = rows[at][1]
        if len(row) > 2:
            pairs = all(min(r) == min(row) and max(r) <= min(r) + 1 for _, r in rows[start:at])
            if pairs and _could_head(row) and not any((n, max(r)) in reach for n, r in rows[start:at]):
                start = at
            break
    left = min(min(row) for _, row in rows[start : start + 50])
    if start and all(len(row) == 1 for _, row in rows[start : start + 50]):
        return start - 1
    while start and rows[start - 1][0] == rows[start][0] - 1:  # one heading over several columns
        number, row = rows[start - 1]
        if len(row) > 1 or min(row) <= left or not split_unit(_words(row))[0]:
            break
        if (number, min(row)) not in reach and not _could_head(rows[start][1]) and len(rows[start][1]) > 2:
            break
        start -= 1
    return start


def _blocks(sheet: Sheet, rows: Rows, reach: Reach) -> list[Block]:
    def notes(lines: Rows) -> list[Block]:
        marked = (_words(row) + (" [hidden row]" if n in sheet.hidden_rows else "") for n, row in lines)
        return ["\n".join(marked)] if lines else []

    start, end = _start(rows, reach), len(rows)
    if start == end:
        return notes(rows)
    while len(rows[end - 1][1]) == 1 and not _amounts(rows[end - 1][1]) and end > start + 1:
        end -= 1
    while end < len(rows) and rows[end][0] == rows[end - 1][0] + 1 and len(_words(rows[end][1])) < 40:
        end += 1  # a short last row is not a footnote
    first = start
    while first and start - first < 4 and len(_words(rows[first - 1][1])) <= 160:
        if first < start and rows[first][0] > rows[first - 1][0] + 1 and first > 1:
            break
        first -= 1
    table = _table(sheet, rows[start:end], reach)
    title, unit = caption([_words(row) for _, row in rows[first:start]], table.header)
    return [*notes(rows[:first]), replace(table, title=title or sheet.name, unit=unit), *notes(rows[end:])]


def _depth(rows: Rows, reach: Reach, left: int) -> int:
    """How many rows the header takes."""
    top = rows[0][1]
    dated = left in top and top[left].value is not None  # a date or a number where a label would be
    if not _could_head(top) or dated or len(rows) == 1:
        return 0
    if not any(_amounts(row) for _, row in rows[1:30]):
        return 2 if len(rows) > 2 and len(top) < len(rows[1][1]) and any((rows[0][0], c) in reach for c in top) else 1
    depth = 1
    for (above, upper), (_, row) in pairwise(rows[:6]):
        label = row.get(left)
        if (
            not _could_head(row)
            or row.keys() == {left}
            or all(is_blank(c.text) for c in row.values() if c is not label)
        ):
            break
        if label and any(c.text.startswith("[") for c in row.values()):
            break
        grouped = any((above, column) in reach for column in upper) or len(upper) < len(row)
        if label and not grouped and label is not upper.get(left) and split_unit(label.text)[0]:
            break
        depth += 1
    return depth


def _header(rows: Rows, reach: Reach, columns: list[int]) -> list[str]:
    names: dict[int, list[str]] = {column: [] for column in columns}
    for at, (number, row) in enumerate(rows):
        below = [cell.text for cell in rows[at + 1][1].values()] if at + 1 < len(rows) else []
        # Without merges, as in a CSV file, a heading runs on over a repeating set such as Actual, Budget.
        runs_on = len(set(below)) < len(below) and len(set(below)) > 2 - (columns[0] not in rows[-1][1])
        for column, following in pairwise([*row, columns[-1] + 1]):
            last = reach.get((number, column), following - 1 if runs_on and column > columns[0] else column)
            text = " ".join(row[column].text.split())
            under = columns[bisect_left(columns, column) : bisect_right(columns, min(last, following - 1))]
            for each in under[:1] if column == columns[0] else under:
                if text not in names[each]:
                    names[each].append(text)
    return [" ".join(names[column]) for column in columns]


def _table(sheet: Sheet, rows: Rows, reach: Reach) -> Table:
    columns = sorted({column for _, row in rows for column in row})
    check_cells(len(columns) * len(rows) // 2)  # a few far-flung cells can make a vast table
    depth = _depth(rows, reach, columns[0])
    header, body = _header(rows[:depth], reach, columns), rows[depth:]
    empty = Cell("")
    texts = [[row.get(column, empty).text for column in columns] for _, row in body]
    for (number, _), line in zip(body, texts, strict=True):
        if number in sheet.hidden_rows:
            line[0] = f"{line[0]} [hidden row]".lstrip()
    return Table(
        [
            f"{name} [hidden column]".lstrip() if c in sheet.hidden_columns else name
            for c, name in zip(columns, header, strict=True)
        ],
        texts,
        letters=[letter(column) for column in columns],
        numbers=[number for number, _ in body],
        values=[[row.get(column, empty).value for column in columns] for _, row in body],
    )
