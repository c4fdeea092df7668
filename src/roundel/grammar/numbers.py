"""A number as it is written: its digits, and the signs, currency, unit and side that stand around them.

There is one grammar, and a `Style` says how much of it a kind of text may use:

    written = read_number("(£1,234.50)", CELL)
    written.value(".")        # Decimal("-1234.50")
    written.value(",")        # None, since the digits do not fit that decimal mark
    written.affixes.currency  # "£"
"""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct

from roundel.grammar.characters import plain
from roundel.grammar.currencies import CURRENCY, CURRENCY_NAME, LOCAL_ABBREVIATIONS, LOCAL_CURRENCY
from roundel.grammar.numerals import fits, ungrouped
from roundel.grammar.scales import (
    MINOR_UNIT,
    PERCENT,
    POINTS,
    SCALE_ABBREVIATION,
    SCALE_WORD,
    is_minor_unit,
    is_percent,
    scale_of,
)

Side = Literal["debit", "credit", "overdrawn", ""]
_SIDE = r"(?:(?i:[cd]r\.?|db|o/?d)|[CDSH])"  # S and H are Soll and Haben
_SIDES: dict[str, Side] = {"D": "debit", "S": "debit", "C": "credit", "H": "credit", "O": "overdrawn"}
_NOTHING = "(?!)"
# A pattern for what can follow digits in a sentence, with the space or the hyphen before it.
UNIT_IN_PROSE = (
    rf"(?:(?:[\ \xa0]|-(?=[a-z]{{4}}))?(?:{SCALE_WORD}s?|{SCALE_ABBREVIATION}|cr|[kKmM]|[bBT](?<!\ .))\b(?![&-]\w)"
    rf"|\ ?{POINTS}\b|\ ?{PERCENT}|{MINOR_UNIT}|x\b|\u00d7)"
)


class Style(Struct, frozen=True, eq=False):
    """What may stand around the digits in one kind of text. Each text is a pattern."""

    signs: str  # how they may be arranged, with # for the digits
    currency: str = CURRENCY
    unit: str = _NOTHING
    side_before: str = _NOTHING
    side_after: str = _NOTHING
    exponent: str = _NOTHING
    no_cents: str = _NOTHING  # as in 1.200,-
    footnote: str = _NOTHING
    padded: bool = False  # 007 is a number, and not an identifier


# A cell whose exact value is wanted. Whatever might be a code or a label is left alone.
CELL = Style(signs=r"[-+]?#|#-|\(#\)", unit="%", exponent=r"[eE][-+]\d\d?")
# An amount in a statement or a ledger. Any three capitals pass for a currency, so check them against a full list.
BANK = Style(
    signs=r"[-+]?#|#[-+]|\(-?#\)|\(#-\)|-\(#\)",
    currency=f"{CURRENCY}|{LOCAL_CURRENCY}",
    side_before=_SIDE,
    side_after=rf"\(?{_SIDE}(?:(?<=[rR])\))?",
    exponent=r"[eE][-+]?\d\d?",
    no_cents=r"[.,]-{0,2}(?!-)",
    padded=True,
)
# A figure in a printed table, where a bracket may have strayed into the next cell.
PRINTED = Style(
    signs=r"[-+(]{0,2}#\)?[-)]?",
    unit=rf"(?:[%xkmp¢]|bn|pts?|bps?)(?!\ *{CURRENCY})",  # 2026 k€ is a heading
    side_after=r"(?:CR|DR)\)?",
    footnote=r"\**(?:\ ?\(\w\))?",
    padded=True,
)
# A number in a sentence, once `prose` has found where it begins and ends.
PROSE = Style(signs=".*", currency=f"{CURRENCY}|{CURRENCY_NAME}", unit=UNIT_IN_PROSE)


class Affixes(Struct, frozen=True):
    """What stands before and after a number's digits."""

    well_signed: bool  # its signs and brackets are arranged as the style allows
    minus: bool  # by a sign, or by brackets that cannot be an aside: $(5) and (5)%
    brackets: bool  # around the digits, which in a sentence may be an aside
    negative: bool  # by either; what a debit or a credit means is for the caller to say
    currency: str  # as written, for `currencies.currency_of`; pence and cents count
    scale: int | None  # a power of ten: 3 for k, -2 for % and pence, -4 for basis points
    percent: bool
    side: Side
    exponent: str  # as written: e+05


