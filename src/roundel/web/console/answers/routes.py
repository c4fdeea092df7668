"""Checked answers: their verdicts, and the pages behind them."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from roundel.base.errors import RoundelError
from roundel.web.apis.sessions import Short
from roundel.web.console.sources import Cited, checks_in, sources_in
from roundel.web.console.visibility import granted
from roundel.web.http.access import Refused
from roundel.web.http.routes import Route, Visit

DRAW_SECONDS = 30
Label = Annotated[str, Meta(max_length=2000)]
_drawing = threading.Semaphore(2)


class Picture(Struct):
    """A PNG. Each box is its left, top, width and height, as shares of the page."""

    png: bytes
    boxes: list[list[float]]


def read_checks(visit: Visit, session: str) -> dict[int, dict[str, Any]]:
    """The verdict on each checked answer, by the `record` of its message."""
    granted(visit, session)
    return checks_in(visit.gateway.store.read(session))


def read_source(visit: Visit, session: str, stamp: Short) -> Cited:
    """What a stamp such as S1 stands for, as the model read it."""
    granted(visit, session)
    if cited := sources_in(visit.gateway.store.read(session)).get(stamp):
        return cited
    raise Refused(404, f"No tool issued {stamp} in this session.")


def draw_source(
    visit: Visit, session: str, stamp: Short, found: Label = "", row: Label = "", column: Label = ""
) -> Picture | None:
    """A cited page of a PDF, and where a figure is on it. Null if it is no PDF, or the file has been removed."""
    source = read_source(visit, session, stamp).source
    if not source.get("file", "").lower().endswith(".pdf") or not (copy := _copy(visit, source.get("version", ""))):
        return None
    # In a process of its own: PDFium is not thread-safe, and a bad page must not hang or crash the gateway.
    command = [sys.executable, "-P", "-m", "roundel.web.console.answers.drawing"]
    order = msgspec.msgpack.encode([str(copy), source["page"], found, row, column])
    try:
        with _drawing:
            done = subprocess.run(command, input=order, capture_output=True, timeout=DRAW_SECONDS, check=True)
    except subprocess.SubprocessError:
        raise RoundelError("The page could not be drawn.") from None
    return msgspec.msgpack.decode(done.stdout, type=Picture)


def _copy(visit: Visit, version: str) -> Path | None:
    """A source names its file's version, and not its collection."""
    for name in filter(visit.person.may_read, visit.gateway.collections.names()):
        index = visit.gateway.collections.get(name).index
        if any(file.version == version for file in index.files(retired=True)):
            return index.copy_of(version)
    return None


ROUTES = [
    Route("GET", "/api/sessions/{session:path}/checks", read_checks, role="member"),
    Route("GET", "/api/sessions/{session:path}/source", read_source, role="member"),
    Route("GET", "/api/sessions/{session:path}/picture", draw_source, role="member"),
]
