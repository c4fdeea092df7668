"""Sessions in a database."""

from roundel.journal.codec import decode, encode
from roundel.journal.database import Conflict, Database
from roundel.journal.entries import Began, Record, status_after
from roundel.journal.journal import Disk, Journal, Writer
from roundel.journal.store import SessionInfo, Store, replaced, summarise, title_of

MIGRATIONS = [
    """
CREATE TABLE sessions (
    key SERIAL,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    created REAL NOT NULL,
    updated REAL NOT NULL
);
CREATE INDEX sessions_by_time ON sessions (updated);
CREATE TABLE records (
    place INTEGER PRIMARY KEY,  -- the session's key times 2^32, plus the record's number: one tree to write, not two
    json TEXT NOT NULL
)"""
]
# A part of its own, made by the first import, so that a store which lacks it needs no upgrade.
IMPORTS = ["CREATE TABLE imports (key INTEGER PRIMARY KEY, records INTEGER NOT NULL)"]
ADD_SESSION = "INSERT INTO sessions (id, title, status, created, updated) VALUES (?, ?, ?, ?, ?) RETURNING key"
ADD_RECORD = "INSERT INTO records SELECT (key << 32) + ?, ? FROM sessions WHERE key = ?"
READ = """
SELECT key, json FROM sessions LEFT JOIN records
ON place >= (key << 32) + CASE WHEN key = ? THEN ? ELSE 0 END AND place < (key + 1) << 32 WHERE id = ? ORDER BY place
"""
TOUCH = "UPDATE sessions SET status = ?, updated = ?, title = CASE WHEN title = '' THEN ? ELSE title END WHERE key = ?"


class SqlWriter(Writer):
    def __init__(self, store: "SqlStore", session: str, key: int | None) -> None:
        self._db = store.db
        self._session = session
        self.key = key
        self.disk = store.disk
        self.epoch = store.db.epoch
        self.size = 0  # of what it has written

    def append(self, record: Record) -> None:
        """A record's number is the fence: once another writer has used it, this one's insert fails."""
        db = self._db
        data = encode(record).decode()
        status = status_after(record)
        title = title_of(record)
        self.size += len(data)
        try:
            with db.lock:
                self._require_lock()
                if self.key and status == "unfinished" and not title and not isinstance(record.entry, Began):
                    return self._add(record.n, data)
                with db.transaction():
                    if self.key:
                        db.run(TOUCH, status, record.at, title, self.key)
                    else:
                        self.key = db.value(ADD_SESSION, self._session, title, status, record.at, record.at)
                    self._add(record.n, data)
        except Conflict:
            raise replaced(self._session) from None

    def _add(self, n: int, data: str) -> None:
        if not self._db.run(ADD_RECORD, n, data, self.key):
            raise replaced(self._session)

    def _require_lock(self) -> None:
        if self._db.epoch != self.epoch:
            raise replaced(self._session)

    def sync(self) -> None:
        self._db.sync()
        self._require_lock()


class SqlStore(Store):
    def __init__(self, db: Database) -> None:
        self.db = db
        self.where = db.where
        self.locks = db.locks
        self.disk = Disk()
        db.migrate("journal", MIGRATIONS)

    def tail(self, session: str, key: int | None = None, start: int = 0) -> tuple[int | None, list[Record], int]:
        """A session's key, its records and their size. If the key is the given one, only those from `start`."""
        rows = self.db.rows(READ, key or 0, start, session)
        lines = [text for _, text in rows if text is not None]
        return rows[0][0] if rows else None, decode(lines, f"Session {session!r} in {self.where}"), sum(map(len, lines))

    def read(self, session: str) -> list[Record]:
        return self.tail(session)[1]

    def load(self, session: str, new: bool = False) -> Journal:
        with self.db.lock:
            self.locks.confirm(session)
            key, records, _ = self.tail(session)
            writer = SqlWriter(self, session, key)
        journal = Journal(session, records)
        journal.writer = writer
        return journal

    def create(self, session: str, records: list[Record], imported: int = 0) -> None:
        info = summarise(session, records[:5], records[-1])
        with self.db.transaction():
            key = self.db.value(ADD_SESSION, session, info.title, info.status, info.created, info.updated)
            self.db.many(ADD_RECORD, ((record.n, encode(record).decode(), key) for record in records))
            if imported:
                self.db.migrate("imports", IMPORTS)
                self.db.run("INSERT INTO imports VALUES (?, ?)", key, imported)

    def imported(self, session: str) -> int:
        """A session's key is never used again, so its row may outlast it."""
        if not self.db.version("imports"):
            return 0
        return self.db.value("SELECT records FROM imports JOIN sessions USING (key) WHERE id = ?", session) or 0

    def database(self) -> Database:
        return self.db

    def remove(self, session: str) -> bool:
        with self.db.transaction():
            if key := self.db.value("DELETE FROM sessions WHERE id = ? RETURNING key", session):
                self.db.run("DELETE FROM records WHERE place >= ? AND place < ?", key << 32, (key + 1) << 32)
        return bool(key)

    def scrub(self) -> None:
        if not self.db.is_shared:  # SQLite zeroes what is deleted, but its write-ahead log has the earlier pages
            self.db.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def latest(self, limit: int | None, statuses: tuple[str, ...] = ()) -> list[SessionInfo]:
        # Without an index on status, one pass over the table beats a look-up for each row in time order.
        rest = (
            f"WHERE status IN ({', '.join('?' * len(statuses))}) ORDER BY updated + 0"
            if statuses
            else "ORDER BY updated"
        )
        query = f"SELECT id, title, status, created, updated FROM sessions {rest} DESC LIMIT ?"
        return [SessionInfo(*row) for row in self.db.rows(query, *statuses, 2**62 if limit is None else limit)]

    def close(self) -> None:
        self.db.close()
