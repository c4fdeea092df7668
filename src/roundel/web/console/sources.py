"""What checked answers left in a journal. It is read as plain data, so that no part of the checker need load."""

import re
from typing import Any

from msgspec import Struct

from roundel.base.messages import User
from roundel.journal.entries import Ended, Noted, Record

CHECK, SOURCE = "check", "source"
_INPUT = re.compile(r'- (\S+) is (.+?) in (S\d+|the question)(?:, row "(.*?)")?(?:, column "(.*?)")?')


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
    checks, last = {}, None
    for record in (record for record in records if not record.branch):
        entry = record.entry
        if isinstance(entry, User) and not entry.note:
            last = None
        elif isinstance(entry, Noted) and entry.kind == CHECK:
            last = entry.value
        elif isinstance(entry, Ended) and last:
            checks[record.n] = last
    return checks


def sources_in(records: list[Record]) -> dict[str, Cited]:
    notes = (record.entry for record in records if isinstance(record.entry, Noted))
    return {note.value["stamp"]: _cited(note.value) for note in notes if note.kind == SOURCE}


def _cited(source: dict[str, Any]) -> Cited:
    if source["kind"] != "calculation":
        return Cited(source)
    working, _, inputs = source["text"].partition("\nInputs:")
    lines = filter(None, map(_INPUT.fullmatch, inputs.splitlines()))
    origins = [
        Origin(typed, found, stamp.removeprefix("the question"), row, column)
        for typed, found, stamp, row, column in (line.groups("") for line in lines)
    ]
    return Cited(source, Calculation(working.splitlines()[1:], origins))
