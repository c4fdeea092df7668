"""Headings, paragraphs and tables, gathered into pages."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from roundel.documents.pages import Page, Table
from roundel.documents.tables import caption, markdown, parts, split_unit

# In characters.
PAGE_SIZE = 3600
SCRAP = 400  # too little for a page of its own, so a page may run over by this much
HEADING_ROOM = 0.8 * PAGE_SIZE  # a heading that comes after this starts the next page
MAX_CAPTION_LINE = 120
MAX_BESIDE_UNIT = 39  # with more beside its unit, a sentence is about something else than the table

CAPTION_BLOCKS = 4  # how far above a table its caption is looked for
MAX_CAPTION_LINES = 3


class Heading(Struct, frozen=True):
    text: str
    level: int = 2


Block = Heading | Table | str


def page_of(blocks: list[Block], label: str = "", hidden: bool = False) -> Page:
    """One page, however long it is."""
    tables = [block for block in blocks if isinstance(block, Table)]
    headings = [block.text for block in blocks if isinstance(block, Heading)] + [table.title for table in tables]
    text = "\n\n".join(map(_text, blocks))
    return Page(text, label, [heading for heading in dict.fromkeys(headings) if heading], tables, hidden)


def pages_of(blocks: Iterable[Block]) -> list[Page]:
    """Pages of about `PAGE_SIZE` characters."""
    return [page_of(group) for group in groups(blocks)]


def groups(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The blocks of each page. Long ones are cut, and a heading stays with what follows it."""
    group: list[Block] = []
    used = 0
    for block in _pieces(blocks):
        size = len(_text(block)) + len("\n\n")
        room = HEADING_ROOM if isinstance(block, Heading) else PAGE_SIZE + SCRAP
        if used > SCRAP and used + size > room:
            carried = [group.pop()] if len(group) > 1 and isinstance(group[-1], Heading) else []
            yield group
            group = carried
            used = 0
        group.append(block)
        used += size
    if group:
        yield group


def _text(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {block.text}"
    return markdown(block) if isinstance(block, Table) else block


def _pieces(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table):
            yield from parts(block, PAGE_SIZE)
        elif isinstance(block, Heading):
            yield block
        elif block.strip():
            yield from _cut(block)


def _cut(text: str) -> Iterator[str]:
    """Each piece ends in the second half of a page: with a line if it can, or else a sentence, or else a word."""
    start = 0
    while len(text) - start > PAGE_SIZE:
        breaks = (text.rfind(mark, start + PAGE_SIZE // 2, start + PAGE_SIZE) for mark in ("\n", ". ", " "))
        end = next((at + 1 for at in breaks if at >= 0), start + PAGE_SIZE)
        yield text[start:end].rstrip()
        start = end
    yield text[start:]


def caption_above(blocks: list[Block], header: list[str]) -> tuple[str, str]:
    """The title and unit for a table that comes next, from the short lines and the heading before it."""
    lines: list[str] = []
    lead_in_unit = ""
    for block in reversed(blocks[-CAPTION_BLOCKS:]):
        if isinstance(block, Table):
            break
        if isinstance(block, Heading):
            lines.insert(0, block.text)
            break
        for marked_up in reversed(block.splitlines()[-MAX_CAPTION_LINES:]):
            line = marked_up.strip("*_ \\")
            if len(lines) < MAX_CAPTION_LINES and _is_caption_line(line):
                lines.insert(0, line)
            elif block is blocks[-1] and not lead_in_unit:
                lead_in_unit = _lead_in_unit(line)
    title, unit = caption(lines, header)
    return title, unit or lead_in_unit


def _is_caption_line(line: str) -> bool:
    """A short line that is not a sentence. A unit, as in `In millions.`, may have a full stop."""
    if len(line) > MAX_CAPTION_LINE:
        return False
    if not line.endswith("."):
        return True
    rest, unit = split_unit(line)
    return bool(unit) and not rest


def _lead_in_unit(sentence: str) -> str:
    """The unit in a sentence that ends in a colon, or that says little else."""
    rest, unit = split_unit(sentence)
    return unit if sentence.endswith(":") or len(rest) <= MAX_BESIDE_UNIT else ""
