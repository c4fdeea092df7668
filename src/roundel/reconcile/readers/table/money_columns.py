"""Which of a table's columns hold its amounts and its balance."""

import re
from decimal import Decimal
from itertools import combinations, pairwise

from roundel.documents.pages import Unreadable
from roundel.reconcile.notices import Notice
from roundel.reconcile.readers.headings import flag_of, folded, role_of
from roundel.reconcile.readers.money import either, is_blank
from roundel.reconcile.readers.reading import ZERO, Reading
from roundel.reconcile.readers.table.header import MONEY, SIDES, Columns, Rows

MAX_UNNAMED = 40  # columns of figures to choose among, since each is tried against every other
_OPPOSITE = {"in": "out", "out": "in"}
_TAX = re.compile(r"\b(?:tax|vat|gst|mwst|ust|tva|btw|iva)\b")
_MINOR = re.compile(r"\b(?:cents|pence|minor)\b")


def _figures(cells: list[str]) -> list[Decimal] | None:
    """A column's amounts, if nearly all that it holds are amounts."""
    found = [ZERO if is_blank(cell) else either(cell) for cell in cells]
    wrong = found.count(None)
    return None if wrong > (sum(map(bool, cells)) - wrong) / 2 else [each or ZERO for each in found]


def find_money(columns: Columns, cells: Rows, given: dict[str, list[int]], reading: Reading) -> None:
    roles = columns.roles
    figures = {at: found for at, column in enumerate(cells) if (found := _figures(column)) is not None}
    single = any(any(figures.get(at, ())) for at in roles["amount"])
    for role in (*SIDES, "balance", "fee"):
        # Receipt can head a column of file names. But one of a pair is kept, so that its bad cells are reported.
        if role not in given and (role not in SIDES or single or len(roles[role]) > 1):
            roles[role] = [at for at in roles[role] if at in figures or at >= len(cells)]
    if len(roles["amount"]) > 1:
        roles["amount"] = [at for at in roles["amount"] if any(figures.get(at, ()))] or roles["amount"]
    # Paid out beside Credit is as plain as Paid out beside Paid in.
    for way, other in _OPPOSITE.items():
        if roles[way] and not roles[other] and bool(roles["debit"]) != bool(roles["credit"]):
            roles[other], roles["debit"], roles["credit"] = roles["debit"] or roles["credit"], [], []
    pairs = [pair for pair in (("debit", "credit"), ("in", "out")) if all(roles[role] for role in pair)]
    pairs.sort(key=lambda pair: not given.keys() & pair)
    used: tuple[str, ...] = pairs[0] if pairs else ("amount",) if roles["amount"] else ()
    used = used or tuple(role for role in SIDES if role in given)
    lone = [at for role in SIDES for at in roles[role]]
    for role in set(MONEY) - set(used):
        roles[role] = []
    flagged = any(at < len(cells) and all(map(flag_of, cells[at])) for at in roles["flag"])
    if not used and lone and not flagged and "balance" not in given and not roles["balance"]:
        problem = f"it has {columns.name(lone[0])}, but no column for money that goes the other way."
        option = reading.option("column")
        raise Unreadable(Notice(problem, " Give ", option, " in=HEADER and ", option, " out=HEADER."))
    if not used:
        taken = {at for role, found in roles.items() if role not in ("flag", "balance") for at in found}
        _infer_money(
            columns, {at: each for at, each in figures.items() if at not in taken and any(each)}, cells, reading
        )
    elif not given.keys() & MONEY:
        _choose_among(columns, used, figures, reading)


def _steps(amounts: list[Decimal], balances: list[Decimal]) -> int:
    """How many rows move the balance by their amount, whichever way up the table is."""
    moves = [abs(after - before) for before, after in pairwise(balances)]
    return max(
        sum(move == abs(amount) != 0 for move, amount in zip(moves, shifted, strict=False))
        for shifted in (amounts, amounts[1:])
    )


