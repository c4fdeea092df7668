"""A statement printed as a PDF, as rows. Layout is guesswork, so only its own balances make the reading good."""

import re
from math import inf

from msgspec import Struct

from roundel.documents.pages import Unreadable
from roundel.documents.readers.pdf.lines import Chunk, Line, chunk_of
from roundel.documents.readers.pdf.reader import page_lines
from roundel.reconcile.readers.dates import readings
from roundel.reconcile.readers.headings import flag_of, role_of
from roundel.reconcile.readers.money import either
from roundel.reconcile.readers.reading import Reading, tidy
from roundel.reconcile.readers.table import table
from roundel.reconcile.readers.table.header import MONEY, SAMPLE, is_header
from roundel.reconcile.readers.table.labels import label_in
from roundel.reconcile.statements import Account

_FIGURES = (*MONEY, "balance")
_TEXTS = ("description", "party", "reference", "cheque")
# Statements that list deposits and withdrawals apart say which is which only in a title.
_SECTIONS = {
    "skip": re.compile(r"(?i)daily (?:\w+ )?balance|balance summary|pending"),
    "in": re.compile(r"(?i)(?:\w+ ){0,2}(?:deposits|credits|additions|receipts)\b(?!.*(?:withdraw|debit|payment))"),
    "out": re.compile(r"(?i)(?:[\w&]+ ){0,4}(?:withdrawals|debits|checks|cheques|payments|fees|charges|purchases)\b"),
}
Header = list[tuple[str, Chunk]]  # each column's role and heading


class Row(Struct):
    page: int
    cells: dict[str, str]  # by role
    gap: float = 0  # from the line above, or infinite for a page's first row

    @property
    def has_figure(self) -> bool:
        return not self.cells.keys().isdisjoint(_FIGURES)

    def add(self, cells: dict[str, str]) -> None:
        for role, text in cells.items():
            self.cells[role] = tidy(self.cells.get(role, ""), text)


def read(data: bytes, reading: Reading) -> list[Account]:
    pages = page_lines(data)
    if not any(pages):
        raise Unreadable("it has no text, so it may be a scan. Download the statement as CSV, CAMT.053, MT940 or OFX.")
    # Each page can add up by itself, so the balances do not show that the last ones are missing.
    counts = [int(each) for page in pages for line in page for each in re.findall(r"(?i)page \d+ of (\d+)", line.text)]
    if max(counts, default=0) > len(pages):
        raise Unreadable(f"it has only {len(pages)} of its {max(counts)} pages. Download it again.")
    scan = _Scan()
    for page, lines in enumerate(pages, 1):
        scan.page(page, lines)
    if not scan.rows:
        raise Unreadable(
            "no table in it has headings for a date and an amount. Download it as CSV, CAMT.053, MT940 or OFX."
        )
    rows = _unwrapped(scan.rows)
    used = {role for row in rows for role in row.cells} | {"date"}
    if "amount" in used and used & {"in", "out"}:  # a section's title was mistaken, or it has both kinds
        raise Unreadable("its tables show money in different ways. Download it as CSV, CAMT.053, MT940 or OFX.")
    for pair in ({"in", "out"}, {"debit", "credit"}):
        used |= pair if used & pair else set()
    roles = [role for role in ("date", *_TEXTS, *_FIGURES, "flag") if role in used]
    header = [scan.names.get(role) or {"party": "payee", "flag": "sign"}.get(role, role) for role in roles]
    around = [(page, cells) for page, cells in scan.around if not is_header(cells)][: SAMPLE - 2]
    places = [page for page, _ in around] + [1] + [row.page for row in rows]
    grid = [*(cells for _, cells in around), header, *([row.cells.get(role, "") for role in roles] for row in rows)]
    return table.read(grid, reading, lambda at: f"page {places[at]} ({tidy(*grid[at])[:50]})", must_prove=True)


class _Scan:
    """Parts the tables' rows from the text around them."""

    def __init__(self) -> None:
        self.around: list[tuple[int, list[str]]] = []  # with its page
        self.rows: list[Row] = []
        self.names: dict[str, str] = {}  # a heading for each role
        self.header: Header = []
        self.section = ""
        self.inside = False

    def page(self, page: int, lines: list[Line]) -> None:
        headers = [_header(line, below) for line, below in zip(lines, [*lines[1:], None], strict=False)]
        # A table can go on with no header, under the page's own title.
        goes_on = bool(self.rows) and not any(found for found, _ in headers)
        goes_on = goes_on and label_in([self.rows[-1].cells["description"]])[0] != "closing"
        self.inside = False
        for at, (line, (found, _)) in enumerate(zip(lines, headers, strict=False)):
            if at and headers[at - 1][1]:
                continue
            if found:
                self.header, self.inside = found, True
                self.names |= {role: chunk.text for role, chunk in reversed(found) if role_of(chunk.text)[0] == role}
                continue
            first = not self.rows or self.rows[-1].page < page
            self.inside = self.inside or (goes_on and first)
            gap = line.top - lines[at - 1].bottom if at else inf
            row = Row(page, _cells(line, self.header) if self.header else {}, inf if first else gap)
            self._line(line, row, close=gap < 2 * line.size or (first and self.inside))

    def _line(self, line: Line, row: Row, close: bool) -> None:
        cells, texts = row.cells, [chunk.text for chunk in line.chunks]
        kind, plain = label_in(texts)
        stray = "stray" in cells
        wraps = self.inside and close and not stray
        if not wraps and not row.has_figure and len(texts) == 1 and len(line.text) < 50:
            self.section = next((name for name, title in _SECTIONS.items() if title.match(line.text)), self.section)
        if self.section == "skip":
            return
        if self.section and "amount" in cells and "balance" not in dict(self.header):
            cells[self.section] = cells.pop("amount")
        if row.has_figure and ("date" in cells or (self.inside and (kind or not stray))):
            self.inside = not (kind in ("closing", "carried") and plain)
        elif row.has_figure and kind in ("brought", "carried"):
            self.inside = kind == "brought"
        elif not (wraps or (self.inside and "date" in cells)):
            self.around.append((row.page, texts))
            self.inside = self.inside and (close or not stray)
            return
        if kind != "total" or "date" in cells or not (plain or stray or len(cells.keys() & MONEY) > 1):
            cells["description"] = tidy(cells.pop("stray", ""), cells.get("description", ""))
            self.rows.append(row)


