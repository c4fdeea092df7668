"""OpenAI Responses. Nothing is stored with the provider: each request carries the whole conversation."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from roundel.base.errors import ModelError
from roundel.base.messages import Attachment, Finish, Reply, ToolCall, ToolResult, Usage
from roundel.models.dialect import (
    NO_REPLY,
    Dialect,
    Input,
    Json,
    Reader,
    Settings,
    cut_short,
    data_url,
    filled,
    present,
    result_text,
    safe_arguments,
    wire_name,
)
from roundel.models.failures import failure
from roundel.models.model import Request, Stream, ToolSpec
from roundel.models.schemas import strict_schema, tool_schema
from roundel.models.vendors import Vendor

TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")
THOUGHT_EVENTS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Body(Struct):
    status: str | None = None
    output: list[Json] | None = None
    incomplete_details: Json | None = None
    usage: Json | None = None
    error: Any = None


class Event(Struct, gc=False):
    type: str = ""
    delta: Any = None
    item: Json | None = None
    response: Body | None = None
    error: Any = None


_decode_event = msgspec.json.Decoder(Event).decode
_decode_body = msgspec.json.Decoder(Body).decode


class ResponsesReader(Reader):
    def __init__(self, stream: Stream | None) -> None:
        super().__init__(stream)
        self.items: list[Json] = []
        self.body: Body | None = None

    def whole(self, body: bytes) -> None:
        self.body = _decode_body(body)
        if self.body.output is None and not self.body.status:
            raise failure(body)

    def event(self, data: bytes) -> None:
        if data.startswith(b"[DONE]"):
            return
        event = _decode_event(data)
        if event.type in TEXT_EVENTS:
            self.say(event.delta)
        elif event.type in THOUGHT_EVENTS:
            self.think(event.delta)
        elif event.type == "response.output_item.done" and event.item:
            self.items.append(event.item)  # the copy in `added` may be partial
        elif event.type in LAST_EVENTS:
            self.body, self.ended = event.response, True
        elif event.type == "error" or event.error:
            raise failure(data)

    def finish(self) -> tuple[Finish, list[ToolCall], Any]:
        body = self.body
        if body is None:
            raise cut_short()
        if body.error or body.status == "failed":
            raise failure(body.error or {})
        if body.status in ("queued", "in_progress", "cancelled"):
            raise ModelError(f"The response is {body.status}. Background mode is not supported.", "request")
        self._count(body.usage or {})
        items = self.items if len(self.items) >= len(body.output or ()) else body.output or []
        said = [item for item in items if item["type"] == "message"]
        said = [item for item in said if item.get("phase") == "final_answer"] or said  # without its commentary
        parts = [part for item in said for part in item.get("content") or ()]
        thoughts = [p for i in items if i["type"] == "reasoning" for p in i.get("summary") or i.get("content") or ()]
        self.text = [part.get("text") or part.get("refusal") or "" for part in parts] or self.text
        self.thoughts = ["\n\n".join(part.get("text", "") for part in thoughts)] if thoughts else self.thoughts
        called = [item for item in items if item["type"] == "function_call"]
        calls = [ToolCall(item.get("call_id") or "", item["name"], item.get("arguments") or "") for item in called]
        finish: Finish = "done"
        refused = any(part.get("refusal") is not None for part in parts)
        if refused or (body.incomplete_details or {}).get("reason") == "content_filter":
            finish = "refused"
        elif body.status == "incomplete" or any(item.get("status") == "incomplete" for item in called):
            finish = "truncated"
        plain = all(item["type"] in ("message", "function_call") and not item.get("phase") for item in items)
        return finish, calls, None if plain or all(item["type"] == "reasoning" for item in items) else items

    def _count(self, usage: Json) -> None:
        cache = usage.get("input_tokens_details") or {}
        self.usage = Usage(
            usage.get("input_tokens") or 0,
            usage.get("output_tokens") or 0,
            cache.get("cached_tokens") or 0,
            cache.get("cache_write_tokens") or 0,
            (usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
            1,
        )


class Responses(Dialect):
    messages_field = "input"
    call_id = re.compile(r"[A-Za-z0-9_-]{1,64}")
    reader = ResponsesReader

    def __init__(self, vendor: Vendor, model: str, settings: Settings) -> None:
        super().__init__(vendor, model, settings)
        self.asks_for_reasoning = not model.startswith(("gpt-3", "gpt-4"))  # models that have none reject it

    def path(self, stream: bool) -> str:
        return "/responses"

    def fields(self, request: Request, tools: Any, choice: str | None, output: Json | None) -> Json:
        settings = self.settings
        schema = strict_schema(output, openai=True) if output else None
        return {
            "model": self.model,
            "store": False,
            "stream": request.stream is not None or None,
            "include": ["reasoning.encrypted_content"] if self.asks_for_reasoning else None,
            "max_output_tokens": settings.max_tokens,
            "temperature": settings.temperature,
            "reasoning": present(effort=settings.effort),
            "text": schema and {"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": True}},
            "tools": tools,
            "tool_choice": choice if choice in (None, "none", "required") else {"type": "function", "name": choice},
            "instructions": request.system or None,
        }

    def encode_tools(self, tools: tuple[ToolSpec, ...]) -> list[Json]:
        # Strict mode would make optional arguments required. The gate does the checking instead.
        return [
            {
                "type": "function",
                "name": wire_name(t.name),
                "description": t.description,
                "parameters": tool_schema(t.parameters),
                "strict": False,
            }
            for t in tools
        ]

    def encode_reply(self, reply: Reply, native: Any) -> list[Json]:
        calls = [
            {
                "type": "function_call",
                "call_id": self.wire_id(c.id),
                "name": wire_name(c.name),
                "arguments": safe_arguments(c),
            }
            for c in reply.calls
        ]
        if not native:
            said = reply.text.strip() or not calls
            return [{"role": "assistant", "content": filled(reply.text, NO_REPLY)}, *calls] if said else calls
        items = [{**item, **calls.pop(0)} if item["type"] == "function_call" else item for item in native]
        while items[-1]["type"] == "reasoning":  # it is rejected without the item that it led to
            items.pop()
        return items

    def encode_inputs(self, inputs: list[Input], after: Reply | None, place: int, last: bool) -> list[Json]:
        return [
            {
                "type": "function_call_output",
                "call_id": self.wire_id(one.call_id),
                "output": _content(result_text(one), one),
            }
            if isinstance(one, ToolResult)
            else {"role": "user", "content": _content(one.text, one)}
            for one in inputs
        ]


def _content(text: str, message: Input) -> str | list[Json]:
    if not message.attachments:
        return text
    return [*[{"type": "input_text", "text": text}] * bool(text), *map(_file, message.attachments)]


def _file(attachment: Attachment) -> Json:
    if attachment.is_image:
        return {"type": "input_image", "image_url": data_url(attachment), "detail": "auto"}
    return {"type": "input_file", "filename": attachment.name or "document.pdf", "file_data": data_url(attachment)}


DIALECT = Responses
