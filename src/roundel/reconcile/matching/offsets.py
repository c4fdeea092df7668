"""Two lines on one side that cancel: an entry and its reversal, or a transfer between two of the accounts."""

from collections.abc import Iterator

from roundel.reconcile.matching.habits import SLOW_DAYS
from roundel.reconcile.matching.names import agree
from roundel.reconcile.matching.pairing import MAX_CANDIDATES
from roundel.reconcile.matching.parsing import AmountKey, ParsedItem
from roundel.reconcile.matching.state import RARE, Lines, MatchState, Sides, by_number, grouped

REVERSAL_DAYS = 45
TRANSFER_DAYS = 3
MAX_SEARCHED = 240  # how many of the other side's lines are searched for a word such as "returned"


def opposites(state: MatchState) -> Iterator[tuple[ParsedItem, Lines]]:
    """Each unmatched line, with the earlier ones on its side that it would cancel, the latest first."""
    unmatched = state.unmatched()
    amounts = {line.units for line in unmatched}
    groups = grouped(
        [line for line in unmatched if -line.units in amounts], lambda line: (line.is_bank, line.account, line.units)
    )
    for (is_bank, account, units), lines in groups.items():
        if not units:
            continue
        others = groups.get((is_bank, account, -units), [])
        # Among so many, only a number can point to the other line.
        numbered = by_number(others) if len(lines) * len(others) > MAX_CANDIDATES**2 else None
        for line in lines:
            candidates = others if numbered is None else _sharing_a_rare_number(state, line, numbered)
            earlier = [other for other in reversed(candidates) if other.unmatched and _is_soon_after(line, other)]
            if line.unmatched and earlier:
                yield line, earlier


def _sharing_a_rare_number(state: MatchState, line: ParsedItem, numbered: dict[str, Lines]) -> Lines:
    return [other for number in line.numbers if state.is_rare(number) for other in numbered.get(number, ())]


def _is_soon_after(line: ParsedItem, earlier: ParsedItem) -> bool:
    return 0 <= line.day - earlier.day <= (SLOW_DAYS if earlier.brought_forward else REVERSAL_DAYS)


def _says_reversal(line: ParsedItem) -> bool:
    return "reversal" in line.name.purposes


def _equal_amounts(state: MatchState) -> dict[AmountKey, Sides]:
    return {bank[0].amount_key: (bank, book) for bank, book in state.equal_amounts()}


def _across(line: ParsedItem, equal: dict[AmountKey, Sides]) -> Lines:
    """The other side's lines of this line's amount."""
    bank, book = equal.get(line.amount_key, ([], []))
    return book if line.is_bank else bank


def _has_counterpart(line: ParsedItem, across: Lines) -> bool:
    """Whether one of the other side's lines is a reversal, or names the same party."""
    return any(_says_reversal(other) or agree(line.name, other.name) for other in across)


def quoted_reversals(state: MatchState) -> None:
    """Match a return that quotes a number which just one other line has.

    It goes before names, which could claim either line.
    """
    equal = _equal_amounts(state)
    for number, lines in state.by_repeated_number(state.unmatched()).items():
        if not (len(lines) == state.number_counts[number] == 2 and state.is_rare(number)):
            continue
        if _is_reversal(*lines) and not all(_may_be_on_both_sides(line, _across(line, equal)) for line in lines):
            state.add_match(lines, "reversal")


def _is_reversal(first: ParsedItem, second: ParsedItem) -> bool:
    """Whether two unmatched lines on one side cancel, and one of them says so."""
    cancel = first.is_bank == second.is_bank and first.account == second.account and first.units == -second.units
    return cancel and first.unmatched and second.unmatched and (_says_reversal(first) or _says_reversal(second))


def _may_be_on_both_sides(line: ParsedItem, across: Lines) -> bool:
    """Among many lines of its amount, a payment may be any of them, and a return is known by its words alone."""
    if len(across) <= RARE:
        return _has_counterpart(line, across)
    return not _says_reversal(line) or any(map(_says_reversal, across[:MAX_SEARCHED]))


def reversals(state: MatchState) -> None:
    """Match a line that says it is a reversal, or that quotes the number of the line that it cancels.

    A line that the other side has too is left alone: both sides then show the entry and its undoing.
    """
    equal = _equal_amounts(state)
    for line, earlier in opposites(state):
        if _says_reversal(line) and not _is_mirrored(state, line, _across(line, equal)):
            found = _likeliest_reversed(line, earlier)
        elif line.amount_key not in equal:
            found = [other for other in earlier if any(map(state.is_rare, line.numbers.keys() & other.numbers.keys()))]
        else:
            continue
        if found:
            # Of a payment, its return and a second try on one day, any two that cancel will do.
            state.add_match((found[0], line), "reversal")


def _is_mirrored(state: MatchState, line: ParsedItem, across: Lines) -> bool:
    """Whether the other side shows this reversal too."""
    possible = [other for other in across[:MAX_CANDIDATES] if not state.numbers_conflict(line, other)]
    return _has_counterpart(line, possible)


def _likeliest_reversed(reversal: ParsedItem, earlier: Lines) -> Lines:
    """Those with one of its numbers, or else with its name, or else the only one that no name rules out."""
    if quoted := [other for other in earlier if reversal.numbers.keys() & other.numbers.keys()]:
        return quoted
    if named := [other for other in earlier if agree(reversal.name, other.name)]:
        return named
    unnamed = [other for other in earlier if not (reversal.name.words and other.name.words)]
    return unnamed if len(unnamed) == 1 else []


def transfers(state: MatchState) -> None:
    """Match money that moves between accounts that one cashbook covers, which only the statement shows."""
    for line, earlier in opposites(state):
        found = [other for other in earlier if _is_transfer(other, line)]
        if len(found) == 1:
            state.add_match((found[0], line), "transfer")


def _is_transfer(first: ParsedItem, second: ParsedItem) -> bool:
    if first.item.account == second.item.account or second.day - first.day > TRANSFER_DAYS:
        return False
    return "transfer" in first.name.purposes | second.name.purposes or bool(
        first.numbers.keys() & second.numbers.keys()
    )
