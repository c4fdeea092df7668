"""A sheet as a grid of cells, whatever file it came from."""

from msgspec import Struct

Span = tuple[int, int, int, int]  # top, left, bottom and right, all included


class Cell(Struct, gc=False):
    text: str  # as shown
    value: str | None = None  # decimal text or an ISO date


Row = dict[int, Cell]


class Sheet(Struct):
    """Rows and columns count from 1. Only cells that show something are kept, in order."""

    name: str = ""
    rows: dict[int, Row] = {}
    merged: list[Span] = []
    hidden: bool = False
    hidden_rows: set[int] = set()
    hidden_columns: set[int] = set()
    warnings: list[str] = []


def letter(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (letter(before) if before else "") + chr(65 + last)
