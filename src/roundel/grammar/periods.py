"""The years, quarters, months and other marks of a period that a text names.

`read_marks` finds them all, by one table of spellings. `period_in` sums them up as the one period that a file's name
or a question is about.
"""

import re
from collections.abc import Callable
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from roundel.grammar import languages
from roundel.grammar.characters import plain
from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.dates import YEAR
from roundel.grammar.languages import WORD_END, any_of, first_words, meaning, words_in
from roundel.grammar.months import MONTH, MONTH_IN_PROSE, SHORT_MONTHS, month_of
from roundel.grammar.numerals import NUMBER_WORDS


class Mark(Struct, frozen=True):
    """One thing that a text says about a period, and where it says it.

    | Kind | Values |
    |---|---|
    | `year` | `2026` |
    | `half`, `quarter`, `month` | `H1`, `Q2`, `may` |
    | `span` | `3 months` |
    | `to date` | `year to date` |
    | `basis` | `actual`, `budget`, `forecast` |
    """

    kind: str
    value: str
    start: int
    end: int


class Style(Flag):
    """The kinds of text, which differ in the spellings that can be trusted in them."""

    PROSE = auto()  # a sentence, or a table's heading: full of other numbers, but with its words apart
    NAME = auto()  # a file's name, or a question: its words may run together, and its numbers are mostly dates
    ANY = PROSE | NAME


class _Spelling(NamedTuple):
    styles: Style
    pattern: str
    fields: tuple[str, ...]  # what each of its groups holds: a key of _FIELDS


_MM = r"(0[1-9]|1[0-2])"
_YEAR_UNLESS_DECIMALS = rf"(?:(?<!\d[.,])({YEAR})|{YEAR})"  # 12.2001 gives no year
_NO_AMOUNT = r"(?![\d%]|[.,]\d{3}|\.\d)"
_DAY_OVER_12 = r"(?:1[3-9]|[23]\d)"
_TICK = r"['\u2019]"
_QUARTER = r"(?<![a-z])(q[1-4]|[1-4]q(?=fy|[^a-z]|$))"
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_ORDINAL = "|".join(_ORDINALS)
_WEEKS_AS_MONTHS = {"13": "3", "26": "6", "39": "9"}
# "fy" and "cy" also end words, as in "notify 10" and "policy 10".
_FY = r"(?:(?<![a-z])[fc]y ?|(?-i:(?<=[a-z])[FC]Y) ?|fy)"
# A name that ends in "May 26" gives a year, but "on May 26" and "June 30" are days.
_NOT_A_DAY = r"(?<!\bon )(?<!\bat )(?<!as of )(?<!ended )(?<!ending )(?![a-z]+ 3[01]|feb[a-z]* 2[89])"
_TWO_YEARS = "|".join(f"{year:02}-{year + 1:02}" for year in range(12))  # 2011-12 is not December

