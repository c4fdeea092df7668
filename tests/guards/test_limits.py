import asyncio
import itertools
import signal
import tempfile
import threading
import time

import pytest
from support.helpers import add, run_python, start_python, texts
from support.time_travel import LONG

from roundel import Agent, Hook, Limits, Stop, UsageError, tool
from roundel.testing import ScriptedModel, call
from roundel.testing.scripted import check_transcript


@pytest.fixture
def search():
    def search(query: str) -> str:
        search.ran.append(query)
        return "nothing"

    search.ran = []
    return search


@pytest.fixture
def gate():
    """Lets blocked threads go when the test is over."""
    event = threading.Event()
    yield event
    event.set()


def warnings(result):
    return [m for m in result.messages if m.text.startswith("Warning")]


@pytest.mark.parametrize("cycle", ["x", "xy", "xyz"])
def test_f3_repeating_gets_one_warning_and_stops(mode, search, cycle):
    queries = itertools.cycle(cycle)
    result = mode.run(
        Agent(mode.model(lambda r: call("search", query=next(queries)) if r.may_call else "No luck."), tools=[search])
    )
    assert (result.stop, result.text, search.ran.count("x"), len(warnings(result))) == ("repeating", "No luck.", 6, 1)
    assert result.usage.requests == len(mode.requests) < 20
    check_transcript(result.messages)


def test_an_identical_call_runs_at_most_six_times_however_it_is_written(search):
    spellings = ['{"query":"x"}', '{ "query": "x" }']
    result = Agent(ScriptedModel(lambda _: [call("search", text) for text in spellings * 2]), tools=[search]).run("go")
    assert (result.stop, len(search.ran)) == ("repeating", 6)


def test_repeating_a_bad_call_stops_too():
    assert Agent(ScriptedModel(lambda _: call("missing"))).run("go").stop == "repeating"


@pytest.mark.parametrize("obeys", [True, False])
def test_f3_the_cap_ends_with_one_closing_request(mode, search, obeys):
    numbers = itertools.count()

    def script(request):
        return "So far: nothing." if obeys and not request.may_call else call("search", query=str(next(numbers)))

    result = mode.run(Agent(mode.model(script), tools=[search]))
    assert (result.stop, result.rounds, len(search.ran), result.usage.requests) == ("round_cap", 25, 25, 26)
    assert result.text == ("So far: nothing." if obeys else "")
    assert [request.may_call for request in mode.requests] == [True] * 25 + [False]
    check_transcript(result.messages)


def test_f3_polling_goes_on_while_results_change(mode):
    progress = itertools.count()
    tools = [tool(lambda: f"{next(progress)}%", name="status"), tool(lambda: "ok", name="wait")]
    result = mode.run(Agent(mode.model([call("wait"), call("status")] * 10 + ["Done."]), tools=tools))
    assert (result.stop, len(result.calls), warnings(result)) == ("answer", 20, [])


def test_each_turn_has_its_own_allowance(search):
    agent = Agent(
        ScriptedModel([call("search", query="x"), "ok"] * 10), tools=[search], limits=Limits(rounds=2, requests=2)
    )
    assert {agent.run("go", session="s").stop for _ in range(10)} == {"answer"}


def test_f6_stuck_tools_time_out(mode, gate):
    async def never():
        await asyncio.Event().wait()

    script = [[call("stuck"), call("never"), call("add", a=1, b=2)], call("stuck"), "ok"]
    tools = [tool(lambda: gate.wait(), name="stuck"), never, tool(add, timeout=60)]
    stuck, never, quick, again = mode.run(Agent(mode.model(script), tools=tools, limits=Limits(tool_seconds=0.2))).calls
    assert "timed out after 0.2 s" in stuck.result and "may still be running" in stuck.result
    assert "timed out" in never.result and "unknown" in never.result and quick.result == "3"
    assert "identical call is still running" in again.result
    assert Limits().tool_seconds == 60


def test_an_idempotent_tool_that_timed_out_may_be_called_again(time_travel):
    hangs = iter([True, False])

    @tool(timeout=LONG, idempotent=True)
    async def slow():
        if next(hangs):
            time_travel.past_the_limit()
            await asyncio.Event().wait()

    first, second = Agent(ScriptedModel([call("slow"), call("slow"), "ok"]), tools=[slow]).run("go").calls
    assert "safe to try again" in first.result and not second.is_error


