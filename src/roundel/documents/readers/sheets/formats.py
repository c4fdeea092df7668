"""A number as a spreadsheet shows it, given the cell's format code."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from roundel.documents.periods import MONTHS
from roundel.documents.readers.sheets.cells import Cell

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[-+]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
# Excel shows these in the order of the reader's own country, which a file does not record.
_LOCAL = {"mm-dd-yy": "d mmm yyyy", "m/d/yy": "d mmm yyyy", "m/d/yy h:mm": "d mmm yyyy h:mm"}
_DIGITS = ("0", "#", "?")
_WIDE = Context(prec=800, rounding=ROUND_HALF_UP)
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
Tokens = tuple[str, ...]


def cell_of(value: object, code: str, from_1904: bool) -> Cell:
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
    tokens, signed = _section(_sections(code), value)
    if _is_date(tokens):
        return _date(number, tokens, from_1904) if 0 <= number < 2_957_000 else (exact, exact)
    text = " ".join(_number(abs(value), tokens).split())
    _, _, after, power = _shape(tokens)
    if power < 0 and not re.search("[%a-zA-Z]", after):  # shown in thousands, as the sheet's heading then says
        exact = f"{value.scaleb(power):f}"
    if signed and value < 0 and re.search("[1-9]", text):
        text = "-" + text
    # A format can hide a number, or show its sign by colour alone. Neither survives as text.
    if value < 0 and re.search("[1-9]", text) and not signed and _same_but_colour(code):
        text = "-" + text
    return text or (exact if value else ""), exact


@lru_cache(1024)
def _sections(code: str) -> tuple[Tokens, ...]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return tuple(tuple(tokens) for tokens in sections[:3] if "@" not in tokens) or (("General",),)


@lru_cache(1024)
def _same_but_colour(code: str) -> bool:
    return len({_number(Decimal(1), tokens).strip() for tokens in _sections(code)[:2]}) == 1


def _section(sections: tuple[Tokens, ...], value: Decimal) -> tuple[Tokens, bool]:
    """The part of the code that applies, and whether a minus sign has to be added to it."""
    if any(conditions := _conditions(sections)):
        for tokens, condition in zip(sections, conditions, strict=True):
            if (
                condition is None
                or ("<" if value < condition[1] else ">" if value > condition[1] else "=") in condition[0]
            ):
                return tokens, not {"-", "(", "\\-", "\\("} & set(tokens)
        return ("General",), True
    if value < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2] if not value and len(sections) > 2 else sections[0], True


@lru_cache(1024)
def _conditions(sections: tuple[Tokens, ...]) -> list[tuple[str, Decimal] | None]:
    return list(map(_condition, sections))


def _condition(tokens: Tokens) -> tuple[str, Decimal] | None:
    return next(((found[1], Decimal(found[2])) for token in tokens if (found := _CONDITION.fullmatch(token))), None)


@lru_cache(1024)
def _is_date(tokens: Tokens) -> bool:
    return any(token[0] in "ymdhsYMDHS" for token in tokens) and not {"#", "?"} & set(tokens) and "0" not in tokens[:1]


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].split("-")[0] if token.startswith("[$") else ""
    if token[0] in "_*":
        return ""
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


@lru_cache(1024)
def _shape(tokens: Tokens) -> tuple[str, Tokens, str, int]:
    """What comes before the digits, their pattern, what comes after, and the power of ten to scale by."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        return "".join(map(_literal, tokens)), (), "", 0
    first, last = places[0] - (tokens[places[0] - 1 : places[0]] == (".",)), places[-1] + 1
    pattern, end = "".join(tokens[first:last]), last
    while tokens[end : end + 1] == (",",):
        end += 1
    commas = end - last + sum(len(found) for found in re.findall(r",+(?=\.)", pattern))
    before, after = ("".join(map(_literal, side)) for side in (tokens[:first], tokens[end:]))
    return before, tokens[first:last], after, 2 * tokens.count("%") - 3 * commas


@lru_cache(1024)
def _places(pattern: Tokens) -> tuple[str, str, str, Decimal]:
    """A pattern as text, its parts on each side of the point, and the unit that it rounds to."""
    code = "".join(pattern).lower()
    whole, _, fraction = code.partition(".")
    return code, whole, fraction, Decimal(1).scaleb(-sum(map(fraction.count, _DIGITS)))


def _number(value: Decimal, tokens: Tokens) -> str:
    before, pattern, after, power = _shape(tokens)
    if not pattern:
        return before
    value, (code, whole, fraction, unit) = value.scaleb(power), _places(pattern)
    if "general" in code or "/" in code:  # a fraction is clearer as a decimal
        return f"{before}{value:f}{after}"
    if "e+" in code or "e-" in code:
        return f"{before}{float(value):.{fraction.partition('e')[0].count('0')}E}{after}"
    left, _, right = f"{value.quantize(unit, context=_WIDE):f}".partition(".")
    left = left.lstrip("0").zfill(whole.count("0"))
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    if whole.strip("0#?,"):
        left = _masked(left, pattern[: pattern.index(".")] if "." in pattern else pattern)
    elif "," in whole.rstrip(",") and left:
        left = f"{int(left):,}"
    return f"{before}{left}{'.' if right else ''}{right}{after}"


def _masked(digits: str, pattern: Tokens) -> str:
    """Digits among other marks, as in the sort code `00-00-00`."""
    text = ""
    for token in reversed(pattern):
        if token in _DIGITS:
            text, digits = digits[-1:] + text, digits[:-1]
        elif token != "," and digits:
            text = _literal(token) + text
    return digits + text


def _date(serial: float, tokens: Tokens, from_1904: bool) -> tuple[str, str]:
    # Spreadsheets count a 29 February 1900, which there was not.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if serial >= 60 else 31)
    seconds = round(serial * 86_400)
    moment = epoch + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    fields = [(at, code.lstrip("[")[0]) for at, code in enumerate(codes) if re.fullmatch(r"\[?[ymdhs]+\]?", code)]
    minutes = {
        at
        for n, (at, kind) in enumerate(fields)
        if kind == "m" and ((n and fields[n - 1][1] == "h") or (n + 1 < len(fields) and fields[n + 1][1] == "s"))
    }
    hour = (moment.hour % 12 or 12) if "am/pm" in codes or "a/p" in codes else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    text = ""
    for at, code in enumerate(codes):
        if code in ("am/pm", "a/p"):
            text += "AM" if moment.hour < 12 else "PM"
        elif re.fullmatch(r"\[(h+|m+|s+)\]", code):
            text += str(seconds // {"h": 3600, "m": 60, "s": 1}[code[1]])
        elif code[0] == "y":
            text += str(moment.year)[-2 if len(code) < 3 else 0 :]
        elif code[0] in "md" and len(code) > 2:
            name = MONTHS[moment.month - 1] if code[0] == "m" else _DAYS.split()[moment.weekday()]
            text += name if len(code) == 4 else name[:3]
        elif code[0] in numbers:
            text += str(moment.minute if at in minutes else numbers[code[0]]).zfill(min(len(code), 2))
        else:
            text += _literal(tokens[at])
    if not any(kind in "ymd" and at not in minutes for at, kind in fields):
        return text.strip(), f"{Decimal(f'{serial:.15g}'):f}"  # a time or a duration, in days
    return text.strip(), moment.isoformat().removesuffix("T00:00:00")
