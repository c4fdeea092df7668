"""What a document is about: whose it is and for when, and what each of its pages holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from roundel.documents.pages import Document, Page
from roundel.grammar.currencies import MAIN_SIGNS
from roundel.grammar.dates import YEAR
from roundel.grammar.periods import Period, period_in
from roundel.grammar.synonyms import STATEMENT_NAMES, Statement

_LEGAL = r"(?:inc|incorporated|corp|corporation|company|co|plc|ltd|limited|llc|llp|gmbh|ag|sa|nv|group|holdings?)"
_NAME_WORD = r"[A-Z0-9][\w&.'\u2019-]*"
_COMPANY = re.compile(
    rf"(?m)^(?:The |THE )?({_NAME_WORD}(?:,? (?:{_NAME_WORD}|&|of)){{0,4}}?),? (?i:{_LEGAL}\b(?! by)|and subsidiar)"
)
_NOT_A_NAME = re.compile(r"(?i)^(the|our|a|this|parent|total)?$|commission|consolidated|statement|\d{3}")
_REGISTRANT = re.compile(r"([^\n]{2,80})\s+\(?\s*exact name of (?:the )?(?:registrant|issuer)", re.IGNORECASE)
_TICKER = re.compile(
    r"\((?:NYSE|NASDAQ|Nasdaq|LSE)\w*: ?([A-Z]{2,5})\b|\b([A-Z]{2,5}) (?:The )?(?i:new york stock exch|nasdaq)"
)
_ENDED = re.compile(rf"(?:year|period|quarter|month) (?:ended|ending|to):?\s+([^\n]{{0,24}}?{YEAR})", re.IGNORECASE)
_NUMBER = re.compile(rf"\(?[-{MAIN_SIGNS}]?\d[\d,.]*\)?%?")
# PDF text has stray spaces and line breaks, so titles and lines are looked for with all of those left out.
_TITLES = {
    kind: re.compile(pattern.replace(" ?", "").replace(" ", "").replace(r"\b", ""))
    for kind, pattern in STATEMENT_NAMES.items()
}
# Notes repeat the statements' titles for a parent company, a guarantor or a restatement.
_SECONDARY = re.compile(r"consolidating|parent|notesto|discussion|proforma|guarantor")
# Lines that the statement itself has, and a page that only speaks of it mostly lacks.
_LINES: dict[Statement, list[str]] = {
    "income": ["revenue|sales|turnover", "cost|expenses", "before.{0,20}tax|operating(income|profit)",
               "net(income|earnings|loss)|profitfor", "pershare|diluted|grossprofit"],
    "balance": ["cash", "totalassets|netassets", "liabilities|creditors", "equity|reserves",
                "retained|reinvested|accumulated"],
    "cash": ["operati", "investing", "financing", "depreciation", "beginning|endof"],
    "equity": ["balance", "dividends", "retained|reinvested", "comprehensive", "net(income|earnings|loss)|profitfor"],
}  # fmt: skip
_FIGURES_IN_A_STATEMENT = 0.2  # their share of its words
MAX_HEADINGS = 20
GIST_WORDS = 150
NEW_WORDS = 0.2  # the share of a sheet's page that must be new for it to be embedded


class About(Struct, frozen=True):
    """What the index keeps about a document, to tell whether a question is about it."""

    names: list[str] = []  # of the company, as its pages give them
    tickers: list[str] = []
    stem: str = ""  # the words of the file's name, up to its date
    period: Period = Period()
    folders: list[str] = []  # which may be named after companies


class Outline(Struct, frozen=True):
    """What the index keeps about a page beside its text."""

    headings: list[str]
    statement: Statement
    certainty: float  # that it is the statement itself
    gist: str  # what is embedded


def about(document: Document, name: str) -> About:
    """Whose a document is and for when, by its first pages and by `name`, which is its path in the collection."""
    path = PurePath(name)
    cover = "\n".join(page.text[:6000] for page in document.pages[:3])
    ticker = _TICKER.search(cover)
    return About(
        names=_company_names(document, cover),
        tickers=[ticker[1] or ticker[2]] if ticker else [],
        stem=_before_date(path.stem),
        period=_period(path, _stated_period(document.title, cover)),
        folders=[folder for folder in path.parent.parts if period_in(f"in {folder}") == Period()],
    )


def _company_names(document: Document, cover: str) -> list[str]:
    """The registrant on a filing's cover, and the company that heads the most pages."""
    tops = "\n".join(page.text[:300] for page in document.pages[:400])
    names = [" ".join(found.split()) for found in _REGISTRANT.findall(cover)[:1]]
    names += [found for found, _ in Counter(_COMPANY.findall(tops.replace("# ", ""))).most_common(1)]
    return [name for name in dict.fromkeys(map(_without_legal_form, names)) if not _NOT_A_NAME.search(name)]


