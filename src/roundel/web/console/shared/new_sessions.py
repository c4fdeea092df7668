"""Giving a person a session before it has a message, as a new chat and a fork both do."""

from msgspec import Struct

from roundel.gateway import Address, Message
from roundel.gateway.message import HTTP
from roundel.web.http.routes import RequestContext


class Made(Struct):
    session: str


def claim_session(context: RequestContext, session: str, agent: str, collection: str) -> None:
    """Make a session the caller's. It counts as one message against their rate."""
    message = Message(session, agent, context.person.id, Address(HTTP, session), collection=collection)
    context.gateway.inbox.open_empty_chat(message)
