"""Caldergate's bank account: a signed April, a clean May with one old cheque, and a messy June."""

import csv
import datetime
import random
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from roundel.grounded.demo import COMPANY
from roundel.reconcile import acts
from roundel.reconcile.outputs import report_json
from roundel.reconcile.preparing import reconcile
from roundel.reconcile.reviewing import review

ACCOUNT = "GB33CALD20417731550928"
OPENING = Decimal("412380.55")
CUSTOMERS = [
    "Ashgrove Garden Centres",
    "Birchall Home Stores",
    "Dunmore Foods",
    "Eastleigh Pharma",
    "Fairhurst Toys",
    "Glenholme Drinks",
    "Ivybridge Outdoor",
]
SUPPLIERS = ["Northway Freight", "Pennine Parcels", "Coastal Haulage", "Redcar Pallets", "Tollgate Fuel Cards"]
REMITTANCE = """From: accounts@larkfield.example
To: ar@caldergate.example
Date: Tue, 23 Jun 2026 09:12:00 +0100
Subject: Remittance advice from Larkfield Retail Group

Larkfield Retail Group has today paid £7,420.00 for invoice INV-26931, on behalf of its subsidiary Birchall Home Stores.
"""


MONTH_NAMES = {4: "april", 5: "may", 6: "june"}


class Entry(NamedTuple):
    """A payment as each side shows it. A day of 0 means that the side does not have it this month."""

    amount: str
    booked: int
    payee: str
    reference: str
    cleared: int
    narrative: str
    banked: str = ""  # the bank's amount, where it differs


def _routine(month: int, count: int) -> list[Entry]:
    """Payments that match: receipts and supplier payments by turns, and every ninth a cheque."""
    rng = random.Random(month)
    entries = []
    for n in range(count):
        day = 1 + n * 25 // count
        amount = str(Decimal(rng.randrange(80_000, 3_800_000)) / 100)
        cleared = day + rng.randrange(3)
        if n % 9 == 8:
            number = f"{4160 + month * 5 + n // 9:06}"
            entries.append(Entry(f"-{amount}", day, rng.choice(SUPPLIERS), number, cleared + 1, f"CHEQUE {number}"))
        elif n % 2:
            name = rng.choice(SUPPLIERS)
            entries.append(Entry(f"-{amount}", day, name, f"PV{month}{n:03}", cleared, f"BACS {name.upper()[:18]}"))
        else:
            name = rng.choice(CUSTOMERS)
            invoice = f"INV-26{month}{n:02}"
            entries.append(Entry(amount, day, name, invoice, cleared, f"FPI {name.upper()[:18]} {invoice}"))
    return entries


APRIL = [
    *_routine(4, 8),
    Entry("-1850.00", 14, "Hexley Signs", "004182", 0, ""),
    Entry("-3264.80", 28, "Redcar Pallets", "004183", 0, ""),
    Entry("9115.20", 30, "Dunmore Foods", "INV-26490", 0, ""),
]
MAY = [
    Entry("9115.20", 0, "", "", 1, "FPI DUNMORE FOODS INV-26490"),
    Entry("-3264.80", 0, "", "", 5, "CHEQUE 004183"),
    *_routine(5, 42),
    Entry("-18500.00", 1, "Warehouse rent", "", 1, "SO THORNE ESTATES"),
    Entry("-61244.18", 27, "Wages and salaries", "", 28, "BACS PAYROLL"),
    Entry("-86.40", 29, "Bank charges", "", 29, "ACCOUNT CHARGES"),
    Entry("11742.65", 0, "", "", 20, "DEPOSIT 500871"),
    Entry("4980.15", 19, "Fairhurst Toys", "500871", 0, ""),
    Entry("6762.50", 19, "Ivybridge Outdoor", "500871", 0, ""),
    Entry("-2716.30", 29, "Coastal Haulage", "004189", 0, ""),
    Entry("5308.00", 29, "Eastleigh Pharma", "INV-26590", 0, ""),
]
JUNE = [
    Entry("5308.00", 0, "", "", 1, "FPI EASTLEIGH PHARMA INV-26590"),
    Entry("-2716.30", 0, "", "", 4, "CHEQUE 004189"),
    *_routine(6, 36),
    Entry("-18500.00", 1, "Warehouse rent", "", 1, "SO THORNE ESTATES"),
    Entry("-4590.00", 9, "Redcar Pallets", "004197", 15, "CHEQUE 004197", "-4950.00"),
    Entry("12600.00", 11, "Nordvik Trading AS", "INV-26902", 12, "SWIFT NORDVIK TRADING INV-26902", "12582.00"),
    Entry("-2140.75", 16, "Tollgate Fuel Cards", "PV6901", 17, "DD TOLLGATE FUEL CARDS PV6901"),
    Entry("-2140.75", 16, "Tollgate Fuel Cards", "PV6901", 0, ""),
    Entry("-975.00", 18, "Marlow Cleaning", "", 19, "BACS KESTREL SECURITY"),
    Entry("3300.00", 0, "", "", 8, "BGC OAKHAM CERAMICS 77120"),
    Entry("-3300.00", 0, "", "", 10, "RETURNED OAKHAM CERAMICS 77120"),
    Entry("7420.00", 0, "", "", 23, "FPI LARKFIELD RETAIL GRP"),
    Entry("-91.15", 0, "", "", 30, "ACCOUNT CHARGES"),
    Entry("214.62", 0, "", "", 30, "CREDIT INTEREST"),
    Entry("8841.10", 30, "Glenholme Drinks", "INV-26960", 0, ""),
]


