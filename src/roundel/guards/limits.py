"""The limits that make a run stop, and the hooks that enforce them."""

import asyncio
import math
import time
from itertools import takewhile

from msgspec import Struct

from roundel.base.errors import UsageError
from roundel.guards.prices import require_prices
from roundel.harness.active_run import ActiveRun
from roundel.harness.decisions import Halt
from roundel.harness.hooks import Hook
from roundel.harness.run import Run
from roundel.models.cost import usd_of
from roundel.models.model import Request
from roundel.result import Stop


class Limits(Struct, frozen=True):
    """When a run stops. None lifts a limit. The last four cover a run together with all its sub-agents."""

    rounds: int | None = 25
    tool_seconds: float | None = 60
    requests: int | None = 250
    tokens: int | None = None
    usd: float | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            check_positive(f"Limits({name}=...)", getattr(self, name))


def check_positive(what: str, value: object) -> None:
    if value is not None and (isinstance(value, bool) or not hasattr(value, "__float__") or not float(value) > 0):
        raise UsageError(f"{what} must be a number above 0, or None, not {value!r}.")


class RoundCap(Hook):
    def __init__(self, limits: Limits) -> None:
        self.rounds = limits.rounds
        if self.rounds:
            self.stops = [f"{self.rounds} rounds have passed; one closing request without tools follows."]

    def before_round(self, run: Run) -> Halt | None:
        if self.rounds and run.rounds >= self.rounds:
            return Halt(f"The limit of {self.rounds} rounds is reached.", Stop.round_cap, last_word=True)
        return None


class Budget(Hook):
    """A run answers to its own limits and to those of every run above it."""

    def __init__(self, limits: Limits) -> None:
        amounts = [
            limits.requests and f"{limits.requests:,} model requests",
            limits.tokens and f"{limits.tokens:,} tokens",
            limits.usd and f"${limits.usd:g}",
            limits.seconds and f"{limits.seconds:g} s",
        ]
        self.stops = [f"It has used {amount}, sub-agents included." for amount in amounts if amount]

    def on_start(self, run: Run) -> Halt | None:
        active = ActiveRun.behind(run)
        for owner in active.upwards():
            if owner is not active and owner.agent.limits.usd:
                try:
                    require_prices(run.agent.model, run.agent.tools.values())
                except UsageError as error:
                    return _halt(active, owner, str(error))
        return None

    def before_model(self, request: Request, run: Run) -> Halt | None:
        active = ActiveRun.behind(run)
        for owner in active.upwards():
            # Claimed before it is counted, so that sub-agents which ask at the same moment cannot overshoot.
            owner.in_flight.add(active)
            if limit := self._reached(owner):
                for caller in active.upwards():
                    caller.in_flight.discard(active)
                return _halt(active, owner, f"The limit of {limit} is reached.")
        return None

    def _reached(self, run: ActiveRun) -> str | None:
        limits = run.agent.limits
        usage = run.conversation.usage
        if limits.requests and usage.requests + len(run.in_flight) > limits.requests:
            return f"{limits.requests:,} requests"
        if limits.tokens and usage.total_tokens >= limits.tokens:
            return f"{limits.tokens:,} tokens"
        if limits.usd and _spent(run) >= limits.usd:
            return f"${limits.usd:g}"
        return None


def _halt(run: ActiveRun, owner: ActiveRun, reason: str) -> Halt:
    """A run under the owner's limit stops too if its hook cannot get the agent's answer that it waits for."""
    halt = Halt(reason, Stop.budget)
    for each in takewhile(lambda each: each is not owner, run.upwards()):
        if each.consulter:
            each.stop(halt)
            each.consulter.stop(halt)
    return halt


def start_timers(run: ActiveRun) -> None:
    """The time limit covers the wait for the session and every hook, so it starts before any of them.

    A sub-agent sets timers for its callers too, because it may be blocking their event loop.
    """
    for owner in run.upwards():
        if seconds := owner.agent.limits.seconds:
            halt = Halt(f"The limit of {seconds:g} s is reached.", Stop.budget)
            left = owner.started_at + seconds - time.monotonic()
            run.cleanups.append(asyncio.get_running_loop().call_later(left, owner.cancel, halt).cancel)


def _spent(run: ActiveRun) -> float:
    """Dollars so far this turn. Each charge is priced once, and one that cannot be priced ends the budget."""
    charges = run.conversation.charges
    turn = (Budget, run.conversation.turn_start)
    priced, usd = run.state.get(turn, (0, 0.0))
    new = charges[priced:]
    usd += sum(math.inf if cost is None else float(cost) for cost in map(usd_of, new))
    run.state[turn] = priced + len(new), usd
    return float(usd)
