"""The vendors' own SDK types, as the judges of our requests."""

import functools
from collections.abc import Iterable, Iterator

import pydantic


@functools.cache
def _adapter(dialect):
    if dialect == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParams as Params
    elif dialect == "openai_chat":
        from openai.types.chat.completion_create_params import CompletionCreateParams as Params
    else:
        from openai.types.responses.response_create_params import ResponseCreateParams as Params
    return pydantic.TypeAdapter(Params)


def _drained(value):
    """pydantic checks an `Iterable` field only as it is read."""
    if isinstance(value, dict):
        return {key: _drained(item) for key, item in value.items()}
    return [_drained(item) for item in value] if isinstance(value, list | Iterator) else value


def _unknown(sent, known, path=""):
    if isinstance(sent, dict) and isinstance(known, dict):
        own = [f"{path}.{key}" for key in sent if key not in known]
        return own + [
            found for key in sent if key in known for found in _unknown(sent[key], known[key], f"{path}.{key}")
        ]
    if isinstance(sent, list) and isinstance(known, Iterable):
        return [found for pair in zip(sent, known, strict=True) for found in _unknown(*pair, path)]
    return []


def validate(dialect, body, replayed=False):
    """With `replayed`, fields that came from a provider's own reply may be unknown to the SDK."""
    if dialect == "bedrock":
        return _validate_bedrock(body)
    if dialect == "gemini":
        return _validate_gemini(body)
    if replayed and dialect == "openai_chat":  # Mistral's thinking parts are its own
        body = {
            **body,
            "messages": [{**m, "content": ""} if isinstance(m["content"], list) else m for m in body["messages"]],
        }
    unknown = _unknown(body, _drained(_adapter(dialect).validate_python(body)))
    assert replayed or not unknown, unknown


@functools.cache
def _converse():
    from botocore.session import get_session

    return get_session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def _validate_bedrock(body):
    from botocore.validate import validate_parameters

    validate_parameters({"modelId": "m", **body}, _converse())
    roles = [message["role"] for message in body["messages"]]
    assert roles == (["user", "assistant"] * len(roles))[: len(roles)]


def _without_signatures(value):
    """The recordings' redacted signatures are not base64."""
    if isinstance(value, dict):
        return {k: "AAAA" if k == "thoughtSignature" else _without_signatures(v) for k, v in value.items()}
    return [_without_signatures(item) for item in value] if isinstance(value, list) else value


def _validate_gemini(body):
    from google.genai import types

    class Body(pydantic.BaseModel, extra="forbid"):
        contents: list[types.Content]
        systemInstruction: types.Content | None = None
        tools: list[types.Tool] = []
        toolConfig: types.ToolConfig | None = None
        generationConfig: types.GenerationConfig | None = None

    Body.model_validate_json(pydantic.TypeAdapter(dict).dump_json(_without_signatures(body)))
