"""Functions as routes. A function's type hints say what it takes and gives, for the server and for OpenAPI alike."""

import functools
import inspect
import logging
import re
from collections.abc import AsyncIterator, Callable
from typing import Any, get_type_hints

import msgspec
from msgspec import Struct
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from roundel.base.errors import RoundelError, SessionBusy, StoreError, UsageError
from roundel.base.text import clean, to_json
from roundel.base.threads import off_loop
from roundel.gateway.gateway import Gateway
from roundel.gateway.state.inbox import TurnedAway
from roundel.gateway.state.people import NotAllowed, Person, Role
from roundel.web.http import access
from roundel.web.http.access import Refused

BODY_BYTES = 1_000_000
MESSAGE_BYTES = 70_000_000  # 50 MB of files, in base64


class Visit(Struct):
    """A request, and who made it. On a route that needs no role, that is nobody."""

    gateway: Gateway
    request: Request
    person: Person


class Detail(Struct):
    message: str
    code: int


class Problem(Struct):
    """In the form that OpenAI's clients read."""

    error: Detail


class Route:
    """A method and a path, with the function that answers them.

    The function takes a `Visit`, then the path's names, `body` (JSON, or `bytes`), and the query's names.
    If it is not async, it runs in a thread. Its name and its docstring are published in /openapi.json, as are those
    of the Structs that it takes and returns.

    Args:
        role: The lowest that may call it. With None, no token is asked for.
        status: That of a success, unless the function returns a `Response` of its own.
        limit: The largest body, in bytes.
    """

    def __init__(
        self,
        method: str,
        path: str,
        function: Callable[..., Any],
        *,
        role: Role | None,
        status: int = 200,
        limit: int = BODY_BYTES,
    ) -> None:
        self.method, self.path, self.function = method, path, function
        self.role, self.status, self.limit = role, status, limit
        self.in_path = re.findall(r"\{(\w+)", path)

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return [each for each in list(inspect.signature(self.function).parameters.values())[1:] if each.name != "body"]

    async def answer(self, gateway: Gateway, request: Request) -> Response:
        try:
            visit = Visit(gateway, request, access.require(gateway, request, self.role))
            work = functools.partial(self.function, visit, **await self._arguments(request))
            value = await (work() if inspect.iscoroutinefunction(self.function) else off_loop(work))
        except Exception as error:
            return failure(error)
        return value if isinstance(value, Response) else as_json(value, self.status)

    async def _arguments(self, request: Request) -> dict[str, Any]:
        arguments, name = {}, "The body"
        try:
            if kind := self.hints.get("body"):
                data = await _body(request, self.limit)
                arguments["body"] = data if kind is bytes else msgspec.json.decode(data, type=kind)
            for each in self.parameters:
                name, given = each.name, request.path_params if each.name in self.in_path else request.query_params
                if name in given:
                    text = given[name].lower() if self.hints[name] is bool else given[name]
                    arguments[name] = msgspec.convert(text, self.hints[name], strict=False)
                elif each.default is each.empty:
                    raise Refused(400, f"The query must have {name}.")
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise Refused(400, f"{name} cannot be read: {error}. See /openapi.json.") from None
        return arguments


async def _body(request: Request, limit: int) -> bytes:
    pieces, size, stated = [], 0, request.headers.get("content-length", "")
    if not stated.isdecimal() or int(stated[:18]) <= limit:
        async for piece in request.stream():
            pieces.append(piece)
            if (size := size + len(piece)) > limit:
                break
        else:
            return b"".join(pieces)
    raise Refused(413, f"The request is over {limit // 10**6} MB. Send less at once.")


def as_json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    try:
        data = msgspec.json.encode(value)
    except (TypeError, UnicodeError):
        data = to_json(value).encode()
    return Response(data, status, headers, "application/json")


def as_events(events: AsyncIterator[str]) -> Response:
    """Server-sent events. An empty one is a comment, which keeps proxies from closing a quiet stream."""
    lines = (f"data: {data}\n\n" if data else ":\n\n" async for data in events)
    return StreamingResponse(lines, headers={"x-accel-buffering": "no"}, media_type="text/event-stream")


def failure(error: Exception) -> Response:
    message, headers = str(error), {}
    match error:
        case Refused():
            status, headers = error.status, {"www-authenticate": "Bearer"} if error.status == 401 else {}
        case TurnedAway():
            status, headers = (429, {"retry-after": "10"}) if error.later else (413, {})
        case NotAllowed():
            status = 403
        case UsageError() | ClientDisconnect():
            status = 400
        case SessionBusy():
            status = 409
        case StoreError():
            logging.getLogger("roundel").error("%s", error)
            status, message, headers = 503, "The store failed; the log says why. Try again.", {"retry-after": "2"}
        case RoundelError():
            status = 422
        case _:
            logging.getLogger("roundel").error("A request failed.", exc_info=error)
            status, message = 500, "Something went wrong. The gateway's log says what."
    return as_json(Problem(Detail(clean(message), status)), status, headers)
