"""A printed page's lines as headings, paragraphs and tables."""

import re
from collections.abc import Iterator
from statistics import median

from roundel.documents.pages import Table
from roundel.documents.readers.paging import Block, Heading
from roundel.documents.readers.pdf.columns import PERIOD, Column, Rule, cells_of, columns_of, header_of
from roundel.documents.readers.pdf.lines import Line
from roundel.documents.tables import caption, is_amount, is_blank, split_unit

_FURNITURE = re.compile(r"(?:page )?[-\w]{0,2}\d+(?: of \d+)?|(?:table of )?contents|index", re.IGNORECASE)
_UNFINISHED = re.compile(r"(?:[,&(/]|\b(?:and|or|of|to|for|in|on|from|the|by|with|at|net|before|less))$")


def blocks_of(lines: list[Line], rules: list[Rule]) -> list[Block]:
    blocks: list[Block] = []
    size = median(line.size for line in lines) if lines else 0
    # A unit on its own at the top of the page holds for the whole page.
    page_unit = next((unit for rest, unit in (split_unit(line.text) for line in lines[:6]) if unit and not rest), "")
    done = 0
    for first, end in _bodies(lines):
        if first < done:
            continue
        columns = columns_of([line for line in lines[first:end] if line.is_row] or lines[first:end])
        top, body = _header_lines(lines, done, first, columns)
        if len(columns) < 2 or (end - first == 1 and top == body):
            continue
        while end < len(lines) and _trails(lines[end - 1], lines[end], columns):
            end += 1
        units = [line.text for line in lines[top:body] if _only_unit(line)]
        header = header_of([line for line in lines[top:body] if not _only_unit(line)], columns, rules)
        above, lead = _caption_lines(lines[done:top])
        title, unit = caption([*above, *units], header)
        rows = _rows(lines[body:end], columns)
        if not unit and _only_unit(lines[body]):
            unit, rows = split_unit(lines[body].text)[1], rows if any(rows[0][1:]) else rows[1:]
        if not title and top == done and blocks and isinstance(before := blocks[-1], Table):
            title, unit = before.title, unit or before.unit  # another part of the same statement
        blocks += _prose(lines[done : top - len(above)], size)
        blocks += [line for line in above if (stated := split_unit(line)[1]) and stated != unit]
        blocks.append(Table(header, rows, title, unit or lead or page_unit))
        done = end
    return blocks + _prose(lines[done:], size)


def _only_unit(line: Line) -> bool:
    rest, unit = split_unit(line.text)
    return len(line.chunks) == 1 and bool(unit) and not rest


