"""Beginning a chat, and finding a recent one."""

import os

from msgspec import Struct

from roundel.web.console.shared.new_sessions import Made, claim_session
from roundel.web.http.posting import chat_for
from roundel.web.http.routes import RequestContext, Route
from roundel.web.http.schemas import Short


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


def read_choices(context: RequestContext) -> Choices:
    """The agents and the collections that you may chat with."""
    catalog = context.gateway.catalog
    policy = context.gateway.policy
    default_first = sorted(catalog.entries, key=lambda name: name != catalog.default)
    return Choices(
        agents=[name for name in default_first if policy.may_use(context.person, name)],
        collections=[name for name in context.gateway.collections.names() if policy.may_read(context.person, name)],
    )


def list_recent(context: RequestContext) -> list[Recent]:
    """Your latest chats, without those of channels, schedules and the other APIs."""
    return [Recent(each.id, each.title) for each in context.gateway.chats.recent(context.person.id)]


def begin_session(context: RequestContext, body: NewChat) -> Made:
    """An empty session, so that its events can be watched from before its first message."""
    session = f"chat-{os.urandom(6).hex()}"
    chat = chat_for(context, session, body.agent, body.collection)
    claim_session(context, session, chat.agent, chat.collection)
    return Made(session)


ROUTES = [
    Route("GET", "/api/choices", read_choices, role="member"),
    Route("GET", "/api/recent", list_recent, role="member"),
    Route("POST", "/api/sessions", begin_session, role="member", status=201),
]
