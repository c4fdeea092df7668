"""A real figure under a name that its table does not have, such as rent that is called a salary."""

import re
from itertools import pairwise, takewhile

from roundel.grounded.figures.claims import Claim
from roundel.grounded.figures.facts import Fact, Line
from roundel.grounded.figures.periods import read_period
from roundel.grounded.figures.words import SOFT, label_terms, subject, terms, terms_in_order

_STATES = re.compile(
    r"(?i)[ *-]*(.{3,120}?)\** (?:was|were|is|are|totall?ed|came to|amounted to|stood at)"
    r"(?: (?:about|around|approximately|roughly))?[ *]*"
)
# These can stand for any row.
_GENERAL = terms(
    "answer result outcome sum gap difference variance change movement growth charge item line entry component "
    "largest biggest highest smallest lowest main corresponding comparable comparative equivalent remainder rest"
)
# Not the same thing, but near enough that one may be meant by another.
_FAMILIES = [
    terms(family)
    for family in (
        "wages salaries staff personnel labour labor people pay remuneration compensation",
        "rent lease property premises occupancy site",
        "carrier freight haulage delivery shipping transport distribution courier",
        "loan debt borrowing overdraft",
        "inventory stock",
        "cash bank liquidity",
        "interest finance financing",
        "marketing advertising promotion",
        "utilities electricity energy power",
        "overheads administrative admin",
        "equity assets worth",
    )
]
_BY = re.compile(r"(?i)\b(?:rose|fell|grew|increased|decreased|declined|dropped|up|down) by (?:about )?\**\Z")
_THAN = re.compile(
    r"(?i)\** (?:above|below|over|under|ahead of|behind|(?:higher|lower|more|less) than)"
    r" (?:the )?(?:budget|plan|forecast|last|prior)"
)
_CHANGES = re.compile(r"(?i)change|increase|decrease|\bvar|growth|movement|impact|effect|bridge|reconcil|\bvs\b|diff")
_KINDS = (
    frozenset({"gross", "operating", "net"}),
    frozenset({"basic", "diluted"}),
    frozenset({"current", "noncurrent"}),
)
_WHOLES = terms("assets liabilities")
# These leave a total as wide as it was.
_NO_NARROWER = terms("consolidated group company combined identifiable reportable segment reported gaap")


def other_subject(claim: Claim, fact: Fact) -> str:
    """What a plain "X was 5" gives as X, if that has nothing in common with the figure's row."""
    assert fact.table and fact.row and fact.column
    states, own = _STATES.fullmatch(claim.head), terms(f"{fact.row.label} {fact.row.section}") - SOFT
    is_money = fact.unit.currency or (fact.unit.scale or 0) > 0
    if not (states and is_money and subject(fact.row.label) - SOFT) or len(fact.row.fields) > 1:
        return ""
    named = subject(states[1]) - SOFT
    if named & (_GENERAL | terms(fact.column.label)) or not named - terms(fact.table.title):
        return ""
    said = terms(" ".join([claim.sentence, *claim.scopes]))
    own = own.union(*(family for family in _FAMILIES if family & own))
    initials = "".join(term[0] for term in terms_in_order(fact.row.label))
    related = any(word[:4] == term[:4] or word == initials for word in said for term in own)
    return "" if related else states[1].removeprefix("and ")


def other_kind(row: Line, scope: str) -> str:
    """Net profit is not operating profit, though the two share a word."""
    own, said = label_terms(row.label), terms_in_order(scope)
    for kinds in _KINDS:
        if own & kinds and not own & kinds & set(said) and not terms(row.section) & kinds:
            for kind, noun in pairwise(said):
                if kind in kinds and noun in own:
                    return f"{kind} {noun}"
    return ""


def part_as_whole(row: Line, scope: str, claim: Claim) -> str:
    """Total assets has one meaning, and "Total lease assets" is not it, even on a page with no other total."""
    for first, noun in pairwise(terms_in_order(scope)):
        if first == "total" and noun in _WHOLES & label_terms(row.label) and not row.fields[1:]:
            before = set(takewhile(noun.__ne__, terms_in_order(row.label))) & label_terms(row.label)
            if before - SOFT - _NO_NARROWER - _WHOLES - terms(" ".join([claim.sentence, *claim.scopes])):
                return "total assets" if noun == "asset" else "total liabilities"
    return ""


def is_level_as_change(claim: Claim, fact: Fact, text: str) -> bool:
    """As in "revenue fell by 500", where 500 is the revenue itself."""
    assert fact.table and fact.row and fact.column
    as_change = _BY.search(claim.head) or _THAN.match(claim.tail)
    if not as_change or fact.unit.percent or not read_period(fact.column.label):
        return False
    around = f"{fact.row.label} {fact.row.section} {fact.column.label} {fact.table.title}"
    own = label_terms(fact.row.label) - SOFT
    # A cash flow statement lists changes under the plain names of the things that changed.
    return bool(own) and own <= terms(claim.head) and not _CHANGES.search(around) and "perating activities" not in text
