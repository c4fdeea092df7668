"""What a hook does stays inside the gate, the window, the budget and the journal."""

import asyncio

import pytest
from support.helpers import add

from roundel import (
    Agent,
    Change,
    ContextGuard,
    Deny,
    Halt,
    Hook,
    Limits,
    ModelError,
    Price,
    Request,
    Tool,
    User,
    on_answer,
    tool,
)
from roundel.extend import consult
from roundel.testing import ScriptedModel, assert_replays, call


class Changes(Hook):
    def __init__(self, change):
        self.change = change

    def before_model(self, request, run):
        return Change(request.replace(**self.change(request))) if request.purpose == "round" else None


FREE = Price(0, 0)
FIRST_TOOL = Changes(lambda request: {"tools": request.tools[:1]})


def test_a_tool_that_a_hook_left_out_takes_no_room_and_does_not_run():
    tools = [Tool(lambda: "ran", name=f"t{n}", description="words " * 80) for n in range(300)]
    model = ScriptedModel([[call("t0"), call("t99")], "Done.", "Again."], context_window=32_000)
    agent = Agent(model, tools, hooks=[FIRST_TOOL])
    history = [{"role": role, "content": "Earlier. " * 500} for role in ("user", "assistant")]
    offered, hidden = agent.run("go", session="s", history=history).calls
    assert (offered.result, hidden.fault) == ("ran", "no_such_tool") and "t98" not in hidden.result
    assert agent.run("more", session="s").text == "Again." and model.requests[-1].messages[0].text == "Earlier. " * 500
    assert_replays(agent.sessions.records("s"), agent)


def test_a_tool_that_was_left_out_stays_out_after_a_restart(disk):
    tools = [tool(add, approval=True, sequential=True), tool(lambda: "ran", name="wipe")]
    first = Agent(ScriptedModel([[call("add", a=1, b=2), call("wipe")]]), tools, hooks=[FIRST_TOOL], store=disk)
    first.sessions.approve(first.run("go", session="s").pending[0], by="Dana")
    result = Agent(ScriptedModel(["ok", call("wipe"), "ok"]), tools, store=disk)
    assert [each.fault for each in result.resume("s").calls] == [None, "no_such_tool"]
    assert result.run("Now it is on offer.", session="s").calls[0].result == "ran"


@pytest.mark.parametrize("own_guard", [[], [ContextGuard(summarise=False)]])
@pytest.mark.parametrize("where", ["system", "messages"])
def test_what_a_hook_adds_to_a_request_is_counted(where, own_guard):
    rules = "A rule. " * 1200
    added = {"system": lambda r: {"system": rules}, "messages": lambda r: {"messages": [*r.messages, User(rules)]}}
    model = ScriptedModel(lambda request: "A reply. " * 50, context_window=4000)
    agent = Agent(model, hooks=[Changes(added[where]), *own_guard])
    assert {agent.run("A question. " * 50, session="s").stop for _ in range(20)} == {"answer"}
    rounds = [request for request in model.requests if request.purpose == "round"]
    assert len(rounds) == 20 and all(rules in (each.system, each.messages[-1].text) for each in rounds)


def test_a_system_prompt_that_cannot_fit_is_not_sent():
    model = ScriptedModel(["never"], context_window=1000)
    result = Agent(model, hooks=[Changes(lambda request: {"system": "A rule. " * 1000})]).run("go")
    assert (result.stop, model.requests) == ("context_full", [])


def test_a_changed_system_prompt_is_recorded_once_each_time_that_it_changes(disk):
    prompts = iter(["Serve Ana.", "Serve Ana.", "Serve Ben."])
    hook = Changes(lambda request: {"system": next(prompts)})
    agent = Agent(ScriptedModel(lambda request: "ok"), system="Serve.", hooks=[hook], store=disk)
    assert [agent.run("go", session="s").kept for _ in range(3)] == [{}, {}, {}]
    assert [agent.sessions.export("s").count(name) for name in (b"Serve Ana.", b"Serve Ben.")] == [1, 1]