def _header(line: Line, below: Line | None) -> tuple[Header, bool]:
    """A table's columns, if this line heads one, and whether the headings take the next line too."""
    if len(line.chunks) < 2 or any(either(chunk.text) is not None for chunk in line.chunks):
        return [], False
    chunks, stacked = line.chunks, False
    if below and below.top - line.bottom < 0.5 * line.size and not re.search(r"\d", below.text):
        merged: list[Chunk] = []
        for chunk in sorted([*line.chunks, *below.chunks], key=lambda chunk: chunk.left):
            if merged and chunk.left < merged[-1].right:
                other = merged.pop()
                words = sorted([*other.words, *chunk.words], key=lambda word: (round(word.top), word.left))
                chunk = Chunk(chunk_of(words).text, other.left, max(other.right, chunk.right), words)
            merged.append(chunk)
        if _known(merged) >= max(_known(chunks), _known(below.chunks) + 1) and len(below.chunks) > 1:
            chunks, stacked = merged, True
    if not is_header([chunk.text for chunk in chunks]):
        return [], False
    header: Header = []
    for chunk in chunks:
        role = role_of(chunk.text)[0]
        if role == "date" and any(each == "date" for each, _ in header):
            role = "other date"
        elif role not in ("date", *_FIGURES, *_TEXTS) and (role != "flag" or "type" in chunk.text.lower()):
            role = "description"
        header.append((role, chunk))
    return header, stacked


def _known(chunks: list[Chunk]) -> int:
    return sum(bool(role_of(chunk.text)[0]) for chunk in chunks)


def _cells(line: Line, header: Header) -> dict[str, str]:
    """A line's text by role. Text under the date that is no date is `stray`."""
    row = Row(0, {})
    chunks = list(line.chunks)
    while chunks:
        chunk = chunks.pop(0)
        role, heading = max(header, key=lambda each: min(chunk.right, each[1].right) - max(chunk.left, each[1].left))
        if role in _FIGURES and _is_figure(chunk.text):
            row.add({role: chunk.text})
            continue
        last = next(reversed(row.cells), "")
        if last in _FIGURES and not chunk.text[-1].isdigit() and either(f"{row.cells[last]} {chunk.text}"):
            row.add({last: chunk.text})  # DR, OD or a sign, set apart from its figure
            continue
        # Text starts under its heading, and can run on under the next.
        texts = [each for each in header if each[0] not in _FIGURES]
        role, heading = next((each for each in reversed(texts) if each[1].left <= chunk.left + line.size), texts[0])
        if role in ("date", "other date"):
            size = next((n for n in (4, 3, 2, 1) if readings(chunk_of(chunk.words[:n]).text, named=True)), 0)
            if role == "date" and "date" not in row.cells and size:
                row.add({"date": chunk_of(chunk.words[:size]).text})
            if size:
                chunks[:0] = [chunk_of(chunk.words[size:])] if chunk.words[size:] else []
                continue
            role = "stray" if chunk.left < heading.right and "date" not in row.cells else "description"
        row.add({"description" if role == "flag" and not flag_of(chunk.text) else role: chunk.text})
    return row.cells


def _is_figure(text: str) -> bool:
    return either(text) is not None and not re.fullmatch(r"0\d+|\d{7,}", text)


def _unwrapped(rows: list[Row]) -> list[Row]:
    """One row for each transaction, whose amount can stand on its first line, its last or one between."""
    on_last = any("date" in row.cells and not row.has_figure and row.cells["description"] for row in rows)
    whole: list[Row] = []
    loose: list[Row] = []  # lines with no date and no figure
    for row in [*rows, Row(0, {"date": ""}, inf)]:
        if "date" not in row.cells and not row.has_figure:
            loose.append(row)
            continue
        unfinished = bool(whole) and not whole[-1].has_figure
        # The widest space parts two transactions. If the lines are evenly spaced, the file's habit does.
        gaps = [each.gap for each in (*loose, row)]
        cut = len(loose) if unfinished or not on_last or "date" in row.cells else 0
        if not unfinished and (max(gaps) - min(gaps) > 1.5 or not whole):
            cut = gaps.index(max(gaps)) if whole else 0
        if whole and not label_in([whole[-1].cells["description"]])[1]:
            for each in loose[:cut]:
                whole[-1].add(each.cells)
        if not label_in([row.cells.get("description", "")])[1]:
            above = [each.cells["description"] for each in loose[cut:]]
            row.cells["description"] = tidy(*above, row.cells.get("description", ""))
        loose = []
        if unfinished and "date" not in row.cells:
            whole[-1].add(row.cells)
        else:
            whole.append(row)
    return whole[:-1]