def _before_date(stem: str) -> str:
    """`Best Buy` for `Best_Buy_2023_10K`. The first word is kept whatever it is, as `3M` must be."""
    words = re.findall(r"[^\W_]+", stem)
    dated = next((n for n, word in enumerate(words) if n and re.search(r"\d\d|^[qQ]\d", word)), len(words))
    return " ".join(words[:dated])


def _stated_period(title: str, cover: str) -> Period:
    """The period that a cover says has ended, or else the one that the title and the first words name."""
    ended = _ENDED.search(cover)
    if not ended:
        return period_in(f"{title} {cover[:200]}")
    period = period_in(ended[1])
    return Period(period.year) if "year" in ended[0].lower() else period


def _period(path: PurePath, stated: Period) -> Period:
    """The period in a file's path, with what that lacks taken from the one that the document states."""
    named = period_in(str(path.with_suffix("")))
    if not named.year:
        return replace(named, year=stated.year) if named.month else stated
    only_in_folder = not period_in(path.stem).year
    return stated if only_in_folder and named == Period(stated.year) else named


def _without_legal_form(name: str) -> str:
    """`Boeing` for `The Boeing Company`."""
    return re.sub(rf"(?i)^[\W_]*(the )?|(?:\.com)?(?:,? (?:& )?{_LEGAL} ?\.?)*$", "", name)


def outlines(pages: list[Page]) -> Iterator[Outline]:
    """Each page's outline. A long sheet's pages that mostly repeat its words have no gist, and are found by keyword."""
    seen: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for page in pages:
        found = outline(page)
        if len(page.tables) == 1 and page.tables[0].letters:
            [table] = page.tables
            earlier = seen[table.title, *table.header]
            words = set(re.findall(r"\b[^\W\d_]+\b", found.gist.lower()))
            if len(words - earlier) <= len(words) * NEW_WORDS:
                found = replace(found, gist="")
            else:
                earlier |= words
        yield found


def outline(page: Page) -> Outline:
    """A page's headings, the statement that it is, and its gist."""
    lines = [line for line in (raw.strip(" #*|") for raw in page.text.splitlines()) if line]
    titles = [table.title for table in page.tables if table.title]
    headings = list(dict.fromkeys([*page.headings, *titles, *_headings(lines)]))[:MAX_HEADINGS]
    statement, certainty = _statement(page, lines)
    return Outline(headings, statement, certainty, _gist(headings, lines))


def _headings(lines: list[str]) -> list[str]:
    """Plain text does not mark them, but they are short, capitalised, and not sentences or rows of figures."""
    found = []
    for n, line in enumerate(lines):
        words = line.split()
        if len(words) > 10 or not 4 <= len(line) <= 80 or not line[0].isupper() or line[-1] in ".,;" or "|" in line:
            continue
        # At the top of a page, a short one may be in sentence case.
        capitalised = (n < 3 and len(words) <= 6) or all(word[0].isupper() or len(word) <= 3 for word in words)
        if capitalised and not _NUMBER.fullmatch(words[-1]) and line.lower() != "table of contents":
            found.append(line)
    return found


def _statement(page: Page, lines: list[str]) -> tuple[Statement, float]:
    """The statement whose title comes first on a page, and from 0 to 1 how likely the page is to be that itself."""
    top = re.sub(r"\s", "", page.label + "".join(line for line in lines[:14] if len(line) < 110)[:400]).lower()
    titles = [(found.start(), kind, found[0]) for kind, title in _TITLES.items() if (found := title.search(top))]
    if not titles:
        return "", 0
    _, kind, title = min(titles)
    body = re.sub(r"\s", "", page.text).lower()
    its_lines = sum(bool(re.search(pattern, body)) for pattern in _LINES[kind]) / len(_LINES[kind])
    figures = len(_NUMBER.findall(page.text)) / max(len(page.text.split()), 1)
    certainty = its_lines * its_lines * min(figures / _FIGURES_IN_A_STATEMENT, 1)
    if _SECONDARY.search(top[: top.index(title) + 40]):
        certainty *= 0.5
    if "comprehensive" in title:  # it mostly follows the income statement proper
        certainty *= 0.7
    return kind, certainty


def _gist(headings: list[str], lines: list[str]) -> str:
    """Embedding every word would be slow. A page's topics show in its headings, row labels and opening sentences."""
    parts = headings[:8]
    opens_paragraph = True
    for line in lines:
        if (opens_paragraph or _NUMBER.fullmatch(line.rsplit(None, 1)[-1])) and line not in headings:
            parts.append(" ".join(word for word in line.split() if word[0].isalpha()))
        opens_paragraph = len(line) < 90 or line.endswith((".", ":"))
    return " ".join("; ".join(dict.fromkeys(filter(None, parts))).split()[:GIST_WORDS])
