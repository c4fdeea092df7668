"""Whose a session is: who may read it, who may write in it, and which ids a caller may choose."""

import os

from roundel import UsageError
from roundel.gateway.message import NOTICES, SESSION_PREFIX
from roundel.gateway.routing import session_id
from roundel.gateway.state.chats import Chat
from roundel.gateway.state.people import OWNER, NotAllowed
from roundel.journal.store import check_session_id
from roundel.web.http.errors import Refused
from roundel.web.http.routes import RequestContext


def require_readable(context: RequestContext, session: str) -> Chat | None:
    """Refuse a session that the caller may not read, as if it did not exist. Gives its chat, if it has one."""
    person = context.person
    chat = context.gateway.chats.get(check_session_id(session))
    if chat and chat.person == person.name:
        return chat
    if person.role == "admin" and (chat or context.gateway.store.has(session)):
        return chat
    if person == OWNER and session == NOTICES:
        return chat
    raise Refused(404, f"There is no session {session!r}.")


def require_writable(context: RequestContext, session: str) -> Chat | None:
    """Refuse a session that someone else began. Gives its chat, if it has one.

    Not even an admin writes in another's session: the reply would draw on the admin's memories.
    """
    chat = context.gateway.chats.get(check_session_id(session))
    if chat:
        is_anothers = chat.person != context.person.name
    else:  # if it exists all the same, the command line or a program began it, which makes it the owner's
        is_anothers = context.person != OWNER and context.gateway.store.has(session)
    if is_anothers:
        raise NotAllowed("That session is someone else's. Choose another id.")
    return chat


def refuse_reserved_id(session: str) -> None:
    """A caller may not choose an id of a form that the gateway makes for itself."""
    if session.startswith((SESSION_PREFIX, "roundel:")) or "~" in session:
        raise UsageError(
            f"Ids that begin with {SESSION_PREFIX} or roundel:, or have a ~, are the gateway's own. Choose another."
        )


def session_for_thread(context: RequestContext, api: str, thread: str) -> str:
    """The caller's session for a thread that they named in another tool's API. With no name, a new session.

    Two callers who choose the same name get different sessions.
    """
    return session_id("api", api, context.person.name, thread or os.urandom(8).hex())
