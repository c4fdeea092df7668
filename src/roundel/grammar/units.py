"""The notes, such as "£000" or "in millions, except per share", that give the numbers under them a unit."""

import re
from functools import lru_cache

from msgspec import Struct

from roundel.grammar.currencies import CURRENCY_IN_PROSE, CURRENCY_NAME, SIGNS, currencies_in, currency_of
from roundel.grammar.scales import SCALE_WORD, SHORT_SCALE, WORDS, scale_of

SCALED_CURRENCY = "[kKTmM](?:EUR|USD|GBP|CHF|SEK|NOK|DKK|€)"  # a pattern for kEUR, TEUR and MSEK
_NOTE = re.compile(
    rf"""
    # in millions; $ million; (thousands
      (?:(?i:in)\ ?(?:(?:{CURRENCY_IN_PROSE}|U\.?S\.?\ ?(?:\$|dollars)?)\ ?)?|{CURRENCY_IN_PROSE}\ ?['\u2019]?|\(\ ?|^)
      (?P<word>{SCALE_WORD})(?i:s)?(?![a-z])
    # millions of dollars
    | (?<![\d\s])\s*(?P<plural>{SCALE_WORD})s\ of\ (?:U\.?S\.?\ )?(?:{CURRENCY_NAME}|{CURRENCY_IN_PROSE})
    # £'000
    | (?<![\d,.])(?:{CURRENCY_IN_PROSE}\ ?['\u2019\u2018]?|['\u2019\u2018(]|^|in\ )(?P<zeros>000)(?![\d,.])
    # €m; (bn)
    | {CURRENCY_IN_PROSE}\ ?['\u2019]?\(?(?P<short>{SHORT_SCALE})\b | ^\(?(?P<alone>m|bn)\)?$
    | \b(?P<joined>{SCALED_CURRENCY})""",
    re.VERBOSE,
)
_MAY_HAVE_NOTE = re.compile(rf"{SCALE_WORD}|000|[{SIGNS}]|[A-Z]{{3}}|Rs|^\(?(?:m|bn)\b")  # a quick first look
_OF_SHARES = re.compile(r"(?i)(?<!and )(?<!per )\bshares?(?: (?:amounts|data))?,?(?: which)?(?: are)?(?: \w+ed)? \Z")
_EXCEPT = re.compile(r"(?:except|other than|excluding)([^)]*)")
_FIELD_SUFFIX = re.compile(rf"_(k|m|bn|{'|'.join(WORDS)})s?$")
_LONGEST_HEADING = 100  # characters; a longer text is a sentence


class Unit(Struct, frozen=True):
    """What the numbers under a heading are counted in."""

    scale: int | None = None  # None if nothing says
    currency: str = ""
    percent: bool = False
    excepts: str = ""  # what the note leaves out: "share and per share data"
    shares: int | None = None  # the scale of numbers of shares, where that is stated apart


@lru_cache(4096)
def read_unit(text: str) -> Unit:
    """What a heading, a label or a note says of the numbers under it: `Sales (£000)` gives `Unit(3, "GBP")`."""
    notes = list(_NOTE.finditer(text)) if _MAY_HAVE_NOTE.search(text) else []
    if not notes:
        return _without_note(text)
    of_shares = [note for note in notes if _OF_SHARES.search(text, max(0, note.start() - 60), note.start())]
    note = next((one for one in notes if one not in of_shares), notes[-1])
    is_only_of_shares = note in of_shares and len(text) > _LONGEST_HEADING
    excepts = _EXCEPT.search(text[note.end() : note.end() + 160].lower())
    return Unit(
        scale=None if is_only_of_shares else _scale(note),
        currency=_currency(text, note),
        excepts=excepts[1] if excepts else "",
        shares=_scale(of_shares[0]) if of_shares else None,
    )


def _without_note(text: str) -> Unit:
    """A text may still name one currency, or be a field's name such as `revenue_usd_m`."""
    suffix = _FIELD_SUFFIX.search(text)
    currencies = currencies_in(text.replace("_", " ").upper() if "_" in text else text)
    return Unit(scale_of(suffix[1]) if suffix else None, currencies.pop() if len(currencies) == 1 else "")


def _currency(text: str, note: re.Match[str]) -> str:
    """The currency in or beside a note. A code is preferred to a sign that several share."""
    if note["joined"]:
        return currency_of(note["joined"][1:])
    near = currencies_in(text[max(0, note.start() - 16) : note.end() + 20])
    return max(near, key=lambda code: (len(code), code), default="")


def _scale(note: re.Match[str]) -> int | None:
    letter = (note["joined"] or "")[:1]
    if note["zeros"] or letter == "T":  # for Tausend
        return WORDS["thousand"]
    return scale_of(letter or note["word"] or note["plural"] or note["short"] or note["alone"])
