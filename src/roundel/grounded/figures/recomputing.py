"""The sums, differences and ratios that someone could do in their head, from an answer's own checked figures.

Enough figures give any number by chance. So only near ones are tried freely, and others where the words point to them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations, product
from math import floor, log10
from typing import NamedTuple

from roundel.grammar.prose import Number
from roundel.grammar.units import Unit
from roundel.grounded.figures.amounts import spread
from roundel.grounded.figures.derived import RATIO, Derived, is_same_line, leaves
from roundel.grounded.figures.findings import SourceText
from roundel.grounded.figures.qualifiers import time_unit
from roundel.grounded.figures.sources import Source
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.mentions import QUALIFYING, Mention, Setting
from roundel.grounded.figures.text.words import FORMULAS, TOTAL, Terms, hard

MAX_NEAR = 8  # figures that are tried freely
MAX_FAR = 60
_IN_A_YEAR = {"week": 52, "month": 12, "quarter": 4}
_ADDS = re.compile(r"(?i)\b(?:together|combined|total\w*|sum|altogether|both|between them)\b")
_AVERAGES = re.compile(r"(?i)\b(?:averag|mean\b)")
_NO_TEXT = SourceText("")


class Operand(NamedTuple):
    size: float  # in ones
    fact: Mention
    claim: Mention

    def is_like(self, other: "Operand") -> bool:
        """Whether they are one line's figures, by the source's words or by the answer's."""
        is_said = self.claim.line == other.claim.line and self.fact.period.order() != other.fact.period.order()
        return is_said or is_same_line(self.fact, other.fact)


class Step(NamedTuple):
    value: float
    form: str  # with a place for each operand
    operands: list[Operand]
    unit: Unit | None = None

    def as_fact(self) -> Derived:
        facts = [one.fact for one in self.operands]
        number = Number(f"{self.value:,.4f}".rstrip("0").rstrip("."), 0, 0, abs(self.value), minus=self.value < 0)
        working = self.form.format(*(fact.number.text for fact in facts))
        fact = Derived(number, Setting(facts[0].setting.lexicon, _NO_TEXT), (), inputs=leaves(facts), working=working)
        is_mixed = facts[0].unit.percent and len({one.line for one in facts}) > 1
        fact.is_sure = not is_mixed and not any(isinstance(one, Derived) for one in facts)
        fact.scaling = self.unit or (RATIO if facts[0].unit.percent else Unit(0, facts[0].unit.currency)), True
        return fact


