"""Calls that wait for a person: putting them to the right one, and going on once they have decided."""

import contextlib
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from roundel.base.errors import UsageError
from roundel.base.text import digest
from roundel.gateway.channel import Address
from roundel.gateway.message import Message, Outcome, address_from, message_from
from roundel.gateway.routing import session_id
from roundel.gateway.state.people import OWNER, NotAllowed, Person
from roundel.journal.entries import Decided
from roundel.journal.journal import Journal
from roundel.journal.sessions import Sessions
from roundel.result import Call, Pending

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway


def wording(pending: Pending, prefix: str | None) -> str:
    """`prefix` begins a command where this will be read. None where there are no commands."""
    # A person must see all of what they allow, and nothing in it may close the block that shows it.
    call = Call(pending.id, pending.name, pending.arguments).signature.replace("`", "\\u0060")
    shown = pending.question if pending.choices else f"{pending.question}\n```\n{call}\n```"
    if prefix is None:
        return f"{shown}\nDecide it in the console, or with `roundel approvals`. Its id is {pending.id}."
    if pending.choices:
        return f"{shown}\nReply `{prefix}answer {pending.id} CHOICE`, with one of: {', '.join(pending.choices)}."
    return f"{shown}\nReply `{prefix}approve {pending.id}` or `{prefix}deny {pending.id}`."


def _prefix(gateway: "Gateway", to: Address) -> str | None:
    if to.account in gateway.channels:
        return gateway.channels[to.account].prefix
    return None if to.chat.startswith(session_id("api")) else "/"


def ask(gateway: "Gateway", message: Message, waiting: list[Pending]) -> str:
    """Gives what to say in the chat that asked. Whoever else must decide is written to directly."""
    sender, parts = gateway.people.named(message.person), []
    for pending in waiting:
        if sender.may_decide(pending):
            parts.append(wording(pending, _prefix(gateway, message.address)))
            continue
        decider = pending.reviewer or OWNER.name
        parts.append(f"This is waiting for {pending.reviewer or 'the owner'} to decide.")
        if to := gateway.address_of(decider):
            text = f"For {message.person}: {wording(pending, _prefix(gateway, to))}"
        elif pending.reviewer and gateway.people.spelt_or_none(decider) is None:
            text = f"{pending.name} waits for {decider}, who has no token and is on no channel. See: roundel people add"
            to, decider = gateway.owner_address(), OWNER.name
        else:
            continue  # it is in their inbox in the console
        gateway.outbox.put(f"ask:{pending.id}", to, text, session=message.session, person=decider)
    return "\n\n".join(dict.fromkeys(parts))


def withdraw(gateway: "Gateway", asked: list[Pending], journal: Journal, outcome: Outcome) -> Outcome:
    """Tell both sides of the questions that a turn has ended without anyone's decision."""
    settled = {each.id for each in journal.pending()}
    settled |= {r.entry.id for r in journal.records if isinstance(r.entry, Decided) and r.entry.by}
    text = outcome.text
    for pending in (each for each in asked if each.id not in settled):
        notice = f"The request for {pending.name} ({pending.id}) is withdrawn, and it was not run."
        if row := gateway.db.row("SELECT address, person FROM outbox WHERE key = ?", f"ask:{pending.id}"):
            gateway.outbox.put(f"withdrawn:{pending.id}", address_from(row[0]), notice, person=row[1])
        text = text and f"{text}\n\n({notice})"
    return Outcome(text, outcome.stop)


def find(gateway: "Gateway", request: str) -> Pending:
    for (session,) in gateway.db.rows("SELECT session FROM chats WHERE paused > 0 ORDER BY paused DESC"):
        with contextlib.suppress(UsageError):
            return gateway.sessions.find(request, session)
    return gateway.sessions.find(request)


def decide(gateway: "Gateway", person: Person, pending: Pending, approved: bool, **how: Any) -> int | None:
    """Queue a decision behind whatever its session is doing, and give the id of the message that resumes it.

    `how` is a `choice`, a `comment` or edited `arguments`. A session that the gateway does not run is only decided.
    """
    if not person.may_decide(pending):
        raise NotAllowed(f"Only {pending.reviewer or 'the owner or a reviewer'} can decide that.")
    decision = Sessions.decision(pending, person.name, approved, **how)
    with gateway.db.transaction():
        if waiting := gateway.db.value("SELECT waiting FROM chats WHERE session = ?", pending.session):
            resume = replace(message_from(waiting), decision=decision)
            if key := gateway.inbox.put("decision", pending.id, resume):
                return key
            raise UsageError("That has been decided already.")
    gateway.sessions.decide(pending, decision)
    return None


def record(gateway: "Gateway", message: Message) -> None:
    """It may be in the journal already, from before a crash; or a new message may have withdrawn the question."""
    assert isinstance(message.decision, Decided)
    for pending in gateway.sessions.pending(message.session):
        if pending.id == message.decision.id:
            gateway.sessions.decide(pending, message.decision)


def resume_decided(gateway: "Gateway") -> None:
    """Take up the decisions that were made with `roundel approvals`."""
    sql = """
        SELECT session, waiting, updated FROM chats JOIN sessions ON sessions.id = session
        WHERE paused > 0 AND updated > paused AND status = 'approval'
        AND NOT EXISTS (SELECT 1 FROM inbox WHERE inbox.session = chats.session AND state != 'done')"""
    for session, waiting, updated in gateway.db.rows(sql):
        gateway.inbox.put("decision", digest(f"{session} {updated}", 32), message_from(waiting))
