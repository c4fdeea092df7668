"""Forgetting: what has aged out, and all that belongs to one person."""

import contextlib
import time
from typing import TYPE_CHECKING

from roundel.base.errors import SessionBusy, UsageError

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

DAY = 86_400
RECEIPT_DAYS = 30  # how long a message's id is remembered, and with it the reply
JOB_SESSION_DAYS = 7
BATCH = 500
STOP_SECONDS = 20


def tidy(gateway: "Gateway") -> bool:
    """A bounded amount of it. True if there is more to do."""
    db, now, days = gateway.db, gateway.now(), gateway.config.retention_days
    old = now - min(days or RECEIPT_DAYS, RECEIPT_DAYS) * DAY
    kept = now - days * DAY if days else 0

    def delete(table: str, where: str, *values: object) -> int:
        return db.run(f"DELETE FROM {table} WHERE id IN (SELECT id FROM {table} WHERE {where} LIMIT {BATCH})", *values)

    counts = [
        delete("inbox", "state = 'done' AND at < ?", old),
        # A notice to a session on the API is kept for as long as that session is.
        delete("outbox", "state = 'sent' AND at < ? AND destination NOT LIKE 'http:%' OR at < ?", old, kept),
    ]
    db.run("DELETE FROM firings WHERE due < ?", old)
    db.run("DELETE FROM jobs WHERE state = 'done' AND name NOT IN (SELECT job FROM firings)")
    db.run("DELETE FROM spending WHERE day < ?", time.strftime("%Y-%m-%d", time.gmtime(now - RECEIPT_DAYS * DAY)))
    db.run("DELETE FROM pairing WHERE expires < ?", now)
    sessions = db.rows(
        f"""SELECT session FROM sessions JOIN chats ON session = sessions.id
        WHERE paused = 0 AND updated < ? AND (updated < ? OR session LIKE 'agent:%:job:%')
        AND NOT EXISTS (SELECT 1 FROM inbox WHERE inbox.session = chats.session AND state != 'done') LIMIT {BATCH}""",
        *(max(kept, now - JOB_SESSION_DAYS * DAY), kept),
    )
    removed = 0
    for (session,) in sessions:
        with contextlib.suppress(SessionBusy):
            delete_session(gateway, session)
            removed += 1
    return BATCH in (*counts, removed)


def delete_session(gateway: "Gateway", session: str) -> bool:
    db = gateway.db
    with gateway.store.locked(session), db.transaction():
        db.run("DELETE FROM outbox WHERE session = ? AND state NOT IN ('queued', 'sending')", session)
        db.run("DELETE FROM chats WHERE session = ?", session)
        # A channel's receipts stay, so that a platform's replay is not answered again.
        db.run("DELETE FROM inbox WHERE session = ? AND (source LIKE 'http:%' OR state != 'done')", session)
        db.run("UPDATE inbox SET text = '' WHERE session = ?", session)
        return gateway.store.remove(session)


def erase(gateway: "Gateway", person: str) -> dict[str, int]:
    """A person's sessions, memories, schedules, messages and access. What they said in a group stays in its session."""
    db, senders = gateway.db, gateway.people.senders_of(person)
    if ":" in person and (named := gateway.people.known(*person.split(":", 1))) and named != person:
        return erase(gateway, named)
    is_known = bool(senders or gateway.people.spelt_or_none(person))
    counts = dict.fromkeys(["sessions", "memories", "schedules", "messages"], 0)
    # What they stored before they had a name is under their ids.
    for who in dict.fromkeys([gateway.people.spelt(person) if ":" not in person else person, *senders]):
        sessions = [session for (session,) in db.rows("SELECT session FROM chats WHERE ? IN (person, sender)", who)]
        db.many("DELETE FROM outbox WHERE session = ?", [(session,) for session in sessions])
        db.run("DELETE FROM firings WHERE job IN (SELECT name FROM jobs WHERE person = ?)", who)
        counts["schedules"] += db.run("DELETE FROM jobs WHERE person = ?", who)
        for session in sessions:
            gateway.inbox.stop(session)
        counts["sessions"] += sum(delete_once_stopped(gateway, session) for session in sessions)
        with db.transaction():
            counts["memories"] += gateway.memory.remove(who)
            counts["messages"] += db.run("DELETE FROM inbox WHERE person = ?", who)
            db.run("DELETE FROM outbox WHERE person = ?", who)
            for table, column in {
                "spending": "person",
                "senders": "person",
                "people": "name",
                "pairing": "sender",
                "memory_owners": "owner",
            }.items():
                db.run(f"DELETE FROM {table} WHERE {column} = ?", who)
    if not db.is_shared:  # deleted text lingers in the word index and in the log until they are rewritten
        db.run("INSERT INTO memories_words (memories_words) VALUES ('optimize')")
        db.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    if not (is_known or any(counts.values())):
        raise UsageError(f"Nothing is stored of anyone called {person!r}. See: roundel people list")
    return counts


def delete_once_stopped(gateway: "Gateway", session: str) -> bool:
    deadline = time.monotonic() + STOP_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(SessionBusy):
            return delete_session(gateway, session)
        time.sleep(0.1)
    raise SessionBusy(f"The session {session!r} is still running. Try again.")
