"""A bank statement or a cashbook, in no bank's format."""

import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from roundel import UsageError


class CannotRead(UsageError):
    """A file is not a statement, is damaged, or can be read in two ways. The message names the cure."""


class Line(Struct, frozen=True, gc=False):
    """One transaction."""

    n: int  # counts the file's transactions from 1, in the file's order, across its accounts
    date: datetime.date
    amount: Decimal  # money in is positive
    description: str = ""
    reference: str = ""
    party: str = ""  # the payee or the payer, where the file names one apart from the description
    cheque: str = ""  # where the file has a field for its number


class Account(Struct, frozen=True):
    """One account in one currency. Its statements in one file, such as one for each day, are joined."""

    id: str
    currency: str
    lines: list[Line]
    opening: Decimal | None = None
    closing: Decimal | None = None
    start: datetime.date | None = None  # the period, where the file states it
    end: datetime.date | None = None
    proof: str = ""  # which of the file's own figures the lines were tested against; empty if it has none
    breaks: list[str] = []  # a sentence for each place where those figures and the lines disagree


class Statement(Struct, frozen=True):
    """What a bank's or a ledger's file holds, and how it was read."""

    file: str
    sha256: str
    format: str
    accounts: list[Account]
    notes: list[str] = []  # how the file was read, and what was left out
    signs_assumed: bool = False  # nothing but convention says which way is money in

    @property
    def lines(self) -> list[Line]:
        """Every account's lines, in the file's order."""
        return sorted((line for account in self.accounts for line in account.lines), key=lambda line: line.n)


class Layout(Struct, frozen=True, omit_defaults=True):
    """What a person can say about a file that can be read in more than one way."""

    dates: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    money_in: Literal["credit", "debit", "positive", "negative"] | None = None
    columns: dict[str, str] = {}  # a role, such as `amount`, to a header or a column's number from 1
    sheet: str = ""
