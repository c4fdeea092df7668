"""The words of one line, joined into chunks. Whether a gap parts two cells depends on what stands on each side."""

import re
from enum import Enum, auto
from statistics import median

from roundel.documents.readers.pdf.lines import Chunk, Line, Word
from roundel.documents.tables import is_amount, is_blank, split_unit
from roundel.grammar.currencies import CURRENCY

# Gaps between words, in heights.
NO_GAP = 0.08  # less than this is no space at all
THIN_GAP = 0.1  # more than this is a space
THOUSANDS_GAP = 0.33  # the widest space inside a figure
SIGN_GAP = 0.4  # the widest between a figure and a dash or a currency sign after it
WORD_GAP = 0.5  # the widest ordinary space
PHRASE_GAP = 0.6  # the widest between a figure and its currency or footnote
CELL_GAP = 0.62  # more than this parts two cells, unless a rule says otherwise
JUSTIFIED_GAP = 1.2  # the widest space in justified prose
CLOSING_GAP = 1.5  # the widest before a closing `)` or `%`, which may be set in a column of its own

OTHER_SIZE = 0.15  # words whose heights differ by this share are in different fonts
SAME_PITCH = 0.01  # the most by which letters' widths differ in a typewriter font, in heights
PITCH_SLACK = 1.1  # a typewriter's space is at most this many letters wide
PROSE_WORDS = 5  # a chunk with this many words is prose
FRAGMENT_LETTERS = 2  # a piece of a word that was drawn in parts is no longer than this

_CURRENCY_SIGNS = ("$", "£", "€")
_DASHES = ("-", "\u2013", "\u2212")
_OPENING = re.compile(rf"\(?{CURRENCY}\(?|\(")
_CLOSING = re.compile(r"\)|\)?%\)?|pts?\.?|bps|CR|DR|¢")
_BULLET = re.compile(r"[•●◦▪■·\u25a1\u2610\u2612\ue000-\uf8ff]")
_FOOTNOTE_MARK = re.compile(r"\(?\w{1,2}\)?(?:,?\(?\w{1,2}\)?)*,?")
_YEAR_AND_FOOTNOTE = re.compile(r"(?:19|20)\d\d \(\d\)")
_SPACED_THOUSANDS = re.compile(r"[-(\u2212]?\d{1,3}(?: \d{3})* \d{3}(?:,\d\d?|\.\d+)?\)?")
_LETTER_SPACED = re.compile(r"[$£€(]*[\d,.]{1,3}(?: [\d,.)]{1,3}){2,}")
_COMMA_THOUSANDS = re.compile(r"[$£€(]*\d{1,3}(?:,\d{3})+(?:\.\d+)?\)?")


class Joint(Enum):
    """How a word follows the chunk before it."""

    SPACE = auto()
    NO_SPACE = auto()
    NEW_CHUNK = auto()


def line_of(words: list[Word]) -> Line:
    """A line, from its words in order from the left."""
    top = median([word.top for word in words])
    bottom = median([word.bottom for word in words])
    size = max(bottom - top, 1)
    chunks: list[Chunk] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        if word.text == "." and _is_leader_dot(word, chunks, size):
            continue
        joint = _joint(chunks[-1], word, following, size) if chunks else Joint.NEW_CHUNK
        if joint is Joint.NEW_CHUNK:
            chunks.append(Chunk(word.text, word.left, word.right, [word]))
        else:
            _extend(chunks[-1], word, joint)
    for chunk in chunks:
        chunk.text = _without_letter_spacing(chunk.text)
    return Line(chunks, top, bottom)


def _is_leader_dot(dot: Word, chunks: list[Chunk], size: float) -> bool:
    """A dot that does not touch the word before it is part of a leader, as in `Revenue . . . . 21,063`."""
    return not chunks or dot.left - chunks[-1].right >= THIN_GAP * size


def _without_letter_spacing(text: str) -> str:
    """`1,234` for `1 , 2 3 4`. Any other text is left as it is."""
    if not _LETTER_SPACED.fullmatch(text):
        return text
    closed = text.replace(" ", "")
    return closed if _COMMA_THOUSANDS.fullmatch(closed) else text


def _extend(chunk: Chunk, word: Word, joint: Joint) -> None:
    if word.text[0].isdigit() and _is_footnote_mark(chunk.words[-1], word):
        chunk.text += f" ({word.text})"  # a raised 1 after 2,340 must not make 2,3401
    elif joint is Joint.SPACE:
        chunk.text += f" {word.text}"
    else:
        chunk.text += word.text
    chunk.right = max(chunk.right, word.right)
    chunk.words.append(word)


