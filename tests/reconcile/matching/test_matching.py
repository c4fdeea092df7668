"""What matches, what is only suggested, and that no penny is lost."""

import datetime
import sys
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import ROOT

from roundel import UsageError
from roundel.reconcile import acts, reconcile, review
from roundel.reconcile.statements import Account, Line, Statement


def account(rows, name="", currency="GBP", first=1):
    """Each row is "DAY AMOUNT description | reference"."""
    lines = []
    for n, row in enumerate(rows, first):
        day, amount, text = f"{row} ".split(" ", 2)
        description, _, reference = (part.strip() for part in text.partition("|"))
        date = datetime.date(2026, 4, 30) + datetime.timedelta(int(day))
        lines.append(Line(n, date, Decimal(amount), description, reference))
    return Account(name, currency, lines, Decimal(0), sum((line.amount for line in lines), Decimal(0)))


def file(name, *accounts, **options):
    return Statement(name, name, "csv", list(accounts), **options)


def month_of(bank, book, **options):
    end = datetime.date(2026, 5, 31)
    return reconcile(file("bank", account(bank)), file("book", account(book)), as_of=end, preparer="Ana", **options)


def found(month):
    matches = {" ".join(sorted(match.lines)): match.rule for match in month.matches}
    return matches | {" ".join(sorted(each.lines)): f"{each.kind}?" for each in month.suggestions}


