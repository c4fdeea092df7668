"""Statements and reconciliations on the terminal."""

import shutil
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from roundel.base.errors import counted
from roundel.cli.output import inert, one_line, say
from roundel.reconcile import acts, sections
from roundel.reconcile.checks import total
from roundel.reconcile.month import Item, Month, money
from roundel.reconcile.preparing import SWAPPED
from roundel.reconcile.reviewing import Review
from roundel.reconcile.sections import Section
from roundel.reconcile.statements import Account, Line, Statement

if TYPE_CHECKING:
    from roundel.reconcile.store import Months

ROWS = 20
# The workbook has these; on a terminal they would push the rest off the screen.
LEFT_OUT = {"Side", "Age", "Owner"}


def show_section(section: Section, limit: int | None = None) -> None:
    rows = list(islice(section.rows, limit and limit + 1))
    if not rows:
        return
    kept = [n for n, head in enumerate(section.head) if head not in LEFT_OUT]
    heads = [section.head[n] for n in kept]
    cells = [heads, *([inert(one_line(sections.cell_text(row[n]), 200)) for n in kept] for row in rows[:limit])]
    widths = [max(len(row[n]) for row in cells) for n in range(len(kept))]
    if "Description" in heads:  # it gives way on a narrow screen
        n, spare = heads.index("Description"), shutil.get_terminal_size((200, 0)).columns - sum(widths) - 2 * len(kept)
        widths[n] = min(widths[n], max(28, widths[n] + spare - 2))
    say(f"\n{section.title}", bold=True)
    for number, row in enumerate(cells, -1):
        parts = zip(heads, row, widths, strict=True)
        text = "  ".join(c.rjust(w) if sections.is_figure(h) else one_line(c, w).ljust(w) for h, c, w in parts)
        say(f"  {text}".rstrip(), dim=number < 0, bold=number in section.totals, fg="red" if "FAILED" in row else None)
    if limit and len(rows) > limit:
        say("  …and more. For every row, use `show --all` or --out.", dim=True)


def show_month(month: Month, found: Review, months: "Months", paths: list[Path], whole: bool) -> None:
    say(f"{sections.title(month)}  [{month.name}]", bold=True)
    say(sections.status(month))
    lines = Counter(item.id[0] for item in month.items)
    matched = sum(line[0] == "B" for match in month.matches for line in match.lines)
    say(
        f"{counted(lines['B'], 'statement line')}, {matched:,} matched; {counted(lines['C'], 'cashbook line')}; "
        f"{lines['F']:,} brought forward."
    )
    rules = Counter(match.rule for match in month.matches).most_common()
    for note in ["Matches: " + "; ".join(f"{count:,} {rule}" for rule, count in rules)] * bool(rules) + month.notes:
        say(note, dim=True)
    for make in sections.ALL if whole else sections.SUMMARY:
        show_section(make(month, found), None if whole else ROWS)
    say()
    for each in found.undecided[:ROWS]:
        say(f"Flag: {each.describe(month.currency)}.", fg="yellow")
    for note in month.notes:
        if note.startswith(SWAPPED) and not month.signature:  # the notes at the top have scrolled away by now
            say(f"{note} If so: roundel reconcile discard {month.name}", fg="yellow")
    for path in paths:
        say(f"Wrote {path}")
    show_next(month, months, found)


def show_next(month: Month, months: "Months", found: Review | None = None) -> None:
    command = "roundel reconcile"
    if month.signature:
        return say(f"{month.name} is signed and locked. Next month: --previous {months.signed_file(month.name)}")
    problems = acts.obstacles(month, found)
    for problem in problems:
        say(f"Before sign-off: {problem}")
    if month.suggestions:
        say(f"  {command} accept|reject {month.name} {month.suggestions[0].lines[0]}", dim=True)
    if any("flagged" in problem for problem in problems):
        say(f"  {command} decide {month.name} LINE CHOICE --by NAME", dim=True)
    if not problems:
        say(f"Ready to sign: {command} sign {month.name} --by NAME", fg="green")


def _adds_up(account: Account) -> bool | None:
    return False if account.breaks else True if account.proof else None


def statement_json(statement: Statement) -> dict[str, Any]:
    lines = [
        asdict(line) | {"amount": f"{line.amount:f}", "account": account.id, "currency": account.currency}
        for account in statement.accounts
        for line in account.lines
    ]
    accounts = [asdict(each) | {"lines": len(each.lines), "adds_up": _adds_up(each)} for each in statement.accounts]
    verdicts = [account["adds_up"] for account in accounts]
    return asdict(statement) | {
        "lines": sorted(lines, key=lambda line: line["n"]),
        "accounts": accounts,
        "adds_up": False if False in verdicts else None if None in verdicts else True,
    }


def _text(line: Line) -> str:
    return Item("", "bank", line.date, line.amount, line.description, party=line.party).text


def show_statement(statement: Statement) -> None:
    say(f"{statement.file}: {statement.format}", bold=True)
    for note in statement.notes:
        say(note, dim=True)
    for account in statement.accounts:
        name = " ".join(filter(None, ["Account", account.id, account.currency]))
        rows: list[list[sections.Cell]] = [
            [x.n, x.date, _text(x), x.reference or x.cheque, x.amount] for x in account.lines
        ]
        show_section(Section(name, sections.LINE_HEADINGS, rows))
        balances = f"Opening {money(account.opening)}, closing {money(account.closing)}."
        count = f"{counted(len(rows), 'line')} totalling {money(total(account.lines))}"
        say(f"{'' if rows else name + ': '}{count}. {balances}")
        for text in account.breaks:
            say(f"It does not add up. {text}", fg="red")
        if not account.breaks:
            unproved = "It has no balances to test its lines against."
            say(
                f"It adds up, by {account.proof}." if account.proof else unproved,
                fg="green" if account.proof else None,
            )
