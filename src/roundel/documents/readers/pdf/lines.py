"""Positioned words as lines in reading order, each cut into cells where it has gaps."""

import re
from itertools import groupby, pairwise
from statistics import median

from msgspec import Struct

from roundel.documents.tables import CURRENCY, is_amount, is_blank, is_figure

_OPENS = re.compile(rf"\(?{CURRENCY}\(?|\(")
_CLOSES = re.compile(r"\)|\)?%\)?|pts?\.?|bps|CR|DR|¢")
_BULLET = re.compile(r"[•●◦▪■·\u25a1\u2610\u2612\ue000-\uf8ff]")
_LEADER = re.compile(r"(?:\.{4,}|…{2,}|_{4,}|={4,}|-{5,})")
_SPACED_OUT = re.compile(r"[$£€(]*[\d,.]{1,3}(?: [\d,.)]{1,3}){2,}")
_GROUPED = re.compile(r"[$£€(]*\d{1,3}(?:,\d{3})+(?:\.\d+)?\)?")
_MARK = re.compile(r"\(?\w{1,2}\)?(?:,?\(?\w{1,2}\)?)*,?")
_FUSED = re.compile(rf"(?<=[\d)\u2014])(?={CURRENCY}\(?\d*)(?=[$£])|(?<=\d\))(?=\(?\d[\d,.]{{2}})")


class Word(Struct, gc=False):
    text: str
    left: float
    top: float
    right: float
    bottom: float
    bold: bool = False

    @property
    def size(self) -> float:
        return self.bottom - self.top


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
    def numeric(self) -> bool:
        return is_figure(self.text) or is_blank(self.text)


class Line(Struct):
    chunks: list[Chunk]
    top: float
    bottom: float

    @property
    def size(self) -> float:
        return self.bottom - self.top

    @property
    def text(self) -> str:
        return " ".join(chunk.text for chunk in self.chunks)

    @property
    def bold(self) -> bool:
        return all(word.bold for chunk in self.chunks for word in chunk.words if word.text[0].isalpha())

    @property
    def is_row(self) -> bool:
        """Whether it has an amount, or a dash for one, that stands apart from its label."""
        figures = [chunk.text for chunk in self.chunks[1:] if is_amount(chunk.text) or is_blank(chunk.text)]
        # Among headings, (1) is a footnote.
        marks = len(self.chunks) - len(figures) > 2 and all(re.fullmatch(r"\(\d\)", text) for text in figures)
        return bool(figures) and not marks


def chunk_of(words: list[Word]) -> Chunk:
    return Chunk(" ".join(word.text for word in words), words[0].left, words[-1].right, words)


def lines_of(words: list[Word]) -> list[Line]:
    return _in_columns(_lines(words))


def _lines(words: list[Word]) -> list[Line]:
    rows: list[list[Word]] = []
    main = None  # the tallest word so far, so that a raised footnote mark does not set the line
    for word in sorted(_tidied(words), key=lambda word: word.top + word.bottom):
        overlap = min(main.bottom, word.bottom) - max(main.top, word.top) if main else 0
        if main and overlap > 0.55 * min(main.size, word.size) and word.size < 2.5 * main.size:
            rows[-1].append(word)
            main = word if main.size < 0.85 * word.size else main
        else:
            rows.append([word])
            main = word if word.size < 60 else None
    return [line for row in rows if (line := _line(sorted(row, key=lambda word: word.left))).chunks]


def _tidied(words: list[Word]) -> list[Word]:
    """Without dot leaders, and with figures that touch taken apart."""
    tidy = []
    for word in words:
        if word.text.isalpha():
            tidy.append(word)
            continue
        spaced = _LEADER.sub(lambda found: " " * len(found[0]), word.text)
        cuts = [0, *(found.start() for found in _FUSED.finditer(spaced)), len(spaced)]
        step = (word.right - word.left) / len(spaced)
        for start, end in pairwise(cuts):
            for part in re.finditer(r"\S+(?: \S+)*", spaced[start:end]):
                left, right = (word.left + step * (start + at) for at in part.span())
                tidy.append(Word(part[0], left, word.top, right, word.bottom, word.bold))
    return tidy


