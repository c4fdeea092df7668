"""Beginning a chat, and finding a recent one."""

import os

from msgspec import Struct

from roundel.gateway.channel import Address
from roundel.gateway.message import HTTP, Message
from roundel.web.apis.sessions import Short
from roundel.web.http.posting import may_use, message_for
from roundel.web.http.routes import Route, Visit


class Choices(Struct):
    """The default agent is first."""

    agents: list[str]
    collections: list[str]


class NewChat(Struct):
    agent: Short = ""
    collection: Short = ""


class Recent(Struct):
    id: str
    title: str


class Made(Struct):
    session: str


def read_choices(visit: Visit) -> Choices:
    """The agents and the collections that you may chat with."""
    gateway, person = visit.gateway, visit.person
    agents = sorted(gateway.catalog.entries, key=lambda name: name != gateway.catalog.default)
    return Choices(
        [name for name in agents if may_use(gateway, person, name)],
        list(filter(person.may_read, gateway.collections.names())),
    )


def list_recent(visit: Visit) -> list[Recent]:
    """Your latest chats, without those of channels, schedules and the other APIs."""
    return [Recent(each.id, each.title) for each in visit.gateway.chats.recent(visit.person.name)]


def begin_session(visit: Visit, body: NewChat) -> Made:
    """An empty session, so that its events can be watched from before its first message."""
    session = f"chat-{os.urandom(6).hex()}"
    first = message_for(visit, session, "(to come)", agent=body.agent, collection=body.collection)
    add_chat(visit, session, first.agent, first.collection)
    return Made(session)


def add_chat(visit: Visit, session: str, agent: str, collection: str) -> None:
    """Make a session this person's before it has a message. It counts as one against their rate."""
    message = Message(session, agent, visit.person.name, Address(HTTP, session), collection=collection)
    visit.gateway.inbox.open_empty_chat(message)


ROUTES = [
    Route("GET", "/api/choices", read_choices, role="member"),
    Route("GET", "/api/recent", list_recent, role="member"),
    Route("POST", "/api/sessions", begin_session, role="member", status=201),
]
