"""Any value as text that a model can read and a store can keep, with known keys hidden."""

import base64
import os
import re

import msgspec

from roundel.base.keys import LONG, Key, given_key, keys_in, patterns_of
from roundel.base.values import as_json, as_sketch

HIDDEN = "[hidden key]"
_AFTER_JSON_NAME = re.compile(r'(?<!\\)"\s*:\s*$')
_keys: tuple[tuple[str, str], ...] = ()  # each form with its pattern; the longest first, since one may hold another


def _hide(*keys: Key) -> None:
    global _keys
    if new := {each for key in keys for each in patterns_of(key)}.difference(_keys):
        _keys = tuple(sorted([*_keys, *new], key=lambda each: len(each[0]), reverse=True))


def hide_key(key: str) -> None:
    """From now on, keep this value out of messages, results and errors."""
    _hide(given_key(key))


def hide_if_key(name: str, value: str) -> None:
    """For a header, a variable or an address that the user set for a server."""
    _hide(*keys_in(name, value))
    if len(value) >= LONG and re.search(r"auth|key|token|secret|password", name, re.IGNORECASE):
        _hide(*keys_in("password", value))


def hide_environment_keys() -> None:
    _hide(*(key for name, value in list(os.environ.items()) for key in keys_in(name, value)))


def clean(text: str) -> str:
    """Hide keys, and spell out lone surrogates, which UTF-8 cannot carry. JSON stays valid."""
    for form, pattern in _keys:
        if form in text:
            text = re.sub(pattern, _hidden, text)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _hidden(key: re.Match[str]) -> str:
    is_json_number = _AFTER_JSON_NAME.search(key[1])
    return f'{key[1]}"{HIDDEN}"' if is_json_number else key[1] + HIDDEN


def without_keys(data: bytes) -> bytes:
    """The last line of defence, for a whole record: a key can also sit in a part that no model is shown."""
    return clean(data.decode()).encode() if _keys and any(form.encode() in data for form, _ in _keys) else data


def digest(text: str, length: int) -> str:
    """`length` hexadecimal digits that stand for the text."""
    from hashlib import blake2b  # few runs need it, and it is slow to import

    return blake2b(text.encode()).hexdigest()[:length]


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in "…" if the text was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def to_text(value: object) -> str:
    """Text stays text, a lone date or decimal is written plainly, and anything else is JSON, or raises."""
    if isinstance(value, str):
        return clean(str.__str__(value))
    if isinstance(value, (bytes, bytearray)):
        try:
            return clean(value.decode())
        except UnicodeDecodeError:
            return f"{len(value)} bytes, in base64: {base64.b64encode(value).decode()}"
    text = as_json(value)
    return clean(msgspec.json.decode(text, type=str) if text.startswith('"') else text)


def to_json(value: object) -> str:
    """Valid JSON for any value. Decimals, dates, NaN and infinities become strings; bytes become base64."""
    try:
        return clean(as_json(value))
    except Exception:
        return snapshot(value)


def snapshot(value: object) -> str:
    """As `to_json`, for a value that its owner still needs: a generator or an open file is not read."""
    return clean(as_sketch(value))
