"""A table's lines against its own balances, which also show which way it runs and which way is money in."""

from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from roundel.reconcile.readers.reading import ZERO

MAX_BREAKS = 20


class Entry(Struct, gc=False):
    row: int
    kind: str  # line, total, or a kind of balance
    day: str  # as written
    account: str
    amount: Decimal
    balance: Decimal | None  # after it
    problem: str = ""  # with a total
    pinned: bool = False  # it is of the whole period's start or end, wherever it stands


class Fit(Struct):
    order: list[Entry]  # oldest first
    passed: int = 0  # balances that follow from the one before and the lines between
    telling: bool = False  # one of them would not, if the lines had the other sign
    wrong: list[tuple[Entry, Decimal]] = []  # with the balance that the lines lead to

    @property
    def score(self) -> int:
        return self.passed - len(self.wrong)


def best_fit(entries: list[Entry], days: dict[str, date], sign: int) -> Fit:
    """Of the ways that the rows may run, the one that fits their balances best."""
    if all(entry.balance is None for entry in entries):
        return Fit(entries)
    best = None
    for order in orders(entries, days):
        fit = _walk(order, sign)
        if best is None or fit.score > best.score:
            best = fit
        if not best.wrong:
            break
    return best or Fit(entries)


def orders(entries: list[Entry], days: dict[str, date]) -> Iterator[list[Entry]]:
    lines = [entry for entry in entries if entry.kind == "line"]
    ends: dict[str, list[Entry]] = {}
    for kind in ("opening", "closing"):
        found = [entry for entry in entries if entry.kind == kind]
        alone = len({entry.balance for entry in found if not entry.pinned}) == 1
        ends[kind] = [e for e in found if e.pinned or (alone and not (lines and lines[0].row < e.row < lines[-1].row))]
    placed = {id(entry) for found in ends.values() for entry in found}
    body = [entry for entry in entries if id(entry) not in placed]
    ways = [body, body[::-1]]
    if lines and days[lines[0].day] > days[lines[-1].day]:
        ways.reverse()

    def day(entry: Entry) -> date:
        return days.get(entry.day, date.min)

    for way in ways:
        yield [*ends["opening"], *way, *ends["closing"]]
    # The days can run one way and each day's lines the other.
    for way in ways:
        yield [*ends["opening"], *sorted(way, key=day), *ends["closing"]]
    # Or the day's last balance can stand on any of its rows, or on all.
    daily: list[Entry] = []
    for _, group in groupby(sorted(ways[0], key=day), day):
        rows = list(group)
        if len(stated := {entry.balance for entry in rows} - {None}) > 1:
            return
        daily += [replace(entry, balance=None) for entry in rows]
        daily[-1].balance = stated.pop() if stated else None
    yield [*ends["opening"], *daily, *ends["closing"]]


def _walk(order: list[Entry], sign: int) -> Fit:
    fit = Fit(order)
    known, moved, tested = None, ZERO, False
    for entry in order:
        if entry.kind == "line":
            moved += entry.amount
            tested = True
        if entry.balance is not None:
            if known is not None:
                reached = known + moved if sign > 0 else known - moved
                if reached != entry.balance:
                    fit.wrong.append((entry, reached))
                elif tested:
                    fit.passed += 1
                    fit.telling = fit.telling or bool(moved)
            known, moved, tested = entry.balance, ZERO, False
    return fit


def signs_from_balances(entries: list[Entry], days: dict[str, date]) -> list[Entry] | None:
    """Give unsigned amounts the signs that the balances call for. Returns the lines that no balance speaks for."""
    for order in orders(entries, days):
        known, falls, unknown = None, set(), []
        for entry in order:
            if entry.kind == "line" and entry.amount:
                if known is None or entry.balance is None:
                    unknown.append(entry)
                elif entry.balance == known - entry.amount:
                    falls.add(entry.row)
                elif entry.balance != known + entry.amount:
                    break
                known = entry.balance
            elif entry.balance is not None:
                known = entry.balance
        else:
            if not falls:
                return None
            for entry in entries:
                if entry.row in falls:
                    entry.amount = -entry.amount
            return unknown
    return None


def ends_of(order: list[Entry]) -> tuple[Decimal | None, Decimal | None]:
    """The opening and closing balances. One is worked out from the other only where balances run with the lines."""
    stated = [at for at, entry in enumerate(order) if entry.balance is not None]
    if not stated:
        return None, None
    first, last = order[stated[0]], order[stated[-1]]
    before = sum((entry.amount for entry in order[: stated[0] + 1]), ZERO)
    after = sum((entry.amount for entry in order[stated[-1] + 1 :]), ZERO)
    running = any(order[at].kind == "line" for at in stated)
    no_lines_before = all(entry.kind != "line" for entry in order[: stated[0]]) and first.kind != "closing"
    no_lines_after = all(entry.kind != "line" for entry in order[stated[-1] :]) and last.kind != "opening"
    opening = (first.balance or ZERO) - before if running or no_lines_before else None
    return opening, (last.balance or ZERO) + after if running or no_lines_after else None


def proof_of(fit: Fit) -> str:
    proofs = []
    if fit.passed or fit.wrong:
        running = any(entry.kind == "line" and entry.balance is not None for entry in fit.order)
        proofs.append("its running balance" if running else "its opening and closing balances")
    if any(entry.kind == "total" for entry in fit.order):
        proofs.append("its totals")
    return " and ".join(proofs)


def breaks_of(fit: Fit, where: Callable[[int], str]) -> list[str]:
    breaks = [
        f"The balance in {where(entry.row)} is {entry.balance:,}, but the lines bring the one before it to "
        f"{reached:,}: a difference of {(entry.balance or ZERO) - reached:,}."
        for entry, reached in fit.wrong[:MAX_BREAKS]
    ]
    if len(fit.wrong) > MAX_BREAKS:
        breaks.append(f"{len(fit.wrong) - MAX_BREAKS:,} more balances do not follow from the lines.")
    return breaks + [entry.problem for entry in fit.order if entry.problem]
