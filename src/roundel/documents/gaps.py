"""Telling whoever searches that no file is about the company, or the period, that they ask for."""

import re
from collections.abc import Iterable, Iterator, Sequence

from roundel.documents.finder import group_of, number_of
from roundel.documents.index import File, Index
from roundel.documents.pages import Page
from roundel.documents.query import MAX_CHARACTERS
from roundel.documents.subjects.naming import LEGAL_FORM, is_short_for, squeezed
from roundel.documents.subjects.strangers import Role, Stranger, names_in
from roundel.grammar.months import MONTHS, SHORT_MONTHS
from roundel.grammar.periods import Period, period_in, read_marks, years_in
from roundel.grammar.synonyms import STATEMENT_NAMES, Term, glossary, terms_in

MAX_NAMED = 20  # companies or periods, in a notice
PAGES_LOOKED_AT = 40
ABOUT_COMPANIES = 0.25  # a collection is, if this share of its files have one
YEARS_LOOKED_BACK = 4  # by a report's five-year summary
_OF_A_RIVAL = re.compile(r"\b(competitors?|competes? (with|against)|rivals?|peers?)\b", re.IGNORECASE)
_OF_A_PARTNER = re.compile(r"\b(customer|client|supplier|subsidiar|acquir)", re.IGNORECASE)
_LOOKS_AHEAD = re.compile(r"\b(due|matur|expir|expect|guid|outlook|forecast|budget|plan|target|estimat|will\b)")


class Gaps:
    """What these files lack for one question. It speaks only where the files themselves leave little doubt."""

    def __init__(self, index: Index, files: Sequence[File], question: str, own_terms: Sequence[Term]) -> None:
        self._index = index
        self._files = {file.id: file for file in files}
        self._question = question[:MAX_CHARACTERS]
        self._lower = self._question.lower()
        self._terms = terms_in(self._lower, [*own_terms, *glossary()])
        names_a_statement = any(re.search(name, self._lower) for name in STATEMENT_NAMES.values())
        self._is_of_accounts = names_a_statement or any(term.statements for term in self._terms)

    def company(self) -> str:
        """A notice, if the question is about a company that no file is about."""
        abouts = [file.about for file in self._files.values()]
        named = [about for about in abouts if about.names]
        if not named or len(named) < ABOUT_COMPANIES * len(abouts):
            return ""
        names = names_in(self._question, abouts, self._terms)
        missing = [each.name for each in names.strangers if self._is_missing(each, names.has_own_company)]
        if not missing:
            return ""
        known = _companies(self._files.values())
        whose = "The files" if len(named) == len(abouts) else "Those that name a company"
        return f"No file is about {' or '.join(missing)}. {whose} are about {_listed(known)}."

    def _is_missing(self, stranger: Stranger, has_own_company: bool) -> bool:
        name, role = stranger
        if any(_is_in_name(name, file) for file in self._files.values()):
            return False
        if role is Role.INTRODUCED and not self._is_of_accounts:
            return False
        pages = list(self._pages_with([name], list(self._files)))
        if not pages:
            # `Nordic Hardware` may be two things that the files do have.
            return role is Role.COMPANY or " " not in name or not all(map(self._is_a_line_item, name.split()))
        among_several = len(_companies(self._files.values())) > 1
        return self._is_of_accounts and not has_own_company and _is_an_outsider(stranger, pages, among_several)

    def _is_a_line_item(self, word: str) -> bool:
        return any(_has_figures(word, page) for _, page in self._pages_with([word], list(self._files)))

    def period(self, asked: Period | None, among: Sequence[int]) -> str:
        """A notice, if none of the files `among` covers the period. With no `asked`, that is any in the question."""
        files = [self._files[key] for key in among]
        dated = sorted({file.about.period for file in files if file.about.period.year}, key=Period.end)
        latest = asked or period_in(self._question)
        if not dated or not latest.year:
            return ""
        others = [] if asked else [Period(year) for year in years_in(self._question) - {latest.year}]
        if any(self._is_covered(period, files) for period in [latest, *others]):
            return ""
        periods = _listed(list(map(str, dated))) if len(dated) <= MAX_NAMED else f"{dated[0]} to {dated[-1]}"
        companies = _companies(files)
        whose = f" about {_listed(companies)}" if len(files) < len(self._files) and companies else ""
        return f"No file{whose} covers {latest}. Those that give a period are for {periods}."

    def _is_covered(self, period: Period, files: list[File]) -> bool:
        if any(_may_include(file.about.period, period) for file in files):
            return True
        # A report mentions many dates. It has accounts only for its own, for those just before, and in its columns.
        wants_accounts = self._is_of_accounts and not _LOOKS_AHEAD.search(self._lower)
        likely = [file.id for file in files if not wants_accounts or _may_look_back(file.about.period, period)]
        if any(_names_period(page.text, period) for _, page in self._pages_with(_spellings(period), likely)):
            return True
        pages = self._pages_with(_spellings(period), [file.id for file in files])
        return any(_names_period(" ".join(table.header), period) for _, page in pages for table in page.tables)

    def _pages_with(self, phrases: list[str], among: Sequence[int]) -> Iterator[tuple[File, Page]]:
        for key in list(self._index.finder.matches(phrases, among))[:PAGES_LOOKED_AT]:
            file = self._files[group_of(key)]
            yield file, self._index.pages(file, number_of(key), number_of(key))[0]


