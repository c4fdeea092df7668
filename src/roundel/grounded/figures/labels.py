"""Whether a claim calls its figure what the source calls it, or what the source calls another.

A claim fits a fact in full if it says all that the fact's label needs, and the fact's context accounts for all that it
says. There is evidence against it only if the two exclude each other, or another fact is the one that it describes.
"""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
from math import isclose

from roundel.grounded.figures.derived import Derived, leaves
from roundel.grounded.figures.entities import company_terms
from roundel.grounded.figures.text import words
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.mentions import Mention
from roundel.grounded.figures.text.words import ADJUSTED, CHANGE, HEADLINE, NONE, PLANNED, TOTAL, WEAK, Terms, hard

_ESSENTIAL = words.NARROWING | words.EXCLUSIVE[0] | words.stems("profit change")  # a label is not named without these
_BASES = ADJUSTED | PLANNED | words.REPORTED | words.ACTUAL
_CHANGE_IN = re.compile(r"(?i)\b(?:change|increase|decrease)s?\)? in\b")
_OPERATIONS = {
    r"(?:total|sum) of #|(?:totall?ing|combined|together) #": "+",
    r"(?:difference|gap) of #|# (?:more|less)": "-",
}
_THE_WHOLE = re.compile(r"(?i)\b(?:company-?wide|consolidated|group|worldwide|total company)\b")


class Depth(IntEnum):
    """How far from a fact one of a claim's terms is."""

    LABEL = 0
    SECTION = 1
    FURTHER = 2
    NOWHERE = 3


class Order(Enum):
    """How a rival stands to a figure's own fact."""

    WORSE = auto()
    EQUAL = auto()  # the claim does not say which it means
    BETTER = auto()


class Wording:
    """A claim's words, as they are held against one source. `labels` are the terms of that source's tables."""

    def __init__(self, claim: Mention, names: tuple[str, ...], labels: Terms) -> None:
        self.claim = claim
        self.lexicon = claim.setting.lexicon
        self.company = company_terms(claim, names)
        self.own, self.texts = claim.subject_without(self.company)
        self.hard = hard(self.own)
        self.verbs = NONE.union(*map(self.lexicon.verbs, self.texts))
        self.all = claim.all_terms | self.company
        self.may_be_change = any(map(_CHANGE_IN.search, self.texts)) and not claim.head.endswith(" to ")
        self.acronyms = set(re.findall(r"\b[A-Z]{2,5}\b", " ".join(claim.texts)))
        named = (self.lexicon.names(re.sub(r"\([^()]*\)", "", text)) for text in self.texts)
        # These change what a figure is wherever in its clause they stand. Others do so only beside its name.
        self.firm = self.own & words.MEASURES.union(labels - WEAK - words.SOFT, *named) - WEAK

    @property
    def answer(self) -> Terms:
        return self.lexicon.terms(self.claim.setting.source.text[:3000])

    @cached_property
    def beside(self) -> Terms:
        """The terms of its sentence, or of its table's rows and columns."""
        claim = self.claim
        cells = [*claim.row.cells[:40], *claim.above[:40]] if isinstance(claim, Cell) else []
        return self.lexicon.terms(claim.sentence).union(*(one.terms for one in cells))

    @property
    def plan(self) -> Terms:
        """The budget or the forecast, if that is all that a heading says."""
        headings = map(self.lexicon.terms, self.claim.headings[:-1])
        return NONE if self.claim.terms & words.ACTUAL else NONE.union(*(one for one in headings if one <= PLANNED))

    @cached_property
    def part(self) -> Terms:
        """The segment that a heading names, or the question where the answer does not, unless the claim names one."""
        claim = self.claim
        if claim.terms & TOTAL or not self.own & HEADLINE or self.lexicon.names(claim.texts[0]) - self.company:
            return NONE
        headings = (self.lexicon.names(text) - self.company for text in claim.headings[:-1] if len(text) < 60)
        question = self.lexicon.names(claim.headings[-1]) - self.company
        return next(filter(None, headings), NONE if question & self.answer else question)


