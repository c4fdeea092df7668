"""A batch is one line, the total, and several parts on the other side that add up to it.

This has what the rules for batches share, and the two that find one by what its parts have in common.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from roundel.reconcile.matching.habits import NAMED, NAMELESS, Window, in_time
from roundel.reconcile.matching.names import agree
from roundel.reconcile.matching.parsing import AmountKey, ParsedItem
from roundel.reconcile.matching.state import Lines, MatchState
from roundel.reconcile.month import Suggestion

Parts = tuple[ParsedItem, ...]
MAX_POOL = 16  # the most lines whose every combination is tried
SURE = 0.02  # up to this chance that some combination would hit a total by accident, a batch is a match
CHARGES = Window(-35, NAMED.latest)  # a month's bank charges are often entered at its end, as one total
BY_CHANCE = "With these amounts, that could be chance."
DIGITS = "0123456789"
_BULK = frozenset({"batch", "payroll"})


def both_ways(state: MatchState) -> Iterator[tuple[Lines, Lines]]:
    """The lines that may be totals, and those that may be their parts. The bank's totals come first."""
    bank, book = state.unmatched_sides()
    yield bank, book
    bank, book = state.unmatched_sides()
    yield book, bank


def add_uncontested(state: MatchState, found: dict[ParsedItem, Parts], rule: str) -> None:
    """Match each total to its parts, unless another total claims one of them."""
    claims = Counter(part for parts in found.values() for part in parts)
    for total, parts in found.items():
        if all(claims[part] == 1 for part in parts):
            state.add_match((total, *parts), rule)
        else:
            add_doubt(state, total, parts, "Other lines add up in the same way.")


def add_doubt(state: MatchState, total: ParsedItem, parts: Parts, why: str) -> None:
    reason = f"{total.item.id} is the total of {len(parts)} lines. {why}"
    state.doubtful_batches.append(Suggestion(tuple(line.item.id for line in (total, *parts)), "batch", reason))


def is_charge(line: ParsedItem) -> bool:
    return "charge" in line.name.purposes


def is_bulk(line: ParsedItem) -> bool:
    """Whether its words say that it is for many parties, as "deposit" and "payroll" do."""
    return not _BULK.isdisjoint(line.name.purposes)


def amount_fits(total: ParsedItem, part: ParsedItem) -> bool:
    """Whether the part is smaller than the total, goes the same way, and is in the same account."""
    return 0 < part.units / total.units < 1 and part.account == total.account


def text_fits(state: MatchState, total: ParsedItem, part: ParsedItem) -> bool:
    """Whether nothing in their texts says that the part is another payment."""
    if is_bulk(total):
        return not (part.cheque and state.bank_numbers_cheques)
    return not (state.conflict(total, part) if total.is_bank else state.conflict(part, total))


def date_fits(total: ParsedItem, part: ParsedItem) -> bool:
    """Whether their dates are close enough. Bank charges, and lines whose names agree, may be further apart."""
    if is_charge(total) and is_charge(part):
        window = CHARGES
    elif agree(total.name, part.name):
        window = NAMED
    else:
        window = NAMELESS
    return in_time(total, part, window) if total.is_bank else in_time(part, total, window)


def is_commonplace(state: MatchState, total: ParsedItem, parts: Parts) -> bool:
    """Where many lines are for 100 and for 200, two of the one will often make the other."""
    return all(map(state.habits.is_common, (total, *parts)))


def combinations_to(units: int, pool: Lines) -> list[Parts]:
    """Combinations that add up to an amount: all of them, or enough to show that there are several.

    Each half of the pool is summed apart, which takes the square root of the time.
    """
    first_half: defaultdict[int, list[Parts]] = defaultdict(list)
    for subtotal, parts in _subtotals(pool[::2]):
        first_half[subtotal].append(parts)
    return [
        (*first, *second)
        for subtotal, second in _subtotals(pool[1::2])
        for first in first_half.get(units - subtotal, ())[:2]
    ]


def _subtotals(lines: Lines) -> list[tuple[int, Parts]]:
    """Every combination of the lines, after its sum."""
    found: list[tuple[int, Parts]] = [(0, ())]
    for line in lines:
        found += [(units + line.units, (*parts, line)) for units, parts in found]
    return found


