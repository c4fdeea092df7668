"""A checked answer's sources and verdict, for the terminal and as JSON."""

import shlex
from typing import Any

from msgspec import structs

from roundel.cli.output import one_line, warn
from roundel.cli.transcript import figure_lines
from roundel.grounded import verdict_of
from roundel.levels import CHECK_NOTE, WORDS, Level, grading_in
from roundel.result import Result, Stop

COLOURS = {WORDS[Level.matched]: "green", WORDS[Level.found]: "yellow", WORDS[Level.failed]: "red"}


def citations(result: Result) -> dict[str, Any]:
    verdict = verdict_of(result)
    if verdict is None:
        return {"sources": [], "check": None}
    check = {key: value for key, value in structs.asdict(verdict.check).items() if key != "text"}
    return {**structs.asdict(verdict), "check": check}


def show_figures(result: Result, *, quiet: bool) -> None:
    """Each figure with its level, on standard error. `quiet` leaves out only those that matched."""
    note = result.kept.get(CHECK_NOTE)
    grading = grading_in(note)
    if grading is None:
        return
    if grading_in(note, result.text) is None:
        # The verdict is on a draft, so it vouches for nothing that is on the screen.
        if grading.figures and result.stop is Stop.answer:
            warn("  The answer was changed after the check, so its figures have no levels.", fg="yellow")
        grading.figures = [figure for figure in grading.figures if figure.level is Level.failed]
    if quiet:
        grading.figures = [figure for figure in grading.figures if figure.level is not Level.matched]
    for word, text in figure_lines(grading):
        warn(f"  {word.upper() if word == WORDS[Level.failed] else word:7} {text}", fg=COLOURS.get(word))


def show_sources(result: Result, collection: str) -> None:
    """Each source, with the command that opens it, on standard error."""
    verdict = verdict_of(result)
    for source in verdict.sources if verdict else []:
        warn(f"  [{source.stamp}] {one_line(source.text if source.kind == 'calculation' else source.place, 400)}")
        if source.outdated:
            warn(f"       {source.outdated}.", fg="yellow")
        if source.kind == "page":
            words = ["roundel", "docs", "open", source.file, str(source.page), "--version", source.version[:8]]
            if collection != "default":
                words += ["-C", collection]
            warn("       " + shlex.join(words), dim=True)
