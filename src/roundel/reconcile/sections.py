"""A month as titled tables. The terminal, the page, the workbook and the model all show these."""

import datetime
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path

from msgspec import Struct

from roundel.reconcile.month import Item, Month, money
from roundel.reconcile.reviewing import Outstanding, Review

Cell = str | int | Decimal | datetime.date | None
AGES = {30: "0-30 days", 60: "31-60 days", 90: "61-90 days", 180: "91-180 days"}


class Section(Struct, frozen=True):
    title: str
    head: list[str]
    rows: Iterable[list[Cell]]
    totals: tuple[int, ...] = ()  # the rows that are sums


def cell_text(cell: Cell) -> str:
    return money(cell) if isinstance(cell, Decimal) else "" if cell is None else str(cell)


def is_figure(head: str) -> bool:
    return head.partition(" ")[0] in ("Amount", "Bank", "Cashbook", "Days", "Match")


def title(month: Month) -> str:
    account = " ".join(filter(None, [month.account, f"({month.currency})" * bool(month.currency)]))
    return f"Bank reconciliation{' of ' * bool(month.account) or ' ' * bool(account)}{account} at {month.as_of}"


def status(month: Month) -> str:
    signed = month.signature
    end = f"Signed by {signed.by} on {signed.at:%Y-%m-%d}." if signed else "Not signed."
    return f"Prepared by {', '.join(month.preparers)}. {end}"


def reconciliation(month: Month, found: Review) -> Section:
    t = found.totals
    rows: dict[str, Decimal | None] = {
        "Balance on the bank statement": t.bank,
        "Deposits in transit": t.deposits_in_transit,
        "Unpresented cheques and payments": t.unpresented_payments,
        "Adjusted bank balance": t.adjusted_bank,
        "Balance in the cashbook": t.cashbook,
        "Bank items with a proposed journal": t.proposed_journals,
        "Other bank items not in the cashbook": t.other_bank_items,
        "Adjusted cashbook balance": t.adjusted_cashbook,
        "Difference": t.difference,
    }
    cells: list[list[Cell]] = [[label, "not stated" if value is None else value] for label, value in rows.items()]
    return Section("Reconciliation", ["Item", f"Amount {month.currency}".strip()], cells, (3, 7, 8))


def checks(_: Month, found: Review) -> Section:
    return Section("Checks", ["Check", "Result", "Detail"], [[c.name, c.verdict, c.detail] for c in found.checks])


def line_cells(item: Item) -> list[Cell]:
    return [item.id, item.date, item.text, item.reference or item.cheque, item.amount]


LINE_HEADINGS = ["Line", "Date", "Description", "Reference", "Amount"]


def _decision(each: Outstanding) -> str:
    done = each.decision
    return f"{done.choice}, by {done.by}{': ' * bool(done.comment)}{done.comment}" if done else ""


def outstanding(_: Month, found: Review) -> Section:
    def age(days: int) -> str:
        return next((label for limit, label in AGES.items() if days <= limit), "over 180 days")

    rows: list[list[Cell]] = [
        [*line_cells(o.item), o.item.side, o.kind, o.days, age(o.days)] for o in found.outstanding
    ]
    return Section("Outstanding items", [*LINE_HEADINGS, "Side", "Kind", "Days", "Age"], rows)


def exceptions(month: Month, found: Review) -> Section:
    owner = month.policy.reviewer or "the reviewer"
    rows: list[list[Cell]] = [
        [
            *line_cells(o.item),
            f"{o.flag}: {o.kind}",
            o.days,
            owner,
            _decision(o) or f"to decide: {', '.join(o.choices)}",
        ]
        for o in found.outstanding
        if o.choices
    ]
    return Section("Exceptions", [*LINE_HEADINGS, "Flag", "Days", "Owner", "Decision"], rows)


def suggestions(month: Month, _: Review) -> Section:
    items = month.by_id() if month.suggestions else {}
    rows: list[list[Cell]] = [
        ["" if n else each.kind, *line_cells(items[key]), "" if n else each.reason]
        for each in month.suggestions
        for n, key in enumerate(each.lines)
    ]
    return Section("Suggestions", ["Suspected", *LINE_HEADINGS, "Why"], rows)


def journals(_: Month, found: Review) -> Section:
    rows: list[list[Cell]] = [[j.line, j.date, j.description, j.debit, j.credit, j.amount] for j in found.journals]
    return Section("Proposed journals", ["Line", "Date", "Description", "Debit", "Credit", "Amount"], rows)


def matches(month: Month, _: Review) -> Section:
    def rows() -> Iterator[list[Cell]]:
        items = month.by_id()
        for n, match in enumerate(month.matches, 1):
            for item in (items[key] for key in match.lines):
                amounts = [item.amount, None] if item.side == "bank" else [None, item.amount]
                yield [n, match.rule, *line_cells(item)[:-1], *amounts, match.by]

    return Section("Matches", ["Match", "Rule", *LINE_HEADINGS[:-1], "Bank", "Cashbook", "By"], rows())


def inputs(month: Month, _: Review) -> Section:
    rows: list[list[Cell]] = [[each.role, Path(each.file).name, each.sha256] for each in month.inputs]
    return Section("Inputs", ["Input", "File", "SHA-256"], rows)


def history(month: Month, _: Review) -> Section:
    rows: list[list[Cell]] = [
        [f"{a.at:%Y-%m-%d %H:%M} UTC", a.by, a.what + " (lapsed)" * a.lapsed, " ".join(a.lines), a.choice, a.comment]
        for a in month.acts
    ]
    return Section("History", ["When", "Who", "Act", "Lines", "Detail", "Comment"], rows)


SUMMARY = (reconciliation, checks, exceptions, suggestions, outstanding, journals)
ALL = (*SUMMARY, matches, inputs, history)
