"""Where else a line's amount, number or payee turns up: in its own month, and in earlier ones."""

from roundel.base.errors import UsageError
from roundel.reconcile import sections
from roundel.reconcile.matching.names import agree
from roundel.reconcile.matching.parsing import ParsedItem
from roundel.reconcile.month import Month
from roundel.reconcile.sections import Cell, Section
from roundel.reconcile.store import Months

EARLIER_MONTHS, MOST = 12, 20


def look_into(months: Months, month: Month, line: str) -> Section:
    """The line itself, and then the lines most like it."""
    item = month.by_id().get(line.strip().upper())
    if item is None:
        raise UsageError(f"There is no line {line}. Name one from the matching, such as B12 or C40.")
    asked, found = ParsedItem(item), []
    earlier = [name for name in months.names() if name[:7] <= month.name[:7] and name != month.name]
    words = [word[:4] for word in asked.name.words]
    for each in (month, *map(months.load, reversed(earlier[-EARLIER_MONTHS:]))):
        rules = {line: match.rule for match in each.matches for line in match.lines}
        for other in each.items:
            text = f"{other.text} {other.reference} {other.cheque}".lower()
            same = abs(other.amount) == abs(item.amount)
            if not (same or any(part in text for part in (*words, *asked.numbers))):
                continue
            clue = ParsedItem(other)
            shares = {"amount": same, "number": bool(asked.numbers.keys() & clue.numbers.keys())}
            shares["payee"] = agree(asked.name, clue.name)
            why = "the line itself" if other is item else ", ".join(what for what in shares if shares[what])
            state = f"matched: {rules[other.id]}" if other.id in rules else "outstanding"
            row: list[Cell] = [each.name, other.side, *sections.line_cells(other), state, why]
            found += [((other is not item, -sum(shares.values()), abs(clue.day - asked.day)), row)] * bool(why)
    rows = [row for _, row in sorted(found, key=lambda pair: pair[0])[:MOST]]
    return Section(f"Lines like {item.id}", ["Month", "Side", *sections.LINE_HEADINGS, "State", "In common"], rows)
