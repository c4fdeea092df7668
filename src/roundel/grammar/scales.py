"""The words that multiply a number. A scale is a power of ten: 6 for millions, and -2 for percentages."""

import re

WORDS = {"thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_ABBREVIATIONS = {"mn": 6, "mm": 6, "mln": 6, "mio": 6, "bn": 9, "bln": 9, "mrd": 9, "tn": 12}
# These have other meanings too, so each pattern says where they count.
_LETTERS = {"k": 3, "m": 6, "cr": 7, "b": 9, "t": 12}
_SCALES = WORDS | _ABBREVIATIONS | _LETTERS
HUNDREDTHS = -2
BASIS_POINTS = -4

# Patterns.
SCALE_WORD = rf"(?i:{'|'.join(WORDS)})"  # in the singular
SCALE_ABBREVIATION = rf"(?i:{'|'.join(_ABBREVIATIONS)})"
SHORT_SCALE = rf"(?:{SCALE_ABBREVIATION}|(?i:[kmb]))"  # what can follow a currency, as in £m
PERCENT = r"(?:%|(?i:per\ ?cent(?:age\ points?)?|pp|ppts?|pct|pts?)\b)"
POINTS = r"(?i:bps?|basis\ points?)"
MINOR_UNIT = r"(?:p\b|c\b|¢|\ (?:pence|cents?)\b)"  # a word, unlike a letter, has a space before it


def scale_of(written: str) -> int | None:
    """The scale that a word beside a number gives it: 6 for `Millions` or `mn`, and -2 for `%` or `pence`."""
    if scale := _SCALES.get(written.lower().removesuffix("s")):
        return scale
    if re.fullmatch(POINTS, written):
        return BASIS_POINTS
    return HUNDREDTHS if is_percent(written) or is_minor_unit(written) else None


def is_percent(written: str) -> bool:
    """Whether a word beside a number makes it a rate: `%`, `percentage points` or `bps`."""
    return re.fullmatch(f"{PERCENT}|{POINTS}", written) is not None


def is_minor_unit(written: str) -> bool:
    """Whether a word beside a number makes it pence or cents."""
    return any(re.fullmatch(MINOR_UNIT, spaced) for spaced in (written, f" {written}"))


def scale_name(scale: int | None) -> str:
    """A scale in words, for a message: `in millions`."""
    if scale is None:
        return "in no stated scale"
    names = {HUNDREDTHS: "pence or cents", 0: "ones"} | {power: f"{word}s" for word, power in WORDS.items()}
    return f"in {names.get(scale, f'units of 1e{scale}')}"
