"""The journal as the gateway keeps it: a turn's records share their transactions with the inbox and the outbox.

It is the gateway's owner of `sessions`. Parts that own no table get their transactions and locks from here.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct

from roundel import Record, Reply, User
from roundel.extend import entries
from roundel.journal.database import Database
from roundel.journal.journal import Journal, Writer
from roundel.journal.sql import ADD_SESSION, SqlStore, SqlWriter

# Recent sessions stay in memory, up to about this much of their JSON, so that a turn need not read its whole past.
CACHE_BYTES = 8_000_000
SESSION_BYTES = 2000  # what each costs besides its JSON
# The entries with which a message in the inbox can change its state.
MILESTONES = (entries.Began, User, entries.Queued, entries.Ended, entries.Failed)
OnMilestone = Callable[[Record], None]


class _TurnWriter(SqlWriter):
    on_milestone: OnMilestone | None = None

    def append(self, record: Record) -> None:
        """These commits are lazy: a tool's start, a send and a caller's reply each wait for all that went before."""
        if self.on_milestone and not record.branch and isinstance(record.entry, MILESTONES):
            with self._db.transaction(lazy=True):
                super().append(record)
                self.on_milestone(record)
        elif self.on_milestone and self._db.is_shared and isinstance(record.entry, Reply):
            with self._db.transaction(lazy=True):
                super().append(record)
        else:
            super().append(record)


class _LogWriter(Writer):
    """A whole SQLite file, in the form that `Disk.sync` takes."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def sync(self) -> None:
        self._db.sync()


class _Cached(Struct, frozen=True):
    key: int | None  # the session's, which changes when it is reset or erased
    journal: Journal
    size: int
    epoch: int


class GatewayStore(SqlStore):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self.is_shared = db.is_shared
        # By session, while it has a turn: what to call inside the transaction that writes each of its milestones.
        self.on_milestone: dict[str, OnMilestone] = {}
        self._log = _LogWriter(db)
        self._cache: dict[str, _Cached] = {}  # the least recently used first
        self._cache_bytes = 0

    @property
    def epoch(self) -> int:
        """Changes when the connection is lost, and with it every lock and perhaps the last lazy commits."""
        return self.db.epoch

    def transaction(self, *, lazy: bool = False) -> AbstractContextManager[None]:
        """It spans all tables. Never await in one. A `lazy` one does not wait for the server's disk."""
        return self.db.transaction(lazy=lazy)

    def check_connection(self) -> None:
        """On a shared store: raises, and begins a new epoch, if the connection has been lost."""
        self.db.sync()

    async def sync_log(self) -> None:
        """On SQLite: wait until every commit so far is on disk."""
        await self.disk.sync(self._log)

    def has(self, session: str) -> bool:
        return bool(self.db.row("SELECT 1 FROM sessions WHERE id = ?", session))

    def remove_all_of(self, session: str) -> bool:
        """Its journal, and with that its rows in every table. False if it had no journal. The caller holds its lock."""
        with self.db.transaction():
            had_journal = self.has(session)
            if not had_journal:  # it may have notices, which go by the same trigger
                self.db.value(ADD_SESSION, session, "", "", 0, 0)
            self.remove(session)
        return had_journal

    def rename(self, session: str, to: str) -> bool:
        """False if there is no such session. The caller holds its lock."""
        return bool(self.db.run("UPDATE sessions SET id = ? WHERE id = ?", to, session))

    def touch(self, session: str, at: float) -> None:
        """Count the session as last used then."""
        self.db.run("UPDATE sessions SET updated = ? WHERE id = ?", at, session)

    def load(self, session: str, new: bool = False) -> Journal:
        with self.db.lock:
            self.locks.confirm(session)
            known = self._uncache(session)
            # One from an earlier connection may hold lazy commits that a crash of the server has undone.
            if known is None or known.epoch != self.db.epoch:
                known = self._empty(session)
            key, records, size = self.tail(session, known.key, len(known.journal.records))
            writer = _TurnWriter(self, session, key)
        if key != known.key:  # it was reset or erased meanwhile
            known = self._empty(session)
        journal = known.journal
        journal.extend(records)
        writer.on_milestone = self.on_milestone.get(session)
        writer.size = known.size + size
        journal.writer = writer
        return journal

    def release(self, journal: Journal) -> None:
        writer = journal.writer
        with self.db.lock:
            if isinstance(writer, _TurnWriter) and writer.key and not journal.failure and writer.size < CACHE_BYTES:
                self._cache[journal.session] = _Cached(writer.key, journal, writer.size, writer.epoch)
                self._cache_bytes += writer.size + SESSION_BYTES
                while self._cache_bytes > CACHE_BYTES:
                    self._uncache(next(iter(self._cache)))
        super().release(journal)

    def _empty(self, session: str) -> _Cached:
        return _Cached(None, Journal(session), 0, self.db.epoch)

    def _uncache(self, session: str) -> _Cached | None:
        if cached := self._cache.pop(session, None):
            self._cache_bytes -= cached.size + SESSION_BYTES
        return cached
