"""A call that is identical to one whose outcome is unknown: whether it may run, and under which key."""

import contextlib
import weakref
from typing import Any

from roundel.base.errors import Fault, ToolError
from roundel.base.text import to_json
from roundel.harness.active_run import ActiveRun
from roundel.harness.execution import Execution
from roundel.harness.tool import Tool
from roundel.journal.doubts import Stage

UNKNOWN = "Its outcome is unknown: it may or may not have taken effect. Check before you try it again."
UNCONFIRMED = (
    "Not run: an identical call was made before, and its outcome is unknown. Do not try again or reword it. "
    "Tell the user that it may have taken effect. It can run again after they have replied."
)
# Calls that were given up on, for as long as their thread or task lives.
lingering: weakref.WeakSet[Execution] = weakref.WeakSet()


def key_to_carry(run: ActiveRun, tool: Tool, arguments: list[dict[str, Any]]) -> str:
    """The key of the doubtful call that this one repeats, if any. Raises unless that is safe, or a person has spoken.

    `arguments` are the call's as the model sent them, and as they would run.
    """
    keys = []
    for key, doubt in run.conversation.doubts.about(tool.name):
        if any(_are_identical(tool, old, new) for old in doubt.arguments for new in arguments):
            if doubt.stage is not Stage.released and not tool.is_safe_to_repeat:
                refuse_beside_lingering(run, tool, arguments[-1])
                raise ToolError(UNCONFIRMED, fault=Fault.unconfirmed)
            keys.append(key)
    return keys[0] if keys else ""


def refuse_beside_lingering(run: ActiveRun, tool: Tool, arguments: dict[str, Any]) -> None:
    """A call that timed out may still be at work in this session."""
    for earlier in list(lingering):
        if earlier.finished or earlier.run.address != run.address:
            continue
        if earlier.tool.name == tool.name and _are_identical(tool, earlier.arguments, arguments):
            raise ToolError(f"Not run: an identical call is still running. {UNKNOWN}", fault=Fault.busy)
        if earlier.tool.sequential and tool.sequential:
            text = f"Not run: it must run alone, and a call to {earlier.tool.name} is still running."
            raise ToolError(text, fault=Fault.busy)


def _are_identical(tool: Tool, one: dict[str, Any], other: dict[str, Any]) -> bool:
    """As the tool would get them, so that neither "500" for 500 nor a default that is spelt out makes a new call."""
    with contextlib.suppress(ToolError):
        return one == other or tool.validate(to_json(one)) == tool.validate(to_json(other))
    return False
