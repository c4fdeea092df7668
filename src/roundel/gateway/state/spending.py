"""The owner of `spending`: tokens by sender and day, for the daily budgets."""

import time
from collections.abc import Callable
from datetime import datetime, tzinfo

from roundel.gateway.message import Lane, Message
from roundel.gateway.state.people import OWNER
from roundel.journal.database import Database

ADD = "INSERT INTO spending VALUES (?, ?, ?) ON CONFLICT (person, day) DO UPDATE SET tokens = spending.tokens + ?"


class Spending:
    def __init__(
        self, db: Database, clock: Callable[[], float], zone: tzinfo, *, sender_tokens: int, heartbeat_tokens: int
    ) -> None:
        self._db = db
        self._now = clock
        self._zone = zone
        self._sender_tokens = sender_tokens
        self._heartbeat_tokens = heartbeat_tokens

    def day(self) -> str:
        """Today's date in the gateway's zone."""
        return datetime.fromtimestamp(self._now(), self._zone).date().isoformat()

    def left(self, message: Message) -> int:
        """What remains of today's tokens for the message's spender, not counting turns that are running."""
        limit = self._heartbeat_tokens if message.lane is Lane.heartbeat else self._sender_tokens
        spent = self._db.value("SELECT tokens FROM spending WHERE person = ? AND day = ?", message.spender, self.day())
        return limit - int(spent or 0)

    def add(self, message: Message, tokens: int) -> None:
        """The owner has no budget, so theirs are not counted."""
        if tokens and message.spender != OWNER.name:
            self._db.run(ADD, message.spender, self.day(), tokens, tokens)

    def remove_old(self, before: float) -> None:
        self._db.run("DELETE FROM spending WHERE day < ?", time.strftime("%Y-%m-%d", time.gmtime(before)))

    def remove_person(self, person: str) -> None:
        self._db.run("DELETE FROM spending WHERE person = ?", person)
