"""Pairing lines that could each be the other's, by their dates. It pairs them only where one way stands out."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain

from roundel.reconcile.matching.habits import Habits, Pair, Window, in_time
from roundel.reconcile.matching.parsing import ParsedItem
from roundel.reconcile.matching.state import Lines, Tie, sides

Fits = Callable[[ParsedItem, ParsedItem], bool]  # whether a bank's line and a cashbook's could be one payment
MAX_CANDIDATES = 60  # with more than this for each line, dates can settle nothing
MIN_SERIES = 3


def timely_pairs(bank: Lines, book: Lines, window: Window) -> list[Pair] | None:
    """The pairs that are close enough in time, or None if there are too many. Both sides are in order of date."""
    if len(bank) * len(book) <= MAX_CANDIDATES**2:
        return [(one, other) for one in bank for other in book if in_time(one, other, window)]
    slow = [line for line in book if line.is_slow]
    quick = [line for line in book if not line.is_slow]
    days = [line.day for line in quick]
    spans = [_span(one, days, window) for one in bank]
    if sum(end - start + len(slow) for start, end in spans) > MAX_CANDIDATES * max(len(bank), len(book)):
        return None
    return [
        (one, other)
        for one, (start, end) in zip(bank, spans, strict=True)
        for other in (*slow, *quick[start:end])
        if in_time(one, other, window)
    ]


def _span(bank: ParsedItem, days: list[int], window: Window) -> tuple[int, int]:
    """Where, in the cashbook's sorted days, those that suit a bank's line start and end."""
    start = bisect_left(days, bank.day - window.latest)
    end = len(days) if bank.brought_forward else bisect_right(days, bank.day - window.earliest)
    return start, end


def components(pairs: list[Pair]) -> list[list[Pair]]:
    """The pairs, in sets that share no line."""
    if len(pairs) < 2:
        return [pairs] if pairs else []
    linked: dict[ParsedItem, Lines] = {}  # lines that are linked share one list
    for one, other in pairs:
        ours = linked.get(one) or linked.setdefault(one, [one])
        theirs = linked.get(other) or linked.setdefault(other, [other])
        if ours is not theirs:
            small, large = (ours, theirs) if len(ours) < len(theirs) else (theirs, ours)
            large += small
            for line in small:
                linked[line] = large
    groups: defaultdict[ParsedItem, list[Pair]] = defaultdict(list)
    for one, other in pairs:
        first_linked = linked[one][0]
        groups[first_linked].append((one, other))
    return list(groups.values())


def lines_of(pairs: list[Pair]) -> Lines:
    """Each line once."""
    return list(dict.fromkeys(chain.from_iterable(pairs)))


def settle(bank: Lines, book: Lines, fits: Fits, window: Window, habits: Habits) -> tuple[list[Pair], list[Tie]]:
    """The pairs that dates settle, and the ties that are left."""
    timely = timely_pairs(bank, book, window)
    if timely is None:
        is_one_party = all(fits(one, book[0]) for one in bank) and all(fits(bank[0], other) for other in book)
        return [], [[*bank, *book]] if is_one_party else []
    pairs: list[Pair] = []
    ties: list[Tie] = []
    for group in components([pair for pair in timely if fits(*pair)]):
        if len(group) == 1:
            pairs += group
        else:
            settled, tied = _settle_rivals(group, habits)
            pairs += settled
            ties += tied
    return pairs, ties


def _settle_rivals(rivals: list[Pair], habits: Habits) -> tuple[list[Pair], list[Tie]]:
    """Of pairs that compete for lines, those with the usual delay go first. That may leave others with no rival."""
    usual = components([pair for pair in rivals if in_time(*pair, habits.usual)])
    settled = [pair for group in usual for pair in _clear_pairing(group, habits)]
    if not settled:
        return [], [lines_of(rivals)]
    used = set(lines_of(settled))
    ties = []
    for group in components([pair for pair in rivals if used.isdisjoint(pair)]):
        if len(group) == 1:
            settled += group
        else:
            ties.append(lines_of(group))
    return settled, ties


def _clear_pairing(pairs: list[Pair], habits: Habits) -> list[Pair]:
    """The pairs that stand out by the strongest evidence there is, if any do."""
    return _only_pairing(pairs) or _by_spelling(pairs) or _by_steady_delay(pairs) or _by_payees_pace(pairs, habits)


def _only_pairing(pairs: list[Pair]) -> list[Pair]:
    """The one way in which every line has a partner, if there is just one."""
    # Dicts as ordered sets, so that the same files always give the same order of matches.
    partners: defaultdict[ParsedItem, dict[ParsedItem, None]] = defaultdict(dict)
    for one, other in pairs:
        partners[one][other] = None
        partners[other][one] = None
    found = []
    # A line with one partner must take it, which may leave a rival with one. So the queue grows as it is read.
    queue = [line for line, others in partners.items() if len(others) == 1]
    for line in queue:
        if len(partners.get(line, ())) == 1:
            [partner] = partners.pop(line)
            found.append((line, partner) if line.is_bank else (partner, line))
            for rival in partners.pop(partner):
                if rival is not line:
                    del partners[rival][partner]
                    queue.append(rival)
    return [] if partners else found


def _by_spelling(pairs: list[Pair]) -> list[Pair]:
    """Payees with like names, such as Smith and Smith & Jones, each of which both sides spell the same way."""
    exact = _only_pairing([(one, other) for one, other in pairs if one.name.words == other.name.words])
    return exact if len(exact) * 2 == len(lines_of(pairs)) else []


def _by_steady_delay(pairs: list[Pair]) -> list[Pair]:
    """A series, such as a daily payment, in which each line reaches the bank after the same number of days."""
    bank, book = sides(lines_of(pairs))
    size = min(len(bank), len(book))
    if size < MIN_SERIES or _has_two_on_a_day(bank) or _has_two_on_a_day(book):
        return []
    steady = [delay for delay, count in Counter(one.day - other.day for one, other in pairs).items() if count == size]
    if len(steady) != 1:
        return []
    return [(one, other) for one, other in pairs if one.day - other.day == steady[0]]


def _has_two_on_a_day(lines: Lines) -> bool:
    return len({line.day for line in lines}) < len(lines)


def _by_payees_pace(pairs: list[Pair], habits: Habits) -> list[Pair]:
    """The only pairing that is left once delays that this payee has never had are ruled out."""
    paced = [pair for pair in pairs if habits.is_payees_pace(*pair)]
    if len(paced) == len(pairs):
        return []
    return [pair for group in components(paced) for pair in _only_pairing(group)]
