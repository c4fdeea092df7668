import asyncio
import contextlib
import json
import os
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support.helpers import Playback, completion

from roundel import (
    Agent,
    Attachment,
    Change,
    Context,
    ContextGuard,
    Hook,
    Limits,
    ModelError,
    Reply,
    ToolOutput,
    Usage,
    connect,
    tool,
)
from roundel.testing import ScriptedModel, ScriptedServer, call
from roundel.testing.scripted import check_transcript

TASK = "Find the total for the northern region."


def page(n: int, size: int = 1500) -> str:
    return f"page {n} " + "x" * size


def is_summary(request):
    return request.system.startswith("Summarise")


def reading(rounds, width=1, size=1500, words=0, summary="The story so far."):
    """Reads pages for some rounds, whatever it is shown."""
    pages = iter(range(rounds * width))

    def script(request):
        if is_summary(request):
            return summary(request) if callable(summary) else summary
        calls = [call("page", n=n, size=size) for _, n in zip(range(width), pages, strict=False)]
        return ["thinking " * words, *calls] if calls else "Done."

    return script


def rounds_of(model):
    return [request for request in model.requests if not is_summary(request)]


@pytest.mark.parametrize("window", [50, 150, 300, 500, 800, 1200, 2000, 4000, 8000, 32_000])
def test_f4_a_call_is_never_parted_from_its_result(mode, window):
    agent = Agent(mode.model(reading(12, 3, words=30), context_window=window), tools=[page], system="Be exact.")
    result = mode.run(agent, TASK, session="s")
    assert result.stop == "answer" or (result.stop == "context_full" and window < 800)
    for request in rounds_of(mode.script):
        assert TASK in [m.text for m in request.messages] and request.system == "Be exact."
    assert all(len(m.text) > 1500 for m in agent.sessions.messages("s") if m.role == "tool")
    check_transcript(result.messages)


def test_f5_a_large_result_is_shortened_and_can_be_searched(mode):
    ran = []

    def big() -> str:
        ran.append(1)
        return "filler " * 150_000 + "The code is 7341. " + "filler " * 150_000

    script = [
        call("small"),
        call("big"),
        ModelError("Too long.", "overflow"),
        lambda r: call("read_earlier_result", call_id=r.messages[-1].call_id, search="THE CODE"),
        lambda r: "7341" if "The code is 7341." in r.messages[-1].text else "lost",
    ]
    result = mode.run(
        Agent(mode.model(script, context_window=8000), tools=[big, tool(lambda: "ok", name="small")]), TASK
    )
    assert (result.text, ran, len(result.calls[1].result)) == ("7341", [1], 2_100_018)
    first, shortened, retried = mode.requests[0], *mode.requests[2:4]
    assert "read_earlier_result" not in [t.name for t in first.tools] and "read_earlier_result" in [
        t.name for t in shortened.tools
    ]
    assert "[Shortened" in retried.messages[-1].text and len(retried.messages[-1].text) < len(
        shortened.messages[-1].text
    )
    assert retried.messages[0].text == TASK


@pytest.mark.parametrize("letter", ["x", "語"])
def test_paging_gives_back_the_whole_result(letter):
    whole, read = "".join(f"{n}{letter * 9}" for n in range(2000)), []

    def script(request):
        if is_summary(request):
            return "Reading."
        if len(request.messages) == 1:
            return call("big")
        if request.messages[-1].name == "read_earlier_result":
            read.append(request.messages[-1].text.split("\n", 1)[1])
        offset = len("".join(read))
        return call("read_earlier_result", call_id="call_1", offset=offset) if offset < len(whole) else "Done."

    Agent(ScriptedModel(script, context_window=4000), tools=[tool(lambda: whole, name="big")], limits=Limits(99)).run(
        "go"
    )
    assert "".join(read) == whole


def test_results_are_cleared_before_anything_is_summarised():
    model = ScriptedModel(reading(20, size=3000), context_window=8000)
    Agent(model, tools=[page]).run(TASK)
    last = model.requests[-1].messages
    assert (
        not any(map(is_summary, model.requests)) and last[2].text.startswith("[Cleared") and len(last[-1].text) > 3000
    )


@pytest.mark.parametrize(
    "summary", ["The story so far.", "", ModelError("down"), lambda _: asyncio.sleep(9, "late"), "long " * 9999]
)
def test_old_turns_are_summarised_and_a_failed_summary_loses_nothing(store, summary):
    model = ScriptedModel(
        lambda r: (summary(r) if callable(summary) else summary) if is_summary(r) else "noted " * 100,
        context_window=3000,
    )
    agent = Agent(model, store=store, hooks=[ContextGuard(summary_seconds=0.02 if callable(summary) else 60)])
    for n in range(15):
        result = agent.run(f"Fact {n}: " + "word " * 100, session="s")
        assert result.stop == "answer" and model.requests[-1].messages[-1].text.startswith(f"Fact {n}:")
    opening = model.requests[-1].messages[0].text
    assert (summary[:17] if isinstance(summary, str) and summary else "Fact 0:") in opening
    assert len(result.messages) == 30 and 1 <= sum(map(is_summary, model.requests)) <= 5


