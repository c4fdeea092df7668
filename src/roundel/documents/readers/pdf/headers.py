"""The headings of a printed table, and which columns each stands over."""

from itertools import pairwise

from msgspec.structs import replace

from roundel.documents.readers.pdf.columns import Column
from roundel.documents.readers.pdf.lines import Box, Chunk, Line, chunk_of
from roundel.documents.readers.pdf.phrases import PERIOD, unit_in
from roundel.documents.tables import is_amount

# In points.
INDENT = 15  # text that starts within this of the table's left edge is in the column of labels
CORNER_REACH = 5  # how far beyond the labels their own heading may start
UNDERLINE_SHORTFALL = 2  # how far a heading may stick out beyond its underline
UNDERLINE_EXCESS = 3  # an underline that is no longer than its words by this much says nothing of columns
FULL_RULE_INDENT = 5  # a rule that starts within this of the table's left edge runs under the whole row

# In heights.
UNDERLINE_ABOVE = 0.3  # how far above the bottom of a line its underline can be
UNDERLINE_BELOW = 0.7  # and how far below
OFF_CENTRE = 1.6  # how far a heading can be from the middle of its columns
HEADINGS_GAP = 0.3  # the narrowest gap between two headings that have others below them

WIDER_SPACE = 1.3  # that gap is also this many times the narrowest space among their words


def header_of(lines: list[Line], columns: list[Column], rules: list[Box]) -> list[str]:
    """A name for each of two or more columns.

    Stacked headings are joined from the top down, and one over several columns goes to each: `May 2026 Actual`.
    """
    header = _Header(columns, rules)
    for line in reversed(lines):
        header.add_above(line)
    return header.names


