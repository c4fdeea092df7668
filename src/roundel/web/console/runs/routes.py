"""A run, round by round: reading it, forking it and taking it away."""

import os
import time
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import Response

from roundel.agent.agent import Agent
from roundel.base.messages import ToolResult
from roundel.gateway.gateway import Gateway
from roundel.gateway.state.chats import Chat
from roundel.web.console.chats import Made, add_chat
from roundel.web.console.files import download
from roundel.web.console.runs.requests import SentRequest, request_for
from roundel.web.console.runs.timeline import Story, Windows, story_of
from roundel.web.console.visibility import workings
from roundel.web.http.access import Refused
from roundel.web.http.routes import Route, Visit

LONGEST_RESULT = 2000
Place = Annotated[int, Meta(ge=0, le=2**31)]


class Fork(Struct):
    """`rounds` is how many of the session's replies to keep, with their results. By default, all."""

    rounds: Place | None = None


class Whole(Struct):
    text: str


def read_run(visit: Visit, session: str) -> Story:
    """Every turn, round and call, with long results cut short."""
    # The inbox first: a turn that ends between the two reads then shows as running once more, and is not missed.
    is_running = visit.gateway.inbox.waiting(session, 1)
    story = story_of(session, workings(visit, session), _windows(visit.gateway), LONGEST_RESULT)
    story.status = "running" if is_running else story.status
    return story


def read_request(visit: Visit, session: str, record: Place) -> SentRequest:
    """What the model was sent for the reply in this record. Only an admin is shown the system prompt."""
    records = workings(visit, session)[: record + 1]
    if request := request_for(record, records, story_of(session, records, _windows(visit.gateway), 0).turns):
        return request
    raise Refused(404, f"Record {record} is not a reply.")


def read_result(visit: Visit, session: str, record: Place) -> Whole:
    """The whole of a tool's result."""
    for each in workings(visit, session)[record : record + 1]:
        if isinstance(each.entry, ToolResult):
            return Whole(each.entry.text)
    raise Refused(404, f"Record {record} is not a result.")


def fork_session(visit: Visit, session: str, body: Fork) -> Made:
    """Copy a session of your own or, as an admin, anyone's. The copy is yours."""
    gateway, copy = visit.gateway, f"fork-{os.urandom(6).hex()}"
    workings(visit, session)
    chat = gateway.chats.get(session) or Chat("", "", "")
    agent = chat.agent if chat.agent in gateway.catalog.entries else gateway.catalog.default
    add_chat(visit, copy, agent, chat.collection)
    try:
        gateway.sessions.fork(session, copy, rounds=body.rounds)
    except BaseException:
        gateway.chats.remove(copy)
        raise
    # With the times of the original, it would be listed far down, and might age out at once.
    gateway.store.touch(copy, time.time())
    return Made(copy)


def download_page(visit: Visit, session: str) -> Response:
    """The run as one HTML file."""
    from roundel.web.console.runs.export import page_of

    return download(f"{session}.html", page_of(session, workings(visit, session), _windows(visit.gateway)))


def download_test(visit: Visit, session: str) -> Response:
    """A zip of a pytest test and the recording that it replays. The recording has the system prompt."""
    from roundel.web.console.runs.replays import zipped_test

    records = workings(visit, session)
    return download(*zipped_test(visit.gateway, session, records, visit.gateway.chats.get(session)))


def _windows(gateway: Gateway) -> Windows:
    return dict(pair for name in gateway.catalog.entries for pair in _models(gateway.catalog.agent(name)))


def _models(agent: Agent) -> Iterator[tuple[str, int]]:
    for model in (agent.model, *agent.model.models):
        yield model.name, model.context_window or 0
    for tool in agent.tools.values():
        yield from _models(tool.agent) if tool.agent else ()


ROUTES = [
    Route("GET", "/api/sessions/{session:path}/run", read_run, role="member"),
    Route("GET", "/api/sessions/{session:path}/request", read_request, role="member"),
    Route("GET", "/api/sessions/{session:path}/result", read_result, role="member"),
    Route("POST", "/api/sessions/{session:path}/fork", fork_session, role="member", status=201),
    Route("GET", "/api/sessions/{session:path}/page", download_page, role="member"),
    Route("GET", "/api/sessions/{session:path}/test", download_test, role="admin"),
]
