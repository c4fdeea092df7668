"""Where a text has a note of its unit, such as "£000", "in Mio. €" or "(in euros)". `units` says what it means."""

import re
from functools import cache

from msgspec import Struct

from roundel.grammar import european, languages
from roundel.grammar.currencies import CODE, CURRENCY, CURRENCY_IN_PROSE, CURRENCY_NAME, NAMES, SIGNS, currencies_in
from roundel.grammar.languages import WORD_END, any_of, first_words, words_in
from roundel.grammar.scales import SCALE_ABBREVIATION, SCALE_WORD, SHORT_SCALE, WORDS, scale_of

_RARE_SIGNS = r"\u20a0-\u20bf"  # Unicode's block of currency signs
_TICK = r"['\u2019\u2018]"


class Note(Struct, frozen=True):
    """Words that state a scale, and their place in the text."""

    start: int
    end: int
    scale: int | None
    currency: str = ""  # if it is in the note's own words, and English would not find it there


@cache
def _english() -> re.Pattern[str]:
    # This spares trying the rest everywhere.
    opening = rf"(?:^|(?=[A-Z{SIGNS}{_RARE_SIGNS}(itlmcb\s]|{_TICK}|[a-z]{{3}}\ ?{_TICK}?000))"
    return re.compile(
        rf"""{opening}(?:
        # in millions; $ million; (thousands
          (?: (?i:in)\s?(?:(?:{CURRENCY_IN_PROSE}|U\.?S\.?\ ?(?:\$|dollars)?)\ ?)?
            | (?:{CURRENCY_IN_PROSE}|[{_RARE_SIGNS}])\ ?{_TICK}? | \(\ ? | ^ )
          (?P<word>{SCALE_WORD})(?i:s)?(?![a-z])
        # millions of dollars
        | (?<![\d\s])\s*(?P<plural>{SCALE_WORD})s\ of\ (?:U\.?S\.?\ )?(?:{CURRENCY_NAME}|{CURRENCY_IN_PROSE})
        # £'000; in 000s; $000,000
        | (?<![\d,.])(?:(?i:{CURRENCY_IN_PROSE})\ ?{_TICK}?|\(?{_TICK}|\(|^|(?i:in)\ {_TICK}?)
          (?P<zeros>000(?:[,']000)?)(?!\d|[,.]\d)(?:{_TICK}?[sS]\b)?(?i:\ omitted)?
        # €m; $ in MM; in mn; (bn)
        | {CURRENCY_IN_PROSE}\ ?(?:(?i:in)\ )?{_TICK}?\(?(?P<short>{SHORT_SCALE})s?\b
        | \b(?i:in\ (?P<abbreviated>mn|mln|bn)s?)\b | ^\(?(?P<alone>m|bn)\)?$ )""",
        re.VERBOSE,
    )


@cache
def _european() -> re.Pattern[str]:
    money = european.currency()
    lead = rf"(?:{any_of(languages.IN)}\s+)"
    scale = any_of(languages.SCALES)
    beside_money = rf"(?:{any_of(languages.SCALES | languages.SCALES_OF_MONEY)}|{SCALE_WORD}s?|{SCALE_ABBREVIATION})"
    ends = r"(?=\s*(?:$|[)\];:|]|[,.](?!\d)))"
    thousand = r"1(?:[.,'\s]?000){1,2}(?!\d|[.,]\d)"
    return re.compile(
        rf"""(?<![\w{SIGNS}])(?:
        # x € 1.000; in 1 000 kr; x € 1 miljoen; (NOK 1000)
          (?:(?<![\d)%]\s)(?<!\))[x\u00d7]\s?|{lead}|(?<=\()(?=(?:NOK|DKK|SEK)\s1\D?000\))|(?={money}\s?[x\u00d7]))
          (?:{money}\s?(?:[x\u00d7]\s?)?)?(?:(?P<numeral>{thousand})(?:{_TICK}?s)?|1\s(?P<one>{scale}))(?:\s?{money})?{ends}
        # in T€; MSEK
        | {lead}?(?P<joined>{european.joined()})
        # in Mio. €; en millions d'euros; in m€
        | {lead}?(?P<first>{beside_money}|(?<=[nmi(]\s)[kKmM]|(?<=\()[kKmM])\s?(?:{any_of(languages.OF)}\s?)?{money}
        # EUR Mio.; R$ mil; €/000
        | {lead}?{money}\s?(?:[/,]\s?|{lead})?
          (?P<last>{scale}|(?<=R\$\s)(?:mil|mi|bi)|(?<=/)(?:000|1\.?000)(?![.,]?\d)){WORD_END}
        # in Tausend; (Tsd.)
        | (?:{lead}|(?<=\()|^)(?P<alone>{scale}|(?i:(?<=e[nm]\s)(?:millions|miles))){WORD_END}{ends} )""",
        re.VERBOSE,
    )