def by_reference(state: MatchState) -> None:
    """Match a total that quotes a number which its parts share, or that quotes the number of each."""
    for totals, lines in both_ways(state):
        numbered = state.by_repeated_number(lines)
        sums = {number: sum(part.units for part in parts) for number, parts in numbered.items()}
        found = {}
        for total in totals:
            if not numbered.keys().isdisjoint(total.numbers) and (parts := _quoted_parts(state, total, numbered, sums)):
                found[total] = parts
        add_uncontested(state, found, "batch by reference")


def _quoted_parts(state: MatchState, total: ParsedItem, numbered: dict[str, Lines], sums: dict[str, int]) -> Parts:
    """The lines of one quoted number, or else of all the rare ones, if they add up to the total."""
    quoted = [number for number in total.numbers if number in numbered]
    options = [tuple(numbered[number]) for number in quoted if sums[number] == total.units]
    if len(quoted) > 1:
        listed = (part for number in quoted if state.is_rare(number) for part in numbered[number])
        options.append(tuple(dict.fromkeys(listed)))
    return next((parts for parts in options if _adds_up(total, parts)), ())


def _adds_up(total: ParsedItem, parts: Parts) -> bool:
    if len(parts) < 2 or sum(part.units for part in parts) != total.units:
        return False
    return all(part.account == total.account for part in parts)


def by_total(state: MatchState) -> None:
    """Match a line that is the total of all that is left of a day, a payee or a batch number."""
    tied = set(chain(*state.ties))
    for totals, lines in both_ways(state):
        groups = _groups_by_sum(state, lines)
        found = {}
        for total in totals:
            options = groups.get(total.amount_key)
            if not options or len(options) > MAX_POOL:
                continue
            if parts := _only_fitting_group(state, total, list(options), is_tied=total in tied):
                found[total] = parts
        add_uncontested(state, found, "batch total")


def _groups_by_sum(state: MatchState, lines: Lines) -> dict[AmountKey, dict[Parts, None]]:
    """Each set of lines that have something in common, once, under its account and its sum."""
    groups: defaultdict[object, Lines] = defaultdict(list)
    for line in lines:
        for trait in _traits(line):
            groups[line.account, line.units > 0, trait].append(line)
    for number, quoting in state.by_repeated_number(lines).items():
        for line in quoting:
            groups[line.account, line.units > 0, number].append(line)
            groups[line.account, number].append(line)  # a payment run can net off a credit note
    by_sum: defaultdict[AmountKey, dict[Parts, None]] = defaultdict(dict)
    for parts in groups.values():
        if len(parts) > 1:
            by_sum[parts[0].account, sum(part.units for part in parts)][tuple(parts)] = None
    return by_sum


def _traits(line: ParsedItem) -> Iterator[object]:
    """What the parts of a batch may have in common, besides a number."""
    name = line.name
    starts_with_name = name.all_words[:1] == name.words[:1]
    yield line.day
    yield line.day, name.purposes, bool(line.cheque), starts_with_name  # a day's lines of one kind
    yield line.day, name.words
    yield line.day, line.item.reference.rstrip(DIGITS)
    if name.words:
        yield name.words
    if is_charge(line):
        yield "charges"
        yield "charges", line.brought_forward


def _only_fitting_group(state: MatchState, total: ParsedItem, options: list[Parts], is_tied: bool) -> Parts:
    """The one group whose dates and texts fit the total. One that is in doubt is recorded as that, and not given."""
    timely = [parts for parts in options if all(date_fits(total, part) for part in parts)]
    fitting = [parts for parts in timely if all(text_fits(state, total, part) for part in parts)]
    if len(fitting) == 1 and is_commonplace(state, total, fitting[0]):
        add_doubt(state, total, fitting[0], BY_CHANCE)
    elif len(fitting) == 1 and not is_tied:
        return fitting[0]
    elif fitting:
        add_doubt(state, total, fitting[0], "So are others.")
    elif timely:
        add_doubt(state, total, timely[0], "They name other payees.")
    return ()
