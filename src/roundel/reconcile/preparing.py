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

from roundel import UsageError
from roundel.extend import nearest
from roundel.reconcile.accounts import choose_accounts, compact, is_same_account
from roundel.reconcile.journals import ACCOUNTS
from roundel.reconcile.matching import match
from roundel.reconcile.month import (
    BROUGHT_FORWARD,
    CASHBOOK,
    STATEMENT,
    Balances,
    Input,
    Item,
    Month,
    Policy,
    PriorMonth,
    Side,
    difference,
    items_from,
    money,
    new_act,
)
from roundel.reconcile.notices import Notice, Option
from roundel.reconcile.readers import read_statement
from roundel.reconcile.reporting import Previous, read_previous
from roundel.reconcile.statements import Account, Statement

Source = Statement | str | os.PathLike[str]
Amount = Decimal | str | int | None
# A month's last lines may be a weekend and a holiday before its end.
QUIET_DAYS = 4
PERIOD_DAYS = 14  # lines that span this long show which period a file is for
SWAPPED = "The statement and the cashbook may be the wrong way round"
_BANK_FORMATS = ("CAMT", "MT940", "BAI2", "OFX")
MIN_EVIDENCE = 3  # lines that it takes to show that signs, or the two files, are the wrong way round
CHEQUE_SAMPLE = 200
EARLY_SHARE = 0.8  # of cheques that reach the bank before they are written, for the files to seem swapped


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
    _check_roles(policy)
    bank_file = _read(statement, cashbook=False)
    book_file = _read(cashbook, cashbook=True)
    if bank_file.sha256 == book_file.sha256:
        raise UsageError("The statement and the cashbook are the same file. Give the bank's file and the ledger's.")
    notes = [f"{Path(file.file).name}: {note}" for file in (bank_file, book_file) for note in file.notes]
    names = [accounts] if isinstance(accounts, str) else accounts or ()
    bank_accounts, book_accounts = choose_accounts(bank_file, book_file, names)
    bank = _items(bank_accounts, "bank", STATEMENT)
    book = _items(book_accounts, "cashbook", CASHBOOK)
    if book_file.signs_assumed and _has_opposite_signs(bank, book):
        book = [replace(item, amount=-item.amount) for item in book]
        notes.append("The cashbook's signs are turned, because only then are its amounts on the statement.")
    _check_periods(bank, book)
    end = as_of or _period_end(bank_accounts, bank, book)
    month = Month(
        name=_month_name(end, bank_accounts, bank_file),
        account=", ".join(filter(None, (account.id for account in bank_accounts))),
        currency=bank_accounts[0].currency or book_accounts[0].currency,
        as_of=end,
        inputs=[_input("statement", bank_file), _input("cashbook", book_file)],
        bank=_balances(bank_accounts, "statement", statement_opening, statement_closing),
        cashbook=_balances(book_accounts, "cashbook", cashbook_opening, None),
        ledger_balance=_given_balance(ledger_balance),
        before=None,
        policy=policy,
        items=bank + book,
        acts=[new_act("prepare", preparer or getpass.getuser())],
        notes=notes,
    )
    _note_late_lines(month)
    if previous:
        _bring_forward(month, previous if isinstance(previous, Previous) else read_previous(previous))
    if opening_items:
        _add_opening_items(month, _read(opening_items, cashbook=True))
    month.matches, month.suggestions, month.aliases = match(month.items, month.aliases)
    if why := _why_swapped(month, bank_file, book_file):
        month.notes.append(f"{SWAPPED}: {why}.")
    return month


def _check_roles(policy: Policy) -> None:
    if unknown := [role for role in policy.accounts if role not in ACCOUNTS]:
        hint = nearest(unknown[0], list(ACCOUNTS))
        raise UsageError(f"Journals use no account {unknown[0]!r}.{hint} Use: {', '.join(ACCOUNTS)}.")


def _read(source: Source, *, cashbook: bool) -> Statement:
    return source if isinstance(source, Statement) else read_statement(source, cashbook=cashbook)


def _input(role: str, file: Statement) -> Input:
    return Input(role, os.path.abspath(file.file), file.sha256)


