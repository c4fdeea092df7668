"""The front end's own files. They hold no data, so they need no token."""

import functools
import zlib
from pathlib import Path

from starlette.responses import Response

from roundel.web.http.errors import Refused
from roundel.web.http.routes import RequestContext, Route

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


async def open_console(context: RequestContext) -> Response:
    """The console."""
    return await read_static(context, "index.html")


async def read_static(context: RequestContext, file: str) -> Response:
    """One of the console's scripts, styles or licences."""
    path = _files().get(file)
    if path is None:
        raise Refused(404, "The console has no such file.")
    data, etag = _content(path)
    headers = {"etag": etag, "cache-control": "no-cache"}
    if context.request.headers.get("if-none-match") == etag:
        return Response(None, 304, headers)
    return Response(data, 200, headers, MEDIA_TYPES.get(path.suffix, "text/plain"))


@functools.cache
def _files() -> dict[str, Path]:
    """Each file by its name. A name from a request is only ever looked up here, and never joined to a path."""
    return {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.is_file()}


@functools.cache
def _content(path: Path) -> tuple[bytes, str]:
    """A file's bytes and its ETag. Files are small and a page asks for dozens, so they are kept in memory."""
    data = path.read_bytes()
    return data, f'"{len(data):x}-{zlib.crc32(data):x}"'


ROUTES = [
    Route("GET", "/", open_console, role=None),
    Route("GET", "/static/{file:path}", read_static, role=None),
]
