"""Sources as facts: each text is read once, and sorted so that a figure is found without a scan."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from string import ascii_uppercase

from roundel.grammar.prose import Number
from roundel.grounded.figures.derived import CALCULATION, read_calculation
from roundel.grounded.figures.findings import Sources, SourceText
from roundel.grounded.figures.text.cells import Cell
from roundel.grounded.figures.text.mentions import Mention, Setting
from roundel.grounded.figures.text.reading import read_text
from roundel.grounded.figures.text.words import Lexicon, Terms, hard

MAX_EQUAL = 2000  # facts that are looked at for one figure
MAX_ALIKE = 600  # facts with one term; a term that more have tells none from another
_LONGEST_REMEMBERED = 200_000  # characters


class Source:
    def __init__(self, facts: list[Mention], inputs: Iterable[str] = ()) -> None:
        self.facts = sorted(facts, key=lambda fact: fact.number.value)
        self.inputs = list(inputs)  # the stamps that a calculation drew on
        self._values = [fact.number.value for fact in self.facts]

    def between(self, low: float, high: float) -> list[Mention]:
        start = bisect_left(self._values, low)
        return self.facts[start : min(bisect_right(self._values, high), start + MAX_EQUAL)]

    @cached_property
    def _by_term(self) -> dict[str, list[Mention]]:
        index: dict[str, list[Mention]] = {}
        for fact in self.facts:
            for term in fact.subject if fact.sentence else fact.subject | fact.section:
                index.setdefault(term, []).append(fact)
        return index

    @cached_property
    def label_terms(self) -> Terms:
        """The words that its tables tell their figures apart by."""
        return frozenset(
            term for term, facts in self._by_term.items() if any(isinstance(fact, Cell) for fact in facts[:20])
        )

    def about(self, terms: Terms, at_least: int) -> list[Mention]:
        """The facts whose own words, or whose sections, have as many of these terms."""
        lists = (self._by_term.get(term, []) for term in sorted(terms))
        counts = Counter(fact for facts in lists if len(facts) <= MAX_ALIKE for fact in facts)
        common = sum(len(self._by_term.get(term, [])) > MAX_ALIKE for term in terms)
        return [fact for fact, count in counts.items() if count + common >= at_least and hard(fact.subject)]

    def pointed_at(self, pointer: str) -> list[Mention]:
        """The facts in a cell such as `B7`, or in a row that is given by its number or its label."""
        name = re.sub(r"(?i)^(?:row|cell) |[\"*]", "", pointer).strip().lower()
        if not name:
            return []
        return [fact for fact in self.facts if name in map(str.lower, _names(fact))]


def _names(fact: Mention) -> tuple[str, ...]:
    """Its cell, its row's number, and its row's label with or without its section."""
    row = "".join(fact.labels[:1])
    return fact.cell, fact.cell.lstrip(ascii_uppercase), row, f"{''.join(fact.headings[1:2]).rstrip(':')}, {row}"


def _read(source: SourceText, stamp: str, lexicon: Lexicon) -> Source:
    setting = Setting(lexicon, source, stamp)
    return Source(read_text(setting))


_remembered = lru_cache(64)(_read)


class Library:
    """Reads only the sources that are asked for."""

    def __init__(self, sources: Sources, lexicon: Lexicon) -> None:
        self.texts = {stamp: SourceText(one) if isinstance(one, str) else one for stamp, one in sources.items()}
        self.lexicon = lexicon
        self.companies = {source.names for source in self.texts.values()}
        self._read: dict[str, Source] = {}

    def __getitem__(self, stamp: str) -> Source:
        if stamp not in self._read:
            self._read[stamp] = Source([])  # a calculation cannot be its own input
            source = self.texts.get(stamp, SourceText(""))
            if source.text.startswith(CALCULATION):
                facts = read_calculation(Setting(self.lexicon, source, stamp), lambda other: self[other].facts)
                self._read[stamp] = Source(facts, re.findall(r"(?m)^- \S+ is .*? in (S\d+)\b", source.text))
            else:
                read = _remembered if len(source.text) < _LONGEST_REMEMBERED else _read
                self._read[stamp] = read(source, stamp, self.lexicon)
        return self._read[stamp]

    def unread_line(self, stamp: str, number: Number) -> str:
        """Where a source's layout has kept a number from being read. A short one is as likely to be a day or a note."""
        text = self.texts[stamp].text
        is_read = any(number.text in fact.number.text for fact in self[stamp].between(number.value, number.value))
        if is_read or len(number.text) < 4 or text.startswith(CALCULATION):
            return ""
        found = re.search(rf"(?<![\w.,(-]){re.escape(number.text)}(?![.,]?[\w)]).{{0,80}}", text)
        return text[: found.start()].rpartition("\n")[2][-80:] + found[0] if found else ""

    def cited(self, stamps: Iterable[str]) -> Iterator[tuple[str, Source]]:
        """These sources, and then those that their calculations drew on."""
        queue = list(dict.fromkeys(stamps))
        for stamp in queue:
            yield stamp, self[stamp]
            queue += [other for other in dict.fromkeys(self[stamp].inputs) if other not in queue]
