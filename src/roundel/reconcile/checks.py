"""The five checks. Each is made to the penny, or reported as not made."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from enum import Enum

from msgspec import Struct, field

from roundel.reconcile.month import Balances, Item, Month, difference, money
from roundel.reconcile.statements import Line


class Outcome(Enum):
    """How a check came out. The value is what a report's JSON has."""

    passed = True
    failed = False
    not_made = None  # a figure that it needs is missing


_VERDICTS = {Outcome.passed: "passed", Outcome.failed: "FAILED", Outcome.not_made: "not made"}


class Check(Struct, frozen=True):
    name: str
    outcome: Outcome = field(name="passed")
    detail: str

    @property
    def passed(self) -> bool | None:
        """The outcome as a report's JSON has it."""
        return None if self.outcome is Outcome.not_made else self.outcome is Outcome.passed

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.outcome]


class Totals(Struct, frozen=True):
    """The reconciliation itself. A balance is None where nothing states it."""

    bank: Decimal | None
    deposits_in_transit: Decimal
    unpresented_payments: Decimal
    adjusted_bank: Decimal | None
    cashbook: Decimal | None
    proposed_journals: Decimal
    other_bank_items: Decimal
    adjusted_cashbook: Decimal | None
    difference: Decimal | None


def total(items: Iterable[Item | Line]) -> Decimal:
    return sum((item.amount for item in items), Decimal(0))


class Book:
    """One side's balances, with whichever of them follows from the other."""

    def __init__(self, month: Month, letter: str) -> None:
        self.name = "statement" if letter == "B" else "cashbook"
        stated: Balances = month.bank if letter == "B" else month.cashbook
        self.stated, self.movement = stated, total([item for item in month.items if item.id[0] == letter])
        self.last = (month.before.bank if letter == "B" else month.before.cashbook) if month.before else None
        self.ledger = month.ledger_balance if letter == "C" else None
        self.closing = stated.closing
        if self.closing is None:
            self.closing = self.ledger if stated.opening is None else stated.opening + self.movement
        self.opening = stated.opening
        if self.opening is None and self.closing is not None:
            self.opening = self.closing - self.movement

    def adds_up(self) -> Check:
        name = f"The {self.name} adds up"
        start = self.last if self.stated.opening is None else self.stated.opening
        ends = {"closing balance": self.stated.closing, "ledger balance": self.ledger}
        if start is None and None not in ends.values():
            start = self.opening
        if start is None or not any(end is not None for end in ends.values()):
            if self.stated.proof:
                return Check(name, Outcome.passed, f"Its lines agree with {self.stated.proof}.")
            cure = "--statement-opening and --statement-closing" if self.name == "statement" else _CASHBOOK_OPTIONS
            return Check(name, Outcome.not_made, f"It does not state both of its balances. Give them with {cure}.")
        reached = start + self.movement
        sum_ = f"Opening {money(start)} and lines of {money(self.movement)} give {money(reached)}"
        for what, end in ends.items():
            if end is not None and end != reached:
                return Check(
                    name, Outcome.failed, f"{sum_}, but the {what} is {money(end)}: out by {money(end - reached)}."
                )
        return Check(
            name, Outcome.passed, f"{sum_}, the {' and the '.join(what for what in ends if ends[what] is not None)}."
        )


_CASHBOOK_OPTIONS = "--cashbook-opening and --ledger-balance"


def openings_agree(month: Month, bank: Book, book: Book) -> Check:
    name, before = "Openings agree", month.before
    for side in (bank, book):
        if before and None not in (side.opening, side.last) and side.opening != side.last:
            closed = f"{before.name} closed at {money(side.last)}"
            return Check(name, Outcome.failed, f"The {side.name} opens at {money(side.opening)}, but {closed}.")
    if bank.opening is None or book.opening is None:
        return Check(
            name, Outcome.not_made, f"The {bank.name if bank.opening is None else book.name} states no balance."
        )
    forward = -difference([item for item in month.items if item.id[0] == "F"])
    both = f"The statement opens at {money(bank.opening)} and the cashbook at {money(book.opening)}"
    if gap := book.opening - bank.opening - forward:
        cure = "" if before else " Give last month's file with --previous, or a list with --opening-items."
        return Check(
            name, Outcome.failed, f"{both}; {money(gap)} of the gap is not in the items brought forward.{cure}"
        )
    if before and before.reopened:
        return Check(
            name, Outcome.failed, f"{before.name} was reopened after this file was signed. Use its new signed file."
        )
    if before and not before.signed:
        return Check(name, Outcome.not_made, f"They agree to {before.name}, but that is not signed.")
    how = f"as {before.signed} signed for {before.name}" if before else "with the opening items" if forward else ""
    return Check(name, Outcome.passed, f"{both}{', ' * bool(how)}{how}.")


def used_once(month: Month, outstanding: list[Item]) -> Check:
    name = "Every line is used exactly once"
    matched = [line for match in month.matches for line in match.lines]
    used = matched + [item.id for item in outstanding if item.id[0] != "D"]
    amounts = {item.id: item.amount if item.side == "bank" else -item.amount for item in month.items}
    if len(used) != len(amounts) or amounts.keys() != set(used):
        uses = Counter(used)
        wrong = [line for line in amounts.keys() | uses.keys() if uses[line] != 1 or line not in amounts]
        return Check(name, Outcome.failed, f"Not so for {', '.join(sorted(wrong)[:10])}.")
    for match in month.matches:
        if not match.by and sum([amounts[line] for line in match.lines]) != 0:
            return Check(name, Outcome.failed, f"The match of {', '.join(match.lines[:10])} does not net to zero.")
    listed = len(used) - len(matched)
    return Check(name, Outcome.passed, f"Of {len(used):,} lines, {len(matched):,} are matched and {listed:,} listed.")


def totals_of(bank: Book, book: Book, outstanding: list[Item], journalled: set[str]) -> Totals:
    deposits = total([item for item in outstanding if item.side == "cashbook" and item.amount > 0])
    payments = total([item for item in outstanding if item.side == "cashbook" and item.amount < 0])
    journals = total([item for item in outstanding if item.side == "bank" and item.id in journalled])
    others = total([item for item in outstanding if item.side == "bank" and item.id not in journalled])
    ours = None if bank.closing is None else bank.closing + deposits + payments
    theirs = None if book.closing is None else book.closing + journals + others
    gap = None if ours is None or theirs is None else ours - theirs
    return Totals(bank.closing, deposits, payments, ours, book.closing, journals, others, theirs, gap)


def balances_agree(totals: Totals) -> Check:
    name = "The adjusted balances agree"
    if totals.difference is None:
        side, option = ("statement", "--statement-closing") if totals.bank is None else ("cashbook", "--ledger-balance")
        return Check(name, Outcome.not_made, f"The {side} states no balance. Give it with {option}.")
    if totals.difference:
        both = f"The bank's is {money(totals.adjusted_bank)} and the cashbook's {money(totals.adjusted_cashbook)}"
        return Check(name, Outcome.failed, f"{both}: out by {money(totals.difference)}.")
    return Check(name, Outcome.passed, f"Both are {money(totals.adjusted_bank)}.")
