"""The company that a document is about, where its pages make that evident. A guess is no name."""

import re
from collections import Counter
from collections.abc import Iterator

from roundel.documents.pages import Page
from roundel.documents.tables import split_unit
from roundel.documents.wording import FUNCTION_WORDS
from roundel.grammar.periods import Style, read_marks
from roundel.grammar.synonyms import STATEMENT_NAMES, glossary, terms_in

TITLE_LINES = 4  # at the top of a page
MAX_TITLE_CHARACTERS = 160

LEGAL_FORM = (
    r"(?:(?i:inc|incorporated|corp|corporation|company|co|plc|ltd|limited|llc|llp|gmbh|ag|sa|nv|group|holdings?"
    r"|pty|pte|sarl|srl|oyj?|aps)|SE|AB|ASA|BV|KG|LP|SAS|SpA|A/S|[BN]\.V|S\.A|S\.p\.A|L\.P)"
)
_NAME_WORD = r"(?:[A-Z0-9À-Þ][\w&.'\u2019-]*)"
_NAME = rf"{_NAME_WORD}(?:,? (?:{_NAME_WORD}|&|and|of)){{0,4}}?"
_WITH_LEGAL_FORM = re.compile(rf"(?:The |THE )?({_NAME}),? (?:{LEGAL_FORM}(?![\w-]| by)|(?i:and subsidiar))")
_REGISTRANT = re.compile(r"([^\n]{2,80})\s+\(?\s*exact name of (?:the )?(?:registrant|issuer)", re.IGNORECASE)
_LABELLED = re.compile(r"(?i:company|entity|organi[sz]ation)(?i: name)?: *(.{2,60})")
_PARTING = re.compile(r" [-\u2013\u2014|·] |: | for (?=[A-Z])| of (?=[A-Z].* (?i:ltd|limited|plc|inc|gmbh)\b)| ?[()]")
_A_SENTENCE = re.compile(r"(?: [a-z]+){2}.*(?<!\b(?i:inc|ltd|plc))\.$")
_NOT_A_NAME = re.compile(r"(?i)^(the|our|a|this|parent|total)?$|commission|consolidated|statement|\d{3}")
# Reports that a whole company makes, so that the other line of their title is its name.
_WHOLE_REPORT = re.compile(
    "|".join(STATEMENT_NAMES.values())
    + r"|(?:management|annual|quarterly|statutory) (?:accounts|report)|board (?:pack|report)|financial statements"
    + "|trial balance",
    re.IGNORECASE,
)
# What titles say besides a company's name.
TITLE_WORDS = frozenset(
    """account accounts actual actuals aged analysis annual appendix assumptions balance board budget by cash close
    company comparative condensed confidential consolidated contents copy cost costs customer dashboard data deck
    department detail detailed directors draft example executive final finance financial financials flash flow for
    forecast forma group income input inputs interim internal key kpi kpis ledger list listing management meeting model
    month monthly new note notes old operating overview pack page parent period plan policies policy preliminary private
    pro product projected projections quarter quarterly report reports restated results review revised sample schedule
    sheet simple statement statements summary supplier table template total trading unaudited update variance version
    week weekly working workings year ytd""".split()  # noqa: SIM905
)


def squeezed(name: str) -> str:
    """`johnsonjohnson` for `Johnson & Johnson` and for `JOHNSON_AND_JOHNSON`."""
    return "".join(word for word in re.findall(r"[^\W_]+", name.lower()) if word != "and") or "?"


def is_short_for(label: str, name: str) -> bool:
    """Whether a label is a name, or its first words: `COSTCO` for `Costco Wholesale`."""
    words = name.split()
    return any(squeezed(label) == squeezed(" ".join(words[:count])) for count in range(1, len(words) + 1))


def without_legal_form(name: str) -> str:
    """`Boeing` for `The Boeing Company`."""
    return re.sub(rf"^[\W_]*(?i:the )?|(?i:\.com)?(?:,? (?:& )?{LEGAL_FORM} ?\.?)*$", "", name)


def without_title_words(text: str) -> str:
    """`Acme` for `Acme draft budget FY27`, and nothing for `Management accounts`."""
    marks = read_marks(text, Style.NAME)
    words = text[: marks[0].start].split() if marks else text.split()
    while words and (words[-1].lower() in TITLE_WORDS or not any(map(str.isalpha, words[-1]))):
        words.pop()
    return " ".join(words)


