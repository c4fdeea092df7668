"""Checked answers: their verdicts, and the pages behind them."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from roundel import RoundelError
from roundel.web.console.shared.sources import Cited, checks_in, sources_in
from roundel.web.console.shared.visibility import require_journal_access
from roundel.web.http.errors import Refused
from roundel.web.http.routes import RequestContext, Route
from roundel.web.http.schemas import Short

DRAW_SECONDS = 30
Label = Annotated[str, Meta(max_length=2000)]
_drawing = threading.Semaphore(2)  # at most so many pages are drawn at once


class Picture(Struct):
    """A PNG. Each box is its left, top, width and height, as shares of the page."""

    png: bytes
    boxes: list[list[float]]


def read_checks(context: RequestContext, session: str) -> dict[int, dict[str, Any]]:
    """The verdict on each checked answer, by the `record` of its message."""
    require_journal_access(context, session)
    return checks_in(context.gateway.store.read(session))


def read_source(context: RequestContext, session: str, stamp: Short) -> Cited:
    """What a stamp such as S1 stands for, as the model read it."""
    require_journal_access(context, session)
    cited = sources_in(context.gateway.store.read(session)).get(stamp)
    if cited is None:
        raise Refused(404, f"No tool issued {stamp} in this session.")
    return cited


def draw_source(
    context: RequestContext, session: str, stamp: Short, found: Label = "", row: Label = "", column: Label = ""
) -> Picture | None:
    """A cited page of a PDF, and where a figure is on it. Null if it is no PDF, or the file has been removed."""
    source = read_source(context, session, stamp).source
    if not source.get("file", "").lower().endswith(".pdf"):
        return None
    pdf = _stored_copy(context, source.get("version", ""))
    if pdf is None:
        return None
    return _draw(pdf, source["page"], found, row, column)


def _draw(pdf: Path, page: int, found: str, row: str, column: str) -> Picture:
    """Run `drawing` in a process of its own: PDFium is not thread-safe, and a bad page must not hang the gateway."""
    command = [sys.executable, "-P", "-m", "roundel.web.console.answers.drawing"]
    arguments = msgspec.msgpack.encode([str(pdf), page, found, row, column])
    try:
        with _drawing:
            done = subprocess.run(command, input=arguments, capture_output=True, timeout=DRAW_SECONDS, check=True)
    except subprocess.SubprocessError:
        raise RoundelError("The page could not be drawn.") from None
    return msgspec.msgpack.decode(done.stdout, type=Picture)


def _stored_copy(context: RequestContext, version: str) -> Path | None:
    """This version of a file, from any collection that the caller may read. A source does not name its collection."""
    gateway = context.gateway
    readable = [name for name in gateway.collections.names() if gateway.policy.may_read(context.person, name)]
    for name in readable:
        index = gateway.collections.get(name).index
        if any(file.version == version for file in index.files(retired=True)):
            return index.copy_of(version)
    return None


ROUTES = [
    Route("GET", "/api/sessions/{session:path}/checks", read_checks, role="member"),
    Route("GET", "/api/sessions/{session:path}/source", read_source, role="member"),
    Route("GET", "/api/sessions/{session:path}/picture", draw_source, role="member"),
]
