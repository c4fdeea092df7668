import asyncio
import email.utils
import selectors
import socket
import time
from types import SimpleNamespace

import pytest
from support.helpers import Playback, completion, delta, error, sse
from support.providers import whole

from roundel import Agent, Failover, ModelError, Reply, connect, tool
from roundel.models import failover, failures
from roundel.models.remote import RemoteModel
from roundel.testing import ScriptedModel, call

UNUSED = "http://127.0.0.1:1"  # `simulate` answers in its place


def model(server, name="m", **options):
    return connect(f"openai-chat:{name}", base_url=server.url, **options)


def failure(response, prefix="openai-chat", **options):
    with Playback(lambda _: response) as server, pytest.raises(ModelError) as caught:
        Agent(connect(f"{prefix}:m", base_url=server.url, **{"api_key": "x", **options})).run("go")
    caught.value.tries = len(server.requests)
    return caught.value


@pytest.fixture
def clock(monkeypatch):
    """The failover's time, which stands still until the test sets `now`."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(failover, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def simulate(clock, monkeypatch):
    """Runs a coroutine in simulated time, which passes only when every task is asleep.

    A request takes 10 ms, and fails if `is_limited` says so of the times of all requests so far. It gives those times.
    """

    class Selector(selectors.DefaultSelector):
        def select(self, timeout=None):
            clock.now += (timeout or 0) + 1e-6  # never nothing, so that no wait is lost to rounding
            return super().select(0)

    class Loop(asyncio.SelectorEventLoop):
        def time(self):
            return clock.now

    def simulate(work, is_limited, retry_after):
        times = []

        async def reply(_model, _request):
            times.append(clock.now)
            limited = is_limited(times)
            await asyncio.sleep(0.01)
            if limited:
                raise ModelError("Slow down.", "rate", status=429, retry_after=retry_after)
            return Reply("ok")

        monkeypatch.setattr(RemoteModel, "reply", reply)
        with asyncio.Runner(loop_factory=lambda: Loop(Selector())) as runner:
            runner.run(work)
        return times

    return simulate


@pytest.mark.parametrize(
    ("response", "kind", "tries"),
    [
        (error(500, "Failed to generate: the context key timed out"), "server", 4),
        (error(400, "Could not generate: bad auth token rate for key 429"), "request", 1),
        (error(409), "server", 4),
        (error(408), "timeout", 4),
        (error(429, "Check your plan and billing details.", "rate_limit_exceeded"), "rate", 4),
        (error(429, code="insufficient_quota"), "billing", 1),
        (error(402), "billing", 1),
        (error(403, "Budget has been exceeded"), "billing", 1),
        (error(403), "auth", 1),
        (error(400, "Incorrect API key provided: xa***"), "auth", 1),
        (error(400, code="model_decommissioned"), "not_found", 1),
        (error(503, x_should_retry="false"), "server", 1),
        (error(429, retry_after="3600"), "rate", 1),
        ({"status": 502, "text": "<h1>Bad gateway</h1>", "content_type": "text/html"}, "server", 4),
        ({"text": "<h1>Sign in to the wifi</h1>", "content_type": "text/html"}, "server", 4),
        ({"body": {"error": {"code": 402, "message": "In a 200."}}}, "billing", 1),
        ({"status": 529, "body": {"error": {"type": "overloaded_error"}}}, "server", 4),
        (
            {
                "status": 429,
                "body": {
                    "error": {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}
                },
            },
            "billing",
            1,
        ),
        (
            {
                "status": 400,
                "body": {"error": {"type": "invalid_request_error", "message": "Your credit balance is too low."}},
            },
            "billing",
            1,
        ),
        (
            {
                "status": 429,
                "body": {"message": "Too many tokens"},
                "headers": {"x-amzn-errortype": "ThrottlingException:http://"},
            },
            "rate",
            4,
        ),
        (
            error(429, "Your team has either used all available credits or reached its monthly spending limit."),
            "billing",
            1,
        ),
        (error(429, "This request would exceed your account's monthly spend limit.", "rate_limit_error"), "billing", 1),
        (error(503, retry_after="Wed, 21 Oct 20270 07:28:00 GMT"), "server", 4),
        (error(498, "Flex tier capacity exceeded.", "capacity_exceeded"), "server", 4),
        (sse({"error": {"code": "data_residency_mismatch"}}), "request", 1),
        (sse({"error": {"code": "unheard_of"}}), "server", 4),
        (sse({"error": {"code": "failed_to_download_image"}}), "request", 1),
        ({"then": "drop"}, "connection", 4),
        ({**sse(delta(content="a")), "then": "drop"}, "connection", 4),
    ],
)
def test_failures_are_classed_by_status_and_code(response, kind, tries):
    found = failure(response)
    assert (found.kind, found.tries) == (kind, tries) and "openai-chat:m" in str(found) and "<h1>" not in str(found)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens.",
        "The input (5000 tokens) is longer than the model's context length (4096 tokens).",
        "prompt is too long: 5000 tokens > 4096 maximum",
        "request (5000 tokens) exceeds the available context size (4096 tokens)",
        "The input token count (5000) exceeds the maximum number of tokens allowed (4096).",
    ],
)
@pytest.mark.parametrize("as_vllm", [True, False])
def test_the_first_overflow_corrects_the_window(message, as_vllm):
    body = {"object": "error", "code": 400, "message": message} if as_vllm else {"error": {"message": message}}
    with Playback([{"status": 400, "body": body}, completion()]) as server:
        agent = Agent(model(server))
        assert agent.model.context_window == 128_000
        assert (agent.run("go").text, agent.model.context_window) == ("ok", 4096)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("header", [{"retry_after": "0.3"}, {"retry_after_ms": "300", "retry_after": "99"}])
def test_retry_after_is_honoured(status, header):
    with Playback([error(status, **header), completion()]) as server:
        assert Agent(model(server)).run("go").text == "ok"
    assert server.requests[1].at - server.requests[0].at >= 0.3


def test_retry_after_as_a_date_or_in_geminis_body(monkeypatch):
    now = 1_800_000_000
    monkeypatch.setattr(failures, "time", SimpleNamespace(time=lambda: now))
    date = email.utils.formatdate(now + 100, usegmt=True)
    assert failure(error(429, retry_after=date)).retry_after == 100
    assert failure(error(429, retry_after="soon"), retries=0).retry_after is None
    body = {"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "480s"}]}}
    assert failure({"status": 429, "body": body}, "gemini").retry_after == 480


def keep_alive(_):
    while True:  # until the client hangs up
        time.sleep(0.03)
        yield b": still here\n\n"


@pytest.mark.parametrize("listener", [None, [].append])
@pytest.mark.parametrize(
    "stall", [{"then": "stall"}, {**sse(delta(content="a")), "then": "stall"}, {**sse(), "pieces": keep_alive}]
)
def test_a_stalled_connection_times_out(stall, listener, monkeypatch):
    # Tries are counted in the client, since on a busy machine one can time out before the server has read it.
    tries = []
    reply = RemoteModel.reply

    async def counted(model, request):
        tries.append(request)
        return await reply(model, request)

    monkeypatch.setattr(RemoteModel, "reply", counted)
    with Playback(lambda _: stall) as server, pytest.raises(ModelError, match=r"No reply .* in 0\.2 s") as caught:
        Agent(model(server, timeout=0.2)).run("go", on_event=listener)
    assert (caught.value.kind, len(tries)) == ("timeout", 2)


def test_a_timeout_is_not_repeated_while_there_is_a_fallback():
    slow = ScriptedModel([ModelError("No reply.", "timeout"), "slow"], name="slow")
    assert Agent(Failover(slow, ScriptedModel(["spare"]))).run("go").text == "spare"


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Cannot connect to 127\.0\.0\.1.*running"):
            Agent(connect("ollama:m", base_url=f"127.0.0.1:{closed.getsockname()[1]}")).run("go")


def test_g9_each_failure_gets_its_own_treatment(clock):
    writes = []
    a_says = []

    def respond(request):
        return completion("from B") if request.body["model"] == "b" else a_says.pop(0)

    with Playback(respond) as server:
        both = model(server, "a", api_key="k", fallback=model(server, "b", api_key="k"))
        agent = Agent(both, tools=[tool(lambda: writes.append(1), name="write")])

        def asked():
            server.requests.clear()
            agent.run("go")
            return "".join(request.body["model"] for request in server.requests)

        a_says += [error(429, retry_after="30"), completion(), error(403, "Budget exceeded")]
        assert asked() == "ab"
        clock.now = 25
        assert asked() == "b"
        clock.now = 31
        assert [asked(), asked(), asked()] == ["a", "ab", "b"]
        clock.now = 2000
        a_says += [whole("openai_chat", "", [("c", "write", {})]), *[error(500)] * 4]
        assert (asked(), writes) == ("aaaaab", [1])


def test_keys_rotate_and_a_bad_one_rests():
    def respond(request):
        return completion() if request.headers["authorization"] == "Bearer good" else error(401)

    with Playback(respond) as server:
        agent = Agent(model(server, api_key=["bad", "good"]))
        assert [agent.run("go").text for _ in range(3)] == ["ok"] * 3 and len(server.requests) == 4


def test_a_lone_model_is_tried_again_by_the_next_run():
    with Playback([error(401), completion()]) as server:
        agent = Agent(model(server))
        with pytest.raises(ModelError) as caught:
            agent.run("go")
        assert agent.resume(caught.value.session).text == "ok"


def test_a_bad_request_is_not_passed_on_and_every_failure_is_reported():
    spare = ScriptedModel([ModelError("Spare is down.", "auth")])
    with pytest.raises(ModelError, match=r"^Bad\.$"):
        Agent(Failover(ScriptedModel([ModelError("Bad.", "request")]), spare)).run("go")
    with pytest.raises(ModelError, match=r"(?s)ANTHROPIC_API_KEY.*Spare is down"):
        Agent(Failover("anthropic:claude-haiku-5-5", spare)).run("go")


def test_a_fallback_with_a_smaller_window_gets_a_trimmed_request():
    first = ScriptedModel([call("big"), ModelError("No credit.", "billing")], name="large")
    spare = ScriptedModel(lambda _: "ok", name="small", context_window=2000)
    assert Agent(Failover(first, spare), tools=[tool(lambda: "x" * 50_000, name="big")]).run("go").text == "ok"


def test_500_sessions_do_not_hammer_a_limited_key(simulate):
    def run():
        # Each has a model object of its own, as when a web handler makes the agent.
        return Agent(connect("ollama:m", base_url=UNUSED, api_key="k")).arun("go")

    async def sessions():
        first = asyncio.create_task(run())
        await asyncio.sleep(0.15)
        results = await asyncio.gather(first, *(run() for _ in range(499)))
        assert {result.text for result in results} == {"ok"}

    requests = simulate(sessions(), is_limited=lambda times: times[-1] - times[0] < 0.7, retry_after=0.3)
    assert len(requests) == 503


@pytest.mark.parametrize("retries", [3, 1])
def test_sessions_queue_for_a_key_that_stays_limited(simulate, retries):
    def over_20_in_a_fifth_of_a_second(times):
        return sum(int(at * 5) == int(times[-1] * 5) for at in times) > 20

    async def sessions():
        agent = Agent(connect("ollama:m", base_url=UNUSED, retries=retries))
        results = await asyncio.gather(*(agent.arun("go") for _ in range(200)))
        assert {result.text for result in results} == {"ok"}

    requests = simulate(sessions(), is_limited=over_20_in_a_fifth_of_a_second, retry_after=0.2)
    assert 200 < len(requests) < 700


async def test_a_fallback_keeps_its_retries_after_the_wait_for_a_queue_is_used_up():
    async def limited_while_another_gets_through(request):
        if request.messages[0].text == "other":
            return "ok"
        await agent.arun("other")
        return ModelError("Slow down.", "rate", retry_after=5)

    fallback = ScriptedModel([ModelError("oops"), "The fallback."], name="fallback")
    agent = Agent(Failover(ScriptedModel(limited_while_another_gets_through), fallback, max_wait=0.01))
    assert (await agent.arun("go")).text == "The fallback."


def test_an_outage_is_not_retried_on_every_key_and_a_fallbacks_rejection_is_passed_over():
    with Playback(lambda _: error(503)) as server:
        spares = [ScriptedModel([ModelError("No images here.", "request")], name="b"), ScriptedModel(["ok"], name="c")]
        assert Agent(model(server, api_key=["1", "2", "3"], fallback=spares)).run("go").text == "ok"
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "message",
    [
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "invalid params, context window exceeds limit",
        "prompt token count of 70000 exceeds the limit of 64000",
    ],
)
def test_an_overflow_that_names_no_window_is_still_one(message):
    assert failures.failure({"error": message}, 400).kind == "overflow"
