"""Who a line is to or from, and whether two lines name the same party."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import dropwhile

from msgspec import Struct
from rapidfuzz.distance import OSA

from roundel.reconcile.matching.words import NOISE, PHRASE_ENDS, PURPOSES

# A party that goes by a number, as in "Supplier 017". A longer number is an account's, and serves as a reference.
# The short words count only when joined to it, since "OFFICE SUPP 1042" is a cut name and an invoice.
NUMBERED = re.compile(
    r"\b(customer|client|supplier|vendor|tenant|member|employee|paye[er]|(?:cust|supp|vend)(?! ))"
    r"[ #_-]{0,2}0*(\d{1,5})(?![-/.,]?\d|[a-z])"
)
MAY_BE_NUMBERED = re.compile("cust|client|supp|vend|tenant|member|employee|paye").search  # a quick first look
_JOINERS = re.compile(r"['\u2019]|[&/.](?<=\b\w.)(?=\w\b)")
_TOKENS = re.compile(r"[^\W_]+|[|,;:()/]|[-\u2013\u2014](?<=\s.)\s")
_NO_VOWELS = str.maketrans("", "", "aeiou")
_NO_PURPOSES: frozenset[str] = frozenset()
# A phrase that ends in one of these describes a cost, as "warehouse rent" does.
_COSTS = ("rent", "payroll", "charge", "interest", "tax")

ALL_PAIRS = 400  # up to this many pairs of names are all compared; beyond it, those that begin alike
MAX_SAME_WORDS = 900  # how many names with the very same words are compared
MAX_BLOCK = 30  # a beginning that more names share says too little
FEW = 9
MIN_CUT_LETTERS = 8  # a name that a bank has cut shorter could be anyone's
MIN_INITIALS = 3
MIN_TELLING_LETTERS = 4  # two words that are only alike count as evidence from this length
MIN_TYPO_LETTERS = 7  # shorter words that differ by one letter are often different words


class Name(Struct, frozen=True, cache_hash=True, gc=False):
    """What a line's text says about the other party."""

    words: tuple[str, ...]  # the first phrase that can be a name; empty if there is none
    all_words: tuple[str, ...]  # those and the other words
    purposes: frozenset[str]  # values of `PURPOSES`
    definite: bool  # it is surely a name, as "warehouse rent" is not
    number: str = ""  # what the party goes by, as "sup17"

    def __str__(self) -> str:
        return " ".join(self.words)


def name_in(text: str) -> Name:
    """The name in a text in lower case: "bacs acme tools ltd inv-42" names "acme tools"."""
    numbered = NUMBERED.search(text) if MAY_BE_NUMBERED(text) else None
    if not numbered:
        return _name_in_words(text)
    name = _name_in_words(text.replace(numbered[0], "|"))
    number = numbered[1][:3] + numbered[2]
    return Name(name.words or (number,), name.all_words, name.purposes, definite=True, number=number)


def _name_in_words(text: str) -> Name:
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    # Most texts have only spaces and bars between their words, and need no pattern.
    is_plain = text.replace(" ", "").replace("|", "").isalnum()
    tokens = text.replace("|", " | ").split() if is_plain else _TOKENS.findall(_JOINERS.sub("", text))
    kept = [token if token.isalpha() and token not in PHRASE_ENDS else "|" for token in tokens if token not in NOISE]
    return _name_in_phrases(" ".join(kept).strip("| "))


@lru_cache(maxsize=100_000)
def _name_in_phrases(phrases: str) -> Name:
    """`phrases` has a bar after each phrase but the last."""
    all_words = tuple(phrases.replace("|", "").split())
    phrase = _first_naming_phrase(phrases)
    if PURPOSES.keys().isdisjoint(all_words):
        return Name(tuple(phrase), all_words, _NO_PURPOSES, definite=bool(phrase))
    definite = bool(phrase) and PURPOSES.get(phrase[-1]) not in _COSTS
    purposes = frozenset(filter(None, map(PURPOSES.get, all_words)))
    return Name(tuple(dropwhile(PURPOSES.__contains__, phrase)), all_words, purposes, definite)