def test_a_summary_passes_the_hooks_and_counts_against_the_budget():
    class Redact(Hook):
        def before_model(self, request, run):
            return Change(
                request.replace(messages=[replace(m, text=m.text.replace("thinking", "hm")) for m in request.messages])
            )

    model = ScriptedModel(reading(20, size=10, words=100), context_window=3000)
    result = Agent(model, tools=[page], hooks=[Redact()]).run(TASK)
    assert any(map(is_summary, model.requests)) and result.usage.requests == len(model.requests)
    assert not any("thinking" in m.text for request in model.requests for m in request.messages)


def test_a_trim_outlasts_a_restart(disk):
    model = ScriptedModel(reading(20, words=60), context_window=4000)
    Agent(model, tools=[page], store=disk).run(TASK, session="s")
    Agent(model, tools=[page], store=disk).run("Thanks.", session="s")
    before, after = model.requests[-2:]
    assert after.messages[:-2] == before.messages and after.tools[-1].name == "read_earlier_result"


def test_a_question_that_cannot_fit_is_a_clear_stop_and_the_session_goes_on():
    model = ScriptedModel(lambda _: "ok", context_window=2000)
    agent = Agent(model)
    result = agent.run("word " * 10_000, session="s")
    assert (result.stop, model.requests) == ("context_full", []) and "Shorten the question" in result.reason
    assert agent.run("Short.", session="s").text == "ok"


def test_overflow_retries_are_bounded(mode):
    result = mode.run(Agent(mode.model(lambda _: ModelError("Too long.", "overflow"))))
    assert result.stop == "context_full" and len(mode.requests) <= 5


@pytest.mark.parametrize("says_how_much", [True, False])
def test_an_unknown_window_is_learnt_from_overflows(says_how_much):
    inner, refused = ScriptedModel(reading(24, size=4000), context_window=6000), []

    class Unsized:
        name = "unsized"

        async def reply(self, request):
            try:
                return await inner.reply(request)
            except ModelError as error:
                refused.append(error)
                error.window = error.window if says_how_much else None
                raise

    assert Agent(Unsized(), tools=[page]).run(TASK).text == "Done."
    assert len(refused) == 1


def test_the_estimate_is_corrected_by_reported_usage():
    read, counts = reading(24), []

    def dense(request):
        counts.append(sum(len(m.text) + 30 for m in request.messages) + 100)  # a token a character
        step = read(request)
        return Reply(*((step,) if isinstance(step, str) else ("", tuple(step[1:]))), usage=Usage(counts[-1], 1))

    assert Agent(ScriptedModel(dense, context_window=12_000), tools=[page]).run(TASK).text == "Done."
    assert max(counts) < 12_000


def test_ollama_is_asked_for_its_window_since_it_would_trim_in_silence():
    def respond(request):
        loaded = any(r.path == "/api/generate" for r in server.requests)
        models = [{"name": "qwen3:latest", "context_length": 4096}] * loaded
        return completion() if request.path.endswith("completions") else {"body": {"models": models}}

    with Playback(respond) as server:
        model = connect("ollama:qwen3", base_url=server.url)
        assert Agent(model).run("word " * 8000).stop == "context_full"
    assert model.context_window == 4096 and not any(r.path.endswith("completions") for r in server.requests)


def test_requests_keep_their_prefix_over_200_rounds():
    model = ScriptedModel(reading(200, size=2000, words=20), context_window=32_000)
    with ScriptedServer(model) as server:
        assert Agent(server.connect(), tools=[page], limits=Limits(201)).run(TASK).text == "Done."
    bodies = [json.dumps(body) for body in server.bodies]
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(bodies))  # noqa: RUF071
    assert "[Cleared" in bodies[-1] and repeated / sum(map(len, bodies)) >= 0.9


