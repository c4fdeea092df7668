"""How a sub-agent's events reach those who watch its callers."""

import asyncio

from roundel.base.threads import call_on
from roundel.events import Event, Listener, Nested
from roundel.harness.active_run import ActiveRun


def also_to_callers(run: ActiveRun) -> Listener | None:
    """A sub-agent's events go to its own listener, and as `Nested` to that of each run above it."""
    here = asyncio.get_running_loop()
    path: tuple[str, ...] = ()
    callers = []
    for each in run.upwards():
        if each.host:
            path = (each.host.tool.name, *path)
            if each.host.run.listener:
                callers.append((each.host, each.host.run.listener, path))

    def emit(event: Event) -> None:
        if run.listener:
            run.listener(event)
        for host, listener, path in callers:
            nested = Nested(path, host.call_id, event)
            if host.loop is here:
                listener(nested)
            else:
                call_on(host.loop, listener, nested)

    return emit if callers else run.listener
