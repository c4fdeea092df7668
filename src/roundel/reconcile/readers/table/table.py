"""A statement or a cashbook from rows of text, whatever file they came from."""

import re
from collections.abc import Callable
from datetime import date

from msgspec.structs import replace

from roundel.documents.pages import Unreadable
from roundel.reconcile.readers.dates import Surroundings, readings, resolve
from roundel.reconcile.readers.headings import folded, role_of
from roundel.reconcile.readers.money import currency_in, is_bare, is_currency, unit_of
from roundel.reconcile.readers.reading import ZERO, Reading, first_reference, tidy
from roundel.reconcile.readers.table import balances
from roundel.reconcile.readers.table.amounts import Cells, read_amounts
from roundel.reconcile.readers.table.balances import Entry, Fit
from roundel.reconcile.readers.table.columns import find_columns
from roundel.reconcile.readers.table.currencies import by_currency
from roundel.reconcile.readers.table.entries import Sorter, Table
from roundel.reconcile.readers.table.groups import grouped
from roundel.reconcile.readers.table.header import MONEY, SAMPLE, Columns, Rows
from roundel.reconcile.readers.table.labels import account_in, stated_ends
from roundel.reconcile.readers.table.signs import Settler
from roundel.reconcile.statements import Account, Line

# Not the euro: apps that write in American English hold it too.
_DAY_FIRST = {"GBP", "AUD", "NZD", "INR", "CHF", "DKK", "NOK", "PLN", "CZK", "BRL"}
_CHEQUE_KIND = re.compile(r"(?:bill p(?:aymen|m)t|payroll|liability)?[ (-]*che(?:ck|que)\)?", re.IGNORECASE)
_CHEQUE_HEADINGS = ("num", "ref", "ref no", "reference")
_SHOWN_AS_AMOUNT = re.compile(r"(\d+|\d{1,3}(?:[, ]\d{3})+)(?:\.00?)?")


def read(
    rows: Rows, reading: Reading, where: Callable[[int], str] = lambda at: f"row {at + 1}", *, must_prove: bool = False
) -> list[Account]:
    tables = by_currency(rows, reading)
    accounts = [account for each in tables for account in _read(each, reading, where, must_prove, len(tables) > 1)]
    if len(tables) == 1:
        return accounts
    places = sorted((line.n, at) for at, account in enumerate(accounts) for line in account.lines)
    numbers = {place: n for n, place in enumerate(places, 1)}
    return [
        replace(account, lines=[replace(line, n=numbers[line.n, at]) for line in account.lines])
        for at, account in enumerate(accounts)
    ]


def _read(rows: Rows, reading: Reading, where: Callable[[int], str], must_prove: bool, is_part: bool) -> list[Account]:
    """If the table is one currency's part of the file, its lines are numbered by their rows."""
    columns = find_columns(rows, reading)
    above, body = rows[: columns.start - bool(columns.names)], rows[columns.start :]
    titles = [tidy(*row) for row in above]
    cells = {role: _column(body, found[0]) for role, found in columns.roles.items()}
    known = {text: readings(text, named=True) for text in set(cells["date"])}
    dated = [at for at, text in enumerate(cells["date"]) if known[text]]
    currency = _currency(columns, cells, titles)
    units = _units(cells)
    common = currency or next((units[at] for at in dated[:1] if units and is_currency(units[at])), "")
    amounts = read_amounts(cells, dated, common, reading)
    table = Table(body, columns, cells, known, amounts, lambda at: where(at + columns.start))
    sorter = Sorter(table, reading)
    entries = sorter.sort()
    lines = [entry for entry in entries if entry.kind == "line"]
    others = [row[at] for at in columns.roles["date"][1:] for row in body[:SAMPLE] if at < len(row)]
    around = Surroundings(titles, others, _custom(columns, titles, "" if is_part else common))
    # Each part goes by the dates of all, so that they are read in one order.
    written = [cells["date"][at] for at in dated] if is_part else [entry.day for entry in lines]
    days, period = resolve(written, known, around, reading)

    groups = grouped(entries, table, units, days, reading)
    if len(groups) == 1:
        for kind, (at, figure) in stated_ends(above, amounts.mark, amounts.debit).items():
            next(iter(groups.values())).append(Entry(at - columns.start, kind, "", "", ZERO, figure, pinned=True))
    fits = Settler(list(groups.values()), days, table, reading).settle()
    made = _lines(lines, days, table, sorter.wrapped, reading)
    if is_part:
        made = {row: replace(line, n=row) for row, line in made.items()}
    named = next(filter(None, map(account_in, above)), "")
    start, end = period or (None, None)
    accounts = []
    for ((name, unit), group), fit in zip(groups.items(), fits, strict=True):
        if must_prove:
            _check_proved(fit, table)
        opening, closing = balances.ends_of(fit.order)
        accounts.append(
            Account(
                name or named,
                unit if is_currency(unit) or len(groups) > 1 else currency,
                [made[entry.row] for entry in group if entry.kind == "line"],
                opening,
                closing,
                start,
                end,
                balances.proof_of(fit),
                balances.breaks_of(fit, table.where),
            )
        )
    return accounts


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at] if at < len(row) else "" for row in rows]


