"""What matching reads from a line: its amount and day as whole numbers, its numbers, its cheque and its name."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from roundel.grammar.months import SHORT_MONTH
from roundel.reconcile.matching.names import MAY_BE_NUMBERED, NUMBERED, Name, name_in
from roundel.reconcile.matching.words import NOISE
from roundel.reconcile.month import BROUGHT_FORWARD, Item

UNIT = 100_000  # amounts are compared as whole numbers of these, which is exact for every currency
UNNUMBERED = "?"  # in place of the number of a cheque that shows none
LABEL_SIZE = 16  # how far before a number its label is looked for
MAX_CHEQUE_DIGITS = 11
_NUMBER = re.compile(r"(\d[a-z\d]*+(?:[-/.,]\d[a-z\d]*+)*+)")
_LABEL = re.compile(r"[ #:./-]{0,2}+([a-z]++)\b")  # on the text before a number, read backwards
_DATE_OR_MONEY = re.compile(
    r"\d\d?[-/.]\d\d?(?:[-/.](?:20)?\d\d)?|20\d\d[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[/.]20\d\d|[\d,.]+[.,]\d\d"
    rf"|\d\d?(?:st|nd|rd|th|(?:{SHORT_MONTH})\d{{0,4}})"
)
# It starts with a letter and looks back for the word's edge, which makes the search several times faster.
_CHEQUE = re.compile(r"c(?:(?<!\wc)(?:heque|hq|heck|hk|k|q)|(?<=\bsc)heck)(?![a-z])(?! ?card)")
_CHEQUE_WORDS = ("cheque", "chq", "check", "chk", "ck", "cq")
_CHEQUE_LABELS = (*_CHEQUE_WORDS, "scheck", "no", "number", "paid", "")  # the best comes first
_NEVER_BEFORE_A_YEAR = ("inv", *_CHEQUE_WORDS)
_SEPARATORS = str.maketrans("", "", "-/.,")

AmountKey = tuple[str, int]  # an account, and an amount in units


class ParsedItem:
    """A line as the rules see it.

    Attributes:
        account: Empty unless `by_account`, which keeps each account's lines from matching another's.
        amount_key: Lines with the same key have the same account and amount.
        day: The date's ordinal.
        numbers: Each number that may identify something, with its label, which is the word before it.
        cheque: Its number, `UNNUMBERED`, or nothing for another kind of payment.
        unmatched: No match or suggestion has taken it yet.
    """

    __slots__ = (
        "_name", "account", "amount_key", "brought_forward", "cheque", "day", "is_bank", "item", "numbers", "text",
        "units", "unmatched",
    )  # fmt: skip

    def __init__(self, item: Item, by_account: bool = False) -> None:
        self.item = item
        self.unmatched = True
        self.is_bank = item.side == "bank"
        self.brought_forward = item.id[0] == BROUGHT_FORWARD
        self.day = item.date.toordinal()
        self.units = int(item.amount * UNIT)
        self.account = item.account if by_account else ""
        self.amount_key: AmountKey = (self.account, self.units)
        self.text = f"{item.party} | {item.description} | {item.reference} | {item.cheque}".lower()
        self.numbers = _numbers_in(self.text, item.date.year)
        self.cheque = self._cheque() if self.units < 0 else ""
        self._name: Name | None = None

    @property
    def name(self) -> Name:
        """Read when it is first needed, since most lines match by their numbers."""
        if self._name is None:
            self._name = name_in(self.text)
        return self._name

    @property
    def is_slow(self) -> bool:
        """Whether it may take months to reach the other side."""
        return self.brought_forward or bool(self.cheque)

    def _cheque(self) -> str:
        if self.item.cheque.strip("0"):
            return self.item.cheque.lstrip("0")
        if not _CHEQUE.search(self.text):
            return ""
        ranked = [(_CHEQUE_LABELS.index(label), n) for n, label in self.numbers.items() if label in _CHEQUE_LABELS]
        return next((number for _, number in sorted(ranked) if number.isdigit()), UNNUMBERED)


def _numbers_in(text: str, year: int) -> dict[str, str]:
    """Each number that may identify something, with its label. INV-0042 and 0042 are both the number 42.

    Dates, amounts, years near `year` and a payee's own number, as in "Supplier 017", are left out.
    """
    if MAY_BE_NUMBERED(text):
        text = NUMBERED.sub("|", text)
    numbers: dict[str, str] = {}
    pieces = _NUMBER.split(text)
    for at in range(1, len(pieces), 2):
        label = _label(pieces[at - 1][-LABEL_SIZE:])
        number = pieces[at]
        if not number.isdigit():
            if _DATE_OR_MONEY.fullmatch(number):
                continue
            number = number.translate(_SEPARATORS)
        elif len(number) == 4 and abs(int(number) - year) <= 1 and label not in _NEVER_BEFORE_A_YEAR:
            continue
        if len(number) > 2:
            numbers.setdefault(number.lstrip("0"), label)
        elif label and label not in NOISE:  # so short a number counts only with its label, as in "Flat 4"
            numbers[label + number.lstrip("0")] = label
    numbers.pop("", None)
    return numbers


@lru_cache(maxsize=50_000)
def _label(before: str) -> str:
    """The word at the end of the text before a number."""
    found = _LABEL.match(before[::-1])
    return found[1][::-1] if found else ""


def cheque_series(cheques: Iterable[str]) -> set[int]:
    """The hundreds in which these cheque numbers lie, and those next to them: 4182 gives 40, 41 and 42."""
    hundreds = {int(number) // 100 for number in cheques if _may_be_cheque_number(number)}
    return {hundred + step for hundred in hundreds for step in (-1, 0, 1)}


def cheque_in_series(line: ParsedItem, series: set[int]) -> str:
    """A payment's reference, if it is in the series of cheques. A cashbook may have no word that says "cheque"."""
    if line.units >= 0:
        return ""
    number = line.item.reference.lstrip("0")
    return number if _may_be_cheque_number(number) and int(number) // 100 in series else ""


def _may_be_cheque_number(number: str) -> bool:
    return number.isdecimal() and len(number) <= MAX_CHEQUE_DIGITS


def separate_series(bank: list[ParsedItem], book: list[ParsedItem]) -> None:
    """Where BATCH0450 is on both sides, REF000450 is another number, though elsewhere the digits alone count.

    A series is a label that both sides put before some number. A number that is in two series, or is also a cheque's,
    gets its label added to it, as in "450 batch".
    """
    ours, theirs = ({pair for line in side for pair in line.numbers.items()} for side in (bank, book))
    both = ours & theirs
    series = {label for _, label in both} - set(_CHEQUE_LABELS)
    series_count = Counter([number for number, label in chain(ours, theirs - both) if label in series])
    ambiguous = {number for number, label in both if series_count[number] > 1 and label in series}
    cheques = {line.cheque for line in bank} & {number for number, label in theirs if label not in series}
    ambiguous |= cheques & series_count.keys()
    if ambiguous:
        _add_labels(chain(bank, book), ambiguous, series)


def _add_labels(lines: Iterable[ParsedItem], ambiguous: set[str], series: set[str]) -> None:
    for line in lines:
        if not line.cheque and not ambiguous.isdisjoint(line.numbers):
            line.numbers = {
                f"{number} {label}" if number in ambiguous and label in series else number: label
                for number, label in line.numbers.items()
            }


def digit_count(number: str) -> int:
    """The length of one of a line's numbers, without a label that `separate_series` has added."""
    return len(number.partition(" ")[0])
