"""Sending messages to sessions, and reading them."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import Response

from roundel.base.errors import RoundelError
from roundel.base.messages import Reply, User
from roundel.gateway.message import NOTICES, Sent
from roundel.gateway.state.chats import Chat
from roundel.gateway.state.inbox import InboxState
from roundel.gateway.state.people import OWNER
from roundel.journal.entries import Ended, Failed, History, Queued, Record, status_after
from roundel.journal.journal import Journal
from roundel.journal.store import check_session_id
from roundel.result import Pending
from roundel.web.http import access
from roundel.web.http.posting import Following, check_own_id, message_for, readable, submit
from roundel.web.http.routes import MESSAGE_BYTES, Route, Visit, as_events, as_json

Short = Annotated[str, Meta(max_length=200)]


class NewMessage(Struct):
    """A repeated `id` is one message. `agent` and `collection` count on a session's first; `live` asks for events."""

    text: str = ""
    id: Short | int = ""
    agent: Short = ""
    collection: Short = ""
    files: list[Sent] = []
    live: bool = False


class Receipt(Struct, omit_defaults=True):
    """The message's number in the inbox or, after waiting, the reply and why the turn stopped."""

    message: int | None = None
    text: str | None = None
    stop: str | None = None


class Said(Struct, omit_defaults=True):
    """A `notice` is from the gateway: a reminder, or word that a turn failed. `record` is its place in the journal."""

    role: Literal["user", "assistant", "notice"]
    text: str
    at: float
    record: int | None = None
    stop: str = ""
    files: list[str] = []


class Session(Struct):
    id: str
    person: str
    agent: str
    collection: str
    status: str
    messages: list[Said]
    queued: list[str]
    pending: list[Pending]


class Listed(Struct):
    id: str
    title: str
    status: str
    updated: float
    person: str
    agent: str


class Count(Struct):
    count: int


async def send_message(visit: Visit, session: str, body: NewMessage, wait: bool = False) -> Receipt:
    """Store a message: 202 once it is on disk or, with `wait`, 200 and the reply."""
    if not (session == NOTICES and visit.person == OWNER):
        check_own_id(session)
    given = {"agent": body.agent, "collection": body.collection, "files": body.files, "live": body.live}
    message = message_for(visit, session, body.text, **given)  # type: ignore[arg-type]
    key = await submit(visit, str(body.id), message, commands=True)
    return as_json(await visit.gateway.intake.wait(key)) if wait else Receipt(key)  # type: ignore[return-value]


async def watch_session(visit: Visit, session: str) -> Response:
    """Server-sent events of the runs whose messages asked for them. Text comes in pieces; calls are shortened."""
    return as_events(_while_allowed(visit, session, Following(visit.gateway, readable(visit, session))))


async def _while_allowed(visit: Visit, session: str, following: Following) -> AsyncIterator[str]:
    """A token can be revoked, and a deleted session's id taken by someone else, while a stream is open."""
    with contextlib.closing(following), contextlib.suppress(RoundelError):
        async for data in following.events():
            visit.person = access.require(visit.gateway, visit.request, "member")
            readable(visit, session)
            yield data


async def stop_session(visit: Visit, session: str) -> Count:
    """Cancel the running turn, and the messages that wait behind it."""
    return Count(visit.gateway.inbox.stop(readable(visit, session)))


def delete_session(visit: Visit, session: str) -> Count:
    """Stop a session, and erase it."""
    visit.gateway.inbox.stop(readable(visit, session))
    return Count(int(visit.gateway.retention.delete_once_stopped(session)))


def read_session(visit: Visit, session: str) -> Session:
    """What was said in a session, without its calls; what is queued; and what waits for a person."""
    gateway = visit.gateway
    readable(visit, check_session_id(session))
    # The inbox first: a message that begins between the two reads then shows twice, and is not missed.
    waiting = gateway.inbox.waiting(session, gateway.config.limits.queue)
    records = gateway.store.read(session)
    chat = gateway.chats.get(session) or Chat(OWNER.name, "", "")
    messages = list(_said(records, visit.person.role == "admin"))
    if notices := [Said("notice", each.text, each.at) for each in gateway.outbox.notices(session)]:
        messages = sorted(messages + notices, key=lambda each: each.at)
    status = "running" if waiting else status_after(records[-1]) if records else "empty"
    queued = [row.message.text for row in waiting if row.state is InboxState.queued and row.message.kind == "say"]
    pending = Journal(session, records).pending() if status == "approval" else []
    return Session(session, chat.person, chat.agent, chat.collection, status, messages, queued, pending)


def _said(records: list[Record], with_errors: bool) -> Iterator[Said]:
    last, held = "", 0
    own = [record for record in records if not record.branch]
    for record, following in zip(own, [*own[1:], None], strict=False):
        entry = record.entry
        if isinstance(entry, Queued):  # it comes again as a message once the open calls are settled
            held, entry = held + 1, entry.message
        elif isinstance(entry, User) and held and not entry.note:
            held -= 1
            continue
        if isinstance(entry, History):
            told = (m for m in entry.messages if m.role != "tool" and m.text and not getattr(m, "note", ""))
            yield from (Said("user" if isinstance(m, User) else "assistant", m.text, record.at) for m in told)
        elif isinstance(entry, User) and not entry.note:
            yield Said("user", entry.text, record.at, record.n, files=[each.name for each in entry.attachments])
        elif isinstance(entry, Reply):
            last = entry.text
        elif isinstance(entry, Ended) and entry.stop not in ("approval", "cancelled"):
            text = (last if entry.text is None else entry.text) or entry.reason
            yield Said("assistant", text, record.at, record.n, entry.stop.value)
        elif isinstance(entry, Failed) and following is None:
            text = "The turn failed." + f" {entry.error}" * with_errors
            yield Said("notice", text, record.at, record.n, "error")


def list_sessions(
    visit: Visit,
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50,
    before: Annotated[float, Meta(ge=0, le=1e11)] = 1e11,
    before_id: str = "",
    search: Short = "",
    mine: bool = False,
) -> list[Listed]:
    """The most recently used first: your own, or for an admin everyone's.

    For the next page, `before` and `before_id` take the last one's `updated` and `id`.
    """
    person = None if visit.person.role == "admin" and not mine else visit.person.name
    running = visit.gateway.inbox.running_sessions()
    page = visit.gateway.chats.page(person=person, search=search, before=before, before_id=before_id, limit=limit)
    return [
        Listed(
            each.id, each.title, "running" if each.id in running else each.status, each.updated, each.person, each.agent
        )
        for each in page
    ]


ROUTES = [
    Route(
        "POST", "/api/sessions/{session:path}/messages", send_message, role="member", status=202, limit=MESSAGE_BYTES
    ),
    Route("GET", "/api/sessions/{session:path}/events", watch_session, role="member"),
    Route("POST", "/api/sessions/{session:path}/stop", stop_session, role="member"),
    Route("DELETE", "/api/sessions/{session:path}", delete_session, role="member"),
    Route("GET", "/api/sessions/{session:path}", read_session, role="member"),
    Route("GET", "/api/sessions", list_sessions, role="member"),
]
