"""Where a number that a model typed into a calculation or a query came from."""

import math
from decimal import Decimal, InvalidOperation

from msgspec import Struct

from roundel.grammar.units import Unit
from roundel.grounded.figures.derived import RATIO, Derived
from roundel.grounded.figures.findings import Sources
from roundel.grounded.figures.sources import Library, Source
from roundel.grounded.figures.text.mentions import Mention
from roundel.grounded.figures.text.words import lexicon_for

QUESTION = "the question"
_CONSTANTS = {*range(13), 0.5, 24, 28, 29, 30, 31, 52, 60, 90, 100, 360, 365, 366, 1000, 10_000, 10**6, 10**9}


class Origin(Struct):
    fact: Mention
    unit: Unit  # of the number as it was typed, which may be in another scale than the source's
    distance: int  # 0 if it was copied exactly

    def describe(self) -> str:
        return f"{' '.join(self.fact.number.text.split())} in {self.fact.setting.stamp}{self.fact.place}"

    @property
    def sourced(self) -> bool:
        return bool(self.fact.inputs) if isinstance(self.fact, Derived) else self.fact.setting.stamp != QUESTION


def is_constant(value: float) -> bool:
    return value in _CONSTANTS


def read_all(sources: Sources, given: str) -> dict[str, Source]:
    """The latest first, and the question last."""
    # The space keeps a question from being read as a calculation.
    library = Library({QUESTION: f" {given}", **sources}, lexicon_for(()))
    return dict(reversed([(stamp, library[stamp]) for stamp in library.texts]))


def origins(literal: str, sources: list[Source]) -> list[Origin]:
    """Every place that has this number, the closest copies first."""
    try:
        typed = abs(Decimal(literal.replace(",", "").strip()))
    except (InvalidOperation, ArithmeticError):
        return []
    if not typed.is_finite() or not math.isfinite(float(typed)):
        return []
    found = [origin for source in sources for origin in _copies(typed, source)]
    rate = abs(float(typed) - 1) * 100  # 1.07 is typed for 7%
    rates = [fact for source in sources for fact in source.between(rate - 1e-9, rate + 1e-9) if rate]
    found += [Origin(fact, RATIO, 2) for fact in rates if fact.unit.percent]
    return sorted(found, key=lambda origin: (origin.distance, not origin.sourced))


def _copies(typed: Decimal, source: Source) -> list[Origin]:
    value = float(typed)
    half = 10.0 ** min(int(typed.as_tuple().exponent), 0) / 2
    digits = len(typed.as_tuple().digits)
    found = []
    for shift in (0, 3, -3, 6, -6, 9, -9, 2, -2, 4):
        factor = 10.0**shift
        for fact in source.between((value - half) * factor, (value + half) * factor)[:200]:
            exact = math.isclose(fact.number.value, value * factor, rel_tol=1e-12)
            # A rounded copy needs enough digits not to be a coincidence.
            close = digits >= 2 if isinstance(fact, Derived) else digits >= 3 and shift and half < 0.5
            if (exact or close) and (unit := _retyped(fact, shift)):
                found.append(Origin(fact, unit, (1 if shift else 0) + (0 if exact else 2)))
    return found


def _retyped(fact: Mention, shift: int) -> Unit | None:
    """The unit of a fact's digits once they are divided by 10 to the `shift`, if anyone would write it so."""
    unit = fact.unit
    scale = (unit.scale or 0) + shift
    if unit.percent:
        return Unit(scale, percent=True) if not shift or scale in (0, -2) else None
    currency = unit.currency or (fact.setting.currency if fact.column and fact.scaling[1] else "")
    if not shift:
        return Unit(unit.scale, currency)
    if unit.scale is None and (shift < 0 or shift % 3):
        return None
    return Unit(scale, currency) if scale in (0, 3, 6, 9) else None


def find_input(number: str, sources: Sources, given: str = "") -> str | None:
    """Where one literal came from, or that it is an ordinary constant. None if it is neither."""
    try:
        if is_constant(abs(float(number))):
            return "an ordinary constant"
    except ValueError:
        pass
    found = origins(number, list(read_all(sources, given).values()))
    return found[0].describe() if found else None
