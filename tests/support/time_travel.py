"""Time that a test moves, so that a limit runs out when the test says, however busy the machine is."""

import asyncio
import contextlib
import time
import weakref

# A limit that no step of a test reaches by itself.
LONG = 25


class TimeTravel:
    def __init__(self, monkeypatch):
        self._ahead = 0
        self._loops = weakref.WeakSet()
        real = time.monotonic

        def loop_time(loop):
            self._loops.add(loop)
            return time.monotonic()

        monkeypatch.setattr(time, "monotonic", lambda: real() + self._ahead)
        monkeypatch.setattr(asyncio.BaseEventLoop, "time", loop_time)

    def past_the_limit(self):
        """Jump past a limit of `LONG` seconds, and wake each event loop to see it. Any thread may call this."""
        self._ahead += LONG + 1
        for loop in list(self._loops):
            with contextlib.suppress(RuntimeError):  # it has closed
                loop.call_soon_threadsafe(int)