_MAY_BE_EUROPEAN = re.compile(r"1\D?000|/000|€|£(?<=\w.)|\$(?<=[kKmMdsBGR].)|ons\sd[e']|ONS\sD[E']")
_EUROPEAN_WORDS = european.JOINED_WORDS | first_words(
    languages.SCALES, languages.SCALES_OF_MONEY, ["en", "euro", "euros", "eur", "kr", "kroner", "kronor"]
)
_CURRENCY_WORDS = first_words(languages.CURRENCIES, NAMES, [f"{name}s" for name in NAMES], words_in(f"{CODE} Rs"))
_NOTE_WORDS = _EUROPEAN_WORDS | _CURRENCY_WORDS | {"m", "mn", "bn", "mln", "lakh", "lakhs", "crore", "crores"}
_SIGN = re.compile(f"[{SIGNS}]")
_CODE = re.compile(f"{CODE}|Rs")
_AFTER_DIGITS = re.compile(r"(?<!\b20[0-3]\d)(?<=\d)\)?\s?\Z")  # but not after a year
_BEFORE_DIGITS = re.compile(r"\s?[\u2212\u2013-]?(?!20[0-3]\d\b|\d\d?\.\d\d?\.\d)\d")  # but not before a date


def may_have_note(text: str) -> bool:
    """A quick first look, since nearly every text has none."""
    if "000" in text or _SIGN.search(text) or _CODE.search(text):
        return True
    lower = text.lower()
    return "illion" in lower or "thousand" in lower or not _NOTE_WORDS.isdisjoint(words_in(text))


def scale_notes(text: str) -> list[Note]:
    """Each note in a text that states a scale, in order."""
    notes = []
    if _MAY_BE_EUROPEAN.search(text) or not _EUROPEAN_WORDS.isdisjoint(words_in(text)):
        notes = [_european_note(match) for match in _european().finditer(text) if not _is_in_amount(match)]
    english = map(_english_note, _english().finditer(text))
    notes += [one for one in english if not any(one.start < other.end and other.start < one.end for other in notes)]
    return sorted(notes, key=lambda note: note.start)


def groups_with_points(text: str) -> bool:
    """Whether `4.812` is 4812: the text has a European note of thousands, and its numbers have no other marks."""
    if not re.search(r"[1-9]\d{0,2}\.\d{3}\b", text) or re.search(r"\d,\d{3}|(?<![\d.])\d+\.\d\d?\b(?!\.)", text):
        return False
    return any(_european_note(match).scale == 3 for match in _european().finditer(text))


def _english_note(match: re.Match[str]) -> Note:
    if zeros := match["zeros"]:
        return Note(*match.span(), zeros.count("0"))
    return Note(*match.span(), european.read_scale(match[match.lastgroup or 0]))


def _is_in_amount(match: re.Match[str]) -> bool:
    """As in `4,8 Mio. €`, `TEUR 450` and `one in 1,000`."""
    text = match.string
    start, end = match.span()
    if match[0].split()[0].lower() in languages.IN:
        is_set_apart = start == 0 or text[start - 1] in "(["
        return bool(match["numeral"]) and not is_set_apart and not european.currency_in(match[0])
    return bool(_AFTER_DIGITS.search(text, max(0, start - 2), start) or _BEFORE_DIGITS.match(text, end))


def _european_note(match: re.Match[str]) -> Note:
    if match["joined"]:
        return Note(*match.span(), *european.read_joined(match["joined"]))
    written = match[match.lastgroup or 0]
    if written[0].isdigit():
        scale: int | None = written.count("0")
    elif friend := languages.FALSE_FRIENDS.get(written.lower()):
        # With no sentence around it, only the rest of the note shows that "billions" is French, or "bln" Polish.
        in_english = scale_of(written)
        scale = in_english if in_english and not languages.is_written_in(match[0], friend[1]) else friend[0]
    else:
        scale = european.read_scale(written) or european.read_scale(f"{written} de")
    return Note(*match.span(), scale, european.currency_in(match[0]))


