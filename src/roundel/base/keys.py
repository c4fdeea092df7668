"""Which values are keys, and where in a text each is hidden.

One that looks like a secret is hidden everywhere. One that could be ordinary text is hidden only where it stands as a
secret: after its name, or as the password in an address.
"""

import functools
import json
import os
import re
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

# A long key is in no text by chance. A short one may be part of another word or number.
LONG = 16
SHORTEST = 6
# What people write where no key is needed.
_PLACEHOLDER = re.compile(
    r"(?i)ollama|lm.?studio|(no|not|un).?(key|needed|used|required|set)|(api|test|dummy|fake|your|my).?(api.?)?key"
    r"|placeholder|password|secret|postgres(ql)?|example|default|disabled|enabled|required|anything|testing|<.*>"
)
_SECRET_NAME = re.compile(
    r"(?i)(api.?key|secret(.?(access.?)?key)?|(?<!by)(?<!com)pass(word|wd|phrase)?|[_-]pwd?|authorization)s?([_-]?\d+)?$"
)
# Such a name can also be that of a setting, as JIRA_KEY and AUTH are.
_KEY_NAME = re.compile(r"(?i)((^|[_-])(key|auth|credential|pat|sk|secret|password|cookie|bearer)|token)s?([_-]|\d*$)")
_SETTING_NAME = re.compile(
    r"(?i)(^|[_-])(public|publishable|(idempotency|issue|project|partition|sort|cache|routing)(?=.key)"
    r"|(max|min|eos|bos|pad)(?=.token))[_-]|[_-](id|name|file|path|dir|sock|ur[il]|host|type|limit)$"
)
_PATH = re.compile(r"(~|\.\.?|/[A-Za-z][a-z]+|[A-Z]:)[/\\].*|[\w/.-]+\.(pem|key|json|txt|csv|pdf|xlsx)")
_WORD = r"(?:[A-Z]?[a-zß-ÿ]{1,15}|[A-Z]{1,15})"
_WORDS_OR_NUMBER = re.compile(rf"{_WORD}([ ._-]{_WORD})?|[\d.,-]{{1,15}}")
_READABLE = re.compile(r"([A-Z]?[a-z]+([A-Z][a-z]+)*|[A-Z]*)\d*")  # as are "createdAt", "PROJ" and "report2024"
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s]+)@|(?i:\b(?:password|pwd|accountkey)=)([^;&\s]+)")


class Key(NamedTuple):
    value: str
    is_ordinary: bool  # it could be ordinary text
    name: str = ""


def given_key(value: str, name: str = "") -> Key:
    """For a value that is known to be a secret."""
    return Key(value, bool(_WORDS_OR_NUMBER.fullmatch(value)), name)


@functools.lru_cache(maxsize=1024)  # the environment is read for each new agent
def keys_in(name: str, value: str) -> list[Key]:
    """The keys that a variable, a header or a setting holds: its value, a list of them, or parts of an address."""
    value = re.sub(r"^(Bearer|Basic|Token) ", "", value.strip())
    is_list = re.search(r"(?i)(key|token|secret|password)s$", name)
    values = re.findall(r"""[^\s,;"'\[\]]+""", value) if is_list else [value]
    found = _keys_in_address(name, value)
    if _SECRET_NAME.search(name):
        return found + [given_key(each, name) for each in values if not _PATH.fullmatch(each)]
    if "://" in value or not _KEY_NAME.search(name) or _SETTING_NAME.search(name) or os.path.exists(value):
        return found
    is_long_token = len(value) >= LONG and name.lower().endswith("token")
    values = [each for each in values if not _PATH.fullmatch(each)]
    return found + [Key(each, not (is_long_token or _looks_random(each)), name) for each in values]


def _keys_in_address(name: str, address: str) -> list[Key]:
    found = []
    for groups in _PASSWORD_IN_ADDRESS.findall(address):
        password = "".join(groups)
        is_also_a_name = re.search(rf"[/=]{re.escape(password)}([:;?]|$)", _PASSWORD_IN_ADDRESS.sub(_user_of, address))
        found += [Key(each, True) if is_also_a_name else given_key(each) for each in (password, unquote(password))]
    if "://" in address:
        place, _, query = address.partition("?")
        found += [key for field in parse_qsl(query) for key in keys_in(*field)]
        # A token can stand in place of a user, as in Sentry's address, and a webhook's path is its password.
        parts = re.findall(r"://([^/:@]+):?@", place)
        if "hook" in f"{name} {place}".lower():
            parts += place.split("/")[3:]
        found += [Key(part, False) for part in parts if len(part) >= LONG and _looks_random(part)]
    return found


def _user_of(password: re.Match[str]) -> str:
    return password[0].removesuffix(f"{password[1]}@") if password[1] else ""


def _looks_random(value: str) -> bool:
    runs = re.findall(rf"[A-Za-z0-9]{{{SHORTEST},}}", value)
    return any(len(run) >= LONG or not _READABLE.fullmatch(run) for run in runs)


@functools.lru_cache(maxsize=1024)
def patterns_of(key: Key) -> set[tuple[str, str]]:
    """Each way in which JSON, Python and an address spell the key, with a pattern whose first group is to stay."""
    if len(key.value) < SHORTEST or _PLACEHOLDER.fullmatch(key.value):
        return set()
    value = key.value.encode(errors="backslashreplace").decode()
    quoted = (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value))
    forms = {value, quote(value, safe=""), *(each[1:-1] for each in quoted)}
    return {(form, _pattern(key, re.escape(form))) for form in forms}


def _pattern(key: Key, form: str) -> str:
    if key.is_ordinary:
        name = rf"(?:{re.escape(key.name or 'token')}|(?i:pass(?:word|wd|phrase)|pwd|secret|api.?key))"
        label = rf"""{name}\\*["']?[ \t]*[=:][ \t]*\\*["']?|Bearer |--password """
        return rf"({label}|://[^/\s:@]*:(?={form}@)){form}(?![\w-]|\.\d)"
    if len(key.value) >= LONG:
        return f"(){form}"
    # Not as part of a longer word, though an escape such as `%3A` may come before it.
    return rf"((?<![A-Za-z0-9\\])|(?<=\\[\\nrt])|(?<=%[0-9A-F]{{2}})){form}(?![A-Za-z0-9])"
