"""Made-up replies in each dialect, for what the recordings do not cover."""

import base64
import json
import struct
import zlib

from support.helpers import delta, sse

MODELS = {
    "openai_chat": "openai-chat:gpt-5.5",
    "openai_responses": "openai:gpt-5.5",
    "anthropic": "anthropic:claude-haiku-5-5",
    "bedrock": "bedrock:us.anthropic.claude-sonnet-4-6",
    "gemini": "gemini:gemini-3.5-flash",
}
CUT_OFF = {
    "openai_chat": "length",
    "openai_responses": "max_output_tokens",
    "anthropic": "max_tokens",
    "bedrock": "max_tokens",
    "gemini": "MAX_TOKENS",
}


def frame(kind, payload, header=":event-type"):
    fields = {
        header: kind,
        ":content-type": "application/json",
        ":message-type": "event" if header == ":event-type" else "exception",
    }
    headers = b"".join(
        struct.pack(f">B{len(k)}sBH{len(v)}s", len(k), k.encode(), 7, len(v), v.encode()) for k, v in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def frames(*parts):
    return {"content_type": "application/vnd.amazon.eventstream", "base64": base64.b64encode(b"".join(parts)).decode()}


def whole(dialect, text="", calls=(), signature=None, stop=None):
    """A reply of 10 tokens in and 5 out. `calls` are (id, name, arguments)."""
    signed = [signature] if signature else []
    said = [text] if text else []
    if dialect == "openai_chat":
        message = {"content": text, "reasoning_details": [{"type": "reasoning.encrypted", "data": s} for s in signed]}
        message["tool_calls"] = [{"id": i, "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a in calls]
        body = {
            "choices": [{"message": message, "finish_reason": stop or "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 5},
        }
    elif dialect == "openai_responses":
        output = [{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": s} for s in signed]
        output += [
            {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [part]}
            for part in ({"type": "output_text", "text": t, "annotations": []} for t in said)
        ]
        output += [{"type": "function_call", "call_id": i, "name": n, "arguments": json.dumps(a)} for i, n, a in calls]
        body = {
            "status": "incomplete" if stop else "completed",
            "incomplete_details": {"reason": stop},
            "output": output,
        }
        body["usage"] = {"input_tokens": 10, "output_tokens": 5}
    elif dialect == "anthropic":
        content = [{"type": "thinking", "thinking": "hm", "signature": s} for s in signed] + [
            {"type": "text", "text": t} for t in said
        ]
        content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        body = {
            "content": content,
            "stop_reason": stop or "end_turn",
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
    elif dialect == "bedrock":
        content = [{"reasoningContent": {"reasoningText": {"text": "hm", "signature": s}}} for s in signed] + [
            {"text": t} for t in said
        ]
        content += [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
        body = {"output": {"message": {"content": content}}, "stopReason": stop or "end_turn"}
        body["usage"] = {"inputTokens": 10, "outputTokens": 5}
    else:
        parts = [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in calls] + [{"text": t} for t in said]
        for s in signed:
            parts[0]["thoughtSignature"] = s
        body = {"candidates": [{"content": {"parts": parts}, "finishReason": stop or "STOP"}]}
        body["usageMetadata"] = {"promptTokenCount": 10, "candidatesTokenCount": 5}
    return {"body": body}


def streamed(dialect, pieces, end="done"):
    """Text in pieces, which ends as it should ("done"), with an overload ("error"), or not at all (None)."""
    if dialect == "bedrock":
        parts = [frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": p}, "p": "abc"}) for p in pieces]
        stop = frame("messageStop", {"stopReason": "end_turn"})
        return frames(
            *parts,
            {"done": stop, "error": frame("throttlingException", {"message": "Slow."}, ":exception-type"), None: b""}[
                end
            ],
        )
    if dialect == "openai_chat":
        events, stop, error = (
            [delta(content=p) for p in pieces],
            delta("stop"),
            {"error": {"code": 503, "message": "Busy."}},
        )
    elif dialect == "openai_responses":
        events = [
            {"type": "response.output_text.delta", "item_id": "msg", "output_index": 0, "delta": p} for p in pieces
        ]
        stop = {"type": "response.completed", "response": whole(dialect, "".join(pieces))["body"]}
        error = {
            "type": "response.failed",
            "response": {"status": "failed", "error": {"code": "server_error", "message": "Busy."}},
        }
    elif dialect == "anthropic":
        events = [{"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}]
        events += [
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": p}} for p in pieces
        ]
        stop, error = (
            {"type": "message_stop"},
            {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}},
        )
    else:
        events = [{"candidates": [{"content": {"role": "model", "parts": [{"text": p}]}}]} for p in pieces]
        stop, error = (
            {"candidates": [{"finishReason": "STOP"}]},
            {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy."}},
        )
    return sse(*events, *{"done": [stop], "error": [error], None: []}[end])
