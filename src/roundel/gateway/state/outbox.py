"""The outbox: replies leave in order for each destination, and a failure is retried, or kept as a dead letter."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from msgspec import Struct

from roundel.base.errors import SessionBusy, StoreError, UsageError
from roundel.base.text import clean, clip, digest
from roundel.base.threads import off_loop
from roundel.gateway.channel import Address, Channel, Rejected, TryLater
from roundel.gateway.message import HTTP, Message, address_from, encode
from roundel.gateway.times import format_time, seconds_of

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
LANE = "delivery"
BACKOFF = (1, 5, 25, 120, 600)  # the last goes on until the reply expires
MAX_DOUBTS = 5
LATE_SECONDS, SEND_SECONDS, CHECK_SECONDS = 900, 120, 1
OPEN = "state IN ('queued', 'sending')"
UNKNOWN = "state = 'sent' AND unknown > 0"
ADD = """
INSERT INTO outbox (key, destination, address, session, person, text, at, due, state)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING
"""


class Letter(Struct):
    id: int
    key: str
    destination: str
    address: str
    text: str
    at: float
    due: float
    state: str
    sent: int
    attempts: int
    unknown: int
    doubts: int
    error: str

    @property
    def standing(self) -> str:
        return "unknown" if self.unknown and self.state == "sent" else self.state


COLUMNS = ", ".join(Letter.__struct_fields__)


class Outbox:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db = gateway, gateway.db

    def put(self, key: str, to: Address, text: str, *, session: str = "", person: str = "") -> None:
        """Once for each key. What is for a session on the API is not sent: it shows in that session."""
        if not text.strip():
            return
        if to.account in self._gateway.channels and not self._gateway.channels[to.account].answers:
            to = self._gateway.owner_address()
        destination, now, local = f"{to.account}:{to.chat}", self._gateway.now(), to.account == HTTP
        row = key, destination, encode(to), to.chat if local else session, person, clean(text), now, now
        with self._db.transaction():
            if not self._db.run(ADD, *row, "sent" if local else "queued"):
                return
            if local:
                self._gateway.signals.send(f"live:{to.chat}", '{"type":"Notice"}')
            else:
                self._gateway.lanes.wake(LANE, destination)

    def reply(self, key: int, message: Message, text: str) -> None:
        """The API's callers read their replies from the inbox."""
        if message.address.account != HTTP:
            self.put(f"reply:{key}", message.address, text, session=message.session, person=message.person)

    def _select(self, where: str, *values: object) -> list[Letter]:
        return [Letter(*row) for row in self._db.rows(f"SELECT {COLUMNS} FROM outbox WHERE {where}", *values)]

    def troubled(self, limit: int = 200) -> list[Letter]:
        """Dead letters, sends whose outcome is unknown, and those that are being tried again."""
        return self._select(
            f"state = 'dead' OR unknown > 0 OR ({OPEN} AND attempts > 0) ORDER BY id DESC LIMIT ?", limit
        )

    def notices(self, session: str) -> list[Letter]:
        return self._select("session = ? AND destination = ? ORDER BY id", session, f"{HTTP}:{session}")

    def counts(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT state, count(*) FROM outbox WHERE state != 'sent' GROUP BY state"))

    def retry(self, key: int | None = None) -> int:
        """Queue a dead letter again, or all of them, from the piece that failed. By its id, a skipped one too."""
        again = "UPDATE outbox SET state = 'queued', attempts = 0, doubts = 0, due = ?, at = ?"
        now = self._gateway.now()
        if key is None:
            return self._db.run(f"{again} WHERE state = 'dead'", now, now)
        start = "sent = CASE WHEN state = 'dead' THEN sent ELSE unknown - 1 END"
        if not self._db.run(f"{again}, {start} WHERE id = ? AND (state = 'dead' OR {UNKNOWN})", now, now, key):
            raise UsageError(f"There is no dead or unknown letter {key}. See: roundel outbox list")
        return 1

    def open_keys(self) -> list[tuple[str, str]]:
        sql = f"SELECT DISTINCT destination FROM outbox WHERE {OPEN} AND due <= ?"
        return [(LANE, destination) for (destination,) in self._db.rows(sql, self._gateway.now())]

    def cut_off(self) -> list[tuple[str, str]]:
        """Where a send was under way when the last gateway stopped. On a shared store, others may be sending now."""
        sql = f"SELECT destination FROM outbox WHERE {OPEN} AND state = 'sending'"  # as its index is worded
        return [] if self._db.is_shared else [(LANE, destination) for (destination,) in self._db.rows(sql)]

    async def deliver_next(self, destination: str) -> bool:
        with self._gateway.store.locked(f"roundel: sending to {digest(destination, 32)}"):
            [letter] = self._select(f"destination = ? AND {OPEN} ORDER BY id LIMIT 1", destination) or [None]  # type: ignore[list-item]
            if letter is None:
                return False
            if letter.due > self._gateway.now():
                self._hold(letter, letter.due)
                return False
            await self._deliver(letter, self._db.epoch)
            return True

    async def _deliver(self, letter: Letter, epoch: int) -> None:
        to, age = address_from(letter.address), self._gateway.now() - letter.at
        channel = self._gateway.channels.get(to.account)
        if channel is None:
            return self._give_up(letter, f"There is no channel {to.account} in the config.")
        if letter.state == "sending":
            self._doubt(letter, channel, "The gateway stopped while it was sending.")
        if letter.doubts >= MAX_DOUBTS:
            return self._give_up(letter, letter.error)
        if age > seconds_of(self._gateway.config.delivery.expire):
            return self._give_up(letter, f"It expired. {letter.error}")
        if age > LATE_SECONDS and not letter.sent and not letter.text.startswith("(Delayed"):
            letter.text = f"(Delayed since {format_time(letter.at)}.)\n\n{letter.text}"
        text = letter.text
        pieces = channel.split(text) if len(text) < 2000 else await off_loop(lambda: channel.split(text))
        while letter.sent < len(pieces):
            self._save(letter, "sending")
            await self._gateway.inbox.synced(epoch)
            if not await self._send(letter, channel, to, pieces[letter.sent], epoch):
                return
        self._save(letter, "sent")

    async def _send(self, letter: Letter, channel: Channel, to: Address, piece: str, epoch: int) -> bool:
        """Whether to go on with this letter now."""
        key = digest(f"{letter.key}:{letter.at}:{letter.sent}", 24)
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._while_locked(channel.send(to, piece, key), epoch)
        except SessionBusy:
            raise  # whoever has the lock now will mark this send as unknown
        except Rejected as error:
            self._give_up(letter, str(error))
        except TryLater as error:
            self._back_off(letter, str(error), error.seconds)
        except Exception as error:
            self._doubt(letter, channel, f"{type(error).__name__}: {error}")
            self._back_off(letter, letter.error, None)
        else:
            letter.sent, letter.attempts, letter.doubts = letter.sent + 1, 0, 0
            self._gateway.counts["sends", "sent"] += 1
            return True
        return False

    async def _while_locked(self, send: Awaitable[None], epoch: int) -> None:
        """Drop the send if its lock is lost, or it would land after later replies from the worker that took over.

        The check is a timer, because those run first when a frozen process wakes.
        """
        if not self._db.is_shared:
            return await send
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(send)
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            with contextlib.suppress(StoreError):
                self._db.sync()
            if self._db.epoch == epoch:
                timer = loop.call_later(CHECK_SECONDS, check)
            else:
                task.cancel()

        timer = loop.call_later(CHECK_SECONDS, check)
        try:
            await task
        finally:
            timer.cancel()
            if self._db.epoch != epoch:
                raise SessionBusy("The lock on this destination was lost.")

    def _doubt(self, letter: Letter, channel: Channel, reason: str) -> None:
        """A piece may have landed. It is sent again, by the policy or if the platform would drop a repeat."""
        letter.unknown, letter.error = letter.sent + 1, f"Piece {letter.sent + 1} may have landed. {reason}"
        if channel.dedupes or self._gateway.config.delivery.unknown == "resend":
            letter.doubts += 1
        else:
            letter.sent += 1
        self._gateway.counts["sends", "unknown"] += 1
        log.warning("%s", letter.error, extra={"letter": letter.id})

    def _back_off(self, letter: Letter, reason: str, asked: float | None) -> None:
        usual = BACKOFF[min(letter.attempts, len(BACKOFF) - 1)] * random.uniform(0.8, 1.2)
        wait = usual if asked is None else asked * random.uniform(1, 1.1)
        letter.attempts, letter.error = letter.attempts + 1, reason
        self._gateway.counts["sends", "retried"] += 1
        log.warning("A send failed, and is tried again in %.0f s. %s", wait, reason, extra={"letter": letter.id})
        with self._db.transaction():
            self._save(letter, "queued")
            self._hold(letter, self._gateway.now() + wait)

    def _hold(self, letter: Letter, until: float) -> None:
        """Nothing overtakes a letter that waits."""
        self._db.run(f"UPDATE outbox SET due = ? WHERE destination = ? AND {OPEN}", until, letter.destination)

    def _give_up(self, letter: Letter, reason: str) -> None:
        letter.error = reason
        self._save(letter, "dead")
        self._gateway.counts["sends", "dead"] += 1
        log.error("A reply is a dead letter. %s", reason, extra={"letter": letter.id})

    def _save(self, letter: Letter, state: str) -> None:
        changes = "state = ?, text = ?, sent = ?, attempts = ?, unknown = ?, doubts = ?, error = ?"
        sql = f"UPDATE outbox SET {changes} WHERE id = ? AND {OPEN}"
        error = clip(clean(letter.error), 500)
        with self._db.transaction(lazy=True):
            row = state, letter.text, letter.sent, letter.attempts, letter.unknown, letter.doubts, error, letter.id
            if not self._db.run(sql, *row):
                raise StoreError("This reply was erased, or another worker has sent it.")
