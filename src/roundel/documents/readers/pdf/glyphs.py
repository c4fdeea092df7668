"""The words and ruled lines of a PDF page, and where they are. The caller holds the PDFium lock."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as raw

from roundel.documents.readers.pdf.lines import Word

# PDFium marks a hyphen at the end of a line with \x02 or \ufffe.
PLAIN = str.maketrans(
    {"\x02": "-", "\ufffe": "-", "\xad": "-", "\xa0": " ", "\u200b": " ", "\r": None, "\0": None, "\uf0b7": "•"}
    | dict(zip("ﬀﬁﬂﬃﬄ", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
)
_BOLD = re.compile(rb"bold|black|heavy|demi", re.IGNORECASE)
Box = tuple[float, float, float, float]  # left, top, right and bottom, with the top as the smaller number


def quarter_turns(text: Any) -> int:
    """Which way most of the text runs. Wide tables are often printed sideways."""
    count = raw.FPDFText_CountChars(text)
    angles = (raw.FPDFText_GetCharAngle(text, at) for at in range(0, count, count // 25 + 1))
    turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles if angle >= 0)
    return turns.most_common(1)[0][0] if turns else 0


def _upright(left: float, top: float, right: float, bottom: float, turns: int) -> Box:
    if turns == 0:
        return left, -top, right, -bottom
    if turns == 1:
        return -top, -right, -bottom, -left
    return (-right, bottom, -left, top) if turns == 2 else (bottom, left, top, right)


def words_of(text: Any, turns: int) -> list[Word]:
    words: list[Word] = []
    box, font = raw.FS_RECTF(), ctypes.create_string_buffer(128)
    word, spaced = None, False
    for at in range(raw.FPDFText_CountChars(text)):
        character = chr(min(raw.FPDFText_GetUnicode(text, at), 0x10FFFF)).translate(PLAIN)
        if not character.strip():
            # PDFium guesses some spaces, and some of its guesses fall inside words.
            spaced = spaced or raw.FPDFText_IsGenerated(text, at) != 1 or character == "\n"
            continue
        raw.FPDFText_GetLooseCharBox(text, at, box)
        left, top, right, bottom = _upright(box.left, box.top, box.right, box.bottom, turns)
        size = bottom - top
        if size <= 0:
            continue
        if (
            word
            and not spaced
            and word.left - 0.1 * size <= left < word.right + 0.12 * size
            and abs(bottom - word.bottom) < 0.22 * size
        ):
            word.text += character
            word.right = max(right, word.right)
        else:
            raw.FPDFText_GetFontInfo(text, at, font, len(font), None)
            word, spaced = Word(character, left, top, right, bottom, _BOLD.search(font.value) is not None), False
            words.append(word)
    # Some programs make bold by printing twice. PDFium gives characters beyond U+FFFF in halves.
    words = list({(word.text, round(word.left / 2), round(word.top / 2)): word for word in words}.values())
    for word in words:
        if not word.text.isascii():
            word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return words


def boxes_of(page: Any, kind: int, turns: int = 0) -> Iterator[Box]:
    sides = left, bottom, right, top = [ctypes.c_float() for _ in range(4)]
    for at in range(raw.FPDFPage_CountObjects(page)):
        thing = raw.FPDFPage_GetObject(page, at)
        if raw.FPDFPageObj_GetType(thing) == kind and raw.FPDFPageObj_GetBounds(thing, *sides):
            yield _upright(left.value, top.value, right.value, bottom.value, turns)


def rules_of(page: Any, turns: int) -> list[Box]:
    """Horizontal lines, with the pieces of each joined. One under a heading shows which columns it covers."""
    thin = (box for box in boxes_of(page, raw.FPDF_PAGEOBJ_PATH, turns) if box[3] - box[1] < 3 < box[2] - box[0])
    rules: list[Box] = []
    for left, top, right, bottom in sorted(thin, key=lambda box: (round(box[1]), box[0])):
        if rules and round(rules[-1][1]) == round(top) and left < rules[-1][2] + 0.5:
            rules[-1] = (rules[-1][0], top, max(right, rules[-1][2]), bottom)
        else:
            rules.append((left, top, right, bottom))
    return rules