@dataclass
class Fit:
    """How a claim's words and a fact's lie against each other."""

    wording: Wording
    fact: Mention

    @cached_property
    def _spelt_out(self) -> tuple[Terms, Terms]:
        """The claim's acronyms that stand for words of the fact's, as EMEA may, and those words."""
        terms = self.wording.lexicon.terms
        strange = [word for word in self.wording.acronyms if terms(word) - self.fact.all_terms - words.MEASURES]
        texts = [text for one in leaves([self.fact]) for text in one.texts if len(text) < 120] if strange else []
        found = ((word, words.abbreviation(word).search(" ; ".join(texts))) for word in strange)
        pairs = {
            word: long[0] for word, long in found if long and len(re.findall(r"\b[A-Z]", long[0])) >= len(word) - 1
        }
        return terms(" ".join(pairs)), terms(" ".join(pairs.values()))

    @cached_property
    def label(self) -> Terms:
        """What is not adjusted or planned is as reported, and actual. A bare percentage may be a change."""
        fact = self.fact
        label = (
            (fact.terms | fact.subject & fact.section if isinstance(fact, Cell) else fact.subject)
            | fact.basis
            | self._spelt_out[0]
        )
        label |= (NONE if fact.basis & ADJUSTED else words.REPORTED) | (NONE if fact.basis & PLANNED else words.ACTUAL)
        is_rate = re.search(r"(?i)margin|\brat(?:e|io)|(?:%|percent\w*) of|\bmix", fact.texts[0]) and not fact.negative
        return label | CHANGE if fact.unit.percent and not is_rate and not fact.sentence else label

    @cached_property
    def context(self) -> Terms:
        """All that the source says of the fact."""
        return self.label | self.fact.section | self.fact.all_terms - _BASES - TOTAL

    @cached_property
    def depths(self) -> dict[str, Depth]:
        rings = {Depth.FURTHER: self.context, Depth.SECTION: self.fact.section, Depth.LABEL: self.label}
        found = {term: depth for depth, terms in rings.items() for term in terms & self.wording.hard}
        return dict.fromkeys(self.wording.hard, Depth.NOWHERE) | found

    def within(self, depth: Depth) -> Terms:
        return frozenset(term for term, its in self.depths.items() if its <= depth)

    @cached_property
    def unaccounted(self) -> Terms:
        """What the claim says that the source does not."""
        wording = self.wording
        hits = self.within(Depth.FURTHER) - CHANGE
        beside = (phrase for text in wording.texts for phrase in wording.lexicon.phrases(text, hits))
        said = wording.firm.union(*beside) if wording.claim.sentence else wording.firm | wording.hard
        asked = NONE.union(*wording.lexicon.phrases(wording.claim.headings[-1], hits & HEADLINE)) - wording.answer
        part = NONE if wording.part & self.context else wording.part
        whole = TOTAL if _THE_WHOLE.search(wording.claim.texts[0]) and self._may_be_a_part else NONE
        return whole | (said & wording.own | asked - wording.company | wording.plan) - self.context | part

    @property
    def _may_be_a_part(self) -> bool:
        """Its page is about segments, and nothing over it says that it is the whole's."""
        return "egment" in self.fact.setting.source.text and not self.fact.all_terms & TOTAL

    @cached_property
    def is_named(self) -> bool:
        """Whether the claim, with its headings and its question, says all that the fact's label needs."""
        fact = self.fact
        said = self.wording.all | self._spelt_out[1]
        if self.wording.may_be_change or (
            fact.unit.percent and (self.wording.claim.negative or not self.wording.claim.sentence)
        ):
            said |= CHANGE
        if not isinstance(fact, Derived):
            return self._says_whose(fact, said) and self._says_what(fact, said)
        return bool(fact.inputs) and self._says_whose(fact.inputs[0], said) and self._says_how(fact, said)

    def _says_how(self, fact: Derived, said: Terms) -> bool:
        """A result is named by a formula, by all its inputs, or as a ratio by its first. Twice X is not X."""
        first = fact.inputs[0]
        if any(name <= said for name in fact.formulas):
            return True
        if len({one.line for one in fact.inputs}) == 1:
            how = CHANGE if fact.is_change else words.stems("average mean" if "/" in fact.working else "total sum")
            is_same = len(fact.inputs) == 1 and isclose(fact.size, first.size)  # in another scale
            return bool(is_same or (len(fact.inputs) > 1 and how & said)) and self._says_what(first, said)
        if (fact.is_change and not said & CHANGE) or self._says_other_operation(fact):
            return False
        if all(hard(one.subject) & said for one in fact.inputs):
            return True
        return fact.unit.percent and "/" in fact.working and self._says_what(first, said)

    def _says_other_operation(self, fact: Derived) -> bool:
        """A difference is no total, and in "5% of rent" the rent is the divisor."""
        claim = self.wording.claim
        base = self.wording.lexicon.terms(claim.tail) if claim.tail.startswith(" of ") else NONE
        shared = [len(base & one.subject) for one in fact.inputs]
        is_upside_down = "/" in fact.working and len(shared) == 2 and shared[0] > shared[1]
        named = (sign for word, sign in _OPERATIONS.items() if re.search(word, claim.head[-30:] + "#" + claim.tail))
        return is_upside_down or any(sign not in fact.working for sign in named)

    def _says_whose(self, fact: Mention, said: Terms) -> bool:
        """A budget must be called one, a joint venture's assets its, and revenue under "Europe" Europe's."""
        lexicon = self.wording.lexicon
        if not fact.basis <= said or (not fact.sentence and NONE.union(*fact.rings[:5]) & words.APART - said):
            return False
        is_itself_named = (
            fact.sentence
            and (hard(fact.terms) - words.MEASURES - words.GENERAL | lexicon.names(fact.texts[0]))
            & said - self.wording.company
        )
        if is_itself_named or not (fact.subject | fact.section) & HEADLINE - CHANGE:
            return True
        for heading in fact.headings:
            if lexicon.terms(heading) & TOTAL and len(heading) < 90:
                break
            if part := lexicon.part(heading) - self.wording.company:
                return bool(part & said) or fact.terms <= words.SOFT
        return True

    def _says_what(self, fact: Mention, said: Terms) -> bool:
        lexicon = self.wording.lexicon
        subject = hard(fact.subject) - CHANGE
        if not fact.sentence and hard(fact.terms) - CHANGE:
            if hard(fact.terms) <= self.wording.company:  # a segment may have a part of its company's name
                said = self.wording.claim.all_terms
            column = lexicon.needed(fact.column) & fact.terms
            return _covers(said, column) and any(_covers(said, lexicon.needed(label)) for label in fact.labels or [""])
        if subject and not subject & said:
            return False
        if not fact.sentence:  # "Total", or a year: its section or its title says of what
            return not (fact.terms & CHANGE | fact.section & _ESSENTIAL) - said
        # A sentence has more words than anyone would repeat. The phrase that the claim draws most on is its label.
        texts = fact.subject_without(NONE)[1]
        phrases = [phrase for text in texts for phrase in lexicon.phrases(text, subject & said)]
        needed = max(phrases, key=lambda phrase: len(phrase & said), default=NONE) - words.OPTIONAL
        names = NONE.union(*map(lexicon.names, texts)) - self.wording.company
        change = fact.terms & CHANGE if needed <= HEADLINE else NONE
        is_specific = len(needed & said - HEADLINE) > 1 and not self.wording.own & TOTAL
        return _covers(said, needed | change) and bool(names & said or not names or is_specific)

    @property
    def is_named_exactly(self) -> bool:
        needed = NONE.union(*map(self.wording.lexicon.needed, self.fact.labels[:1]))
        needed |= self.wording.lexicon.terms(self.fact.column) & words.EXCLUSIVE[0]
        return not self.fact.sentence and needed <= self.wording.all and bool(self.within(Depth.SECTION) - WEAK)

    @cached_property
    def is_full(self) -> bool:
        has_subject = self.within(Depth.FURTHER) - CHANGE or not self.wording.hard - CHANGE
        return bool(has_subject) and self.is_named and not self.unaccounted

    @property
    def is_contradicted(self) -> bool:
        """Whether the claim says net profit and the label operating profit, or the whole company and a segment."""
        fact = self.fact
        claim = self.wording.claim
        if fact.inputs or claim.listed:
            return False
        parts = (self.wording.lexicon.part(text) - self.wording.company for text in fact.texts if "egment" in text)
        if _THE_WHOLE.search(claim.texts[0]) and not self.is_named and not self.context & TOTAL and any(parts):
            return True
        is_its_row = self.wording.lexicon.terms(" ".join(fact.labels)) & claim.terms & HEADLINE
        is_size = claim.head.endswith(" by ") and not claim.tail.startswith(" of ")  # not "hit by £5m of charges"
        if is_size and self.unaccounted == CHANGE and fact.column and is_its_row:
            return True  # a level, given as a change
        return any(self._is_other_of(group) for group in words.EXCLUSIVE)

    def _is_other_of(self, group: Terms) -> bool:
        fact = self.fact
        ours = self.wording.claim.terms & group
        if fact.sentence:  # a clause may name several things
            return len(ours) == 1 and group <= _BASES and bool(fact.terms & group - self.wording.all)
        theirs = (fact.terms | fact.section | fact.basis) & group
        return len(ours) == 1 and bool(theirs) and not ours & theirs and not (fact.unit.percent and group & HEADLINE)


