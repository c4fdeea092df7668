"""An example of each rule by which one dialect reads a reply or writes a request."""

import pytest
from support.helpers import Playback, delta, sse
from support.providers import MODELS, whole

from roundel import Attachment, ModelError, Reply, Request, ToolCall, ToolResult, User, connect

PNG = Attachment(b"picture", "image/png")
PDF = Attachment(b"document", "application/pdf")


def cases(names, table):
    return pytest.mark.parametrize(names, table.values(), ids=table)


async def reply_to(dialect, response):
    with Playback([response]) as server:
        model = connect(MODELS[dialect], base_url=server.url, api_key="x", retries=0)
        return await model.reply(Request("", [User("go")]))


async def body_for(dialect, name, messages, **options):
    with Playback([whole(dialect, "ok")]) as server:
        await connect(name, base_url=server.url, api_key="x", **options).reply(Request("", messages))
    return server.requests[0].body


@cases(
    ("fragments", "calls"),
    {
        "a bare fragment continues the call": ([("a", "f", '{"x"'), (None, None, ":1}")], [("f", '{"x":1}')]),
        "so does one that repeats the id": ([("a", "f", '{"x"'), ("a", "f", ":1}")], [("f", '{"x":1}')]),
        "so does a new id with no name": ([("a", "f", '{"x"'), ("b", None, ":1}")], [("f", '{"x":1}')]),
        "a new id with a name begins a call": ([("a", "f", "{}"), ("b", "g", "{}")], [("f", "{}"), ("g", "{}")]),
        "an earlier id goes back to its call": (
            [("a", "f", '{"x"'), ("b", "g", "{}"), ("a", None, ":1}")],
            [("f", '{"x":1}'), ("g", "{}")],
        ),
        "with no ids, a name after whole arguments begins a call": (
            [(None, "f", "{}"), (None, "f", "{}")],
            [("f", "{}"), ("f", "{}")],
        ),
        "but not after part of them": ([(None, "f", '{"x":{}'), (None, "f", "}")], [("f", '{"x":{}}')]),
    },
)
async def test_chat_tells_apart_calls_that_share_an_index(fragments, calls):
    events = [
        delta(tool_calls=[{"index": 0, "id": call_id, "function": {"name": name, "arguments": arguments}}])
        for call_id, name, arguments in fragments
    ]
    reply = await reply_to("openai_chat", sse(*events, delta("tool_calls")))
    assert [(call.name, call.arguments) for call in reply.calls] == calls


async def test_chat_joins_pieces_of_reasoning_but_never_encrypted_ones():
    pieces = [{"type": "text", "text": "One"}, {"type": "text", "text": " two", "signature": "s"}]
    encrypted = [{"type": "encrypted", "data": "a"}, {"type": "encrypted", "data": "b"}]
    events = [delta(reasoning_details=[detail]) for detail in pieces + encrypted]
    reply = await reply_to("openai_chat", sse(*events, delta("stop", content="ok")))
    assert reply.native["reasoning_details"] == [{"type": "text", "text": "One two", "signature": "s"}, *encrypted]


MESSAGE = {"type": "message", "content": [{"type": "output_text", "text": "ok"}]}
CALL = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
REASONING = {"type": "reasoning", "summary": [{"text": "In short."}], "content": [{"text": "In full."}]}


@cases(
    ("output", "finish", "goes_back"),
    {
        "text and calls can be rebuilt": ([MESSAGE, CALL], "done", False),
        "reasoning goes back with what it led to": ([REASONING, CALL], "done", True),
        "reasoning alone does not": ([REASONING], "done", False),
        "a message's phase goes back": ([MESSAGE | {"phase": "commentary"}], "done", True),
        "the model refuses": ([MESSAGE | {"content": [{"refusal": "No."}]}], "refused", False),
        "an incomplete call truncates the reply": ([CALL | {"status": "incomplete"}], "truncated", False),
    },
)
async def test_responses_reads_the_ending_from_the_items(output, finish, goes_back):
    reply = await reply_to("openai_responses", {"body": {"status": "completed", "output": output}})
    assert reply.finish == finish
    assert reply.native == (output if goes_back else None)


async def test_responses_shows_full_reasoning_only_where_there_is_no_summary():
    output = [REASONING, REASONING | {"summary": []}, MESSAGE]
    reply = await reply_to("openai_responses", {"body": {"status": "completed", "output": output}})
    assert reply.reasoning == "In short.\n\nIn full."


async def test_responses_takes_no_unfinished_response_as_a_reply():
    with pytest.raises(ModelError, match="Background mode"):
        await reply_to("openai_responses", {"body": {"status": "queued", "output": []}})


async def test_bedrock_keeps_neither_blank_text_nor_unsigned_reasoning():
    signed = {"reasoningContent": {"reasoningText": {"text": "hm", "signature": "s"}}}
    unsigned = {"reasoningContent": {"reasoningText": {"text": "hm"}}}
    content = [signed, unsigned, {"text": " "}, {"text": "ok"}]
    reply = await reply_to("bedrock", {"body": {"output": {"message": {"content": content}}}})
    assert reply.native == [signed, {"text": "ok"}]


@cases(
    ("model", "inside", "status", "turns"),
    {
        "Claude": ("claude", ["text", "image"], "error", [["toolResult", "text", "document", "cachePoint"]]),
        "Nova caches only after text": (
            "amazon.nova",
            ["text", "image"],
            "error",
            [["toolResult", "text", "document"]],
        ),
        "others take a result alone": (
            "other",
            ["text"],
            None,
            [["toolResult"], ["text"], ["text", "image", "document"]],
        ),
    },
)
async def test_bedrock_gives_each_family_a_result_as_it_takes_one(model, inside, status, turns):
    def kinds(blocks):
        return [kind for block in blocks for kind in block]

    failed = ToolResult("c", "f", "No.", is_error=True, attachments=(PNG, PDF))
    body = await body_for("bedrock", f"bedrock:{model}", [User("go"), Reply(calls=(ToolCall("c", "f"),)), failed])
    after_the_call = [message["content"] for message in body["messages"][2:]]
    result = after_the_call[0][0]["toolResult"]
    assert [kinds(content) for content in after_the_call] == turns
    assert (kinds(result["content"]), result.get("status")) == (inside, status)


@cases(
    ("model", "effort", "thinking"),
    {
        "a budget before Gemini 3": ("gemini-2.5-pro", "low", {"thinkingBudget": 1024, "includeThoughts": True}),
        "its own choice for another word": ("gemini-2.5-pro", "max", {"thinkingBudget": -1, "includeThoughts": True}),
        "a level from then on": ("gemini-3-pro", "none", {"thinkingLevel": "MINIMAL", "includeThoughts": False}),
    },
)
async def test_gemini_is_told_how_hard_to_think(model, effort, thinking):
    body = await body_for("gemini", f"gemini:{model}", [User("go")], effort=effort)
    assert body["generationConfig"]["thinkingConfig"] == thinking
