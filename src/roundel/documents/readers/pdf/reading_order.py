"""A page's words as lines, in the order that a person would read them."""

import re
from itertools import groupby, pairwise
from statistics import median

from roundel.documents.readers.pdf.chunks import PROSE_WORDS, line_of
from roundel.documents.readers.pdf.lines import SMALLER_TYPE, Chunk, Line, Word
from roundel.grammar.currencies import CURRENCY

SHARED_HEIGHT = 0.55  # words on one line overlap by this share of the smaller one's height
OUTSIZE = 2.5  # a word this many times as tall as a line is not part of it
WATERMARK_POINTS = 60  # a word this tall is a line by itself

# Prose in two columns.
PAIRED_LINES_ON_PAGE = 4  # the fewest lines with a part in each column
PAIRED_LINES_IN_BAND = 3  # the same, between two lines that run across the page
ONE_PAIRED_IN = 5  # and at least one of every so many lines there
NARROWEST_RATIO = 0.7  # of the left column's width to the right one's
WIDEST_RATIO = 1.4
GUTTER_POINTS = 3  # how far before the right column the page is cut

_LEADER = re.compile(r"(?:\.{4,}|…{2,}|_{4,}|={4,}|-{5,})")
_BETWEEN_FIGURES = re.compile(rf"(?<=[\d)\u2014])(?={CURRENCY}\(?\d*)(?=[$£])|(?<=\d\))(?=\(?\d[\d,.]{{2}})")
_PART = re.compile(r"\S+(?: \S+)*")


def lines_of(words: list[Word]) -> list[Line]:
    """Lines from the top down. Where prose is set in two columns, the left one comes first."""
    tidy: list[Word] = []
    for word in words:
        if word.text.isalpha():
            tidy.append(word)
        else:
            tidy += _taken_apart(word)
    lines = (line_of(sorted(row, key=lambda word: word.left)) for row in _rows(tidy))
    return _column_by_column([line for line in lines if line.chunks])


def _taken_apart(word: Word) -> list[Word]:
    """Without its dot leader, and cut between figures that touch, as in `$1,200$3,400`."""
    text = _LEADER.sub(lambda leader: " " * len(leader[0]), word.text)
    cuts = [0, *(found.start() for found in _BETWEEN_FIGURES.finditer(text)), len(text)]
    pitch = (word.right - word.left) / len(text)
    parts = []
    for start, end in pairwise(cuts):
        for part in _PART.finditer(text, start, end):
            left = word.left + pitch * part.start()
            right = word.left + pitch * part.end()
            parts.append(Word(part[0], left, word.top, right, word.bottom, word.bold))
    return parts


def _rows(words: list[Word]) -> list[list[Word]]:
    """The words at each height of the page."""
    rows: list[list[Word]] = []
    tallest = None  # the row is measured by this word, so that a raised footnote mark does not set it
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if tallest and _is_level_with(tallest, word):
            rows[-1].append(word)
            if tallest.size < SMALLER_TYPE * word.size:
                tallest = word
        else:
            rows.append([word])
            tallest = word if word.size < WATERMARK_POINTS else None
    return rows


def _is_level_with(tallest: Word, word: Word) -> bool:
    """Whether a word shares most of its height with a row's tallest word, and is not far larger."""
    shared = min(tallest.bottom, word.bottom) - max(tallest.top, word.top)
    row_size = tallest.size
    size = word.size
    return shared > SHARED_HEIGHT * min(row_size, size) and size < OUTSIZE * row_size


def _column_by_column(lines: list[Line]) -> list[Line]:
    """Lines that cross the gutter, such as headings, cut the page into bands. Each band is read by itself."""
    starts = [start for start in map(_start_of_right_column, lines) if start is not None]
    if len(starts) < PAIRED_LINES_ON_PAGE:
        return lines
    gutter = median(starts) - GUTTER_POINTS
    ordered: list[Line] = []
    for crosses, group in groupby(lines, lambda line: any(chunk.left < gutter < chunk.right for chunk in line.chunks)):
        band = list(group)
        if not crosses and _has_two_columns(band):
            ordered += _left_then_right(band, gutter)
        else:
            ordered += band
    return ordered


def _has_two_columns(band: list[Line]) -> bool:
    paired = sum(_start_of_right_column(line) is not None for line in band)
    return paired >= max(PAIRED_LINES_IN_BAND, len(band) / ONE_PAIRED_IN)


def _left_then_right(band: list[Line], gutter: float) -> list[Line]:
    words = [word for line in band for chunk in line.chunks for word in chunk.words]
    left = [word for word in words if word.left <= gutter]
    right = [word for word in words if word.left > gutter]
    return [*lines_of(left), *lines_of(right)] if left and right else band


def _start_of_right_column(line: Line) -> float | None:
    """None unless the line has a part in each of two columns of prose."""
    for left, right in pairwise(line.chunks):
        if _are_columns_of_prose(left, right):
            return None if line.is_row else right.left
    return None


def _are_columns_of_prose(left: Chunk, right: Chunk) -> bool:
    """Two runs of several words each, about equally wide."""
    if min(len(left.words), len(right.words)) < PROSE_WORDS:
        return False
    return NARROWEST_RATIO < left.width / (right.width + 1) < WIDEST_RATIO
