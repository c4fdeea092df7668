"""What follows from a month as it stands: outstanding items, flags, journals, balances and checks."""

import datetime

from msgspec import Struct

from roundel.base.errors import counted
from roundel.reconcile import checks
from roundel.reconcile.checks import Check, Totals
from roundel.reconcile.journals import Journal, journal_for, role_of
from roundel.reconcile.matching.names import name_in
from roundel.reconcile.matching.parsing import ParsedItem, cheque_in_series, cheque_series
from roundel.reconcile.month import Act, Item, Month, difference, money

CHEQUE_CHOICES = ("reissue", "write back", "carry forward")
OLD_CHOICES = ("write back", "carry forward")
BANK_CHOICES = ("journal", "carry forward")


class Outstanding(Struct, frozen=True):
    """An outstanding item. One with `choices` is flagged, and needs a person's decision before sign-off."""

    item: Item
    kind: str
    days: int
    cheque: str = ""
    stale: bool = False
    choices: tuple[str, ...] = ()
    decision: Act | None = None

    @property
    def flag(self) -> str:
        if not self.choices:
            return ""
        return "unexplained" if self.item.side == "bank" else "stale" if self.stale else "old"

    def describe(self, currency: str) -> str:
        what = f"Cheque {self.cheque}".strip(" ?") if self.cheque else self.kind.capitalize()
        amount = f"{currency} {money(abs(self.item.amount))}".strip()
        age = f", outstanding {counted(self.days, 'day')}{' and stale' * self.stale}" * (self.item.side == "cashbook")
        return f"{what} ({self.item.id}, {self.item.text}) for {amount}, dated {self.item.date}{age}"


class Review(Struct, frozen=True):
    outstanding: list[Outstanding]
    journals: list[Journal]
    totals: Totals
    checks: list[Check]

    @property
    def undecided(self) -> list[Outstanding]:
        return [each for each in self.outstanding if each.choices and not each.decision]


def review(month: Month) -> Review:
    used = {line for match in month.matches for line in match.lines}
    left = [item for item in month.items if item.id not in used] + _differences(month)
    suggested = {line for suggestion in month.suggestions for line in suggestion.lines}
    decisions = {line: act for act in month.acts if act.what == "decide" and not act.lapsed for line in act.lines}
    series = _cheque_series(month) if any(item.reference.isdecimal() for item in left) else set()
    outstanding = [_open(month, item, item.id in suggested, decisions.get(item.id), series) for item in left]
    proposed = (
        journal_for(month, each.item, each.decision.choice if each.decision else "")
        for each in outstanding
        if each.item.id not in suggested
    )
    journals = [journal for journal in proposed if journal]
    bank, book = checks.Book(month, "B"), checks.Book(month, "C")
    totals = checks.totals_of(bank, book, left, {journal.line for journal in journals})
    five = [
        bank.adds_up(),
        book.adds_up(),
        checks.openings_agree(month, bank, book),
        checks.used_once(month, left),
        checks.balances_agree(totals),
    ]
    return Review(sorted(outstanding, key=lambda each: -each.days), journals, totals, five)


def _differences(month: Month) -> list[Item]:
    """Where a person matched lines that do not net to zero, the rest stays outstanding until it is posted."""
    by_hand = [match for match in month.matches if match.by]
    items, found = month.by_id() if by_hand else {}, []
    for match in by_hand:
        lines = [items[line] for line in match.lines]
        if gap := difference(lines):
            first = lines[0]
            text = f"Difference on {first.text} ({match.rule})"
            day = max(line.date for line in lines)
            found.append(Item(f"D{first.id}", "bank", day, gap, text, first.reference, account=first.account))
    return found


def _cheque_series(month: Month) -> set[int]:
    lines = {line for match in month.matches if match.rule.endswith("cheque number") for line in match.lines}
    items = [item for item in month.items if item.id in lines]
    # A sample finds every hundred, since cheques are numbered in order.
    return cheque_series(ParsedItem(item).cheque for item in items[:: len(items) // 4000 + 1])


def _open(month: Month, item: Item, suggested: bool, decision: Act | None, series: set[int]) -> Outstanding:
    days = (month.as_of - item.date).days
    if not item.amount:
        return Outstanding(item, "no amount", days)
    if item.side == "bank":
        role = role_of(item)
        kind = "difference" if item.id[0] == "D" else {"charges": "bank charge"}.get(role, role.replace("-", " "))
        kind = "returned item" if not kind and "reversal" in name_in(item.text.lower()).purposes else kind
        choices = () if role or suggested else BANK_CHOICES
        return Outstanding(item, kind or "not in the cashbook", days, choices=choices, decision=decision)
    cheque = _cheque(item, series)
    kind = "deposit in transit" if item.amount > 0 else "unpresented cheque" if cheque else "unpresented payment"
    stale = _months_between(item.date, month.as_of) >= month.policy.stale_months
    flagged = (days > month.policy.flag_days or stale) and not suggested
    return Outstanding(
        item, kind, days, cheque, stale, (CHEQUE_CHOICES if cheque else OLD_CHOICES) if flagged else (), decision
    )


def _cheque(item: Item, series: set[int]) -> str:
    """As it is written, with its leading zeros."""
    if item.amount >= 0:
        return ""
    clue = ParsedItem(item)
    number = clue.cheque or cheque_in_series(clue, series)
    before, found, _ = clue.text.partition(number) if number else ("", "", "")
    return before[len(before.rstrip("0")) :] * bool(found) + number


def _months_between(start: datetime.date, end: datetime.date) -> int:
    is_month_end = (end + datetime.timedelta(1)).day == 1
    return (end.year - start.year) * 12 + end.month - start.month - (end.day < start.day and not is_month_end)
