"""The inbox: a message is stored once, and leaves when its turn has ended."""

import asyncio
import contextlib
from typing import TYPE_CHECKING

from msgspec import Struct

from roundel.base.errors import RoundelError, StoreError
from roundel.base.text import clean, digest
from roundel.base.threads import wake
from roundel.gateway.message import HTTP, Message, Outcome, encode, message_from
from roundel.gateway.state.people import OWNER, NotAllowed
from roundel.journal.journal import Writer

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

OPEN = "session = ? AND state != 'done'"
ADD = """
INSERT INTO inbox (source, key, session, person, lane, at, state, message, text, stop)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id
"""
ADD_CHAT = """
INSERT INTO chats (session, person, sender, agent, collection) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING
"""
WHOSE = "SELECT person FROM chats WHERE session = ?"
RENAME = "UPDATE chats SET person = ? WHERE session = ? AND person != ?"
POLL_SECONDS = 1.0


class TurnedAway(RoundelError):
    """A message is over a limit, and was not stored."""

    def __init__(self, reason: str, *, later: bool = True) -> None:
        super().__init__(reason)
        self.later = later  # whether the same message may be taken later


class Queued(Struct):
    id: int
    state: str
    attempts: int
    cancelled: bool
    message: Message


class _Syncer(Writer):
    def __init__(self, gateway: "Gateway") -> None:
        self.sync = gateway.db.sync  # type: ignore[method-assign]


class Inbox:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db, self._syncer = gateway, gateway.db, _Syncer(gateway)
        self._depth = 0  # as of the last sweep, with what this process has added since

    async def synced(self, epoch: int) -> None:
        """What was written or read in that epoch of the connection would now outlive a power cut."""
        await (self._gateway.lanes.flush() if self._db.is_shared else self._gateway.store.disk.sync(self._syncer))
        if self._db.epoch != epoch:
            raise StoreError(f"The connection to {self._db.where} was lost. Try again.")

    def find(self, source: str, key: str) -> int | None:
        found: int | None = self._db.value("SELECT id FROM inbox WHERE source = ? AND key = ?", source, key)
        return found

    def check(self, message: Message, *, queues: bool = True) -> None:
        caps, now = self._gateway.config.limits, self._gateway.now()
        if message.person != OWNER.name:
            if len(message.text) + sum(len(each.text) for each in message.history) // 20 > caps.characters:
                raise TurnedAway(f"That is over {caps.characters:,} characters. Please send less.", later=False)
            recent = "SELECT count(*) FROM inbox WHERE person = ? AND at > ? AND lane = 'main'"
            if self._db.value(recent, message.person, now - 60) >= caps.per_minute:
                raise TurnedAway(f"That is over {caps.per_minute} messages in a minute. Please send it again later.")
        if queues and self._db.value(f"SELECT count(*) FROM inbox WHERE {OPEN}", message.session) >= caps.queue:
            raise TurnedAway(f"The queue is full: {caps.queue} messages are waiting here. Send it again later.")
        if queues and self._depth >= caps.total_queue:
            raise TurnedAway("The queue is full. Please send it again later.")

    def put(self, source: str, key: str, message: Message, answered: Outcome | None = None) -> int | None:
        """Gives its id, or None if it is there already. One that is `answered` is only remembered."""
        m, outcome = message, answered or Outcome("", "")
        state, stored = ("done", "") if answered else ("queued", clean(encode(message)))
        with self._db.transaction():
            row = source, key, m.session, m.person, m.lane, self._gateway.now(), state, stored
            added: int | None = self._db.value(ADD, *row, outcome.text, outcome.stop)
            if added and not answered:
                whose = ("", "") if m.shared else (m.person, m.sender and f"{m.address.account}:{m.sender}")
                is_new = self._db.run(ADD_CHAT, m.session, *whose, m.agent, m.collection)
                if not is_new and source.startswith(f"{HTTP}:") and self._db.value(WHOSE, m.session) != m.person:
                    raise NotAllowed("That session is someone else's. Choose another id.")  # by another process
                if not is_new and whose[1]:  # they may have been paired under another name since
                    self._db.run(RENAME, m.person, m.session, m.person)
                self._gateway.lanes.wake(m.lane, m.session)
                self._depth += 1
        return added

    def waiting(self, session: str, limit: int) -> list[Queued]:
        """What is not done, oldest first."""
        sql = f"SELECT id, state, attempts, cancelled, message FROM inbox WHERE {OPEN} ORDER BY id LIMIT ?"
        return [Queued(*row[:4], message_from(row[4])) for row in self._db.rows(sql, session, limit)]  # type: ignore[call-arg]

    def is_busy(self, session: str) -> bool:
        return bool(self._db.row(f"SELECT 1 FROM inbox WHERE {OPEN} AND cancelled = 0 LIMIT 1", session))

    def open_keys(self) -> list[tuple[str, str]]:
        rows = self._db.rows("SELECT lane, session, count(*) FROM inbox WHERE state != 'done' GROUP BY lane, session")
        self._depth = sum(count for _, _, count in rows)
        return [(lane, session) for lane, session, _ in rows]

    def depths(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT lane, count(*) FROM inbox WHERE state != 'done' GROUP BY lane"))

    def stop(self, session: str, *, queued: bool = True) -> int:
        """Cancel the session's turn, wherever it runs, and what waits behind it. Gives how many messages that is."""
        begun = "" if queued else "AND (state = 'running' OR attempts > 0)"
        with self._db.transaction():
            chat = queued and self._db.row(
                "SELECT waiting, paused FROM chats WHERE session = ? AND paused > 0", session
            )
            if chat:  # resuming a cancelled run closes the calls that wait
                self.put("decision", digest(f"stop {session} {chat[1]}", 32), message_from(chat[0]))
            count = self._db.run(f"UPDATE inbox SET cancelled = 1 WHERE {OPEN} AND cancelled = 0 {begun}", session)
            if count:
                self._gateway.signals.send(f"stop:{session}")
        return count

    def close(self, ids: list[int], outcome: Outcome) -> None:
        """Part of the transaction that ends a turn."""
        for key in ids:
            done = "UPDATE inbox SET state = 'done', message = '', text = ?, stop = ? WHERE id = ? AND state != 'done'"
            if not self._db.run(done, outcome.text, outcome.stop, key):
                raise StoreError("Another worker has answered this message.")
            self._gateway.signals.send(f"done:{key}")
        self._depth -= len(ids)

    def outcome(self, key: int) -> Outcome | None:
        row = self._db.row("SELECT state, text, stop FROM inbox WHERE id = ?", key) or ("done", "", "cancelled")
        return Outcome(*row[1:]) if row[0] == "done" else None

    async def wait(self, key: int) -> Outcome:
        loop = asyncio.get_running_loop()
        with self._gateway.signals.listening(f"done:{key}", lambda _: wake(news)):
            while True:
                news: asyncio.Future[None] = loop.create_future()
                with contextlib.suppress(StoreError):  # the message is safe, and the database may be restarting
                    epoch = self._db.epoch
                    if outcome := self.outcome(key):
                        if self._db.is_shared:
                            await self.synced(epoch)
                        return outcome
                if self._gateway.state == "stopped":
                    raise TurnedAway("The gateway is stopping. The message is kept: send the same id again to wait.")
                timer = loop.call_later(POLL_SECONDS, wake, news)
                try:
                    await news
                finally:
                    timer.cancel()
