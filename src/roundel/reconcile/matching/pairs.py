"""One line to one line of the same amount: by number, by name and date, or by date alone."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain
from operator import attrgetter

from roundel.reconcile.matching.habits import NAMED, NAMELESS, Habits, Pair, Window, in_time
from roundel.reconcile.matching.names import ALL_PAIRS, FEW, name_search
from roundel.reconcile.matching.pairing import Fits, components, lines_of, settle
from roundel.reconcile.matching.parsing import ParsedItem, cheque_in_series, cheque_series
from roundel.reconcile.matching.state import Lines, MatchState, Sides, Tie, by_number, grouped, sides

ALIAS_AMOUNTS = 3  # two names that meet on this many amounts are one payee's
_REFERENCE_LABELS = ("ref", "inv", "invoice")


def by_reference(state: MatchState) -> None:
    """Match on a number that one line of an amount has on each side, and that points to no other line."""
    for bank, book in state.equal_amounts():
        if len(bank) == len(book) == 1:  # the usual case, and much quicker
            _match_on_any_number(state, bank[0], book[0])
        else:
            _match_on_unique_numbers(state, bank, book)
    _recognise_cheques(state)


def _match_on_any_number(state: MatchState, bank: ParsedItem, book: ParsedItem) -> None:
    for number in bank.numbers:
        if number in book.numbers and _number_proves(state, bank, book, number):
            _add_by_number(state, bank, book, number)
            return


def _match_on_unique_numbers(state: MatchState, bank: Lines, book: Lines) -> None:
    theirs = by_number(book)
    proofs: dict[Pair, str] = {}
    for number, lines in by_number(bank).items():
        others = theirs.get(number, [])
        if len(lines) == len(others) == 1 and _number_proves(state, lines[0], others[0], number):
            proofs.setdefault((lines[0], others[0]), number)
    for pair, *rivals in components(list(proofs)):
        if not rivals:
            _add_by_number(state, *pair, proofs[pair])


def _number_proves(state: MatchState, bank: ParsedItem, book: ParsedItem, number: str) -> bool:
    """A rare number or a cheque's is proof by itself. Any other needs dates and texts that fit."""
    if state.numbers_conflict(bank, book):
        return False
    if state.is_rare(number) or number in (bank.cheque, book.cheque):
        return True
    label = bank.numbers[number]
    if state.number_counts[number] == 2 and label == book.numbers[number] and label in _REFERENCE_LABELS:
        return True  # however short it is
    return in_time(bank, book, NAMED) and not state.conflict(bank, book)


def _add_by_number(state: MatchState, bank: ParsedItem, book: ParsedItem, number: str) -> None:
    state.sure_pairs.append((bank, book))
    if number in (bank.cheque, book.cheque):
        bank.cheque = book.cheque = number
        state.bank_numbers_cheques = True
        state.add_match((bank, book), "cheque number")
        return
    label = bank.numbers[number]
    if label and label == book.numbers[number]:
        state.shared_labels.add(label)
    state.add_match((bank, book), "reference")


def _recognise_cheques(state: MatchState) -> None:
    """A cashbook's payment is a cheque if its reference is in the series of the month's other cheques."""
    series = cheque_series(line.cheque for line in state.lines if line.cheque)
    if not series:
        return
    _, book = state.unmatched_sides()
    for line in book:
        line.cheque = line.cheque or cheque_in_series(line, series)


def lone_by_name(state: MatchState) -> None:
    """Match an amount that one line has on each side. These go first, since they show how long payments take."""
    _, unnumbered = state.unmatched_sides()
    for bank, book in _lone_pairs(state):
        if in_time(bank, book, NAMED) and _same_payee(state, bank, book):
            state.sure_pairs.append((bank, book))
            _add_by_name(state, bank, book)
    state.habits = Habits(state.sure_pairs, unnumbered)


def _lone_pairs(state: MatchState) -> list[Pair]:
    """The amounts that just one unmatched line has on each side."""
    return [(bank[0], book[0]) for bank, book in state.equal_amounts() if len(bank) == len(book) == 1]


def by_name(state: MatchState) -> None:
    """Match lines whose amounts and names agree, where their dates say which is which."""
    for bank, book in state.equal_amounts():
        _match_on_names(state, bank, book)


def _match_on_names(state: MatchState, bank: Lines, book: Lines) -> list[Tie]:
    """Match the lines of one amount. Gives the ties that are left."""
    habits = state.habits
    key = bank[0].amount_key
    # A tie that has lost no line since the last pass is a tie still.
    ties = [tie for tie in state.named_ties.get(key, ()) if all(line.unmatched for line in tie)]
    tied = set(chain(*ties))
    # An amount that many lines share is no evidence, so the dates must fit better.
    is_common = len(bank) * len(book) > ALL_PAIRS or habits.is_common(book[0])
    window = _nearly(habits.usual) if is_common else NAMED
    named_bank = [line for line in bank if line not in tied and line.name.words]
    named_book = [line for line in book if line not in tied and line.name.words]
    for ours, theirs in _payee_groups(state, named_bank, named_book):
        is_busy = any(map(habits.is_busy, theirs))
        pairs, more = settle(ours, theirs, partial(_same_payment, state), habits.usual if is_busy else window, habits)
        for pair in pairs:
            _add_by_name(state, *pair)
        ties += more
    state.named_ties[key] = ties
    return ties