@pytest.mark.parametrize("how", ["agent.run('go')", "asyncio.run(agent.arun('go'))"])
def test_f6_the_process_exits_with_a_tool_still_stuck(how):
    done = run_python(f"""
        import asyncio, threading
        from roundel import Agent, tool
        from roundel.testing import ScriptedServer, call
        with ScriptedServer([call("stuck"), "ok"]) as server:
            agent = Agent(server.connect(), tools=[tool(lambda: threading.Event().wait(), name="stuck", timeout=0.1)])
            print({how})
    """)
    assert (done.code, done.out, done.err) == (0, "ok\n", "")


def test_a_tool_that_ignores_cancellation_does_not_hold_the_run(gate):
    async def stubborn():
        while not gate.is_set():
            try:  # noqa: SIM105
                await asyncio.sleep(0.01)
            except asyncio.CancelledError:
                pass

    assert Agent(ScriptedModel([call("stubborn"), "ok"]), tools=[tool(stubborn, timeout=0.05)]).run("go").text == "ok"


@pytest.mark.parametrize(("limits", "requests"), [(Limits(requests=3), 3), (Limits(tokens=1), 1)])
def test_a_budget_stops_the_run(mode, limits, requests):
    result = mode.run(Agent(mode.model(lambda r: call("add", a=len(r.messages), b=0)), tools=[add], limits=limits))
    assert (result.stop, len(mode.requests)) == ("budget", requests)
    check_transcript(result.messages)


@pytest.mark.parametrize("slow", ["tool", "model"])
def test_the_time_limit_interrupts_whatever_is_running(mode, gate, slow):
    script = [call("stuck")] if slow == "tool" else lambda _: asyncio.sleep(5, "late")
    agent = Agent(mode.model(script), tools=[tool(lambda: gate.wait(), name="stuck")], limits=Limits(seconds=0.2))
    result = mode.run(agent)
    assert (result.stop, result.reason) == ("budget", "The limit of 0.2 s is reached.")
    check_transcript(result.messages)


@pytest.mark.parametrize("wrong", [{"rounds": 0}, {"seconds": -1}, {"tokens": "9"}, {"usd": float("nan")}])
def test_limits_must_be_positive_numbers(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        Limits(**wrong)


async def test_f10_cancelling_in_mid_text_keeps_what_was_seen(mode):
    agent, events = Agent(mode.model(["word " * 500, "On we go."], delay=0.01)), []
    async for event in agent.stream("go", session="s"):
        events.append(event)
        if texts(events).count("word") == 3:
            agent.cancel("s")
    result = events[-1].result
    assert result.stop == "cancelled" and result.text == texts(events) == result.messages[-1].text
    assert 3 <= result.text.count("word") < 500
    assert (await mode.arun(agent, "go on", session="s")).text == "On we go."


@pytest.mark.parametrize("how", ["method", "task"])
@pytest.mark.parametrize("with_quick", [False, True])
@pytest.mark.parametrize("blocking", [False, True])
async def test_f10_cancelling_during_tools_keeps_finished_results(mode, gate, how, with_quick, blocking):
    began, later = [], []

    async def slow():
        began.append(1)
        await asyncio.Event().wait()

    tools = [add, tool(lambda: later.append(1), name="later", sequential=True)]
    tools.append(tool(lambda: (began.append(1), gate.wait()), name="slow") if blocking else slow)
    calls = [call("slow"), *[call("add", a=1, b=2)] * with_quick, call("later")]
    agent = Agent(mode.model([calls, "On we go."]), tools=tools)
    task = asyncio.create_task(mode.arun(agent, session="s"))
    while not began or (with_quick and "3" not in [m.text for m in agent.sessions.messages("s")]):
        await asyncio.sleep(0.005)
    if how == "method":
        threading.Thread(target=agent.cancel).start()
        assert (await task).stop == "cancelled"
    else:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert (agent.sessions.list()[0].status, len(mode.requests), agent.cancel()) == ("cancelled", 1, False)
    assert (await mode.arun(agent, "go on", session="s")).text == "On we go."
    results = [m.text for m in mode.requests[1].messages if m.role == "tool"]
    assert "unknown" in results[0] and results[1:] == [*["3"] * with_quick, "Not run: The run was cancelled."]
    assert later == []


async def test_leaving_a_stream_early_cancels_the_run():
    agent = Agent(ScriptedModel(["word " * 500, "Whole answer."], delay=0.01))
    async for event in agent.stream("go", session="s"):
        if event.type == "Text":
            break
    assert (await agent.aresume("s")).text == "Whole answer."
    assert Stop.cancelled in [getattr(record.entry, "stop", None) for record in agent.sessions.records("s")]


async def test_an_outer_timeout_works_around_a_run():
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.05):
            await Agent(ScriptedModel(lambda _: asyncio.sleep(60, "late"))).arun("go")


