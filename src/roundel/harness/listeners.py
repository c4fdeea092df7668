"""How a run's events reach those who watch it."""

import asyncio
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING

from roundel.base.errors import UsageError
from roundel.base.threads import call_on
from roundel.events import Event, Nested

if TYPE_CHECKING:
    from roundel.harness.run import Run

Listener = Callable[[Event], None]


def guarded(run: "Run", listener: Listener) -> Listener:
    """A listener that raises cancels the run, and its error is raised once the transcript is in order."""
    if inspect.iscoroutinefunction(listener):
        raise UsageError("on_event takes a plain function. In async code, iterate over agent.stream(...).")

    def listen(event: Event) -> None:
        try:
            listener(event)
        except Exception as error:
            run.listener_error = run.listener_error or error
            run.cancel()

    return listen


def also_to_callers(run: "Run") -> Listener | None:
    """A sub-agent's events go to its own listener, and as `Nested` to that of each run above it."""
    here = asyncio.get_running_loop()
    path: tuple[str, ...] = ()
    callers = []
    for caller in run.upwards():
        if caller.job:
            path = (caller.job.tool.name, *path)
            if caller.job.run.listener:
                callers.append((caller.job, caller.job.run.listener, path))

    def emit(event: Event) -> None:
        if run.listener:
            run.listener(event)
        for job, listener, path in callers:
            nested = Nested(path, job.call_id, event)
            listener(nested) if job.loop is here else call_on(job.loop, listener, nested)

    return emit if callers else run.listener
