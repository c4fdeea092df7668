"""What the files of one collection tell of each other's companies."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from roundel.documents.subjects.about import About
from roundel.documents.subjects.naming import is_short_for, squeezed, without_legal_form, without_title_words


def with_shared_names(documents: Mapping[int, About]) -> dict[int, About]:
    """The documents, of which each has what the others know of its company, such as its ticker.

    One that gives no company is taken to be another file's if its title, its name or its folder is that company's.
    """
    companies: dict[str, About] = {}  # by the squeezed name
    called: defaultdict[str, set[str]] = defaultdict(set)  # the companies that a label may stand for
    for about in documents.values():
        if about.names:
            key = squeezed(about.names[0])
            known = companies.get(key, about)
            companies[key] = replace(known, tickers=list(dict.fromkeys(known.tickers + about.tickers)))
            for label in [*about.names, *_company_labels(about)]:
                called[squeezed(label)].add(key)
    return {key: _with_company(about, companies, called) for key, about in documents.items()}


def _with_company(about: About, companies: Mapping[str, About], called: Mapping[str, set[str]]) -> About:
    if about.names:
        return replace(about, tickers=companies[squeezed(about.names[0])].tickers)
    labels = [*map(without_legal_form, about.title), about.stem, *about.folders]
    meant = {key for label in labels for key in called.get(squeezed(without_title_words(label)), ())}
    if len(meant) != 1:
        return about
    company = companies[meant.pop()]
    return replace(about, names=company.names, tickers=company.tickers)


def names_of(about: About) -> tuple[str, ...]:
    """Every name of a document's company: in full, as a ticker, and as its file or its folder has it."""
    return tuple(_distinct([*about.names, *about.tickers, *_company_labels(about)]))


def _company_labels(about: About) -> list[str]:
    """The name of a document's file or folder, where that is its company's name or ticker."""
    labels = [without_title_words(label) for label in [about.stem, *about.folders]]
    return [label for label in labels if any(is_short_for(label, name) for name in [*about.names, *about.tickers])]


def _distinct(names: Iterable[str]) -> Iterable[str]:
    """The first of each set that differ only in case."""
    firsts: dict[str, str] = {}
    for name in names:
        firsts.setdefault(name.casefold(), name)
    return firsts.values()
