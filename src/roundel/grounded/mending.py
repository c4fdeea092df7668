"""Changes to a checked answer that keep each figure's place right: adding stamps, and taking failed figures out."""

import re
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from roundel.grammar.prose import find_numbers
from roundel.grounded.figures import Check, Figure, SourceText
from roundel.grounded.stamps import Source

RECENT = 20  # sources, in which a figure with no stamp is looked for
Span = tuple[int, int]


def with_missing_stamps(
    check: Check, checker: Callable[..., Check], texts: Mapping[str, SourceText], sources: Mapping[str, Source]
) -> Check:
    """Weak models leave stamps out. One is added where the figure would be matched, or is a calculation's result."""
    uncited = {figure.start for figure in check.figures if not figure.ok and not figure.stamp}
    if not uncited:
        return check
    recent = [stamp for stamp, text in texts.items() if not text.outdated][-RECENT:]
    trial = checker(check.text, assume=recent)
    calculations = {stamp for stamp in recent if sources[stamp].kind == "calculation"}
    is_json = re.match(r"\s*(?:```json|\[?\s*\{)", check.text)  # which has no place for a stamp
    traced = {
        figure.start: figure
        for figure in trial.figures
        if figure.start in uncited
        and (figure.level == "matched" or (figure.ok and (is_json or figure.stamp in calculations)))
    }
    figures = [traced.get(figure.start, figure) for figure in check.figures]
    stamps = {(figure.end, figure.end): f" [{figure.stamp}]" for figure in traced.values() if figure.stamp}
    mended = replace(check, ok=all(figure.ok for figure in figures), figures=figures)
    return mended if is_json else _edited(mended, stamps)


def without_failures(check: Check) -> Check:
    """The answer with a mark in the place of each failed figure, and the reasons below it.

    A failed figure keeps its `text`, and its `start` and `end` are those of its mark.
    """
    figures = _with_repeats_failed(check)
    failed = [figure for figure in figures if not figure.ok]
    faults = {(figure.text, figure.reason): figure for figure in failed}
    numbers = {fault: number for number, fault in enumerate(faults, 1)}
    if len(faults) == 1:
        marks = {_span(figure): "[figure removed]" for figure in failed}
        notes = [f"A figure was removed, because it failed the check. {_reason_without(failed[0], failed)}"]
    else:
        marks = {_span(figure): f"[figure {numbers[figure.text, figure.reason]} removed]" for figure in failed}
        notes = ["These figures were removed, because they failed the check:"]
        notes += [f"- Figure {numbers[fault]}: {_reason_without(figure, failed)}" for fault, figure in faults.items()]
    check = _edited(replace(check, figures=figures), marks)
    return replace(check, text="\n".join([check.text, "", *notes]))


def _with_repeats_failed(check: Check) -> list[Figure]:
    """A failed figure also fails wherever else it is written, unless it is matched there."""
    failed = {}
    for figure in check.figures:
        if not figure.ok:
            failed[_amount(figure.text)] = figure
    figures = []
    for figure in check.figures:
        original = failed.get(_amount(figure.text)) if figure.level == "found" else None
        figures.append(replace(original, start=figure.start, end=figure.end) if original else figure)
    for number in find_numbers(check.text):  # those that the check does not take for figures
        original = failed.get(_amount(number.text))
        if original and not any(figure.start < number.end and number.start < figure.end for figure in figures):
            figures.append(replace(original, start=number.start, end=number.end))
    return sorted(figures, key=_span)


def _amount(text: str) -> object:
    """What is the same for "£2.5m", "2.5 million" and "£2,500k"."""
    numbers = find_numbers(text)
    if len(numbers) != 1:
        return text
    [number] = numbers
    return f"{number.value * 10 ** (number.scale or 0):.12g}", number.percent


def _reason_without(figure: Figure, failed: Iterable[Figure]) -> str:
    """A reason may quote what was removed, which would put it back before the reader."""
    reason = " ".join(figure.reason.split())
    for text in sorted({each.text for each in failed}, key=lambda text: (-len(text), text)):
        words = "it" if text == figure.text else "another removed figure"
        written = rf"[$£€]?(?<![\w.,]){re.escape(text)}(?![.,]?\w)"
        # Every other part is a quotation from the source.
        parts = reason.split('"')
        reason = '"'.join(re.sub(written, "…" if n % 2 else words, part) for n, part in enumerate(parts))
    return re.sub(r"(^|\. )it\b", r"\1It", reason)


def _edited(check: Check, edits: Mapping[Span, str]) -> Check:
    """With each span of its text replaced. An empty span is an insertion, which no figure takes in."""
    text = check.text
    for (start, end), new in sorted(edits.items(), reverse=True):
        text = text[:start] + new + text[end:]

    def moved(figure: Figure) -> Figure:
        growth = sum(len(new) - (end - start) for (start, end), new in edits.items() if end <= figure.start)
        length = len(edits.get(_span(figure), check.text[figure.start : figure.end]))
        return replace(figure, start=figure.start + growth, end=figure.start + growth + length)

    return replace(check, text=text, figures=list(map(moved, check.figures)))


def _span(figure: Figure) -> Span:
    return figure.start, figure.end
