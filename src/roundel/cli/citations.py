"""A checked answer's sources and verdict, for the terminal and as JSON."""

import shlex
from typing import Any

from msgspec import structs

from roundel.cli.output import one_line, warn
from roundel.grounded import Figure, verdict_of
from roundel.result import Result


def citations(result: Result) -> dict[str, Any]:
    verdict = verdict_of(result)
    if verdict is None:
        return {"sources": [], "check": None}
    check = {key: value for key, value in structs.asdict(verdict.check).items() if key != "text"}
    return {"sources": verdict.sources, "check": check}


def show_citations(result: Result, collection: str) -> None:
    """Each figure with its check, and then each source, on standard error."""
    verdict = verdict_of(result)
    if verdict is None:
        return
    for figure in verdict.check.figures:
        if figure.ok:
            warn(f"  checked {figure.text}: {_evidence(figure)}", fg="green")
        else:
            warn(f"  FAILED  {figure.text}: {figure.reason}", fg="red")
    for source in verdict.sources:
        warn(f"  [{source.stamp}] {one_line(source.text if source.kind == 'calculation' else source.place, 400)}")
        if source.kind == "page":
            words = ["roundel", "docs", "open", source.file, str(source.page), "--version", source.version[:8]]
            if collection != "default":
                words += ["-C", collection]
            warn("       " + shlex.join(words), dim=True)


def _evidence(figure: Figure) -> str:
    """Where a figure that passed was found, and what that proves."""
    if not figure.stamp:
        return "repeated from your question, and not proved"
    where = ", ".join(filter(None, [figure.found, figure.row, figure.column, figure.cell and f"cell {figure.cell}"]))
    unproved = f"; not proved: {', '.join(figure.unproved)}" if figure.unproved else ""
    return f"[{figure.stamp}] {where}; proved: {', '.join(figure.proved)}{unproved}"
