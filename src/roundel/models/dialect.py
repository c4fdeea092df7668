"""What all wire formats share: encoding each message once, adapting names and ids, and gathering a reply."""

import base64
import copy
import re
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any, ClassVar

import msgspec
from msgspec import Raw, Struct, field

from roundel.base.arguments import json_of
from roundel.base.errors import ModelError
from roundel.base.messages import Attachment, Finish, Message, Reply, ToolCall, ToolResult, Usage, User
from roundel.base.text import digest
from roundel.models.model import Request, Stream, ToolSpec
from roundel.models.vendors import Vendor

Json = dict[str, Any]
Input = User | ToolResult
# Providers reject empty text in one place or another.
NO_REPLY, NO_OUTPUT = "(no reply)", "(no output)"
SCHEMA_WORDS = r"response.?(format|mime)|output_?config|text\.?format|json_?schema|structured output"
encode = msgspec.json.Encoder().encode
_SAFE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_check_object = msgspec.json.Decoder(dict[str, Any]).decode


class Settings(Struct, frozen=True):
    max_tokens: int | None = None
    temperature: float | None = None
    effort: str | None = None
    tool_choice: str | None = None
    cache: bool = True
    extra_body: Json = field(default_factory=dict)


class Reader(ABC):
    """Gathers one reply, from a whole body or from a stream's events."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream
        self.text: list[str] = []
        self.thoughts: list[str] = []
        self.usage = Usage(requests=1)
        self.usd: float | None = None
        self.ended = False  # the provider has said how the reply ends; only counts of tokens may follow

    @abstractmethod
    def whole(self, body: bytes) -> None: ...

    @abstractmethod
    def event(self, data: bytes) -> None: ...

    @abstractmethod
    def finish(self) -> tuple[Finish, list[ToolCall], Any]:
        """How the reply ended, its calls, and what must go back to this model unchanged."""

    def say(self, piece: str | None) -> None:
        if piece:
            self.text.append(_text(piece))
            if self.stream:
                self.stream.text(piece)

    def think(self, piece: str | None) -> None:
        if piece:
            self.thoughts.append(_text(piece))
            if self.stream:
                self.stream.reasoning(piece)


def _text(piece: object) -> str:
    """Parts of a reply are read as plain JSON, and a wrong type in one must reach neither listeners nor the journal."""
    if type(piece) is not str:
        raise TypeError(f"{type(piece).__name__} in the place of text")
    return piece


def cut_short() -> ModelError:
    return ModelError("The reply broke off before its end.", "connection")


class Encoded:
    """A run's messages up to the last reply, as JSON, so that each is encoded once and not once a round."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.parts: list[Raw] = []
        self.has_pause = False


