"""The calls of a session, by any of its agents, that may or may not have taken effect."""

from collections.abc import Iterable, Iterator
from enum import Enum
from typing import Any

from msgspec import Struct

from roundel.base.arguments import arguments_of
from roundel.base.errors import Fault
from roundel.base.messages import Message, Reply, ToolCall, ToolResult
from roundel.journal.untyped_errors import fault_from_text


class Stage(Enum):
    """A message counts as a person's word on a call only if they could know of the doubt when they wrote it."""

    untold = "untold"
    told = "told"  # a run has ended since
    released = "released"  # and a person has written after that


class Doubt(Struct):
    name: str
    arguments: list[dict[str, Any]]  # as the model sent them, and as they ran
    stage: Stage = Stage.untold


def is_in_doubt(result: ToolResult) -> bool:
    """For an error result."""
    return (result.fault or fault_from_text(result.text, ())) in (Fault.unknown, Fault.unfinished)


class Doubts:
    """Each doubt lasts until a call with the same idempotency key ends well."""

    def __init__(self) -> None:
        self.by_key: dict[str, Doubt] = {}

    def add(self, key: str, call: ToolCall, ran_with: dict[str, Any] | None = None) -> None:
        earlier = self.by_key[key].arguments if key in self.by_key else []
        latest = [arguments_of(call)] if ran_with is None else [arguments_of(call), ran_with]
        self.by_key[key] = Doubt(call.name, earlier + [each for each in latest if each not in earlier])

    def about(self, name: str) -> Iterator[tuple[str, Doubt]]:
        return ((key, doubt) for key, doubt in list(self.by_key.items()) if doubt.name == name)

    def retried(self, key: str) -> None:
        """A person's word is good for one attempt."""
        if key in self.by_key:
            self.by_key[key].stage = Stage.untold

    def settle(self, result: ToolResult) -> None:
        if not result.is_error or result.fault is Fault.withheld:
            self.by_key.pop(result.key, None)

    def advance(self, old: Stage, new: Stage) -> None:
        for doubt in list(self.by_key.values()):
            if doubt.stage is old:
                doubt.stage = new

    def read_history(self, messages: Iterable[Message]) -> None:
        """Messages from elsewhere come from runs that have ended."""
        calls: dict[str, ToolCall] = {}
        for message in messages:
            if isinstance(message, Reply):
                calls = {call.id: call for call in message.calls}
            elif isinstance(message, ToolResult) and message.key:
                self.settle(message)
                if message.is_error and is_in_doubt(message) and message.call_id in calls:
                    self.add(message.key, calls[message.call_id])
        self.advance(Stage.untold, Stage.told)