class _Header:
    """Built from its bottom line up, since the headings below show how far the ones above reach."""

    def __init__(self, columns: list[Column], rules: list[Box]) -> None:
        self.names = [""] * len(columns)
        self._columns = [replace(column) for column in columns]  # copies, which grow to the width of their headings
        self._rules = rules
        self._has_labels = not (columns[0].numeric and is_amount(columns[0].chunks[0].text))
        # The indexes of the columns other than that of the labels.
        self._data = range(1 if self._has_labels else 0, len(columns))

    def add_above(self, line: Line) -> None:
        headings = [heading for chunk in line.chunks for heading in self._taken_apart(chunk)]
        corner = [heading for heading in headings if self._is_over_labels(heading)]
        others = headings[len(corner) :]
        spans = [range(1)] * len(corner) + self._spans(others, line)
        for heading, span in reversed(list(zip(corner + others, spans, strict=True))):
            for at in span:
                self.names[at] = f"{heading.text} {self.names[at]}".rstrip()
            if len(span) == 1 and span[0] in self._data and len(self._touched(heading)) < 2:
                self._columns[span[0]].widen_to(heading)

    def _touched(self, heading: Chunk) -> list[int]:
        """The columns that are right below some part of a heading."""
        return [at for at, column in enumerate(self._columns) if column.overlap(heading) > 0]

    def _is_over_labels(self, heading: Chunk) -> bool:
        """It starts at the table's left edge, or it ends before the figures and is nearer to the labels."""
        if not self._has_labels:
            return False
        labels, figures = self._columns[:2]
        if heading.left < labels.left + INDENT:
            return True
        return heading.right < figures.left and labels.overlap(heading) > max(figures.overlap(heading), -CORNER_REACH)

    def _taken_apart(self, chunk: Chunk) -> list[Chunk]:
        """Headings of tight columns can be a mere space apart. A chunk is cut if it has a space between each pair."""
        if len(chunk.words) < 2:
            return [chunk]
        under = [at for at in self._touched(chunk) if self._columns[at].numeric]
        cuts = [0]
        for left, right in pairwise(under):
            cut = self._cut_between(chunk, left, right, after=cuts[-1])
            if cut is None:
                return [chunk]
            cuts.append(cut)
        if len(cuts) == 1:
            return [chunk]
        return [chunk_of(chunk.words[start:end]) for start, end in pairwise([*cuts, len(chunk.words)])]

    def _cut_between(self, chunk: Chunk, left: int, right: int, after: int) -> int | None:
        """The index of the word that starts the right column's heading: the one after the widest space between them."""
        words = chunk.words
        size = words[0].size
        end = self._columns[left].right
        start = self._columns[right].left
        gap_before = {at: words[at].left - words[at - 1].right for at in range(1, len(words))}
        between = [
            at
            for at in range(after + 1, len(words))
            if words[at].left > end - size / 2 and words[at - 1].right < start + size / 2
        ]
        if not between:
            return None
        # Of spaces that are equal to half a point, the one nearest to the left column's end.
        cut = max(between, key=lambda at: (round(gap_before[at] * 2), -abs(words[at - 1].right - end)))
        is_plain_space = gap_before[cut] < max(WIDER_SPACE * min(gap_before.values()), HEADINGS_GAP * size)
        # Above other headings, words with plain spaces are one heading over several columns.
        return None if is_plain_space and self.names[left] else cut

    def _spans(self, headings: list[Chunk], line: Line) -> list[range]:
        """The columns that each of a line's headings stands over. The first rule that fits decides."""
        nearest = [self._nearest(heading) for heading in headings]
        if self._are_periods_over_pairs(headings, nearest):
            return [range(at, at + 2) for at in self._data[::2]]
        repeats = self._repeating_sets(nearest)
        fences = [self._data.start - 1, *nearest, self._data.stop]
        spans = []
        for n, heading in enumerate(headings):
            if repeats and not self._is_flush(heading, nearest[n], line):
                spans.append(repeats[n])
            elif underlined := self._underlined(heading, line):
                spans.append(underlined)
            else:
                free = range(fences[n] + 1, fences[n + 2])  # as far as the columns of the headings on each side
                spans.append(self._by_position(heading, nearest[n], free))
        return spans

    def _nearest(self, heading: Chunk) -> int:
        return max(self._data, key=lambda at: self._columns[at].overlap(heading))

    def _are_periods_over_pairs(self, headings: list[Chunk], nearest: list[int]) -> bool:
        """`2026` and `2025` over four columns with no other headings: each has an amount and its percentage."""
        return (
            len(headings) > 1
            and len(self._data) == 2 * len(headings)
            and not any(self.names)
            and all(PERIOD.search(heading.text) for heading in headings)
            and all((at - self._data.start) // 2 == n for n, at in enumerate(nearest))
        )

    def _repeating_sets(self, nearest: list[int]) -> list[range]:
        """Two headings over `Actual, Budget, Actual, Budget` take half each, however they are aligned."""
        names = self.names
        repeated = next((names[at] for at in self._data if names[at] and names.count(names[at]) > 1), None)
        if repeated is None or len(nearest) < 2:
            return []
        starts = [at for at in self._data if names[at] == repeated]
        if len(starts) != len(nearest) or starts[1] - starts[0] < 2:
            return []
        last_end = min(starts[-1] + (starts[-1] - starts[-2]), len(names))
        sets = [range(start, end) for start, end in pairwise([*starts, last_end])]
        return sets if all(at in each for at, each in zip(nearest, sets, strict=True)) else []

    def _is_flush(self, heading: Chunk, nearest: int, line: Line) -> bool:
        """Words that end where a column does, and are not a period, are likely the top of its own heading."""
        return abs(heading.right - self._columns[nearest].right) < line.size and not PERIOD.search(heading.text)

    def _underlined(self, heading: Chunk, line: Line) -> range | None:
        """The columns that a ruled line under the heading covers."""
        for rule in self._rules:
            if _underlines(rule, heading, line) and not self._is_under_whole_row(rule, line):
                under = [at for at in self._data if rule.left < self._columns[at].middle < rule.right]
                if under:
                    return _from_first_to_last(under)
        return None

    def _is_under_whole_row(self, rule: Box, line: Line) -> bool:
        if rule.left < self._columns[0].left + FULL_RULE_INDENT:
            return True
        return sum(rule.left < chunk.middle < rule.right for chunk in line.chunks) > 1

    def _by_position(self, heading: Chunk, nearest: int, free: range) -> range:
        """The columns that a heading is centred on, if it can be the heading of a group. Otherwise those below it."""
        alone = range(nearest, nearest + 1)
        touched = [at for at in self._touched(heading) if at in free]
        if not self._can_head_group(heading, nearest, free, touched):
            return _from_first_to_last(touched) if len(touched) > 1 else alone
        if centred := self._centred_run(heading, nearest, free):
            return centred
        # `Year ended` alone on its line goes to every year below, wherever it is printed.
        dated = [at for at in free if PERIOD.search(self.names[at])]
        if nearest in dated and len(free) >= len(self._columns) - 1 and _is_period_or_unit(heading):
            return _from_first_to_last(dated)
        return _from_first_to_last(touched) if touched else alone

    def _can_head_group(self, heading: Chunk, nearest: int, free: range, touched: list[int]) -> bool:
        """A group needs several headings below. `Net` over just the column `sales` is the top of that one's heading."""
        if sum(bool(self.names[at]) for at in free) < 2:
            return False
        if len(touched) > 1:
            return True
        below = self.names[nearest]
        if not below:
            return False
        is_over_period = nearest in free and PERIOD.search(below) is not None
        return not touched or is_over_period or _is_period_or_unit(heading)

    def _centred_run(self, heading: Chunk, nearest: int, free: range) -> range | None:
        """The widest run of two or more columns, around the nearest, whose middle is the heading's."""
        columns = self._columns
        tolerance = OFF_CENTRE * heading.words[0].size
        runs = [
            range(first, last + 1)
            for first in free
            for last in free
            if first <= nearest <= last
            and first < last
            and abs((columns[first].left + columns[last].right) / 2 - heading.middle) < tolerance
        ]
        return max(runs, key=len, default=None)


def _underlines(rule: Box, heading: Chunk, line: Line) -> bool:
    """Whether a rule is just below a heading, and longer than it."""
    return (
        -UNDERLINE_ABOVE * line.size < rule.top - line.bottom < UNDERLINE_BELOW * line.size
        and rule.left - UNDERLINE_SHORTFALL < heading.left
        and heading.right < rule.right + UNDERLINE_SHORTFALL
        and rule.width >= heading.width + UNDERLINE_EXCESS
    )


def _is_period_or_unit(heading: Chunk) -> bool:
    return bool(PERIOD.search(heading.text) or unit_in(heading.text))


def _from_first_to_last(indexes: list[int]) -> range:
    return range(indexes[0], indexes[-1] + 1)
