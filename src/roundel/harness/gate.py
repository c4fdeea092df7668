"""The one path that every tool call takes: allowlist, validation, hooks, approval, record, run, record."""

import asyncio
import contextlib
import time
import weakref
from typing import Any

from msgspec.structs import replace

from roundel.base.errors import ToolError, nearest
from roundel.base.messages import ToolCall, ToolResult
from roundel.base.text import clean, clip, to_json
from roundel.events import Called, Returned
from roundel.harness import approvals
from roundel.harness.decide import decide
from roundel.harness.execution import Job, Paused
from roundel.harness.hooks import Ask, Deny, Halt
from roundel.harness.run import Run
from roundel.harness.schema import arguments_of, json_of, parse_arguments
from roundel.harness.tool import Tool, ToolOutput
from roundel.journal.entries import Started
from roundel.result import Call

# How long cancelled tools and sub-agents get to tidy up before the run ends without them.
GRACE_SECONDS = 0.25
SUB_AGENT_GRACE_SECONDS = 2
HOOK_GRACE_SECONDS = 0.5
# The most calls that run at once. A reply with more of them runs in several batches.
MAX_AT_ONCE = 256
NO_SUCH_TOOL = "There is no tool named"
UNKNOWN = "Its outcome is unknown: it may or may not have taken effect. Check before you try it again."
# Calls that were given up on, for as long as their thread or task lives.
_lingering: weakref.WeakSet[Job] = weakref.WeakSet()


def batches(run: Run) -> list[list[ToolCall]]:
    """The open calls, in groups that may run together. A sequential tool's call is a group by itself."""
    groups: list[list[ToolCall]] = []
    alone = True
    for call in run.conversation.open.values():
        after_alone, alone = alone, call.name in run.tools and run.tools[call.name].sequential
        if alone or after_alone or len(groups[-1]) == MAX_AT_ONCE:
            groups.append([])
        groups[-1].append(call)
    return groups


async def call_tools(run: Run, calls: list[ToolCall]) -> None:
    """Give each call its result, or leave it open if it waits for a person."""
    if len(calls) == 1:
        return await _settle(run, calls[0])
    try:
        async with asyncio.TaskGroup() as group:
            for call in calls:
                group.create_task(_settle(run, call))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def _settle(run: Run, call: ToolCall) -> None:
    try:
        output = await _outcome(run, call)
    except ToolError as error:
        output = ToolOutput(clean(str(error)), is_error=True)
    if output is None:
        return
    if edit := approvals.edit_note(run, call):
        output = replace(output, content=f"{edit}\n{output.content}")
    if output.is_error and call.id in run.conversation.children:
        output = replace(output, content=f"{output.content} {_sub_agents_work(run, call)}")
    job = run.jobs.get(call.id)
    text, is_error, attachments = output.content, output.is_error, tuple(output.attachments)
    if run.emit or run.points["after_tool"]:
        arguments = job.arguments if job else arguments_of(call)
        checked = await decide(
            run, "after_tool", Call(call.id, call.name, arguments, text, is_error, output.data, True)
        )
        if checked.value.result != text:
            text, attachments = checked.value.result, ()
        if isinstance(checked.veto, Deny | Halt):
            text, is_error, attachments = (
                clean(f"The call ended, but its result is withheld: {checked.veto.reason}"),
                True,
                (),
            )
        if isinstance(checked.veto, Halt):
            run.stop(checked.veto)
    run.record(ToolResult(call.id, call.name, text, is_error, attachments, output.data))
    run.jobs.pop(call.id, None)
    if run.emit:
        run.emit(
            Returned(Call(call.id, call.name, arguments, text, is_error, output.data, True), job.seconds if job else 0)
        )


def _sub_agents_work(run: Run, call: ToolCall) -> str:
    """Without this, the model might ask for the same side effects again."""
    done = []
    for inner in (run.journal.branches[name] for name in run.conversation.children[call.id]):
        started = [step for step in inner.open.values() if step.id in inner.started]
        done += [*inner.calls(), *(Call(c.id, c.name, arguments_of(c), "outcome unknown", done=True) for c in started)]
    shown = "; ".join(clip(str(step), 300) for step in done[-25:])
    return f"Its agent had made {len(done)} calls, ending with: {shown}" if done else "Its agent had made no calls."


async def _outcome(run: Run, call: ToolCall) -> ToolOutput | None:
    """A call's result, from whatever point the journal says that it has reached. None while it waits."""
    conversation, tool = run.conversation, run.tools.get(call.name)
    if call.id in conversation.asked:
        verdict = approvals.verdict(run, call)
        if not isinstance(verdict, dict):
            return verdict
    else:
        verdict = None
    if job := run.jobs.get(call.id):  # the run was interrupted while it waited for this one
        return _collect(run, call, job)
    if call.id in conversation.started and (run.halt or not tool or not tool.idempotent):
        raise ToolError(f"The call was interrupted before its result was recorded. {UNKNOWN}")
    _require_running(run)
    if tool is None:
        known = list(run.tools)
        offer = f"The tools are: {clip(', '.join(known), 2000)}." if known else "You have no tools; answer in words."
        raise ToolError(f"{NO_SUCH_TOOL} {clip(call.name, 80)!r}.{nearest(call.name, known)} {offer}")
    cleared = await _clear(run, call, tool, conversation.changed.get(call.id, verdict))
    return cleared and await _execute(run, call, tool, *cleared)


