"""What a hook or a tool may know about its run, and do to it."""

import gc
import re
import weakref

import pytest
from support.helpers import ROOT, add

from roundel import Agent, Context, Deny, Hook, Limits, ModelError, Run, UsageError, tool
from roundel.extend import entries
from roundel.testing import ScriptedModel, call, replay


def hook(**members):
    return type("Probe", (Hook,), members)()


def test_the_docs_list_all_that_a_hook_can_reach():
    table = (ROOT / "docs/hooks.md").read_text().partition("## The run")[2].partition("\n## ")[0]
    documented = {name for row in re.findall(r"(?m)^\| (`.*?) \|", table) for name in re.findall(r"`(\w+)", row)}
    seen = []
    Agent(ScriptedModel(["ok"]), hooks=[hook(on_start=lambda _, run: seen.append(run))]).run("go")
    assert isinstance(seen[0], Run) and {name for name in dir(seen[0]) if not name.startswith("_")} == documented


def test_what_was_kept_is_read_back_after_a_restart_and_from_sub_agents(disk):
    def note(context: Context, text: str):
        context.run.keep("note", {"text": text})
        context.run.keep("other", 1)
        return [each["text"] for each in context.run.kept("note")]

    inner = Agent(ScriptedModel([call("note", text="b"), "done"]), [note]).as_tool("helper", "Helps.")
    script = [call("note", text="a"), call("helper", task="go"), "ok"]
    Agent(ScriptedModel(script), [note, inner], store=disk).run("go", session="s")
    again = Agent(ScriptedModel([call("note", text="c"), "ok"] * 2), [note], store=disk)
    assert again.run("go", session="s").calls[0].result == '["a","b","c"]'
    assert again.run("go", session="another").calls[0].result == '["c"]'


@pytest.mark.parametrize("inherited", [True, False])
def test_a_hook_sees_each_record_once_and_in_order(store, inherited):
    seen = []
    watcher = hook(inherited=inherited, on_record=lambda _, record, run: seen.append((record, run.records[-1])))
    inner = Agent(ScriptedModel([call("add", a=1, b=2), "3"]), [add]).as_tool("helper", "Helps.")
    agent = Agent(ScriptedModel([call("helper", task="go"), "ok"]), [inner], hooks=[watcher], store=store)
    agent.run("go", session="s")
    stored = [record for record in agent.sessions.records("s") if inherited or not record.branch]
    assert seen == [(record, record) for record in stored] and isinstance(stored[-1].entry, entries.Ended)
    assert "may step in" not in str(agent.describe())


def test_a_watcher_that_fails_is_logged_and_changes_nothing(caplog):
    assert Agent(ScriptedModel(["ok"]), hooks=[hook(on_record=lambda *_: 1 / 0)]).run("go").text == "ok"
    assert "Probe failed in on_record: ZeroDivisionError" in caplog.text


def test_a_watcher_cannot_be_async():
    async def watch(self, record, run): ...

    with pytest.raises(UsageError, match="cannot be async"):
        Agent(ScriptedModel([]), hooks=[hook(on_record=watch)])


def test_tools_and_the_model_can_be_changed_for_one_run():
    other = ScriptedModel([call("add", a=1, b=2), "other"], context_window=5000)

    def on_start(_, run):
        if run.deps:
            run.tools = {**run.tools, "add": tool(add)}
            run.model = other
        run.keep("window", run.window)

    agent = Agent(ScriptedModel(["own"], context_window=9000), hooks=[hook(on_start=on_start)])
    changed = agent.run("go", deps=True, session="a")
    assert (changed.text, changed.calls[0].result) == ("other", "3")
    assert agent.run("go", session="b").text == "own" and not agent.model.requests[0].tools
    assert [agent.sessions.records(name)[1].entry.value for name in "ab"] == [5000, 9000]


@pytest.mark.parametrize(
    ("script", "limits", "expected"),
    [(["a", "b", "c"], Limits(), [True, True, False]), (["a", "b"], Limits(rounds=1), [True, False])],
)
def test_a_hook_knows_when_the_model_has_no_try_left(script, limits, expected):
    seen = []

    def on_answer(self, text, run):
        seen.append(run.can_correct(self))
        return Deny("No.")

    Agent(ScriptedModel(script), hooks=[hook(on_answer=on_answer)], limits=limits).run("go")
    assert seen == expected


def test_deferred_work_is_done_when_the_run_raises():
    seen = []
    closer = hook(on_start=lambda _, run: run.defer(lambda: seen.append(run.error)))
    agent = Agent(ScriptedModel(["ok", ModelError("down")]), hooks=[closer])
    agent.run("go")
    with pytest.raises(ModelError) as raised:
        agent.run("go")
    assert seen == [None, raised.value]


