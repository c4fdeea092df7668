"""From a statement, a cashbook and last month's file to a matched month."""

import calendar
import datetime
import getpass
import os
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from roundel.base.errors import UsageError, nearest
from roundel.reconcile.journals import ACCOUNTS
from roundel.reconcile.matching import match
from roundel.reconcile.month import Balances, Before, Input, Item, Month, Policy, Side, act, difference, money
from roundel.reconcile.readers import read_statement
from roundel.reconcile.reporting import Previous, read_previous
from roundel.reconcile.statements import Account, CannotRead, Statement

Source = Statement | str | os.PathLike[str]
Amount = Decimal | str | int | None
# A month's last lines may be a weekend and a holiday before its end.
QUIET_DAYS = 4
PERIOD_DAYS = 14  # lines that span this long show which period a file is for
SWAPPED = "The statement and the cashbook may be the wrong way round"
_BANK_FORMATS = ("CAMT", "MT940", "BAI2", "OFX")


def reconcile(
    statement: Source,
    cashbook: Source,
    previous: Previous | str | os.PathLike[str] | None = None,
    *,
    opening_items: Source | None = None,
    accounts: Sequence[str] = (),
    statement_opening: Amount = None,
    statement_closing: Amount = None,
    cashbook_opening: Amount = None,
    ledger_balance: Amount = None,
    as_of: datetime.date | None = None,
    preparer: str = "",
    policy: Policy = Policy(),  # noqa: B008 (it is frozen)
) -> Month:
    """Match a bank statement to a cashbook. It needs no model, and stores nothing.

    Args:
        statement: The bank's file, or what `read_statement` made of it.
        cashbook: The ledger's file for that account and period.
        previous: The file that last month's sign-off wrote.
        opening_items: In a first month, a list of the cashbook's entries that had not reached the bank.
        accounts: Which of the statement's accounts the cashbook covers, by number or currency.
        statement_opening: For a statement that does not state it; and likewise the next two.
        ledger_balance: The account's closing balance in the general ledger.
        as_of: The day to which items are aged. By default, the end of the statement's period.
        preparer: The login name by default.
    """
    if previous and opening_items:
        raise UsageError("Opening items are for a first month. Give them or last month's file, not both.")
    for role in policy.accounts.keys() - ACCOUNTS.keys():
        raise UsageError(
            f"Journals use no account {role!r}.{nearest(role, list(ACCOUNTS))} Use: {', '.join(ACCOUNTS)}."
        )
    files = {"statement": _read(statement, False), "cashbook": _read(cashbook, True)}
    if files["statement"].sha256 == files["cashbook"].sha256:
        raise UsageError("The statement and the cashbook are the same file. Give the bank's file and the ledger's.")
    notes = [f"{Path(file.file).name}: {note}" for file in files.values() for note in file.notes]
    ours, theirs = _choose(files["statement"], files["cashbook"], [accounts] if isinstance(accounts, str) else accounts)
    bank, book = _items(ours, "bank"), _items(theirs, "cashbook")
    if files["cashbook"].signs_assumed and _is_reversed(bank, book):
        book = [replace(item, amount=-item.amount) for item in book]
        notes.append("The cashbook's signs are turned, because only then are its amounts on the statement.")
    _check_periods(bank, book)
    end = as_of or _end(ours, bank + book)
    month = Month(
        name=_name(end, ours, files["statement"]),
        account=", ".join(filter(None, (account.id for account in ours))),
        currency=ours[0].currency or theirs[0].currency,
        as_of=end,
        inputs=[Input(role, os.path.abspath(file.file), file.sha256) for role, file in files.items()],
        bank=_balances(ours, "statement", statement_opening, statement_closing),
        cashbook=_balances(theirs, "cashbook", cashbook_opening, None),
        ledger_balance=amount_of(ledger_balance),
        before=None,
        policy=policy,
        items=bank + book,
        acts=[act("prepare", preparer or getpass.getuser())],
        notes=notes + _strays(bank + book, end),
    )
    if previous:
        _bring_forward(month, previous if isinstance(previous, Previous) else read_previous(previous))
    if opening_items:
        file = _read(opening_items, True)
        month.inputs.append(Input("opening items", os.path.abspath(file.file), file.sha256))
        month.items += [replace(item, id=f"F{item.id[1:]}") for item in _items(file.accounts, "cashbook")]
    month.matches, month.suggestions, month.aliases = match(month.items, month.aliases)
    if why := _why_swapped(month, files["statement"], files["cashbook"]):
        month.notes.append(f"{SWAPPED}: {why}.")
    return month


