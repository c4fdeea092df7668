"""A month as the console shows it: the bank's lines and the cashbook's, side by side."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from roundel.base.errors import counted
from roundel.reconcile import acts, sections
from roundel.reconcile.month import Item, Month, difference, money, same_person
from roundel.reconcile.reviewing import Outstanding, Review, review
from roundel.reconcile.store import Months
from roundel.web.console.reconcile.routes import Group, Heading, Kind, Line, Sheet, Show, Table
from roundel.web.console.reconcile.wording import for_console

TABLE_ROWS = 1000  # the workbook has them all
TABLES = (sections.reconciliation, sections.checks, sections.journals, sections.inputs, sections.history)


def heading_of(month: Month) -> Heading:
    signed = (month.signature.by, month.signature.at) if month.signature else ("", None)
    return Heading(
        month.name, month.account, month.currency, month.as_of, month.preparers, month.policy.reviewer, *signed
    )


def table_of(section: sections.Section) -> Table:
    rows = [list(map(sections.cell_text, row)) for row in islice(section.rows, TABLE_ROWS)]
    return Table(
        section.head, rows, [n for n, head in enumerate(section.head) if sections.is_figure(head)], section.totals
    )


def sheet_of(month: Month, viewer: str, show: Show, search: str, limit: int) -> Sheet:
    found = review(month)
    counts = {
        "decide": len(month.suggestions) + len(found.undecided),
        "outstanding": len(found.outstanding),
        "matches": len(month.matches),
    }
    groups = _groups(month, found, show)
    if search.strip():
        fitting = [group for group in groups if _fits(group, search)]
        shown, total = fitting[:limit], len(fitting)
    else:
        shown, total = list(islice(groups, limit)), counts[show]
    tables = {make.__name__: table_of(make(month, found)) for make in TABLES}
    for row in tables["checks"].rows:
        row[-1] = for_console(row[-1])
    may_decide = not month.policy.reviewer or same_person(viewer, month.policy.reviewer)
    barred = "" if may_decide else f"Only {month.policy.reviewer} can sign this month."
    if any(same_person(viewer, preparer) for preparer in month.preparers):
        barred = f"You prepared this month, so {month.policy.reviewer or 'someone else'} must sign it."
    notes, obstacles = (
        list(map(for_console, texts))
        for texts in ([*month.notes, *Months().warnings(month)], acts.obstacles(month, found))
    )
    return Sheet(heading_of(month), counts, shown, total, tables, notes, obstacles, barred, may_decide, len(month.acts))


def _groups(month: Month, found: Review, show: Show) -> Iterator[Group]:
    items = month.by_id()
    if show == "matches":
        return (
            _group("match", map(items.__getitem__, each.lines), each.rule, f"By {each.by}" * bool(each.by))
            for each in month.matches
        )
    if show == "outstanding":
        return map(_item, found.outstanding)
    suggested = (_group("suggestion", map(items.__getitem__, s.lines), s.kind, s.reason) for s in month.suggestions)
    return chain(suggested, map(_item, found.undecided))


def _item(each: Outstanding) -> Group:
    age = f"Outstanding for {counted(each.days, 'day')}{', and stale' * each.stale}."
    group = _group("item", [each.item], each.kind, age)
    group.choices = each.choices
    if done := each.decision:
        group.decision = f"{done.choice.capitalize()}, by {done.by}{': ' * bool(done.comment)}{done.comment}"
    return group


def _group(kind: Kind, lines: Iterable[Item], label: str, note: str) -> Group:
    items = list(lines)
    bank, book = ([_line(item) for item in items if item.side == side] for side in ("bank", "cashbook"))
    gap = difference(items) if kind == "match" else None  # a suggestion's reason states its own
    return Group(kind, bank, book, label, note, money(gap) if gap else "")


def _line(item: Item) -> Line:
    return Line(item.id, item.date, item.text, item.reference or item.cheque, money(item.amount))


def _fits(group: Group, search: str) -> bool:
    lines = (f"{x.id} {x.date} {x.text} {x.reference} {x.amount}" for x in (*group.bank, *group.cashbook))
    text = " ".join([group.label, *lines]).casefold().replace(",", "")
    return all(word in text for word in search.casefold().replace(",", "").split())
