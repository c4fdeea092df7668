"""A number as a spreadsheet shows it, given the cell's format code."""

import re
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from msgspec import Struct

from roundel.documents.readers.sheets.cells import Cell
from roundel.grammar.dates import from_serial
from roundel.grammar.months import MONTHS, WEEKDAYS

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
# Excel shows these in the order of the reader's own country, which a file does not record.
_LOCAL = {"mm-dd-yy": "d mmm yyyy", "m/d/yy": "d mmm yyyy", "m/d/yy h:mm": "d mmm yyyy h:mm"}
_DIGITS = ("0", "#", "?")
_WIDE = Context(prec=800, rounding=ROUND_HALF_UP)
_LAST_SERIAL = 2_957_000  # late in the year 9995, whichever year the count begins in
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_HALF_DAY = ("am/pm", "a/p")
Tokens = tuple[str, ...]  # one of the sections that semicolons divide a code into


class _Condition(Struct, frozen=True):
    """The numbers that a section is for, as in `[>=1000]`."""

    operator: str
    bound: Decimal

    def holds(self, value: Decimal) -> bool:
        if value == self.bound:
            return "=" in self.operator
        return ("<" if value < self.bound else ">") in self.operator


class _Shape(Struct, frozen=True):
    """A section for numbers, in its parts."""

    before: str
    digits: Tokens  # from the first place for a digit to the last
    after: str
    power: int  # of ten, to scale by: 2 for a percent sign, and -3 for each comma at the end


class _Places(Struct, frozen=True):
    """A shape's digits as text, such as `#,##0.00`."""

    code: str
    whole: str
    fraction: str
    step: Decimal  # what it rounds to


def cell_of(value: object, code: str, from_1904: bool) -> Cell:
    """The cell for a workbook's value and format code. `from_1904` says where the workbook counts days from."""
    if isinstance(value, bool):
        return Cell(str(value).upper())
    if isinstance(value, int | float):
        return Cell(*shown(value, _LOCAL.get(code, code), from_1904))
    if hasattr(value, "isoformat"):
        text = value.isoformat().removesuffix("T00:00:00")
        return Cell(text, text)
    return Cell(str(value).replace("_x000D_", "").strip())


@lru_cache(4096, typed=True)  # a column of dates repeats itself
def shown(number: float, code: str, from_1904: bool = False) -> tuple[str, str]:
    """The text that a cell shows, and its exact value: decimal text or an ISO date."""
    value = Decimal(number if isinstance(number, int) else f"{number:.15g}")  # a spreadsheet keeps 15 digits
    exact = f"{value:f}"
    if code in ("General", "@", "") or not value.is_finite():
        return exact, exact
    tokens, needs_minus = _section(_sections(code), value)
    if _is_date(tokens):
        return _date(number, tokens, from_1904) if 0 <= number < _LAST_SERIAL else (exact, exact)
    text = " ".join(_number(abs(value), tokens).split())
    shape = _shape(tokens)
    if shape.power < 0 and not re.search("[%a-zA-Z]", shape.after):  # in thousands, as the sheet's heading then says
        exact = f"{value.scaleb(shape.power):f}"
    # A format can show a sign by colour alone, or hide a number. Neither survives as text.
    if value < 0 and re.search("[1-9]", text) and (needs_minus or _same_but_colour(code)):
        text = "-" + text
    if value and not text:
        text = exact
    return text, exact


