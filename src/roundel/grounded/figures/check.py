"""Traces every figure in an answer to the source that it cites."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

from roundel.grammar.prose import find_numbers
from roundel.grammar.scales import scale_name
from roundel.grounded.figures import amounts, budgets, labels, mislabels, unclaimed_numbers
from roundel.grounded.figures.amounts import Outcome
from roundel.grounded.figures.answers import read_answer, strip_unissued
from roundel.grounded.figures.claims import REACH, Claim, read_sentence, sentences, within
from roundel.grounded.figures.facts import Fact, place
from roundel.grounded.figures.findings import Check, Figure, Sources
from roundel.grounded.figures.sources import Source, read_source

ASPECTS = ("value", "sign", "scale", "currency", "row", "period")
MAX_CANDIDATES = 40  # of one figure in one source, likeliest first
_SUPPOSED = re.compile(r"\b(?:if|assum\w+|suppos\w+|would|you|your)\b", re.IGNORECASE)


class _Trace(Struct):
    """One place that a figure may have come from."""

    stamp: str
    fact: Fact
    exact: bool
    outcomes: dict[str, Outcome]
    instead: dict[str, str] = {}  # the row or period that the sentence names

    def faults(self) -> list[str]:
        return [aspect for aspect in ASPECTS if self.outcomes.get(aspect) is False]

    def rank(self) -> tuple[bool, bool, int, int, bool]:
        faults = self.faults()
        proved = sum(outcome is True for outcome in self.outcomes.values())
        return not faults, bool(faults) and self.exact, -len(faults), proved, self.exact


class _Sources:
    """Reads only the sources that are cited, and each of them once."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._read: dict[str, Source] = {}

    def cited(self, stamps: list[str]) -> Iterator[tuple[str, Source]]:
        """These sources, and then those that their calculations drew on."""
        queue, seen = list(stamps), set(stamps)
        for stamp in queue:
            if stamp in self._texts:
                source = self._read[stamp] = self._read.get(stamp) or read_source(self._texts[stamp])
                yield stamp, source
                queue += [one for one in source.inputs if one not in seen]
                seen.update(source.inputs)


def check_figures(answer: str, sources: Sources, question: str = "", *, assume: Sequence[str] = ()) -> Check:
    """Check each figure in `answer` against the source that it cites, as `[S1]`, or else against those in `assume`."""
    text, stripped = strip_unissued(answer, sources)
    read = _Sources({stamp: one if isinstance(one, str) else one.text for stamp, one in sources.items()})
    claims = [(claim, stamps) for claim, stamps in read_answer(text) if not unclaimed_numbers.counts_the_search(claim)]
    figures = [_check(claim, stamps or list(assume), read, text) for claim, stamps in claims]
    traced = {claim.sentence for (claim, _), figure in zip(claims, figures, strict=True) if figure.ok}
    asked = find_numbers(question) if not all(figure.ok for figure in figures) else []
    for n, ((claim, _), figure) in enumerate(zip(claims, figures, strict=True)):
        if not figure.ok and unclaimed_numbers.repeats(claim, asked, claim.sentence in traced):
            figures[n] = Figure(figure.text, figure.start, figure.end, True, unproved=list(ASPECTS))
    figures = [_with_level(figure, sources) for figure in figures]
    return Check(all(figure.ok for figure in figures), figures, text, stripped)


def _with_level(figure: Figure, sources: Sources) -> Figure:
    figure = structs.replace(figure, label=", ".join(filter(None, [figure.row, figure.column])))
    if not figure.ok:
        return figure
    source = sources.get(figure.stamp or "", "")
    if not isinstance(source, str) and source.outdated:
        return structs.replace(figure, doubt=f"{source.outdated}.")
    if {"value", "row"} <= set(figure.proved):
        return structs.replace(figure, level="matched")
    return structs.replace(figure, doubt="The source does not say that it is this.")


def _check(claim: Claim, stamps: list[str], sources: _Sources, text: str) -> Figure:
    start, end = claim.number.start, claim.number.end
    written = text[start:end]
    best: _Trace | None = None
    for stamp, source in sources.cited(stamps):
        for trace in _traces(claim, stamp, source):
            best = trace if best is None or trace.rank() > best.rank() else best
        if best and not best.faults() and (best.outcomes.get("row") or best.fact.calculated):
            break
    if best is None:
        reason = (
            f"{written} is not in {' or '.join(stamps)}. Copy the figure from its source and cite that, "
            "work it out with the calculator and cite the result, or leave it out."
            if stamps
            else f"{written} cites no source. Put the stamp of the source that states it after it, or leave it out."
        )
        return Figure(written, start, end, False, next(iter(stamps), None), unproved=list(ASPECTS), reason=reason)
    fact, faults = best.fact, best.faults()
    row, column = fact.row, fact.column
    if row and best.outcomes.get("row") and not labels.is_named_in_full(claim, row):
        best.outcomes["row"] = None
    return Figure(
        *(written, start, end, not faults, best.stamp, fact.number.text),
        row=row.label if row else "",
        column=column.label if column else "",
        cell=column.address + row.address if row and column and row.address and column.address else "",
        proved=[aspect for aspect in ASPECTS if best.outcomes.get(aspect)],
        unproved=[aspect for aspect in ASPECTS if not best.outcomes.get(aspect)],
        reason=" ".join(_reason(fault, written, best) for fault in faults),
    )