# At each place in a text, the first that fits is taken.
_SPELLINGS = [
    # 2026-05-31; 2025/26; 31/05/26
    _Spelling(Style.PROSE, rf"(?!\d\d(?:{_TWO_YEARS})(?!-\d\d))({YEAR})-{_MM}(?:-\d\d|(?!\d))", ("year", "month")),
    _Spelling(Style.PROSE, rf"(?:fy ?)?({YEAR}[/\u2013-]\d\d)(?![\d/])", ("two years",)),
    _Spelling(Style.PROSE, r"\d\d?[/.]\d\d?[/.]((?:19|20)?\d\d)(?!\d)", ("year",)),
    # 20260531; 01.05.2026, where dots put the day first; 31-05-2026; 05-31-2026; 2026 05,
    # but not 2026 10-K; 05.2026; 2026.1
    _Spelling(Style.NAME, rf"(?<![\w,.-])(20[1-4]\d){_MM}(?:[0-3]\d)?(?![\w,]|\.\d)", ("year", "month")),
    _Spelling(Style.NAME, r"(?<!\d\.)[0-3]?\d\.(0?[1-9]|1[0-2])\.(20\d\d)(?!\d)", ("month", "year")),
    _Spelling(Style.NAME, rf"{_DAY_OVER_12}[-./]{_MM}[-./](20\d\d)", ("month", "year")),
    _Spelling(Style.NAME, rf"{_MM}[-./]{_DAY_OVER_12}[-./](20\d\d)", ("month", "year")),
    _Spelling(Style.NAME, rf"{_YEAR_UNLESS_DECIMALS}[- ./]{_MM}(?![\dkq:%]|-[kq])", ("year", "month")),
    _Spelling(Style.NAME, rf"(?<![./-]){_MM}[- ./]{_YEAR_UNLESS_DECIMALS}(?!\d|[.,]\d{{3}})", ("month", "year")),
    _Spelling(Style.NAME, rf"{_YEAR_UNLESS_DECIMALS}(?=\.\d\d?(?!\d))", ("year",)),
    # 2026; FY2026; May 31,2026; 20261, which has a footnote; 2 0 2 6, as a PDF may have it
    _Spelling(Style.ANY, rf"(?<!\d[.,])({YEAR}){_NO_AMOUNT}", ("year",)),
    _Spelling(Style.PROSE, rf"(?:fy|cy|f|(?<=\d,))({YEAR}){_NO_AMOUNT}", ("year",)),
    _Spelling(Style.PROSE, rf"(?:fy|cy|f)?(?<!\d\.)({YEAR})(?=[1-9]\b)", ("year",)),
    _Spelling(Style.PROSE, rf"(?<!\d\.)(2 0 \d \d)(?:{_NO_AMOUNT}|(?=[1-9]\b))", ("year",)),
    # fiscal 25/26; F26; '26; FY26
    _Spelling(Style.PROSE, rf"(?:fy|cy|fiscal |f(?=\d)|(?<= )(?={_TICK})) ?{_TICK}?(?:\d\d/)?(\d\d)\b", ("year",)),
    _Spelling(Style.ANY, rf"{_FY}{_TICK}?(\d\d)(?!\d)", ("year",)),
    # May-26; may26; May
    _Spelling(Style.PROSE, rf"({MONTH_IN_PROSE})(?:-| ?{_TICK})(\d\d)\b(?![-,] ?\d)", ("month", "year")),
    _Spelling(Style.NAME, rf"(?<![a-z])({MONTH})(?:-| ?{_TICK})?([1-4]\d)(?![\w-]|,? \d{{4}})", ("month", "year")),
    _Spelling(Style.NAME, rf"(?<![a-z]){_NOT_A_DAY}({MONTH}) ([1-4]\d)$", ("month", "year")),
    _Spelling(Style.ANY, rf"(?<![a-z])({MONTH_IN_PROSE}){WORD_END}", ("month",)),
    _Spelling(Style.NAME, rf"(?<![a-z])(may){WORD_END}", ("month",)),
    # Q2 26; Q2'26; Q2 and 2Q, but not Q25
    _Spelling(Style.PROSE, rf"{_QUARTER} ?(?:fy|{_TICK})?(\d\d)\b(?![.,]\d)", ("quarter", "year")),
    _Spelling(Style.NAME, rf"(q[1-4]){_TICK} ?(\d\d)(?!\d)", ("quarter", "year")),
    _Spelling(Style.ANY, rf"{_QUARTER}(?!\d(?:\d\d)?(?!\d))", ("quarter",)),
    # second quarter; 2nd quarter; second half; H2
    _Spelling(Style.ANY, rf"({_ORDINAL})[ -]?(?:fiscal )?quarter", ("quarter",)),
    _Spelling(Style.PROSE, r"([1-4])(?:st|nd|rd|th)[ -](?:fiscal )?quarter", ("quarter",)),
    _Spelling(Style.PROSE, rf"({_ORDINAL}|[1-4](?:st|nd|rd|th))[ -](?:fiscal )?half", ("half",)),
    _Spelling(Style.PROSE, r"h([12])\b", ("half",)),
    _Spelling(Style.PROSE, r"(three|six|nine|twelve|3|6|9|12|13|26|39)[ -](?:month|week)s?\b", ("span",)),
    _Spelling(Style.PROSE, r"(ytd|year[ -]to[ -]date)\b", ("to date",)),
    _Spelling(Style.PROSE, r"(actual|budget|forecast)(?:s|ed)?\b", ("basis",)),
]
# Where a spelling can begin. In a name that is also within a word, as in AcmeFY26 and Q12026.
_BEGINNINGS = {
    Style.PROSE: rf"(?<![a-z\d{MAIN_SIGNS}])",
    Style.NAME: rf"(?:(?!\d)|(?<![\d{MAIN_SIGNS}])|(?<=q[1-4]))",
}
# How the English spellings begin, which spares trying each of them at every word.
_OPENINGS = rf"[\d'\u2019]|[fhq]\d|[fc]y|{'|'.join(SHORT_MONTHS)}|fi[rs]|sec|th[ir]|fo[ur]|six|nin|twe|y[te]|act|bud"


_EUROPEAN_MONTHS = languages.MONTHS | languages.MONTHS_IN_DATES
_EUROPEAN_WORDS = first_words(
    _EUROPEAN_MONTHS, languages.QUARTER, languages.HALF, languages.FISCAL_YEAR, languages.MONTHS_LONG, ["kv", "kw"]
)
_EUROPEAN_CODE = re.compile(r"[TSK](?:[1-4] |(?<=\b[1-4].))")  # a quick look for T3 2025 and 3T25


