"""The stamps in an answer, and which figure cites which."""

import re
from bisect import bisect_left
from collections.abc import Container
from typing import NamedTuple

from roundel.grounded.figures.text.mentions import Mention

_CITATION = re.compile(r"( ?)\[ ?(S\d+(?:[ ,;:!][^\[\]\n]{0,200})?)\]")
# Not a bullet, nor the star of "2 * 3" or "2*3".
_EMPHASIS = re.compile(r"\*\*|(?<=\S)\*(?![\d(])|(?<![\d)])\*(?=\S)|`|(?<!\w)_|_(?!\w)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|n)")  # in an answer that is JSON
_LISTING = re.compile(r"(?m)^\s*(?:[-*+\u2022|]|\d+[.)]\s)")
_SOURCE_LINE = re.compile(r"[\W_]*(?:S\d|(?i:sources?|from|all figures)\b)")


class Citation(NamedTuple):
    start: int
    stamp: str
    pointer: str  # a cell's address or a row's label, as in [S1:B7]


def split(inside: str) -> list[tuple[str, str]]:
    """The stamps between a pair of brackets, each with its pointer."""
    parts = (re.match(r"(S\d+)[ ,;:!]*(.*)", part) for part in re.split(r"(?: ?[,;] ?| and | )(?=S\d+\b)", inside))
    return [(part[1], part[2].strip(" \"'")) for part in parts if part]


def _unescaped(escape: re.Match[str]) -> str:
    return (chr(int(escape[1], 16)) if escape[1] else "").rjust(len(escape[0]))


class Answer:
    """An answer's text as it is shown: without stamps that no tool issued, and without pointers."""

    def __init__(self, text: str, issued: Container[str]) -> None:
        self.stripped: list[str] = []
        self.citations: list[Citation] = []
        self._issued = issued
        # Taking one out can join the text around it into another.
        for _ in range(3):
            text = _CITATION.sub(lambda match: match[0] if self._kept(match) else "", text)
        self._shortened = 0
        self.text = _CITATION.sub(self._shown, text)
        blank = _CITATION.sub(lambda match: " " * len(match[0]), self.text)
        # The same length, so that places hold.
        self.plain = _ESCAPE.sub(_unescaped, _EMPHASIS.sub(lambda mark: " " * len(mark[0]), blank))
        self._breaks = [0, *(match.end() for match in re.finditer(r"\n\s*\n", self.text)), len(self.text)]

    def _kept(self, match: re.Match[str]) -> list[tuple[str, str]]:
        parts = split(match[2])
        self.stripped += [stamp for stamp, _ in parts if stamp not in self._issued and stamp not in self.stripped]
        return [part for part in parts if part[0] in self._issued]

    def _shown(self, match: re.Match[str]) -> str:
        kept = self._kept(match)
        self.citations += [Citation(match.start() - self._shortened, *part) for part in kept]
        shown = f"{match[1]}[{', '.join(dict.fromkeys(stamp for stamp, _ in kept))}]" if kept else " ?"
        self._shortened += len(match[0]) - len(shown)
        return shown

    def _between(self, start: int, end: int) -> list[Citation]:
        low, high = (bisect_left(self.citations, at, key=lambda citation: citation.start) for at in (start, end))
        return self.citations[low:high]

    def has_own_stamp(self, claim: Mention) -> bool:
        return any(not self.text[claim.end : one.start].strip("* ") for one in self._between(claim.end, claim.end + 8))

    def cited_by(self, claim: Mention, next_figure: int) -> dict[str, str]:
        """Stamps with their pointers: those before the next figure, or else its sentence's, or its paragraph's."""
        start = claim.offset
        end = claim.offset + len(claim.sentence)
        if not claim.sentence or "|" in self.text[max(0, start - 3) : start]:
            start = self.text.rfind("\n", 0, claim.start) + 1
            end = self.text.find("\n", claim.end) % (len(self.text) + 1)
        if own := self._between(claim.end, min(next_figure, end + 1)):
            return {citation.stamp: citation.pointer for citation in own}
        around = self._between(start, end) or self._in_paragraph(claim.start)
        nearest = sorted(around, key=lambda citation: abs(citation.start - claim.end))
        return {citation.stamp: "" for citation in nearest[:20]}

    def _in_paragraph(self, at: int) -> list[Citation]:
        """A list or a table may also be cited just before or after it, and a paragraph in a line such as "Source:"."""
        n = bisect_left(self._breaks, at + 1)
        edges = [self._breaks[min(max(n + step, 0), len(self._breaks) - 1)] for step in (-2, -1, 0, 1)]
        if _LISTING.search(self.text, edges[1], edges[2]):
            return self._between(edges[0], edges[3])
        return self._between(edges[1], edges[3 if _SOURCE_LINE.match(self.text, edges[2]) else 2])