NAME = "amount, date and name"
DATE = "amount and date"
CASES = {
    "cheques of one amount": (
        ["9 -50 CHEQUE 004183", "28 -50 CHQ NO. 4182"],
        ["2 -50 Acme | 004182", "2 -50 Birch | 004183"],
        {"B1 C2": "cheque number", "B2 C1": "cheque number"},
    ),
    "other cheque": (["9 -50 CHEQUE 004183"], ["8 -50 Cheque 004190 Acme"], {"B1 C1": "conflicting numbers?"}),
    "reference, however spelt": (["9 80 FPI ZED HOLDINGS inv10234"], ["1 80 Acme | INV-10234"], {"B1 C1": "reference"}),
    "other invoice": (["9 80 ACME INV-1001"], ["9 80 Acme | INV-1002"], {"B1 C1": "conflicting numbers?"}),
    "a date is no reference": (["9 80 ACME 09/05/2026"], ["9 80 Birch 09/05/2026"], {"B1 C1": "conflicting payees?"}),
    "garbled names": (
        ["3 -9 DD NRTHWY FRGHT", "3 -9 CARD 4417 PENNINE PARC LEEDS", "3 -9 J MÜLLER", "3 -9 COASTALHAULAGE"],
        ["2 -9 Coastal Haulage Ltd", "2 -9 Jan Muller", "2 -9 Pennine Parcels - May", "2 -9 Northway Freight"],
        {"B1 C4": NAME, "B2 C3": NAME, "B3 C2": NAME, "B4 C1": NAME},
    ),
    "half a name": (["3 -9 SMITH PLUMBING"], ["3 -9 Smith Electrical"], {"B1 C1": "conflicting payees?"}),
    "a squeezed stranger": (["3 -9 ASHTONFREIGHT"], ["3 -9 Ashton Textiles"], {"B1 C1": "conflicting payees?"}),
    "numbered payees": (
        ["3 700 FLAT 12", "3 700 FLAT 7"],
        ["3 700 Flat 7", "3 700 Flat 12"],
        {"B1 C2": "reference", "B2 C1": "reference"},
    ),
    "a payee's number is a name": (
        ["3 -9 TRF SUPPLIER 017", "3 -9 SUPP-018", "3 -8 SUPPLIER 019", "5 -30 SUPPLIER 004"],
        ["2 -9 Supplier 18", "2 -9 Supplier 017", "2 -8 Supplier 020", "2 -10 Supplier 004", "3 -20 Supplier 004"],
        {"B1 C2": NAME, "B2 C1": NAME, "B3 C3": "conflicting payees?", "B4 C4 C5": "batch total"},
    ),
    "a cut name is no such number": (["9 8 ZED SUPP 10234"], ["1 8 Acme | INV-10234"], {"B1 C1": "reference"}),
    "a payee's number is no reference": (
        ["3 9 CUSTOMER 01512"],
        ["3 9 Customer 04781 | REF001512"],
        {"B1 C1": "conflicting payees?"},
    ),
    "a crowd of numbered payees": (
        [f"3 9 CUSTOMER {n:04}" for n in range(1, 100)],
        [f"2 9 Customer {n}" for n in range(1, 100)],
        {f"B{n} C{n}": NAME for n in range(1, 100)},
    ),
    "two series with one number": (
        ["3 30 BULK BATCH1493", "9 7 ZED | REF001493"],
        ["2 10 Acme | BATCH1493", "2 20 Birch | BATCH1493", "8 7 Zed | REF001493", "20 5 Yew | REF001493"],
        {"B1 C1 C2": "batch by reference", "B2 C3": "reference"},
    ),
    "a short reference, late": (["30 9 ACME | REF000123"], ["1 9 Acme | REF000123"], {"B1 C1": "reference"}),
    "an ACH entry's labels": (
        ["3 9 ORIG CO NAME:ASHFORD LOGISTIC ORIG ID:8978720611 CO ENTRY DESCR:PAYMENT SEC:CCD"],
        ["2 9 Ashford Logistics Group"],
        {"B1 C1": NAME},
    ),
    "a reversal in a crowd": (
        [f"3 9 ACME REF{n}" for n in range(1000, 1070)] + [f"4 -9 REVERSAL REF{n}" for n in range(1000, 1070)],
        [],
        {" ".join(sorted([f"B{n}", f"B{n + 70}"])): "reversal" for n in range(1, 71)},
    ),
    "a write-back": ([], ["1 -200 Acme | 000101", "30 200 Write back Acme | 000101"], {"C1 C2": "reversal"}),
    "a purpose is no payee": (["1 -900 SO THORNE ESTATES"], ["1 -900 Warehouse rent"], {"B1 C1": DATE}),
    "a charge is no payment": (["5 -25 BANK CHARGES"], ["5 -25 Window Wizards"], {"B1 C1": "conflicting payees?"}),
    "weekly": (
        ["3 -9 ACME", "12 -9 ACME"],
        ["2 -9 Acme", "9 -9 Acme", "16 -9 Acme"],
        {"B1 C1": NAME, "B2 C2": NAME},
    ),
    "daily": (
        [f"{day + 1} -9 ACME" for day in (1, 2, 3)],
        [f"{day} -9 Acme" for day in (1, 2, 3)],
        {f"B{n} C{n}": NAME for n in (1, 2, 3)},
    ),
    "tie": (["6 -9 ACME", "7 -9 ACME"], ["4 -9 Acme", "6 -9 Acme"], {"B1 B2 C1 C2": "tie?"}),
    "tie across spellings": (["6 -9 ACME TOOLS", "6 -9 ACME TLS"], ["5 -9 Acme Tools"], {"B1 B2 C1": "tie?"}),
    "nameless tie": (["6 40 DEPOSIT"], ["5 40 Acme", "5 40 Birch"], {"B1 C1 C2": "tie?"}),
    "far apart": (["30 -9 ACME"], ["1 -9 Acme"], {"B1 C1": "dates apart?"}),
    "invoices listed": (
        ["9 30 ACME INV-1001 INV-1002"],
        ["8 10 Acme | INV-1001", "8 20 Acme | INV-1002", "8 20 Acme | INV-1003"],
        {"B1 C1 C2": "batch by reference"},
    ),
    "a run with a credit note": (
        ["9 -25 BACS RUN 77120"],
        ["8 -10 Acme | 77120", "8 -20 Birch | 77120", "8 5 Cole | 77120"],
        {"B1 C1 C2 C3": "batch by reference"},
    ),
    "some of a day's takings": (
        ["9 357.85 DEPOSIT"],
        ["8 112.40 Acme", "8 245.45 Birch", "8 98.13 Cole"],
        {"B1 C1 C2": "batch"},
    ),
    "a run of numbers in a busy day": (
        ["9 357.85 DEPOSIT"],
        ["8 112.40 Acme | R11", "8 245.45 Birch | R12", *(f"8 {n}.{n} Cole | R{n}0" for n in range(20, 50))],
        {"B1 C1 C2": "batch in sequence"},
    ),
    "a run with a twin": (
        ["9 357.85 DEPOSIT"],
        ["8 112.40 Acme | R11", "8 245.45 Birch | R12", "8 245.45 Cole | R19"],
        {"B1 C1 C3": "batch?"},
    ),
    "two days are no series": (["5 -9 ACME", "6 -9 ACME"], ["3 -9 Acme", "4 -9 Acme"], {"B1 B2 C1 C2": "tie?"}),
    "a tie's spare line is a rival": (
        ["6 40 ACME", "6 40 CREDIT"],
        ["5 40 Acme", "5 40 Acme", "5 40 Birch"],
        {"B1 C1 C2": "tie?", "B2 C3": "tie?"},
    ),
    "a month's charges as one entry": (
        ["5 -15 UNPAID ITEM FEE", "16 -12.50 SERVICE CHARGE", "30 -7 ACCOUNT FEE"],
        ["29 -27.50 Bank charges May"],
        {"B1 B2 C1": "batch"},
    ),
    "paid in two parts": (["9 60.10 ACME", "10 40.25 ACME"], ["8 100.35 Acme"], {"B1 B2 C1": "batch total"}),
    "a sum by chance": (["9 30 ZED"], ["8 10 Acme", "8 20 Birch"], {"B1 C1 C2": "batch?"}),
    "paid, returned and paid again": (
        ["3 -70 DD ACME", "4 70 RETURNED DD ACME", "6 -70 DD ACME"],
        ["3 -70 Acme"],
        {"B1 B2": "reversal", "B3 C1": NAME},
    ),
    "voided": ([], ["3 -70 Acme | 004182", "20 70 Void cheque 004182"], {"C1 C2": "reversal"}),
    "returned on both sides": (
        ["3 70 ACME", "8 -70 RETURNED ACME"],
        ["3 70 Acme", "8 -70 Acme cheque bounced"],
        {"B1 C1": NAME, "B2 C2": NAME},
    ),
    "transfer": (["3 -5000 TFR TO 20417799"], ["3 -5000 Transfer to deposit account"], {"B1 C1": "transfer"}),
    "fee": (["3 982 ACME"], ["2 1000 Acme"], {"B1 C1": "fee?"}),
    "exchange": (["3 1012.44 ACME EUR 1180"], ["2 1000 Acme"], {"B1 C1": "exchange difference?"}),
    "transposition": (["3 -1540 ONLINE PAYMENT"], ["2 -1450 Acme"], {"B1 C1": "transposition?"}),
    "wrong sign": (["3 120 ACME"], ["2 -120 Acme"], {"B1 C1": "wrong sign?"}),
    "duplicate": (
        ["3 120 ACME INV-1001"],
        ["2 120 Acme | INV-1001", "29 120 Acme | INV-1001"],
        {"B1 C1": NAME, "C2": "duplicate?"},
    ),
    "initials": (["3 -9 ABC"], ["2 -9 Able Baker Cole"], {"B1 C1": NAME}),
    "a slip in a long word": (["3 -9 NORTHWEY FREIGHT"], ["2 -9 Northway Freight"], {"B1 C1": NAME}),
    "a year is no reference": (["9 80 ACME 2026"], ["9 80 Birch 2026"], {"B1 C1": "conflicting payees?"}),
    "a short number needs the texts to fit": (
        ["3 9 ACME 123", "3 8 ZED 456"],
        ["2 9 Acme 123", "2 8 Birch 456"],
        {"B1 C1": "reference", "B2 C2": "conflicting payees?"},
    ),
    "like names, each spelt one way": (
        ["3 -9 SMITH", "3 -9 SMITH JONES"],
        ["2 -9 Smith", "2 -9 Smith Jones"],
        {"B1 C1": NAME, "B2 C2": NAME},
    ),
    "one pair settled leaves another": (
        ["3 -9 ACME", "18 -9 ACME"],
        ["2 -9 Acme", "8 -9 Acme"],
        {"B1 C1": NAME, "B2 C2": NAME},
    ),
    "too many to pair by date": (
        ["3 -9 ACME"] * 61,
        ["2 -9 Acme"] * 61,
        {" ".join(sorted(f"{side}{n}" for side in "BC" for n in range(1, 62))): "tie?"},
    ),
    "a return that names nobody": (["3 -70 ACME", "4 70 UNPAID"], [], {"B1 B2": "reversal"}),
    "a return of one of two": (["3 -70 ACME", "3 -70 BIRCH", "4 70 UNPAID"], [], {}),
    "opposites that say nothing": (["3 -70 ACME", "4 70 ACME"], [], {"B1 B2": "reversal?"}),
    "one number, other amounts": (["3 700 ACME INV-1001"], ["2 400 Acme | INV-1001"], {"B1 C1": "different amounts?"}),
    "one payee, other amounts": (["3 700 ACME"], ["2 400 Acme"], {}),
    "two totals for one batch": (
        ["9 30 DEPOSIT", "10 30 DEPOSIT"],
        ["8 10 Acme", "8 20 Birch"],
        {"B1 C1 C2": "batch?"},
    ),
    "some of a busy payee's day": (
        ["9 357.85 ACME"],
        ["8 112.40 Acme", "8 245.45 Acme", "8 98.13 Acme", *(f"20 {n}.{n} Acme" for n in range(20, 50))],
        {"B1 C1 C2": "batch"},
    ),
}


