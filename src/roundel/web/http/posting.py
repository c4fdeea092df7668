"""What every API that takes a message shares: whose session it is, and following the message to its outcome."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from typing import Any

import msgspec

from roundel.base.errors import UsageError
from roundel.base.messages import Reply, ToolResult, User
from roundel.base.text import digest
from roundel.gateway.channel import Address, Inbound
from roundel.gateway.gateway import Gateway
from roundel.gateway.lanes.signals import STOPPED, live_topic
from roundel.gateway.message import HTTP, NOTICES, SESSION_PREFIX, Message, Outcome, Sent
from roundel.gateway.routing import session_id
from roundel.gateway.state.inbox import API_SOURCE_PREFIX, TurnedAway
from roundel.gateway.state.people import OWNER, NotAllowed, Person
from roundel.gateway.status import State
from roundel.gateway.turns.uploads import MAX_FILES, file_limit
from roundel.journal.store import check_session_id
from roundel.web.http.access import Refused
from roundel.web.http.routes import Visit

QUIET_SECONDS = 15
BACKLOG = 10_000  # events for a reader that has stalled; the outcome still has the whole reply
Event = dict[str, Any]


def readable(visit: Visit, session: str) -> str:
    """The session, if this person may see it. Someone else's looks like one that does not exist."""
    gateway, person = visit.gateway, visit.person
    chat = gateway.chats.get(check_session_id(session))
    if chat and chat.person == person.name:
        return session
    if person.role == "admin" and (chat or gateway.store.has(session)):
        return session
    if person == OWNER and session == NOTICES:
        return session
    raise Refused(404, f"There is no session {session!r}.")


def may_use(gateway: Gateway, person: Person, agent: str) -> bool:
    return gateway.catalog.may_use(person, agent)


def own_session(visit: Visit, api: str, thread: str = "") -> str:
    """For an API whose callers make up ids with no thought for each other's."""
    return session_id("api", api, visit.person.name, thread or os.urandom(8).hex())


def message_for(
    visit: Visit,
    session: str,
    text: str,
    *,
    agent: str = "",
    collection: str = "",
    files: Sequence[Sent] = (),
    history: Sequence[User | Reply | ToolResult] = (),
    live: bool = False,
) -> Message:
    """A session is its first writer's, and keeps its agent and its collection."""
    gateway, person, address = visit.gateway, visit.person, Address(HTTP, check_session_id(session))
    chat = gateway.chats.get(session)
    # Not even an admin writes in another's session: the reply would draw on the admin's memories.
    if chat.person != person.name if chat else _is_the_owners(visit, session):
        raise NotAllowed("That session is someone else's. Choose another id.")
    if chat and (agent not in ("", chat.agent) or collection.lower() not in ("", chat.collection)):
        raise Refused(409, f"This session is with the agent {chat.agent}, and keeps its collection. Begin another.")
    agent, collection = (chat.agent, chat.collection) if chat else (agent, collection.lower())
    agent *= not chat or agent in gateway.catalog.entries  # the session outlasts an agent that is renamed
    agent = agent or gateway.router.route(Inbound("", person.name, "", address)).agent
    if agent not in gateway.catalog.entries:
        raise Refused(404, f"There is no agent {agent!r}. There are: {', '.join(gateway.catalog.entries)}.")
    if not may_use(gateway, person, agent) or (collection and not person.may_read(collection)):
        raise NotAllowed("You have not been granted that agent, or a collection that it needs. Ask the owner.")
    if collection and not chat and collection not in gateway.collections.names():
        raise Refused(404, f"There is no collection {collection!r}.")
    if not (text.strip() or files):
        raise UsageError("The message is empty. Give it a text or a file.")
    room = file_limit(gateway.config.limits, person.name)
    if len(files) > MAX_FILES or sum(len(file.data) for file in files) > room:
        raise TurnedAway(f"A message takes {MAX_FILES} files, of {room // 10**6} MB in all.", later=False)
    rest: dict[str, Any] = {"collection": collection, "files": tuple(files), "history": tuple(history), "live": live}
    return Message(session, agent, person.name, address, text, memory=person.name, **rest)


def _is_the_owners(visit: Visit, session: str) -> bool:
    """A session that the command line or a program began."""
    return visit.person != OWNER and visit.gateway.store.has(session)


def check_own_id(session: str) -> None:
    if session.startswith((SESSION_PREFIX, "roundel:")) or "~" in session:
        raise UsageError(
            f"Ids that begin with {SESSION_PREFIX} or roundel:, or have a ~, are the gateway's own. Choose another."
        )


async def submit(visit: Visit, key: str, message: Message, *, commands: bool = False) -> int:
    source = API_SOURCE_PREFIX + digest(f"{visit.person.name}:{message.session}", 32)
    key = key or os.urandom(8).hex()
    return await visit.gateway.intake.submit(source, key, message, visit.person, commands=commands)


class Following:
    """A session's live events, from the moment that it is made until `close`."""

    def __init__(self, gateway: Gateway, session: str) -> None:
        self._gateway, self._session, self._queue = gateway, session, asyncio.Queue[str | None]()
        self._stack = contextlib.ExitStack()
        self._stack.enter_context(gateway.signals.listening(live_topic(session), self._hear))
        self._stack.enter_context(gateway.signals.listening(STOPPED, lambda _: self._queue.put_nowait(None)))
        self.close = self._stack.close

    def _hear(self, data: str) -> None:
        if self._queue.qsize() < BACKLOG:
            self._queue.put_nowait(data)

    async def events(self) -> AsyncIterator[str]:
        """Empty now and then, while nothing happens."""
        with self._stack:
            yield ""
            while self._gateway.state is not State.stopped:
                try:
                    async with asyncio.timeout(QUIET_SECONDS):
                        data = await self._queue.get()
                except TimeoutError:
                    data = ""
                if data is None:
                    return
                yield data

    async def until_answered(self, key: int) -> AsyncIterator[Event | Outcome]:
        """One message's events, and last its outcome."""
        waiting = asyncio.create_task(self._gateway.intake.wait(key))
        waiting.add_done_callback(lambda _: self._queue.put_nowait(None))
        try:
            async for data in self.events():
                event = msgspec.json.decode(data or "{}")
                if event.get("message", key) == key:
                    yield event
            yield await waiting
        except TurnedAway as error:
            yield Outcome(str(error), "error")
        finally:
            waiting.cancel()
            self.close()


async def follow(visit: Visit, key: str, message: Message) -> AsyncIterator[Event | Outcome]:
    """Stores the message before it returns, so that a refusal is still a status code."""
    following = Following(visit.gateway, message.session)
    try:
        return following.until_answered(await submit(visit, key, message))
    except BaseException:
        following.close()
        raise


class Shown:
    """A reply's text, for a stream that cannot take anything back."""

    def __init__(self) -> None:
        self._round, self._gap = "", ""

    def more(self, event: Event | Outcome) -> str:
        if isinstance(event, Outcome):
            if event.text.startswith(self._round):
                return self._add(event.text.removeprefix(self._round))
            return "" if event.text.strip() == self._round.strip() else f"\n\n{event.text}"
        if event.get("type") in ("Round", "Restart") and self._round:
            self._round, self._gap = "", "\n\n"
        return self._add(event["text"]) if event.get("type") == "Text" else ""

    def _add(self, text: str) -> str:
        if not text:
            return ""
        gap, self._gap, self._round = self._gap, "", self._round + text
        return gap + text