def _traces(claim: Claim, stamp: str, source: Source) -> list[_Trace]:
    found = amounts.candidates(claim, source)
    if len(found) > MAX_CANDIDATES:
        found.sort(key=lambda one: (one[1] is False, -labels.likeness(claim, one[0])))
    in_table = any(fact.table and scale is not False for fact, scale, _ in found)
    traces = []
    for fact, scale, exact in found[:MAX_CANDIDATES]:
        trace = _Trace(stamp, fact, exact, {"value": None if fact.assumed else True, "scale": scale})
        outcomes, instead = trace.outcomes, trace.instead
        outcomes["currency"] = amounts.currency(claim, fact)
        described = ""
        if fact.row:
            described = fact.row.label if len(fact.row.label) > 12 else f"{fact.row.section} {fact.row.label}"
            outcomes["row"], instead["row"] = labels.row(claim, fact, source)
            outcomes["period"], instead["period"] = labels.period(claim, fact, source)
            if mislabels.is_level_as_change(claim, fact, source.text):
                outcomes["row"], instead["row"] = False, f"a change in {fact.row.label}"
        elif _is_quoted(claim, fact):
            outcomes["period"] = None
        elif said := _said(fact):
            described = f"{said.head[-80:]} {said.tail[:30]}"
            outcomes["period"], instead["period"] = labels.in_prose(claim, said)
            # Prose that happens to have the same number must not excuse a figure from the wrong row.
            if (in_table or not exact) and (other := labels.unsaid_row(claim, fact, said, source)):
                outcomes["row"], instead["row"] = False, other
        outcomes["sign"] = amounts.sign(claim, fact, described)
        if "budget" in claim.sentence or "plan" in claim.sentence:
            _hold_to_budget(claim, trace, source)
        traces.append(trace)
    # Nor does prose that gives no period excuse a figure that the named row has under another.
    if any(one.outcomes.get("row") and one.faults() == ["period"] and one.exact for one in traces):
        traces = [one for one in traces if one.outcomes.get("row") or one.outcomes["period"] is not None]
    if _SUPPOSED.search(claim.sentence):  # "if prices rose 7%" repeats the question, and proves nothing
        same = (fact for fact in source.given if fact.number.value == claim.number.value)
        traces += [_Trace(stamp, fact, True, {}) for fact in same if fact.number.scale == claim.number.scale]
    return traces


def _is_quoted(claim: Claim, fact: Fact) -> bool:
    """A plain number with the same words after it as in the source, such as the 30 of "30 days past due"."""
    number = claim.number
    if not fact.passage or number.currency or number.scale is not None or number.text != fact.number.text:
        return False
    after = fact.passage[0][fact.number.end : fact.number.end + 12].lower()
    ranged = re.match(r" ?(?:[\u2013-]|to) ?\d", after) and re.match(r" ?(?:[\u2013-]|to|$)", claim.tail)
    timed = re.match(r" (?:day|month|year)", after)
    return bool(ranged or (timed and claim.tail.lower().startswith(timed[0])))


def _hold_to_budget(claim: Claim, trace: _Trace, source: Source) -> None:
    if said := budgets.said(claim):
        way = budgets.of_variance(trace.fact, source.facts) if trace.fact.row else trace.fact.trend
        if way.endswith("budget"):
            trace.outcomes["sign"], trace.instead["sign"] = way == said, way


def _said(fact: Fact) -> Claim | None:
    """What the source's own sentence says of a number in prose."""
    if fact.said or not fact.passage:
        return fact.said
    text, numbers = fact.passage
    at = fact.number.start
    low, high = max(0, at - REACH), min(len(text), fact.number.end + REACH)
    low, high = max(low, text.rfind("\n\n", low, at)), min(high, text.find("\n\n", at, high) % (len(text) + 1))
    start, end = next(span for span in sentences(text, low, high) if span[1] > at)
    claims = read_sentence(text, start, end, [one for one in within(numbers, start, end) if one.end <= end])
    fact.said = next((claim for claim in claims if claim.number is fact.number), None)
    return fact.said


def _reason(fault: str, written: str, trace: _Trace) -> str:
    fact = trace.fact
    has = f"{trace.stamp} has {fact.number.text}{place(fact)}"
    match fault:
        case "sign":
            way = "negative: say that it is a loss or a fall, or keep its sign" if fact.negative else "not negative"
            way = way if fact.negative or not fact.passage else "not negative, and its direction is as the source says"
            way = fact.trend if fact.trend and not written.startswith("-") else way
            return f"{written} has the wrong sign or direction. {has}, which is {trace.instead.get('sign', way)}."
        case "scale":
            unit = "a percentage" if fact.unit.percent else "a ratio" if fact.ratio else scale_name(fact.unit.scale)
            return f"{written} has the wrong scale or unit. {has}, which is {unit}. State it that way."
        case "currency":
            return f"{written} has the wrong currency. {has}, which is in {fact.unit.currency or 'no currency'}."
        case "row":
            return f'{written} is not the figure for "{trace.instead["row"]}". {has}. Correct the figure or its name.'
    fix = "Correct the figure, or name its period as the source does."
    return f"{written} is not the figure for {trace.instead['period']}. {has}. {fix}"