# What a note may say beside its currency and still mean ones.
_PLAIN_WORDS = frozenset([
    *languages.IN, *languages.NOTE_WORDS, "all", "amounts", "figures", "values", "are", "stated", "expressed", "shown",
    "reported", "whole", "actual", "exact", "full", "unaudited", "u", "s", "us", "canadian", "australian", "per",
    "share", "di",
])  # fmt: skip
_LONGEST_NOTE = 120  # characters
_MOST_UNKNOWN_WORDS = 2
_MOST_WORDS_BESIDE = 9  # with more, the text is a sentence


class CurrencyNote(Struct, frozen=True):
    """Words that name a currency and no scale that is known, and their place in the text."""

    start: int
    end: int
    currency: str
    means_ones: bool  # nothing in them or beside them could be a scale


@cache
def _places() -> re.Pattern[str]:
    """Brackets, or the words from `in` to the end of the clause."""
    return re.compile(
        rf"""[(\[](?P<inside>[^()\[\]]*)[)\]]
        | \b{any_of(languages.IN)}\s+(?:(?i:whole|vollen|hele|hela)\s)?(?:U\.?S\.?\s?)?{european.currency()}
          (?!\s?\d(?!\d{{3}}\b))[^,;:()|\d]*?(?=\s*(?:[,;:()|\d]|\.?$|\.\s+[A-Z][a-z]))""",
        re.VERBOSE,
    )


@cache
def _exception() -> re.Pattern[str]:
    return re.compile(rf"\b(?:(?i:except|unless|other\ than|excluding)|{any_of(languages.EXCEPT)})\b")


_AMOUNT = re.compile(rf"[{SIGNS}] ?\(?(?!20[0-3]\d\b)\d|\d ?(?:%|per ?cent)")  # which makes a text no heading
_PAID_IN = re.compile(r"(?i)\b(?!stated|expressed|presented|reported)\w+(?:ed|able|aid|eld|ly)\s+\Z")  # "denominated"


def currency_note(text: str) -> CurrencyNote | None:
    """The note in a heading that names a currency: its last brackets, its `in euros`, or else all of it."""
    if len(text) > _LONGEST_NOTE or _AMOUNT.search(text):
        return None
    for place in reversed(list(_places().finditer(text))):
        if place["inside"] is None and _PAID_IN.search(text, 0, place.start()):
            continue
        if note := _as_currency_note(text, *place.span("inside" if place["inside"] else 0)):
            return note
    # A name alone, as in "Euro", is more often a row's label.
    is_alone = re.fullmatch(rf"{CURRENCY}|kr\.?|zł|(?i:whole \w+)", text.strip())
    return _as_currency_note(text, 0, len(text)) if is_alone else None


def _as_currency_note(text: str, start: int, end: int) -> CurrencyNote | None:
    words = _exception().split(text[start:end])[0]
    currency = european.currency_in(words)
    if not currency or len(currencies_in(words)) > 1 or any(map(str.isdigit, words)):
        return None
    unknown = [word for word in words_in(european.without_currencies(words)) if word not in _PLAIN_WORDS]
    if len(unknown) > _MOST_UNKNOWN_WORDS or len(words_in(text[:start] + text[end:])) > _MOST_WORDS_BESIDE:
        return None
    is_plain = not unknown and not re.search(r"[%/]", words)
    return CurrencyNote(start, end, currency, is_plain and not _may_have_scale(text[:start], text[end:]))


_GOES_ON = _PLAIN_WORDS | {"by", "for", "at", "as", "to", "fy", "q", "h", "je", "pro", "nach", "par", "por"}
_SCALE_NAMES = first_words(
    WORDS, [f"{word}s" for word in WORDS], languages.SCALES, languages.SCALES_OF_MONEY, languages.FALSE_FRIENDS,
    ["k", "m", "mm", "mn", "bn"],
)  # fmt: skip


def _may_have_scale(before: str, after: str) -> bool:
    """Whether words outside a note could scale it, as in `Sales (m) (EUR)`, `milj. (EUR)` and `(EUR) ezer`."""
    after = _exception().split(after)[0]
    if "000" in before + after or not _SCALE_NAMES.isdisjoint(words_in(f"{before} {after}")):
        return True
    following = words_in(after)[:1]
    return not _GOES_ON.issuperset(following) or re.search(r"(?:\.|\B\([^()]*\))\s*[(\[]?\Z", before) is not None
