"""Digits in running text that refer to something and count nothing: dates, pages, notes and list numbers."""

import re

from roundel.grammar.currencies import MAIN_SIGNS, SIGNS
from roundel.grammar.dates import YEAR
from roundel.grammar.months import MONTH_IN_PROSE
from roundel.grammar.scales import SCALE_WORD

MASK = "\0"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_UNIT = rf"%|per\ ?cent|{SCALE_WORD}"
_NO_AMOUNT = rf"(?![.,]?\d|\s?(?:{_UNIT}|[km]\b|bn\b))"  # "in May 5 million" has no date
_REFERENCE = rf"\d+[a-z]?(?:\.\d+)*(?!,\d{{3}}|\d|\.\d|\s?(?:{_UNIT}))(?<!\d[km])\b"
_NUMBERED_THING = r"""note|page|pp?\.|row|line|column|item|section|slide|sheet|table|figure(?=\ \d\d?\b)|exhibit
    |schedule|appendix|part|chapter|paragraph|clause|article|rule|form|level|tier|phase|step|stage|topic|asc|asu|ifrs
    |ias|aasb|frs|sfas|iso|version|period|week|quarter|top|no\.|ref\.?|reference|id|code|footnote|invoice|journal|cheque
    |account"""
_COUNTED_THINGS = """years?|months?|quarters?|periods|segments|regions|largest|biggest|main|reports|documents|files
    |sources|rows|items"""
_REFERENCES = re.compile(
    rf"""(?<![\w{SIGNS}])(?:
      https?://\S+
    | (?<![.,])(?:
        \d{{4}}-\d\d-\d\d(?:T[\d:.]+)? | \d{{1,4}}/\d\d?/\d{{2,4}} | \d\d?[.-]\d\d?[.-]{YEAR}
      | {YEAR}[/\u2013-]\d\d?{_NO_AMOUNT} | \d\d?/{YEAR}  # 2025/26; 05/2026
      | \d\d?:\d\d(?::\d\d)?(?!\d)
      | {_DAY}(?:\s?(?:[\u2013-]|to|and)\s?{_DAY})?(?:\ of)?[ -]{MONTH_IN_PROSE}\b(?:-\d\d\b)?  # 1 to 5 May
      | \d+-(?:year|month|week)\b | \d\d?\ (?:months?|weeks?)\ (?:end|to\b|period)
      | [12]\ \d\ \d\ \d\b )  # a year whose digits a PDF has spaced out
    | {MONTH_IN_PROSE}\.?[ -]{_DAY}(?:[\u2013-]{_DAY})?(?:,\d{{4}}\b|\b{_NO_AMOUNT})
    | (?:fy|fiscal|cy|q[1-4]|h[12])\ ?['\u2019]?\d\d(?:/\d\d)?\b{_NO_AMOUNT}
    | (?:notes|pages|pp\.|rows|lines|items|sections|slides|levels)\ \d\d?\d?(?:(?:,\ |\ and\ |\ to\ |[\u2013-])\d+)+
      \b{_NO_AMOUNT}
    | (?:{_NUMBERED_THING})\ (?:no\.\ ?|number\ )?\#?{_REFERENCE}(?:-\d+)?
    | (?:the|all|these|those|last|past|next|first)\ \d\d?(?=\ (?:{_COUNTED_THINGS})\b)  # the last 3 years
    | \#\d+ | (?<=\ )['\u2019]\d\d\b )
    | (?m:^[ \t>*#]*\(?\d{{1,3}}[.)](?=\**[ \t]+[^\s\d$(]|\ [{MAIN_SIGNS}]))  # an item of a list
    | \[\^?\d{{1,3}}\]  # a footnote
    """,
    re.IGNORECASE | re.VERBOSE,
)


def mask_references(text: str) -> str:
    """The text with `MASK` in place of each character of a reference, so that positions stay as they are."""
    return _REFERENCES.sub(lambda match: MASK * len(match[0]), text)
