"""Numbers that an answer mentions without claiming them."""

import re

from roundel.grammar.prose import Number
from roundel.grounded.figures.claims import Claim

_NOT_FOUND = re.compile(
    r"(?i)(?:\bnot|n['\u2019]t|cannot|unable to) (?:\w+ ){0,2}(?:find|found|trace|locate|confirm|verify|explain"
    r"|identify|appear|mention|show|see)|\bfound no"
    r"|\bno (?:\w+ )?(?:evidence|mention|record|trace|explanation)|\bnothing\b"
)
_SEARCHED = re.compile(r"(?i)\b(?:searched|checked|read|opened|looked (?:at|in|through)) (?:\w+ ){0,2}\Z")


def counts_the_search(claim: Claim) -> bool:
    """As in "I searched 8 files"."""
    return bool(_SEARCHED.search(claim.head) and re.match(r" (?:files|documents|pages|sources)\b", claim.tail))


def repeats(claim: Claim, asked: list[Number], beside_a_traced_figure: bool) -> bool:
    """Whether it is the question's own figure, in "I could not find the £5k gap" or "a £120 hotel is within £140"."""
    ours = claim.number
    if not any((one.value, one.scale, one.currency) == (ours.value, ours.scale, ours.currency) for one in asked):
        return False
    stated = re.search(r"(?i)\b(?:was|were|is|are|totall?ed|to|at)\W*\Z", claim.head)
    describes = re.search(r"(?i)\b(?:an?|your) \Z", claim.head) and re.match(r" [a-z]", claim.tail)
    return bool((_NOT_FOUND.search(claim.sentence) and not stated) or (describes and beside_a_traced_figure))
