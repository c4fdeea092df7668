"""A run's events as JSON, for whoever watches its session from any process."""

import asyncio
import contextlib
from typing import TYPE_CHECKING, Any

from roundel import events
from roundel.base.errors import StoreError
from roundel.base.text import clip, to_json
from roundel.base.threads import call_on
from roundel.gateway.message import Message

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

# An event must fit in a PostgreSQL notification. Whoever wants the whole of a call reads the journal.
PIECE, DETAIL, ARGUMENT_BYTES = 1000, 500, 2000
GATHER_SECONDS = 0.02


class Broadcast:
    def __init__(self, gateway: "Gateway", message: Message, key: int) -> None:
        self._signals, self._topic, self._key = gateway.signals, f"live:{message.session}", key
        self._loop, self._pieces = asyncio.get_running_loop(), list[str]()
        self._delegated: set[str] = set()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Text):
            if not self._pieces:
                call_on(self._loop, self._loop.call_later, GATHER_SECONDS, self.flush)
            self._pieces.append(event.text)
        elif (facts := _facts(event)) is not None:
            if isinstance(event, events.Nested):
                self._delegated.add(event.call_id)
            elif isinstance(event, events.Returned) and event.call.is_error and event.call.id in self._delegated:
                facts["result"] = "The sub-agent failed."  # a provider's own words are not for members
            self.flush()
            self._send({"type": event.type, **facts})

    def flush(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        for start in range(0, len(text), PIECE):
            self._send({"type": "Text", "text": text[start : start + PIECE]})

    def _send(self, event: dict[str, Any]) -> None:
        with contextlib.suppress(StoreError):
            self._signals.send(self._topic, to_json(event | {"message": self._key}))


def _facts(event: events.Event) -> dict[str, Any] | None:
    match event:
        case events.Round():
            return {"number": event.number}
        case events.Called() | events.Returned():
            call = event.call
            arguments = to_json(call.arguments)
            if len(arguments.encode()) > ARGUMENT_BYTES:
                arguments = to_json({"shortened": clip(arguments, DETAIL // 2)})
            shown = {"arguments": arguments, "result": clip(call.result, DETAIL)}
            return {"id": clip(call.id, 100), "name": clip(call.name, 100), "is_error": call.is_error, **shown}
        case events.Nested():
            return {"path": [clip(name, 40) for name in event.path[:8]]} if _facts(event.event) is not None else None
        case events.End():
            return {"stop": event.result.stop}
        case events.Start() | events.Restart() | events.Replied():
            return {}
    return None
