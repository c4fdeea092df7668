"""The hook that ties a run to its turn: cancels, the daily budget, steering and recall."""

from itertools import takewhile
from typing import TYPE_CHECKING

from roundel.base.messages import User
from roundel.base.text import clean
from roundel.base.threads import off_loop
from roundel.gateway.message import Message
from roundel.gateway.state.inbox import Queued
from roundel.gateway.state.people import OWNER
from roundel.gateway.turns.turn import Turn
from roundel.gateway.turns.uploads import prompt_of
from roundel.harness.active_run import ActiveRun
from roundel.harness.decisions import CANCELLED, Halt
from roundel.harness.hooks import Hook
from roundel.harness.run import Run
from roundel.journal.entries import Decided
from roundel.models.model import Request
from roundel.models.tokens import tokens_in
from roundel.result import Call, Stop

if TYPE_CHECKING:
    from roundel.gateway.turns.runner import Turns

COLLECTED, RECALLED = 20, 3


class TurnHook(Hook):
    name = "Gateway"
    stops = ("A person stops it, or its sender's tokens for the day are spent.",)

    def __init__(self, turns: "Turns") -> None:
        self._turns, self._gateway = turns, turns.gateway

    def on_start(self, run: Run) -> None:
        turn = self._turns.live[run.session]
        active = turn.run = ActiveRun.behind(run)
        turn.charged = len(active.conversation.charges)
        if turn.cancelled:
            for asked in active.conversation.undecided():
                active.record(Decided(asked.id, "", False, comment="the user stopped the run before anyone decided"))

    def before_tool(self, call: Call, run: Run) -> Halt | None:
        return CANCELLED if self._turns.live[run.session].cancelled else None

    async def before_round(self, run: Run) -> Halt | None:
        turn = self._turns.live[run.session]
        if turn.cancelled:
            return CANCELLED
        if self._left(turn) <= 0:
            return Halt("Today's allowance of tokens is spent. Please come back tomorrow.", Stop.budget)
        if run.rounds and self._gateway.config.routing.busy == "steer":
            await self._steer(turn, run)
        if not run.rounds and not ActiveRun.behind(run).conversation.notes:
            await self._brief(turn, run)
        return None

    def before_model(self, request: Request, run: Run) -> None:
        if (turn := self._turns.live[run.session]).message.spender != OWNER.name:
            turn.reserved = tokens_in(request)

    def _left(self, turn: Turn) -> float:
        """A sender's other turns count while they run, or many sessions at once would each get the whole day's."""
        if (spender := turn.message.spender) == OWNER.name:
            return float("inf")
        turn.reserved = 0
        theirs = [each for each in self._turns.live.values() if each.message.spender == spender and not each.finished]
        return self._gateway.spending.left(turn.message) - sum(each.spent() + each.reserved for each in theirs)

    async def _steer(self, turn: Turn, run: Run) -> None:
        waiting = self._gateway.inbox.waiting(run.session, len(turn.rows) + COLLECTED)[len(turn.rows) :]
        if rows := same_speaker(turn.message, waiting):
            text, files = await prompt_of([row.message for row in rows])
            turn.rows += rows
            ActiveRun.behind(run).record(User(clean(text), tuple(files)))

    async def _brief(self, turn: Turn, run: Run) -> None:
        """Memories go in a note, since in the system prompt they would defeat the provider's cache."""
        memory, message = self._gateway.memory, turn.message
        if turn.aside:
            run.say(f"[Since your last turn, these scheduled messages were sent to this chat:]{turn.aside}", "aside")
            self._gateway.db.run("UPDATE chats SET aside = '' WHERE session = ? AND aside = ?", run.session, turn.aside)
        if self._gateway.agents.entries[message.agent].memory and memory.group(message.memory):
            found = await off_loop(lambda: memory.search(message.memory, message.text, RECALLED))
            seen = [
                m.text
                for m in run.messages[ActiveRun.behind(run).conversation.trim.cut :]
                if getattr(m, "note", "") == "memory"
            ]
            if new := [line for line in map(str, found) if not any(line in note for note in seen)]:
                run.say("\n".join(["[Memories that may bear on the message above:]", *new]), "memory")


def same_speaker(first: Message, rows: list[Queued]) -> list[Queued]:
    """The messages that can share a turn: one person's, in a row, to one place."""

    def fits(row: Queued) -> bool:
        m = row.message
        same = (m.person, m.address.chat, m.address.account) == (
            first.person,
            first.address.chat,
            first.address.account,
        )
        return same and m.kind == "say" and row.state == "queued" and not row.cancelled

    return list(takewhile(fits, rows))
