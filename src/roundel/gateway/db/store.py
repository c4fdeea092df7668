"""The journal as the gateway keeps it: a turn's entries share their transactions with the inbox and the outbox."""

from collections.abc import Callable

from roundel.base.messages import Reply, User
from roundel.journal.database import Database
from roundel.journal.entries import Began, Ended, Failed, Queued, Record
from roundel.journal.journal import Journal
from roundel.journal.sql import SqlStore, SqlWriter

# Recent sessions stay in memory, up to about this much of their JSON, so that a turn need not read its whole past.
KEPT_BYTES = 8_000_000
SESSION_BYTES = 2000
Witness = Callable[[Record], None]


class TurnWriter(SqlWriter):
    witness: Witness | None = None

    def append(self, record: Record) -> None:
        """These commits are lazy: a tool's start, a send and a caller's reply each wait for all that went before."""
        is_witnessed = not record.branch and isinstance(record.entry, Began | User | Queued | Ended | Failed)
        if not self.witness or not (is_witnessed or (self._db.is_shared and isinstance(record.entry, Reply))):
            return super().append(record)
        with self._db.transaction(lazy=True):
            super().append(record)
            if is_witnessed:
                self.witness(record)


class GatewayStore(SqlStore):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.witnesses: dict[str, Witness] = {}
        self._kept: dict[str, tuple[int | None, Journal, int, int]] = {}  # the least recently used first
        self._bytes = 0

    def load(self, session: str, new: bool = False) -> Journal:
        with self.db.lock:
            self.locks.confirm(session)
            known, journal, size = self._take(session)
            key, records, more = self.tail(session, known, len(journal.records))
            writer = TurnWriter(self, session, key)
        if key != known:  # it was reset or erased meanwhile
            journal, size = Journal(session), 0
        journal.extend(records)
        writer.witness, writer.size, journal.writer = self.witnesses.get(session), size + more, writer
        return journal

    def _take(self, session: str) -> tuple[int | None, Journal, int]:
        kept = self._kept.pop(session, None)
        self._bytes -= kept[2] + SESSION_BYTES if kept else 0
        # One from an earlier connection may hold lazy commits that a crash of the server has undone.
        return kept[:3] if kept and kept[3] == self.db.epoch else (None, Journal(session), 0)

    def release(self, journal: Journal) -> None:
        writer = journal.writer
        with self.db.lock:
            if isinstance(writer, TurnWriter) and writer.key and not journal.failure and writer.size < KEPT_BYTES:
                self._kept[journal.session] = writer.key, journal, writer.size, writer.epoch
                self._bytes += writer.size + SESSION_BYTES
                while self._bytes > KEPT_BYTES:
                    self._take(next(iter(self._kept)))
        super().release(journal)
