"""What a model is: a name, and one method."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct, field

from roundel.base.messages import Message, Reply, Usage

if TYPE_CHECKING:
    from roundel.harness.tool import Tool

DEFAULT_WINDOW = 128_000


class Stream(Protocol):
    """Where a model hands the pieces of its reply as they arrive."""

    def text(self, piece: str) -> None: ...

    def reasoning(self, piece: str) -> None: ...

    def rewind(self) -> None:
        """The reply is about to start again from its beginning."""


class Request(Struct, frozen=True):
    system: str
    messages: list[Message]
    tools: Sequence["Tool"] = ()
    may_call: bool = True  # False in a closing request: the tools stay listed, so that the prefix does not change
    output: dict[str, Any] | None = None  # the JSON schema of a typed answer
    stream: Stream | None = None  # set when someone is watching
    purpose: str = "round"  # or "summary"
    session: str = ""
    memo: dict[object, Any] = field(default_factory=dict)  # lasts for the run; a model may keep its work here

    def replace(self, **changes: Any) -> "Request":
        from msgspec.structs import replace

        return replace(self, **changes)


class Model(Protocol):
    """A model may also have `context_window` (tokens), `price` and `close()`."""

    @property
    def name(self) -> str: ...

    async def reply(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""


class Price(Struct, frozen=True):
    """US dollars a million tokens. Cached tokens cost the same as other input unless stated."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None

    def of(self, usage: Usage) -> float:
        read, write = (self.input if rate is None else rate for rate in (self.cached, self.cache_write))
        fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        inputs = fresh * self.input + usage.cached_tokens * read + usage.cache_write_tokens * write
        return round((inputs + usage.output_tokens * self.output) / 1e6, 12)
