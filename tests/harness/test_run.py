"""What a hook or a tool may know about its run, and do to it."""

import gc
import re
import weakref

import pytest
from support.helpers import ROOT, add

from roundel import Agent, Context, Deny, Hook, Limits, ModelError, Run, UsageError, tool
from roundel.extend import entries
from roundel.testing import ScriptedModel, call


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
