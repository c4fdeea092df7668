"""Journals that are proposed for a person to post. Nothing here posts one."""

import datetime
from decimal import Decimal

from msgspec import Struct

from roundel.reconcile.matching.names import name_in
from roundel.reconcile.month import Item, Month

ACCOUNTS = {
    "bank": "Bank",
    "charges": "Bank charges",
    "interest-received": "Interest received",
    "interest-paid": "Interest paid",
    "exchange": "Exchange differences",
    "payables": "Trade payables",
    "receivables": "Trade receivables",
    "suspense": "Suspense",
}
# A "service charge" from a named party is a landlord's, unless it is as small as a bank's.
SMALL_CHARGE = 100


class Journal(Struct, frozen=True):
    line: str
    date: datetime.date
    description: str
    debit: str
    credit: str
    amount: Decimal


def role_of(item: Item) -> str:
    """The account for a line that only the bank has, if its own words say what it is."""
    text = item.text.lower()
    name = name_in(text)
    if item.id[0] == "D" or text.startswith("difference on "):
        return "charges" if "(fee)" in text else "exchange" if "(exchange difference)" in text else "suspense"
    if "interest" in name.purposes:
        return "interest-received" if item.amount > 0 else "interest-paid"
    if "charge" in name.purposes and (not name.words or "bank" in name.all_words or -SMALL_CHARGE <= item.amount < 0):
        return "charges"
    return ""


def journal_for(month: Month, item: Item, choice: str) -> Journal | None:
    if item.side == "bank":
        role, amount, description = role_of(item), item.amount, item.text
        role = role or "suspense" * (choice == "journal")
    elif choice in ("write back", "reissue"):
        role, amount = "payables" if item.amount < 0 else "receivables", -item.amount
        what = "Written back" if choice == "write back" else "Cancelled, to be reissued"
        description = f"{what}: {item.text} {item.cheque or item.reference}".strip()
    else:
        return None
    if not role or not amount:
        return None
    bank, other = (month.policy.accounts.get(key, ACCOUNTS[key]) for key in ("bank", role))
    date = item.date if item.id[0] in "BD" else month.as_of
    return Journal(item.id, date, description, *((bank, other) if amount > 0 else (other, bank)), abs(amount))
