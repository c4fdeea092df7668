"""Turns a tool's `approval=` into a request to a person."""

from collections.abc import Sequence

from roundel.harness.decisions import Ask
from roundel.harness.hooks import Hook
from roundel.harness.run import Run
from roundel.result import Call


class Approvals(Hook):
    stops: Sequence[str] = ("A call needs approval, or a tool asks a person a question (a pause).",)

    def before_tool(self, call: Call, run: Run) -> Ask | None:
        tool = run.tools[call.name]
        if tool.approval and tool.needs_approval(call.arguments):
            return Ask(f"Allow {call.name}?", tool.reviewer)
        return None
