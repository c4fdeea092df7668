"""Reduces a label or a clause to its terms, so that "COGS" and "Cost of sales" compare equal."""

import re
import unicodedata
from functools import lru_cache

from roundel.grammar.months import MONTHS, SHORT_MONTHS
from roundel.grammar.synonyms import Term, glossary, renamer

_EMPTY_PHRASES = Term(
    name="",
    labels=r"a total of|in total|(fiscal |financial )?(years?|months?|quarters?|periods?)[ -]end(ed|ing)"
    r"|(at |by )?the end of(?= (fiscal |fy ?)?\d)|according to|as (shown|reported|stated) in",
)
_rename = renamer([*glossary(), _EMPTY_PHRASES])
_IGNORED = re.compile(
    "a|an|the|of|in|on|at|to|for|from|by|and|or|as|is|are|was|were|be|been|with|its|it|our|their|s|that|this|which|had"
    "|has|have|we|less|add|plus|during|fiscal|fy|year|million|thousand|billion|totall?ed|totall?ing|respectively"
)
_FOOTNOTE = re.compile(r"\((?:\d|[a-z]|notes? [\d, and]+)\)|(?<=[a-z]{3})\d(?:,\d)*\b|\[s\d+\]")
SOFT = frozenset({"total", "net", "expense", "amount", "balance", "subtotal"})  # often left out, or put in


@lru_cache(8192)
def _stem(word: str) -> str:
    if _IGNORED.fullmatch(word):
        return ""
    word = re.sub(r"is(ation|ed|ing)", r"iz\1", word)
    word = re.sub(r"ies$", "y", re.sub(r"(?<=ss)es$", "", word))
    word = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
    return "" if word == "year" else word


@lru_cache(8192)
def terms_in_order(text: str) -> tuple[str, ...]:
    text = (
        re.sub(r"\bUS\b(?!\$)", "usa", text).lower().replace("&", " and ").replace("_", " ").replace("%", " percent ")
    )
    text = " ".join(_FOOTNOTE.sub(" ", unicodedata.normalize("NFKC", text)).split())
    text = re.sub(r"\bcosts? of ((?!goods)[a-z]+) (?:revenues?|sales)\b", r"cogs \1", text)
    text = _rename(text)
    return tuple(filter(None, map(_stem, re.findall(r"[^\W\d]+|\d+(?:\.\d+)?", text))))


def terms(text: str) -> frozenset[str]:
    return frozenset(terms_in_order(text))


@lru_cache(8192)
def label_terms(label: str) -> frozenset[str]:
    """The terms that someone who means this row would use. What is in brackets is usually left out."""
    return terms(re.sub(r"\([^()]*\)|,? net of .*", " ", label)) or terms(label)


_FILLER = terms(
    """they this these those there then also about approximately around roughly nearly almost some just only over under
    figure amount value number total balance level company group business firm came come stood stand reached reach
    reported recorded booked posted showed show shown amounted amounting equal equalled ended finished hit went moved
    rose risen rise grew grown fell fallen fall increased decreased increase decrease declined dropped climbed up down
    compared versus vs against while whereas but than prior previous last earlier later before ago next following same
    period quarter month first second third fourth half q h ytd date actual budget budgeted forecast table source
    negative percent here end had been now """
    + " ".join([*MONTHS, *SHORT_MONTHS])
)


def subject(clause: str) -> frozenset[str]:
    """The terms that say what a clause is about. "It was 5 in 2019" has none."""
    return frozenset(term for term in terms(clause) - _FILLER if not term[0].isdigit())