def _currency(columns: Columns, cells: Cells, titles: list[str]) -> str:
    """The whole table's currency. If the amounts' heading has it, a currency column is of the original amounts."""
    headings = [columns.names[at] for role in MONEY for at in columns.roles.get(role, ()) if at < len(columns.names)]
    if found := currency_in(" ".join(headings)):
        cells.pop("currency", None)
    return found or currency_in(" ".join(titles))


def _units(cells: Cells) -> list[str]:
    """Each row's currency, from its own column or from the amount. Empty if no row has one."""
    money = [cells[role] for role in MONEY if role in cells]
    units = (
        [""] * len(money[0]) if all(map(is_bare, money)) else [unit_of(max(row)) for row in zip(*money, strict=True)]
    )
    if "currency" in cells:
        codes = {text: currency_in(text) or folded(text).upper() for text in set(cells["currency"])}
        units = [codes[text] or unit for text, unit in zip(cells["currency"], units, strict=True)]
    return units if any(units) else []


def _custom(columns: Columns, titles: list[str], currency: str) -> tuple[str, str] | None:
    words = folded(" ".join([*columns.names, *titles]))
    if found := re.search(r"\b(dd ?mm|mm ?dd) ?yy", words):
        return "dmy" if found[1][0] == "d" else "mdy", "its heading says so"
    if sum(role_of(name)[2] for name in columns.names) > 1:
        return "dmy", "that is the custom in its language"
    if currency in _DAY_FIRST or re.search(r"\b(?:sort code|bsb)\b", words):
        return "dmy", f"that is the custom with {currency or 'its kind of account'}"
    if currency == "USD" and not re.search(r"\b(?:cheque|chq|iban|paid (?:in|out)|money (?:in|out))\b", words):
        return "mdy", "that is the custom with USD"
    return None


def _lines(
    entries: list[Entry], days: dict[str, date], table: Table, wrapped: dict[int, list[str]], reading: Reading
) -> dict[int, Line]:
    def texts(role: str, join: Callable[..., str]) -> list[str]:
        found = [_column(table.rows, at) for at in table.columns.roles.get(role, ())]
        return list(map(join, *found)) if found else [""] * len(table.rows)

    descriptions, references = texts("description", tidy), texts("reference", first_reference)
    parties, cheques = texts("party", first_reference), texts("cheque", first_reference)
    references = [text[:-2] if text[-2:] == ".0" and text[:-2].isdecimal() else text for text in references]
    cheques = list(map(_whole_number, cheques))
    if reading.cashbook and "cheque" not in table.cells and "cheque" not in reading.layout.columns:
        cheques = _typed_cheques(table, references)
    for at, more in wrapped.items():
        descriptions[at] = tidy(descriptions[at], *more)
    lines = {}
    for n, entry in enumerate(entries, 1):
        at = entry.row
        description, reference = descriptions[at] or parties[at], references[at] or cheques[at]
        lines[at] = Line(n, days[entry.day], entry.amount + ZERO, description, reference, parties[at], cheques[at])
    return lines


def _whole_number(text: str) -> str:
    """A cheque's number that has been through a spreadsheet can come out as 2045.0 or 2,045."""
    found = None if not text or text.isdecimal() else _SHOWN_AS_AMOUNT.fullmatch(text)
    return re.sub(r"\D", "", found[1]) if found else text


def _typed_cheques(table: Table, references: list[str]) -> list[str]:
    """A ledger with one column for every kind of number says in another which of them are cheques."""
    cheques, names = [""] * len(references), table.columns.names
    # A voucher's number or a transaction's id is the ledger's own, and would clash with the bank's cheque number.
    numbered = [at for at in table.columns.roles.get("reference", ()) if at < len(names)]
    if not numbered or any(folded(names[at]) not in _CHEQUE_HEADINGS for at in numbered):
        return cheques
    for column in (at for at, name in enumerate(names) if role_of(name)[0] == "flag"):
        kinds = _column(table.rows, column)
        named = set(filter(_CHEQUE_KIND.fullmatch, set(kinds)))
        for at, kind in enumerate(kinds if named else ()):
            if kind in named and references[at].isdecimal():
                cheques[at] = references[at]
    return cheques


def _check_proved(fit: Fit, table: Table) -> None:
    """Every line must lie between two balances, except a first line that has its own."""
    moves = [entry for entry in fit.order if entry.kind == "line" or entry.balance is not None]
    if breaks := balances.breaks_of(fit, table.where):
        problem = f"what was read from it does not add up. {breaks[0]}"
    elif not fit.passed or moves[0].balance is None or moves[-1].balance is None:
        problem = "it lacks the opening and closing balances that would prove what was read from it."
    else:
        return
    raise Unreadable(f"{problem} Download the statement as CSV, CAMT.053, MT940 or OFX.")