@pytest.mark.parametrize(("bank", "book", "expected"), CASES.values(), ids=CASES)
def test_each_rule_and_each_doubt(bank, book, expected):
    assert found(month_of(bank, book)) == expected


def test_a_busy_payee_is_held_to_its_own_pace():
    def others(bank, book):
        days = [4 + n % 4 for n in range(40)]  # Monday to Thursday
        ours = [f"{day + 1} {n}.17 ACME" for n, day in enumerate(days, 1)] + ["8 7.31 ZED", "5 7.32 ZED"]
        theirs = [f"{day} {n}.17 Acme" for n, day in enumerate(days, 1)] + ["5 7.31 Zed", "5 7.32 Zed"]
        return {key: rule for key, rule in found(month_of(bank + ours, book + theirs)).items() if "B1 " in key}

    assert others(["14 500 ACME"], ["13 500 Acme", "12 500 Acme"]) == {"B1 C1": NAME}
    assert others(["14 500 ZED"], ["13 500 Zed", "12 500 Zed"]) == {"B1 C1 C2": "tie?"}
    assert others(["14 500 ACME"], ["22 500 Acme", "28 500 Birch"]) == {"B1 C1": "dates apart?"}
    assert others(["14 500 ZED"], ["22 500 Zed"]) == {"B1 C1": NAME}


