"""Turns a tool's `approval=` into a request to a person."""

from collections.abc import Sequence

from roundel.harness.active_run import ActiveRun
from roundel.harness.decisions import Ask
from roundel.harness.hooks import Hook
from roundel.harness.run import Run
from roundel.result import Call


class Approvals(Hook):
    stops: Sequence[str] = ("A call needs approval, or a tool asks a person a question (a pause).",)

    def before_tool(self, call: Call, run: Run) -> Ask | None:
        tool = ActiveRun.behind(run).at_gate[call.id]
        if tool.approval and tool.needs_approval(call.arguments):
            return Ask(f"Allow {call.name}?", tool.reviewer)
        return None
