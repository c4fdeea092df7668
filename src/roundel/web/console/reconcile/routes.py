"""Bank reconciliations. The work is in `desk`, which loads on first use."""

import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import Response

from roundel.base.errors import UsageError
from roundel.gateway.message import Sent
from roundel.reconcile.statements import Layout
from roundel.web.apis.sessions import Short
from roundel.web.console.inbox import Comment
from roundel.web.http.routes import MESSAGE_BYTES, Route, Visit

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
    name: str
    account: str
    currency: str
    as_of: datetime.date
    preparers: list[str]
    reviewer: str
    signed_by: str
    signed_at: datetime.datetime | None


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


def list_months(visit: Visit) -> list[Heading]:
    """The reconciliations, the latest first."""
    from roundel.web.console.reconcile import service

    return service.headings()


def prepare_month(visit: Visit, body: NewMonth) -> Heading:
    """Match a statement to a cashbook, with you as the preparer. The same statement again keeps what was decided."""
    from roundel.web.console.reconcile import service

    reviewer = body.options.reviewer if body.options else ""
    if reviewer and visit.gateway.people.spelt_or_none(reviewer) is None:  # nobody could ever sign
        raise UsageError(f"Nobody called {reviewer} can sign in. Check the name, or ask the owner to add them.")
    return service.prepare(body, visit.person.name)


def read_month(
    visit: Visit,
    name: str,
    show: Show = "decide",
    search: Short = "",
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 100,
) -> Sheet:
    """A month as it stands, with the first `limit` of one list."""
    from roundel.web.console.reconcile import service, sheet

    return sheet.sheet_of(service.load(name), visit.person.name, show, search, limit)


def look_into_line(visit: Visit, name: str, line: str) -> Table:
    """Lines with the same amount, number or payee, in this month and earlier ones."""
    from roundel.web.console.reconcile import service

    return service.look(name, line)


def act_on_month(visit: Visit, name: str, body: NewAct) -> None:
    """Decide, sign or reopen, under your own name."""
    from roundel.web.console.reconcile import service

    service.act(name, body, visit.person.name)


def download_month(visit: Visit, name: str, output: Output) -> Response:
    """The workbook, the printable page, the journals to import, or the JSON report."""
    from roundel.web.console.reconcile import service

    return service.output(name, output)


ROUTES = [
    Route("GET", "/api/months", list_months, role="reviewer"),
    Route("POST", "/api/months", prepare_month, role="reviewer", status=201, limit=MESSAGE_BYTES),
    Route("GET", "/api/months/{name}", read_month, role="reviewer"),
    Route("GET", "/api/months/{name}/lines/{line}", look_into_line, role="reviewer"),
    Route("POST", "/api/months/{name}/acts", act_on_month, role="reviewer", status=201),
    Route("GET", "/api/months/{name}/files/{output}", download_month, role="reviewer"),
]
