"""A table's money columns as signed amounts, before its balances have had their say."""

from decimal import Decimal
from itertools import chain

from msgspec import Struct

from roundel.documents.pages import Unreadable
from roundel.reconcile.notices import Notice
from roundel.reconcile.readers.headings import flag_of
from roundel.reconcile.readers.money import Typed, decimal_mark, is_bare, number, numbers, side_of
from roundel.reconcile.readers.reading import ZERO, Reading
from roundel.reconcile.readers.table.header import MONEY, SIDES

Cells = dict[str, list[str]]  # by role, a text for each row
Figures = list[Decimal | None]


class Amounts(Struct):
    figures: dict[str, Figures]  # by role, as written
    signed: Figures  # money in is positive
    mark: str
    debit: int  # the sign of a debit
    basis: str  # for the signs: `words` such as Paid in, `sides` (debit and credit), `signs`, or `nothing`


def read_amounts(cells: Cells, dated: list[int], currency: str, reading: Reading) -> Amounts:
    """`dated` has the rows that look like lines, which are the ones that show the file's habits."""
    money_in = reading.layout.money_in
    debit = 1 if money_in == "debit" or (reading.cashbook and money_in != "credit") else -1
    roles = [role for role in (*MONEY, "balance", "fee") if role in cells]
    own = {role: reading.layout.decimal or decimal_mark(cells[role]) for role in roles}
    mark = next(filter(None, own.values()), "") or _unshown_mark([cells[role] for role in roles], currency, reading)
    figures = {}
    for role in roles:
        figures[role] = numbers(cells[role], own[role] or mark, debit)
    if "amount" in cells:
        signed, basis = _one_column(figures["amount"], cells, dated, debit)
        if money_in == "negative":
            signed = [each and -each for each in signed]
    else:
        signed, basis = _two_columns(figures, dated, debit), "sides" if cells.keys() & SIDES[:2] else "words"
    return Amounts(figures, signed, mark, debit, basis)


def _unshown_mark(columns: list[list[str]], currency: str, reading: Reading) -> str:
    """No amount shows the mark, so any that has one is like 1,234."""
    marked = (text for text in chain(*columns) if type(text) is not Typed and ("." in text or "," in text))
    text = next((text for text in marked if number(text, ".") != number(text, ",")), None)
    if text is None:
        return "."
    from babel.numbers import get_currency_precision

    if currency:
        mark = "." if ("." in text) == (get_currency_precision(currency) == 3) else ","
        reading.notes.append(f"{text} is read as {number(text, mark)}, going by the decimals that {currency} has.")
        return mark
    option = reading.option("decimal")
    problem = f"amounts such as {text!r} can be read in two ways."
    raise Unreadable(Notice(problem, " Give the decimal mark, as ", option, " . or ", option, " ,"))


def _lean(figures: Figures, rows: list[int]) -> int:
    """By how many the positive amounts outnumber the negative."""
    return sum(1 if each > 0 else -1 for at in rows if (each := figures[at]))


def _two_columns(figures: dict[str, Figures], dated: list[int], debit: int) -> Figures:
    """Some exports sign a whole column. In any other, a negative amount is a reversal."""
    signs = {"in": 1, "out": -1, "debit": debit, "credit": -debit}
    signed: Figures = []
    for role in figures.keys() & signs:
        sign = -signs[role] if _lean(figures[role], dated) < 0 else signs[role]
        before = signed or [None] * len(figures[role])
        signed = [a if b is None else (a or ZERO) + sign * b for a, b in zip(before, figures[role], strict=True)]
    return signed


def _one_column(figures: Figures, cells: Cells, dated: list[int], debit: int) -> tuple[Figures, str]:
    texts = cells["amount"]
    negative = any(each < 0 for at in dated if (each := figures[at]))
    if not is_bare(texts) and (sides := {side_of(texts[at]) for at in dated} - {""}):
        # Where only credits are marked, as on a card's statement, the rest are debits.
        rest = 1 if len(sides) > 1 else debit if "credit" in sides else -debit
        if any(each < 0 and not side_of(texts[at]) for at in dated if (each := figures[at])):
            rest = 1
        return [each and (each if side_of(text) else rest * each) for each, text in zip(figures, texts, strict=True)], (
            "sides"
        )
    if "flag" in cells:
        ways = [flag_of(text) for text in cells["flag"]]
        found = {ways[at] for at in dated} - {""}
        # A flag beside an amount that already has its sign only repeats it.
        groups = [[at for at in dated if ways[at] == way] for way in found]
        reversals = len(found) > 1 and found <= {"debit", "credit"} and all(_lean(figures, each) > 0 for each in groups)
        if found and (not negative or reversals):
            signs = {"in": 1, "out": -1, "debit": debit, "credit": -debit, "": 1}
            signed = [each and each * signs[way] for each, way in zip(figures, ways, strict=True)]
            return signed, "words" if found <= {"in", "out"} else "sides"
        del cells["flag"]
    return figures, "signs" if negative or any(texts[at].startswith("+") for at in dated) else "nothing"
