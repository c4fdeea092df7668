"""What the main European languages put around a number's digits: "moins 4,8 milliards d'euros" and "TEUR 450".

Most text is English, so each reading begins with a look at the neighbouring words, and its pattern is compiled only
when one of them is listed in `languages`.
"""

import re
from functools import cache

from msgspec import Struct

from roundel.grammar import languages
from roundel.grammar.currencies import CODE, CURRENCY_IN_PROSE, CURRENCY_NAME, MAIN_SIGNS, SIGNS, currency_of
from roundel.grammar.languages import WORD_END, any_of, first_words, is_written_in, meaning
from roundel.grammar.scales import SCALE_ABBREVIATION, SCALE_WORD, scale_of

_SCALES = languages.SCALES | languages.SCALES_OF_MONEY
_DASH = r"[\u2212\u2013-]"
_REACH = 24  # characters before the digits: enough for "moins Mio. EUR -"
_SENTENCE = 60  # characters on each side of a false friend that show its language
_JOINED_CODES = ("EUR", "USD", "GBP", "CHF", "SEK", "NOK", "DKK", "PLN", "kr", "euro")
JOINED_WORDS = frozenset((prefix + code).lower() for prefix in languages.PREFIXES for code in _JOINED_CODES)


@cache
def currency() -> str:
    """A pattern for a currency's sign, code or name, in English or another language."""
    names = any_of(languages.CURRENCIES, point=r"(?:\.(?=\ [\d(a-zæøå])|)")  # or else the point ends a sentence
    return rf"(?:(?:{names}|{CURRENCY_NAME}|{CODE}){WORD_END}|{CURRENCY_IN_PROSE}(?<![a-zA-Z.]))"


def joined() -> str:
    """A pattern for a scale and a currency in one word, such as `TEUR`, `Md€` and `mkr`."""
    prefix = "|".join(languages.PREFIXES)
    # Before a dollar or a pound, T may be English for a trillion.
    return rf"""(?:(?![tT][$£])(?:{prefix})(?:[{MAIN_SIGNS}]|(?:{"|".join(_JOINED_CODES)}){WORD_END})
        | (?:T\s|T-|t\.\s?)(?:€|(?:EUR|Euro|kr){WORD_END}))"""


def read_joined(written: str) -> tuple[int, str]:
    """The scale and the currency of a text that matches `joined`."""
    prefix = max((prefix for prefix in languages.PREFIXES if written.startswith(prefix)), key=len)
    return languages.PREFIXES[prefix], read_currency(written[len(prefix) :].lstrip(".-").strip())


def read_currency(written: str) -> str:
    """The code for a text that matches `currency`."""
    return meaning(written, languages.CURRENCIES) or currency_of(written)


def currency_in(text: str) -> str:
    """The code of the first currency that a text names, in any of the languages, or ""."""
    found = re.search(rf"(?:(?<![^\W\d_])|(?=[{SIGNS}])){currency()}", text)
    return read_currency(found[0]) if found else ""


def without_currencies(text: str) -> str:
    """The text with a space in place of each currency."""
    return re.sub(rf"(?:(?<![^\W\d_])|(?=[{SIGNS}])){currency()}", " ", text)


def read_scale(written: str) -> int | None:
    """The scale of a word in any of the languages, or else in English."""
    return meaning(written, _SCALES) or scale_of(written.removesuffix("."))


class Phrase(Struct):
    """Digits with the European words around them. Brackets and English words may stand around that in turn."""

    start: int
    end: int
    scale: int | None = None
    percent: bool = False
    currency: str = ""
    minus: bool = False
    brackets: bool = False
    is_foreign: bool = False  # English does not use its scale, so the point of 1.200 marks thousands


_NEXT_WORDS = re.compile(rf"\s?(?:([^\W\d_]+)(?:([{MAIN_SIGNS}])|\.?[\s-]?([^\W\d_]+|€))?|%-|€)|,[\u2013-]")
_FOLLOWING = JOINED_WORDS | first_words(_SCALES, languages.FALSE_FRIENDS, languages.CURRENCIES, languages.RATES)
_SHARED_WITH_ENGLISH = frozenset(["million", "millions", "billion", "mn", "m", "k", "t", "bn"])
_AFTER_SHARED = first_words(languages.OF, languages.CURRENCIES) - {"dollars", "us"} | {"€", "eur", "euro"}
_OPENING = re.compile(rf"\((?P<sign>{_DASH})?\Z")
_ENDS_IN_DIGIT = re.compile(r"\d \Z")
_PRECEDING = JOINED_WORDS | first_words(_SCALES, languages.MINUS) | {"kr", "sfr", "euro"}