class Written(Struct, frozen=True, gc=False):
    """A text that has the parts of a number. Its value depends on which mark is the decimal one."""

    digits: str  # with their marks
    affixes: Affixes
    style: Style

    def value(self, mark: str) -> Decimal | None:
        """The exact value, with its sign and its scale, or None if it is no number with this decimal mark."""
        affixes = self.affixes
        if not affixes.well_signed or not fits(self.digits, mark, padded=self.style.padded):
            return None
        sign = "-" if affixes.negative else ""
        value = Decimal(sign + ungrouped(self.digits, mark) + affixes.exponent)
        return value.scaleb(affixes.scale) if affixes.scale else value


_AFTER_ABBREVIATION = "|".join(rf"(?<={name}\.)" for name in LOCAL_ABBREVIATIONS)
_PARTS = re.compile(
    rf"""
    ([^\d.,]{{0,40}}+(?:\.(?i:(?=\ )|{_AFTER_ABBREVIATION})[^\d.,]{{0,20}}+){{0,2}}+)  # the point in Rs.5 is no mark
    ([.,]?\d++(?:[.,'\ ]\d++)*+)
    ((?:[.,]?[eE][-+]?\d\d?)?\D{{0,30}}+(?:\d\))?)  # any other digits are an exponent's or a footnote's
    """,
    re.VERBOSE,
)


def read_number(text: str, style: Style) -> Written | None:
    """The parts of a text that is one number and nothing else, or None if the style allows no such text."""
    parts = _PARTS.fullmatch(plain(text))
    if not parts:
        return None
    before, digits, after = parts.groups()
    affixes = read_affixes(before, after, style)
    return Written(digits, affixes, style) if affixes else None


def is_number(text: str, style: Style) -> bool:
    """Whether a text looks like a number, however its digits are grouped."""
    parts = _PARTS.fullmatch(plain(text))
    affixes = read_affixes(parts[1], parts[3], style) if parts else None
    return affixes is not None and affixes.well_signed


@cache
def _grammar(style: Style) -> re.Pattern[str]:
    """What can stand around the digits, which are the # in the middle."""
    return re.compile(
        rf"""
        (?P<outer>(?:[-+(]\ *+){{0,2}})
        (?:(?P<side_before>{style.side_before})\ ++)?
        (?P<currency>{style.currency})?\ *+
        (?P<inner>(?:[-+(]\ *+){{0,2}})
        (?:(?P<repeated>{CURRENCY})\ *+)?  # USD -$5
        \#
        (?:{style.no_cents})?
        (?P<exponent>{style.exponent})?
        (?P<early>(?:\ *+[-+)])?)
        (?:(?!(?<=-)[a-z])\ *(?P<unit>{style.unit}))?  # the hyphen in 10-k is no minus
        (?:\ *+(?P<currency_after>{style.currency}))?
        (?P<late>(?:\ *+[-)]){{0,2}})\ *+
        (?P<side_after>{style.side_after})?
        (?:{style.footnote})?
        """,
        re.VERBOSE,
    )


@lru_cache(4096)  # the numbers of one file have few different affixes
def read_affixes(before: str, after: str, style: Style) -> Affixes | None:
    """What the texts on each side of some digits mean, or None if the style does not allow them."""
    found = _grammar(style).fullmatch(f"{before.lstrip(' ')}#{after}")
    if not found:
        return None
    parts = found.groupdict("")
    signs = "{outer}{inner}#{early}{late}".format_map(parts).replace(" ", "")
    unit = parts["unit"].lstrip(" \xa0-")
    scale = scale_of(unit) if unit else None
    brackets = "(" in signs and ")" in signs
    # An aside would have its currency and its unit inside the brackets.
    is_accounting = brackets and ("(" in parts["inner"] or (")" in parts["early"] and scale is not None))
    currency = parts["currency"] or parts["repeated"] or parts["currency_after"]
    side = parts["side_after"].lstrip("(") or parts["side_before"]
    return Affixes(
        well_signed=re.fullmatch(style.signs, signs) is not None,
        minus="-" in signs or is_accounting,
        brackets=brackets,
        negative="-" in signs or brackets,
        currency=unit if not currency and is_minor_unit(unit) else currency,
        scale=scale,
        percent=is_percent(unit),
        side=_SIDES.get(side[:1].upper(), ""),
        exponent=parts["exponent"],
    )