def amount_of(given: Amount) -> Decimal | None:
    if given is None or (isinstance(given, Decimal) and given.is_finite()):
        return given
    # 1,234 and 1.234 are each a thousand in one country and one in another.
    text = re.sub(r"^(-?)[$£€] ?", r"\1", re.sub(r"^\((.*)\)$", r"-\1", str(given).strip()))
    if not re.fullmatch(r"-?(\d+(\.\d{1,2}|\.\d{4,5})?|\d{1,3}(,\d{3})+\.\d{1,5})", text):
        raise UsageError(f"Write the balance {str(given)!r} with a decimal point and two decimals, as in -1234.50.")
    return Decimal(text.replace(",", ""))


def _read(source: Source, cashbook: bool) -> Statement:
    return source if isinstance(source, Statement) else read_statement(source, cashbook=cashbook)


def _squeezed(text: str) -> str:
    return re.sub(r"\W", "", text).upper()


def _is_same(one: str, other: str) -> bool:
    """An account's number is the end of its IBAN."""
    short, long = sorted((_squeezed(one), _squeezed(other)), key=len)
    return bool(short) and (short == long or (len(short) > 3 and long.endswith(short)))


def _label(account: Account) -> str:
    return "/".join(filter(None, [account.id, account.currency]))


def _named(file: Statement, names: Sequence[str]) -> list[Account]:
    return [
        account
        for account in file.accounts
        if any(
            _is_same(name, account.id) or name.upper() in (account.currency, _label(account).upper()) for name in names
        )
    ]


def _choose(statement: Statement, cashbook: Statement, names: Sequence[str]) -> tuple[list[Account], list[Account]]:
    ours, theirs = statement.accounts, cashbook.accounts

    def twins(account: Account, others: list[Account]) -> list[Account]:
        currency = [other for other in others if account.currency in ("", other.currency) or not other.currency]
        by_currency = currency if account.currency and len(currency) == 1 < len(others) else []
        return [other for other in currency if _is_same(account.id, other.id)] or by_currency

    if names:
        for name in names:
            if not _named(statement, [name]) and not _named(cashbook, [name]):
                raise _which(statement, f"There is no account {name!r}.")
        ours, theirs = _named(statement, names) or ours, _named(cashbook, names) or theirs
    if len(ours) > 1 and not _named(statement, names):
        ours = [account for account in ours if any(account in twins(other, ours) for other in theirs)]
    if len(theirs) > 1 and not _named(cashbook, names):
        theirs = [replace(other, id=account.id) for account in ours for other in twins(account, theirs)]
    for file, chosen in ((statement, ours), (cashbook, theirs)):
        if not chosen:
            raise _which(file, "It is not clear which account to reconcile.")
        if breaks := [text for account in chosen for text in account.breaks]:
            raise CannotRead(
                f"{file.file} does not add up. {' '.join(breaks[:3])} Export it again, whole and unedited."
            )
    if len(currencies := {account.currency for account in (*ours, *theirs)} - {""}) > 1:
        raise _which(
            statement, f"The files are in {' and '.join(sorted(currencies))}; reconcile one currency at a time."
        )
    return ours, theirs


def _which(file: Statement, problem: str) -> UsageError:
    known = ", ".join(_label(account) or "one with no number" for account in file.accounts[:20])
    return UsageError(f"{problem} {file.file} has: {known}. Name one with --account, or each that the cashbook covers.")


def _items(accounts: list[Account], side: Side) -> list[Item]:
    letter, lines = side[0].upper(), [line for account in accounts for line in account.lines]
    if any(x.cheque and x.amount > 0 for x in lines) and all(x.cheque for x in lines):
        # Some banks put a serial number of their own in that field.
        accounts = [replace(each, lines=[replace(x, cheque="") for x in each.lines]) for each in accounts]
    return [
        Item(f"{letter}{x.n}", side, x.date, x.amount, x.description, x.reference, x.party, x.cheque, name)
        for account in accounts
        for name in [account.id if len(accounts) > 1 else ""]
        for x in account.lines
    ]


def _is_reversed(bank: list[Item], book: list[Item]) -> bool:
    ours, theirs = (Counter(item.amount for item in items) for items in (bank, book))
    kept, turned = (sum(min(n, ours[amount * sign]) for amount, n in theirs.items()) for sign in (1, -1))
    return turned >= max(3, 3 * kept, len(book) / 2)


