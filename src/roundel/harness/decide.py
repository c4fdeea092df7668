"""Consulting the hooks at one step."""

import logging
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from roundel.base.errors import ModelError, StoreError
from roundel.base.messages import Reply
from roundel.base.text import clean, to_text
from roundel.harness.hooks import Ask, Change, Deny, Halt, Hook, Retry
from roundel.models.model import Request
from roundel.result import Result

if TYPE_CHECKING:
    from roundel.harness.run import Run

log = logging.getLogger("roundel")
ALLOWED: dict[str, tuple[type, ...]] = {
    "on_start": (Deny, Halt),
    "before_round": (Deny, Halt),
    "before_model": (Change, Deny, Halt),
    "on_error": (Retry, Halt),
    "after_model": (Change, Deny, Halt),
    "before_tool": (Change, Deny, Ask, Halt),
    "after_tool": (Change, Deny, Halt),
    "on_answer": (Change, Deny, Halt),
}
CHANGES: dict[str, type] = {"before_model": Request, "after_model": Reply, "before_tool": dict, "on_answer": str}


class Broken(Deny, frozen=True):
    """The denial that stands in for a hook that raised."""


class Outcome:
    """What the hooks made of a value. `veto` is the decision that ended the consultation, and `by` made it."""

    __slots__ = ("asks", "by", "value", "veto")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.veto: Deny | Halt | Retry | None = None
        self.by: Hook | None = None
        self.asks: list[tuple[Hook, Ask]] = []


async def decide(run: "Run", point: str, value: Any = None, *, frozen: bool = False) -> Outcome:
    """Each hook sees the value as the hooks before it left it. With `frozen`, changes are ignored."""
    outcome = Outcome(value)
    for hook, method in run.points[point]:
        try:
            decision = method(run) if value is None else method(outcome.value, run)
            if decision is not None and isawaitable(decision):
                decision = await decision
            if decision is None:
                continue
            if not isinstance(decision, ALLOWED[point]):
                allowed = ", ".join(kind.__name__ for kind in ALLOWED[point])
                raise TypeError(f"{point} may return None or one of {allowed}, not {decision!r}")
            if isinstance(decision, Change):
                outcome.value = outcome.value if frozen else _changed(point, outcome.value, decision.value)
                continue
        except (StoreError, ModelError):  # the harness's own failures are no verdict on the step
            raise
        except Exception as error:
            decision = Broken(_report(hook, point, error))
        if isinstance(decision, Ask):
            outcome.asks.append((hook, decision))
        else:
            outcome.veto, outcome.by = decision, hook
            break
    return outcome


def _changed(point: str, old: Any, new: Any) -> Any:
    if point == "after_tool":
        return replace(old, result=to_text(new))
    if not isinstance(new, CHANGES[point]):
        raise TypeError(f"Change from {point} takes a {CHANGES[point].__name__}, not {type(new).__name__}")
    return replace(old, arguments=new) if point == "before_tool" else new


def _report(hook: Hook, point: str, error: Exception) -> str:
    reason = clean(f"The hook {hook.name} failed in {point}: {type(error).__name__}: {error}")
    log.warning("%s", reason)
    # The error of a hook that guards a result may well quote that result.
    return f"The hook {hook.name} failed." if point == "after_tool" else reason


async def notify(run: "Run", result: Result) -> None:
    for hook, method in run.points["on_end"]:
        try:
            if isawaitable(work := method(result, run)):
                await work
        except Exception as error:
            _report(hook, "on_end", error)
