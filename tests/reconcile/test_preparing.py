"""How two files become a month: its accounts, its last day, its balances, and what is refused."""

import datetime
from decimal import Decimal

import pytest

from roundel import UsageError
from roundel.reconcile import Policy, Statement, acts, reconcile, review, write_outputs
from roundel.reconcile.statements import Account, Line


def day(text):
    return datetime.date.fromisoformat(f"2026-{text}")


def account(*days, number="", currency="GBP", first=1, **stated):
    """A receipt of 10 from Acme on each day, which is written MM-DD."""
    lines = [Line(n, day(text), Decimal(10), "Acme") for n, text in enumerate(days, first)]
    return Account(number, currency, lines, **stated)


def month_of(bank, book, **options):
    statement = Statement("bank", "1", "CSV", bank)
    cashbook = Statement("book", "2", "CSV", book)
    return reconcile(statement, cashbook, preparer="Ana", **options)


LAST_DAYS = {
    "as the statement says": (account("05-10", end=day("05-20")), account("05-25"), "05-20"),
    "a line after the stated end": (account("05-22", end=day("05-20")), account(), "05-22"),
    "the month's end, after a few quiet days": (account("05-27"), account(), "05-31"),
    "the last line, in the middle of a month": (account("05-10"), account("05-12"), "05-12"),
    "not a cashbook's line of the next month": (account("05-10"), account("06-02"), "05-10"),
    "the cashbook's, if the statement is empty": (account(), account("05-12"), "05-12"),
}


@pytest.mark.parametrize(("bank", "book", "last"), LAST_DAYS.values(), ids=LAST_DAYS)
def test_the_last_day(bank, book, last):
    assert month_of([bank], [book]).as_of == day(last)


TWO_CURRENCIES = [account("05-10", number="GB001111"), account("05-11", number="2222", currency="EUR", first=2)]
ACCOUNTS = {
    "by the end of its IBAN": (account(number="1111"), [], "2026-05-ac1111-gbp"),
    "by the cashbook's currency": (account(currency="EUR"), [], "2026-05-ac2222-eur"),
    "named by its currency": (account(currency=""), ["eur"], "2026-05-ac2222-eur"),
}


@pytest.mark.parametrize(("book", "names", "name"), ACCOUNTS.values(), ids=ACCOUNTS)
def test_which_account_is_reconciled(book, names, name):
    assert month_of(TWO_CURRENCIES, [book], accounts=names).name == name


REFUSALS = {
    "no date at all": (account(), {}, "Say which day this is for, with --as-of."),
    "an unknown account": (account("05-10"), {"accounts": ["9"]}, "There is no account '9'. bank has: GBP."),
    "an unknown role": (account("05-10"), {"policy": Policy(accounts={"bnk": "1"})}, "Did you mean 'bank'?"),
    "another balance than the file's": (
        account("05-10", opening=Decimal(5)),
        {"statement_opening": 6},
        "The statement's own opening balance is 5.00, not 6.00.",
    ),
}


@pytest.mark.parametrize(("bank", "options", "message"), REFUSALS.values(), ids=REFUSALS)
def test_what_is_refused(bank, options, message):
    with pytest.raises(UsageError) as refusal:
        month_of([bank], [account()], **options)
    assert message in str(refusal.value)


def test_the_previous_month_must_be_earlier_and_for_the_same_account(tmp_path):
    write_outputs(month_of([account("05-30", number="1111")], [account()]), tmp_path)
    may = tmp_path / "2026-05-ac1111.json"
    with pytest.raises(UsageError, match="is not before 2026-05-31"):
        month_of([account("05-30")], [account()], previous=may)
    with pytest.raises(UsageError, match="is for 1111 GBP, and this statement is for 2222 GBP"):
        month_of([account("06-30", number="2222")], [account()], previous=may)


def test_a_serial_number_on_every_line_is_no_cheque_number():
    def cheques(*amounts):
        lines = [Line(n, day("05-10"), Decimal(amount), cheque=f"70{n}") for n, amount in enumerate(amounts, 1)]
        return [item.cheque for item in month_of([Account("", "GBP", lines)], [account()]).items]

    assert cheques(-5, -6) == ["701", "702"]
    assert cheques(-5, 6) == ["", ""]


@pytest.mark.parametrize(("last", "stale"), [("09-29", False), ("09-30", True)])
def test_a_months_last_day_completes_a_month(last, stale):
    month = month_of([account()], [account("03-31")], as_of=day(last))
    assert review(month).outstanding[0].stale is stale


def test_an_accepted_tie_pairs_the_oldest_and_suggests_the_rest_as_a_duplicate():
    month = month_of([account("05-06")], [account("05-05", "05-04")])
    acts.accept(month, "B1", by="Ana")
    assert [match.lines for match in month.matches] == [("B1", "C2")]
    assert [(each.kind, each.lines) for each in month.suggestions] == [("duplicate", ("C1",))]