def _covers(said: Terms, needed: Terms) -> bool:
    """To say "subscriptions" names "Subscription services", but to say "revenue" does not name "Cloud revenue"."""
    return needed <= said or (bool(needed & said - HEADLINE) and not (needed - said) & _ESSENTIAL)


def order(rival: Fit, own: Fit, is_better_dated: bool) -> Order:
    """Whether a claim describes a rival rather than the fact whose value it gives."""
    theirs = frozenset(term for term, depth in rival.depths.items() if depth < own.depths[term])
    telling = theirs & rival.within(Depth.SECTION) - WEAK
    is_better: object
    if any(depth < rival.depths[term] for term, depth in own.depths.items()):  # each has words that the other lacks
        is_better = rival.is_full and not own.is_named and telling - (words.GENERAL - words.MEASURES)
    elif not rival.is_full:
        is_better = _explains_most(rival, own) and telling - own.context - words.stems("change operating")
    elif not own.is_named:
        is_better = telling or rival.is_named_exactly
    elif rival.fact.sentence and telling and not is_better_dated:
        is_better = rival.fact.offset == own.fact.offset or not own.is_full
    elif is_better_dated or telling - own.within(Depth.SECTION):
        is_better = True
    else:
        return _by_surroundings(rival, own)
    covers_half = 2 * len(rival.within(Depth.FURTHER)) >= len(rival.wording.hard - rival.wording.verbs)
    return Order.BETTER if is_better and covers_half else Order.WORSE


