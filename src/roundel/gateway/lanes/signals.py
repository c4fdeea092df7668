"""Word that something has happened. The tables hold the truth, so a lost signal costs only time."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from roundel.base.threads import call_on

Listener = Callable[[str], object]


class Signals:
    """Within one process."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._listeners: dict[str, list[Listener]] = {}

    def send(self, topic: str, data: str = "") -> None:
        """From any thread. It arrives after the transaction that it was sent in."""
        if self.loop and topic in self._listeners:
            call_on(self.loop, self.arrive, topic, data)

    def arrive(self, topic: str, data: str) -> None:
        for listener in list(self._listeners.get(topic, ())):
            listener(data)

    @contextmanager
    def listening(self, topic: str, listener: Listener) -> Iterator[None]:
        self._listeners.setdefault(topic, []).append(listener)
        try:
            yield
        finally:
            self._listeners[topic].remove(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]
