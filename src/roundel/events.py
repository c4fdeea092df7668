"""What `Agent.stream` yields and `on_event=` receives. Events only observe; hooks decide."""

from msgspec import Struct

from roundel.base.messages import Reply
from roundel.result import Call, Result


class Event(Struct, frozen=True, tag=True):
    @property
    def type(self) -> str:
        """The class's name."""
        return type(self).__name__


class Start(Event, frozen=True):
    session: str


class Round(Event, frozen=True):
    """A request is about to go to the model. A closing request follows the last round and allows no tools."""

    number: int
    closing: bool = False


class Text(Event, frozen=True, gc=False):
    text: str


class Reasoning(Event, frozen=True, gc=False):
    thought: str


class Restart(Event, frozen=True):
    """The stream broke and the new reply reads differently: drop the text shown so far in this round."""


class Replied(Event, frozen=True):
    reply: Reply
    seconds: float


class Called(Event, frozen=True):
    call: Call


class Returned(Event, frozen=True):
    call: Call
    seconds: float


class Nested(Event, frozen=True):
    """An event of a sub-agent. `path` names the tools through which it was reached, outermost first."""

    path: tuple[str, ...]
    call_id: str
    event: Event


class End(Event, frozen=True):
    result: Result