def test_a_transfer_is_not_taken_for_a_cheque_of_a_common_amount():
    sure_bank = ["9 -50 CHEQUE 004183", *(f"3 {n}.17 ACME" for n in range(1, 41))]
    sure_book = ["2 -50 Acme | 004183", *(f"2 {n}.17 Acme" for n in range(1, 41))]
    bank = ["9 -80 BACS BIRCH", *sure_bank]
    book = ["8 -80 Birch | 004184", *sure_book]
    assert found(month_of(bank, book))["B1 C1"] == NAME
    common = [f"28 -80 Supplier {n}" for n in range(1, 10)]
    assert found(month_of(bank, book + common))["B1 C1"] == "cheque or transfer?"


def test_a_quoted_return_is_not_taken_for_a_payment_of_a_common_amount():
    bank = ["3 -50 ACME REF88121", "5 50 RETURNED ACME REF88121"]
    book = ["4 50 Acme", *(f"20 50 Birch | INV-{n}" for n in range(1000, 1010))]
    assert found(month_of(bank, book))["B1 B2"] == "reversal"


def test_names_that_keep_meeting_are_one_payee():
    bank, book = ([f"{day} -{day}.50 {name}" for day in (3, 9, 15)] for name in ("PP*ZDN", "Zeta Design"))
    month = month_of(bank, book)
    assert len(month.matches) == 3 and month.aliases == [("pp zdn", "zeta design")]
    assert not month_of(bank[:2], book[:2]).matches


