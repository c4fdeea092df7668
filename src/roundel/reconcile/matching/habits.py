"""What is usual this month: how long payments take to reach the bank, and which payees and amounts keep coming."""

from collections import Counter, defaultdict
from functools import cached_property

from msgspec import Struct

from roundel.reconcile.matching.parsing import ParsedItem

Pair = tuple[ParsedItem, ParsedItem]  # the bank's line, and the cashbook's


class Window(Struct, frozen=True, gc=False):
    """The least and the most delay, in days from the cashbook's date to the bank's."""

    earliest: int
    latest: int

    def delays(self) -> range:
        return range(self.earliest, self.latest + 1)


NAMED = Window(-10, 20)  # for lines whose names agree
NAMELESS = Window(-4, 7)
DEFAULT_USUAL = Window(-1, 4)  # until the month shows its own
SLOW_DAYS = 400  # for a cheque, or an item brought forward
MONTH_SAMPLE = 30  # how many sure matches it takes to show the month's delay
PAYEE_SAMPLE = 20  # and a payee's
MAX_SAMPLE = 20_000
OUTLIER_ONE_IN = 200  # so few of the quickest and the slowest are left out of the usual delay
COMMON_AMOUNT = 8  # an amount that more lines have is common
BUSY = 0.2  # lines of a payee and an amount that chance alone would give


def in_time(bank: ParsedItem, book: ParsedItem, window: Window) -> bool:
    """Whether the delay is within the window. A cheque, or a line brought forward, may be much further off."""
    earliest = -SLOW_DAYS if bank.brought_forward else window.earliest
    latest = SLOW_DAYS if book.brought_forward or book.cheque else window.latest
    return earliest <= bank.day - book.day <= latest


class _Pace(Struct, frozen=True):
    """The delays that one payee's payments have had."""

    days: range
    working_days: range


class Habits:
    """Learnt from the sure matches, and from the cashbook's lines that no number has matched.

    Attributes:
        known: There were enough sure matches to learn from.
        usual: The delay of all but the odd payment.
    """

    def __init__(self, sure: list[Pair], unnumbered: list[ParsedItem]) -> None:
        self._sure = [(bank, book) for bank, book in sure if not (bank.is_slow or book.is_slow)]
        self._payees = Counter([line.name.words for line in unnumbered])
        self._amounts = Counter([line.units for line in unnumbered])
        self._lines = len(unnumbered)
        self.known = len(self._sure) >= MONTH_SAMPLE
        self.usual = _usual_delay(self._sure) if self.known else DEFAULT_USUAL

    def is_common(self, line: ParsedItem) -> bool:
        """Whether so many lines have its amount that having it is no evidence."""
        return self.known and self._amounts[line.units] > COMMON_AMOUNT

    def is_busy(self, book: ParsedItem) -> bool:
        """Whether its payee and its amount are both so frequent that another payment may well have the two."""
        others = (self._payees[book.name.words] - 1) * (self._amounts[book.units] - 1)
        return self.known and others > BUSY * self._lines

    def is_payees_pace(self, bank: ParsedItem, book: ParsedItem) -> bool:
        """Whether this payee's sure matches took as long, in days and in working days. True if too few show it."""
        pace = self._paces.get(book.name.words)
        if pace is None or bank.is_slow or book.is_slow:
            return True
        return bank.day - book.day in pace.days and _working_days(bank, book) in pace.working_days

    @cached_property
    def _paces(self) -> dict[tuple[str, ...], _Pace]:
        by_payee: defaultdict[tuple[str, ...], list[Pair]] = defaultdict(list)
        for bank, book in self._sure[-MAX_SAMPLE:]:
            by_payee[book.name.words].append((bank, book))
        return {payee: _pace(pairs) for payee, pairs in by_payee.items() if payee and len(pairs) >= PAYEE_SAMPLE}


def _usual_delay(pairs: list[Pair]) -> Window:
    """It always takes in the same day and the next, and is never wider than `NAMED`."""
    delays = sorted([bank.day - book.day for bank, book in pairs])
    outliers = len(delays) // OUTLIER_ONE_IN
    earliest = min(delays[outliers], 0)
    latest = max(delays[-1 - outliers], 1)
    return Window(max(earliest, NAMED.earliest), min(latest, NAMED.latest))


def _pace(pairs: list[Pair]) -> _Pace:
    days = [bank.day - book.day for bank, book in pairs]
    working_days = [_working_days(bank, book) for bank, book in pairs]
    return _Pace(range(min(days), max(days) + 1), range(min(working_days), max(working_days) + 1))


def _working_days(bank: ParsedItem, book: ParsedItem) -> int:
    return _working_day(bank.day) - _working_day(book.day)


def _working_day(day: int) -> int:
    """Counts Monday to Friday. A weekend counts as the Monday after it."""
    weeks, weekday = divmod(day - 1, 7)
    return weeks * 5 + min(weekday, 5)
