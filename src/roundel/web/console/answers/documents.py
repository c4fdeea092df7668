"""Collections of documents: listing, adding and removing files."""

import asyncio
import functools
import os
import threading
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct
from starlette.responses import Response

from roundel.base.errors import UsageError
from roundel.base.home import home
from roundel.base.text import to_json
from roundel.base.threads import call_on, in_thread, off_loop
from roundel.documents.readers import SUFFIXES
from roundel.documents.readers.limits import MAX_BYTES
from roundel.web.apis.sessions import Count
from roundel.web.console.files import safe_name, store
from roundel.web.http.access import Refused
from roundel.web.http.posting import QUIET_SECONDS
from roundel.web.http.routes import Route, Visit, as_events, failure

if TYPE_CHECKING:
    from roundel.documents import Collection

FileName = Annotated[str, Meta(min_length=1, max_length=1000)]
_changing = threading.Lock()  # a collection refuses a second writer, where a person would rather wait


class Document(Struct):
    name: str
    pages: int
    added: float
    warnings: list[str]


def list_documents(visit: Visit, name: str) -> list[Document]:
    """The files of a collection that you may read, the newest first."""
    files = reversed(_existing(visit, name).files())
    return [Document(file.name, file.pages, file.added, file.warnings) for file in files]


async def add_document(visit: Visit, name: str, file: FileName, body: bytes) -> Response:
    """Add a file, in the place of any of its name, and make the collection if need be.

    The reply is server-sent events: `{"stage", "done", "total"}` as it goes, then `{"added"}` or `{"error"}`.
    """
    if os.path.splitext(safe_name(file))[1].lower() not in SUFFIXES:
        raise UsageError(f"This kind of file is not read. These are: {' '.join(sorted(SUFFIXES))}")
    collection = await off_loop(lambda: visit.gateway.collections.get(name))
    loop, news = asyncio.get_running_loop(), asyncio.Queue[str | None]()
    in_thread(functools.partial(_add, collection, file, body, lambda event: call_on(loop, news.put_nowait, event)))
    return as_events(_until_done(news))


def remove_document(visit: Visit, name: str, file: FileName) -> Count:
    """Erase a file, with its earlier versions."""
    collection = _existing(visit, name)
    with _changing:
        if not any(each.name == file for each in collection.files()):  # `remove` would take it for a pattern
            raise Refused(404, f"There is no file {file!r} in {name}.")
        return Count(len(collection.remove(file)))


def _existing(visit: Visit, name: str) -> "Collection":
    if not visit.person.may_read(name) or name.lower() not in visit.gateway.collections.names():
        raise Refused(404, f"There is no collection {name!r}.")
    return visit.gateway.collections.get(name)


def _add(collection: "Collection", name: str, data: bytes, tell: Callable[[str | None], None]) -> None:
    def progress(stage: str, done: int, total: int) -> None:
        tell(to_json({"stage": stage, "done": done, "total": total}))

    try:
        with _changing:
            # Always at one path, so that it is the next version of the last file of this name.
            path = store(home() / "uploads" / collection.name.lower(), name, data)
            try:
                added = collection.add(path, progress=progress)
            finally:
                path.unlink()  # the collection keeps a copy
        tell(msgspec.json.encode({"added": added}).decode())
    except Exception as error:
        tell(bytes(failure(error).body).decode())
    finally:
        tell(None)


async def _until_done(news: "asyncio.Queue[str | None]") -> AsyncIterator[str]:
    event: str | None = ""
    while event is not None:
        yield event
        try:
            event = await asyncio.wait_for(news.get(), QUIET_SECONDS)
        except TimeoutError:
            event = ""


ROUTES = [
    Route("GET", "/api/collections/{name}", list_documents, role="member"),
    Route("POST", "/api/collections/{name}/files", add_document, role="reviewer", limit=MAX_BYTES),
    Route("DELETE", "/api/collections/{name}/files", remove_document, role="reviewer"),
]