def _european_spellings() -> list[_Spelling]:
    roman = rf"{any_of(languages.ROMAN)}(?!\skva)"  # the Nordic "i kvartalet" is "in the quarter"
    ordinal = rf"(?<![\w.,])([1-4]|{any_of(languages.ORDINALS)}|{roman}){any_of(languages.ORDINAL_ENDINGS)}?\s?"
    quarter = rf"{any_of([*languages.QUARTER, 'kv.', 'kw.'])}{WORD_END}"
    day = r"(?:(?<=\d\s)|(?<=\d\.\s)|(?<=\d\sde\s)|(?<=1er\s))"
    in_dates = rf"(?<![^\W\d_])({any_of(languages.MONTHS_IN_DATES)}){WORD_END}"
    code = r"(?<![\w\[])"  # [S1] is a stamp
    return [
        # Geschäftsjahr 2024/2025; GJ 24/25
        _Spelling(
            Style.ANY, rf"{any_of(languages.FISCAL_YEAR)}\s?(?:20)?\d\d[/\u2013-]((?:20)?\d\d)(?![\d/-])", ("year",)
        ),
        # 3. Quartal; troisième trimestre; III kwartał; kvartal 3; 1er semestre
        _Spelling(Style.ANY, ordinal + quarter, ("quarter",)),
        _Spelling(Style.ANY, rf"{quarter}\s?([1-4])(?!\d|[.,]\d)", ("quarter",)),
        _Spelling(Style.PROSE, rf"(?![34]){ordinal}{any_of(languages.HALF)}{WORD_END}", ("half",)),
        # T3 2025; 3T25; S1 2025. With no year they could be any code.
        _Spelling(Style.ANY, rf"{code}(?-i:[TK])([1-4])(?=\s20\d\d\b)", ("quarter",)),
        _Spelling(Style.ANY, rf"{code}([1-4])(?-i:T)\s?((?:20)?[1-3]\d)\b(?![.,]\d)", ("quarter", "year")),
        _Spelling(Style.PROSE, rf"{code}(?-i:S)([12])(?=\s20\d\d\b)", ("half",)),
        _Spelling(Style.PROSE, rf"{code}([12])(?-i:S)\s?((?:20)?[1-3]\d)\b(?![.,]\d)", ("half", "year")),
        # Dezember; 31 mars; mai 2025
        _Spelling(Style.ANY, rf"(?<![^\W\d_])({any_of(languages.MONTHS)}){WORD_END}", ("month",)),
        _Spelling(Style.ANY, rf"(?<!Rio de ){in_dates}(?=[\s-](?:de\s)?{YEAR})", ("month",)),
        _Spelling(Style.ANY, rf"{day}(?:(?<=\.\s)|(?-i:(?=[a-z]))){in_dates}", ("month",)),
        _Spelling(
            Style.PROSE,
            rf"({any_of(languages.MONTH_COUNTS)}|3|6|9|12)\s{any_of(languages.MONTHS_LONG)}{WORD_END}",
            ("span",),
        ),
    ]


def _year(written: str) -> str:
    return ("20" + written.replace(" ", ""))[-4:]


def _last_of_two_years(written: str) -> str:
    """2018/19 is the year that ends in 2019."""
    first = int(written[:4])
    return str(first + 1 if (first + 1) % 100 == int(written[-2:]) else first)


def _month(written: str) -> str:
    number = int(written) if written.isdigit() else month_of(written) or meaning(written, _EUROPEAN_MONTHS)
    return SHORT_MONTHS[number - 1] if number else ""


def _ordinal(written: str) -> str:
    """The digit for `second`, `2nd`, `q2` or `2q`."""
    if number := languages.ORDINALS.get(written) or languages.ROMAN.get(written):
        return str(number)
    return _ORDINALS.get(written) or written.removeprefix("q")[0]


def _span(written: str) -> str:
    in_words = NUMBER_WORDS.get(written) or languages.MONTH_COUNTS.get(written)
    return f"{in_words or _WEEKS_AS_MONTHS.get(written, written)} months"


# For each field, the kind of mark that it gives, and how its text in lower case becomes the mark's value.
_FIELDS: dict[str, tuple[str, Callable[[str], str]]] = {
    "year": ("year", _year),
    "two years": ("year", _last_of_two_years),
    "half": ("half", lambda written: "H" + _ordinal(written)),
    "quarter": ("quarter", lambda written: "Q" + _ordinal(written)),
    "month": ("month", _month),
    "span": ("span", _span),
    "to date": ("to date", lambda _: "year to date"),
    "basis": ("basis", str),
}


