"""Names in a question that stand where a company's would, and are none of a collection's companies."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from roundel.documents.subjects.about import About
from roundel.documents.subjects.companies import stands_for
from roundel.documents.subjects.families import names_of
from roundel.documents.subjects.naming import LEGAL_FORM, TITLE_WORDS, is_short_for, without_legal_form
from roundel.documents.wording import FUNCTION_WORDS
from roundel.grammar.currencies import CURRENCY
from roundel.grammar.months import WEEKDAYS
from roundel.grammar.periods import Style, read_marks
from roundel.grammar.synonyms import STATEMENT_NAMES, Term

MAX_NAMES = 4

_WORD = r"(?:[A-ZÀ-Þ]|\d+[A-Z](?![A-Z]))[\w&]*(?:[-.]\w+)*"
_CAPITALISED = re.compile(rf"(?<![\w-]){_WORD}(?: (?:& |of )?{_WORD}){{0,6}}")
_OF_A_WORD = re.compile(r" of [A-Z][a-z]+$")
_OWNER = re.compile(r"\b[a-z]{3,}(?='s\b)")
_POSSESSIVE = re.compile(r"'s\b|(?<=s)'")
_LEGAL_FORM_FOLLOWS = re.compile(rf",? {LEGAL_FORM}\b")
_DETERMINER = re.compile(r"\b(?:a|an|the|our|my|its|their|each|this|that|last|next) $", re.IGNORECASE)
_AUXILIARY = re.compile(r"\b(?:did|does|has) $", re.IGNORECASE)
_INTRODUCED = re.compile(r"(?:^|\b(?:for|at|of|was|were|is|are|me|about) |\d )$", re.IGNORECASE)
_COMPARED = re.compile(r"\b(?:and|or|with|to|than|against|versus|vs\.?) $", re.IGNORECASE)
_COST_FOLLOWS = re.compile(r" (?:costs?(?! of)|expenses?|fees?|charges?|payables?|receivables?)\b", re.IGNORECASE)
_ENGLISH_ENDING = re.compile(r"[A-Z][a-z]{3,}(?:ing|ly|est|ed|al|ive|[ae]nce|[st]ion|ment|ware|ity)s?")
_A_CODE = re.compile(rf"(?:{CURRENCY})|\d+-?[KQF]|.|.*\d\d.*")
# Words that often have a capital only because a request begins with them.
_OPENERS = frozenset(
    """adjusted analyse analyze approximate average break breakdown calculate check compare compute confirm current
    describe determine estimate expected explain extract fetch find fiscal full get give gross hello hi highest identify
    largest last latest let look lowest net next organic outline overall planned previous prior provide pull recent
    reported search show state summarise summarize tell thanks today tomorrow top underlying yearly
    yesterday""".split()  # noqa: SIM905
)
_PLACES_AND_RULES = frozenset(
    """africa america americas apac asia ceo cfo domestic east emea eu europe gaap ifrs latam non-gaap north online
    south uk usa vat west mtd qtd yoy""".split()  # noqa: SIM905
)
_ORDINARY = FUNCTION_WORDS | TITLE_WORDS | _OPENERS | _PLACES_AND_RULES | {day.lower() for day in WEEKDAYS}


class Role(IntEnum):
    """How surely a question speaks of a name as it would of a company."""

    INTRODUCED = auto()  # revenue for Acme; Acme revenue
    SUBJECT = auto()  # Acme's revenue; what did Acme earn
    COMPANY = auto()  # Acme Ltd


class Stranger(NamedTuple):
    name: str
    role: Role


class Names(NamedTuple):
    """Whom a question names."""

    has_own_company: bool
    strangers: list[Stranger]


def names_in(question: str, documents: Sequence[About], terms: Sequence[Term]) -> Names:
    """`terms` are those of the glossaries, which are no names however they are written."""
    question = " ".join(question.replace("\u2019", "'").replace("_", " ").split())
    companies = list({names_of(about): about for about in documents if about.names}.values())
    spans = list(_name_spans(question, terms))
    own = [(start, end) for start, end in spans if any(_is_own(question[start:end], each) for each in companies)]
    strangers = {}
    for start, end in spans:
        if (start, end) not in own and (role := _role(question, start, end, own)):
            name = without_legal_form(question[start:end])
            strangers[name] = Stranger(name, role)
    return Names(bool(own), list(strangers.values())[:MAX_NAMES])


def _name_spans(question: str, terms: Sequence[Term]) -> Iterator[tuple[int, int]]:
    """The runs of capitalised words, without the ordinary words at their ends."""
    lower = "".join(character.lower()[0] for character in question)  # of the same length
    patterns = [*(term.asked for term in terms), *map(re.compile, STATEMENT_NAMES.values())]
    spans = [found.span() for pattern in patterns for found in pattern.finditer(lower)]
    spans += [(mark.start, mark.end) for style in (Style.PROSE, Style.NAME) for mark in read_marks(question, style)]
    taken = {at for start, end in spans for at in range(start, end)}
    is_in_lower_case = re.sub(r"\b(FY|Q)\d+", "", question[1:]).islower()
    runs = [*_CAPITALISED.finditer(question), *(_OWNER.finditer(question) if is_in_lower_case else ())]
    for run in runs:
        words = re.compile(r"\S+").finditer(question, *run.span())
        telling = [word for word in words if not taken.issuperset(range(*word.span())) and not _is_ordinary(word[0])]
        if telling:
            of_a_place = _OF_A_WORD.match(question, telling[-1].end(), run.end())  # Bank of America
            yield telling[0].start(), (of_a_place or telling[-1]).end()


def _is_ordinary(word: str) -> bool:
    return word.lower() in _ORDINARY or _A_CODE.fullmatch(word) is not None


def _is_own(name: str, about: About) -> bool:
    """As `Costco`, `JnJ` and `Nike Direct` are. `General Motors` is not General Mills."""
    name = without_legal_form(name)
    if any(is_short_for(name, known) or is_short_for(known, name) for known in names_of(about)):
        return True
    return stands_for(name, about) or (" of " in name and _is_own(name.partition(" of ")[2], about))


def _role(question: str, start: int, end: int, own: list[tuple[int, int]]) -> Role | None:
    name = question[start:end]
    before = question[:start]
    if not without_legal_form(name) or re.fullmatch(LEGAL_FORM, name):
        return None
    if without_legal_form(name) != name or _LEGAL_FORM_FOLLOWS.match(question, end):
        return Role.COMPANY
    if _DETERMINER.search(before):
        return None
    if _POSSESSIVE.match(question, end):
        return Role.SUBJECT
    # `Marketing` has its capital only because it comes first.
    if _COST_FOLLOWS.match(question, end) or (_ENGLISH_ENDING.fullmatch(name) and len(before.split()) <= 1):
        return None
    if _AUXILIARY.search(before):
        return Role.SUBJECT
    # Beside one of the collection's companies, any other name is more likely a part of it, unless they are compared.
    if own:
        between = [question[stop:start] if stop <= start else question[end:begin] for begin, stop in own]
        return Role.INTRODUCED if any(_COMPARED.fullmatch(words.lstrip()) for words in between) else None
    opens = all(_is_ordinary(word) for word in before.split()) and not before.endswith(("in ", "on ", "to ", "from "))
    return Role.INTRODUCED if opens or _INTRODUCED.search(before) else None