def _explains_most(rival: Fit, own: Fit) -> bool:
    """Whether the claim names a rival's row, and that is most of what it says."""
    wording = rival.wording
    if rival.fact.sentence:
        is_named = rival.is_named and not own.is_named
    else:
        rows = filter(None, map(wording.lexicon.needed, rival.fact.labels))
        is_named = rival.is_named or (not own.is_named and any(row <= wording.own for row in rows))
    return is_named and len(rival.within(Depth.SECTION)) > len(rival.unaccounted)


def _by_surroundings(rival: Fit, own: Fit) -> Order:
    """Both fit the claim's own words. The texts around it decide, or else which has less that goes unsaid."""
    theirs, ours = (hard(one.fact.subject | one.fact.section) - own.wording.all for one in (rival, own))
    if rival.fact.sentence or own.fact.sentence:
        return Order.EQUAL if rival.fact.sentence and own.fact.sentence and not theirs and ours else Order.WORSE
    is_variant = theirs == ours and rival.fact.labels != own.fact.labels  # as "attributable to shareholders" makes
    is_whole = own.context & TOTAL and not rival.context & TOTAL
    return _by_rings(rival, own) or (Order.WORSE if is_whole or is_variant or ours < theirs else Order.EQUAL)


def _by_rings(rival: Fit, own: Fit) -> Order | None:
    """By the claim's soft words, and then by the nearest ring that favours either."""
    wording = own.wording
    claim = wording.claim
    rings = [claim.terms - wording.hard, *(ring - wording.company - words.SOFT | ring & _BASES for ring in claim.rings)]
    for n, ring in enumerate(rings):
        # Words that are beside it, or those of the question that the answer has, are for other figures.
        elsewhere = (wording.answer if n == len(rings) - 1 else wording.beside) - claim.terms
        theirs, ours = (ring & (one.label - CHANGE | one.fact.section) for one in (rival, own))
        if ours > theirs:
            return Order.WORSE
        if theirs > ours:  # another clause may be about another thing, but a heading is about all that is under it
            is_sure = theirs - ours - WEAK - wording.company and not (theirs - ours) & elsewhere
            is_heading = not 0 < n <= len(claim.near) and (
                not n or n == len(rings) - 1 or claim.texts[n].rstrip()[-1:] != "."
            )
            return Order.BETTER if is_sure and is_heading else Order.EQUAL
    return None