def _items(accounts: list[Account], side: Side, origin: str) -> list[Item]:
    has_serials = _has_serials_for_cheques(accounts)
    return [
        Item(
            id=f"{origin}{line.n}",
            side=side,
            date=line.date,
            amount=line.amount,
            description=line.description,
            reference=line.reference,
            party=line.party,
            cheque="" if has_serials else line.cheque,
            account=account.id if len(accounts) > 1 else "",
        )
        for account in accounts
        for line in account.lines
    ]


def _has_serials_for_cheques(accounts: list[Account]) -> bool:
    """Some banks put a serial number of their own in the field for a cheque's, on every line, even for money in."""
    lines = [line for account in accounts for line in account.lines]
    return all(line.cheque for line in lines) and any(line.amount > 0 for line in lines)


def _has_opposite_signs(bank: list[Item], book: list[Item]) -> bool:
    """Whether half of the cashbook's amounts are on the statement once turned, and far fewer as they stand."""
    on_statement = Counter(item.amount for item in bank)
    in_cashbook = Counter(item.amount for item in book)
    as_written = sum(min(count, on_statement[amount]) for amount, count in in_cashbook.items())
    turned = sum(min(count, on_statement[-amount]) for amount, count in in_cashbook.items())
    return turned >= max(MIN_EVIDENCE, 3 * as_written, len(book) / 2)


def _check_periods(bank: list[Item], book: list[Item]) -> None:
    """Refuse files for different periods. Keeping such a month would make the acts on the right one lapse."""
    if not (bank and book):
        return
    bank_first, bank_last = _first_and_last_day(bank)
    book_first, book_last = _first_and_last_day(book)
    shortest = min(bank_last - bank_first, book_last - book_first)
    if shortest.days >= PERIOD_DAYS and (bank_last < book_first or book_last < bank_first):
        raise UsageError(
            f"The statement's lines run from {bank_first} to {bank_last}, and the cashbook's from {book_first} to "
            f"{book_last}. Give two files for the same period."
        )


def _first_and_last_day(items: list[Item]) -> tuple[datetime.date, datetime.date]:
    days = [item.date for item in items]
    return min(days), max(days)


def _period_end(accounts: list[Account], bank: list[Item], book: list[Item]) -> datetime.date:
    """The end that the statement gives. Or else the last line of its last month, or that month's end if it is near."""
    if stated := [account.end for account in accounts if account.end]:
        return max(stated + [item.date for item in bank])
    if not (bank or book):
        raise UsageError(
            Notice("Neither file has a line or a date. Say which day this is for, with ", Option.as_of, ".")
        )
    latest = max(item.date for item in bank or book)
    month_end = latest.replace(day=calendar.monthrange(latest.year, latest.month)[1])
    last_line = max([latest, *(item.date for item in book if item.date <= month_end)])
    return month_end if (month_end - last_line).days <= QUIET_DAYS else last_line


def _month_name(end: datetime.date, accounts: list[Account], statement: Statement) -> str:
    """As in `2026-05-ac0928`, with the currency after it if the statement has several."""
    parts = [f"{end:%Y-%m}"]
    parts += [f"ac{compact(account.id)[-4:]}" for account in accounts[:3] if account.id]
    if accounts[0].currency and len({account.currency for account in statement.accounts}) > 1:
        parts.append(accounts[0].currency)
    return "-".join(parts).lower()


def _balances(accounts: list[Account], file_role: str, opening: Amount, closing: Amount) -> Balances:
    """The accounts' balances together. One that the preparer gives must agree with one that the file states."""
    return Balances(
        opening=_balance([account.opening for account in accounts], opening, f"{file_role}'s own opening"),
        closing=_balance([account.closing for account in accounts], closing, f"{file_role}'s own closing"),
        proof=accounts[0].proof if all(account.proof for account in accounts) else "",
    )


def _balance(of_accounts: list[Decimal | None], given: Amount, which: str) -> Decimal | None:
    expected = _given_balance(given)
    known = [balance for balance in of_accounts if balance is not None]
    if len(known) < len(of_accounts):
        return expected
    stated = sum(known, Decimal(0))
    if expected is not None and stated != expected:
        raise UsageError(f"The {which} balance is {money(stated)}, not {money(expected)}. Check the file.")
    return stated


