import asyncio
import itertools
import threading

import pytest
from support.helpers import add, texts
from support.time_travel import LONG

from roundel import Agent, Context, Deny, Hook, Limits, ModelError, tool
from roundel.testing import ScriptedModel, call
from roundel.testing.scripted import check_transcript


@pytest.fixture(params=["as_tool", "sync", "async", "sync in async", "own loop", "own session"])
def wrap(request):
    """Each way in which an agent can be another's tool."""

    def wrap(agent):
        async def awaited(task: str) -> str:
            return (await agent.arun(task)).text

        async def blocking(task: str) -> str:
            return agent.run(task).text

        ways = {
            "sync": lambda task: agent.run(task).text,
            "async": awaited,
            "sync in async": blocking,
            "own loop": lambda task: asyncio.run(awaited(task)),
            "own session": lambda task: agent.run(task, session=f"own {task}").text,
        }
        return tool(ways[request.param], name="helper") if request.param in ways else agent.as_tool("helper", "Helps.")

    return wrap


def delegating(request):
    return call("helper", task="work") if len(request.messages) == 1 else f"Said: {request.messages[-1].text}"


def endless():
    numbers = itertools.count()
    return ScriptedModel(lambda _: call("add", a=next(numbers), b=0))


async def test_usage_and_events_reach_the_top(wrap, store):
    inner = Agent(ScriptedModel([call("add", a=1, b=2), "three"]), tools=[add])
    middle = Agent(ScriptedModel(delegating), tools=[wrap(inner)])
    events = [e async for e in Agent(ScriptedModel(delegating), tools=[wrap(middle)], store=store).stream("go")]
    result = events[-1].result
    assert (result.text, texts(events)) == ("Said: Said: three",) * 2
    assert (result.rounds, result.usage.requests, len(result.calls)) == (2, 6, 1)
    nested = [(e.path, str(e.event.call)) for e in events if e.type == "Nested" and e.event.type == "Returned"]
    assert nested == [(("helper", "helper"), "add(a=1, b=2) -> 3"), (("helper",), 'helper(task="work") -> three')]


def test_parallel_sub_agents_share_one_budget(wrap):
    inner = Agent(endless(), tools=[add], limits=Limits(rounds=None, requests=None))
    outer = Agent(
        ScriptedModel([[call("helper", task=str(n)) for n in range(8)]]),
        tools=[wrap(inner)],
        limits=Limits(requests=20),
    )
    result = outer.run("go")
    assert (result.stop, result.usage.requests, len(inner.model.requests)) == ("budget", 20, 19)
    check_transcript(result.messages)


async def test_an_agent_that_calls_itself_for_ever_stops():
    async def helper(task: str) -> str:
        return (await agent.arun(task)).text

    agent = Agent(ScriptedModel(delegating), tools=[helper], limits=Limits(requests=400))
    result = [event async for event in agent.stream("go")][-1].result
    assert (result.stop, result.usage.requests) == ("budget", 400)


def test_time_in_a_sub_agent_does_not_count_against_the_tool(wrap, time_travel):
    async def slow(_):
        time_travel.past_the_limit()
        return await asyncio.sleep(0.05, "slow")

    inner = Agent(ScriptedModel(slow))
    assert (
        Agent(ScriptedModel(delegating), tools=[wrap(inner)], limits=Limits(tool_seconds=LONG)).run("go").text
        == "Said: slow"
    )


@pytest.mark.parametrize("how", ["cancel", "seconds"])
def test_stopping_reaches_a_sub_agent(wrap, store, how, time_travel):
    cancelled = threading.Event()

    async def hang():
        if how == "cancel":
            threading.Thread(target=outer.cancel).start()
        else:
            time_travel.past_the_limit()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    inner = Agent(ScriptedModel([call("hang")]), tools=[hang])
    limits = Limits(seconds=LONG if how == "seconds" else None)
    outer = Agent(ScriptedModel([call("helper", task="work"), "next"]), tools=[wrap(inner)], store=store, limits=limits)
    result = outer.run("go", session="s")
    assert result.stop == ("cancelled" if how == "cancel" else "budget")
    assert cancelled.wait(60) and len(inner.model.requests) == 1
    assert result.calls[0].is_error and "unknown" in result.calls[0].result
    assert outer.run("go on", session="s").text == "next"


def test_a_sub_agent_that_stops_early_or_fails_is_an_error_that_says_what_it_did():
    for model, why in [(endless(), "round_cap"), (ScriptedModel([call("add", a=0, b=0), ModelError("down")]), "down")]:
        inner = Agent(model, tools=[add], limits=Limits(rounds=2))
        [outcome] = Agent(ScriptedModel(delegating), tools=[inner.as_tool("helper", "Helps.")]).run("go").calls
        assert outcome.is_error and why in outcome.result and "add(a=0, b=0)" in outcome.result


def test_deps_reach_a_sub_agents_tools(wrap):
    def who(context: Context) -> str:
        return context.deps

    inner = Agent(ScriptedModel([call("who"), lambda request: request.messages[-1].text]), tools=[who])
    assert Agent(ScriptedModel(delegating), tools=[wrap(inner)]).run("go", deps="ana").text == "Said: ana"


def test_a_run_on_its_callers_session_is_refused_and_does_not_deadlock():
    agent = Agent(ScriptedModel(delegating), tools=[tool(lambda task: agent.run(task, session="s"), name="helper")])
    assert "Leave out session=" in agent.run("go", session="s").text


async def test_a_run_that_a_tool_leaves_behind_is_its_own():
    inner, tasks = Agent(ScriptedModel(lambda _: asyncio.sleep(0.05, "later"))), []

    async def helper(task: str) -> str:
        tasks.append(asyncio.create_task(inner.arun(task)))
        return "started"

    assert (await Agent(ScriptedModel(delegating), tools=[helper]).arun("go")).usage.requests == 2
    assert (await tasks[0]).text == "later"


def test_what_an_interrupted_sub_agent_had_done_reaches_its_caller(time_travel):
    async def hang(_):
        time_travel.past_the_limit()
        await asyncio.Event().wait()

    inner = Agent(ScriptedModel([call("add", a=1, b=2), hang]), tools=[add])
    outer = Agent(
        ScriptedModel(delegating),
        tools=[tool(lambda task: inner.run(task), name="helper")],
        limits=Limits(seconds=LONG),
    )
    assert "add(a=1, b=2) -> 3" in outer.run("go").calls[0].result


@pytest.mark.parametrize("inherited", [True, False])
def test_an_inherited_hook_guards_sub_agents_too(wrap, inherited):
    guard = type(
        "NoSums",
        (Hook,),
        {"inherited": inherited, "before_tool": lambda _, c, run: Deny("No.") if c.name == "add" else None},
    )
    inner = Agent(ScriptedModel([call("add", a=1, b=2), lambda request: request.messages[-1].text]), tools=[add])
    result = Agent(ScriptedModel(delegating), tools=[wrap(inner)], hooks=[guard()]).run("go")
    assert result.text == ("Said: Not run: No." if inherited else "Said: 3")
