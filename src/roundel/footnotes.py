"""The notes under a checked answer, for a reader who has only text: no colour, and no source to open."""

import re

from msgspec.structs import replace

from roundel.levels import CitedSource, GradedFigure, Grading, Level, evidence, opinion_of, sentence, tally

# In characters. With the headings they come to about 2,000, which is the shortest channel's message.
NOTES_ROOM = 1200
REST_ROOM = 150
SOURCES_ROOM = 350
LONGEST_NOTE = 650
LONGEST_LABEL = 220
LONGEST_SENTENCE = 200
LONGEST_NAME = 80
HEADING = "A found figure may stand for something else in its source, so compare:"
# What Markdown could take for markup in the middle of a line.
_MARKUP = re.compile(r"[\\`*\[\]~|]|<(?=[^\s\d])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def with_footnotes(text: str, grading: Grading | None) -> str:
    notes = footnotes(grading)
    return f"{text}\n\n{notes}" if notes else text


def footnotes(grading: Grading | None) -> str:
    """In Markdown: how many figures are at each level, what the source calls each found one, and what the stamps are.

    A failed figure is only counted, because the answer itself says why it was taken out.
    """
    if grading is None:
        return ""
    parts = []
    if grading.figures:
        parts.append(f"Figures: {tally(grading.figures)}.")
    if found := [figure for figure in grading.figures if figure.level is Level.found]:
        parts[0] += f" {HEADING}"
        parts += _on_found(found, grading.opinion_by)
    if grading.sources:
        in_order = sorted(grading.sources, key=lambda source: (len(source.stamp), source.stamp))
        parts.append(f"Sources: {_listed([_place(source) for source in in_order], SOURCES_ROOM)}.")
    return "\n\n".join(parts)


def _on_found(figures: list[GradedFigure], opinion_by: str) -> list[str]:
    """As many notes as there is room for, with any that a model contests first, and then the other figures' names."""
    figures = sorted(figures, key=lambda figure: figure.opinion != "contested")
    by_note = {_note(figure, opinion_by): figure for figure in figures}  # a figure that is repeated has one note
    notes = list(by_note)
    shown = max(_how_many_fit(notes, NOTES_ROOM), 1)
    parts = ["\n".join(notes[:shown])]
    if rest := [_as_text(by_note[note].text, LONGEST_NAME) for note in notes[shown:]]:
        parts.append(f"Also only found, with no room here for the source's words: {_listed(rest, REST_ROOM)}.")
    return parts


def _note(figure: GradedFigure, opinion_by: str) -> str:
    source_says = evidence(replace(figure, label=_shortened(figure.label, LONGEST_LABEL)))
    if source_says and figure.stamp:
        source_says = f"{figure.stamp} has {source_says}"
    sentences = [
        source_says and sentence(source_says),
        _shortened(figure.doubt, LONGEST_SENTENCE),
        opinion_of(figure, _shortened(opinion_by, LONGEST_NAME)),
    ]
    return f"- **{_as_text(figure.text, LONGEST_NAME)}**: {_as_text(' '.join(sentences), LONGEST_NOTE)}"


def _place(source: CitedSource) -> str:
    if source.kind == "page":
        facts = [_as_text(source.file, LONGEST_NAME), _as_text(source.label, LONGEST_NAME) or f"page {source.page}"]
    else:
        facts = [f"{source.kind}: {_as_text(source.detail, LONGEST_NAME)}"]
    if source.hidden:
        facts.append("hidden in the file")
    if source.scanned:
        facts.append("a scan")
    if source.outdated:
        facts.append("out of date")
    return f"[{source.stamp}] {', '.join(facts)}"


def _listed(items: list[str], room: int) -> str:
    """As many as fit, and a count of the others."""
    shown = max(_how_many_fit(items, room), 1)
    others = [f"and {len(items) - shown} more"] if shown < len(items) else []
    return "; ".join(items[:shown] + others)


def _how_many_fit(items: list[str], room: int) -> int:
    for count, item in enumerate(items):
        room -= len(item) + 2
        if room < 0:
            return count
    return len(items)


def _shortened(text: str, longest: int) -> str:
    line = " ".join(_UNSEEN.sub(" ", text).split())
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _as_text(text: str, longest: int) -> str:
    """A document's words on one line, where they cannot become a link or any other markup."""
    return _MARKUP.sub(r"\\\g<0>", _shortened(text, longest))