def _listed(names: list[str]) -> str:
    if len(names) > MAX_NAMED:
        return f"{', '.join(names[:MAX_NAMED])} and {len(names) - MAX_NAMED} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _is_in_name(name: str, file: File) -> bool:
    words = re.findall(r"[^\W_]+", file.name)
    return any(is_short_for(name, " ".join(words[at:])) for at in range(len(words)))


def _is_an_outsider(stranger: Stranger, pages: list[tuple[File, Page]], among_several: bool) -> bool:
    """Whether a name that the files have is still another company, as a rival is. A segment or a customer is not.

    Where the files are about one company, and not `among_several`, a question need not name it, so more doubt remains.
    """
    name, role = stranger
    if any(_has_figures(name, page) for _, page in pages):
        return False
    written = _as_a_name(name)
    sentences = [(file, each) for file, page in pages for each in _sentences(page) if re.search(written, each)]
    if not sentences:  # it is an ordinary word there, as in `our target`
        return role >= Role.SUBJECT and not name.islower()
    # One that is only now and then called a rival is a product, which has rivals.
    if sum(_OF_A_RIVAL.search(sentence) is not None for _, sentence in sentences) >= len(sentences) / 2:
        return True
    texts = " ".join(sentence for _, sentence in sentences)
    if len(_companies(file for file, _ in sentences)) > 1:  # what several speak of is a part of none, or a place
        return not re.search(rf"\bin {written}", texts)
    has_legal_form = role is Role.COMPANY or re.search(rf"{written},? {LEGAL_FORM}\b", texts) is not None
    return among_several and has_legal_form and not _OF_A_PARTNER.search(texts)


def _companies(files: Iterable[File]) -> list[str]:
    """Those that files are about, once each and in order."""
    names = {squeezed(name): name for file in files for name in file.about.names[:1]}
    return sorted(names.values(), key=str.lower)


def _as_a_name(name: str) -> str:
    """A pattern for a name with its capitals, or all in capitals."""
    forms = [name.title() if name.islower() else name, name.upper()]
    return rf"\b(?:{'|'.join(map(re.escape, forms))})\b"


def _sentences(page: Page) -> list[str]:
    return re.split(r"(?<=[a-z])\. (?=[A-Z])", " ".join(page.text.split()))


def _has_figures(name: str, page: Page) -> bool:
    """Whether a name is in a table or a heading, labels a row of figures, or has its revenue given in a sentence."""
    written = _as_a_name(name)
    in_table = rf"(?:^#.*|\|[^|\n]{{0,20}}){written}"  # further into a cell, it is a part of a sentence
    as_label = rf"^(?:Total )?{written}[^\w\n]*(?:\(\w\)|[A-Z][a-z]+)?(?:[^\w\n]+\d[\d,.]*){{2}}"
    with_revenue = rf"\b(?i:{re.escape(name)})\S*(?: [a-z]+){{0,3}} (?:revenues?|sales) (?:[a-z]+ ){{1,3}}\W?\d"
    return re.search(f"{in_table}|{as_label}|{with_revenue}", page.text, re.MULTILINE) is not None


def _may_include(covers: Period, asked: Period) -> bool:
    """Fiscal quarters may have any months, so only two months or two quarters can be told apart."""
    if covers.year != asked.year:
        return False
    if covers.month and asked.month:
        return covers.month == asked.month
    return covers.quarter == asked.quarter if covers.quarter and asked.quarter else True


def _may_look_back(covers: Period, asked: Period) -> bool:
    return not covers.year or (asked.end() <= covers.end() and covers.year - asked.year <= YEARS_LOOKED_BACK)


def _spellings(period: Period) -> list[str]:
    """Words, one of which is on any page that names a period."""
    short = f"{period.year % 100:02}"
    if period.month:
        digits = [f"{period.year} {period.month:02}", f"{period.month:02} {period.year}", f"{period.month:02} {short}"]
        return [MONTHS[period.month - 1], SHORT_MONTHS[period.month - 1], *digits]
    years = [f"{before}{year}" for before in ("", "fy", "cy") for year in (period.year, short)]
    return [*years, *(f"{period.year}{basis}" for basis in "abef")]


def _names_period(text: str, period: Period) -> bool:
    """Whether a text has its month or quarter, and its year or none."""
    marks = read_marks(text)
    years = {int(mark.value) for mark in marks if mark.kind == "year"}
    if years and period.year not in years:
        return False
    values = {mark.value for mark in marks}
    if period.month:
        return SHORT_MONTHS[period.month - 1] in values or bool(re.search(rf"[/.]0?{period.month}[/.]\d\d", text))
    return f"Q{period.quarter}" in values if period.quarter else bool(years)
