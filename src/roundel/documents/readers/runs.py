"""Runs of formatted text as plain text, in which no two numbers that the format kept apart become one."""

from collections.abc import Iterable
from enum import Enum
from itertools import groupby
from typing import NamedTuple


class Style(Enum):
    """What sets a run apart from its neighbours. Each value is how such a run is written."""

    PLAIN = "{}"
    RAISED = " ({})"  # or lowered: a raised 1 after 2,340 must not make 2,3401
    STRUCK = "~~{}~~"
    HIDDEN = "[hidden: {}]"


class TextRun(NamedTuple):
    text: str
    style: Style = Style.PLAIN


def text_of(runs: Iterable[TextRun]) -> str:
    """Neighbours in one style are one run, since editors split text anywhere."""
    parts: list[str] = []
    follows_mark = False
    for style, group in groupby((run for run in runs if run.text), key=lambda run: run.style):
        text = "".join(run.text for run in group)
        if follows_mark and text[0].isdigit():
            parts.append(" ")
        words = text.strip()
        # The letters of 1st and of a note (a) join no number.
        follows_mark = bool(words) and (words[0].isdigit() if style is Style.RAISED else style is not Style.PLAIN)
        parts.append(text.replace(words, style.value.format(words), 1) if follows_mark else text)
    return "".join(parts)
