"""Tables that run over a page break."""

import re

from msgspec.structs import replace

from roundel.documents.pages import Table
from roundel.documents.readers.paging import Block


def opening_table(blocks: list[Block]) -> int | None:
    """The index of a table that starts the page and lacks something that the page before may have."""
    for at, block in enumerate(blocks[:4]):
        if isinstance(block, Table):
            untitled = not block.title or re.search(r"\bcont(?:inued|'d|\.)", block.title, re.IGNORECASE)
            return at if untitled or not any(block.header) or not block.unit else None
        if isinstance(block, str) and len(block) > 120:
            break
    return None


def closing_table(blocks: list[Block]) -> Table | None:
    """A table with no more than a footer after it."""
    for block in reversed(blocks[-4:]):
        if isinstance(block, Table):
            return block
        if isinstance(block, str) and len(block) > 160:
            break
    return None


def continues(table: Table, before: Table) -> bool:
    if len(table.header) != len(before.header):
        return False
    if not any(table.header):
        return True
    if table.header[1:] != before.header[1:]:
        return False
    return not table.title or table.title in before.title or "continued" in table.title.lower()


def continued(table: Table, before: Table) -> Table:
    if not any(table.header) and table.title not in before.title:
        # What looked like a title is a running head, or the name of the next section.
        names = [[name] + [""] * (len(table.header) - 1) for name in table.title.split(" - ")]
        table = replace(table, rows=names + table.rows)
    return replace(table, header=before.header, title=before.title or table.title, unit=table.unit or before.unit)
