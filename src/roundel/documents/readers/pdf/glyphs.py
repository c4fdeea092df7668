"""The words and ruled lines of a PDF page, and where they are. The caller holds the PDFium lock."""

import ctypes
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as raw

from roundel.documents.readers.pdf.lines import Box, Word

# The characters of one word, in heights.
MAX_BACKSTEP = 0.1  # how far before the word's start the next one can be
MAX_LETTER_GAP = 0.12
MAX_BASELINE_SHIFT = 0.22

# In points.
OVERPRINT = 2  # the same word twice within this is printed once
RULE_THICKNESS = 3  # a ruled line is thinner and longer than this
RULE_JOINT = 0.5  # the widest gap between two pieces of one ruled line

ANGLE_SAMPLES = 25

# Plain forms of typographic characters. PDFium marks a hyphen at the end of a line with \x02 or \ufffe.
PLAIN = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\xad": "-", "\xa0": " ", "\u200b": " ", "\r": None, "\0": None, "\uf0b7": "•"}
    | dict(zip("ﬀﬁﬂﬃﬄ", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
)
_BOLD = re.compile(rb"bold|black|heavy|demi", re.IGNORECASE)


def quarter_turns(text_page: Any) -> int:
    """Which way most of the text runs, from 0 to 3. Wide tables are often printed sideways."""
    count = raw.FPDFText_CountChars(text_page)
    angles = (raw.FPDFText_GetCharAngle(text_page, at) for at in range(0, count, count // ANGLE_SAMPLES + 1))
    turns = Counter(_turns(angle) for angle in angles if angle >= 0)
    return max(turns, key=lambda turn: turns[turn], default=0)


def turns_at(text_page: Any, at: int) -> int:
    """Which way one character runs."""
    return _turns(raw.FPDFText_GetCharAngle(text_page, at))


def _turns(angle: float) -> int:
    return round(angle / (math.pi / 2)) % 4


def _upright(left: float, top: float, right: float, bottom: float, turns: int) -> tuple[float, float, float, float]:
    """The same four sides, with the text turned level and heights counted down the page. A PDF counts them up."""
    if turns == 0:
        return left, -top, right, -bottom
    if turns == 1:
        return -top, -right, -bottom, -left
    if turns == 2:
        return -right, bottom, -left, top
    return bottom, left, top, right


def character_at(text_page: Any, at: int, turns: int) -> Word:
    """Where one character is, as a word with no text."""
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(text_page, at, box)
    return Word("", *_upright(box.left, box.top, box.right, box.bottom, turns))


def words_of(text_page: Any, turns: int) -> list[Word]:
    """The page's words, in the order that they are drawn."""
    # One overprinted word is kept, since some programs make bold by printing twice.
    unique = {
        (word.text, round(word.left / OVERPRINT), round(word.top / OVERPRINT)): word
        for word in _drawn_words(text_page, turns)
    }
    for word in unique.values():
        if not word.text.isascii():  # PDFium gives characters beyond U+FFFF in halves
            word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return list(unique.values())


def _drawn_words(text_page: Any, turns: int) -> list[Word]:
    """A character joins the word before it if it is right beside it, on the same baseline, with no space between."""
    words: list[Word] = []
    word = None  # the one that is being spelt
    box = raw.FS_RECTF()
    font = ctypes.create_string_buffer(128)
    for at in range(raw.FPDFText_CountChars(text_page)):
        character = chr(min(raw.FPDFText_GetUnicode(text_page, at), sys.maxunicode)).translate(PLAIN)
        if not character.strip():
            # PDFium guesses some spaces, and some of its guesses fall inside words.
            if character == "\n" or raw.FPDFText_IsGenerated(text_page, at) != 1:
                word = None
            continue
        raw.FPDFText_GetLooseCharBox(text_page, at, box)
        left, top, right, bottom = _upright(box.left, box.top, box.right, box.bottom, turns)
        size = bottom - top
        if size <= 0:
            continue
        if (
            word
            and word.left - MAX_BACKSTEP * size <= left < word.right + MAX_LETTER_GAP * size
            and abs(bottom - word.bottom) < MAX_BASELINE_SHIFT * size
        ):
            word.text += character
            word.right = max(right, word.right)
        else:
            raw.FPDFText_GetFontInfo(text_page, at, font, len(font), None)
            word = Word(character, left, top, right, bottom, bold=_BOLD.search(font.value) is not None)
            words.append(word)
    return words


def boxes_of(page: Any, kind: int, turns: int = 0) -> Iterator[Box]:
    """Where the page's objects of one of PDFium's kinds are."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for at in range(raw.FPDFPage_CountObjects(page)):
        drawn = raw.FPDFPage_GetObject(page, at)
        if raw.FPDFPageObj_GetType(drawn) == kind and raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top):
            yield Box(*_upright(left.value, top.value, right.value, bottom.value, turns))


def rules_of(page: Any, turns: int) -> list[Box]:
    """Horizontal lines, with the pieces of each joined. One under a heading shows which columns it covers."""
    pieces = (box for box in boxes_of(page, raw.FPDF_PAGEOBJ_PATH, turns) if box.height < RULE_THICKNESS < box.width)
    rules: list[Box] = []
    for piece in sorted(pieces, key=lambda box: (round(box.top), box.left)):
        if rules and round(rules[-1].top) == round(piece.top) and piece.left < rules[-1].right + RULE_JOINT:
            rules[-1] = Box(rules[-1].left, piece.top, max(piece.right, rules[-1].right), piece.bottom)
        else:
            rules.append(piece)
    return rules
