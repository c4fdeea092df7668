"""Facts that are worked out from others, and so have their words, their company and their periods."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

from roundel.grammar.prose import Number, find_numbers
from roundel.grammar.units import Unit
from roundel.grounded.figures.findings import SourceText
from roundel.grounded.figures.qualifiers import time_unit
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.mentions import MAX_LABEL, Mention, Setting
from roundel.grounded.figures.text.periods import Period
from roundel.grounded.figures.text.words import ARITHMETIC, CHANGE, FORMULAS, Terms

MAX_INPUTS = 40  # that are looked at
CALCULATION = "Calculation: "
_RESULT = re.compile(r"^Result( from the question alone)?( as a ratio)?: (.*)$", re.MULTILINE)
_INPUT = re.compile(r"^- \S+ is (.*?) in (S\d+)\b(.*)$", re.MULTILINE)
_STEPS = re.compile(r"^Steps: (.*)$", re.MULTILINE)
_IN_A_YEAR = {"week": 52, "month": 12, "quarter": 4}
_NO_TEXT = SourceText("")
RATIO = Unit(0, percent=True)
Operand = tuple[float, Mention]  # a size in ones, and the fact that it is of


@dataclass(eq=False, kw_only=True)
class Derived(Mention):
    """Its inputs are none of them derived."""

    working: str

    @cached_property
    def is_change(self) -> bool:
        """Whether it sets one line against itself, at two dates or in plan and in fact."""
        subtracts = re.search(r"[\d)%a-z] ?[-\u2212]", self.working)
        return bool(subtracts) and any(is_same_line(*pair) for pair in combinations(self.inputs, 2))

    @cached_property
    def formulas(self) -> list[Terms]:
        """The names of the measures that such inputs make, such as free cash flow."""
        have = frozenset().union(*(one.subject for one in self.inputs))
        return [name for name, parts in FORMULAS.items() if parts <= have]

    @cached_property
    def terms(self) -> Terms:
        terms = frozenset().union(*(one.subject for one in self.inputs), *self.formulas)
        return terms | CHANGE if self.is_change else terms

    @cached_property
    def basis(self) -> Terms:
        return self.inputs[0].basis if self.inputs else frozenset()

    @cached_property
    def section(self) -> Terms:
        return frozenset().union(*(one.section for one in self.inputs))

    @cached_property
    def all_terms(self) -> Terms:
        return self.terms.union(*(one.all_terms for one in self.inputs), ARITHMETIC)

    @cached_property
    def stated(self) -> Period:
        """A change belongs to the period that it ends in."""
        return max((one.period for one in self.inputs), key=Period.order, default=Period())

    @property
    def label(self) -> str:
        inputs = "; ".join(dict.fromkeys(one.label for one in self.inputs))
        return f"{self.working}: {inputs}".rstrip(": ")[: 2 * MAX_LABEL]


def is_same_line(one: Mention, other: Mention) -> bool:
    return one is not other and one.line == other.line


def leaves(facts: list[Mention]) -> list[Mention]:
    nested = (fact.inputs if isinstance(fact, Derived) else [fact] for fact in facts)
    return list(dict.fromkeys(leaf for group in nested for leaf in group))[:MAX_INPUTS]


def read_calculation(setting: Setting, facts_of: Callable[[str], list[Mention]]) -> list[Mention]:
    """The result that `work_out` wrote, and then the steps on the way to it."""
    text = setting.source.text
    result = _RESULT.search(text)
    numbers = find_numbers(result[3], years=True) if result else []
    if not result or not numbers:
        return []
    inputs: list[Mention] = []
    for written, stamp, place in _INPUT.findall(text):
        same = (fact for fact in facts_of(stamp) if " ".join(fact.number.text.split()) == written)
        inputs += [fact for fact in same if fact.place == place][:1]
    number = numbers[0]
    scale = number.scale if number.scale is not None or "scale not stated" in result[3] else 0
    unit = RATIO if result[2] else Unit(scale, number.currency, number.percent)
    working = text.partition("\n")[0].removeprefix(CALCULATION)
    final = Derived(number, setting, (), inputs=leaves(inputs), working=working)
    final.scaling = unit, "or in ones" not in result[3]
    steps = [step for line in _STEPS.findall(text) for step in find_numbers(line, years=True)]
    return [final, *(Derived(step, setting, (), working=working) for step in steps)]


def recomputed(checked: list[tuple[Mention, Mention]], figure: Mention) -> Iterator[Derived]:
    """The sums, differences and ratios that someone could do in their head, from some claims and their facts."""
    is_change = figure.is_change
    exact = [(fact.size if fact.unit.scale is not None else claim.size, fact) for claim, fact in checked]
    rounded = [(claim.size, fact) for claim, fact in checked if claim.unit.scale or not fact.unit.scale]
    for operands in [exact] if rounded == exact else [exact, rounded]:
        for one, other in permutations(operands, 2):
            yield from _of_two(one, other, is_change)
        for first, last in combinations(range(len(operands)), 2):
            for terms in (operands[first : last + 1], [operands[first], operands[last]]):
                if _are_alike(terms):
                    yield _derive(sum(size for size, _ in terms), " + ".join(["{}"] * len(terms)), terms)
    yield from _by_the_calendar([claim for claim, _ in checked], exact, figure)
    for _, fact in checked[:8] if is_change else ():  # the figure that it changed from need not be given
        for earlier in fact.earlier if isinstance(fact, Cell) else ():
            yield from _of_two((fact.size, fact), (earlier.size, earlier), is_change)


def _by_the_calendar(claims: list[Mention], operands: list[Operand], figure: Mention) -> Iterator[Derived]:
    """A month's share of a year's amount, and the other way round."""
    divisors = map(int, re.findall(r"[/\u00f7] ?(4|12|52)\b", figure.sentence))
    divisor = _IN_A_YEAR.get(time_unit(figure)) or next(divisors, 0)
    for claim, (size, fact) in zip(claims, operands, strict=True):
        if divisor:
            yield _derive(size / divisor, f"{{}} / {divisor}", [(size, fact)])
        if factor := _IN_A_YEAR.get(time_unit(claim)):
            yield _derive(size * factor, f"{{}} * {factor}", [(size, fact)])


def _are_alike(operands: list[Operand]) -> bool:
    """Whether they could be added: all percentages or none, and none lost in the rounding of another."""
    sizes = [size for size, _ in operands]
    return len({fact.unit.percent for _, fact in operands}) == 1 and min(sizes) > max(sizes) / 1e5


def _of_two(one: Operand, other: Operand, is_change: bool) -> Iterator[Derived]:
    size, fact = one
    base, before = other
    is_later = fact.period.order() >= before.period.order() and _are_alike([one, other])
    same_line = is_same_line(fact, before)
    gap = size + base if same_line and fact.negative != before.negative else size - base
    if is_later:
        yield _derive(gap, "{} - {}", [one, other])
    if is_later and same_line and not is_change:
        yield _derive((size + base) / 2, "({} + {}) / 2", [one, other])
    if base and not fact.unit.percent and not before.unit.percent:
        if is_later and same_line:
            yield _derive(gap / base, "{} / {} - 1", [one, other], RATIO)
        if not is_change:
            yield _derive(size / base, "{} / {}", [one, other], RATIO)


def _derive(value: float, form: str, operands: list[Operand], unit: Unit | None = None) -> Derived:
    facts = [fact for _, fact in operands]
    number = Number(f"{value:,.4f}".rstrip("0").rstrip("."), 0, 0, abs(value), minus=value < 0)
    working = form.format(*(fact.number.text for fact in facts))
    derived = Derived(number, Setting(facts[0].setting.lexicon, _NO_TEXT), (), inputs=leaves(facts), working=working)
    derived.scaling = unit or (RATIO if facts[0].unit.percent else Unit(0, facts[0].unit.currency)), True
    return derived
