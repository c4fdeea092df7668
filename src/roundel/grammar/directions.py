"""The words that give a figure its sign, such as "fell" and "loss". `directions.toml` lists them."""

import os
import re
from functools import cache, lru_cache
from typing import Literal

import msgspec
from msgspec import Struct

Kind = Literal["rise", "fall", "profit", "loss", "inflow", "outflow", "charge", "benefit"]

_WORD = re.compile(r"[^\W\d_]+|&")
_JOINS_A_PHRASE = re.compile(r"[\s'\u2019-]*")
_SHORTEST_STEM = 3  # letters before the last part of a compound


class Direction(Struct, frozen=True):
    """A word or a phrase that says which way a figure goes, and its place in the text."""

    kind: Kind
    start: int
    end: int


class _Entry(Struct, frozen=True):
    following: list[str]  # the words after its first
    kind: Kind | None  # None for a phrase such as "income tax"


def read_directions(text: str) -> list[Direction]:
    """Each direction in a text, in order. `The net loss fell` gives a `loss` and a `fall`."""
    words = list(_WORD.finditer(text))
    directions = []
    taken = 0  # where the last phrase ended
    for at, word in enumerate(words):
        for entry in _entries_from(word[0]):
            if word.start() >= taken and _goes_on(words, at, entry.following):
                taken = words[at + len(entry.following)].end()
                if entry.kind:
                    directions.append(Direction(entry.kind, word.start(), taken))
    return directions


def _goes_on(words: list[re.Match[str]], at: int, following: list[str]) -> bool:
    """Whether these words come next, with no number or punctuation among them."""
    after = words[at + 1 : at + 1 + len(following)]
    if [word[0].lower() for word in after] != following:
        return False
    return all(
        _JOINS_A_PHRASE.fullmatch(word.string, words[at + n].end(), word.start()) for n, word in enumerate(after)
    )


@lru_cache(16_384)
def _entries_from(word: str) -> list[_Entry]:
    """The entries that begin with a word, the longest first."""
    word = word.lower()
    entries = _entries()
    if word in entries:
        return entries[word]
    endings = (f"*{word[at:]}" for at in range(_SHORTEST_STEM, min(len(word), 40)))
    return next((entries[ending] for ending in endings if ending in entries), [])


@cache
def _entries() -> dict[str, list[_Entry]]:
    """By their first word. The end of a compound is also there with a * before it."""
    with open(os.path.join(os.path.dirname(__file__), "directions.toml"), "rb") as file:
        kinds = msgspec.toml.decode(file.read())
    entries: dict[str, list[_Entry]] = {}
    for kind, languages in kinds.items():
        for phrase in ",".join(languages.values()).split(","):
            first, *following = _WORD.findall(phrase)
            entry = _Entry(following, None if kind == "neither" else kind)
            entries.setdefault(first, []).append(entry)
            if "*" in phrase:
                entries[f"*{first}"] = [entry]
    return {first: sorted(found, key=lambda entry: -len(entry.following)) for first, found in entries.items()}
