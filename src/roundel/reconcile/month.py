"""One account's reconciliation for one period, as it is stored: its lines, what matched, and who did what."""

import datetime
import unicodedata
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from roundel.base.errors import UsageError

FORMAT = 1
Side = Literal["bank", "cashbook"]
# The letter that starts a line's id says where the line is from.
STATEMENT = "B"
CASHBOOK = "C"
BROUGHT_FORWARD = "F"
DIFFERENCE = "D"  # what is left over from a match by hand; it is worked out, and not stored


class Item(Struct, frozen=True, omit_defaults=True, gc=False):
    """A line. Its id is B, C or F (bank, cashbook, brought forward) and its number in that file."""

    id: str
    side: Side
    date: datetime.date
    amount: Decimal
    description: str = ""
    reference: str = ""
    party: str = ""
    cheque: str = ""
    account: str = ""  # set only where a file has several

    @property
    def text(self) -> str:
        named = self.party.casefold() in self.description.casefold()
        return self.description if named else f"{self.party} {self.description}".strip()


class Match(Struct, frozen=True, omit_defaults=True, gc=False):
    lines: tuple[str, ...]
    rule: str
    by: str = ""  # the person who made or accepted it


class Suggestion(Struct, frozen=True, gc=False):
    lines: tuple[str, ...]
    kind: str
    reason: str


class Act(Struct, frozen=True, omit_defaults=True):
    """Something that a person did."""

    what: Literal["prepare", "accept", "reject", "match", "unmatch", "decide", "sign", "reopen"]
    by: str
    at: datetime.datetime
    lines: tuple[str, ...] = ()
    choice: str = ""
    comment: str = ""
    lapsed: bool = False  # the files changed, and its lines are no longer what they were
    was: tuple[str, ...] = ()  # what a lapsed act's lines were, so that it holds again if they come back


class Input(Struct, frozen=True):
    role: str
    file: str
    sha256: str


class Balances(Struct, frozen=True):
    """What one side's file, or the preparer, states."""

    opening: Decimal | None = None
    closing: Decimal | None = None
    proof: str = ""


class Before(Struct, frozen=True):
    """What the month takes from the one before it."""

    name: str
    bank: Decimal | None
    cashbook: Decimal | None
    signed: str  # by whom; empty if it is not signed
    seal: str = ""
    reopened: bool = False


class Policy(Struct, frozen=True):
    reviewer: str = ""  # the only person who may decide on a flagged line
    flag_days: int = 30
    stale_months: int = 6
    accounts: dict[str, str] = {}  # the ledger's own names or codes, for proposed journals


class Month(Struct):
    name: str
    account: str
    currency: str
    as_of: datetime.date
    inputs: list[Input]
    bank: Balances
    cashbook: Balances
    ledger_balance: Decimal | None
    before: Before | None
    policy: Policy
    items: list[Item]
    matches: list[Match] = []
    suggestions: list[Suggestion] = []
    aliases: list[tuple[str, str]] = []  # the bank's and the cashbook's names for one payee
    acts: list[Act] = []
    notes: list[str] = []
    format: int = FORMAT

    @property
    def preparers(self) -> list[str]:
        return list(dict.fromkeys(act.by for act in self.acts if act.what == "prepare"))

    @property
    def signature(self) -> Act | None:
        return self.acts[-1] if self.acts and self.acts[-1].what == "sign" else None

    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}


def difference(items: list[Item]) -> Decimal:
    """What the bank has, less what the cashbook has."""
    return sum((item.amount if item.side == "bank" else -item.amount for item in items), Decimal(0))


def money(amount: Decimal | None) -> str:
    """With at least two decimals, and never rounded."""
    if amount is None:
        return "not stated"
    return f"{amount + 0:,.{max(2, -int(amount.normalize().as_tuple().exponent))}f}"


def same_person(one: str, other: str) -> bool:
    """Case, spacing and punctuation do not make another person."""
    first, second = (
        "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) for name in (one, other)
    )
    return first == second


def act(what: str, by: str, lines: tuple[str, ...] = (), choice: str = "", comment: str = "") -> Act:
    if not any(map(str.isalnum, by)):
        raise UsageError("Each act is recorded under a name. Say who you are.")
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    return Act(what, " ".join(by.split()), now, lines, choice, comment.strip())  # type: ignore[arg-type]
