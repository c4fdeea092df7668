"""A number's digits, with their thousands marks and their decimal mark, and numbers that are spelled out."""

import re
from decimal import Decimal

MARKS = (".", ",")  # the decimal marks
_THOUSANDS = {".": ",", ",": "."}  # the thousands mark that goes with each, beside spaces and apostrophes


def _numeral(mark: str, ungrouped: str) -> re.Pattern[str]:
    group = _THOUSANDS[mark]
    in_threes = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"  # 12,34,567
    return re.compile(rf"(?:{ungrouped}|{in_threes}|{in_lakhs})(?:[{mark}]\d+)?|[{mark}]\d+")


_UNPADDED = {mark: _numeral(mark, r"0|[1-9]\d*") for mark in MARKS}
_PADDED = {mark: _numeral(mark, r"\d+") for mark in MARKS}
_USUAL = {
    mark: re.compile(rf"[-+]?(?:\d{{1,15}}|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d\d?)?").fullmatch
    for mark, group in _THOUSANDS.items()
}


def fits(digits: str, mark: str, *, padded: bool = False) -> bool:
    """Whether digits are rightly grouped for this decimal mark. `1,234` fits both marks, and `1,23` only the comma.

    Args:
        padded: Allow leading zeros, which otherwise make an identifier of `007`.
    """
    return (_PADDED if padded else _UNPADDED)[mark].fullmatch(digits) is not None


def ungrouped(digits: str, mark: str) -> str:
    """Digits as `Decimal` and `float` take them: `1.234,50` with the mark `,` gives `1234.50`."""
    return digits.replace(_THOUSANDS[mark], "").replace(" ", "").replace("'", "").replace(",", ".")


def usual_amount(text: str, mark: str) -> Decimal | None:
    """A short cut for a text such as `-1,234.50`, with at most a sign and two decimals. Any other gives None."""
    return Decimal(text.replace(_THOUSANDS[mark], "").replace(",", ".")) if _USUAL[mark](text) else None


_ONLY_COMMA = re.compile(r"\d\.\d{3},\d|(?<![\d,.])\d{1,3},\d\d?(?![\d]|[,.]\d)|\d\.\d{3}\.\d{3}(?![\d.])")
_ONLY_POINT = re.compile(r"\d,\d{3}[.,]\d|(?<![\d,.])\d{1,3}\.\d\d?(?![\d]|[,.]\d)")


def uses_decimal_comma(text: str) -> bool:
    """Whether, of the numbers in a text that fit only one decimal mark, most fit the comma."""
    commas = len(_ONLY_COMMA.findall(text))
    return commas > 0 and commas > len(_ONLY_POINT.findall(text))


_UNDER_TWENTY = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_UNDER_TWENTY.split(), 1)}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
# A pattern for a number in words, up to its last scale word: "two and a half" in "two and a half million".
SPELLED = (
    rf"(?i:(?:half\ a|a(?=\ (?:hundred|thousand|[mb]illion))|{_WORD})"
    rf"(?>[ -](?:and\ a\ half|point|(?:hundred|thousand|million)(?:,|\ and)?(?=\ (?:{_WORD})\b)|hundred|{_WORD})\b)"
    r"{0,20})"
)


def spelled(words: str, following: str = "thousand") -> str:
    """The digits for words that match `SPELLED`: `two and a half` gives `2.5`.

    They count in the word that follows them, so `two million five hundred` gives `2500` before "thousand", and
    `2000500` before "dollars".
    """
    words = words.lower()
    if words == "half a":
        return "0.5"
    whole, _, decimals = words.replace(" and a half", " point five").partition(" point ")
    fraction = "".join(str(NUMBER_WORDS.get(word, 0)) for word in decimals.split())
    return f"{_whole_number(whole, following.lower())}.{fraction}".removesuffix(".")


def _whole_number(words: str, following: str) -> int:
    in_thousands = following == "thousand" and "thousand" not in words
    sizes = {"thousand": 1000, "million": 1000 if in_thousands else 1_000_000}
    total = group = 0
    for word in re.findall("[a-z]+", words):
        if word in sizes:
            total += group * sizes[word]
            group = 0
        elif word == "hundred":
            group *= 100
        elif word == "a":
            group += 1
        else:
            group += NUMBER_WORDS.get(word, 0)
    return total + group
