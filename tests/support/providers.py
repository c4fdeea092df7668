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
    """A reply of 10 tokens in and 5 out. `calls` are (id, name, arguments), and `stop` is in the dialect's words."""
    write = {
        "openai_chat": _chat_body,
        "openai_responses": _responses_body,
        "anthropic": _anthropic_body,
        "bedrock": _bedrock_body,
        "gemini": _gemini_body,
    }
    return {"body": write[dialect](text, calls, signature, stop)}


def _chat_body(text, calls, signature, stop):
    message = {
        "content": text,
        "reasoning_details": [{"type": "reasoning.encrypted", "data": signature}] if signature else [],
        "tool_calls": [{"id": i, "function": {"name": n, "arguments": json.dumps(a)}} for i, n, a in calls],
    }
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    return {"choices": [{"message": message, "finish_reason": stop or "stop"}], "usage": usage}


def _responses_body(text, calls, signature, stop):
    output = []
    if signature:
        output.append({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": signature})
    if text:
        part = {"type": "output_text", "text": text, "annotations": []}
        output.append({"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [part]})
    output += [{"type": "function_call", "call_id": i, "name": n, "arguments": json.dumps(a)} for i, n, a in calls]
    return {
        "status": "incomplete" if stop else "completed",
        "incomplete_details": {"reason": stop},
        "output": output,
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }


def _anthropic_body(text, calls, signature, stop):
    content = []
    if signature:
        content.append({"type": "thinking", "thinking": "hm", "signature": signature})
    if text:
        content.append({"type": "text", "text": text})
    content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
    return {"content": content, "stop_reason": stop or "end_turn", "usage": {"input_tokens": 10, "output_tokens": 5}}


def _bedrock_body(text, calls, signature, stop):
    content = []
    if signature:
        content.append({"reasoningContent": {"reasoningText": {"text": "hm", "signature": signature}}})
    if text:
        content.append({"text": text})
    content += [{"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls]
    usage = {"inputTokens": 10, "outputTokens": 5}
    return {"output": {"message": {"content": content}}, "stopReason": stop or "end_turn", "usage": usage}


def _gemini_body(text, calls, signature, stop):
    parts = [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in calls]
    if text:
        parts.append({"text": text})
    if signature:
        parts[0]["thoughtSignature"] = signature
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5}
    return {"candidates": [{"content": {"parts": parts}, "finishReason": stop or "STOP"}], "usageMetadata": usage}


def streamed(dialect, pieces, end="done"):
    """Text in pieces, which ends as it should ("done"), with an overload ("error"), or not at all (None)."""
    if dialect == "bedrock":
        parts = [frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": p}, "p": "abc"}) for p in pieces]
        stop = frame("messageStop", {"stopReason": "end_turn"})
        error = frame("throttlingException", {"message": "Slow."}, ":exception-type")
        return frames(*parts, {"done": stop, "error": error, None: b""}[end])
    if dialect == "openai_chat":
        events = [delta(content=p) for p in pieces]
        stop = delta("stop")
        error = {"error": {"code": 503, "message": "Busy."}}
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
        stop = {"type": "message_stop"}
        error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}
    else:
        events = [{"candidates": [{"content": {"role": "model", "parts": [{"text": p}]}}]} for p in pieces]
        stop = {"candidates": [{"finishReason": "STOP"}]}
        error = {"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy."}}
    return sse(*events, *{"done": [stop], "error": [error], None: []}[end])
