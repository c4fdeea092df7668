"""Whether a claim and a fact are the same amount: in digits, scale and currency."""

import re
from collections.abc import Iterator
from enum import IntEnum

from roundel.grammar.currencies import same_currency
from roundel.grounded.figures.derived import RATIO, leaves
from roundel.grounded.figures.sources import Source
from roundel.grounded.figures.text.cells import RATE
from roundel.grounded.figures.text.mentions import Mention

_HEDGE = re.compile(
    r"(?:\b(?:(?P<over>over|more than|above|at least)|(?P<under>nearly|almost|under|less than|below)"
    r"|about|around|approximately|approx\.?|roughly|some|circa|c\.|close to|rund|etwa|environ)|[~\u2248])\W*\Z",
    re.IGNORECASE,
)
_SHIFTS = (0, 3, -3, 6, -6, 9, -9, 2, -2, 4, -4, 12, -12, 5, -5, 7, -7, 1, -1)


class Outcome(IntEnum):
    """Of one test of a claim against a fact. Of several, the least decides."""

    DIFFERS = 0  # there is evidence against it
    UNKNOWN = 1
    AGREES = 2


def agrees_if(condition: object, otherwise: Outcome = Outcome.DIFFERS) -> Outcome:
    return Outcome.AGREES if condition else otherwise


def spread(claim: Mention, value: float, places: int) -> tuple[float, float]:
    """The values that round to the figure as it is written."""
    step = 10.0**-places
    hedge = _HEDGE.search(claim.head[-24:])
    if not places and 0 < value < 1e18:
        digits = str(int(value))
        zeros = len(digits) - len(digits.rstrip("0"))
        # Zeros at the end are digits like any other, unless the sentence says that it rounds or they stand for a scale.
        if hedge:
            step = 10.0 ** min(zeros, max(len(digits) - 2, 0))
        elif zeros >= 3 and claim.number.scale is None and len(digits) > 5:
            step = 10.0 ** min(zeros, len(digits) - 3)
    low = value - (step if hedge and hedge["under"] else step / 2)
    high = value + (step if hedge and hedge["over"] else step / 2)
    if hedge and hedge["over"]:  # what is over 4.5 may be 4.8, and is not 4.49
        is_round = len(f"{value:g}".replace(".", "").rstrip("0")) < 3
        low = value
        high = max(high, value * 1.1) if is_round else high
    slack = value * 1e-14
    return (low - slack, high + slack) if value else (0, high if places else 0)


def same_digits(claim: Mention, source: Source) -> Iterator[tuple[Mention, Outcome, bool]]:
    """The facts with the claim's digits: each with whether its scale agrees, and whether it is not rounded."""
    number = claim.number
    has_comma = any(fact.setting.comma for fact in source.facts[:1])
    for value, places in [(number.value, number.places), *([number.local] if number.local and has_comma else [])]:
        low, high = spread(claim, value, places)
        for shift in _SHIFTS if value else (0, -2):
            factor = 10.0**shift
            for fact in source.between(low * factor, high * factor):
                exact = abs(fact.number.value - value * factor) <= value * factor * 1e-12
                outcome = _scale(claim, fact, shift)
                if outcome is not Outcome.DIFFERS or (shift % 3 == 0 and (exact or value >= 10 or places)):
                    yield fact, outcome, exact


def _is_bare(mention: Mention) -> bool:
    return mention.number.scale is None and not mention.number.currency


def _scale(claim: Mention, fact: Mention, shift: int) -> Outcome:
    """`shift` is the power of ten by which the fact's digits exceed the claim's."""
    if claim.unit.percent and (fact.unit.percent or not _is_bare(claim)):
        return _as_percentage(fact, (claim.unit.scale or -2) - shift)
    if fact.unit.percent:
        may_be_money = fact.unit == RATIO or not fact.scaling[1]
        if shift or claim.number.scale is not None or (claim.number.currency and not may_be_money):
            return Outcome.DIFFERS
        return agrees_if(fact.unit == RATIO, Outcome.UNKNOWN)
    scales = {0 if claim.unit.percent else claim.unit.scale or 0} | (set() if claim.scaling[1] else {0})
    compare = _unscaled if fact.unit.scale is None else _scaled
    return max(compare(claim, fact, scale - shift, shift) for scale in scales)


def _as_percentage(fact: Mention, needed: int) -> Outcome:
    """Here and below, `needed` is the scale that the fact would have to have."""
    if fact.unit.percent:
        return agrees_if(needed == fact.unit.scale)
    is_fraction = needed == 0 and fact.number.places and fact.number.value < 10 and not fact.unit.scale
    if not _is_bare(fact) or fact.number.value > 1000 or not (needed == -2 or is_fraction):
        return Outcome.DIFFERS
    if RATE.search(" ".join([*fact.labels, fact.column, *fact.headings[:3]])):
        # Statements often leave the sign off, but 0.034 is likelier to be a fraction.
        return agrees_if(is_fraction or fact.number.value >= 1, Outcome.UNKNOWN)
    return Outcome.UNKNOWN if fact.number.places or not fact.unit.scale else Outcome.DIFFERS


def _unscaled(claim: Mention, fact: Mention, needed: int, shift: int) -> Outcome:
    """An unknown scale is not ones. Face value is sure only of pounds and pence, a sheet's own numbers, or a count."""
    has_cents = fact.number.places == 2
    if needed == 0:
        return agrees_if(has_cents or fact.cell or not claim.unit.currency, Outcome.UNKNOWN)
    return Outcome.UNKNOWN if needed in (3, 6, 9) and not (has_cents and fact.number.value >= 1000) else Outcome.DIFFERS


def _scaled(claim: Mention, fact: Mention, needed: int, shift: int) -> Outcome:
    has_cents = fact.number.places == 2
    if needed == fact.unit.scale:
        return Outcome.AGREES
    if needed == 0 and not fact.scaling[1]:
        return agrees_if(not claim.unit.currency or has_cents, Outcome.DIFFERS if shift else Outcome.UNKNOWN)
    # A plain "$400" in prose may come under a note that is pages away.
    may_be_noted = fact.sentence and fact.number.scale is None and not has_cents and not fact.setting.spells_scales
    # Digits may be copied without their scale, unless they are said to be so many of something.
    counts = claim.counted and not fact.unit.currency
    is_copied = not shift and _is_bare(claim) and not counts and (not claim.unit.scale or fact.unit.scale == -2)
    return Outcome.UNKNOWN if is_copied or (may_be_noted and needed in (3, 6)) else Outcome.DIFFERS


def currency(claim: Mention, fact: Mention) -> Outcome:
    stated = claim.unit.currency
    if not stated or fact.unit.percent:
        return Outcome.AGREES
    if fact.column.endswith("(number of rows)"):
        return Outcome.DIFFERS
    if fact.unit.currency:
        return agrees_if(same_currency(stated, fact.unit.currency))
    # Statements put the sign on the first and the last row only.
    named = {one.setting.currency for one in leaves([fact])}
    if len(named) != 1 or not min(named):
        return Outcome.UNKNOWN
    return agrees_if(same_currency(stated, min(named)), Outcome.UNKNOWN if fact.sentence else Outcome.DIFFERS)
