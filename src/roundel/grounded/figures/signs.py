"""Whether a claim and a fact go the same way: a loss or a profit, a fall or a rise, out or in."""

import re
from enum import Enum
from itertools import permutations

from roundel.grammar.directions import read_directions
from roundel.grounded.figures.amounts import Outcome, agrees_if
from roundel.grounded.figures.derived import Derived, is_same_line
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.mentions import QUALIFYING, Mention
from roundel.grounded.figures.text.sentences import BEYOND, InProse
from roundel.grounded.figures.text.words import HEADLINE, PLANNED, hard, stems

_PROFIT = stems("profit ebitda")
_FLOW = stems("ocf investing financing inflow outflow")
_DEDUCTION = stems("expense cogs capex pay purchase charge tax depreciation amortization dividend repurchase")
_BRACKETED = re.compile(r"\(([^()]*)\)")


class Axis(Enum):
    """Each has the word for a positive amount, and for a negative one."""

    CHANGE = ("rise", "fall")
    RESULT = ("profit", "loss")
    FLOW = ("inflow", "outflow")
    COST = ("charge", "benefit")


def _words(text: str, axis: Axis) -> list[str]:
    """Leaving out the "(loss)" of "Profit (loss)", which is for negative numbers only."""
    return [word.kind for word in read_directions(_BRACKETED.sub(" ", text)) if word.kind in axis.value]


def _only_word(texts: tuple[str, ...], axis: Axis) -> str:
    """That of the first text which has any."""
    words = next(filter(None, (set(_words(text, axis)) for text in texts)), set[str]())
    return words.pop() if len(words) == 1 else ""


def _said(mention: Mention, axis: Axis) -> str:
    """The word on this axis that a figure's own label or clause has."""
    if not isinstance(mention, InProse):
        return _only_word((*mention.labels, mention.column, *([] if mention.terms else mention.headings[:2])), axis)
    if axis is Axis.CHANGE and (beyond := BEYOND.match(mention.sentence, mention.number.end)):
        return _way(beyond.lastgroup or "", mention)
    after = _words(re.split(r"\b(?:in|on|from|for|to|and|as)\b", mention.tail)[0], axis)
    if words := after[:1] or _words(mention.head, axis)[-1:]:
        return words[0]
    if axis is Axis.RESULT:  # an item under "Operating profit by segment:"
        is_item = mention.headings[0] and not mention.follows and not mention.terms & _PROFIT
        return _only_word(mention.headings[:-1], axis) if is_item else ""
    if axis is Axis.CHANGE and mention.head.endswith("+"):
        return "rise"
    goes_on = not mention.compared and mention.subject != mention.terms
    return _said(mention.follows, axis) if mention.follows and goes_on else ""


def _way(word: str, mention: Mention) -> str:
    """To do better than budget is a rise in revenue. Of costs, people say "ahead" either way."""
    is_income = mention.subject & (_PROFIT | stems("revenue")) and not mention.subject & _DEDUCTION
    return {"good": "rise", "bad": "fall"}.get(word, word) if is_income or word in Axis.CHANGE.value else ""


def meaning(fact: Mention, axis: Axis) -> str:
    """The word on this axis that is true of a number, by its sign and its words. Nothing if that is unclear."""
    up, down = axis.value
    if axis is Axis.CHANGE and (way := _trend(fact)) is not None:
        return way
    is_signed = {
        Axis.CHANGE: fact.is_change or fact.unit.percent,
        Axis.RESULT: fact.subject & _PROFIT and not (fact.inputs and fact.is_change),
        Axis.FLOW: fact.subject & _FLOW,
    }.get(axis)
    word = _said(fact, axis)
    if not fact.negative:
        return word or (up if is_signed and not fact.sentence and not fact.inputs else "")
    bracketed = _words(" ".join(_BRACKETED.findall(" ".join((*fact.labels, *fact.headings[:2])))), axis)
    if bracketed and axis is not Axis.CHANGE:
        return bracketed[0]
    is_deducted = "gain" in fact.terms and axis is Axis.RESULT  # as a reconciliation shows it
    return down if word == down or (is_signed and not is_deducted) else ""


