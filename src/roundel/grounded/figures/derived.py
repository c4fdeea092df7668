"""Facts that are worked out from others, and so have their words, their company and their periods."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from roundel.grammar.prose import find_numbers
from roundel.grammar.units import Unit
from roundel.grounded.figures.text.mentions import MAX_LABEL, Mention, Setting
from roundel.grounded.figures.text.periods import Period
from roundel.grounded.figures.text.words import ARITHMETIC, CHANGE, FORMULAS, Terms

MAX_INPUTS = 40  # that are looked at
CALCULATION = "Calculation: "
_RESULT = re.compile(r"^Result( from the question alone)?( as a ratio)?: (.*)$", re.MULTILINE)
_INPUT = re.compile(r"^- \S+ is (.*?) in (S\d+)\b(.*)$", re.MULTILINE)
_STEPS = re.compile(r"^Steps: (.*)$", re.MULTILINE)
RATIO = Unit(0, percent=True)


@dataclass(eq=False, kw_only=True)
class Derived(Mention):
    """Its inputs are none of them derived."""

    working: str
    is_sure: bool = True  # not if it rests on the question's word, or is only guessed from other results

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
    final.is_sure = "in the question" not in text
    final.scaling = unit, "or in ones" not in result[3]
    steps = [step for line in _STEPS.findall(text) for step in find_numbers(line, years=True)]
    return [final, *(Derived(step, setting, (), working=working) for step in steps)]