@dataclass
class Recomputer:
    figure: Mention
    checked: list[tuple[Mention, Mention]]  # the answer's other claims, each with its fact

    @cached_property
    def text(self) -> str:
        return self.figure.sentence or self.figure.texts[0]

    @cached_property
    def said(self) -> Terms:
        """The terms of its sentence and, for a change, of the question."""
        terms = self.figure.setting.lexicon.terms
        return (
            (terms(self.text) | terms(self.figure.headings[-1] if self.figure.is_change else "")) - QUALIFYING - TOTAL
        )

    def results(self, sources: Iterable[Source], with_any_value: bool) -> list[Derived]:
        """From the facts' own digits, and again from the answer's rounded ones."""
        checked = sorted(self.checked, key=lambda one: abs(one[0].start - self.figure.start))[:MAX_FAR]
        exact = [Operand(claim.size if fact.unit.scale is None else fact.size, fact, claim) for claim, fact in checked]
        rounded = [
            Operand(claim.size, fact, claim) for claim, fact in checked if claim.unit.scale or not fact.unit.scale
        ]
        steps = [*self._from(exact), *(self._from(rounded) if rounded != exact else ())]
        steps += self._changes_in(sources) if self.figure.is_change or self.figure.unit.percent else ()
        return [step.as_fact() for step in steps if with_any_value or self._has_digits(abs(step.value))]

    @cached_property
    def _spreads(self) -> list[tuple[float, float]]:
        number = self.figure.number
        return [spread(self.figure, *one) for one in ((number.value, number.places), number.local) if one]

    def _has_digits(self, value: float) -> bool:
        """A quick first look, in any scale."""
        return any(
            not value or low <= 0 or floor(log10(high / value)) >= log10(low / value) for low, high in self._spreads
        )

    def _from(self, operands: list[Operand]) -> Iterator[Step]:
        """The nearest are first."""
        for group in self._groups(operands):
            for one, other in permutations(group, 2):
                yield from (self._of_one_line(one, other) if one.is_like(other) else self._of_two(one, other))
            for first, last in combinations(range(len(group)), 2):
                yield from _sum(group[first : last + 1])
                yield from _sum([group[first], group[last]])
        named = [one for one in operands if self.said & (one.claim.subject | one.fact.subject)]
        beside = [one for one in operands if one.claim.offset == self.figure.offset]
        for one, other in product(beside, named[: 2 * MAX_NEAR]):
            yield from (*self._ratio(one, other), *self._ratio(other, one))
        for one, other in permutations(named, 2):
            if one.is_like(other):
                yield from self._of_one_line(one, other)
        yield from self._across_a_table(operands)
        yield from self._pointed_to(operands)
        yield from self._by_the_calendar(operands[:MAX_NEAR])

    def _across_a_table(self, operands: list[Operand]) -> Iterator[Step]:
        """A cell whose row and column are both named, over another of its row or its column."""
        cells = [(one, one.claim) for one in operands if isinstance(one.claim, Cell)]
        terms = self.figure.setting.lexicon.terms
        for one, cell in cells if self.figure.unit.percent and self.figure.sentence else ():
            is_named = self.said & terms(" ".join(cell.labels)) and self.said & terms(cell.column)
            for other, beside in cells if is_named else ():
                if beside is not cell and (beside.row is cell.row or beside.above is cell.above):
                    yield from (*self._ratio(one, other), *self._ratio(other, one))

    def _groups(self, operands: list[Operand]) -> Iterator[list[Operand]]:
        """The nearest figures, and those of its column or, in prose, of each column, all in their order."""
        yield sorted(operands[:MAX_NEAR], key=lambda one: one.claim.start)
        in_order = sorted(operands, key=lambda one: one.claim.start)
        names = [self.figure.column] if self.figure.column else sorted({one.claim.column for one in operands} - {""})
        for name in names[:MAX_NEAR]:
            yield [one for one in in_order if one.claim.column == name][: 2 * MAX_NEAR]

    def _of_one_line(self, one: Operand, other: Operand) -> Iterator[Step]:
        if one.fact.period.order() < other.fact.period.order() or not _are_alike([one, other]):
            return
        gap = one.size + other.size if one.fact.negative != other.fact.negative else one.size - other.size
        yield Step(gap, "{} - {}", [one, other])
        if not one.fact.unit.percent:
            yield Step(gap / other.size, "{} / {} - 1", [one, other], RATIO)
        if _AVERAGES.search(self.text):
            yield Step((one.size + other.size) / 2, "({} + {}) / 2", [one, other])
        yield from self._ratio(one, other)

    def _of_two(self, one: Operand, other: Operand) -> Iterator[Step]:
        if one.fact.period.order() >= other.fact.period.order() and _are_alike([one, other]):
            yield Step(one.size - other.size, "{} - {}", [one, other])
        yield from self._ratio(one, other)

    def _ratio(self, one: Operand, other: Operand) -> Iterator[Step]:
        """A rise of 3x is a ratio, and a rise of 3% is not."""
        may_be_ratio = not self.figure.is_change or self.figure.number.text.endswith(("x", "\u00d7"))
        if may_be_ratio and other.size and not one.fact.unit.percent and not other.fact.unit.percent:
            yield Step(one.size / other.size, "{} / {}", [one, other], RATIO)

    def _pointed_to(self, operands: list[Operand]) -> Iterator[Step]:
        """A total of two like figures, a share of one in its own sentence, or a measure that is named."""
        adds = _ADDS.search(self.text)
        is_share = self.figure.tail.startswith(" of ")
        measures = [parts for name, parts in FORMULAS.items() if name <= self.figure.setting.lexicon.terms(self.text)]
        for one, other in permutations(operands, 2) if adds or is_share or measures else ():
            if one.fact.period.years != other.fact.period.years or one.claim.is_change != other.claim.is_change:
                continue
            if adds and one.claim.start < other.claim.start:
                yield from _sum([one, other])
            is_measure = any(parts <= one.fact.subject | other.fact.subject for parts in measures)
            if is_measure or (is_share and one.claim.offset == self.figure.offset):
                yield from self._of_two(one, other)

    def _by_the_calendar(self, operands: list[Operand]) -> Iterator[Step]:
        """A month's share of a year's amount, the other way round, and the days of a turn."""
        divisors = map(int, re.findall(r"[/\u00f7] ?(4|12|52)\b", self.text))
        divisor = _IN_A_YEAR.get(time_unit(self.figure)) or next(divisors, 0)
        for one in operands:
            if divisor:
                yield Step(one.size / divisor, f"{{}} / {divisor}", [one])
            if time_unit(self.figure) == "day" and one.claim.number.text.endswith("x") and one.size:
                yield Step(365 / one.size, "365 / {}", [one], Unit(0))
            if factor := _IN_A_YEAR.get(time_unit(one.claim)):
                yield Step(one.size * factor, f"{{}} * {factor}", [one])

    def _changes_in(self, sources: Iterable[Source]) -> Iterator[Step]:
        """The figures that a change lies between need not be given, if one is near or their row is named."""
        near = sorted(self.checked, key=lambda one: abs(one[0].start - self.figure.start))[:MAX_NEAR]
        needed = self.figure.setting.lexicon.needed
        terms = hard(self.figure.terms) - QUALIFYING
        about = (
            fact for source in sources for fact in source.about(terms, 1) if isinstance(fact, Cell) and fact.labels
        )
        named = [fact for fact in about if terms <= fact.subject or needed(fact.labels[0]) <= terms][:MAX_FAR]
        for fact in (*(fact for _, fact in near), *named):
            for earlier in fact.earlier if isinstance(fact, Cell) else ():
                yield from self._of_one_line(Operand(fact.size, fact, fact), Operand(earlier.size, earlier, earlier))


def _are_alike(operands: list[Operand]) -> bool:
    """Whether they could be added: all percentages or none, and none lost in the rounding of another."""
    sizes = [one.size for one in operands]
    return len({one.fact.unit.percent for one in operands}) == 1 and min(sizes) > max(sizes) / 1e5


def _sum(terms: list[Operand]) -> Iterator[Step]:
    if _are_alike(terms):
        yield Step(sum(one.size for one in terms), " + ".join(["{}"] * len(terms)), terms)
