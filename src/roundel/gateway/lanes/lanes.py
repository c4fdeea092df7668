"""Lanes decide who drains a session's inbox or a destination's outbox. On one machine, that is a task for each."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Iterable

from roundel import SessionBusy, StoreError
from roundel.base.threads import call_on
from roundel.gateway.lanes.signals import Signals

log = logging.getLogger("roundel")
Key = tuple[str, str]  # a lane, and a session or a destination
Work = Callable[[str, str], Awaitable[bool]]  # does one turn or one send, and says whether there may be more


class Lanes:
    sweep_seconds = 1.0

    def __init__(self, widths: dict[str, int], work: Work) -> None:
        self.widths = widths
        self.signals = Signals()
        self._work = work
        self.closed: set[str] = set(widths)  # lanes that start nothing more
        self.tasks: dict[tuple[str, str], asyncio.Task[None]] = {}  # by lane, and what each is at work on
        self._room = {lane: asyncio.Semaphore(width) for lane, width in widths.items()}
        self._woken: set[Key] = set()

    async def start(self) -> None:
        self.signals.loop = asyncio.get_running_loop()
        self.closed = set()

    def wake(self, lane: str, key: str) -> None:
        """See that someone drains this key. Call it in the transaction that made the work."""
        if self.signals.loop:
            call_on(self.signals.loop, self._start, (lane, key))

    async def sweep(self, keys: Iterable[Key]) -> None:
        """Take up work that nobody is doing: after a crash, a failure or a wait, or from another process."""
        for key in keys:
            if key not in self.tasks:
                self._start(key)

    async def run_first(self, keys: list[Key], seconds: float) -> None:
        """Keep the other lanes waiting until this work is done, or for that long."""
        if keys:
            held = self.widths.keys() - {lane for lane, _ in keys}
            self.closed |= held
            await self.sweep(keys)
            await asyncio.wait(self.tasks.values(), timeout=seconds)
            self.closed -= held
            await self.sweep(list(self._woken))

    async def flush(self) -> None:
        """On a shared store, wait until every commit so far is on disk."""

    def _start(self, key: Key) -> None:
        lane, _ = key
        self._woken.add(key)
        if key not in self.tasks and lane not in self.closed:
            # In a context of its own: a turn that a tool's message woke is not that tool's sub-agent.
            self.tasks[key] = asyncio.create_task(self._drain(key), context=contextvars.Context())

    async def _drain(self, key: Key) -> None:
        lane, _ = key
        try:
            more = True
            while more or key in self._woken:
                async with self._room[lane]:  # given up after each turn, so that busy sessions take turns
                    self._woken.discard(key)
                    more = await self.step(*key)
        finally:
            del self.tasks[key]

    async def step(self, lane: str, key: str) -> bool:
        """Do one turn or one send, and say whether there may be more. After a failure, a sweep brings the key back."""
        try:
            return lane not in self.closed and await self._work(lane, key)
        except SessionBusy:
            pass  # the command line, or a worker that has not yet lost its lock, has it
        except StoreError as error:
            log.error("%s", error, extra={"key": key})
        except Exception:
            log.exception("A lane failed, and will be tried again.", extra={"key": key})
        return False

    async def finish(self, lanes: Iterable[str], seconds: float, *, drain: bool = False) -> None:
        """Let what has started end, or with `drain` all that is ready; after that long, cancel it."""
        lanes = set(lanes)
        if not drain:
            self.closed |= lanes
        await asyncio.sleep(0)
        if tasks := [task for (lane, _), task in self.tasks.items() if lane in lanes]:
            _, late = await asyncio.wait(tasks, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        self.closed |= lanes

    async def close(self) -> None:
        self.signals.loop = None
