"""What a run gives back."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from roundel.base.messages import Message, Usage
from roundel.base.text import clip, to_json

if TYPE_CHECKING:
    from roundel.models.cost import Cost


class Stop(StrEnum):
    """Why a run ended."""

    answer = "answer"
    round_cap = "round_cap"
    budget = "budget"
    repeating = "repeating"
    cancelled = "cancelled"
    approval = "approval"
    truncated = "truncated"
    refused = "refused"
    stopped = "stopped"
    unverified = "unverified"
    invalid_output = "invalid_output"
    context_full = "context_full"


class Call(Struct, frozen=True):
    """One step of the trajectory. `result` is empty until `done`."""

    id: str
    name: str
    arguments: dict[str, Any]
    result: str = ""
    is_error: bool = False
    data: Any = None
    done: bool = False

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(f'{key}={to_json(value)}' for key, value in self.arguments.items())})"

    def __str__(self) -> str:
        if not self.done:
            return self.signature
        return f"{self.signature} -> {'error: ' * self.is_error}{clip(self.result, 200)}"


class Pending(Struct, frozen=True):
    """A call that waits for a person: an approval or, when it has `choices`, a question."""

    id: str
    session: str
    name: str
    arguments: dict[str, Any]
    question: str
    reviewer: str = ""
    choices: tuple[str, ...] = ()
    agent: str = ""


class Charge(Struct, frozen=True, gc=False):
    """One model request: who made it, on which model, and what it used."""

    agent: str
    model: str
    usage: Usage
    usd: float | None
    at: float


class Result(Struct, frozen=True):
    """The end of a run. Check `stop` before trusting `text`: only `answer` means that all went well."""

    text: str
    stop: Stop
    reason: str
    session: str
    rounds: int
    usage: Usage  # with that of its sub-agents
    calls: list[Call]
    messages: list[Message]  # the whole conversation, fit to pass as `history=`
    pending: list[Pending]
    charges: list[Charge]
    output: Any = None
    kept: dict[str, Any] = {}  # the last thing of each kind that hooks kept this turn

    def __str__(self) -> str:
        return self.text or f"[{self.stop}] {self.reason}"

    def __repr__(self) -> str:
        return f"Result(text={clip(self.text, 200)!r}, stop={self.stop.value!r}, rounds={self.rounds})"

    @property
    def cost(self) -> "Cost":
        """What the run cost, in all, by model and by agent. Prices load on first use."""
        from roundel.models.cost import cost_of

        return cost_of(self.charges)
