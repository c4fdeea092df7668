"""Amounts as banks and ledgers write them."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

from roundel.documents.readers.sheets.values import SAME
from roundel.documents.tables import CURRENCY


class Typed(str):
    """A number that a workbook holds as a number, so its decimal mark is a point whatever the text around it has."""

    __slots__ = ()


_UNIT = rf"{CURRENCY}|[A-Z]{{3}}|[\u20a0-\u20bf]|(?i:kr|zł|kč|ft|s?fr|rs|lei|tl)\.?|R|円|元"
_SIDE = r"(?i:[cd]r\.?|db|o/?d)|[CDSH]"
_AMOUNT = re.compile(
    rf"'?(?P<a>[-+(]?) ?(?P<before>(?:{_SIDE}) )?(?P<unit>{_UNIT})? ?(?P<b>[-+(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?)(?:[.,]-{0,2}(?![\d-]))?(?P<power>[eE][-+]?\d\d?)?"
    rf" ?(?P<c>[-+)]?) ?(?P<after>{_UNIT})? ?(?P<d>[-)]?) ?\(?(?P<side>{_SIDE})?(?:(?<=[rR])\))?"
)
_DIGITS = r"(?:\d*|[1-9]\d{0,2}(?:[G' ]\d{3})+|[1-9]\d?(?:[G]\d\d)+[G]\d{3})(?:[M]\d+)?"
_FORMS = {mark: re.compile(_DIGITS.replace("G", group).replace("M", mark)) for mark, group in (".,", ",.")}
_USUAL = {
    mark: (re.compile(rf"[-+]?(?:\d{{1,15}}|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d\d?)?").fullmatch, group)
    for mark, group in (".,", ",.")
}
_PLAIN = re.compile(r"(?:(?:-?\d{1,15}+(?:\.\d\d?+)?+)?+\n)*+").fullmatch
_FIGURES = str.maketrans("", "", "0123456789.,-+")
_BLANK = re.compile(rf"(?:{CURRENCY})? ?[-\u2013\u2014_=*]* ?(?:{CURRENCY})?|(?i:nil)")
_SIGNS = {"£": "GBP", "€": "EUR", "₹": "INR", "US$": "USD", "R$": "BRL", "zł": "PLN", "Kč": "CZK"}


def typed(value: float | str) -> Typed:
    """Sums of floats stray in their last digits, and by more after a subtraction."""
    return Typed(f"{round(float(value), 6) + 0:.15g}")


@cache
def is_currency(code: str) -> bool:
    from babel.numbers import list_currencies

    return code in list_currencies()


def is_blank(text: str) -> bool:
    return not text or _BLANK.fullmatch(text) is not None


def _parts(text: str) -> re.Match[str] | None:
    found = _AMOUNT.fullmatch(" ".join(text.translate(SAME).split())) if len(text) < 60 else None
    unit = found and (found["unit"] or found["after"])
    return None if unit and re.fullmatch("[A-Z]{3}", unit) and unit != "RMB" and not is_currency(unit) else found


def number(text: str, mark: str, debit: int = -1) -> Decimal | None:
    """The amount, if the text is one with this decimal mark. `debit` is the sign that DR stands for."""
    if not text:
        return None
    if type(text) is Typed:
        return Decimal(text)
    usual, group = _USUAL[mark]
    if usual(text):
        return Decimal(text.replace(group, "").replace(",", "."))
    found = _parts(text)
    if not found or not _FORMS[mark].fullmatch(found["digits"]):
        return None
    signs = "".join(found.group("a", "b", "c", "d"))
    if signs not in ("", "+", "-", "()", "(-)", "-()"):
        return None
    value = Decimal(re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".") + (found["power"] or ""))
    if found["power"] or len(found["digits"].partition(mark)[2]) > 8:  # a float, printed in full
        value = Decimal(typed(str(value)))
    if signs not in ("", "+"):
        return -value
    return value * {"": 1, "debit": debit, "credit": -debit, "overdrawn": -1}[_side(found)]


def numbers(texts: list[str], mark: str, debit: int) -> list[Decimal | None]:
    """A column's amounts. One test of the whole column finds the plainest kind, which needs no more."""
    if mark == "." and _PLAIN("\n".join([*texts, ""])) and not any("\n" in text for text in texts):
        return [Decimal(text) if text else None for text in texts]
    return [number(text, mark, debit) for text in texts]


def is_bare(texts: list[str]) -> bool:
    """Whether a column has only digits and marks, and so no currency or side."""
    return not "".join(texts).translate(_FIGURES)


def _side(found: re.Match[str]) -> str:
    letter = (found["side"] or found["before"] or " ")[0].upper()
    return {"D": "debit", "S": "debit", "C": "credit", "H": "credit", "O": "overdrawn"}.get(letter, "")


def side_of(text: str) -> str:
    """`debit` or `credit`, for an amount that is marked as one."""
    found = None if not text or (text[-1].isdigit() and not text[0].isalpha()) else _parts(text)
    return _side(found) if found else ""


def unit_of(text: str) -> str:
    """The currency that an amount is marked with: its code, or else its sign."""
    found = None if not text or (text[-1].isdigit() and text.lstrip("-+")[:1].isdigit()) else _parts(text)
    unit = (found["unit"] or found["after"] or "") if found else ""
    return _SIGNS.get(unit, unit)


def currency_in(text: str) -> str:
    """The currency that a heading or a title names, if it names just one."""
    found = {_SIGNS.get(each, each) for each in re.findall(r"US\$|[£€₹]|(?<![^\W_])[A-Z]{3}(?![^\W_])", text)}
    found = {code for code in found - {"ALL", "TOP", "TRY", "CUP", "MAD", "PEN", "BOB"} if is_currency(code)}
    return found.pop() if len(found) == 1 else ""


def either(text: str) -> Decimal | None:
    """The amount under whichever decimal mark fits, which is enough to tell what a column holds."""
    return found if (found := number(text, ".")) is not None else number(text, ",")


def decimal_mark(texts: Iterable[str]) -> str:
    """The mark that the first amounts which fit only one mark mostly fit. Empty if none does."""
    votes = {".": 0, ",": 0}
    for text in texts:
        if ("." in text or "," in text) and type(text) is not Typed:
            fitting = [mark for mark in votes if number(text, mark) is not None]
            if len(fitting) == 1:
                votes[fitting[0]] += 1
                if votes[fitting[0]] == 20:
                    break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ""
