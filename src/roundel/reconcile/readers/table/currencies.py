"""A table with amount columns in several currencies: accounts side by side, or one account valued twice."""

from collections import defaultdict
from decimal import Decimal

from roundel.documents.pages import Unreadable
from roundel.reconcile.notices import Notice
from roundel.reconcile.readers.headings import folded, role_of
from roundel.reconcile.readers.money import currency_in, either
from roundel.reconcile.readers.reading import Reading
from roundel.reconcile.readers.table.header import MONEY, SAMPLE, Rows, find_header
from roundel.reconcile.readers.table.labels import label_in

Groups = dict[str, dict[int, str]]  # for each currency, its columns' roles; a heading that names none is under ""


def by_currency(rows: Rows, reading: Reading) -> list[Rows]:
    """A table for each currency that is an account's. Rows and columns keep their places."""
    start, names = find_header(rows, reading.layout.columns) or (0, [])
    groups: Groups = defaultdict(dict)
    for at, name in enumerate(names):
        if (role := role_of(name)[0]) in (*MONEY, "balance"):
            groups[currency_in(name)][at] = role
    paid = {code: columns for code, columns in groups.items() if any(role in MONEY for role in columns.values())}
    if len(paid) < 2:
        return [rows]
    # Totals and balances can have every currency, whatever the lines have.
    ways = [{} if label_in(row)[1] or not _has_text(row, groups) else _ways(row, paid) for row in rows[start:]]
    used = [code for code in paid if any(code in each for each in ways)]
    is_valued_twice = any(len(set(each.values())) < len(each) for each in ways)
    if given := _given(names, paid, reading):
        chosen = given
    elif len(used) > 1 and not is_valued_twice and "" not in used:
        days = {at for at, name in enumerate(names) if role_of(name)[0] == "date"}
        reading.notes.append(f"Its columns in {' and '.join(used)} are read as an account each.")
        return [_only(code, rows, start, paid, days) for code in used]
    elif len(used) < 2 or not is_valued_twice or ("" in groups and _balanced(groups) == [""]):
        return [rows]  # the rank of the headings decides, or which column moves the balance
    else:
        complete = [code for code in used if all(code in each for each in ways if each)]
        chosen = [code for code in _balanced(paid) if code in used] or complete
        if len(chosen) != 1 and _are_equal(rows[start : start + SAMPLE], paid):
            chosen = [max(used)]
        firsts = {code: next((names[at], role) for at, role in paid[code].items() if role in MONEY) for code in used}
        _say(chosen, firsts, reading)
    return [_only(chosen[0], rows, start, paid, None)] if len(chosen) == 1 else [rows]


def _ways(row: list[str], paid: Groups) -> dict[str, bool]:
    """The currencies in which a row has an amount, and its direction in each."""
    return {
        code: (figure > 0) == (role in ("debit", "out"))
        for code, columns in paid.items()
        for at, role in columns.items()
        if role in MONEY and at < len(row) and (figure := either(row[at]))
    }


def _has_text(row: list[str], groups: Groups) -> bool:
    return any(cell and not any(at in columns for columns in groups.values()) for at, cell in enumerate(row))


def _balanced(groups: Groups) -> list[str]:
    return [code for code, columns in groups.items() if "balance" in columns.values()]


def _are_equal(rows: Rows, paid: Groups) -> bool:
    """A ledger repeats the amounts of an account that is in its own currency."""

    def sizes(row: list[str], columns: dict[int, str]) -> frozenset[Decimal]:
        figures = (either(row[at]) for at, role in columns.items() if role in MONEY and at < len(row))
        return frozenset(abs(figure) for figure in figures if figure)

    return all(len({sizes(row, columns) for columns in paid.values()}) == 1 for row in rows)


def _given(names: list[str], paid: Groups, reading: Reading) -> list[str]:
    """The currencies of the amount columns that the person named. One such column brings the others of its currency."""
    wanted = {folded(name) for role, name in reading.layout.columns.items() if role in MONEY} - {"none"}
    found = [code for code in paid if any(wanted & {folded(names[at]), str(at + 1)} for at in paid[code])]
    return found or list(paid) * bool(wanted)


def _say(chosen: list[str], headings: dict[str, tuple[str, str]], reading: Reading) -> None:
    if len(chosen) != 1:
        options = [Notice(reading.option("column"), f' "{role}={name}"') for name, role in headings.values()]
        problem = "its lines have amounts in two currencies."
        raise Unreadable(Notice(problem, " Say which is the account's, with ", Notice.joined(" or ", options), "."))
    others = ", ".join(repr(name) for code, (name, _) in headings.items() if code != chosen[0])
    reading.notes.append(f"Amounts are those of {headings[chosen[0]][0]!r}, and not {others}.")


def _only(code: str, rows: Rows, start: int, paid: Groups, days: set[int] | None) -> Rows:
    """Given the date columns, another account's line is cut down to its dates, which the next line may take."""
    others = {at for each, columns in paid.items() if each != code for at in columns}
    kept = rows[: start - 1]
    for row in rows[start - 1 :]:
        if days is not None and (ways := _ways(row, paid)) and code not in ways:
            kept.append([cell if at in days else "" for at, cell in enumerate(row)])
        else:
            kept.append(["" if at in others else cell for at, cell in enumerate(row)])
    return kept