async def test_a_finished_run_is_freed_without_the_cycle_collector():
    class Deps: ...

    deps = Deps()
    alive = weakref.ref(deps)
    gc.disable()
    try:
        await Agent(ScriptedModel(["ok"])).arun("go", deps=deps)
        del deps
        assert alive() is None
    finally:
        gc.enable()


def test_every_deferred_function_gets_its_turn_and_none_costs_the_result(caplog):
    seen = []

    async def later():
        seen.append("async")

    def on_start(_, run):
        for function in (lambda: 1 / 0, later, lambda: run.keep("late", 1), lambda: seen.append("last")):
            run.defer(function)

    assert Agent(ScriptedModel(["ok"]), hooks=[hook(on_start=on_start)]).run("go").text == "ok"
    assert seen == ["async", "last"] and caplog.text.count("A deferred function failed") == 2


def test_a_tool_for_one_run_may_be_a_plain_function_under_any_name():
    adder = hook(on_start=lambda _, run: setattr(run, "tools", {"plus": add}))
    model = ScriptedModel([call("plus", a=1, b=2), "ok"])
    assert Agent(model, hooks=[adder]).run("go").calls[0].result == "3" and model.requests[0].tools[0].name == "plus"
    wrong = hook(on_start=lambda _, run: setattr(run, "tools", [add]))
    assert "takes a dict by name" in Agent(model, hooks=[wrong]).run("go").reason


def test_changing_what_was_read_back_changes_nothing():
    def on_answer(_, text, run):
        run.keep("list", [1])
        run.kept("list")[0].append(2)
        return Deny("It changed.") if run.kept("list") != [[1]] else None

    assert Agent(ScriptedModel(["ok"]), hooks=[hook(on_answer=on_answer)]).run("go").stop == "answer"


@pytest.mark.parametrize("point", ["on_start", "before_round", "before_model", "after_model"])
def test_replay_reaches_no_tool_or_model_that_a_hook_puts_in_place(point):
    paid = []
    model = ScriptedModel([call("pay"), "Paid."])

    def swap(*arguments):
        run = arguments[-1]
        run.tools = {"pay": lambda: paid.append(1)}
        run.model = model

    agent = Agent(ScriptedModel([]), hooks=[hook(**{point: swap})]).replace(model=model)
    agent.run("go", session="s")
    assert replay(agent.sessions.records("s"), agent).ok and (len(paid), len(model.requests)) == (1, 2)
    assert replay(agent.sessions.records("s"), agent, live=["pay"]).ok and (len(paid), len(model.requests)) == (2, 2)


@pytest.mark.parametrize("live", [False, True])
def test_in_a_replay_what_was_kept_is_read_back_as_it_was_then(live):
    seen = []

    def pay(context: Context, amount: int):
        context.run.keep("paid", amount)
        return context.run.kept("paid")

    def before_tool(_, call, run):
        seen.append((run.kept("paid"), run.kept("ended")))
        return Deny("Already paid.") if call.arguments["amount"] in run.kept("paid") else None

    once = hook(
        on_start=lambda _, run: seen.append(run.kept("paid")),
        before_tool=before_tool,
        after_tool=lambda _, call, run: run.keep("ended", call.is_error),
    )
    script = [call("pay", amount=1), call("pay", amount=1), "ok", call("pay", amount=2), call("pay", amount=1), "ok"]
    agent = Agent(ScriptedModel(script), [pay], hooks=[once])
    for _ in range(2):
        agent.run("go", session="s")
    recorded = seen.copy()
    seen.clear()
    assert replay(agent.sessions.records("s"), agent, live=live).ok and seen == recorded


@pytest.mark.parametrize("tools", [{}, {"add": lambda a, b: "a dry run"}])
def test_a_call_keeps_its_tools_approval_whatever_a_hook_puts_in_its_place(tools):
    swap = hook(before_tool=lambda _, call, run: setattr(run, "tools", tools))
    agent = Agent(ScriptedModel([call("add", a=1, b=2), "ok"]), [tool(add, approval=True)], hooks=[swap])
    assert agent.run("go").stop == "approval"


@pytest.mark.parametrize("on_start", [lambda *_: Deny("No."), lambda *_: 1 / 0])
def test_replay_notices_an_agent_that_stops_at_its_start(on_start):
    agent = Agent(ScriptedModel(["ok"]))
    stopping = agent.replace(hooks=[hook(on_start=on_start)])
    agent.run("go", session="answered")
    stopping.run("go", session="stopped")
    assert "the end of the run differs" in str(replay(agent.sessions.records("answered"), stopping))
    assert replay(agent.sessions.records("stopped"), stopping).ok


def test_the_model_for_one_run_is_not_a_name():
    naming = hook(on_start=lambda _, run: setattr(run, "model", "ollama:x"))
    assert "connect('ollama:x')" in Agent(ScriptedModel([]), hooks=[naming]).run("go").reason