def _balances(accounts: list[Account], what: str, opening: Amount, closing: Amount) -> Balances:
    def total(end: str, given: Decimal | None) -> Decimal | None:
        parts = [getattr(account, end) for account in accounts]
        stated: Decimal | None = None if None in parts else sum(parts, Decimal(0))
        if None not in (stated, given) and stated != given:
            raise UsageError(f"The {what}'s own {end} balance is {money(stated)}, not {money(given)}. Check the file.")
        return given if stated is None else stated

    proof = accounts[0].proof if all(account.proof for account in accounts) else ""
    return Balances(total("opening", amount_of(opening)), total("closing", amount_of(closing)), proof)


def _end(accounts: list[Account], items: list[Item]) -> datetime.date:
    stated = [account.end for account in accounts if account.end]
    days = stated + [item.date for item in items if item.side == "bank"] or [item.date for item in items]
    if not days:
        raise UsageError("Neither file has a line or a date. Say which day this is for, with --as-of.")
    last = max(days)
    month_end = last.replace(day=calendar.monthrange(last.year, last.month)[1])
    booked = [item.date for item in items if item.date <= month_end]
    last = last if stated else max([last, *booked])
    return month_end if not stated and (month_end - last).days <= QUIET_DAYS else last


def _name(end: datetime.date, accounts: list[Account], statement: Statement) -> str:
    account = "-".join(f"ac{_squeezed(account.id)[-4:]}" for account in accounts[:3] if account.id)
    currency = accounts[0].currency if len({account.currency for account in statement.accounts}) > 1 else ""
    return "-".join(filter(None, [f"{end:%Y-%m}", account, currency])).lower()


def _strays(items: list[Item], end: datetime.date) -> list[str]:
    late = sum(item.date > end for item in items)
    return [f"Lines dated after {end}: {late:,}. Check that both files cover the same period."] if late else []


def _check_periods(bank: list[Item], book: list[Item]) -> None:
    """Such a month is of no use, and keeping it would make the acts on the right one lapse."""
    if not (bank and book):
        return
    ours, theirs = ((min(item.date for item in items), max(item.date for item in items)) for items in (bank, book))
    is_long = all((last - first).days >= PERIOD_DAYS for first, last in (ours, theirs))
    if is_long and (ours[1] < theirs[0] or theirs[1] < ours[0]):
        raise UsageError(
            f"The statement's lines run from {ours[0]} to {ours[1]}, and the cashbook's from {theirs[0]} to "
            f"{theirs[1]}. Give two files for the same period."
        )


def _why_swapped(month: Month, statement: Statement, cashbook: Statement) -> str:
    """Swapped files can pass all five checks, and every journal is then for the wrong side."""
    if cashbook.format.startswith(_BANK_FORMATS) and not statement.format.startswith(_BANK_FORMATS):
        return f"the cashbook is in {cashbook.format}, which is a bank's format"
    bank, book = month.bank.opening, month.cashbook.opening
    forward = difference([item for item in month.items if item.id[0] == "F"])
    if bank is not None and book is not None and forward and book - bank == forward:
        return "their openings would then agree"
    cheques = [each.lines for each in month.matches if each.rule == "cheque number"][:200]
    items = month.by_id() if cheques else {}
    delays = [(items[min(lines)].date - items[max(lines)].date).days for lines in cheques]
    if sum(days < 0 for days in delays) >= max(3, len(delays) * 0.8):
        return "the statement has the cheques before the cashbook does"
    return ""


def _bring_forward(month: Month, previous: Previous) -> None:
    if previous.as_of >= month.as_of:
        raise UsageError(f"{previous.name} is to {previous.as_of}, which is not before {month.as_of}. Check the files.")
    other_account = previous.account and month.account and not _is_same(previous.account, month.account)
    if other_account or len({previous.currency, month.currency} - {""}) > 1:
        theirs, ours = (f"{each.account} {each.currency}".strip() for each in (previous, month))
        raise UsageError(f"{previous.name} is for {theirs}, and this statement is for {ours}. Check the files.")
    signer = previous.signed.by if previous.signed else ""
    balances = previous.balances
    month.before = Before(previous.name, balances.bank, balances.cashbook, signer, previous.seal, previous.reopened)
    # A line of no amount, such as a void cheque, would never clear.
    month.items += [replace(item, id=f"F{n}") for n, item in enumerate(previous.outstanding, 1) if item.amount]
    month.inputs.append(Input("previous", previous.file, previous.sha256))
    month.aliases = previous.aliases