def _choose_among(columns: Columns, used: tuple[str, ...], figures: dict[int, list[Decimal]], reading: Reading) -> None:
    """Several columns can claim a role, as gross and net do, or amounts in two currencies."""
    roles = columns.roles
    balances = figures.get(roles["balance"][0], []) if roles["balance"] else []
    taxed = any(_TAX.search(folded(name)) for name in columns.names)
    for role in used:
        steps = {at: _steps(figures.get(at, []), balances) for at in roles[role]}
        net = [at for at in roles[role] if folded(columns.names[at]) in ("net", "netto", "net amount")]
        # What reaches the bank is net of a fee, but includes the tax.
        last = set(roles[role]) - set(net) if roles["fee"] else set(net if taxed else ())
        best, *others = sorted(roles[role], key=lambda at: (-steps[at], at in last))
        for other in others:
            alike = role_of(columns.names[other])[1] == role_of(columns.names[best])[1]
            if alike and steps[other] == steps[best] and any(figures.get(other, ())):
                if not any(figures.get(best, ())):
                    best = other
                elif figures[other] != figures[best]:
                    problem = f"both {columns.name(best)} and {columns.name(other)} could be the {role} column."
                    raise Unreadable(Notice(problem, " Give ", reading.column_option(role), "."))
        if _MINOR.search(folded(columns.names[best])):
            problem = f"{columns.name(best)} seems to count hundredths. Divide it by 100 and rename it"
            raise Unreadable(Notice(problem, ", or give ", reading.column_option(role), " to take a column as it is."))
        if others:
            reading.notes.append(f"Amounts are those of {columns.name(best)}, and not {columns.name(others[0])}.")
        roles[role] = [best]
        if best in net:
            roles["fee"] = []


def _infer_money(columns: Columns, figures: dict[int, list[Decimal]], cells: Rows, reading: Reading) -> None:
    roles = columns.roles
    if len(figures) > MAX_UNNAMED:
        raise Unreadable(
            Notice(f"{len(figures):,} columns could be the amount. Give ", reading.column_option("amount"), ".")
        )
    # Whole numbers with no sign are more often account or cheque numbers than money.
    likely = [at for at in figures if any(not cell.isdigit() and not is_blank(cell) for cell in cells[at])]
    options: dict[tuple[int, ...], list[Decimal]] = {(at,): figures[at] for at in figures}
    for pair in combinations(list(figures)[:20], 2):
        rows = list(zip(*(figures[at] for at in pair), strict=True))
        if not any(a and b for a, b in rows):
            options[pair] = [a + b for a, b in rows]
    most = max((sum(map(bool, each)) for key, each in options.items() if key[0] not in roles["balance"]), default=0)
    options = {key: each for key, each in options.items() if sum(map(bool, each)) >= most * 0.8}
    # Of a balance before each line and one after it, the second is wanted.
    proved = {
        (key, at): _steps(amounts, figures[at]) + len(key) / 4 + (key[0] in likely) / 2 + at / 1000
        for key, amounts in options.items()
        for at in roles["balance"] or figures
        if at not in key and at in figures and _steps(amounts, figures[at]) * 2 >= max(len(amounts) - 1, 1)
    }
    if proved:
        key, balance = max(proved, key=proved.__getitem__)
        roles["balance"] = [balance]
    else:
        keys = [key for key in options if set(key) <= set(likely or figures) and key[0] not in roles["balance"]]
        keys = [key for key in keys if not any(set(key) < set(other) for other in keys)]
        keys = [key for at, key in enumerate(keys) if options[key] not in (options[each] for each in keys[:at])]
        keys.sort(key=max)
        # An amount and then a balance that does not agree with it, which is reported as a break.
        if len(keys) == 2 and keys[1] == (keys[0][-1] + 1,) and min(options[keys[0]]) < 0 <= min(options[keys[1]]):
            roles["balance"] = list(keys.pop())
        if len(keys) != 1:
            which = f"{' or '.join(columns.name(key[0]) for key in keys)} could be" if keys else "no column holds"
            raise Unreadable(Notice(f"{which} the amount. Give ", reading.column_option("amount"), "."))
        key = keys[0]
    if len(key) == 1:
        roles["amount"] = list(key)
    else:
        negative = [at for at in key if max(figures[at]) <= 0]
        if len(negative) == 1:
            roles["out"], roles["in"] = negative, [at for at in key if at not in negative]
        else:
            roles["debit"], roles["credit"], columns.unnamed_sides = [key[0]], [key[1]], True
    found = ", ".join(f"{role} in {columns.name(at)}" for role in ("date", *MONEY, "balance") for at in roles[role][:1])
    reading.notes.append(f"No heading names the amounts. Going by the cells, it has {found}.")
