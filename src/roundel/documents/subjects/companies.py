"""Which company a question names, and so which documents it is about."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from roundel.documents.subjects.about import About
from roundel.documents.subjects.naming import squeezed
from roundel.documents.wording import FUNCTION_WORDS
from roundel.grammar.synonyms import glossary

Run = list[str]  # words that follow each other in a question
_LONGEST_NAME = 5  # words

# How strongly a question names a document.
_BY_NAME = 1
_BY_PART = 0.8  # by the first word of the company's name, or by its folder
_BY_FILE = 0.45  # by a file's name that is not a company's
_BY_FILE_TOO = 0.15  # added where it names both the company and the file
_AS_A_COMPANY = 0.7  # any strength over this names a company
# The weights of the documents that it does not name.
_OTHER_FILE = 0.3
_OTHER_COMPANY = 0.05
# For a document that names no company, as a share of the named one's weight.
_OF_THE_ONLY_COMPANY = 0.9
_OF_ANY_COMPANY = 0.4


class Meant(NamedTuple):
    """What a question says about whose documents to search."""

    names: set[str]  # its words, in lower case, that name a company
    named: set[int]  # the documents that it names
    weights: dict[int, float]  # for every document

    @property
    def possible(self) -> list[int]:
        """The documents of the company that it names, with any that are likely to be. If it names none, all."""
        best = max(self.weights.values(), default=1)
        return [key for key, weight in self.weights.items() if weight > best / 2]


class _Question:
    """A question's words, in the forms in which a name can be looked up."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        runs = (words[at : at + size] for size in range(_LONGEST_NAME, 0, -1) for at in range(len(words)))
        self.runs = {squeezed(" ".join(run)): run for run in runs}
        self.acronyms = [word for word in words if _is_acronym(word)]
        self.has_capitals = not " ".join(words)[1:].islower()

    def find(self, name: str) -> Run:
        """The words that spell a name, whatever their case and spacing. Empty if none do."""
        return self.runs.get(squeezed(name), [])

    def full_names(self, about: About) -> list[Run]:
        """Where it gives a document's company by its name, its ticker or its initials."""
        runs = filter(None, map(self.find, about.names))
        # A company may be called Target or Block. In lower case that is a name only if the question has no capitals.
        names = [run for run in runs if len(run) > 1 or not run[0].islower() or not self.has_capitals]
        return names + [[word] for word in self.acronyms if stands_for(word, about)]

    def partial_names(self, about: About) -> list[Run]:
        """Where it gives, with a capital, the first word of a company's name or the name of a document's folder."""
        firsts = {name.split()[0].lower() for name in about.names if name} - FUNCTION_WORDS
        words = [[word] for word in self.words if word.lower() in firsts and not word.islower()]
        return words + [run for run in map(self.find, about.folders) if run and run[0][0].isupper()]

    def is_proper_name(self, run: Run) -> bool:
        """Whether words have a capital that is not just the one that the question begins with."""
        return not " ".join(run)[1:].islower() or (run[0][0].isupper() and run[0] != self.words[0])


def documents_meant(words: list[str], documents: Mapping[int, About]) -> Meant:
    """Weigh each document by whether a question with these words names its company, its folder or its file."""
    question = _Question(words)
    families = _families(documents)
    distinct = {(families[key], *about.names, *about.tickers): about for key, about in documents.items()}
    names: set[str] = set()
    best: dict[str, float] = {}
    for (family, *_), about in distinct.items():
        runs, strength = _naming(question, about, family)
        names.update(word.lower() for run in runs for word in run)
        if strength:
            best[family] = max(best.get(family, 0), strength)
    strengths = {key: best[family] for key, family in families.items() if family in best}
    return Meant(names, set(strengths), _with_the_rest(strengths, documents))


def _naming(question: _Question, about: About, family: str) -> tuple[list[Run], float]:
    """The words that name a document's company, and how strongly the question names the document."""
    full = question.full_names(about)
    partial = question.partial_names(about)
    stem = question.find(about.stem)
    stem_may_be_company = family == about.stem or not about.names
    if stem and stem_may_be_company and question.is_proper_name(stem):
        return [*full, *partial, stem], _BY_NAME
    if full:
        return full + partial, _BY_NAME + _BY_FILE_TOO if stem else _BY_NAME
    if partial:
        return partial, _BY_PART
    return [], _BY_FILE if stem else 0


def _with_the_rest(strengths: dict[int, float], documents: Mapping[int, About]) -> dict[int, float]:
    """A file that names no company may be the named one's, and very likely is if there is no other."""
    strongest = max(strengths.values(), default=0)
    if strongest <= _AS_A_COMPANY:
        return {key: strengths.get(key, _OTHER_FILE if strengths else 1) for key in documents}
    with_company = {key for key, about in documents.items() if about.names}
    is_only_company = bool(with_company) and with_company <= strengths.keys()
    unknown = strongest * (_OF_THE_ONLY_COMPANY if is_only_company else _OF_ANY_COMPANY)
    return {key: strengths.get(key, _OTHER_COMPANY if key in with_company else unknown) for key in documents}


def _families(documents: Mapping[int, About]) -> dict[int, str]:
    """Files named after one company share what any of them reveals, such as a ticker. "Accounts.pdf" is anyone's."""
    companies = {about.stem for about in documents.values() if _is_named_after_company(about)}
    return {
        key: about.stem if about.stem in companies else "/".join([about.stem, *about.names, *about.folders])
        for key, about in documents.items()
    }


def _is_named_after_company(about: About) -> bool:
    return any(squeezed(name)[:4] == squeezed(about.stem)[:4] for name in [*about.names, *about.tickers])


def _is_acronym(word: str) -> bool:
    """Whether a word could stand for a company, as J&J could. A finance term such as EPS could not."""
    if not (2 <= len(word) <= 5 and sum(map(str.isupper, word)) >= 2 and word.replace("&", "").isalpha()):
        return False
    return word.lower() not in FUNCTION_WORDS and not any(term.asked.fullmatch(word.lower()) for term in glossary())


def stands_for(acronym: str, about: About) -> bool:
    """Whether a word is the ticker or the initials of a document's company."""
    return acronym.upper() in about.tickers or any(_abbreviates(acronym, name) for name in about.names)


def _abbreviates(word: str, name: str) -> bool:
    """Whether a word is made of the starts of a name's words, as AMD, J&J and AMEX are."""
    starts = [_start_of(part) for part in name.lower().split()]
    return len(starts) > 1 and bool(re.fullmatch("".join(starts), word.lower().replace("&", "")))


def _start_of(word: str) -> str:
    """A pattern for a word's first letter, or its first two. "And" may be an n, as in JnJ."""
    if word in ("and", "&"):
        return "n?"
    return f"{re.escape(word[0])}(?:{re.escape(word[1:2])})?"
