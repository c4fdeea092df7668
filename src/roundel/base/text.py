"""Any value as text that a model can read and a store can keep, with known keys hidden."""

import base64
import dataclasses
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import msgspec
import pydantic_core

# Shorter values are placeholders such as "x" or "ollama", and hiding those would mangle ordinary text.
MIN_KEY_LENGTH = 16
MAX_DEPTH = 100
_KEY_NAME = re.compile(r"(API_?KEY|_TOKEN|_SECRET|SECRET_(ACCESS_)?KEY|BEARER_TOKEN_BEDROCK)$")
_keys: tuple[str, ...] = ()


def hide_key(key: str) -> None:
    """From now on, keep this value out of messages, results and errors."""
    global _keys
    if len(key) >= MIN_KEY_LENGTH and key not in _keys:
        _keys += (key,)


def hide_if_key(name: str, value: str) -> None:
    """For a header or a variable that the user set for a server."""
    if re.search(r"auth|key|token|secret|password", name, re.IGNORECASE):
        hide_key(value.removeprefix("Bearer ").strip())


def hide_environment_keys() -> None:
    for name in os.environ:
        if _KEY_NAME.search(name):
            hide_key(os.environ[name].strip())


def clean(text: str) -> str:
    """Hide keys, and spell out lone surrogates, which UTF-8 cannot carry."""
    for key in _keys:
        if key in text:
            text = text.replace(key, "[hidden key]")
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def without_keys(data: bytes) -> bytes:
    """The last line of defence, for a whole record: a key can also sit in a part that no model is shown."""
    for key in _keys:
        data = data.replace(key.encode(), b"[hidden key]")
    return data


def digest(text: str, length: int) -> str:
    """`length` hexadecimal digits that stand for the text."""
    from hashlib import blake2b  # few runs need it, and it is slow to import

    return blake2b(text.encode()).hexdigest()[:length]


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in "…" if the text was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def to_text(value: object) -> str:
    """Text stays text, a lone date or decimal is written plainly, and anything else is JSON."""
    if isinstance(value, str):
        return clean(str.__str__(value))
    if isinstance(value, bytes | bytearray):
        try:
            return clean(value.decode())
        except UnicodeDecodeError:
            return f"{len(value)} bytes, in base64: {base64.b64encode(value).decode()}"
    text = to_json(value)
    return msgspec.json.decode(text, type=str) if text.startswith('"') else text


def to_json(value: object) -> str:
    """Valid JSON for any value. Decimals, dates, NaN and infinities become strings; bytes become base64."""
    try:
        return clean(_encode(value))
    except (ValueError, RecursionError):
        return clean(_encode(_mend(value, ())))


def snapshot(value: object) -> str:
    """As `to_json`, for a value that its owner still needs: a generator or an open file is not read."""
    return clean(_encode(_mend(value, ())))


def _encode(value: object) -> str:
    return pydantic_core.to_json(value, inf_nan_mode="strings", bytes_mode="base64", fallback=_simplify).decode()


def _simplify(value: Any) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    # The printed form of an array or a data frame leaves out rows and digits.
    for method in ("to_dict", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys"):  # a mapping, or a database row
        return dict(value)
    return list(value) if isinstance(value, Collection) else clean(str(value))


def _mend(value: Any, within: tuple[int, ...]) -> object:
    """A copy without the things that JSON cannot hold: cycles, endless depth and lone surrogates."""
    if isinstance(value, str):
        return clean(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Iterator):
        return f"[a {type(value).__name__}]"
    if id(value) in within or len(within) > MAX_DEPTH:
        return "[circular]" if id(value) in within else "[nested too deeply]"
    within += (id(value),)
    if isinstance(value, Mapping):
        return {to_text(key): _mend(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_mend(item, within) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _mend({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, within)
    try:
        return msgspec.json.decode(_encode(value))
    except (ValueError, RecursionError):
        return _mend(getattr(value, "__dict__", None) or object.__repr__(value), within)