def test_accounts_are_kept_apart_or_pooled_as_the_cashbook_has_them():
    bank = file("bank", account(["3 -70 TFR OUT", "5 9 ACME"], "1111"), account(["3 70 TFR IN"], "2222", first=3))
    one = file("book", account(["5 9 Acme"]))
    with pytest.raises(UsageError, match=r"1111/GBP, 2222/GBP.*--account"):
        reconcile(bank, one)
    assert found(reconcile(bank, one, accounts=["1111"])) == {"B2 C1": NAME}
    assert found(reconcile(bank, one, accounts=["1111", "2222"])) == {"B2 C1": NAME, "B1 B3": "transfer"}
    both = file("book", account(["3 -70 Transfer"], "1111"), account(["5 9 Acme"], "2222", first=2))
    assert found(reconcile(bank, both)) == {"B1 C1": "transfer"}
    with pytest.raises(UsageError, match="EUR and GBP"):
        reconcile(file("bank", account(["5 9 ACME"], currency="EUR")), one)


def test_a_cashbook_with_the_other_sign_convention_is_turned_and_says_so():
    rows = [f"{n} {n}.25 Acme" for n in range(1, 5)]
    book = file("book", account([row.replace(" ", " -", 1) for row in rows]), signs_assumed=True)
    month = reconcile(file("bank", account(rows)), book)
    assert len(month.matches) == 4 and "signs are turned" in month.notes[0]


ROWS = st.lists(
    st.builds(
        "{} {} {}".format,
        st.integers(1, 12),
        st.sampled_from(["10", "-10", "20", "30", "-30", "12.34", "13.24", "0", "9.99", "0.001"]),
        st.sampled_from(["Acme", "ACME LTD", "Birch", "", "DEPOSIT", "RETURNED ACME", "CHQ 101", "INV-1001", "FEE"]),
    ),
    max_size=14,
)


@settings(max_examples=250)
@given(ROWS, ROWS, st.randoms())
def test_every_penny_is_accounted_for_whatever_the_order(bank, book, rng):
    def contents(month):
        items = month.by_id()
        lines = [[items[line] for line in match.lines] for match in month.matches]
        return sorted(sorted((i.side, i.date, i.amount, i.description) for i in group) for group in lines)

    month = month_of(bank, book)
    assert contents(month) == contents(month_of(rng.sample(bank, len(bank)), rng.sample(book, len(book))))
    while True:
        result = review(month)
        items = month.by_id()
        matched = [items[line] for match in month.matches for line in match.lines]
        listed = [each.item for each in result.outstanding]
        assert sorted(item.id for item in matched + listed if item.id[0] != "D") == sorted(items)
        gap = sum(Decimal(row.split()[1]) for row in bank) - sum(Decimal(row.split()[1]) for row in book)
        assert sum(item.amount if item.side == "bank" else -item.amount for item in listed) == gap
        assert all(check.passed for check in result.checks)
        if not month.suggestions:
            break
        rng.choice([acts.accept, acts.reject])(month, month.suggestions[0].lines[0], by="Ana")


def test_generated_messy_months():
    sys.path.insert(0, str(ROOT / "benchmarks"))
    from months import Generated, by_roundel, score

    recall, precision, _ = score([Generated(seed, 300) for seed in range(20)] + [Generated(0, 3000, 0.3)], by_roundel)
    assert recall >= 0.97 and precision >= 0.998