def test_an_error_from_a_signal_handler_cancels_the_run_and_frees_the_session():
    code = """
        import asyncio, signal
        from roundel import Agent, tool
        from roundel.testing import ScriptedModel, call
        def expire(*_):
            raise TimeoutError("the job's limit")
        async def slow():
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            await asyncio.sleep(99)
        signal.signal(signal.SIGALRM, expire)
        agent = Agent(ScriptedModel([call("slow"), "On we go."]), tools=[slow], store="s.db")
        try:
            agent.run("go", session="s")
        except TimeoutError as error:
            print(error, agent.sessions.list()[0].status, agent.run("again", session="s").text)
    """
    with tempfile.TemporaryDirectory() as folder:
        assert run_python(code, cwd=folder).out == "the job's limit cancelled On we go.\n"


def test_f10_ctrl_c_keeps_the_work_and_still_interrupts():
    code = """
        import signal, time
        from roundel import Agent, tool
        from roundel.testing import ScriptedModel, call
        signal.signal(signal.SIGINT, signal.default_int_handler)
        tools = [tool(lambda: 1, name="quick"), tool(lambda: (print("in", flush=True), time.sleep(99)), name="slow")]
        agent = Agent(ScriptedModel([call("quick"), call("slow"), "On we go."]), tools=tools)
        try:
            agent.run("go", session="s")
        except KeyboardInterrupt as interrupt:
            print(interrupt.result.stop, [c.is_error for c in interrupt.result.calls], agent.run("go on", session="s"))
    """
    with start_python(code) as child:
        assert child.stdout.readline() == "in\n"
        time.sleep(0.05)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60) == ("cancelled [False, True] On we go.\n", "")


@pytest.mark.parametrize("point", ["on_start", "before_model", "before_tool", "after_tool"])
def test_a_hook_that_never_returns_cannot_defeat_the_time_limit(point):
    hook = type("Stuck", (Hook,), {point: lambda *_: asyncio.Event().wait()})()
    agent = Agent(
        ScriptedModel([[call("add", a=1, b=n) for n in (7, 8)]]), tools=[add], hooks=[hook], limits=Limits(seconds=0.1)
    )
    result = agent.run("go")
    assert result.stop == "budget" and all(c.is_error for c in result.calls)
    check_transcript(result.messages)


def test_a_call_that_still_runs_is_known_however_it_is_written_and_keeps_its_turn(gate):
    def pay(amount: int, currency: str = "USD"):
        gate.wait()

    script = [call("pay", amount=5), call("pay", amount="5", currency="USD"), call("pay", amount=6), "ok"]
    _, same, other = Agent(ScriptedModel(script), tools=[tool(pay, timeout=0.05, sequential=True)]).run("go").calls
    assert "identical call is still running" in same.result and "must run alone" in other.result


def test_a_stuck_call_holds_up_its_own_session_and_no_namesake_in_another_store(gate, tmp_path):
    def result_in(store):
        stuck = tool(lambda: gate.wait(), name="stuck", timeout=0.05)
        agent = Agent(ScriptedModel([call("stuck"), "ok"] * 2), tools=[stuck], store=str(tmp_path / store))
        return agent.run("go", session="s").calls[0].result

    assert "timed out" in result_in("a.db") and "timed out" in result_in("b.db")
    assert "identical call is still running" in result_in("a.db")


def test_a_cancelled_closing_request_is_made_again():
    agent = Agent(ScriptedModel([call("add", a=1, b=2), "word " * 99, "Three."]), tools=[add], limits=Limits(1))
    assert agent.run("go", session="s", on_event=lambda e: e.type == "Text" and agent.cancel()).stop == "cancelled"
    result = agent.resume("s")
    assert (result.stop, result.text) == ("round_cap", "Three.")