def read_phrase(text: str, start: int, end: int, comma: bool, floor: int) -> Phrase | None:
    """The phrase around the digits at this place, or None if English would read them the same.

    Args:
        comma: The text has decimal commas, so a currency after a number is that number's.
        floor: Where the phrase before this one ended.
    """
    if end - start == len(text):  # as most cells are
        return None
    opening = _OPENING.search(text, max(0, start - 2), start) if text.startswith(")", end) else None
    if opening:
        start = opening.start()
        end += 1
    before = text[max(floor, start - _REACH) : start]
    has_head = comma or "./." in before or "€" in before or not _PRECEDING.isdisjoint(languages.words_in(before))
    has_tail = _may_have_tail(text, end, comma)
    if not has_head and not has_tail:
        return None
    phrase = Phrase(start, end)
    if has_head:
        _read_head(phrase, text, floor)
    if has_tail:
        _read_tail(phrase, text, start, floor, comma)
    if (phrase.start, phrase.end) == (start, end):
        return None
    if opening:
        # After another number it is last year's, as in "120 (110) MSEK", and no negative.
        phrase.brackets = _ENDS_IN_DIGIT.search(text, max(0, start - 2), start) is not None
        phrase.minus = phrase.minus or bool(opening["sign"]) or not phrase.brackets
    return phrase


def _may_have_tail(text: str, end: int, comma: bool) -> bool:
    following = _NEXT_WORDS.match(text, end)
    if not following:
        return False
    word, sign, second = following.groups("")
    word = word.lower()
    if comma or sign or not word:
        return True
    if word in _SHARED_WITH_ENGLISH:
        is_one = text[max(0, end - 2) : end].strip() == "1"  # "1 Billion" may be German
        return second.lower() in _AFTER_SHARED or (is_one and word == "billion")
    return word in _FOLLOWING


@cache
def _head() -> re.Pattern[str]:
    not_minus = "".join(rf"(?<!\b(?i:{word})\s)" for word in languages.NOT_MINUS)
    before_amount = "|".join(rf"(?<=\b{word}\s)" for word in languages.BEFORE_AMOUNT)
    return re.compile(
        rf"""(?<![\w.])
        (?P<minus>{not_minus}{any_of(languages.MINUS)}\s?(?<![^\W\d_]) | (?:{before_amount}){_DASH}\s)?
        (?: (?: (?P<joined>{joined()})
              | (?P<scale>{any_of(languages.SCALES)})\s?(?P<scaled>{currency()})
              | (?P<currency>[Kk]r\.?|[Ss][Ff]r\.?|(?(minus){currency()}|(?!))) )
            \s?(?P<sign>{_DASH}\s?)? )?
        \Z""",
        re.VERBOSE,
    )


def _read_head(phrase: Phrase, text: str, floor: int) -> None:
    head = _head().search(text, max(floor, phrase.start - _REACH), phrase.start)
    if not head:
        return
    phrase.start = head.start()
    phrase.minus = bool(head["minus"] or head["sign"])
    if head["joined"]:
        phrase.scale, phrase.currency = read_joined(head["joined"])
    elif head["scale"]:
        phrase.scale = read_scale(head["scale"])
        phrase.currency = read_currency(head["scaled"])
    elif head["currency"]:
        phrase.currency = read_currency(head["currency"])
    phrase.is_foreign = phrase.scale is not None


