"""A table's entries by account and currency."""

from collections import defaultdict
from datetime import date

from roundel.reconcile.notices import Advice
from roundel.reconcile.readers.headings import folded
from roundel.reconcile.readers.reading import Reading
from roundel.reconcile.readers.table import balances
from roundel.reconcile.readers.table.balances import Entry
from roundel.reconcile.readers.table.entries import Table

# Under these headings is as often the other party's account, or in a ledger the other side of the entry.
_EITHER_ACCOUNT = {"iban", "konto", "kontonummer", "compte", "cuenta", "product"}
_OWN_ACCOUNT = {"bank account", "own account", "g l account", "sachkonto"}
Groups = dict[tuple[str, str], list[Entry]]  # by account and currency


def _split(entries: list[Entry], names: list[str], units: list[str]) -> Groups:
    """A row that does not say whose it is goes with the line before it, or if it opens an account, the one after."""
    groups: Groups = defaultdict(list)
    waiting: list[Entry] = []
    key, section = ("", ""), ""
    for entry in entries:
        name, unit = names[entry.row] if names else "", units[entry.row] if units else ""
        if entry.account != section and waiting:
            groups[section, key[1]] += waiting
            waiting = []
        if entry.kind == "line" or (name and entry.balance is not None and (name, unit or key[1]) in groups):
            key = name or entry.account or key[0], unit or key[1]
        elif entry.kind == "opening" or not groups or waiting or entry.account != section:
            section = entry.account
            waiting.append(entry)
            continue
        section = entry.account
        if waiting:
            groups[key] += waiting
            waiting = []
        groups[key].append(entry)
    if waiting or not groups:
        groups[(section, key[1]) if section else key] += waiting
    return groups


def grouped(entries: list[Entry], table: Table, units: list[str], days: dict[str, date], reading: Reading) -> Groups:
    """Accounts and currencies are kept apart, unless one balance runs through them all."""
    names = table.cells.get("account", [])
    rows = [entry.row for entry in entries if entry.kind == "line"]
    many_names, many_units = (len({each[at] for at in rows} - {""}) > 1 if each else False for each in (names, units))
    if units and not many_units:
        units = [max((units[at] for at in rows), default="")] * len(units)
    if names and not many_names and not all(names[at] for at in rows):
        names = []
    if not (many_names or many_units):
        return _split(entries, names, units)
    options = [(names, units)]
    if many_names and "account" not in reading.layout.columns:
        heading = folded(table.columns.names[table.columns.roles["account"][0]])
        both_sides = reading.cashbook and len(rows) > 3 and not sum(entry.amount for entry in entries)  # a journal
        own = both_sides or heading in _OWN_ACCOUNT or not (reading.cashbook or heading in _EITHER_ACCOUNT)
        options.insert(own and all(names[at] for at in rows), ([], units))
    if many_units and "currency" not in reading.layout.columns:
        options.append(([] if many_names else names, []))
    splits = [_split(entries, *option) for option in options]
    scores = [
        max(0, *(sum(balances.best_fit(group, days, sign).score for group in split.values()) for sign in (1, -1)))
        for split in splits
    ]
    best = scores.index(max(scores))
    if many_names and not options[best][0]:
        name = table.columns.name(table.columns.roles["account"][0])
        advice = reading.advice(Advice.own_account)
        reading.notes.append(f"{name} is taken to hold the other side's account. {advice} account={name}.")
    return splits[best]
