"""Batches of entries that were numbered one after another on one day, as those on a paying-in slip are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, count, takewhile
from operator import attrgetter

from roundel.reconcile.matching.batches import (
    DIGITS,
    MAX_POOL,
    SURE,
    Parts,
    add_uncontested,
    amount_fits,
    combinations_to,
    text_fits,
)
from roundel.reconcile.matching.habits import Window, in_time
from roundel.reconcile.matching.parsing import AmountKey, ParsedItem
from roundel.reconcile.matching.state import Lines, MatchState, grouped

MAX_PARTS = 32
MAX_SERIAL_DIGITS = 18
HITS_PER_ACCIDENT = 10  # there must be this many hits for each that chance alone would give


def by_sequence(state: MatchState) -> None:
    """Match a bank's line that is the total of consecutive entries, where that is unlikely to be an accident."""
    bank, book = state.unmatched_sides()
    booked = {line.amount_key for line in book}
    totals = grouped([line for line in bank if line.amount_key not in booked], attrgetter("amount_key"))
    options, tried = _stretches(state, totals, book)
    if not options:
        return
    by_day = grouped(book, attrgetter("day"))
    hits = {}
    for total, (parts, *others) in options.items():
        chance = _chance_of_accident(total, parts, tried, state.habits.usual)
        if not others and chance <= SURE and not _has_rival(state, total, by_day[parts[0].day]):
            hits[total] = (parts, chance)
    # Try enough lines and some will hit, so the fewer that do, the surer each must be.
    allowed_accidents = len(hits) / HITS_PER_ACCIDENT
    found = {total: parts for total, (parts, chance) in hits.items() if chance * len(totals) <= allowed_accidents}
    add_uncontested(state, found, "batch in sequence")


def _stretches(
    state: MatchState, totals: dict[AmountKey, Lines], book: Lines
) -> tuple[dict[ParsedItem, list[Parts]], Counter[int]]:
    """The stretches of a sequence that add up to each total, and how many were tried on each day."""
    tried: Counter[int] = Counter()
    options: defaultdict[ParsedItem, list[Parts]] = defaultdict(list)
    for sequence in _sequences(book):
        for start, first in enumerate(sequence):
            sums = list(accumulate([line.units for line in sequence[start : start + MAX_PARTS]]))
            tried[first.day] += len(sums) - 1
            for length, units in enumerate(sums[1:], 2):
                for total in totals.get((first.account, units), ())[:MAX_POOL]:
                    parts = tuple(sequence[start : start + length])
                    if in_time(total, first, state.habits.usual) and all(text_fits(state, total, p) for p in parts):
                        options[total].append(parts)
    return options, tried


def _sequences(book: Lines) -> Iterator[Lines]:
    """Lines of one account, day and direction whose references count up, as R11, R12 and R13 do."""
    series: defaultdict[object, dict[int, ParsedItem]] = defaultdict(dict)
    for line in book:
        prefix = line.item.reference.rstrip(DIGITS)
        serial = line.item.reference[len(prefix) :]
        if 0 < len(serial) <= MAX_SERIAL_DIGITS and line.units:
            series[line.account, line.day, line.units > 0, prefix][int(serial)] = line
    for lines in series.values():
        for number in lines:
            if number + 1 in lines and number - 1 not in lines:
                yield [lines[n] for n in takewhile(lines.__contains__, count(number))]


def _chance_of_accident(total: ParsedItem, parts: Parts, tried: Counter[int], usual: Window) -> float:
    """Sums are spread over about twice their own size, in steps of what the parts have in common."""
    stretches = sum(tried[total.day - delay] for delay in usual.delays())
    return stretches * math.gcd(*(part.units for part in parts)) / (2 * abs(total.units))


def _has_rival(state: MatchState, total: ParsedItem, days_lines: Lines) -> bool:
    """Among few lines, a second way to the total is no accident, and makes a tie."""
    if len(days_lines) > MAX_POOL:
        return False
    pool = [part for part in days_lines if amount_fits(total, part) and text_fits(state, total, part)]
    return len(combinations_to(total.units, pool)) > 1