def _trend(fact: Mention) -> str | None:
    """Which way a line moved, by the two figures that a change lies between. None if it has no such figures.

    The change's own sign may depend on the order that they were typed in, or on which way is favourable.
    """
    if isinstance(fact, Derived):
        pairs = [pair for pair in permutations(fact.inputs, 2) if is_same_line(*pair) and _follows(*pair)]
        if pairs and len(fact.inputs) > 2:
            return "rise" if _follows(fact.inputs[0], pairs[0][1]) != fact.negative else "fall"
        return _between(*pairs[0]) if pairs else ""
    is_variance = isinstance(fact, Cell) and fact.is_change and not fact.unit.percent
    for one, other in permutations(fact.row.cells[:16], 2) if is_variance and isinstance(fact, Cell) else ():
        gap = abs(abs(one.number.value - other.number.value) - fact.number.value)
        if gap <= 1.01 * 10**-fact.number.places and fact not in (one, other) and _follows(one, other):
            return _between(one, other)
    return None


def _follows(later: Mention, earlier: Mention) -> bool:
    """An actual is set against its plan, as a period is against the one before."""
    is_planned = [bool(one.subject & PLANNED) for one in (later, earlier)]
    return is_planned[1] if is_planned[0] != is_planned[1] else later.period.order() > earlier.period.order()


def _between(later: Mention, earlier: Mention) -> str:
    """Whether a larger loss is a rise or a fall, people differ. A cost in brackets rises as it grows."""
    if later.negative != earlier.negative or meaning(later, Axis.RESULT) == "loss":
        return ""
    return "rise" if later.number.value > earlier.number.value else "fall"


def sign(claim: Mention, fact: Mention) -> Outcome:
    if not fact.number.value or (claim.negative == fact.negative and (claim.listed or claim.negative)):
        return Outcome.AGREES
    if _moved_otherwise(claim, fact):
        return Outcome.UNKNOWN
    if claim.negative:
        return _given_a_minus(fact)
    for axis in [Axis.CHANGE] if claim.is_change else [Axis.RESULT, Axis.FLOW, Axis.COST]:
        ours = _said(claim, axis)
        theirs = meaning(fact, axis) if ours else ""
        if theirs:
            return agrees_if(
                ours == theirs, Outcome.UNKNOWN if axis is Axis.COST and not fact.negative else Outcome.DIFFERS
            )
    if (
        _said(claim, Axis.COST) == "charge"
        and fact.sentence
        and _said(fact, Axis.RESULT) == "profit" != _said(claim, Axis.RESULT)
    ):
        return Outcome.UNKNOWN
    if claim.is_change:
        has_way = _said(claim, Axis.CHANGE) or BEYOND.match(claim.sentence, claim.number.end)
        return agrees_if(not has_way and meaning(fact, Axis.CHANGE) != "fall", Outcome.UNKNOWN)
    return _given_no_minus(claim, fact) if fact.negative else Outcome.AGREES


def _moved_otherwise(claim: Mention, fact: Mention) -> bool:
    """Whether the claim is that a line "rose to" its level, and the source shows only that it fell."""
    ours = _said(claim, Axis.CHANGE) if claim.head.endswith(" to ") else ""
    if not ours:
        return False
    theirs = {_between(fact, one) for one in fact.earlier} if isinstance(fact, Cell) else {_said(fact, Axis.CHANGE)}
    return bool(theirs - {""}) and ours not in theirs


def _given_a_minus(fact: Mention) -> Outcome:
    """A positive number may be written with a minus if its own words say so: "decreased 4%", "Net loss"."""
    is_plain = not hard(fact.subject) - HEADLINE - QUALIFYING - stems("pershare") or len(fact.subject) == 1
    axes = list(Axis) if fact.sentence or is_plain or "cash used" in fact.texts[0].lower() else [Axis.CHANGE]
    if any(meaning(fact, axis) == axis.value[1] for axis in axes):
        return Outcome.AGREES
    may_be_adverse = fact.inputs and fact.is_change and (fact.subject & PLANNED or not _trend(fact))
    return Outcome.UNKNOWN if may_be_adverse else Outcome.DIFFERS


def _given_no_minus(claim: Mention, fact: Mention) -> Outcome:
    """A cost may lose its brackets. A loss may only if the claim says that it is one."""
    start = claim.follows if isinstance(claim, InProse) and claim.head.strip() == "to" else None  # "a loss from 5 to 4"
    if any(_said(start or claim, axis) == axis.value[1] for axis in (Axis.RESULT, Axis.FLOW, Axis.COST)):
        return Outcome.AGREES
    if meaning(fact, Axis.RESULT) == "loss" and claim.subject & _PROFIT and not claim.compared:
        return Outcome.DIFFERS
    line = [cell for cell in fact.in_line if cell.number.value] if isinstance(fact, Cell) else []
    is_cost = all(cell.negative for cell in line) and (len(line) > 1 or fact.subject & _DEDUCTION)
    return agrees_if(line and is_cost and not fact.subject & (_FLOW | _PROFIT), Outcome.UNKNOWN)