def _line(words: list[Word]) -> Line:
    top, bottom = median(word.top for word in words), median(word.bottom for word in words)
    size = max(bottom - top, 1)
    chunks: list[Chunk] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        if word.text == "." and not (chunks and word.left - chunks[-1].right < 0.1 * size):
            continue  # a spaced dot leader
        joint = _joint(chunks[-1], word, following, size) if chunks else None
        if joint is None:
            chunks.append(chunk_of([word]))
            continue
        last = chunks[-1]
        # A raised 1 after 2,340 must not make 2,3401.
        last.text += f" ({word.text})" if _raised(last.words[-1], word) and word.text.isdigit() else joint + word.text
        last.right = max(last.right, word.right)
        last.words.append(word)
    for chunk in chunks:
        if _SPACED_OUT.fullmatch(chunk.text) and _GROUPED.fullmatch(closed := chunk.text.replace(" ", "")):
            chunk.text = closed
    return Line(chunks, top, bottom)


def _raised(before: Word, word: Word) -> bool:
    small = word.size < 0.85 * before.size and word.bottom < before.bottom - 0.15 * before.size
    return small and word.left - before.right < before.size and _MARK.fullmatch(word.text) is not None


def _joint(last: Chunk, word: Word, following: Word | None, size: float) -> str | None:
    """What joins a word to the chunk before it, or None if it starts another."""
    before = last.words[-1]
    gap = (word.left - last.right) / size
    if word.text[0].isalpha() and before.text[-1].isalpha() and 0.1 < gap < 0.5:
        return " "
    if _raised(before, word) or _BULLET.fullmatch(last.text):
        return " "
    figure = is_figure(word.text) or is_blank(word.text)
    if _OPENS.fullmatch(last.text) and (figure or word.text == "(") and not _OPENS.match(word.text.lstrip("(")):
        if last.text[-1].isalpha():  # a column of currency codes stays a column
            return " " if gap < 0.6 else None
        return ""
    if last.numeric:
        if gap < 0.6 and re.fullmatch(r"(?:19|20)\d\d \(\d\)", f"{last.text} {word.text}"):
            return " "  # a year's footnote
        if _CLOSES.fullmatch(word.text) and gap < 1.5 and (is_amount(last.text) or is_blank(last.text)):
            return " " if word.text[0].isalpha() else ""
        if gap < 0.33 and re.fullmatch(
            r"[-(\u2212]?\d{1,3}(?: \d{3})* \d{3}(?:,\d\d?|\.\d+)?\)?", f"{last.text} {word.text}"
        ):
            return " "  # a space as the thousands mark
        if (
            word.text in ("€", "£", "$")
            and gap < 0.4
            and not (following and (is_figure(following.text) or is_blank(following.text)))
        ):
            return " "
        if (figure and not (gap < 0.4 and {word.text, last.text} & {"-", "\u2013", "\u2212"})) or _OPENS.fullmatch(
            word.text
        ):
            return None
    elif word.text in ("$", "£", "€") and following and following.left - word.right > 0.6 * size:
        return None
    # In a typewriter font, a space is as wide as a letter.
    widths = [(each.right - each.left) / len(each.text) for each in (before, word)]
    fixed = abs(widths[0] - widths[1]) < 0.01 * size and gap * size < 1.1 * widths[0]
    if gap < 0.62 or fixed or (gap < 1.2 and len(last.words) > 4 and not figure and not _OPENS.fullmatch(word.text)):
        apart = min(len(before.text), len(word.text)) > 2 or abs(word.size - before.size) > 0.15 * size
        return "" if gap < 0.08 and not apart else " "
    return None


def _in_columns(lines: list[Line]) -> list[Line]:
    """Where prose is set in two columns, read the left one first."""
    starts = [start for line in lines if (start := _second_column(line)) is not None]
    if len(starts) < 4:
        return lines
    gutter = median(starts) - 3
    ordered: list[Line] = []
    for crosses, group in groupby(lines, lambda line: any(c.left < gutter < c.right for c in line.chunks)):
        band = list(group)
        if crosses or sum(_second_column(line) is not None for line in band) < max(3, len(band) / 5):
            ordered += band
            continue
        words = [word for line in band for chunk in line.chunks for word in chunk.words]
        left, right = ([word for word in words if (word.left > gutter) == side] for side in (False, True))
        ordered += [*lines_of(left), *lines_of(right)] if left and right else band
    return ordered


def _second_column(line: Line) -> float | None:
    if line.is_row:
        return None
    for left, right in pairwise(line.chunks):
        if (
            min(len(left.words), len(right.words)) > 4
            and 0.7 < (left.right - left.left) / (right.right - right.left + 1) < 1.4
        ):
            return right.left
    return None