def guarded(point, verdicts=lambda request: "fine", sync=False, price=FREE, **options):
    """An agent whose hook asks a judge at this point, and the judge's model."""
    judge = Agent(ScriptedModel(verdicts, name="judge", price=price), name="judge")

    def decision(result):
        return Deny("Unsafe.") if "unsafe" in result.text else None

    async def ask(*_):
        return decision(await judge.arun("Is it safe?"))

    guard = Hook()
    guard.inherited = True
    setattr(guard, point, (lambda *_: decision(judge.run("Is it safe?"))) if sync else ask)
    model = ScriptedModel(lambda r: "3" if r.messages[-1].role == "tool" else call("add", a=1, b=2), price=FREE)
    return Agent(model, [add], hooks=[guard], **options), judge.model


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("point", ["on_start", "before_model", "before_tool", "on_answer", "on_end"])
def test_an_agent_that_a_hook_runs_is_in_the_cost_and_is_not_asked_in_a_replay(point, sync, disk):
    agent, judge = guarded(point, sync=sync, price=Price(1e6, 1e6), store=disk)
    for turn in (1, 2):
        result = agent.run("go", session="s")
        assert result.usage.requests == 2 + len(judge.requests) / turn > 2
        assert result.stop == agent.sessions.list()[0].status == "answer"
        assert result.cost.usd == result.cost.by_agent["judge"] > 0
    assert agent.resume("s").usage == result.usage
    asked = len(judge.requests)
    assert_replays(agent.sessions.records("s"), agent)
    assert len(judge.requests) == asked


def test_a_replay_gives_each_of_a_judges_verdicts_in_turn():
    agent, judge = guarded("on_answer", ["unsafe", "fine", "fine"])
    assert [agent.run("go", session="s").rounds for _ in range(2)] == [4, 2]
    assert_replays(agent.sessions.records("s"), agent)
    assert len(judge.requests) == 3


def test_a_model_that_is_consulted_gets_its_own_request_and_is_counted_from_the_start():
    judge = ScriptedModel(lambda request: "fine")

    class Asks(Hook):
        async def on_start(self, run):
            await consult(run, judge, Request("Judge.", [User("Is it safe?")]))

    result = Agent(ScriptedModel(["7"]), hooks=[Asks()], output=int).run("go")
    assert (result.usage.requests, judge.requests[0].output) == (2, None)


def test_a_judges_spending_ends_the_budget():
    agent, _ = guarded("before_round", price=Price(1e6, 1e6), limits=Limits(usd=0.5))
    assert (agent.run("go").stop, agent.model.requests) == ("budget", [])


@pytest.mark.parametrize("options", [{"limits": Limits(requests=2)}, {"limits": Limits(usd=1), "price": None}])
def test_an_answer_is_not_passed_when_the_budget_keeps_its_judge_from_being_asked(options):
    agent, judge = guarded("on_answer", **options)
    result = agent.run("go")
    assert (result.stop, result.text, judge.requests, result.messages[-1].withheld) == ("budget", "", [], True)


def test_a_judge_at_the_start_of_a_turn_has_that_turns_budget():
    agent, _ = guarded("on_start", limits=Limits(requests=3))
    assert [agent.run("go", session="s").stop for _ in range(2)] == ["answer", "answer"]


def test_a_judge_is_cancelled_with_the_run_even_if_it_blocks_the_loop():
    async def slow(request):
        agent.cancel("s")
        await asyncio.sleep(60)

    agent, _ = guarded("before_tool", slow, sync=True)
    result = agent.run("go", session="s")
    assert result.stop == "cancelled" and result.calls[0].is_error


@pytest.mark.parametrize(
    ("decision", "marks"),
    [(None, [False]), (Deny("No."), [True] * 3), (Halt("No."), [True]), (Change("Redacted."), [True])],
)
def test_an_answer_that_was_withheld_is_marked(decision, marks, disk):
    agent = Agent(ScriptedModel(lambda request: "Secret."), hooks=[on_answer(lambda text: decision)], store=disk)
    result = agent.run("go", session="s")
    assert [message.withheld for message in result.messages if message.role == "assistant"] == marks
    assert agent.sessions.messages("s") == result.messages


def test_a_run_that_fails_at_its_start_does_not_mark_the_answer_before_it():
    agent, _ = guarded("on_start", ["fine", ModelError("Down.")])
    agent.run("go", session="s")
    with pytest.raises(ModelError):
        agent.run("again", session="s")
    assert not agent.sessions.messages("s")[-1].withheld