class Balances(NamedTuple):
    bank: Decimal
    cashbook: Decimal


def write_demo(folder: Path) -> None:
    """Write the bank's files into `bank`, and a remittance advice into `documents`, which must exist."""
    bank = folder / "bank"
    bank.mkdir(parents=True, exist_ok=True)
    (folder / "documents" / "Remittance from Larkfield.eml").write_text(REMITTANCE, "utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        end_of_april = _write_month(Path(scratch), 4, APRIL, Balances(OPENING, OPENING))
        april = reconcile(
            Path(scratch, "statement-april.sta"), Path(scratch, "cashbook-april.csv"), preparer="A. Okafor"
        )
        acts.sign(april, by="M. Reyes")
        (bank / "signed-april.json").write_bytes(report_json(april, review(april)))
    end_of_may = _write_month(bank, 5, MAY, end_of_april)
    _write_month(bank, 6, JUNE, end_of_may)


def _write_month(folder: Path, month: int, entries: list[Entry], opening: Balances) -> Balances:
    """Write both files. Gives their closing balances."""
    name = MONTH_NAMES[month]
    return Balances(
        _write_statement(folder / f"statement-{name}.sta", month, entries, opening.bank),
        _write_cashbook(folder / f"cashbook-{name}.csv", month, entries, opening.cashbook),
    )


def _write_statement(path: Path, month: int, entries: list[Entry], balance: Decimal) -> Decimal:
    """In MT940."""
    first = datetime.date(2026, month, 1)
    last = datetime.date(2026, month + 1, 1) - datetime.timedelta(1)
    lines = [f":20:CALD26{month:02}", f":25:{ACCOUNT}", f":28C:{month}", f":60F:{_swift_balance(balance, first)}"]
    for entry in sorted((entry for entry in entries if entry.cleared), key=lambda entry: entry.cleared):
        amount = Decimal(entry.banked or entry.amount)
        balance += amount
        lines.append(f":61:{first.replace(day=entry.cleared):%y%m%d}{_side(amount)}{_swift_digits(amount)}NTRFNONREF")
        lines.append(f":86:{entry.narrative}")
    lines += [f":62F:{_swift_balance(balance, last)}", "-", ""]
    path.write_text("\n".join(lines))
    return balance


def _side(amount: Decimal) -> str:
    return "D" if amount < 0 else "C"


def _swift_digits(amount: Decimal) -> str:
    return f"{abs(amount):.2f}".replace(".", ",")


def _swift_balance(balance: Decimal, day: datetime.date) -> str:
    return f"{_side(balance)}{day:%y%m%d}GBP{_swift_digits(balance)}"


def _write_cashbook(path: Path, month: int, entries: list[Entry], balance: Decimal) -> Decimal:
    """In CSV."""
    first = datetime.date(2026, month, 1)
    rows = [
        [f"{COMPANY}: cashbook"],
        ["Date", "Details", "Reference", "Receipts", "Payments", "Balance"],
        [f"{first:%d/%m/%Y}", "Opening balance", "", "", "", f"{balance:.2f}"],
    ]
    for entry in sorted((entry for entry in entries if entry.booked), key=lambda entry: entry.booked):
        amount = Decimal(entry.amount)
        balance += amount
        day = first.replace(day=entry.booked)
        amounts = [f"{amount:.2f}", ""] if amount > 0 else ["", f"{-amount:.2f}"]
        rows.append([f"{day:%d/%m/%Y}", entry.payee, entry.reference, *amounts, f"{balance:.2f}"])
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return balance