@lru_cache(1024)
def _sections(code: str) -> tuple[Tokens, ...]:
    """A code's sections for positive numbers, negative numbers and zero, as far as it has them."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(tuple(tokens) for tokens in sections[:3] if "@" not in tokens) or (("General",),)


@lru_cache(1024)
def _same_but_colour(code: str) -> bool:
    """Whether a negative number has the text of a positive one, as with `0.00;[Red]0.00`."""
    return len({_number(Decimal(1), tokens).strip() for tokens in _sections(code)[:2]}) == 1


def _section(sections: tuple[Tokens, ...], value: Decimal) -> tuple[Tokens, bool]:
    """The part of the code that applies, and whether a minus sign has to be added to it."""
    conditions = _conditions(sections)
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if condition is None or condition.holds(value):
                return tokens, not {"-", "(", "\\-", "\\("} & set(tokens)
        return ("General",), True
    if value < 0 and len(sections) > 1:
        return sections[1], False
    if not value and len(sections) > 2:
        return sections[2], True
    return sections[0], True


@lru_cache(1024)
def _conditions(sections: tuple[Tokens, ...]) -> list[_Condition | None]:
    return list(map(_condition, sections))


def _condition(tokens: Tokens) -> _Condition | None:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return _Condition(found[1], Decimal(found[2])) if found else None


@lru_cache(1024)
def _is_date(tokens: Tokens) -> bool:
    return any(token[0] in "ymdhsYMDHS" for token in tokens) and not {"#", "?"} & set(tokens) and "0" not in tokens[:1]


def _literal(token: str) -> str:
    """The text that a token shows as it is: `£` for `[$£-809]`, and nothing for a colour or for padding."""
    if token[0] == "[":
        return token[2:-1].split("-")[0] if token.startswith("[$") else ""
    if token[0] in "_*":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


@lru_cache(1024)
def _shape(tokens: Tokens) -> _Shape:
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        return _Shape(_literals(tokens), (), "", 0)
    first = places[0]
    if first and tokens[first - 1] == ".":
        first -= 1
    last = end = places[-1] + 1
    while tokens[end : end + 1] == (",",):
        end += 1
    digits = tokens[first:last]
    commas = end - last + sum(map(len, re.findall(r",+(?=\.)", "".join(digits))))
    return _Shape(_literals(tokens[:first]), digits, _literals(tokens[end:]), 2 * tokens.count("%") - 3 * commas)


def _literals(tokens: Tokens) -> str:
    return "".join(map(_literal, tokens))


@lru_cache(1024)
def _places(digits: Tokens) -> _Places:
    code = "".join(digits).lower()
    whole, _, fraction = code.partition(".")
    return _Places(code, whole, fraction, Decimal(1).scaleb(-sum(map(fraction.count, _DIGITS))))


def _number(value: Decimal, tokens: Tokens) -> str:
    shape = _shape(tokens)
    if not shape.digits:
        return shape.before
    return shape.before + _digits(value.scaleb(shape.power), shape.digits) + shape.after


def _digits(value: Decimal, pattern: Tokens) -> str:
    """A number rounded, padded and grouped as a pattern says."""
    places = _places(pattern)
    if "general" in places.code or "/" in places.code:  # a fraction is clearer as a decimal
        return f"{value:f}"
    if "e+" in places.code or "e-" in places.code:
        decimals = places.fraction.partition("e")[0].count("0")
        return f"{float(value):.{decimals}E}"
    left, _, right = f"{value.quantize(places.step, context=_WIDE):f}".partition(".")
    left = left.lstrip("0").zfill(places.whole.count("0"))
    right = right.rstrip("0").ljust(places.fraction.count("0"), "0")
    if places.whole.strip("0#?,"):
        left = _masked(left, pattern[: pattern.index(".")] if "." in pattern else pattern)
    elif "," in places.whole.rstrip(",") and left:
        left = f"{int(left):,}"
    return f"{left}.{right}" if right else left


def _masked(digits: str, pattern: Tokens) -> str:
    """Digits among other marks, as in the sort code `00-00-00`."""
    text = ""
    for token in reversed(pattern):
        if token in _DIGITS:
            text = digits[-1:] + text
            digits = digits[:-1]
        elif token != "," and digits:
            text = _literal(token) + text
    return digits + text


def _date(serial: float, tokens: Tokens, from_1904: bool) -> tuple[str, str]:
    """The text and the exact value of a date, or of a time or a duration, whose value stays in days."""
    moment = from_serial(serial, from_1904)
    codes = [token.lower() for token in tokens]
    minutes = _minutes(tokens)
    has_halves = any(code in _HALF_DAY for code in codes)
    text = ""
    for at, code in enumerate(codes):
        if code in _HALF_DAY:
            text += "AM" if moment.hour < 12 else "PM"
        elif re.fullmatch(r"\[(h+|m+|s+)\]", code):  # elapsed, so it can pass 24 or 60
            text += str(round(serial * _SECONDS["d"]) // _SECONDS[code[1]])
        elif code[0] in "ymdhs":
            text += _date_field(code, moment, is_minute=at in minutes, has_halves=has_halves)
        else:
            text += _literal(tokens[at])
    if any(kind in "ymd" and at not in minutes for at, kind in _date_fields(tokens)):
        return text.strip(), moment.isoformat().removesuffix("T00:00:00")
    return text.strip(), f"{Decimal(f'{serial:.15g}'):f}"


@lru_cache(1024)
def _date_fields(tokens: Tokens) -> list[tuple[int, str]]:
    """The position and the letter of each token that is a part of a date or a time."""
    codes = enumerate(token.lower() for token in tokens)
    return [(at, code.lstrip("[")[0]) for at, code in codes if re.fullmatch(r"\[?[ymdhs]+\]?", code)]


@lru_cache(1024)
def _minutes(tokens: Tokens) -> set[int]:
    """The positions at which `m` is not the month: after hours, or before seconds."""
    fields = _date_fields(tokens)
    letters = "".join(kind for _, kind in fields)
    return {fields[found.start()][0] for found in re.finditer("(?<=h)m|m(?=s)", letters)}


def _date_field(code: str, moment: datetime, *, is_minute: bool, has_halves: bool) -> str:
    """One part of a moment: `mmm` gives `May`, and `mm` gives `05`."""
    kind = code[0]
    if kind == "y":
        return str(moment.year) if len(code) > 2 else str(moment.year)[-2:]
    if kind in "md" and len(code) > 2:
        name = MONTHS[moment.month - 1] if kind == "m" else WEEKDAYS[moment.weekday()]
        return name if len(code) == 4 else name[:3]
    numbers = {
        "m": moment.minute if is_minute else moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if has_halves else moment.hour,
        "s": moment.second,
    }
    return str(numbers[kind]).zfill(min(len(code), 2))