@cache
def _scanner(style: Style, european: bool) -> tuple[re.Pattern[str], list[str]]:
    """One pattern for all of a style's spellings, and the field that each of its groups holds."""
    known = [*_european_spellings(), *_SPELLINGS] if european else _SPELLINGS
    spellings = [spelling for spelling in known if style in spelling.styles]
    choices = "|".join(spelling.pattern for spelling in spellings)
    opening = r"[\w'\u2019]" if european else _OPENINGS
    pattern = re.compile(rf"{_BEGINNINGS[style]}(?={opening})(?:{choices})", re.IGNORECASE)
    return pattern, [field for spelling in spellings for field in spelling.fields]


def read_marks(text: str, style: Style = Style.PROSE) -> list[Mark]:
    """Every mark in a text, in order. `Q2 FY26` gives the quarter `Q2` and the year `2026`."""
    pattern, fields = _scanner(style, _may_be_european(text))
    marks = []
    for match in pattern.finditer(text):
        for field, group in zip(fields, match.groups(), strict=True):
            if group and _is_spelled_rightly(written := plain(group).lower()):
                kind, value_of = _FIELDS[field]
                marks.append(Mark(kind, value_of(written), *match.span()))
    return marks


def _may_be_european(text: str) -> bool:
    """The longer pattern is slower, and most texts have no need of it."""
    return not _EUROPEAN_WORDS.isdisjoint(words_in(text)) or _EUROPEAN_CODE.search(text) is not None


def _is_spelled_rightly(word: str) -> bool:
    """Ignoring case lets a few odd letters pass for others, as the long s does."""
    tables = (_EUROPEAN_MONTHS, languages.ORDINALS, languages.MONTH_COUNTS)
    return word.isascii() or any(meaning(word, table) for table in tables)


class Period(Struct, frozen=True, omit_defaults=True):
    """A year, a quarter or a month. 0 means that the text does not say."""

    year: int = 0
    quarter: int = 0
    month: int = 0

    def end(self) -> tuple[int, int]:
        """The year and the month that it ends in, taking quarters to be the calendar's."""
        return self.year, self.month or self.quarter * 3 or 12

    def __str__(self) -> str:
        part = ""
        if self.month:
            part = SHORT_MONTHS[self.month - 1].title()
        elif self.quarter:
            part = f"Q{self.quarter}"
        return f"{part} {self.year or ''}".strip()


_YEAR_FOLLOWS = re.compile(rf"\.?[ /_-]?(?:de )?(?:\d\d?(?:st|nd|rd|th)?,?[ _])?{YEAR}", re.IGNORECASE)
_YEAR_PRECEDES = re.compile(r"(?<=\d{4}[ /_-])")
_IS_MEANT = re.compile(r"(?:(?i:\b(?:in|for|of|during|since) )|\w (?=[A-Z]))[A-Za-z]+\Z")


def years_in(text: str) -> set[int]:
    """The years that a file's name or a question names."""
    return {int(mark.value) for mark in _marks_in_name(text) if mark.kind == "year"}


def period_in(text: str) -> Period:
    """The period that a file's name or a question is about.

    Of several years that is the latest, since the report for that year also shows the years before it.
    """
    marks = _marks_in_name(text)
    years = [int(mark.value) for mark in marks if mark.kind == "year"]
    quarters = [int(mark.value.removeprefix("Q")) for mark in marks if mark.kind == "quarter"]
    month = _month_meant(text, [mark for mark in marks if mark.kind == "month"])
    return Period(max(years, default=0), max(quarters, default=0), month)


def _marks_in_name(text: str) -> list[Mark]:
    return read_marks(text.replace("_", " "), Style.NAME)


def _month_meant(text: str, months: list[Mark]) -> int:
    """The last month in digits, or else the last with a year, or else the latest that stands alone."""
    in_digits = [mark for mark in months if text[mark.start].isdigit()]
    if dated := in_digits or [mark for mark in months if _has_year(text, mark)]:
        return month_of(dated[-1].value)
    return max((month_of(mark.value) for mark in months if _stands_alone(text, mark)), default=0)


def _has_year(text: str, month: Mark) -> bool:
    """As in `May-26`, `May 31, 2026` and `2026 May`."""
    is_joined = text[month.end - 1].isdigit()
    return is_joined or bool(_YEAR_FOLLOWS.match(text, month.end) or _YEAR_PRECEDES.match(text, month.start))


def _stands_alone(text: str, month: Mark) -> bool:
    """With no year, a word is a month only after a preposition or with a capital: `in may`, but not `May we ask`."""
    is_whole_word = not re.match(r"\w", text[month.end : month.end + 1])
    return is_whole_word and _IS_MEANT.search(text, max(0, month.start - len("during ")), month.end) is not None
