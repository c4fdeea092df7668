"""Bank statements and cashbooks, from the files that banks and ledgers write. A file's content tells its format."""

import os
import re
from decimal import Decimal
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from roundel.documents.pages import Unreadable
from roundel.documents.readers import explained
from roundel.documents.readers.limits import OLE, check_size
from roundel.reconcile.readers.reading import Reading
from roundel.reconcile.statements import Account, CannotRead, Layout, Statement

# For each format, the module and the function in it, which are imported when a file first needs them.
_READERS = {
    "CAMT.053": ("camt", "read"),
    "MT940": ("mt940", "read"),
    "OFX": ("ofx", "read"),
    "BAI2": ("bai2", "read"),
    "PDF": ("pdf", "read"),
    "xlsx": ("grids", "read_workbook"),
    "xls": ("grids", "read_workbook"),
    "HTML": ("grids", "read_html"),
    "CSV": ("grids", "read_csv"),
}
_BINARY = {"PDF": b"%PDF-", "xlsx": b"PK\x03\x04", "xls": OLE}
_SIGNS = {
    "CAMT.053": r"<(?:[\w.-]+:)?BkToCstmr",
    "OFX": r"(?i)<OFX[\s>]|\A\s*OFXHEADER",
    "MT940": r"(?m)^[ \t]*:(?:60[FM]?:[CD]|61:\d{6})",
    "BAI2": r"(?s)\A\s*01,[^,\n]*,[^,\n]*,\d{6,8},.*?[\n/]\s*02,",
    "HTML": r"(?is)\A\s*<(?!.*<Workbook).*<table",
}
_NO_LAYOUT = Layout()
_MOST, _YEARS = Decimal(10**18), range(1900, 2200)


def read_statement(path: str | os.PathLike[str], layout: Layout = _NO_LAYOUT, *, cashbook: bool = False) -> Statement:
    """Read a file's lines, and test them against its own balances. Where they disagree, see `Account.breaks`.

    Args:
        layout: Settles what the file leaves open.
        cashbook: It is a ledger's record of the account, where a debit is money in.

    Raises:
        CannotRead: It is not a statement, is damaged, or can be read in two ways.
    """
    name = os.path.basename(path)
    reading = Reading(layout, cashbook)
    try:
        with explained(name, "reconcile"):
            check_size(path)
            data = Path(path).read_bytes()
            kind, content = _recognised(data)
            module, function = _READERS[kind]
            accounts = getattr(import_module(f"{__name__}.formats.{module}"), function)(content, reading)
            if not accounts:
                raise Unreadable(f"it is {kind}, but holds no statement. Download it again.")
            for account in accounts:
                _check_range(account)
    except Unreadable as error:
        raise CannotRead(str(error)) from error.__cause__
    accounts = list(map(_with_real_period, accounts))
    notes = list(dict.fromkeys(reading.notes))
    return Statement(os.fspath(path), sha256(data).hexdigest(), kind, accounts, notes, reading.signs_assumed)


def _check_range(account: Account) -> None:
    """A damaged field can still parse. Past these bounds, sums would not be exact and ages could not be counted."""
    for line in account.lines:
        if abs(line.amount) >= _MOST:
            raise Unreadable(f"line {line.n} has an amount of more than 18 digits. Correct it, or download it again.")
        if line.date.year not in _YEARS:
            raise Unreadable(f"line {line.n} is dated {line.date}. Correct it, or download it again.")
    if any(balance and abs(balance) >= _MOST for balance in (account.opening, account.closing)):
        raise Unreadable("it has a balance of more than 18 digits. Correct it, or download it again.")


def _with_real_period(account: Account) -> Account:
    """Some systems write the first or the last possible day for a period with no end."""
    start, end = (day if day and day.year in _YEARS else None for day in (account.start, account.end))
    return replace(account, start=start, end=end)


def _recognised(data: bytes) -> tuple[str, bytes | str]:
    for kind, start in _BINARY.items():
        if data[:100].lstrip().startswith(start):
            return kind, data
    from roundel.documents.readers.prose import decode

    # With Latin-1, a name in a code page that is not known costs a few letters, and not the file.
    text = decode(data, "latin_1")
    if not text.strip():
        raise Unreadable("it is empty. Download it again.")
    kind = next((kind for kind, sign in _SIGNS.items() if re.search(sign, text[:50_000])), "CSV")
    if kind == "CSV" and text.lstrip().startswith(("<?xml", "!Type", "!Account")):
        raise Unreadable("it is QIF, or XML that is not CAMT.053 or OFX. Download it as one of those, or as CSV.")
    return kind, text
