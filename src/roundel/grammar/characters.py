"""The characters that typesetting puts in place of plain ones."""

_TYPESET = {
    "\u2212": "-",  # minus sign
    "\u2013": "-",  # en dash
    "\xa0": " ",  # no-break space
    "\u202f": " ",  # narrow no-break space
    "\u2009": " ",  # thin space
    "\u2019": "'",
}
_FULL_WIDTH = {0xFF00 + n: 0x20 + n for n in range(32)}  # digits and punctuation, as East Asian text has them
_PLAIN = {ord(typeset): ord(plain) for typeset, plain in _TYPESET.items()} | _FULL_WIDTH


def plain(text: str) -> str:
    """The text with ASCII minus signs, spaces, apostrophes and digits. Each character keeps its position."""
    return text if text.isascii() else text.translate(_PLAIN)