def _given_balance(given: Amount) -> Decimal | None:
    """A balance as a person gives it, perhaps copied from a report: `(£1,234.50)` is -1234.50."""
    if given is None or (isinstance(given, Decimal) and given.is_finite()):
        return given
    text = re.sub(r"^\((.*)\)$", r"-\1", str(given).strip())
    text = re.sub(r"^(-?)[$£€] ?", r"\1", text)
    # 1,234 and 1.234 are each a thousand in one country and one in another.
    if not re.fullmatch(r"-?(\d+(\.\d{1,2}|\.\d{4,5})?|\d{1,3}(,\d{3})+\.\d{1,5})", text):
        raise UsageError(f"Write the balance {str(given)!r} with a decimal point and two decimals, as in -1234.50.")
    return Decimal(text.replace(",", ""))


def _note_late_lines(month: Month) -> None:
    if late := sum(item.date > month.as_of for item in month.items):
        month.notes.append(f"Lines dated after {month.as_of}: {late:,}. Check that both files cover the same period.")


def _bring_forward(month: Month, previous: Previous) -> None:
    """Add last month's outstanding items, closing balances and payees' other names."""
    _check_follows(month, previous)
    month.before = PriorMonth(
        name=previous.name,
        bank=previous.balances.bank,
        cashbook=previous.balances.cashbook,
        signed=previous.signed.by if previous.signed else "",
        seal=previous.seal,
        reopened=previous.reopened,
    )
    # A line of no amount, such as a void cheque, would never clear.
    month.items += [
        replace(item, id=f"{BROUGHT_FORWARD}{n}") for n, item in enumerate(previous.outstanding, 1) if item.amount
    ]
    month.inputs.append(Input("previous", previous.file, previous.sha256))
    month.aliases = previous.aliases


def _check_follows(month: Month, previous: Previous) -> None:
    """Refuse a previous month that is not earlier, or is for another account or currency."""
    if previous.as_of >= month.as_of:
        raise UsageError(f"{previous.name} is to {previous.as_of}, which is not before {month.as_of}. Check the files.")
    other_account = previous.account and month.account and not is_same_account(previous.account, month.account)
    other_currency = previous.currency and month.currency and previous.currency != month.currency
    if other_account or other_currency:
        theirs, ours = (f"{each.account} {each.currency}".strip() for each in (previous, month))
        raise UsageError(f"{previous.name} is for {theirs}, and this statement is for {ours}. Check the files.")


def _add_opening_items(month: Month, file: Statement) -> None:
    month.inputs.append(_input("opening items", file))
    month.items += _items(file.accounts, "cashbook", BROUGHT_FORWARD)


def _why_swapped(month: Month, statement: Statement, cashbook: Statement) -> str:
    """Why the files seem to be the wrong way round, if they do.

    Swapped files can pass all five checks, and every journal is then for the wrong side.
    """
    if cashbook.format.startswith(_BANK_FORMATS) and not statement.format.startswith(_BANK_FORMATS):
        return f"the cashbook is in {cashbook.format}, which is a bank's format"
    if _openings_agree_if_swapped(month):
        return "their openings would then agree"
    if _cheques_clear_early(month):
        return "the statement has the cheques before the cashbook does"
    return ""


def _openings_agree_if_swapped(month: Month) -> bool:
    if month.bank.opening is None or month.cashbook.opening is None:
        return False
    forward = difference(items_from(month, BROUGHT_FORWARD))
    return forward != 0 and month.cashbook.opening - month.bank.opening == forward


def _cheques_clear_early(month: Month) -> bool:
    """Whether most cheques reach the bank before the day on which they are booked."""
    cheques = [each.lines for each in month.matches if each.rule == "cheque number"][:CHEQUE_SAMPLE]
    if not cheques:
        return False
    items = month.by_id()
    early = sum(items[bank].date < items[book].date for bank, book in cheques)
    return early >= max(MIN_EVIDENCE, len(cheques) * EARLY_SHARE)
