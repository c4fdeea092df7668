"""Word that something has happened. The tables hold the truth, so a lost signal costs only time."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from roundel.base.threads import call_on

Listener = Callable[[str], object]
STOPPED = "stopped"  # the topic on which this process's gateway says that it has stopped


def cancel_topic(session: str) -> str:
    """One of the session's messages has been cancelled."""
    return f"stop:{session}"


def done_topic(message_id: int) -> str:
    """The message has its outcome."""
    return f"done:{message_id}"


def live_topic(session: str) -> str:
    """The session's events, each as JSON."""
    return f"live:{session}"


class Signals:
    """Within one process."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self._listeners: dict[str, list[Listener]] = {}

    def send(self, topic: str, data: str = "") -> None:
        """From any thread. It arrives after the transaction that it was sent in."""
        if self.loop and topic in self._listeners:
            call_on(self.loop, self.dispatch, topic, data)

    def dispatch(self, topic: str, data: str = "") -> None:
        """Call this process's listeners now."""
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
