"""One turn, and what it writes beside the journal.

A message is marked as running in the transaction that puts it in the journal, and as done in the one that ends its
turn and queues the reply. So after a crash the inbox alone says whether to begin a turn or to resume it.
"""

import logging
import time
from typing import TYPE_CHECKING

from msgspec.structs import replace

from roundel.base.errors import StoreError
from roundel.base.messages import User
from roundel.base.text import clip
from roundel.gateway.message import Outcome, encode
from roundel.gateway.state.inbox import Queued
from roundel.gateway.state.people import OWNER
from roundel.gateway.turns import questions
from roundel.harness.active_run import ActiveRun
from roundel.journal import entries
from roundel.journal.entries import Began, Ended, Failed, Record
from roundel.result import Stop

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
SORRY = "Sorry, I could not answer that. Your message is kept, so just ask me to try again."


class Turn:
    def __init__(self, gateway: "Gateway", rows: list[Queued]) -> None:
        self.gateway, self.db, self.rows, self.message = gateway, gateway.db, rows, rows[0].message
        self.run: ActiveRun | None = None
        self.cancelled = any(row.cancelled for row in rows)
        self.finished = False
        self.charged = 0  # how many of the conversation's charges were paid for before this run
        self.tokens = 0
        self._began = time.monotonic()
        chat = self.db.row("SELECT paused, aside FROM chats WHERE session = ?", self.message.session)
        self.was_paused, self.aside = chat or (0, "")
        self.asked = gateway.sessions.pending(self.message.session) if self.was_paused else []
        self.reserved = 0  # the size of the request that is under way

    def spent(self) -> int:
        charges = self.run.conversation.charges if self.run else []
        return self.tokens + sum(charge.usage.total_tokens for charge in charges[self.charged :])

    def check_cancel(self, _: str = "") -> None:
        if self.db.value("SELECT cancelled FROM inbox WHERE id = ?", self.rows[0].id) != 0:
            self.cancelled = True
            if self.run:
                self.run.cancel()

    def witness(self, record: Record) -> None:
        """Called inside the transaction that writes the record."""
        entry, first = record.entry, self.rows[0]
        if isinstance(entry, Began):
            claim = "UPDATE inbox SET attempts = attempts + 1 WHERE id = ? AND state = ? RETURNING cancelled"
            if (cancelled := self.db.value(claim, first.id, first.state)) is None:
                raise StoreError("Another worker has taken this message.")
            self.cancelled |= bool(cancelled)
        elif isinstance(entry, entries.Queued) or (isinstance(entry, User) and not entry.note):
            if isinstance(entry, User):  # it begins the conversation's count of charges afresh
                self.tokens, self.charged = self.spent(), 0
            for row in (row for row in self.rows if row.state == "queued"):
                self.db.run("UPDATE inbox SET state = 'running' WHERE id = ?", row.id)
                row.state = "running"
        elif isinstance(entry, Ended) and (entry.stop is not Stop.cancelled or self.cancelled):
            assert self.run
            text = self.run.messages[-1].text if entry.text is None else entry.text
            self.finish(Outcome(text or entry.reason * (entry.stop is not Stop.approval), entry.stop.value))
        elif isinstance(entry, Failed) and not isinstance(self.run and self.run.error, StoreError):
            self.fail(entry.error)

    def fail(self, error: str) -> None:
        log.error("A turn failed. %s", error, extra={"session": self.message.session})
        is_private = self.message.person == OWNER.name and not self.message.shared
        self.finish(Outcome(SORRY + f"\n\n{clip(error, 600)}" * is_private, "error"), error)

    def finish(self, outcome: Outcome, error: str = "") -> None:
        gateway, message, key = self.gateway, self.message, self.rows[0].id
        with self.db.transaction():
            if self.db.value("SELECT cancelled FROM inbox WHERE id = ?", key):  # whatever it came to is too late
                outcome = Outcome("", Stop.cancelled.value)
            elif outcome.stop == Stop.approval and self.run:
                outcome = Outcome(questions.ask(gateway, message, self.run.journal.pending()), outcome.stop)
            if self.asked and self.run:
                outcome = questions.withdraw(gateway, self.asked, self.run.journal, outcome)
            gateway.inbox.close([row.id for row in self.rows], outcome)
            self._note_wait(outcome.stop == Stop.approval)
            gateway.spending.add(message, tokens := self.spent())
            if message.job:
                gateway.schedule.finished(message, key, outcome, error)
            else:
                gateway.outbox.reply(key, message, outcome.text)
        self.finished, seconds = True, time.monotonic() - self._began
        gateway.counts["turns", outcome.stop] += 1
        gateway.counts["tokens", message.agent] += tokens
        gateway.counts["turn_seconds", message.lane] += seconds
        if log.isEnabledFor(logging.INFO):
            facts = {"session": message.session, "stop": outcome.stop, "tokens": tokens, "seconds": round(seconds, 3)}
            log.info("A turn ended.", extra=facts)

    def _note_wait(self, waits: bool) -> None:
        if waits:
            resume = replace(self.message, kind="resume", text="", files=(), history=(), decision=None)
            sql = "UPDATE chats SET waiting = ?, paused = ? WHERE session = ?"
            self.db.run(sql, encode(resume), time.time(), self.message.session)
        elif self.was_paused:
            self.db.run("UPDATE chats SET waiting = '', paused = 0 WHERE session = ?", self.message.session)