def company_names(pages: list[Page], cover: str, labels: list[str]) -> list[str]:
    """The registrant on a filing's cover, or else the company that the pages' titles name.

    `labels` are the names of the file and its folders. They give no name, but may bear one out.
    """
    if not pages:
        return []
    registrants = [without_legal_form(" ".join(found.split())) for found in _REGISTRANT.findall(cover)[:1]]
    if names := [name for name in registrants if not _NOT_A_NAME.search(name)]:
        return names
    heading = [name for page in pages for name in _companies_heading(page)[:1]]
    on_cover = _companies_on_cover(pages[0])
    labels = [without_title_words(label) for label in labels]
    borne_out = [name for name in on_cover + heading if any(is_short_for(label, name) for label in labels)]
    if borne_out:
        return borne_out[:1]
    if name := _heading_most(heading, pages[0]) or _beside_a_report_name(title_parts(pages[0])):
        return [name]
    return on_cover if len(on_cover) == 1 and _WHOLE_REPORT.search(pages[0].text[:1000]) else []


def title_parts(page: Page) -> list[str]:
    """`Acme Ltd` and `board pack`, for a page that is headed `Acme Ltd: board pack`."""
    return [part.strip() for line in _title_lines(page) for part in _PARTING.split(line) if part.strip()]


def _title_lines(page: Page) -> Iterator[str]:
    """The short lines that a page opens with, down to its first table."""
    lines = [line for line in page.text[:1000].splitlines() if any(map(str.isalpha, line))]
    for line in lines[:TITLE_LINES]:
        if line.startswith("|"):
            return
        if len(line) <= MAX_TITLE_CHARACTERS and not _A_SENTENCE.search(line):
            yield line.replace("\\", "").strip(" #*_")


def _heading_most(heading: list[str], first: Page) -> str:
    """Of the companies that head pages, the one that heads most, or else the first page's."""
    on_first = _companies_heading(first)[:1]
    counts = Counter(map(squeezed, heading))
    for key, count in counts.most_common(1):
        if count > counts.total() / 2 and (count > 1 or on_first or _is_cover(first)):
            return next(name for name in heading if squeezed(name) == key)
    has_a_sheet_for_each = len(counts) > 1 and any(table.letters for table in first.tables)
    return "" if has_a_sheet_for_each else "".join(on_first)


def _companies_on_cover(page: Page) -> list[str]:
    """The names with a legal form that have a line to themselves, outside a spreadsheet or a slide."""
    lines = [] if page.label else [line.strip(" #*.") for line in page.text[:6000].splitlines()]
    found = [without_legal_form(line) for line in lines if _WITH_LEGAL_FORM.fullmatch(line)]
    return list({squeezed(name): name for name in found if _may_be_name(name)}.values())


def _is_cover(page: Page) -> bool:
    """A page that says so little leaves the naming to a later one."""
    return len(page.text) < MAX_TITLE_CHARACTERS * 2 and not page.tables


def _companies_heading(page: Page) -> list[str]:
    """The names at the top of a page that have a legal form, or that follow `Company:`."""
    labelled = [found[1] for found in map(_LABELLED.fullmatch, _title_lines(page)) if found]
    formal = [found[1] for found in map(_WITH_LEGAL_FORM.match, title_parts(page)) if found]
    return [name for name in map(without_legal_form, labelled + formal) if _may_be_name(name)]


def _may_be_name(name: str) -> bool:
    """Not `Revenue by Product`, which is what is left of `Revenue by Product Group`."""
    lower = name.lower()
    if _NOT_A_NAME.search(name) or not without_title_words(name) or _WHOLE_REPORT.search(lower):
        return False
    return not any(term.asked.fullmatch(lower) for term in glossary())


def _beside_a_report_name(parts: list[str]) -> str:
    """`Northwind Traders`, in a title that otherwise has only `Balance sheet`, a date and the like."""
    if not any(_WHOLE_REPORT.search(part) for part in parts):
        return ""
    rests = [without_title_words(_WHOLE_REPORT.split(part)[0]) for part in parts]
    names = {rest for rest in rests if re.fullmatch(_NAME, rest) and _is_distinctive(rest)}
    return names.pop() if len(names) == 1 else ""


def _is_distinctive(name: str) -> bool:
    """With no legal form to show that it is a name, none of its words may be one that any title could have."""
    lower = name.lower()
    words = lower.split()
    if words[0] in FUNCTION_WORDS or not TITLE_WORDS.isdisjoint(words) or split_unit(name)[1]:
        return False
    return _may_be_name(name) and not terms_in(lower, glossary())
