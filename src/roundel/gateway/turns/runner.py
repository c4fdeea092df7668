"""Draining a session's inbox, a turn at a time."""

import asyncio
import contextlib
import logging
from typing import TYPE_CHECKING

from roundel.base.errors import ModelError, StoreError, UsageError
from roundel.base.text import clean
from roundel.gateway.message import Message, Outcome
from roundel.gateway.state.inbox import Queued
from roundel.gateway.turns import questions
from roundel.gateway.turns.live import Broadcast
from roundel.gateway.turns.turn import Turn
from roundel.gateway.turns.turn_hook import COLLECTED, TurnHook, same_speaker
from roundel.gateway.turns.uploads import prompt_of
from roundel.result import Stop

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
MAX_ATTEMPTS = 10  # a message that brings the process down must not do so for ever
TYPING_SECONDS = 4


class Turns:
    def __init__(self, gateway: "Gateway") -> None:
        self.gateway, self.live = gateway, dict[str, Turn]()
        self.hook = TurnHook(self)

    def _next_rows(self, session: str) -> list[Queued]:
        inbox = self.gateway.inbox
        rows = inbox.waiting(session, 1)
        if rows and rows[0].state == "running":
            return [row for row in inbox.waiting(session, self.gateway.config.limits.queue) if row.state == "running"]
        if rows and self.gateway.config.routing.busy == "collect":
            return same_speaker(rows[0].message, inbox.waiting(session, COLLECTED)) or rows
        return rows

    async def take_next(self, session: str) -> bool:
        gateway = self.gateway
        if session in self.live or not (rows := self._next_rows(session)):
            return False
        turn = Turn(gateway, rows)
        self.live[session], gateway.store.witnesses[session] = turn, turn.witness
        try:
            with gateway.signals.listening(f"stop:{session}", turn.check_cancel):
                await self._take(turn, rows[0])
        except StoreError:
            raise
        except Exception as error:
            if not isinstance(error, ModelError | UsageError):
                log.exception("A turn failed.", extra={"session": session})
            if not turn.finished:
                turn.fail(clean(f"{type(error).__name__}: {error}"))
        finally:
            del self.live[session], gateway.store.witnesses[session]
            turn.run = None
        return True

    async def _take(self, turn: Turn, first: Queued) -> None:
        gateway, message = self.gateway, turn.message
        if message.kind == "reset":
            return self._reset(turn)
        if first.cancelled and first.state == "queued" and not (message.kind == "resume" and turn.was_paused):
            return turn.finish(Outcome("", Stop.cancelled.value))
        if first.attempts >= MAX_ATTEMPTS:
            return turn.fail(f"It was begun {MAX_ATTEMPTS} times, and the gateway stopped each time.")
        if message.kind == "resume" and not (turn.was_paused or first.attempts):
            return turn.finish(Outcome("Nothing is waiting any more.", "command"))
        if message.decision:
            questions.record(gateway, message)
        agent, watch = (
            gateway.agents.for_message(message),
            Broadcast(gateway, message, first.id) if message.live else None,
        )
        channel = None if message.job else gateway.channels.get(message.address.account)
        typing = channel and asyncio.create_task(self._show_typing(message))
        try:
            if first.state == "running" or message.kind == "resume":
                result = await agent.aresume(message.session, deps=message, on_event=watch)
            else:
                text, files = await prompt_of([row.message for row in turn.rows])
                known = message.history and gateway.store.read(message.session)
                history = None if known else message.history
                result = await agent.arun(
                    text, session=message.session, history=history, deps=message, files=files, on_event=watch
                )
        finally:
            if typing:
                typing.cancel()
        if not turn.finished:  # the run had nothing to record
            turn.finish(Outcome(result.text or result.reason, result.stop.value))

    async def _show_typing(self, message: Message) -> None:
        await asyncio.sleep(0.05)  # an instant reply needs none
        with contextlib.suppress(Exception):
            while True:
                await self.gateway.channels[message.address.account].typing(message.address)
                await asyncio.sleep(TYPING_SECONDS)

    def _reset(self, turn: Turn) -> None:
        """The old conversation is kept under another id, so the chat's own id always names the current one."""
        db, session = turn.db, turn.message.session
        archive = f"{session[:450]}~{turn.rows[0].id}"
        with self.gateway.store.locked(session), db.transaction():
            if db.run("UPDATE sessions SET id = ? WHERE id = ?", archive, session):
                columns = "person, sender, agent, collection"
                db.run(
                    f"INSERT INTO chats (session, {columns}) SELECT ?, {columns} FROM chats WHERE session = ?",
                    archive,
                    session,
                )
            db.run("UPDATE outbox SET session = ? WHERE session = ?", archive, session)
            db.run("UPDATE chats SET aside = '' WHERE session = ?", session)
            turn.finish(Outcome("We are starting afresh.", "command"))
