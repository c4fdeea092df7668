"""Which column of a table holds what: from the person, from the header, or else from the cells."""

import re
from collections import defaultdict
from itertools import zip_longest

from roundel.documents.pages import Unreadable
from roundel.reconcile.notices import Notice
from roundel.reconcile.readers.dates import readings
from roundel.reconcile.readers.headings import ROLES, flag_of, folded, role_of
from roundel.reconcile.readers.money import either, is_currency
from roundel.reconcile.readers.reading import Reading
from roundel.reconcile.readers.table.header import MONEY, SAMPLE, SIDES, Columns, Rows, find_header, unknown_header
from roundel.reconcile.readers.table.money_columns import find_money

_ENTRY_MARKS = {"to", "by", "dr", "cr", ""}


def find_columns(rows: Rows, reading: Reading) -> Columns:
    start, names = find_header(rows, reading.layout.columns) or unknown_header(rows, reading)
    given = _given(names, max(map(len, rows[: start + SAMPLE]), default=0), reading)
    roles: dict[str, list[int]] = defaultdict(list)
    for at in sorted(range(len(names)), key=lambda at: (role_of(names[at])[1], names[at])):
        role = role_of(names[at])[0]
        replaced = role in MONEY and ("amount" in given or (role == "amount" and given.keys() & SIDES))
        if role and not replaced and not any(at in each for each in given.values()):
            roles[role].append(at)
    roles |= given
    columns = Columns(start, names, roles)
    body = rows[start : start + SAMPLE] + rows[start + SAMPLE :: len(rows) // SAMPLE + 1]
    _find_date(columns, body, reading)
    dated = [row for row in body if roles["date"][0] < len(row) and readings(row[roles["date"][0]], named=True)]
    cells = [list(column) for column in zip_longest(*dated, [""] * len(names), fillvalue="")]
    cells = [column[:-1] for column in cells]
    find_money(columns, cells, given, reading)
    _find_text(columns, cells, given)
    if "description" not in given:
        _widen_description(columns, cells, given)
    columns.roles = {role: found for role, found in roles.items() if found}
    return columns


def _given(names: list[str], width: int, reading: Reading) -> dict[str, list[int]]:
    given = {}
    option = reading.option("column")
    for role, name in reading.layout.columns.items():
        if role not in ROLES:
            raise Unreadable(Notice(f"{role} is not a role. Give ", option, f" one of: {', '.join(ROLES)}."))
        found = [at for at, each in enumerate(names) if folded(each) == folded(name)][:1]
        if name.isdigit() and 0 < int(name) <= width:
            found = [int(name) - 1]
        if not found and name != "none":
            known = f"one of {', '.join(filter(None, names))}, or " if names else ""
            raise Unreadable(Notice(f"it has no column {name}. Give ", option, f" {known}a number from 1 to {width}."))
        given[role] = found
    return given


def _find_date(columns: Columns, body: Rows, reading: Reading) -> None:
    named = columns.roles["date"]
    for candidates in (named, range(max(map(len, body), default=0))):
        counts = {at: sum(at < len(row) and bool(readings(row[at], at in named)) for row in body) for at in candidates}
        if most := max(counts.values(), default=0):
            columns.roles["date"] = [at for at, count in counts.items() if count > most * 0.6]
            break
        if "date" in reading.layout.columns:
            break
    if not columns.roles["date"]:
        raise Unreadable(Notice("no column holds dates. Give ", reading.column_option("date"), "."))
    days = [columns.names[at] for at in named] if columns.names else []
    if len(set(days)) < len(days) and sum(role_of(name)[0] in MONEY for name in columns.names) > 1:
        between = columns.names[min(named) : max(named)]
        if any(role_of(name)[0] in MONEY for name in between):
            raise Unreadable("it has two tables side by side. Put receipts and payments in one list, with one date.")


def _find_text(columns: Columns, cells: Rows, given: dict[str, list[int]]) -> None:
    roles = columns.roles
    kinds = roles["flag"]
    taken = {at for role, found in roles.items() if role != "flag" for at in found}
    free = {at: set(column) - {""} for at, column in enumerate(cells) if at not in taken and any(column)}
    if "flag" not in given:
        flags = [at for at in dict.fromkeys([*kinds, *free]) if at in free and all(map(flag_of, free[at]))]
        roles["flag"] = [at for at in flags if at in kinds or all(cells[at])][:1]
    codes = [at for at, texts in free.items() if all(re.fullmatch("[A-Z]{3}", x) and is_currency(x) for x in texts)]
    if "currency" not in given and not roles["currency"]:
        unlabelled = [at for at in codes if at >= len(columns.names) or folded(columns.names[at]) in ("", "valuta")]
        roles["currency"] = [at for at in unlabelled if all(cells[at])][:1]
    if "description" in given or roles["description"] or roles["party"]:
        return
    free = {at: texts for at, texts in free.items() if at not in codes and max(map(len, texts)) > 2}
    roles["description"] = [at for at, texts in free.items() if any(either(text) is None for text in texts)]
    if not columns.names and "reference" not in given:
        roles["reference"] = [at for at, texts in free.items() if len(texts) > 1 and all(map(str.isdigit, texts))]


def _widen_description(columns: Columns, cells: Rows, given: dict[str, list[int]]) -> None:
    """A heading can stand over several columns. Tally's Particulars has To or By in one, and the payee in the next."""
    roles, names = columns.roles, columns.names
    taken = {at for found in roles.values() for at in found}
    unnamed = [at for at, name in enumerate(names[: len(cells)]) if not name and at not in taken]
    texts = [at for at in unnamed if any(cell and either(cell) is None for cell in cells[at])]
    for at in [at for at in roles["description"] if texts and at < len(cells)]:
        if any(cells[at]) and set(map(folded, cells[at])) <= _ENTRY_MARKS:
            payee = min(texts, key=lambda other: (other < at, other))
            roles["description"][roles["description"].index(at)] = payee
            roles["party"] = roles["party"] or [payee] * ("party" not in given)
        elif at + 1 in texts:
            roles["description"].append(at + 1)