def _nearly(usual: Window) -> Window:
    """The usual delay, with a day or two to spare."""
    return Window(min(usual.earliest, -1) - 1, usual.latest + 2)


def _same_payee(state: MatchState, bank: ParsedItem, book: ParsedItem) -> bool:
    return state.same_party(bank.name, book.name) and not state.numbers_conflict(bank, book)


def _same_payment(state: MatchState, bank: ParsedItem, book: ParsedItem) -> bool:
    """Where the bank numbers its cheques, a transfer to a cheque's payee is likely to be another payment."""
    if book.cheque and state.bank_numbers_cheques and not bank.cheque and state.habits.is_common(book):
        return False
    return _same_payee(state, bank, book)


def _add_by_name(state: MatchState, bank: ParsedItem, book: ParsedItem) -> None:
    state.matched_bank_names.add(bank.name.words)
    state.matched_book_names.add(book.name.words)
    state.add_match((bank, book), "amount, date and name")


def _payee_groups(state: MatchState, bank: Lines, book: Lines) -> Iterator[Sides]:
    """The lines of one amount, in groups outside which no names agree."""
    if len(bank) * len(book) <= FEW:
        yield bank, book
        return
    ours, theirs = (grouped(side, attrgetter("name")) for side in (bank, book))
    similar_to = name_search(list(theirs), len(ours))
    # The first line of each name stands for the rest.
    links = [
        (ours[one][0], theirs[other][0]) for one in ours for other in similar_to(one) if state.same_party(one, other)
    ]
    for group in components(links):
        our_firsts, their_firsts = sides(lines_of(group))
        yield (
            sorted((line for first in our_firsts for line in ours[first.name]), key=attrgetter("day")),
            sorted((line for first in their_firsts for line in theirs[first.name]), key=attrgetter("day")),
        )


def learn_aliases(state: MatchState) -> None:
    """Two names are one payee's if they meet on several amounts, and neither side has the other's name."""
    amounts: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    for bank, book in _lone_pairs(state):
        if not (in_time(bank, book, NAMELESS) and bank.name.words and book.name.words):
            continue
        if bank.name.words not in state.matched_bank_names and book.name.words not in state.matched_book_names:
            amounts[str(bank.name), str(book.name)].add(bank.units)
    if learnt := [names for names, met_on in amounts.items() if len(met_on) >= ALIAS_AMOUNTS]:
        state.aliases.update(learnt)
        state.named_ties.clear()


def by_name_or_amount(state: MatchState) -> None:
    """Match by name, and then on amount and date alone where one line names nobody and nothing else fits."""
    state.ties = []
    habits = state.habits
    wide = Window(min(habits.usual.earliest, NAMELESS.earliest), max(habits.usual.latest, NAMELESS.latest))
    same_purpose = partial(_same_purpose, state)
    nothing_against = partial(_nothing_against, state)
    for bank, book in state.equal_amounts():
        window = habits.usual if habits.is_common(book[0]) else wide
        ties = list(_match_on_names(state, bank, book))
        ours, theirs = _untied(bank, book, ties)
        if ours and theirs:
            ties += _match_on_dates(state, _with_purpose(ours), _with_purpose(theirs), same_purpose, window, ties)
            ours, theirs = _untied(ours, theirs, ties)
            ties += _match_on_dates(state, ours, theirs, nothing_against, window, ties)
        state.ties += ties


def _untied(bank: Lines, book: Lines, ties: list[Tie]) -> Sides:
    """The lines that are in no match and no tie."""
    tied = set(chain(*ties))
    ours = [line for line in bank if line.unmatched and line not in tied]
    theirs = [line for line in book if line.unmatched and line not in tied]
    return ours, theirs


def _with_purpose(lines: Lines) -> Lines:
    return [line for line in lines if line.name.purposes]


def _same_purpose(state: MatchState, bank: ParsedItem, book: ParsedItem) -> bool:
    return bool(bank.name.purposes & book.name.purposes) and not state.conflict(bank, book)


def _nothing_against(state: MatchState, bank: ParsedItem, book: ParsedItem) -> bool:
    return not (bank.name.definite and book.name.definite) and not state.conflict(bank, book)


def _match_on_dates(
    state: MatchState, bank: Lines, book: Lines, fits: Fits, window: Window, ties: list[Tie]
) -> list[Tie]:
    """Match lines of one amount, unless a spare line of one of `ties` fits as well. Gives the new ties."""
    if not (bank and book) or all(line.name.definite for line in (*bank, *book)):
        return []
    pairs, new_ties = settle(bank, book, fits, window, state.habits)
    if not pairs:
        return new_ties
    spare_bank, spare_book = _spare_lines(ties)
    for one, other in pairs:
        rivals = chain(((rival, other) for rival in spare_bank), ((one, rival) for rival in spare_book))
        if any(in_time(*pair, state.habits.usual) and fits(*pair) for pair in rivals):
            new_ties.append([one, other])
        elif "transfer" in one.name.purposes & other.name.purposes:
            state.add_match((one, other), "transfer")
        else:
            state.add_match((one, other), "amount and date")
    return new_ties


def _spare_lines(ties: list[Tie]) -> Sides:
    """The lines on the longer side of each tie. One of them has its partner elsewhere."""
    return sides(
        [line for bank, book in map(sides, ties) if len(bank) != len(book) for line in max(bank, book, key=len)]
    )
