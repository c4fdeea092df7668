"""What a sentence says about each of its figures: which words and which period go with it."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from roundel.grammar.months import MONTH_IN_PROSE
from roundel.grammar.periods import Mark, read_marks
from roundel.grammar.prose import Number
from roundel.grammar.units import Unit
from roundel.grounded.figures.periods import Period, period_of

REACH = 400  # characters either side of a figure that can bear on it
MAX_FIGURES = 24  # a longer sentence is read in parts
_END = re.compile(
    r"(?<!\bvs)(?<!\bInc)(?<!\bNo)(?<!\bapprox)(?<!\bp)(?<!\bRs)(?<![ .][A-Za-z]\.[A-Za-z])(?<!\bLtd)(?<!\bCorp)"
    r"[.!?][\"')*]*(?: *\[S\d[^\]\n]{0,80}\])*\s+(?=[^a-z\d]|\d{4}\b|\d[\d,.]*%)(?<!(?:Jan|Feb|Aug|Sep|Oct|Nov|Dec)\. )"
)
_COMPARED = r"compared (?:with|to)|versus|vs\.?|against|than|(?:up|down) (?:from|on)|relative to|unlike"
_BREAK = re.compile(
    rf"[,;\u2014]|(?<![Ll]ess)(?<![Aa]dd):"
    rf"| [\u2013-] |\b(?:{_COMPARED}|while|whereas|but|which|with|of which|including|despite|(?:al)?though"
    r"|because|due to|driven by|reflecting|offset)\b"
)
_WEAK_BREAK = re.compile(r"\b(?:and|to|from|or|before|after)\b|/")
_DATE_COMMA = re.compile(rf"({MONTH_IN_PROSE}\.? \d\d?),", re.IGNORECASE)
_COMPARISON = re.compile(
    rf"\b(?:(?:{_COMPARED})(?: [\w$]+){{0,3}}|from(?: (?:an? \w+ of|about|around|approximately|just|only|the))?)\W*\Z",
    re.IGNORECASE,
)
_OTHER_PERIOD = re.compile(
    rf"\b(?:{_COMPARED}|from|over|under|above|below|ahead of|behind|since|after|beat\w*|exceed\w*|miss\w*|short of)"
    rf"(?: (?:the|in|a|fiscal|year|its|that|for|{MONTH_IN_PROSE}|\d\d?,?))* \Z",
    re.IGNORECASE,
)
_NO_COMPARISON = re.compile(r"(?i)\A[ *-]*(?:over|under) |\b(?:data|figures?|results?|value|accounts|report) from ")
_YEAR_BEFORE = re.compile(r"\b(?:(?:prior|previous|preceding|last)[ -](?:fiscal )?year|year (?:earlier|before|ago))\b")
_ANOTHER_YEAR = re.compile(
    r"\b(?:prior|previous|preceding|following|next) year\b|\byear (?:before|after|later|earlier)"
)
_RELATIVE = re.compile(r"\b(?:prior|previous|preceding|following|next|later|earlier|before|ago|last)\b")
_OPENING = re.compile(r"(?i)[ *-]*(?:(?:coming in |standing )?at|totall?ing|reaching) (?:about |just )?\**")
_LISTED = re.compile(r"(?: ?\[S[^\]]*\])*(?:,| and|, and| &) ")


class Claim(Struct):
    number: Number
    head: str  # the figure's own clause, before it
    tail: str  # and after it
    scopes: list[str]  # where to look for what it is a figure of, nearest first
    sentence: str
    period: Period = {}
    unit: Unit = Unit()  # from a heading in the answer
    place: tuple[int, int] | None = None  # in "A and B were 1 and 2": which figure of how many
    alone: bool = False  # in a cell of its own


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for match in _END.finditer(text, start, end):
        yield start, match.end()
        start = match.end()
    if start < end:
        yield start, end


def within(numbers: list[Number], start: int, end: int) -> list[Number]:
    low, high = (bisect_left(numbers, at, key=lambda number: number.start) for at in (start, end))
    return numbers[low:high]


def read_sentence(text: str, start: int, end: int, numbers: list[Number]) -> list[Claim]:
    claims = []
    for at in range(0, len(numbers), MAX_FIGURES):
        part, rest = numbers[at : at + MAX_FIGURES], numbers[at + MAX_FIGURES : at + MAX_FIGURES + 1]
        stop = min(rest[0].start if rest else end, part[-1].end + REACH)
        claims += _read_part(text, max(start, part[0].start - REACH), stop, part)
        start = part[-1].end
    return claims


def _read_part(text: str, start: int, end: int, numbers: list[Number]) -> list[Claim]:
    sentence = _DATE_COMMA.sub(r"\1 ", text[start:end])
    spans = [(number.start - start, number.end - start) for number in numbers]
    for low, high in spans:
        sentence = sentence[:low] + "\0" * (high - low) + sentence[high:]
    if _OPENING.fullmatch(sentence, 0, spans[0][0]) and sentence.startswith(",", spans[0][1]):
        sentence = sentence.replace("\0,", "\0 ", 1)  # in "At 5, revenue was flat", the subject follows the comma
    gaps = zip(spans, [*(low for low, _ in spans[1:]), len(sentence)], strict=True)
    cuts = [
        0,
        *(
            high + _cut(sentence[high:stop], stop == len(sentence), text[start + stop : start + stop + 1] == "(")
            for (_, high), stop in gaps
        ),
    ]
    claims: list[Claim] = []
    for number, (low, high), left, right in zip(numbers, spans, cuts, cuts[1:], strict=False):
        head, tail = sentence[left:low], sentence[high:right]
        # "40% of revenue" is not a figure of revenue.
        own = head if number.percent and re.match(r" of\b", tail) and head.strip() else f"{head} {tail}"
        earlier = [claim.scopes[0] for claim in reversed(claims)]
        claims.append(Claim(number, head, tail, [own, *earlier, sentence[cuts[-1] :]], sentence))
    marks = read_marks(sentence)
    runs = _runs(sentence, spans)
    for kind in sorted({mark.kind for mark in marks}):
        _attach([mark for mark in marks if mark.kind == kind], claims, spans, cuts, runs)
    for run in runs:
        periods = [claims[at].period for at in run]
        for place, at in enumerate(run):
            claims[at].scopes.insert(0, f"{claims[run[0]].head} {claims[run[-1]].tail}")
            if all(period == periods[0] for period in periods):
                claims[at].place = place, len(run)
    return claims


def _cut(gap: str, last: bool, aside: bool) -> int:
    """Where the words after one figure stop being about it."""
    opened = gap.rfind("(")
    if opened > gap.rfind(")") and not last:
        gap = gap[:opened]
        last = True
    found = _BREAK.search(gap)
    if not found and not last:
        found = re.search(r"\b(?:and|to|from)\W*\Z", gap) or _WEAK_BREAK.search(gap)
    return found.start() if found else 0 if aside and not last else len(gap)


def _runs(sentence: str, spans: list[tuple[int, int]]) -> list[list[int]]:
    """Figures that are listed with nothing between them: "1, 2 and 3"."""
    runs = [[0]]
    for at in range(1, len(spans)):
        if _LISTED.fullmatch(sentence, spans[at - 1][1], spans[at][0]):
            runs[-1].append(at)
        else:
            runs.append([at])
    return [run for run in runs if len(run) > 1]


def _attach(
    marks: list[Mark], claims: list[Claim], spans: list[tuple[int, int]], cuts: list[int], runs: list[list[int]]
) -> None:
    """Gives each figure the marks of one kind that are about it. Where that is unclear, it gets several or none."""
    kind, sentence = marks[0].kind, claims[0].sentence
    main = [mark for mark in marks if not _is_compared_with(sentence, mark)]
    carried: list[Mark] = []
    for at, (claim, (low, high)) in enumerate(zip(claims, spans, strict=True)):
        after = [mark for mark in main if high <= mark.start < cuts[at + 1]]
        # In "against a budget of 5", what is compared with is this very figure.
        before = [mark for mark in (marks if at else main) if cuts[at] <= mark.start < low]
        before = [mark for mark in before if kind != "year" or not _ANOTHER_YEAR.search(sentence, mark.end, low)]
        own, clause = after + before, f"{claim.head} {claim.tail}"
        compared = bool(_COMPARISON.search(claim.head))
        if after and (compared or kind != "year"):
            own = after
        elif compared and not at:  # "in 2019 it rose from 5"
            own = []
        elif not own and not compared and not _RELATIVE.search(clause):
            own = carried or [mark for mark in main if mark.start >= cuts[-1] and len(claims) == 1]
        if _YEAR_BEFORE.search(clause) and kind == "year" and not after and (at or not compared):
            latest = claims[at - 1].period.get(kind, frozenset()) if at and not before else frozenset()
            if len(latest) == 1 and _YEAR_BEFORE.search(claim.tail) and compared:
                claim.period[kind] = frozenset({str(int(min(latest)) - 1)})
            if not before:
                continue
        claim.period.update(period_of(own))
        carried = before if before and not (at and compared) and "(" not in claim.head[-12:] else carried
        possessive = any(sentence[mark.end : mark.end + 1] in ("'", "\u2019") for mark in carried)
        carried = [] if after or possessive else carried
    for run in [*runs, *_from_to(claims)]:
        _in_order(marks, [claims[at] for at in run], spans[run[0]][0], spans[run[-1]][1], run in runs, main)


def _is_compared_with(sentence: str, mark: Mark) -> bool:
    found = _OTHER_PERIOD.search(sentence, max(0, mark.start - 50), mark.start)
    return bool(found and not _NO_COMPARISON.search(sentence, max(0, found.start() - 12), found.end()))


def _from_to(claims: list[Claim]) -> list[list[int]]:
    """In "between 2018 and 2019 it rose from 1 to 2", the figures follow the order of the periods."""
    return [
        [at - 1, at]
        for at in range(1, len(claims))
        if claims[at - 1].head.endswith("from ") and claims[at].head == "to " and not claims[at - 1].tail.strip()
    ]


def _in_order(marks: list[Mark], run: list[Claim], start: int, end: int, listed: bool, main: list[Mark]) -> None:
    kind, sentence = marks[0].kind, run[0].sentence
    stop = sentence.find("\0", end) % (len(sentence) + 1)
    after = [mark for mark in marks if end <= mark.start < stop]
    before = [mark for mark in marks if mark.start < start]
    for group in (after, before[-len(run) :]):
        values = [mark.value for mark in group]
        if kind == "year" and len(values) == 2 and int(values[1]) - int(values[0]) == len(run) - 1:
            values = [str(int(values[0]) + n) for n in range(len(run))]  # from 2017 to 2019
        if len(set(values)) == len(values) == len(run):
            for claim, value in zip(run, sorted(values) if kind == "year" and not listed else values, strict=True):
                claim.period[kind] = frozenset({value})
            return
    if listed and any(mark in main for mark in after + before):
        for claim in run:
            claim.period.update(period_of(after + before))
