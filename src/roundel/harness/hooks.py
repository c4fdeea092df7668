"""The one way to extend a run: a hook sees each step and returns a decision, or None to go on."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from roundel.base.errors import ModelError, UsageError
from roundel.base.messages import Reply
from roundel.models.model import Request
from roundel.result import Call, Result, Stop

if TYPE_CHECKING:
    from roundel.harness.run import Run
    from roundel.harness.tool import Tool


class Change(Struct, frozen=True):
    """Go on with this instead: a request, a reply, a call's arguments, a result's text or the answer's text."""

    value: Any


class Deny(Struct, frozen=True):
    """Do not run this call, or do not accept this result, reply or answer. The model is told why."""

    reason: str


class Ask(Struct, frozen=True):
    """Pause for a person. From `before_tool` it asks for approval; a tool returns it, with choices, as a question.

    With `again`, an idempotent tool runs once more after the answer, and finds it in `context.answers`.
    """

    question: str
    reviewer: str = ""
    choices: Sequence[str] = ()
    again: bool = False


class Halt(Struct, frozen=True):
    """End the run. With `last_word`, from `before_round`, the model first gets one request without tools."""

    reason: str
    stop: Stop = Stop.stopped
    text: str = ""
    last_word: bool = False


class Retry(Struct, frozen=True):
    """From `on_error`: prepare the request afresh and send it again."""


Decision: TypeAlias = Change | Deny | Ask | Halt | Retry
Verdict: TypeAlias = Decision | Awaitable[Decision | None] | None


class Hook:
    """Override the steps that you care about, with `def` or `async def`. A hook that raises denies.

    One hook serves many runs at once, so keep a run's state in `run.state[self]`.
    """

    name = "Hook"  # its class's by default
    tools: Sequence["Tool | Callable[..., Any]"] = ()  # added to the agent's
    instructions = ""  # added to the system prompt
    inherited = False  # whether it also sees the steps of sub-agents
    holds_text = False  # whether to show no text, streamed or cut off, that has not passed `on_answer`
    corrections = 2  # how often in a turn it may send an answer back
    gives_up = Stop.unverified  # how the run ends after that
    recorded = True  # whether the journal notes each answer that it passes
    stops: Sequence[str] = ()  # for `describe`: when it stops a run
    checks = ""  # for `describe`: what it checks in an answer

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def on_start(self, run: "Run") -> Verdict:
        """A run begins or resumes."""

    def before_round(self, run: "Run") -> Verdict:
        """The model's turn has come, and no request is built yet. `run.say` adds a note for it."""

    def before_model(self, request: Request, run: "Run") -> Verdict:
        """A request is about to be sent. Changing it changes what the model sees, never the record."""

    def on_error(self, error: ModelError, run: "Run") -> Verdict:
        """A request failed for good. Unless a hook decides otherwise, the error is raised."""

    def after_model(self, reply: Reply, run: "Run") -> Verdict:
        """A reply has come, and is not yet recorded."""

    def before_tool(self, call: Call, run: "Run") -> Verdict:
        """A call to a registered tool has valid arguments, and is about to run."""

    def after_tool(self, call: Call, run: "Run") -> Verdict:
        """A call has its result or its error, which is not yet recorded."""

    def on_answer(self, text: str, run: "Run") -> Verdict:
        """The model has answered."""

    def on_end(self, result: Result, run: "Run") -> Awaitable[None] | None:
        """The run has its result. Nothing can change now."""

    def close(self) -> None:
        """The agent is being closed."""


POINTS = tuple(name for name in vars(Hook) if name.startswith(("on_", "before_", "after_")))
Points: TypeAlias = dict[str, list[tuple[Hook, Callable[..., Any]]]]


def overrides(hook: Hook, point: str) -> bool:
    return getattr(getattr(hook, point), "__func__", None) is not getattr(Hook, point)


def points_of(hooks: Iterable[Hook]) -> Points:
    """Who wants to see each step, worked out once so that a round calls no empty methods."""
    return {point: [(hook, getattr(hook, point)) for hook in hooks if overrides(hook, point)] for point in POINTS}


class FunctionHook(Hook):
    """A function at some points. It gets the run too if it has a parameter named `run`."""

    def __init__(self, function: Callable[..., Any], *points: str) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self.checks = (function.__doc__ or "").strip().partition("\n")[0]
        try:
            wants_run = "run" in inspect.signature(function).parameters
        except ValueError:  # a built-in
            wants_run = False
        for point in points:
            setattr(self, point, lambda value, run: function(value, run=run) if wants_run else function(value))


def before_tool(function: Callable[..., Any]) -> Hook:
    """A hook from a function that gets each `Call` before it runs."""
    return FunctionHook(function, "before_tool")


def after_tool(function: Callable[..., Any]) -> Hook:
    """A hook from a function that gets each `Call` with its result."""
    return FunctionHook(function, "after_tool")


def on_answer(function: Callable[..., Any]) -> Hook:
    """A hook from a function that gets the answer's text."""
    return FunctionHook(function, "on_answer")


def as_hook(hook: Hook | Callable[..., Any]) -> Hook:
    if isinstance(hook, Hook):
        return hook
    if isinstance(hook, type) or not callable(hook):
        raise UsageError(f"A hook is a function or an instance of a Hook subclass, and {hook!r} is neither.")
    return FunctionHook(hook, "before_tool", "after_tool")
