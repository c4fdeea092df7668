"""One agent's conversation, as it follows from the journal's entries."""

from bisect import bisect
from collections.abc import Iterator
from typing import Any

from roundel.base.arguments import arguments_of
from roundel.base.messages import Message, Reply, ToolCall, ToolResult, Usage, User, in_call_order
from roundel.journal.entries import (
    Asked,
    Began,
    Decided,
    Ended,
    History,
    Noted,
    Queued,
    Record,
    Spent,
    Started,
    Trimmed,
)
from roundel.models.cost import Charge
from roundel.result import Call, Stop

# Notes of these kinds announce the closing request.
CLOSING = {f"closing:{stop}": stop for stop in Stop}
UNFINISHED = ("paused", "cancelled")
NO_USAGE = Usage()
NO_TRIM = Trimmed()


class Conversation:
    """Built the same way during a run and after a restart, so the two cannot differ."""

    def __init__(self, parent: "Conversation | None" = None, call_id: str = "") -> None:
        self.parent = parent
        self.call_id = call_id  # the parent's call under which a sub-agent's run hangs
        self.began = Began()
        self.system = ""
        self.tools: dict[str, int] = {}
        self.messages: list[Message] = []
        self.ids: set[str] = set()
        self.trim = NO_TRIM
        self.turns = 0
        self.queued: list[User] = []
        self.replied_at = 0.0
        self.measured: int | None = None  # the last reply whose usage still tells the size of the view before it
        self.children: dict[str, list[str]] = {}  # the branches of sub-agents, by call
        self.open: dict[str, ToolCall] = {}  # calls of the last reply that have no result
        self.started: set[str] = set()
        self.asked: dict[str, list[Asked]] = {}
        self.decided: dict[str, Decided] = {}
        self._places: dict[str, int] = {}
        self._filled: list[int] = []
        self._begin_turn()

    def _begin_turn(self) -> None:
        """A turn runs from a person's message to the next one, across any resumes."""
        self.turn_start = len(self.messages)  # the place of the person's message
        self.rounds = 0
        self.usage = NO_USAGE
        self.charges: list[Charge] = []
        self.finished: list[tuple[ToolCall, ToolResult]] = []  # this turn's calls, in the order in which they ended
        self.changed: dict[str, dict[str, Any]] = {}  # the arguments that calls ran with, if not the model's own
        self.notes: list[str] = []  # the kind of each note to the model
        self.kept: dict[str, Any] = {}
        self.closing: User | None = None  # the note that announced the closing request, once a limit is reached
        self.closed = False  # the closing request has had its reply
        self.ended: Ended | None = None

    @property
    def answer(self) -> Reply | None:
        """The last message, if it is a reply that asks for nothing more."""
        last = self.messages[-1]
        return last if isinstance(last, Reply) and not last.calls and last.finish not in UNFINISHED else None

    def apply(self, record: Record) -> None:
        entry = record.entry
        if isinstance(entry, Reply):
            self._add_reply(entry, record.at)
        elif isinstance(entry, Started):
            self.started.add(entry.call_id)
            if entry.arguments is not None:
                self.changed[entry.call_id] = entry.arguments
        elif isinstance(entry, ToolResult):
            self._add_result(entry)
        elif isinstance(entry, User):
            self._add_user(entry)
        elif isinstance(entry, Began):
            self._begin_run(entry)
        elif isinstance(entry, Ended):
            self.ended = entry
        elif isinstance(entry, Asked):
            self.asked.setdefault(entry.call_id, []).append(entry)
        elif isinstance(entry, Decided):
            self.decided[entry.id] = entry
        elif isinstance(entry, Trimmed):
            self.trim = entry
            self.measured = None
        elif isinstance(entry, Noted):
            self.kept[entry.kind] = entry.value
        elif isinstance(entry, Queued):
            self.queued.append(entry.message)
        elif isinstance(entry, Spent):
            self._charge(Charge(entry.agent or self.began.agent, entry.model, entry.usage, entry.usd, record.at))
        elif isinstance(entry, History):
            self.messages += entry.messages
            self.ids.update(m.call_id for m in entry.messages if isinstance(m, ToolResult))
            self._begin_turn()

    def _begin_run(self, began: Began) -> None:
        self.began = began
        self.ended = None
        if began.system is not None:
            self.system = began.system
            self.measured = None
        if began.tools is not None:
            self.tools = began.tools
            self.measured = None

    def _add_user(self, message: User) -> None:
        self._require_settled()
        if message.note:
            self.notes.append(message.note)
            if message.note in CLOSING:
                self.closing = message
        else:
            self._begin_turn()
            self.turns += 1
            self.queued = self.queued[1:]
        self.messages.append(message)

    def _add_reply(self, reply: Reply, at: float) -> None:
        self._require_settled()
        self.measured = len(self.messages)
        self.messages.append(reply)
        self.replied_at = at
        if self.closing is None:
            self.rounds += 1
        self.closed = self.closing is not None and reply.finish != "cancelled"
        self._charge(Charge(self.began.agent, reply.model, reply.usage, reply.usd, at))
        if reply.calls:
            self.open = {call.id: call for call in reply.calls}
            self._places = {call_id: place for place, call_id in enumerate(self.open)}
            self._filled = []
            self.started = set()
            self.asked = {}
            self.decided = {}
            self.ids.update(self.open)

    def _add_result(self, result: ToolResult) -> None:
        """Results are recorded as they end, and take their place here in the order of the calls."""
        call = self.open.pop(result.call_id, None)
        if call is None:
            raise ValueError(f"a result for {result.call_id!r}, which is not an open call")
        place = self._places[call.id]
        earlier = bisect(self._filled, place)
        self.messages.insert(len(self.messages) - len(self._filled) + earlier, result)
        self._filled.insert(earlier, place)
        self.finished.append((call, result))

    def _require_settled(self) -> None:
        if self.open:
            raise ValueError(f"a message comes before the result of call {next(iter(self.open))!r}")

    def _charge(self, charge: Charge) -> None:
        for conversation in self.upwards():
            conversation.usage += charge.usage
            conversation.charges.append(charge)

    def upwards(self) -> Iterator["Conversation"]:
        conversation: Conversation | None = self
        while conversation:
            yield conversation
            conversation = conversation.parent

    def undecided(self) -> list[Asked]:
        """The questions that still matter: their call is open, and so is every call above it."""
        waiting = [a for call_id in self.open for a in self.asked.get(call_id, ()) if a.id not in self.decided]
        return waiting if waiting and all(c.call_id in c.parent.open for c in self.upwards() if c.parent) else []

    def calls(self) -> list[Call]:
        """This turn's trajectory, in the order of the calls."""
        asked = {call.id: call for call, _ in self.finished}
        calls = []
        for result in self.messages[self.turn_start :]:
            if isinstance(result, ToolResult):
                arguments = self.changed.get(result.call_id)
                arguments = arguments_of(asked[result.call_id]) if arguments is None else arguments
                calls.append(Call.ended(result, arguments))
        return calls

    def transcript(self) -> list[Message]:
        """The messages, with a stand-in result for each open call, so that any provider accepts them."""
        if not self.open:
            return list(self.messages)
        split = len(self.messages) - len(self._filled)
        reply = self.messages[split - 1]
        assert isinstance(reply, Reply)
        results = {m.call_id: m for m in self.messages[split:] if isinstance(m, ToolResult)}
        return [*self.messages[:split], *in_call_order(reply.calls, results, "No result: the call was still waiting.")]
