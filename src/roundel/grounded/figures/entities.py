"""Whose figure a claim says it is: the source's company, or another."""

import re
from functools import lru_cache

from roundel.grounded.figures.text.mentions import Mention
from roundel.grounded.figures.text.words import CAPITALISED, Terms, abbreviation

_ACTS = re.compile(r"(?i)\b(?:did|does|do|has|will|at) \Z")


@lru_cache(4096)
def _is_name_of(written: str, names: tuple[str, ...]) -> bool:
    """By the first word of a name, its words run together, or its initials."""
    pairs = [(word, name) for word in re.findall(r"[\w&]{2,}", written.lower()) for name in map(str.lower, names)]
    return any(
        name.split()[:1] == [word]
        or (len(word) > 3 and re.sub(r"\W", "", name).startswith(word))
        or (len(word) <= 5 and " " in name and abbreviation(word).fullmatch(name))
        for word, name in pairs
    )


def _is_named_in(text: str, names: tuple[str, ...]) -> bool:
    return any(_is_name_of(run, names) for run in CAPITALISED.findall(text))


def company_terms(claim: Mention, names: tuple[str, ...]) -> Terms:
    """The terms with which a claim, or its question, could name this company."""
    words = {word for text in claim.texts for run in CAPITALISED.findall(text) for word in run.split()}
    return claim.setting.lexicon.terms(" ".join([*names, *sorted(word for word in words if _is_name_of(word, names))]))


def other_company(claim: Mention, fact: Mention, known: set[tuple[str, ...]]) -> str:
    """The company that a claim is about, if that is surely not its fact's. `known` are those of all the sources."""
    source = fact.setting.source
    may_be_any = claim.compared or _is_named_in(claim.sentence, source.names)
    for text in claim.texts[: 1 if may_be_any else None] if source.names else ():
        if _is_named_in(text, source.names):
            break
        for run in CAPITALISED.finditer(text):
            if run[0] not in claim.texts[0] and run[0] in claim.sentence[claim.number.end :]:
                continue  # it is what the figure is compared with
            is_known = any(_is_name_of(run[0], names) for names in known)
            if (is_known and run[0].lower() not in source.text.lower()) or _is_stranger(run, claim, fact):
                return run[0]
    return ""


def _is_stranger(run: re.Match[str], claim: Mention, fact: Mention) -> bool:
    """A name that owns or does something, and is not on the page, where nothing names the page's company."""
    source = fact.setting.source
    lexicon = claim.setting.lexicon
    if not re.match(r"['\u2019]", run.string[run.end() :]) and not _ACTS.search(run.string, 0, run.start()):
        return False
    names = lexicon.names(run[0]) or {run[0] for _ in re.findall(r"\w&\w", run[0]) if not lexicon.terms(run[0])}
    # It may be a segment, or a customer.
    is_on_page = any(re.search(rf"(?i)\b{re.escape(name)}", source.text) for name in (*names, run[0]))
    is_nickname = any(name[:2].lower() == word[:2].lower() for name in source.names for word in run[0].split())  # Coke
    return bool(names) and not (is_on_page or is_nickname or _is_named_in(" ; ".join(claim.texts), source.names))