@settings(max_examples=250)
@given(st.integers(0, 2**32), st.sampled_from([120, 400, 900, 2500, 128_000]))
def test_every_request_is_valid_over_any_mix_of_faults_cancels_and_windows(seed, window):
    chance, ran = random.Random(seed), []

    async def work(context: Context, how: str):
        ran.append((context.run.branch, context.call_id))
        if how == "cancel":
            agent.cancel()
        await asyncio.sleep(1 if how == "hang" else 0)
        return {"big": "x" * chance.randint(0, 20_000)}[how]

    def script(request):
        assert request.purpose == "summary" or any(m.role == "user" and not m.note for m in request.messages)
        faults = [
            call("nothing"),
            call("work", "{"),
            call("pay", how="big"),
            call("alone", how="big"),
            call("helper", task="Help."),
        ]
        choices = [*faults, *(call("work", how=how) for how in ["big"] * 5 + ["fail", "hang", "cancel"])]
        calls = chance.choices(choices, k=chance.randint(1, 4))
        if chance.random() < 0.05:
            agent.cancel()
        errors = [ModelError("down"), ModelError("long", "overflow")]
        return chance.choice(
            [calls] * 8 + ["", "word " * chance.randint(1, 300), Reply("a", tuple(calls), finish="truncated"), *errors]
        )

    model = ScriptedModel(script, context_window=window)
    tools = [work, tool(work, name="pay", approval=True), tool(work, name="alone", sequential=True)]
    limits = Limits(rounds=6, tool_seconds=0.003, requests=15)
    agent = Agent(
        model, tools=[*tools, Agent(model, tools=tools, limits=limits).as_tool("helper", "Helps.")], limits=limits
    )
    for turn in range(5):
        listener = chance.choice([None, [].append])
        with contextlib.suppress(ModelError):
            if turn and chance.random() < 0.5:
                result = agent.resume("s", on_event=listener)
            else:
                result = agent.run("go " * chance.randint(1, 60), session="s", on_event=listener)
            check_transcript(result.messages)
            for pending in result.pending[: chance.randint(0, 3)]:
                chance.choice([agent.sessions.approve, agent.sessions.refuse])(pending, by="dana")
    for request in model.requests:
        check_transcript(request.messages)
    assert len(ran) == len(set(ran))
    assert not [r for r in agent.sessions.records("s") if "The hook" in getattr(r.entry, "reason", "")]


def test_a_new_turn_starts_with_what_the_last_one_learnt_about_tokens(disk):
    counts = []

    def dense(request):
        counts.append(sum(len(m.text) + 10 for m in request.messages) // 2)
        return Reply("ok", usage=Usage(counts[-1], 1))

    for _ in range(60):
        Agent(ScriptedModel(dense, context_window=4000), store=disk).run("word " * 80, session="s")
    assert max(counts) < 4000


@pytest.mark.parametrize("large", ["images", "arguments", "text"])
def test_whatever_is_too_large_in_the_newest_round_is_shortened(large):
    files = [Attachment(b"x", "image/png")] * 6 * (large == "images")
    script = [["word " * 9000 * (large == "text"), call("f", text="x" * 40_000 * (large == "arguments"))], "Done."]
    f = tool(lambda text: ToolOutput("ok", attachments=files), name="f")
    assert Agent(ScriptedModel(script, context_window=8000), tools=[f]).run(TASK).text == "Done."


def test_a_file_that_the_provider_rejects_does_not_block_the_session():
    def script(request):
        if any(getattr(message, "attachments", ()) for message in request.messages):
            return ModelError("The image exceeds 5 MB.", "request")
        return call("shot") if request.messages[-1].text == "Look." else request.messages[-1].text

    image = Attachment(b"x", "image/png")
    agent = Agent(ScriptedModel(script), tools=[tool(lambda: image, name="shot")])
    assert "was rejected" in agent.run("Look.", session="s").text
    with pytest.raises(ModelError, match="5 MB"):
        agent.run("Mine.", session="s", files=[image])
    assert agent.run("Never mind.", session="s").text == "Never mind."


LETTER = "Here is the supplier's letter. " * 60


@pytest.mark.parametrize("filler", ["Some more words. " * 30, "更多的话。" * 30])
@pytest.mark.parametrize("turns", [30, 120])
def test_the_summariser_reads_every_word_that_was_said(turns, filler):
    said = [f"{LETTER}Pay into {n}-99887766. {LETTER}" if n % 10 == 0 else filler for n in range(turns)]
    history = [{"role": role, "content": text} for text in said for role in ("user", "assistant")]
    model = ScriptedModel(lambda request: "Noted.", context_window=8000)
    assert Agent(model).run("Which accounts?", history=history).stop == "answer"
    seen = "".join(message.text for request in model.requests for message in request.messages)
    assert [n for n in range(0, turns, 10) if f" {n}-99887766" not in seen] == []


def test_the_model_can_get_back_a_message_that_a_summary_left_out():
    def script(request):
        if request.messages[-1].text == "Which account?":
            return call("read_earlier_result", search="pay into")
        return "They talked."

    agent = Agent(ScriptedModel(script, context_window=4000))
    for text in [f"{LETTER}Pay into 99887766.", *[LETTER] * 8]:
        agent.run(text, session="s")
    assert "99887766" not in str(agent.model.requests[-1].messages)
    assert "99887766" in agent.run("Which account?", session="s").calls[0].result


def test_a_model_that_takes_no_tools_goes_on_after_a_summary():
    def script(request):
        return ModelError("This model does not support tools.", "request") if request.tools else "Noted."

    agent = Agent(ScriptedModel(script, context_window=4000))
    assert {agent.run(LETTER, session="s").stop for _ in range(10)} == {"answer"}
    assert any(request.tools for request in agent.model.requests)
