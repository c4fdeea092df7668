"""Each kind of error result says which kind it is."""

import asyncio
import threading

import pytest
from support.helpers import add

from roundel import Agent, Deny, Fault, Halt, Sessions, ToolError, ToolOutput, after_tool, before_tool, tool
from roundel.testing import ScriptedModel, call, replay

ADD = call("add", a=1, b=2)


async def hang():
    await asyncio.Event().wait()


def doubt():
    raise ToolError("The line went dead.", fault=Fault.unknown)


TOOLS = [
    add,
    doubt,
    tool(lambda: 1 / 0, name="raises"),
    tool(lambda: ToolOutput("No.", is_error=True), name="says_no"),
    tool(hang, timeout=0.01),
    tool(hang, name="poll", timeout=0.01, idempotent=True),
]


@pytest.mark.parametrize(
    ("step", "hook", "fault"),
    [
        (ADD, None, None),
        (call("nothing"), None, Fault.no_such_tool),
        (call("add", '{"a": '), None, Fault.bad_arguments),
        (call("add", a="one"), None, Fault.bad_arguments),
        (ADD, before_tool(lambda _: Deny("No.")), Fault.denied),
        (ADD, before_tool(lambda _: Halt("No.")), Fault.stopped),
        (ADD, before_tool(lambda _, run: run.cancel()), Fault.interrupted),
        (ADD, after_tool(lambda _: Deny("No.")), Fault.withheld),
        (call("raises"), None, Fault.failed),
        (call("says_no"), None, Fault.failed),
        (call("poll"), None, Fault.unfinished),
        (call("hang"), None, Fault.unknown),
        (call("hang"), after_tool(lambda _: Deny("No.")), Fault.unknown),
        (call("doubt"), None, Fault.unknown),
    ],
)
def test_the_fault_is_in_the_result_the_events_and_the_store(disk, step, hook, fault):
    events = []
    agent = Agent(ScriptedModel([step, "ok"]), TOOLS, hooks=[hook] if hook else [], store=disk)
    [made] = agent.run("go", session="s", on_event=events.append).calls
    assert (made.fault, made.is_error) == (fault, fault is not None)
    assert [event.call.fault for event in events if event.type == "Returned"] == [fault]
    assert Sessions(disk).messages("s")[2].fault is fault


@pytest.mark.parametrize("fault", [Fault.refused, Fault.withdrawn])
def test_a_call_that_waited_for_a_person(fault):
    agent = Agent(ScriptedModel([ADD, "ok"]), [tool(add, approval=True)])
    [pending] = agent.run("go", session="s").pending
    if fault is Fault.refused:
        agent.sessions.refuse(pending, by="dana")
    assert agent.run("Never mind.", session="s").messages[2].fault is fault


def test_a_call_behind_one_that_still_runs_is_busy_and_replays():
    done = threading.Event()
    agent = Agent(
        ScriptedModel([call("slow"), call("slow"), "ok"]), [tool(lambda: done.wait(), name="slow", timeout=0.01)]
    )
    faults = [each.fault for each in agent.run("go", session="s").calls]
    done.set()
    assert faults == [Fault.unknown, Fault.busy] and replay(agent.sessions.records("s"), agent).ok


@pytest.mark.parametrize(("fault", "runs"), [(Fault.failed, 2), (Fault.unknown, 1)])
def test_replay_goes_by_the_fault_and_not_by_the_words(fault, runs):
    ran = []

    def quote():
        ran.append(1)
        words = "Its outcome is unknown: it may or may not have taken effect. Check before you try it again."
        raise ToolError(words if fault is Fault.failed else "Who knows?", fault=fault)

    agent = Agent(ScriptedModel([call("quote"), "ok"]), [quote])
    agent.run("go", session="s")
    assert replay(agent.sessions.records("s"), agent, live=True).ok and len(ran) == runs


class OwnError(ToolError):
    def __init__(self):
        self.fault = "theirs"


def throw(error):
    raise error


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (lambda: throw(ToolError("No.", fault="unknown")), Fault.unknown),
        (lambda: throw(ToolError("No.", fault="timeout")), Fault.failed),
        (lambda: throw(OwnError()), Fault.failed),
        (lambda: ToolOutput("No.", fault=Fault.unknown), Fault.unknown),
        (lambda: ToolOutput("No.", fault="timeout"), Fault.failed),
    ],
)
def test_whatever_a_tool_gives_as_its_fault_the_session_stays_readable(disk, function, fault):
    Agent(ScriptedModel([call("f"), "ok"]), [tool(function, name="f")], store=disk).run("go", session="s")
    result = Sessions(disk).messages("s")[2]
    assert result.is_error and result.fault is fault
