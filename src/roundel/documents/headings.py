"""The headings that earlier pages leave in force where a page begins."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from roundel.documents.pages import Page, Table
from roundel.documents.sections import label_of, sections_over

PAGES_BACK = 300
PRINTED_PAGES_BACK = 2  # each has to be laid out
MAX_TITLE_CHARACTERS = 160
MAX_TITLE_LINES = 3
_HEADING = re.compile(r"(#{1,6}) (.+)")
_PLACE = re.compile(r",? ?(rows \d+ to|page) \d+$", re.IGNORECASE)
_FURNITURE = re.compile(r"table of contents|\W*continued\W*", re.IGNORECASE)


def heading_in(line: str) -> tuple[int, str] | None:
    """A Markdown heading's level and text."""
    found = _HEADING.fullmatch(line)
    return (len(found[1]), found[2]) if found else None


def in_force(page: Page, earlier: Iterable[Page]) -> tuple[str, ...]:
    """Outermost first. `earlier` has the pages before it, nearest first."""
    # A slide, a sheet and an email's attachment each start afresh.
    part = _PLACE.sub("", page.label)
    before = list(takewhile(lambda other: _PLACE.sub("", other.label) == part, earlier))
    if not before:
        return ()
    is_sheet = any(table.letters for each in (page, *before) for table in each.tables)
    headings = _sheet_title(page, before[-1]) if is_sheet else _by_level(page, before)
    return tuple(dict.fromkeys([*headings, *_open_sections(page, before)]))


def in_force_in_print(page: Page, earlier: Iterable[Page]) -> tuple[str, ...]:
    """As `in_force`, for a PDF. Its headings have no levels, so only the last is sure to hold."""
    before = []
    for other in earlier:
        before.append(other)
        own = [heading for heading in page.headings if heading not in other.headings]
        if _opens_with(page, own):
            break
        # One that both pages have is a running head.
        if last := [heading for heading in _as_printed(other) if heading not in page.headings][-1:]:
            return (*last, *_open_sections(page, before))
    return tuple(_open_sections(page, before))


def _as_printed(page: Page) -> Iterator[str]:
    """Its headings and its tables' titles, from the top down."""
    for line in page.text.splitlines():
        text = line.lstrip("# ")
        if text in page.headings and not _FURNITURE.fullmatch(text):
            yield text


def _opens_with(page: Page, headings: list[str]) -> bool:
    """Whether one of these comes before any of a page's sentences or rows."""
    for line in page.text.splitlines():
        if line.lstrip("# ") in headings:
            return True
        if line.startswith("|") or len(line) > MAX_TITLE_CHARACTERS:
            break
    return False


def _by_level(page: Page, before: list[Page]) -> list[str]:
    opening = heading_in(page.text.partition("\n")[0])
    deepest = opening[0] - 1 if opening else 6
    found: list[str] = []
    for other in before:
        for level, text in filter(None, map(heading_in, reversed(other.text.splitlines()))):
            if level <= deepest and text in other.headings:  # and so is no comment in a block of code
                found.insert(0, text)
                deepest = level - 1
    return found


def _sheet_title(page: Page, first: Page) -> list[str]:
    """The lines that stand apart above a sheet's first table, or else that table's title, if `page` goes on with it."""
    block = first.text.removeprefix("[hidden sheet]\n\n").partition("\n\n")[0]
    lines = block.splitlines()
    if any(line.startswith("|") for line in lines):
        return [table.title for table in first.tables[:1] if table.title in page.headings]
    return [line for line in lines[:MAX_TITLE_LINES] if len(line) <= MAX_TITLE_CHARACTERS]


def _open_sections(page: Page, before: list[Page]) -> list[str]:
    """The section rows that a continued table's first row comes under."""
    if not page.tables or not page.tables[0].rows:
        return []
    table = page.tables[0]
    rows = table.rows[:2]  # two, since both may be sections
    start = 0
    for other in before:
        if not other.tables or not _is_same_table(other.tables[-1], table):
            break
        rows = other.tables[-1].rows + rows
        start += len(other.tables[-1].rows)
        if len(other.tables) > 1:
            break
    return [label_of(rows[at]) for at in sections_over(rows)[start]]


def _is_same_table(one: Table, other: Table) -> bool:
    return (one.title, one.header, one.letters) == (other.title, other.header, other.letters)
