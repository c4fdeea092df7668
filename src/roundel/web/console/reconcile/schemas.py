"""What the reconciliation routes take and return."""

import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from roundel.gateway.message import Sent
from roundel.reconcile.statements import Layout
from roundel.web.http.schemas import Comment, Short

Show = Literal["decide", "outstanding", "matches"]
Kind = Literal["match", "suggestion", "item"]
Output = Literal["workbook", "page", "journals", "json"]


class Options(Struct, omit_defaults=True):
    """As those of `roundel reconcile`. `previous` is the name of a signed month."""

    previous: Short = ""
    reviewer: Short = ""
    accounts: tuple[Short, ...] = ()
    ledger_balance: Short | None = None
    statement_opening: Short | None = None
    statement_closing: Short | None = None
    cashbook_opening: Short | None = None
    as_of: datetime.date | None = None
    statement_layout: Layout = Layout()
    cashbook_layout: Layout = Layout()


class NewMonth(Struct):
    """`previous` is last month's signed file, if that month is not kept here."""

    statement: Sent
    cashbook: Sent
    previous: Sent | None = None
    opening_items: Sent | None = None
    options: Options | None = None


class NewAct(Struct):
    """With `seen`, the `revision` that was read, it is refused if it would now mean something else."""

    what: Literal["accept", "reject", "match", "unmatch", "decide", "sign", "reopen"]
    lines: Annotated[tuple[Short, ...], Meta(max_length=1000)] = ()
    choice: Short = ""
    comment: Comment = ""
    seen: Annotated[int, Meta(ge=0, le=2**31)] | None = None


class Heading(Struct):
    """A month that cannot be read has only its name and the `problem`."""

    name: str
    account: str = ""
    currency: str = ""
    as_of: datetime.date | None = None
    preparers: list[str] = []
    reviewer: str = ""
    signed_by: str = ""
    signed_at: datetime.datetime | None = None
    problem: str = ""


class Line(Struct):
    id: str
    date: datetime.date
    text: str
    reference: str
    amount: str


class Group(Struct):
    """Lines that are shown side by side: a match, a suggestion or one outstanding item."""

    kind: Kind
    bank: list[Line]
    cashbook: list[Line]
    label: str
    note: str = ""
    difference: str = ""
    choices: tuple[str, ...] = ()
    decision: str = ""


class Table(Struct):
    head: list[str]
    rows: list[list[str]]
    figures: list[int]  # the columns that hold numbers
    totals: tuple[int, ...]  # the rows that are sums


class Sheet(Struct):
    """`found` counts the groups that fit the search. `barred` says why you may not sign, whatever is decided."""

    month: Heading
    counts: dict[str, int]
    groups: list[Group]
    found: int
    tables: dict[str, Table]
    notes: list[str]
    obstacles: list[str]
    barred: str
    may_decide: bool
    revision: int
