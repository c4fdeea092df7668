"""Agents as the models of an OpenAI-compatible API."""

import time
from collections.abc import AsyncIterator
from typing import Any

from msgspec import Struct
from starlette.responses import Response

from roundel.base.errors import UsageError
from roundel.base.text import digest, to_json
from roundel.base.threads import off_loop
from roundel.gateway.message import Outcome
from roundel.journal.journal import Journal
from roundel.web.apis.chat_format import ChatMessage, read_chat
from roundel.web.http.access import Refused
from roundel.web.http.posting import Event, Shown, check_own_id, follow, may_use, message_for, own_session, submit
from roundel.web.http.routes import MESSAGE_BYTES, Detail, Problem, Route, Visit, as_events, as_json

FINISH = {"truncated": "length", "context_full": "length", "refused": "content_filter"}
SESSION = "x-roundel-session"


class ChatRequest(Struct):
    """`model` is an agent's name. A request's sampling settings and tools are ignored: the agent has its own."""

    model: str
    messages: list[ChatMessage]
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    n: int | None = 1
    tool_choice: Any = None


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "roundel"}


async def list_models(visit: Visit) -> dict[str, Any]:
    """The agents that you may use."""
    usable = [name for name in visit.gateway.catalog.entries if may_use(visit.gateway, visit.person, name)]
    return {"object": "list", "data": list(map(_model, usable))}


async def read_model(visit: Visit, name: str) -> dict[str, Any]:
    """One agent."""
    if name not in visit.gateway.catalog.entries or not may_use(visit.gateway, visit.person, name):
        raise Refused(404, f"There is no agent {name!r}. See /v1/models.")
    return _model(name)


async def complete_chat(visit: Visit, body: ChatRequest) -> Response:
    """A turn in a new session, or in the one that the header X-Roundel-Session names. Idempotency-Key is honoured."""
    if body.n not in (None, 1) or body.tool_choice not in (None, "auto", "none"):
        raise UsageError("An agent gives one answer, and runs its own tools. Leave out n and tool_choice.")
    headers, (history, text, files) = visit.request.headers, read_chat(body.messages)
    key, named = headers.get("idempotency-key", "")[:200], headers.get(SESSION, "")
    check_own_id(named)
    session = named or own_session(visit, "openai", key)
    live = bool(body.stream)
    message = message_for(visit, session, text, agent=body.model, files=files, history=history, live=live)
    head = {
        "id": f"chatcmpl-{digest(f'{session} {time.time()}', 24)}",
        "created": int(time.time()),
        "model": body.model,
    }
    if body.stream:
        counts = bool((body.stream_options or {}).get("include_usage"))
        return as_events(_chunks(visit, session, head, await follow(visit, key, message), counts))
    outcome = await visit.gateway.intake.wait(await submit(visit, key, message))
    if outcome.stop == "error":  # a client that tried again would run the turn's tools again
        return as_json(Problem(Detail(outcome.text, 502)), 502, {"x-should-retry": "false"})
    reply = {"role": "assistant", "content": outcome.text, "refusal": None}
    choice = {"index": 0, "message": reply, "finish_reason": FINISH.get(outcome.stop, "stop"), "logprobs": None}
    rest = {"usage": await _usage(visit, session), "roundel": {"session": session, "stop": outcome.stop}}
    return as_json({**head, "object": "chat.completion", "choices": [choice], **rest})


async def _usage(visit: Visit, session: str) -> dict[str, int]:
    usage = (await off_loop(lambda: Journal(session, visit.gateway.store.read(session)))).root.usage
    counts = usage.input_tokens, usage.output_tokens, usage.total_tokens
    return dict(zip(("prompt_tokens", "completion_tokens", "total_tokens"), counts, strict=True))


async def _chunks(
    visit: Visit, session: str, head: dict[str, Any], events: AsyncIterator[Event | Outcome], counts: bool
) -> AsyncIterator[str]:
    head, shown = {**head, "object": "chat.completion.chunk"}, Shown()

    def chunk(delta: dict[str, str], finish: str | None = None, **rest: object) -> str:
        return to_json({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **rest})

    yield chunk({"role": "assistant", "content": ""})
    async for event in events:
        if isinstance(event, Outcome) and event.stop == "error":
            yield to_json(Problem(Detail(event.text, 502)))
            return
        if (text := shown.more(event)) or not event:
            yield text and chunk({"content": text})
        if isinstance(event, Outcome):
            yield chunk({}, FINISH.get(event.stop, "stop"), roundel={"session": session, "stop": event.stop})
    if counts:
        yield to_json({**head, "choices": [], "usage": await _usage(visit, session)})
    yield "[DONE]"


ROUTES = [
    Route("GET", "/v1/models", list_models, role="member"),
    Route("GET", "/v1/models/{name}", read_model, role="member"),
    Route("POST", "/v1/chat/completions", complete_chat, role="member", limit=MESSAGE_BYTES),
]
