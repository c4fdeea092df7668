"""A month as the console shows it: the bank's lines and the cashbook's, side by side."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from roundel.extend import counted
from roundel.reconcile import sections
from roundel.reconcile.month import Item, Month, difference, money, same_person
from roundel.reconcile.notices import restored_note
from roundel.reconcile.reviewing import Outstanding, Review, obstacles_to_signing, review
from roundel.reconcile.store import Months
from roundel.web.console.reconcile.schemas import Group, Heading, Kind, Line, Sheet, Show, Table
from roundel.web.console.reconcile.wording import for_console

TABLE_ROWS = 1000  # the workbook has them all
TABLES = {
    "reconciliation": sections.reconciliation,
    "checks": sections.checks,
    "journals": sections.journals,
    "inputs": sections.inputs,
    "history": sections.history,
}


def heading_of(month: Month) -> Heading:
    signature = month.signature
    return Heading(
        name=month.name,
        account=month.account,
        currency=month.currency,
        as_of=month.as_of,
        preparers=month.preparers,
        reviewer=month.policy.reviewer,
        signed_by=signature.by if signature else "",
        signed_at=signature.at if signature else None,
    )


def table_of(section: sections.Section) -> Table:
    rows = [list(map(sections.cell_text, row)) for row in islice(section.rows, TABLE_ROWS)]
    figures = [n for n, head in enumerate(section.head) if sections.is_figure(head)]
    return Table(section.head, rows, figures, section.totals)


def sheet_of(months: Months, month: Month, viewer: str, show: Show, search: str, limit: int) -> Sheet:
    """A month for one viewer, with the first `limit` groups of the list `show` that fit the search."""
    found = review(month)
    counts = {
        "decide": len(month.suggestions) + len(found.undecided),
        "outstanding": len(found.outstanding),
        "matches": len(month.matches),
    }
    groups: Iterable[Group] = _groups(month, found, show)
    total = counts[show]
    if search.strip():
        groups = [group for group in groups if _fits(group, search)]
        total = len(groups)
    return Sheet(
        month=heading_of(month),
        counts=counts,
        groups=list(islice(groups, limit)),
        found=total,
        tables=_tables(month, found),
        notes=[for_console(restored_note(note)) for note in month.notes] + months.warnings(month),
        obstacles=[for_console(obstacle) for obstacle in obstacles_to_signing(month, found)],
        barred=_why_barred(month, viewer),
        may_decide=_may_decide(month, viewer),
        revision=len(month.acts),
    )


def _tables(month: Month, found: Review) -> dict[str, Table]:
    worded = replace(found, checks=[replace(check, detail=for_console(check.detail)) for check in found.checks])
    return {name: table_of(make(month, worded)) for name, make in TABLES.items()}


def _may_decide(month: Month, viewer: str) -> bool:
    return not month.policy.reviewer or same_person(viewer, month.policy.reviewer)


def _why_barred(month: Month, viewer: str) -> str:
    """Why the viewer may not sign, whatever is decided; or nothing."""
    if any(same_person(viewer, preparer) for preparer in month.preparers):
        return f"You prepared this month, so {month.policy.reviewer or 'someone else'} must sign it."
    return "" if _may_decide(month, viewer) else f"Only {month.policy.reviewer} can sign this month."


def _groups(month: Month, found: Review, show: Show) -> Iterator[Group]:
    """Made only as they are read, since a month can have very many."""
    items = month.by_id()
    if show == "matches":
        for match in month.matches:
            note = f"By {match.by}" if match.by else ""
            yield _group("match", [items[line] for line in match.lines], match.rule, note)
    elif show == "outstanding":
        yield from map(_outstanding_group, found.outstanding)
    else:
        for each in month.suggestions:
            yield _group("suggestion", [items[line] for line in each.lines], each.kind, each.reason)
        yield from map(_outstanding_group, found.undecided)


def _outstanding_group(each: Outstanding) -> Group:
    age = f"Outstanding for {counted(each.days, 'day')}"
    group = _group("item", [each.item], each.kind, f"{age}, and stale." if each.stale else f"{age}.")
    group.choices = each.choices
    if each.decision:
        text = sections.decision_text(each.decision)
        group.decision = text[0].upper() + text[1:]
    return group


def _group(kind: Kind, items: list[Item], label: str, note: str) -> Group:
    bank = [_line(item) for item in items if item.side == "bank"]
    cashbook = [_line(item) for item in items if item.side == "cashbook"]
    gap = difference(items) if kind == "match" else None  # a suggestion's reason states its own
    return Group(kind, bank, cashbook, label, note, money(gap) if gap else "")


def _line(item: Item) -> Line:
    return Line(item.id, item.date, item.text, item.reference or item.cheque, money(item.amount))


def _fits(group: Group, search: str) -> bool:
    """Whether it has every word of the search. Commas are ignored, so 1850 finds 1,850.00."""
    lines = (
        f"{each.id} {each.date} {each.text} {each.reference} {each.amount}" for each in group.bank + group.cashbook
    )
    text = " ".join([group.label, *lines]).casefold().replace(",", "")
    return all(word in text for word in search.casefold().replace(",", "").split())