@cache
def _tail() -> re.Pattern[str]:
    money = rf"\s?(?:{any_of(languages.OF)}\s?)?{currency()}"
    point = rf"(?:\.(?={money}))?"  # with no currency after it, the point may end a sentence
    of_money = rf"{any_of(languages.SCALES_OF_MONEY, point)}(?={money}(?!\d))"
    return re.compile(
        rf"""(?P<no_cents>,[\u2013-]{{1,2}}(?={money}))?\s?(?:
          (?P<rate>{any_of(languages.RATES, point="")}){WORD_END}
        | (?P<joined>{joined()})
        | (?: (?P<word>
                (?P<scale>{any_of(languages.SCALES, point)} | {of_money})
              | (?P<friend>{any_of(languages.FALSE_FRIENDS)})(?!\.{money}|-)
              | {SCALE_WORD}s? | {SCALE_ABBREVIATION} | [kKmM] )
              (?:(?<=\.)|{WORD_END}|(?={CODE})) (?P<of>\s?{any_of(languages.OF)}(?={money}))? )?
          (?:\s?(?P<currency>{currency()}))? )""",
        re.VERBOSE,
    )


_LEADS_A_NUMBER = re.compile(rf"\s?{_DASH}?\(?\d")
_ENDS_IN_CURRENCY = re.compile(rf"(?:{CODE}|[{MAIN_SIGNS}])\s?{_DASH}?\Z")
_HEADING_YEAR = re.compile(r"20[1-3]\d")


def _read_tail(phrase: Phrase, text: str, start: int, floor: int, comma: bool) -> None:
    """`start` is where the digits begin."""
    tail = _tail().match(text, phrase.end)
    assert tail  # every part is optional
    digits = text[start : phrase.end]
    has_currency = bool(phrase.currency or _ENDS_IN_CURRENCY.search(text, max(floor, start - 6), start))
    is_year = _HEADING_YEAR.fullmatch(digits) is not None  # as in "2025 TEUR"
    if tail["rate"]:
        phrase.end = tail.end()
        phrase.scale = meaning(tail["rate"], languages.RATES)
        phrase.percent = True
    elif tail["joined"] and not is_year and not has_currency:
        phrase.end = tail.end()
        phrase.scale, phrase.currency = read_joined(tail["joined"])
        phrase.is_foreign = True
    elif not (is_year and tail["word"]):
        # As in "kr 450 kr 500" and "in 2025 EUR 450".
        is_next_numbers = (has_currency or is_year) and _LEADS_A_NUMBER.match(text, tail.end())
        _read_words(phrase, tail, _own_scale(tail, digits), "" if is_next_numbers else tail["currency"], comma)


def _read_words(phrase: Phrase, tail: re.Match[str], scale: int | None, money: str | None, comma: bool) -> None:
    """Takes a scale, a currency or both into the phrase, if one of them is not English."""
    in_english = scale_of(tail["word"]) if tail["word"] else None
    if tail["word"] and not scale and not in_english:  # a false friend, as in "$5 mil"
        return
    is_foreign_money = bool(money and (tail["no_cents"] or tail["of"] or meaning(money, languages.CURRENCIES)))
    if not scale and not is_foreign_money and not (money and comma):
        return
    phrase.end = tail.end("currency" if money else "word")
    phrase.scale = scale or in_english or phrase.scale
    if money and not phrase.currency:
        phrase.currency = read_currency(money)
    if is_foreign_money or (scale and not in_english):  # English has mio and mln too, but with no point
        phrase.is_foreign = True


def _own_scale(tail: re.Match[str], digits: str) -> int | None:
    """The scale of a European word. A false friend has one only where the text shows its language."""
    if tail["scale"]:
        return read_scale(tail["scale"])
    friend = meaning(tail["friend"] or "", languages.FALSE_FRIENDS)
    if not friend:
        return None
    scale, spoken_in = friend
    word = tail["friend"].lower()
    if word == "billion" and not re.fullmatch(r"1(?:,\d\d?)?", digits):  # any more would take the plural
        return None
    start = tail.start() - len(digits)
    if "pt" in spoken_in and tail.string.endswith(("R$", "R$ "), 0, start):
        return scale
    if word == "mil" and tail["currency"] in ("€", "euros"):
        return scale
    around = tail.string[max(0, start - _SENTENCE) : tail.end() + _SENTENCE]
    return scale if is_written_in(around, spoken_in) else None


def joins_a_range(text: str, low: int, gap: str) -> bool:
    """Whether the words between two numbers make a range, as in `5 bis 7`. `low` is where the first begins."""
    word = gap.strip()
    if word in languages.TO:
        return True
    return word in languages.BETWEEN and languages.BETWEEN[word] in text[max(0, low - 10) : low].lower()