def _joint(chunk: Chunk, word: Word, following: Word | None, size: float) -> Joint:
    """The first rule that fits decides. `size` is the height of the line."""
    before = chunk.words[-1]
    gap = (word.left - chunk.right) / size
    if _is_word_space(before, word, gap) or _is_footnote_mark(before, word) or _BULLET.fullmatch(chunk.text):
        return Joint.SPACE
    if _opens_figure(chunk, word):
        if not chunk.text[-1].isalpha():
            return Joint.NO_SPACE
        return Joint.SPACE if gap < PHRASE_GAP else Joint.NEW_CHUNK  # a column of currency codes stays a column
    if chunk.numeric:
        if _closes_figure(chunk, word, gap):
            return Joint.SPACE if word.text[0].isalpha() else Joint.NO_SPACE
        if _continues_figure(chunk, word, gap) or _is_trailing_currency(word, following, gap):
            return Joint.SPACE
        if _starts_next_figure(chunk, word, gap):
            return Joint.NEW_CHUNK
    elif _is_sign_of_next_column(word, following, size) and not _ends_unit(chunk, word, gap):
        return Joint.NEW_CHUNK
    if gap < CELL_GAP or _is_typewriter_space(before, word, gap, size) or _is_justified_space(chunk, word, gap):
        return Joint.NO_SPACE if _is_one_word(before, word, gap, size) else Joint.SPACE
    return Joint.NEW_CHUNK


def _is_word_space(before: Word, word: Word, gap: float) -> bool:
    """An ordinary space between two letters."""
    return THIN_GAP < gap < WORD_GAP and word.text[0].isalpha() and before.text[-1].isalpha()


def _is_footnote_mark(before: Word, word: Word) -> bool:
    """A small, raised `1` or `(a)` just after a word."""
    return (
        word.is_raised_beside(before)
        and word.left - before.right < before.size
        and _FOOTNOTE_MARK.fullmatch(word.text) is not None
    )


def _opens_figure(chunk: Chunk, word: Word) -> bool:
    """A lone `$` or `(` belongs to the figure after it, unless that has a currency of its own."""
    if not _OPENING.fullmatch(chunk.text):
        return False
    return (word.numeric or word.text == "(") and not _OPENING.match(word.text.lstrip("("))


def _closes_figure(figure: Chunk, word: Word, gap: float) -> bool:
    """A `)`, `%` or `CR` belongs to the amount before it."""
    if gap >= CLOSING_GAP or not _CLOSING.fullmatch(word.text):
        return False
    return is_amount(figure.text) or is_blank(figure.text)


def _continues_figure(figure: Chunk, word: Word, gap: float) -> bool:
    """A year's footnote, as in `2026 (1)`, or a space as the thousands mark, as in `1 234`."""
    joined = f"{figure.text} {word.text}"
    if gap < PHRASE_GAP and _YEAR_AND_FOOTNOTE.fullmatch(joined):
        return True
    return gap < THOUSANDS_GAP and _SPACED_THOUSANDS.fullmatch(joined) is not None


def _is_trailing_currency(word: Word, following: Word | None, gap: float) -> bool:
    """The sign in `12 €`, which has no figure after it to belong to."""
    return word.text in _CURRENCY_SIGNS and gap < SIGN_GAP and not (following and following.numeric)


def _starts_next_figure(figure: Chunk, word: Word, gap: float) -> bool:
    """Two figures are two cells however close they are, except in a range such as `5 - 10`."""
    in_range = gap < SIGN_GAP and (word.text in _DASHES or figure.text in _DASHES)
    return (word.numeric and not in_range) or _OPENING.fullmatch(word.text) is not None


def _is_sign_of_next_column(word: Word, following: Word | None, size: float) -> bool:
    """A `$` at the left edge of a column may be nearer to the label than to its own figure."""
    return word.text in _CURRENCY_SIGNS and following is not None and following.left - word.right > PHRASE_GAP * size


def _ends_unit(chunk: Chunk, word: Word, gap: float) -> bool:
    """The sign in `in Mio. €`, which is no figure's."""
    return word.text == "€" and gap < SIGN_GAP and split_unit(f"{chunk.text} €")[1].endswith("€")


def _is_typewriter_space(before: Word, word: Word, gap: float, size: float) -> bool:
    """Where all letters are equally wide, so is a space."""
    pitch = (before.right - before.left) / len(before.text)
    next_pitch = (word.right - word.left) / len(word.text)
    return abs(pitch - next_pitch) < SAME_PITCH * size and gap * size < PITCH_SLACK * pitch


def _is_justified_space(chunk: Chunk, word: Word, gap: float) -> bool:
    """A wide space in a line of prose, before something that is not a figure."""
    in_prose = gap < JUSTIFIED_GAP and len(chunk.words) >= PROSE_WORDS
    return in_prose and not word.numeric and not _OPENING.fullmatch(word.text)


def _is_one_word(before: Word, word: Word, gap: float, size: float) -> bool:
    """A word that was drawn in parts, as `R` and `evenue`: they touch, in one size, and one is a mere fragment."""
    return (
        gap < NO_GAP
        and min(len(before.text), len(word.text)) <= FRAGMENT_LETTERS
        and abs(word.size - before.size) <= OTHER_SIZE * size
    )
