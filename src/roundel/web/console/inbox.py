"""Approvals and questions that wait for a person."""

import contextlib
from typing import Annotated, Any

from msgspec import Meta, Struct

from roundel.base.errors import StoreError, UsageError
from roundel.result import Pending
from roundel.web.apis.sessions import Short
from roundel.web.http.access import Refused
from roundel.web.http.routes import Route, Visit

Comment = Annotated[str, Meta(max_length=4000)]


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


def read_inbox(visit: Visit) -> list[Waiting]:
    """What is yours to decide, the oldest first."""
    gateway, me, found = visit.gateway, visit.person, list[Waiting]()
    queued = gateway.inbox.queued_decisions()
    for session in gateway.chats.awaiting_decision():
        may_read = me.role == "admin" or session.person == me.name
        with contextlib.suppress(StoreError, UsageError):  # it is damaged, or has just been deleted
            found += [
                Waiting(pending, session.person, session.title if may_read else "", session.updated)
                for pending in gateway.sessions.pending(session.id)
                if me.may_decide(pending) and pending.id not in queued
            ]
    return found


def decide(visit: Visit, body: Decision) -> Taken:
    """Approve, refuse or answer, under your own name."""
    gateway, pending = visit.gateway, None
    with contextlib.suppress(UsageError):
        pending = gateway.sessions.find(body.id, body.session)
    if pending is None or not visit.person.may_decide(pending):
        raise Refused(404, "That is not waiting for you. It may have been decided or withdrawn already.")
    resumes = gateway.questions.decide(
        visit.person,
        pending,
        approved=body.approved,
        choice=body.choice,
        comment=body.comment,
        arguments=body.arguments,
    )
    return Taken(resumes)


ROUTES = [
    Route("GET", "/api/inbox", read_inbox, role="member"),
    Route("POST", "/api/decisions", decide, role="member"),
]
