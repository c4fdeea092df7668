"""The notes, such as "£000" or "in millions, except per share", that give the numbers under them a unit."""

import re
from functools import lru_cache

from msgspec import Struct

from roundel.grammar import languages
from roundel.grammar.characters import plain
from roundel.grammar.currencies import CURRENCY, currencies_in
from roundel.grammar.notes import Note, currency_note, may_have_note, scale_notes
from roundel.grammar.scales import WORDS, scale_of

_OF_SHARES = re.compile(r"(?i)(?<!and )(?<!per )\bshares?(?: (?:amounts|data))?,?(?: which)?(?: are)?(?: \w+ed)? \Z")
_EXCEPT = rf"(?:\b(?:{'|'.join(languages.EXCEPT)})\b|except|other than|excluding)([^)]*)"
_ENDS_NOTE = re.compile(r"\s*(?:$|[,;)]|of\b|except)", re.IGNORECASE)
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]")
# The words on each side of a stated unit that belong to it: "All amounts are" in millions ", except per share".
_LEAD = (
    r"(?i)(?:\b(?:all|amounts|figures|values|dollars|shares|and|are|stated|expressed|shown|in|units?:?"
    rf"|{'|'.join(languages.NOTE_WORDS)})\s+|{CURRENCY}\s*)*$"
)
_TAIL = rf"(?i)[ ,]*\b(?:except|unless|of|{'|'.join(languages.EXCEPT)})\b"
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
    """What a heading, a label or a note says of the numbers under it: `Sales (£000)` gives `Unit(3, "GBP")`.

    The scale is 0 only where a note shows that it means ones, by naming a currency and nothing else or by saying so:
    `(£)`, `Amount (USD)`, `in euros`, `in whole dollars`. With any word beside the currency that could be a scale, as
    in `(milj. euroa)`, it is None, as it is where nothing is said.
    """
    if "_" not in text and not may_have_note(text):
        return Unit()
    text = _tidied(text)
    notes = scale_notes(text)
    if not notes:
        return _without_scale(text)
    of_shares = [note for note in notes if _OF_SHARES.search(text, max(0, note.start - 60), note.start)]
    note = next((one for one in notes if one not in of_shares), notes[-1])
    is_only_of_shares = note in of_shares and len(text) > _LONGEST_HEADING
    return Unit(
        scale=None if is_only_of_shares else note.scale,
        currency=_currency(text, note),
        excepts=_excepts(text, note.end),
        shares=of_shares[0].scale if of_shares else None,
    )


def _without_scale(text: str) -> Unit:
    """A text may still name one currency, or be a field's name such as `revenue_usd_m`."""
    suffix = _FIELD_SUFFIX.search(text)
    note = None if suffix else currency_note(text)
    if note and note.means_ones:
        return Unit(0, _beside(text, note.start, note.end) or note.currency, excepts=_excepts(text, note.start))
    currencies = currencies_in(text.replace("_", " ").upper() if "_" in text else text)
    if note and not currencies:
        currencies = {note.currency}
    return Unit(scale_of(suffix[1]) if suffix else None, currencies.pop() if len(currencies) == 1 else "")


def _currency(text: str, note: Note) -> str:
    """The currency in or beside a note."""
    if note.currency not in ("", "$"):
        return note.currency
    return _beside(text, max(0, note.start - 16), note.end + 20) or note.currency


def _beside(text: str, start: int, end: int) -> str:
    """The currency in a part of a text. A code is preferred to a sign that several share."""
    return max(currencies_in(text[start:end]), key=lambda code: (len(code), code), default="")


def _excepts(text: str, start: int) -> str:
    found = re.search(_EXCEPT, text[start : start + 160].lower())
    return found[1] if found else ""


def find_note(text: str) -> tuple[int, int] | None:
    """Where a caption states its unit, with the words that belong to that, as in `All amounts in €m, except shares`.

    None if it states none. Words such as "millions of people" in a sentence do not.
    """
    found = _find_unit(_tidied(text)) if may_have_note(text) else None
    if not found:
        return None
    start, end = found
    for brackets in _BRACKETS.finditer(text):
        if brackets.start() <= start and end <= brackets.end():
            return brackets.span()
    lead = re.search(_LEAD, text[:start])
    return lead.start() if lead else start, len(text) if re.match(_TAIL, text[end:]) else end


def _find_unit(text: str) -> tuple[int, int] | None:
    for note in scale_notes(text):
        if _is_set_apart(text, note):
            return note.start, note.end
    named = currency_note(text)
    if not named:
        return None
    # In a longer line, words such as "(USD notes)" are more often a part of the title, where they can stay.
    is_whole_line = not (text[: named.start] + text[named.end :]).strip("()[]. ")
    return (named.start, named.end) if named.means_ones or is_whole_line else None


def _is_set_apart(text: str, note: Note) -> bool:
    """Whether a note is whole words, and has `in`, a currency's sign or punctuation to mark it off from a sentence."""
    written = text[note.start : note.end].strip()
    before = text[: note.start]
    after = text[note.end :]
    if after[:1].isalnum() or (before[-1:].isalnum() and text[note.start] not in " (") or "(" in written[1:]:
        return False
    if written.split()[0].lower() in (*languages.IN, "x") or re.search(CURRENCY, written):
        return True
    begins = not before.strip() or written.startswith("(") or before.rstrip().endswith(("(", "[", ","))
    if note.currency:
        return begins or not after.strip(" .:)")
    if written.strip("(") in ("000", "m", "bn") or (written in WORDS and after):  # as when a line ends before "million"
        return False
    return begins and (" of " in written or bool(_ENDS_NOTE.match(after)))


def _tidied(text: str) -> str:
    """The text with plain spaces, and with `USD` for `usd`. Each character keeps its position."""
    text = plain(text)
    lower = text.lower()
    if "usd" in lower or "eur" in lower or "gbp" in lower or "chf" in lower:
        return re.sub(
            r"(?ai)(?:\b|(?<=\b[kmt]))(?:usd|eur|gbp|chf)(?=\b|[km]\b|bn\b)", lambda code: code[0].upper(), text
        )
    return text
