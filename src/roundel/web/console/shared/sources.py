"""What checked answers left in a journal. It is read as plain data, so that no part of the checker need load."""

import re
from typing import Any

from msgspec import Struct

from roundel import Record, User
from roundel.extend import entries
from roundel.levels import CHECK_NOTE, grading_in

SOURCE_NOTE = "source"  # the kind of note in which `Grounded` keeps one
# A line such as: - 21063 is 21,063 in S1, row "Total revenue", column "May 2026"
_INPUT_LINE = re.compile(r'- (\S+) is (.+?) in (S\d+|the question)(?:, row "(.*?)")?(?:, column "(.*?)")?')


class Origin(Struct):
    """Where one of a calculation's numbers came from. With no stamp, that is the question."""

    typed: str
    found: str
    stamp: str
    row: str
    column: str


class Calculation(Struct):
    results: list[str]
    inputs: list[Origin]


class Cited(Struct):
    """`source` has the fields of `roundel.grounded.Source`."""

    source: dict[str, Any]
    calculation: Calculation | None = None


def checks_in(records: list[Record]) -> dict[int, dict[str, Any]]:
    """Each answer's last verdict, by the record that ended its turn."""
    checks = {}
    verdict = None
    for record in records:
        if record.branch:
            continue
        entry = record.entry
        if isinstance(entry, User) and not entry.note:
            verdict = None
        elif isinstance(entry, entries.Noted) and entry.kind == CHECK_NOTE and grading_in(entry.value):
            verdict = entry.value
        elif isinstance(entry, entries.Ended) and verdict:
            checks[record.n] = verdict
    return checks


def sources_in(records: list[Record]) -> dict[str, Cited]:
    """Every source that a tool issued, by its stamp."""
    notes = (record.entry for record in records if isinstance(record.entry, entries.Noted))
    return {note.value["stamp"]: _cited(note.value) for note in notes if note.kind == SOURCE_NOTE}


def _cited(source: dict[str, Any]) -> Cited:
    if source["kind"] != "calculation":
        return Cited(source)
    return Cited(source, _calculation_in(source["text"]))


def _calculation_in(text: str) -> Calculation:
    """The text is a heading, a line for each result, "Inputs:", and a line for each input."""
    head, _, inputs = text.partition("\nInputs:")
    origins = []
    for line in inputs.splitlines():
        if match := _INPUT_LINE.fullmatch(line):
            typed, found, place, row, column = match.groups("")
            stamp = "" if place == "the question" else place
            origins.append(Origin(typed, found, stamp, row, column))
    return Calculation(results=head.splitlines()[1:], inputs=origins)
