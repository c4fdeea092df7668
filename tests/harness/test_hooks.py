import pytest
from msgspec.structs import replace
from support.helpers import add

from roundel import (
    Agent,
    Change,
    Deny,
    Halt,
    Hook,
    Limits,
    ModelError,
    Retry,
    UsageError,
    after_tool,
    before_tool,
    on_answer,
    tool,
)
from roundel.testing import ScriptedModel, call
from roundel.testing.scripted import check_transcript


def run(*hooks, script=None, **options):
    model = ScriptedModel(script or [call("add", a=1, b=2), "ok"])
    result = Agent(model, tools=[add], hooks=hooks, **options).run("go")
    check_transcript(result.messages)
    return result, model.requests


def broken(*_):
    raise RuntimeError("the policy server is down")


def test_a_plain_function_sees_each_call_before_and_after(capsys):
    run(print)
    assert capsys.readouterr().out == "add(a=1, b=2)\nadd(a=1, b=2) -> 3\n"


def test_a_hook_sees_every_step_and_brings_tools_and_instructions():
    seen = []

    class Everything(Hook):
        tools = (tool(lambda: 1, name="extra"),)
        instructions = "Be kind."

    points = [
        "on_start",
        "before_round",
        "before_model",
        "after_model",
        "before_tool",
        "after_tool",
        "on_answer",
        "on_end",
    ]
    for point in points:

        async def note(*_, point=point):
            seen.append(point)

        setattr(Everything, point, note)
    _, requests = run(Everything(), system="Be brief.")
    assert seen == points[:6] + points[1:4] + points[6:]
    assert (requests[0].system, [t.name for t in requests[0].tools]) == ("Be brief.\n\nBe kind.", ["add", "extra"])


def test_each_step_can_be_changed():
    class Edit(Hook):
        def before_model(self, request, run):
            return Change(request.replace(system="changed"))

        def after_model(self, reply, run):
            return Change(replace(reply, text=reply.text.upper()))

    hooks = [before_tool(lambda c: Change({**c.arguments, "b": 10})), after_tool(lambda c: Change(f"<{c.result}>"))]
    result, requests = run(Edit(), *hooks, on_answer(lambda text, run: Change(f"{text} in {run.rounds}")))
    assert (result.calls[0].arguments, result.calls[0].result, result.text) == ({"a": 1, "b": 10}, "<11>", "OK in 2")
    assert requests[0].system == "changed"


@pytest.mark.parametrize("edit", [lambda c: Change({"a": "x", "b": 1}), lambda c: c.arguments.update(a="x")])
def test_changed_arguments_are_validated_again(edit):
    assert "wrong arguments" in run(before_tool(edit))[0].calls[0].result


def test_a_guard_sees_the_number_that_the_tool_would_get():
    result, _ = run(
        before_tool(lambda c: Deny("too big") if c.arguments["a"] == 500 else None),
        script=[call("add", a="500", b=1), "ok"],
    )
    assert result.calls[0].result == "Not run: too big"


@pytest.mark.parametrize("guard", [broken, lambda _: False, lambda _: "no"])
def test_a_guard_that_raises_or_returns_nonsense_denies(guard, caplog):
    result, _ = run(before_tool(guard))
    assert result.calls[0].result.startswith("Not run: The hook") and "failed in before_tool" in caplog.text
    result, _ = run(after_tool(guard))
    assert "withheld" in result.calls[0].result and "3" not in result.calls[0].result
    result, _ = run(on_answer(guard))
    assert (result.stop, result.text) == ("unverified", "")


def test_a_request_guard_that_raises_sends_nothing():
    result, requests = run(type("Guard", (Hook,), {"before_model": broken})())
    assert (result.stop, requests) == ("stopped", []) and "policy server" in result.reason


def test_halt_stops_with_a_valid_transcript():
    result, requests = run(
        before_tool(lambda _: Halt("Enough.")), script=[[call("add", a=1, b=2), call("add", a=2, b=2)]]
    )
    assert (result.stop, result.reason, len(requests)) == ("stopped", "Enough.", 1)
    assert [c.result for c in result.calls] == ["Not run: Enough."] * 2


def test_a_denied_answer_goes_back_a_bounded_number_of_times():
    check = on_answer(lambda text: None if "please" in text else Deny("Say please."))
    result, requests = run(check, script=["no", "please"])
    assert (result.text, requests[1].messages[-1].text) == ("please", "Say please.")
    result, requests = run(check, script=lambda _: "no")
    assert (result.stop, result.text, len(requests)) == ("unverified", "", 3)


def test_the_closing_answer_is_checked_too():
    result, _ = run(on_answer(lambda _: Deny("Wrong.")), limits=Limits(rounds=1))
    assert (result.stop, result.text) == ("round_cap", "")


def test_a_denied_reply_is_not_recorded_and_its_calls_do_not_run():
    class NoCalls(Hook):
        def after_model(self, reply, run):
            return Deny("No tools today.") if reply.calls else None

    result, _ = run(NoCalls())
    assert (result.calls, result.text, result.usage.requests) == ([], "ok", 2)


def test_a_hook_that_always_retries_is_bounded_by_the_budget():
    hook = type("Again", (Hook,), {"on_error": lambda *_: Retry()})()
    result, requests = run(hook, script=lambda _: ModelError("down"), limits=Limits(requests=5))
    assert (result.stop, len(requests)) == ("budget", 5)


def test_a_hook_class_is_not_a_hook():
    with pytest.raises(UsageError, match="instance"):
        run(Hook)


def test_describe_answers_from_the_real_configuration():
    def cites(text):
        """Every claim has a source."""

    tutor = Agent(ScriptedModel([]), tools=[add])
    tools = [tool(add, name="pay", approval=True, timeout=5), tutor.as_tool("tutor", "Teaches.")]
    text = str(
        Agent(ScriptedModel([]), tools=tools, hooks=[on_answer(cites)], limits=Limits(7, tokens=9000)).describe()
    )
    for fact in [
        "pay(a, b): Add two numbers. [5 s timeout, needs approval]",
        "      add(a, b)",
        "7 rounds",
        "9,000 tokens",
    ]:
        assert fact in text
    assert "cites: Every claim has a source." in text and "Nobody checks" not in text
    assert "Nobody checks" in str(tutor.describe())
