"""AG-UI: a run as the events that front ends such as CopilotKit draw."""

import os
from collections.abc import AsyncIterator, Iterator

from msgspec import Struct
from starlette.responses import Response

from roundel.base.text import to_json
from roundel.gateway.message import Outcome
from roundel.web.apis.chat_format import ChatMessage, read_chat
from roundel.web.apis.sessions import Short
from roundel.web.http.posting import Event, Shown, follow, message_for, own_session
from roundel.web.http.routes import MESSAGE_BYTES, Route, Visit, as_events


class RunAgentInput(Struct, rename="camel"):
    """A thread is a session, so only its first run's earlier messages are used. State and tools are ignored."""

    thread_id: Short
    run_id: Short
    messages: list[ChatMessage]


async def run_agui(visit: Visit, agent: str, body: RunAgentInput) -> Response:
    """A turn, as AG-UI's server-sent events."""
    history, text, files = read_chat(body.messages)
    session = own_session(visit, "agui", f"{agent} {body.thread_id}")
    message = message_for(visit, session, text, agent=agent, files=files, history=history, live=True)
    return as_events(_stream(body, await follow(visit, body.run_id, message)))


async def _stream(body: RunAgentInput, events: AsyncIterator[Event | Outcome]) -> AsyncIterator[str]:
    run, writer = {"threadId": body.thread_id, "runId": body.run_id}, _Writer()
    yield to_json({"type": "RUN_STARTED", **run})
    async for event in events:
        if not event:
            yield ""
        for each in writer.translate(event, run):
            yield to_json(each)


class _Writer:
    def __init__(self) -> None:
        self._shown, self._open, self._called = Shown(), "", set[str]()

    def translate(self, event: Event | Outcome, run: Event) -> Iterator[Event]:
        if isinstance(event, Outcome):
            if event.stop == "error":
                yield from self._close()
                yield {"type": "RUN_ERROR", "message": event.text}
                return
            yield from self._text(event)
            yield from self._close()
            yield {"type": "RUN_FINISHED", **run, "result": {"text": event.text, "stop": event.stop}}
        elif event.get("type") in ("Called", "Returned"):
            yield from self._close()
            yield from self._call(event)
        else:
            yield from self._text(event)

    def _text(self, event: Event | Outcome) -> Iterator[Event]:
        if text := self._shown.more(event):
            if not self._open:
                self._open, text = os.urandom(8).hex(), text.removeprefix("\n\n") or text
                yield {"type": "TEXT_MESSAGE_START", "messageId": self._open, "role": "assistant"}
            yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": self._open, "delta": text}

    def _close(self) -> Iterator[Event]:
        if self._open:
            yield {"type": "TEXT_MESSAGE_END", "messageId": self._open}
        self._open = ""

    def _call(self, event: Event) -> Iterator[Event]:
        call = {"toolCallId": event["id"]}
        if event["id"] not in self._called:
            self._called.add(event["id"])
            yield {"type": "TOOL_CALL_START", **call, "toolCallName": event["name"]}
            yield {"type": "TOOL_CALL_ARGS", **call, "delta": event["arguments"]}
            yield {"type": "TOOL_CALL_END", **call}
        if event["type"] == "Returned":
            yield {"type": "TOOL_CALL_RESULT", **call, "messageId": os.urandom(8).hex(), "content": event["result"]}


ROUTES = [Route("POST", "/agui/{agent}", run_agui, role="member", limit=MESSAGE_BYTES)]
