"""Positioned text: words, the chunks that they form, and lines of chunks."""

import re
from typing import NamedTuple

from msgspec import Struct

from roundel.documents.tables import is_amount, is_blank, is_figure

SMALLER_TYPE = 0.85  # type under this share of its neighbour's height is a smaller size
RAISED = 0.15  # how far a footnote mark is above the line, in heights

_FOOTNOTE = re.compile(r"\(\d\)")


class Box(NamedTuple):
    """A rectangle on the page. Its top is a smaller number than its bottom."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


class Word(Struct, gc=False):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    bold: bool = False

    @property
    def size(self) -> float:
        """Its height."""
        return self.bottom - self.top

    @property
    def numeric(self) -> bool:
        """Whether it is a figure, or a dash or `n/a` in the place of one."""
        return is_figure(self.text) or is_blank(self.text)

    def is_raised_beside(self, other: "Word") -> bool:
        """Whether it is in smaller type and above the other's line, as a footnote mark is."""
        return self.bottom < other.bottom - RAISED * other.size and self.size < SMALLER_TYPE * other.size


class Chunk(Struct):
    """Words that stand together: a table's cell, or a line of a paragraph."""

    text: str
    left: float
    right: float
    words: list[Word]

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def numeric(self) -> bool:
        """Whether it is a figure, or a dash or `n/a` in the place of one."""
        return is_figure(self.text) or is_blank(self.text)


class Line(Struct):
    chunks: list[Chunk]  # from left to right
    top: float
    bottom: float

    @property
    def size(self) -> float:
        """Its height."""
        return self.bottom - self.top

    @property
    def text(self) -> str:
        return " ".join([chunk.text for chunk in self.chunks])

    @property
    def bold(self) -> bool:
        return all(word.bold for chunk in self.chunks for word in chunk.words if word.text[0].isalpha())

    @property
    def is_row(self) -> bool:
        """Whether it has an amount, or a dash for one, that stands apart from its label."""
        figures = [chunk.text for chunk in self.chunks[1:] if is_amount(chunk.text) or is_blank(chunk.text)]
        if not figures:
            return False
        # Among three or more headings, (1) is a footnote and not minus one.
        among_headings = len(self.chunks) - len(figures) > 2
        return not (among_headings and all(map(_FOOTNOTE.fullmatch, figures)))

    def gap_from(self, above: "Line") -> float:
        """The space between a line above and this one, in points. It is negative if they overlap."""
        return self.top - above.bottom


def chunk_of(words: list[Word]) -> Chunk:
    return Chunk(" ".join([word.text for word in words]), words[0].left, words[-1].right, words)
