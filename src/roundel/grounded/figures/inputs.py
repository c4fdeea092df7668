"""Where a number that a model typed into a calculation or a query came from."""

import math
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation

from msgspec import Struct

from roundel.grammar.units import Unit
from roundel.grounded.figures.facts import Fact, may_be_percent, place
from roundel.grounded.figures.findings import Sources
from roundel.grounded.figures.sources import Source, read_source

QUESTION = "the question"
_CONSTANTS = {*range(13), 0.5, 24, 30, 52, 60, 90, 100, 360, 365, 366, 1000, 10_000, 10**6, 10**9}


class Origin(Struct):
    stamp: str  # or QUESTION
    fact: Fact
    unit: Unit  # of the number as it was typed, which may be in another scale than the source's
    distance: int  # 0 if it was copied exactly

    def describe(self) -> str:
        return f"{' '.join(self.fact.number.text.split())} in {self.stamp}{place(self.fact)}"

    @property
    def sourced(self) -> bool:
        return self.stamp != QUESTION and not self.fact.assumed


def is_constant(value: float) -> bool:
    return value in _CONSTANTS


def origins(literal: str, sources: Mapping[str, Source]) -> list[Origin]:
    """Every place that has this number: the closest copies first, and of those the latest source."""
    try:
        typed = abs(Decimal(literal.replace(",", "").strip()))
    except (InvalidOperation, ArithmeticError):
        return []
    value = float(typed) if typed.is_finite() else math.inf
    if not math.isfinite(value):
        return []
    half = 10.0 ** min(int(typed.as_tuple().exponent), 0) / 2
    digits = len(typed.as_tuple().digits)
    found = []
    for stamp, source in reversed(list(sources.items())):
        for shift in (0, 3, -3, 6, -6, 9, -9, 2, -2, 4):
            factor = 10.0**shift
            for fact in source.between((value - half) * factor, (value + half) * factor)[:200]:
                exact = math.isclose(fact.number.value, value * factor, rel_tol=1e-12)
                # A rounded copy needs enough digits not to be a coincidence.
                close = exact or (digits >= 2 and fact.calculated) or (digits >= 3 and bool(shift) and half < 0.5)
                if close and (unit := _retyped(fact, shift)):
                    found.append(Origin(stamp, fact, unit, bool(shift) + 2 * (not exact)))
        rate = abs(value - 1) * 100
        rates = source.between(rate - 1e-9, rate + 1e-9) if rate else []  # 1.07 is typed for 7%
        found += [Origin(stamp, fact, Unit(0, percent=True), 2) for fact in rates if fact.unit.percent]
    return sorted(found, key=lambda origin: (origin.distance, not origin.sourced))


def _retyped(fact: Fact, shift: int) -> Unit | None:
    """The unit of a fact's digits once they are divided by 10 to the `shift`, if anyone would write it so."""
    unit = fact.unit
    if not shift:
        return Unit(0, percent=True) if fact.ratio else unit
    if unit.percent or fact.ratio:
        scale = (unit.scale or 0) + shift
        return Unit(scale, percent=True) if scale in (0, -2) else None
    if shift == 2 and (unit.scale == -2 or may_be_percent(fact)):
        return Unit(0, unit.currency) if unit.scale == -2 else Unit(0, percent=True)
    if unit.scale is None and (shift < 0 or shift % 3):
        return None
    scale = (unit.scale or 0) + shift
    return Unit(scale, unit.currency) if scale in (0, 3, 6, 9) else None


def read_all(sources: Sources, given: str) -> dict[str, Source]:
    # The space keeps a question from being read as a calculation.
    texts = {stamp: one if isinstance(one, str) else one.text for stamp, one in sources.items()}
    return {QUESTION: read_source(" " + given)} | {stamp: read_source(text) for stamp, text in texts.items()}


def find_input(number: str, sources: Sources, given: str = "") -> str | None:
    """Where one literal came from, or that it is an ordinary constant. None if it is neither."""
    try:
        if is_constant(abs(float(number))):
            return "an ordinary constant"
    except ValueError:
        pass
    found = origins(number, read_all(sources, given))
    return found[0].describe() if found else None