async def _clear(
    run: Run, call: ToolCall, tool: Tool, settled: dict[str, Any] | None
) -> tuple[dict[str, Any], dict[str, Any], bool] | None:
    """Validate and consult the hooks. Gives the arguments, their Python values, and whether they were changed.

    `settled` arguments were approved, or have run once already. Hooks may still deny them, but not change them.
    """
    sent = parse_arguments(call)
    arguments = dict(sent if settled is None else settled)
    values = tool.validate(json_of(call) if arguments == sent else to_json(arguments))
    # A guard must judge the number that the tool will get, not the string that the model wrote.
    arguments.update({k: v for k, v in values.items() if k in arguments and type(v) in (int, float, bool)})
    before = to_json(arguments) if run.hooks else None
    outcome = await decide(run, "before_tool", Call(call.id, call.name, arguments), frozen=settled is not None)
    if isinstance(outcome.veto, Halt):
        run.stop(outcome.veto)
    elif isinstance(outcome.veto, Deny):
        raise ToolError(f"Not run: {outcome.veto.reason}")
    _require_running(run)
    if before is not None and (after := to_json(outcome.value.arguments)) != before:
        after = before if settled is not None else after
        arguments, values = arguments_of(ToolCall("", "", after)), tool.validate(after)
    if outcome.asks and approvals.ask_approval(run, call, arguments, outcome.asks):
        return None
    return arguments, values, arguments != sent


async def _execute(
    run: Run, call: ToolCall, tool: Tool, arguments: dict[str, Any], values: dict[str, Any], changed: bool
) -> ToolOutput | None:
    for earlier in list(_lingering) if _lingering else ():
        if not earlier.finished and earlier.run.address == run.address:
            if earlier.tool.name == tool.name and tool.validate(to_json(earlier.arguments)) == values:
                raise ToolError(f"Not run: an identical call is still running. {UNKNOWN}")
            if earlier.tool.sequential and tool.sequential:
                raise ToolError(f"Not run: it must run alone, and a call to {earlier.tool.name} is still running.")
    job = Job(run, tool, call.id, arguments)
    if call.id not in run.conversation.started:
        run.jobs[call.id] = job
        run.record(Started(call.id, arguments if changed else None))
        await run.journal.sync()
        _require_running(run)
    run.jobs[call.id] = job
    if run.emit:
        run.emit(Called(Call(call.id, call.name, arguments)))
    await job.execute(tool.bind(values, run, call.id), tool.timeout or run.agent.limits.tool_seconds)
    while isinstance(job.outcome, Paused) and job.children:  # the tool's other sub-agents run on to their own ends
        await asyncio.sleep(0.01)
    return _collect(run, call, job)


def _collect(run: Run, call: ToolCall, job: Job) -> ToolOutput | None:
    if isinstance(job.outcome, ToolOutput):
        return job.outcome
    if job.began is None:
        _require_running(run)
    if job.outcome is not None and not run.halt:
        del run.jobs[call.id]
        if isinstance(job.outcome, Ask):
            approvals.ask_question(run, call, job.arguments, job.outcome)
        return None
    seconds = job.tool.timeout or run.agent.limits.tool_seconds
    what = f"The call timed out after {seconds:g} s." if job.timed_out else "The call was cancelled before it finished."
    if job.tool.idempotent and not job.tool.agent:
        raise ToolError(f"{what} It is safe to try again" + (", perhaps asking for less." if job.timed_out else "."))
    if not job.finished:
        _lingering.add(job)
    raise ToolError(f"{what} {'It may still be running. ' * (job.task is None)}{UNKNOWN}")


def _require_running(run: Run) -> None:
    if run.halt:
        raise ToolError(f"Not run: {run.halt.reason}")


async def abandon_tools(run: Run) -> None:
    """Stop waiting for whatever still runs, and give it a moment to tidy up."""
    if not (run.jobs or run.children):
        return
    jobs = list(run.jobs.values())
    for job in jobs:
        job.abandon()
    for child in list(run.children):
        child.cancel()
    began = time.monotonic()
    while run.children or any(job.task and not job.task.done() for job in jobs):
        if time.monotonic() - began > (SUB_AGENT_GRACE_SECONDS if run.children else GRACE_SECONDS):
            break
        await asyncio.sleep(0.001)


async def close_calls(run: Run) -> None:
    """With the run halted the gate starts nothing, and answers each open call with what is known of it."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HOOK_GRACE_SECONDS):
            await call_tools(run, list(run.conversation.open.values()))
    for call in list(run.conversation.open.values()):
        unchecked = f"The run stopped before the hooks had checked this call's result. {UNKNOWN}"
        text = unchecked if call.id in run.conversation.started else "Not run: the run has stopped."
        run.record(ToolResult(call.id, call.name, text, is_error=True))