def _first_naming_phrase(phrases: str) -> list[str]:
    """The words of the first phrase that has more than initials and words of purpose."""
    for phrase in map(str.split, phrases.split("|")):
        for word in phrase:
            if len(word) > 1 and word not in PURPOSES:
                return phrase
    return []


def agree(one: Name, other: Name) -> bool:
    """Whether two names are one, allowing for how banks cut, squeeze and abbreviate them."""
    if one.number and other.number:
        return one.number == other.number
    if not one.words or not other.words:
        return False
    if one.words == other.words:
        return True
    if one.words[0][0] == other.words[0][0] and _is_squeezed(one.words, other.words):
        return True
    return _has_each_word(other, one.words) or _has_each_word(one, other.words)


def _is_squeezed(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether one name is the other without its spaces, as COASTALHAUL is Coastal Haulage, or is its initials."""
    short = "".join(one)
    long = "".join(other)
    long_words = other
    if len(short) > len(long):
        short, long = long, short
        long_words = one
    if len(short) >= MIN_CUT_LETTERS:
        return long.startswith(short)
    return len(short) == len(long_words) >= MIN_INITIALS and short == "".join(word[0] for word in long_words)


def _has_each_word(name: Name, words: tuple[str, ...]) -> bool:
    """Whether each word has its own counterpart in the name's text, and at least one is more than an initial."""
    initial = words[-1][0]
    for other in name.all_words:  # this rules out most other names, and is quicker than `any`
        if other[0] == initial:
            break
    else:
        return False
    unused = list(name.all_words)
    if len(words) == 1 and len(name.words) > 1:  # ASHTONFREIGHT is not Ashton Textiles
        unused = [other for other in unused if len(other) >= len(words[0])]
    is_telling = False
    for word in words:
        other = word if word in unused else _first_alike(word, unused)
        if not other:
            return False
        unused.remove(other)
        if word == other:
            is_telling |= len(word) > 1
        else:
            is_telling |= min(len(word), len(other)) >= MIN_TELLING_LETTERS
    return is_telling


def _first_alike(word: str, others: list[str]) -> str:
    for other in others:
        if word[0] == other[0] and _are_alike(word, other):
            return other
    return ""


@lru_cache(maxsize=50_000)
def _are_alike(one: str, other: str) -> bool:
    """Whether one word is the other cut short (FREI), without its vowels (FRGHT), or with one slip (FREIHGT)."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if long.startswith(short) or (len(short) > 2 and _without_vowels(long).startswith(short)):
        return True
    return len(short) >= MIN_TYPO_LETTERS and OSA.distance(short, long) == 1


@lru_cache(maxsize=50_000)
def _without_vowels(word: str) -> str:
    """The first letter stays, whatever it is."""
    return word[0] + word[1:].translate(_NO_VOWELS)


def name_search(names: list[Name], searches: int) -> Callable[[Name], list[Name]]:
    """A function that gives those of `names` that are worth comparing with a name. It is used `searches` times."""
    if len(names) * searches <= ALL_PAIRS:
        return lambda _: names
    blocks: defaultdict[object, list[Name]] = defaultdict(list)
    for name in names:
        for key in _blocking_keys(name.words, name.number):
            blocks[key].append(name)

    def similar_to(name: Name) -> list[Name]:
        same, *alike = (blocks.get(key, []) for key in _blocking_keys(name.words, name.number))
        found = dict.fromkeys(same[:MAX_SAME_WORDS])
        for n, block in enumerate(alike):
            # The narrowest block always counts, and a wider one only while there is little else.
            if len(block) <= MAX_BLOCK and (n == 0 or len(found) + len(block) <= FEW or not found):
                found.update(dict.fromkeys(block))
        return list(found)

    return similar_to


@lru_cache(maxsize=50_000)
def _blocking_keys(words: tuple[str, ...], number: str) -> tuple[object, ...]:
    """Keys that names which agree are likely to share, from the narrowest to the widest."""
    if number:
        return (number,) if words == (number,) else (number, *_blocking_keys(words, "")[1:])
    whole = _without_vowels("".join(words) or " ")
    starts = frozenset(_without_vowels(word)[:4] for word in words[:2])
    return words, (whole[:8],), starts, whole[:4]
