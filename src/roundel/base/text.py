"""Any value as text that a model can read and a store can keep, with known keys hidden."""

import base64
import os
import re

import msgspec

from roundel.base.keys import LONG, as_a_word, forms_of, keys_in
from roundel.base.values import as_json, as_sketch

HIDDEN = "[hidden key]"
# A string in JSON text, with the colon after it if it is a field's name.
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*:)?')
_keys: tuple[str, ...] = ()  # the longest first, since one may hold another


def hide_key(key: str) -> None:
    """From now on, keep this value out of messages, results and errors."""
    global _keys
    if key not in _keys and (forms := forms_of(key)):
        _keys = tuple(sorted({*_keys, *forms}, key=len, reverse=True))


def hide_if_key(name: str, value: str) -> None:
    """For a header, a variable or an address that the user set for a server."""
    for key in keys_in(name, value):
        hide_key(key)
    if len(value) >= LONG and re.search(r"auth|key|token|secret|password", name, re.IGNORECASE):
        hide_key(value.removeprefix("Bearer ").strip())


def hide_environment_keys() -> None:
    for name, value in list(os.environ.items()):
        for key in keys_in(name, value):
            hide_key(key)


def clean(text: str) -> str:
    """Hide keys, and spell out lone surrogates, which UTF-8 cannot carry."""
    for key in _keys:
        if key in text:
            text = text.replace(key, HIDDEN) if len(key) >= LONG else re.sub(as_a_word(key), HIDDEN, text)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def clean_json(text: str) -> str:
    """As `clean`, but a short key is hidden only in a string that is a value, so that the JSON keeps its shape."""
    for key in _keys:
        if key in text:
            text = _hidden_in_json(text, key)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _hidden_in_json(text: str, key: str) -> str:
    if len(key) >= LONG:
        return text.replace(key, HIDDEN)
    word = re.compile(as_a_word(key))
    return _JSON_STRING.sub(lambda string: string[0] if string[1] else word.sub(HIDDEN, string[0]), text)


def without_keys(data: bytes) -> bytes:
    """The last line of defence, for a whole record: a key can also sit in a part that no model is shown."""
    for key in _keys:
        # A short key of plain words could be one that the format uses, such as the name of a stop.
        if key.encode() in data and (len(key) >= LONG or not key.replace("_", "").isalpha()):
            data = _hidden_in_json(data.decode(), key).encode()
    return data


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
    return clean(msgspec.json.decode(text, type=str)) if text.startswith('"') else clean_json(text)


def to_json(value: object) -> str:
    """Valid JSON for any value. Decimals, dates, NaN and infinities become strings; bytes become base64."""
    try:
        return clean_json(as_json(value))
    except Exception:
        return snapshot(value)


def snapshot(value: object) -> str:
    """As `to_json`, for a value that its owner still needs: a generator or an open file is not read."""
    return clean_json(as_sketch(value))