class Dialect(ABC):
    messages_field: ClassVar[str] = "messages"
    call_id: re.Pattern[str] = re.compile(r"[A-Za-z0-9_-]{1,40}")
    headers: ClassVar[dict[str, str]] = {}
    reader: ClassVar[type[Reader]]
    asks_for_reasoning = False

    def __init__(self, vendor: Vendor, model: str, settings: Settings) -> None:
        self.vendor, self.model, self.settings = vendor, model, settings
        self.origin = f"{vendor.name}:{model}"
        self.typed_output = vendor.typed_output
        self.cache = settings.cache
        self._tools: dict[tuple[ToolSpec, ...], tuple[Any, dict[str, str]]] = {}

    @abstractmethod
    def path(self, stream: bool) -> str: ...

    @abstractmethod
    def fields(self, request: Request, tools: Any, choice: str | None, output: Json | None) -> Json:
        """The body without its messages. `tools` is None if there are none; None values are left out."""

    @abstractmethod
    def encode_tools(self, tools: tuple[ToolSpec, ...]) -> list[Json]: ...

    @abstractmethod
    def encode_reply(self, reply: Reply, native: Any) -> list[Json]: ...

    @abstractmethod
    def encode_inputs(self, inputs: list[Input], after: Reply | None, place: int, last: bool) -> list[Json]:
        """The results and user messages between two replies, from `place` on. With `last`, they end the request."""

    def opening(self, request: Request) -> list[Json]:
        """Messages that come before the conversation."""
        return []

    def body(self, request: Request) -> bytes:
        tools = self._tools_of(request)[0] if request.tools else None
        fields = self.fields(request, tools, self._choice(request), self._output(request))
        fields = {key: value for key, value in fields.items() if value is not None}
        if self.settings.extra_body:
            fields = merge(fields, self.settings.extra_body)
        # Messages come last, so that one request's bytes are the start of the next.
        fields.pop(self.messages_field, None)
        fields[self.messages_field] = [*self.opening(request), *self._messages(request)]
        body = encode(fields)
        # The encoder leaves half as much again to spare, held until the reply. In a large body it is never paged in.
        return bytes(memoryview(body)) if len(body) < 100_000 else body

    def _choice(self, request: Request) -> str | None:
        choice = self.settings.tool_choice
        if not request.tools:
            return None
        if not request.may_call or choice == "none":
            return "none"
        last = request.messages[-1]
        # Forced in every round, a tool call would never let the model answer.
        if choice in (None, "auto") or not isinstance(last, User) or last.note:
            return None
        return choice if choice == "required" else wire_name(str(choice))

    def _output(self, request: Request) -> Json | None:
        native = self.typed_output == "always" or (self.typed_output == "without_tools" and not request.tools)
        return request.output if native else None

    def _tools_of(self, request: Request) -> tuple[Any, dict[str, str]]:
        tools = tuple(request.tools)
        found = self._tools.get(tools)
        if found is None:
            if len(self._tools) > 64:
                self._tools.clear()
            encoded = self.encode_tools(tools)
            # As a list, they can be merged with a provider's own tools from `extra_body`.
            mergeable = self.settings.extra_body.keys() & {"tools", "toolConfig"}
            names = {wire_name(tool.name): tool.name for tool in tools}
            found = self._tools[tools] = encoded if mergeable else Raw(encode(encoded)), names
        return found

    def _messages(self, request: Request) -> list[Raw]:
        done: Encoded = request.memo.get(self) or request.memo.setdefault(self, Encoded())
        messages, count = request.messages, len(done.messages)
        done.has_pause = done.has_pause or any(isinstance(m, Reply) and m.finish == "paused" for m in messages[count:])
        messages = self._past_pauses(messages) if done.has_pause else messages
        if messages[:count] != done.messages:  # trimmed, or changed by a hook
            done.messages, done.parts, count = [], [], 0
        inputs: list[Input] = []
        after = messages[count - 1] if count else None
        assert after is None or isinstance(after, Reply)
        for message in messages[count:]:
            if not isinstance(message, Reply):
                inputs.append(message)
                continue
            wire = self.encode_inputs(inputs, after, len(done.messages), False) if inputs else []
            wire += self.encode_reply(message, self.native_of(message))
            done.parts.append(_run_of(wire))
            done.messages += [*inputs, message]
            inputs, after = [], message
        if not inputs:
            return done.parts
        return [*done.parts, _run_of(self.encode_inputs(inputs, after, len(done.messages), True))]

    def _past_pauses(self, messages: list[Message]) -> list[Message]:
        """A paused reply is half a turn, which only its own model can take up, and only straight away."""
        backwards: list[Message] = []
        continues, wants_user = True, True
        for message in reversed(messages):
            if isinstance(message, Reply) and message.finish == "paused" and not message.calls:
                continues = continues and message.model == self.origin
                if not continues:
                    backwards += [User("Continue.")] * wants_user
                    message = msgspec.structs.replace(message, native=None)
            else:
                continues = isinstance(message, Reply) and message.model == self.origin and message.finish == "done"
                continues = continues and not getattr(message, "dropped", ())
            backwards.append(message)
            wants_user = isinstance(message, Reply)
        return backwards[::-1]

    def native_of(self, reply: Reply) -> Any:
        """Signed reasoning goes back to the model that made it and to no other, and only with all that followed it."""
        whole = reply.finish == "paused" or (reply.finish == "done" and (reply.calls or reply.text.strip()))
        return reply.native if reply.model == self.origin and whole and not reply.dropped else None

    def wire_id(self, call_id: str) -> str:
        """Nine letters and digits suit every provider."""
        return call_id if self.call_id.fullmatch(call_id) else digest(call_id, 9)

    def reply(self, reader: Reader, request: Request) -> Reply:
        finish, calls, native = reader.finish()
        names = self._tools_of(request)[1] if calls and request.tools else {}
        calls = [ToolCall(_text(c.id or ""), _text(names.get(c.name, c.name)), _text(json_of(c))) for c in calls]
        usage = Usage(*[max(int(count), 0) for count in msgspec.structs.astuple(reader.usage)])
        text, thoughts = "".join(reader.text), "".join(reader.thoughts)
        return Reply(text, tuple(calls), thoughts, finish, usage, reader.usd, self.origin, native)

    def without(self, error: ModelError, request: Request) -> "Dialect | None":
        """This dialect less an optional feature that the error names, or None if it names none that was used."""
        plainer, message = copy.copy(self), str(error).lower()
        if self._output(request) and re.search(SCHEMA_WORDS, message):
            plainer.typed_output = "never"
        elif self.cache and re.search(r"cache_?(point|control)|prompt.cach", message):
            plainer.cache, plainer._tools = False, {}
        elif self.asks_for_reasoning and "encrypted content is not supported" in message:
            plainer.asks_for_reasoning = False
        else:
            return None
        return plainer


def _run_of(messages: list[Json]) -> Raw:
    """Several items of a JSON array, ready to stand among others."""
    return Raw(encode(messages)[1:-1])


def merge(base: Any, extra: Any) -> Any:
    """Objects merge and lists join; anything else is replaced."""
    if isinstance(base, dict) and isinstance(extra, dict):
        return {**base, **{key: merge(base.get(key), value) for key, value in extra.items()}}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra


@lru_cache(maxsize=4096)
def wire_name(name: str) -> str:
    """A tool's name as every provider accepts it."""
    if _SAFE_NAME.fullmatch(name):
        return name
    return f"{re.sub(r'^(?![A-Za-z])|[^A-Za-z0-9_-]', '_', name)[:55]}_{digest(name, 8)}"


def safe_arguments(call: ToolCall) -> str:
    """Broken JSON in the history makes many servers reject every later request. The error result quotes it."""
    try:
        _check_object(call.arguments)
    except (ValueError, RecursionError):
        return "{}"
    return call.arguments


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{base64.b64encode(attachment.data).decode()}"


def result_text(result: ToolResult) -> str:
    """For dialects that have no flag for an error."""
    return f"Error: {result.text}" if result.is_error else result.text or NO_OUTPUT


def filled(text: str, otherwise: str) -> str:
    return text if text and not text.isspace() else otherwise


def present(**values: Any) -> Json | None:
    """The values that are set, or None if none is."""
    return {key: value for key, value in values.items() if value is not None} or None
