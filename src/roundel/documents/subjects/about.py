"""What a document is about: whose it is, and for when."""

import re
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from roundel.documents.pages import Document
from roundel.documents.subjects.naming import company_names, title_parts
from roundel.grammar.dates import YEAR
from roundel.grammar.periods import Period, period_in

EDITION = 1  # of the rules by which `about` reads. Raise it, and stored documents are looked at afresh.
TELLING_PAGES = 100  # how many pages it looks at

_TICKER = re.compile(
    r"\((?:NYSE|NASDAQ|Nasdaq|LSE)\w*: ?([A-Z]{2,5})\b|\b([A-Z]{2,5}) (?:The )?(?i:new york stock exch|nasdaq)"
)
_ISSUED = re.compile(r"\b(?i:(?:released|issued|printed|prepared|published|generated|exported) (?:on|at))\b.*")
_ENDED = re.compile(rf"(?:year|period|quarter|month) (?:ended|ending|to):?\s+([^\n]{{0,24}}?{YEAR})", re.IGNORECASE)


class About(Struct, frozen=True):
    """What the index keeps about a document, to tell whether a question is about it."""

    names: list[str] = []  # of the company, as its pages give them
    tickers: list[str] = []
    stem: str = ""  # the words of the file's name, up to its date
    period: Period = Period()
    folders: list[str] = []  # which may be named after companies
    title: list[str] = []  # the parts of its first page's title, one of which may be a company that other files name
    edition: int = 0


def about(document: Document, name: str) -> About:
    """Whose a document is and for when, by its first pages and by `name`, which is its path in the collection."""
    path = PurePath(name)
    cover = "\n".join(page.text[:6000] for page in document.pages[:3])
    ticker = _TICKER.search(cover)
    stem = _before_date(path.stem)
    folders = [folder for folder in path.parent.parts if period_in(f"in {folder}") == Period()]
    return About(
        names=company_names(document.pages[:TELLING_PAGES], cover, labels=[stem, *folders]),
        tickers=[ticker[1] or ticker[2]] if ticker else [],
        stem=stem,
        period=_period(path, _stated_period(document.title, cover)),
        folders=folders,
        title=title_parts(document.pages[0]) if document.pages else [],
        edition=EDITION,
    )


def _before_date(stem: str) -> str:
    """`Best Buy` for `Best_Buy_2023_10K`. The first word is kept whatever it is, as `3M` must be."""
    words = re.findall(r"[^\W_]+", stem)
    dated = next((n for n, word in enumerate(words) if n and re.search(r"\d\d|^[qQ]\d", word)), len(words))
    return " ".join(words[:dated])


def _stated_period(title: str, cover: str) -> Period:
    """The period that a cover says has ended, or else the one in the title and first words. A date of issue is none."""
    ended = _ENDED.search(cover)
    if not ended:
        return period_in(f"{title} {_ISSUED.sub('', cover[:200])}")
    period = period_in(ended[1])
    return Period(period.year) if "year" in ended[0].lower() else period


def _period(path: PurePath, stated: Period) -> Period:
    """The period in a file's path, with what that lacks taken from the one that the document states."""
    named = period_in(str(path.with_suffix("")))
    if not named.year:
        return replace(named, year=stated.year) if named.month else stated
    only_in_folder = not period_in(path.stem).year
    return stated if only_in_folder and named == Period(stated.year) else named
