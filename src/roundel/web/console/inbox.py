"""Approvals and questions that wait for a person."""

import contextlib
from typing import Annotated, Any

from msgspec import Meta, Struct

from roundel.base.errors import StoreError, UsageError
from roundel.gateway.state.people import OWNER
from roundel.gateway.turns import questions
from roundel.result import Pending
from roundel.web.apis.sessions import Short
from roundel.web.http.access import Refused
from roundel.web.http.routes import Visit, route

Comment = Annotated[str, Meta(max_length=4000)]
# A chat stays paused while it acts on one decision, so its other questions stay in view.
PAUSED = """
SELECT id, title, updated, person FROM sessions LEFT JOIN chats ON session = id
WHERE id IN (SELECT id FROM sessions WHERE status = 'approval' UNION SELECT session FROM chats WHERE paused > 0)
ORDER BY updated + 0 LIMIT 500"""


class Waiting(Struct):
    """`title` is the session's, and is empty if you may not read it."""

    pending: Pending
    person: str
    title: str
    since: float


class Decision(Struct):
    """A question takes a `choice`. An approval may change some `arguments`."""

    session: Annotated[str, Meta(max_length=500)]
    id: Short
    approved: bool
    choice: Comment | None = None
    comment: Comment = ""
    arguments: dict[str, Any] | None = None


class Taken(Struct):
    """A session that the gateway does not run is decided, and waits for its own program to resume it."""

    resumes: bool


@route("GET", "/api/inbox")
def read_inbox(visit: Visit) -> list[Waiting]:
    """What is yours to decide, the oldest first."""
    gateway, me, found = visit.gateway, visit.person, list[Waiting]()
    queued = {key for (key,) in gateway.db.rows("SELECT key FROM inbox WHERE state != 'done' AND source = 'decision'")}
    for session, title, since, person in gateway.db.rows(PAUSED):
        may_read = me.role == "admin" or person == me.name
        with contextlib.suppress(StoreError, UsageError):  # it is damaged, or has just been deleted
            found += [
                Waiting(pending, OWNER.name if person is None else person, title * may_read, since)
                for pending in gateway.sessions.pending(session)
                if me.may_decide(pending) and pending.id not in queued
            ]
    return found


@route("POST", "/api/decisions")
def decide(visit: Visit, body: Decision) -> Taken:
    """Approve, refuse or answer, under your own name."""
    gateway, pending = visit.gateway, None
    with contextlib.suppress(UsageError):
        pending = gateway.sessions.find(body.id, body.session)
    if pending is None or not visit.person.may_decide(pending):
        raise Refused(404, "That is not waiting for you. It may have been decided or withdrawn already.")
    how = {"choice": body.choice, "comment": body.comment, "arguments": body.arguments}
    return Taken(questions.decide(gateway, visit.person, pending, body.approved, **how) is not None)