def _bodies(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """Each table's first row, and the line after its last."""
    at = 0
    while at < len(lines):
        end = _end_of_figures(lines, at) if lines[at].is_row else _end_of_words(lines, at)
        if end > at:
            yield at if lines[at].is_row else at + 1, end
        at = max(end, at + 1)


def _end_of_figures(lines: list[Line], first: int) -> int:
    last = first
    edge = _edge(lines[first])
    for at in range(first + 1, len(lines)):
        line, gap = lines[at], lines[at].top - lines[at - 1].bottom
        if not -2 * line.size < gap < 3.5 * line.size or at - last > 7:
            break
        if line.is_row:
            last, edge = at, min(edge, _edge(line))
        elif gap < 0.6 * line.size and _runs_on(line, lines[last]):
            continue
        elif len(line.chunks) == 1:
            chunk = line.chunks[0]
            across = chunk.right > edge + 2 * line.size and not is_amount(chunk.text)
            if across and (len(chunk.words) > 12 or PERIOD.search(chunk.text) or chunk.text.endswith(".")):
                break
        elif sum(chunk.right > edge for chunk in line.chunks) > (
            gap < 0.6 * line.size and not PERIOD.search(line.text)
        ):
            break  # a new header
    return last + 1


def _runs_on(line: Line, row: Line) -> bool:
    """Whether a line is the rest of a row's cells of words."""
    starts = [chunk.left for chunk in row.chunks if not chunk.numeric]
    aligned = all(any(abs(chunk.left - start) < line.size for start in starts) for chunk in line.chunks)
    return aligned and line.chunks[-1].left > row.chunks[0].right


def _edge(row: Line) -> float:
    """Where the figures begin."""
    return min(chunk.left for chunk in row.chunks[1:] if chunk.numeric)


def _end_of_words(lines: list[Line], first: int) -> int:
    """A table with no figures shows only by its cells, which start in the same places line after line."""
    top = lines[first].chunks
    if len(top) < 2 or len(top[0].text) < 4 or top[0].text[0] == "(":
        return first
    end = first + 1
    while end < len(lines) and len(lines[end].chunks) == len(top):
        if any(abs(a.left - b.left) > 2 for a, b in zip(top, lines[end].chunks, strict=True)):
            break
        if lines[end].is_row or lines[end].top - lines[end - 1].bottom > 2 * lines[end].size:
            break
        end += 1
    return end if end - first > 2 and not any(line.is_row for line in lines[end : end + 3]) else first


def _header_lines(lines: list[Line], floor: int, first: int, columns: list[Column]) -> tuple[int, int]:
    """Where the header starts and ends. Between it and the first figures there may be section rows."""
    edge = next((column.left for column in columns[1:]), columns[0].right)
    start = columns[0].left

    def heads(line: Line) -> bool:
        last = line.chunks[-1]
        if len(line.chunks) > 1:
            return last.right > edge - line.size and (len(last.words) < 14 or last.left > edge - 3 * line.size)
        if (
            last.right < edge
            or last.left < start + 15
            or (_FURNITURE.fullmatch(last.text) and not PERIOD.search(last.text))
        ):
            return False
        # A title is centred on the page, and a heading on the figures.
        centred = abs(last.middle - (start + columns[-1].right) / 2) < 2 * line.size
        return last.left > edge - 3 * line.size * (not centred) or (not centred and last.middle > edge)

    def near(at: int, lines_apart: float) -> bool:
        return at > floor and -2 * lines[at].size < lines[at].top - lines[at - 1].bottom < lines_apart * lines[at].size

    body = first
    while near(body, 2.5) and first - body < 5 and len(lines[body - 1].chunks) == 1:
        line = lines[body - 1]
        if heads(line) and (PERIOD.search(line.text) or not near(body - 1, 2.5) or len(lines[body - 2].chunks) < 2):
            break
        if line.chunks[0].right > edge + 4 * line.size and len(line.chunks[0].words) > 12:
            break
        body -= 1
    top = body
    while near(top, 2.5 if top == body else 1.3) and body - top < 9:
        line = lines[top - 1]
        # The corner's own heading may wrap, on a line between the others.
        between = top < body and near(top - 1, 0.3) and line.chunks[-1].right < edge and heads(lines[top - 2])
        if not heads(line) and not between:
            break
        top -= 1
    if top < body:
        return top, body
    if near(first, 1) and lines[first - 1].text.endswith(":") and len(lines[first - 1].text) < 40:
        first -= 1
    return first, first


def _trails(last: Line, line: Line, columns: list[Column]) -> bool:
    """Whether a line after the last row is the rest of its label, or a total with no label."""
    chunk = line.chunks[0]
    if line.is_row or not -line.size < line.top - last.bottom < 0.8 * line.size:
        return False
    if len(line.chunks) > 1 or _runs_on(line, last):
        return _runs_on(line, last)
    if is_amount(chunk.text):
        return any(abs(column.right - chunk.right) < line.size / 2 for column in columns[1:])
    return chunk.text[0].islower() and chunk.right < columns[1].left


def _rows(lines: list[Line], columns: list[Column]) -> list[list[str]]:
    """A label that wraps is put back together, whichever of its lines has the figures."""
    rows: list[list[str]] = []
    for at, line in enumerate(lines):
        cells = cells_of(line, columns)
        figures = any(is_amount(cell) or is_blank(cell) for cell in cells[1:])
        if not figures and len(line.chunks) == 1 and _is_section(line, columns):
            cells = [line.text] + [""] * (len(columns) - 1)
        if at and _wraps(rows[-1], cells, lines[at - 1], line, columns):
            rows[-1] = [f"{a} {b}".strip() for a, b in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _is_section(line: Line, columns: list[Column]) -> bool:
    """Words on their own are a section's name, unless they line up with a column of words."""
    left = line.chunks[0].left
    return not any(not column.numeric and abs(column.left - left) < 3 for column in columns[1:])


def _wraps(above: list[str], cells: list[str], before: Line, line: Line, columns: list[Column]) -> bool:
    gap = (line.top - before.bottom) / line.size
    if gap > 0.8 or any(a and b and column.numeric for a, b, column in zip(above, cells, columns, strict=True)):
        return False
    if gap < -0.3:  # figures centred beside two lines of label
        return True
    if not cells[0]:
        return not any(above[1:]) or not any(
            cell for cell, column in zip(cells, columns, strict=True) if column.numeric
        )
    if not above[0] or above[0].endswith(":") or (any(above[1:]) and any(cells[1:])):
        return False
    if cells[0][0].islower() and not cells[0][1:2].isupper():
        return True
    if any(above[1:]):
        return False
    full = (
        before.chunks[0].right + line.chunks[0].words[0].right - line.chunks[0].left > columns[1].left - 2 * line.size
    )
    unclosed = above[0].count("(") > above[0].count(")")
    return unclosed or bool(_UNFINISHED.search(above[0])) or (full and len(above[0]) > 35 and before.bold <= line.bold)


def _caption_lines(lines: list[Line]) -> tuple[list[str], str]:
    """The short lines just above a table, and any unit in the sentence that leads into it."""
    above: list[str] = []
    for at in reversed(range(max(len(lines) - 5, 0), len(lines))):
        line = lines[at]
        if _FURNITURE.fullmatch(line.text) and not PERIOD.fullmatch(line.text):
            break
        sentence = line.text.endswith((".", ":")) and (line.text[0].islower() or len(line.text.split()) > 6)
        runs_on = at and len(lines[at - 1].text) > 100 and line.top - lines[at - 1].bottom < 0.4 * line.size
        if not _only_unit(line) and (sentence or (runs_on and not line.bold) or len(line.text) > 130):
            break
        above.insert(0, line.text)
        if at and line.top - lines[at - 1].bottom > 3 * line.size:
            break
    rest = lines[: len(lines) - len(above)]
    lead = " ".join(line.text for line in rest[-2:]).rpartition(". ")[2][-280:]
    return above, split_unit(lead)[1] if lead.endswith((":", ")", ").")) else ""


def _prose(lines: list[Line], size: float) -> list[Block]:
    blocks: list[Block] = []
    for at, line in enumerate(lines):
        text = line.text
        stands_out = (line.bold or line.size > 1.25 * size) and len(line.chunks) < 3 and text[0].isupper()
        if stands_out and len(text) < 100 and not text.endswith((".", ",")) and not _FURNITURE.fullmatch(text):
            blocks.append(Heading(text))
        elif at and isinstance(blocks[-1], str) and -line.size < line.top - lines[at - 1].bottom < 0.55 * line.size:
            # A full line runs on, so that a sentence can be found whole.
            runs_on = len(lines[at - 1].text) > 45 and len(lines[at - 1].chunks) == 1 and text[0] != "•"
            blocks[-1] += f" {text}" if runs_on else f"\n{text}"
        else:
            blocks.append(text)
    return blocks
