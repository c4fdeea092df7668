"""Which values are keys, and the forms in which a key turns up in text."""

import functools
import json
import os
import re
from urllib.parse import parse_qsl, quote, unquote

# A long key is in no text by chance. A short one may be part of another word or number.
LONG = 16
SHORTEST = 6
# What people write where no key is needed. Hiding these would mangle ordinary text.
PLACEHOLDERS = re.compile(
    r"(?i)ollama|lm.?studio|(no|not|un).?(key|needed|used|required|set)|(api|test|dummy|fake|your|my).?(api.?)?key"
    r"|placeholder|password|secret|postgres(ql)?|example|default|disabled|enabled|required|anything|testing"
)
_SECRET_NAME = re.compile(
    r"(?i)(api.?key|token|secret(.?(access.?)?key)?|pass(word|wd|phrase)|[_-](pass|pwd?)|authorization)([_-]?\d+)?$"
)
# Such a name can also be that of a setting, as SORT_KEY and AUTH are.
_KEY_NAME = re.compile(r"(?i)(^|[_-])(key|auth|credentials?|pat|secret|password|token|cookie)([_-]|\d*$)")
_NOT_SECRET = re.compile(r"(?i)(^|[_-])(public|publishable)[_-]|[_-](id|name|file|path|dir|sock|ur[il]|host|type)$")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s]+)@|(?i:\b(?:password|pwd|accountkey)=)([^;&\s]+)")


@functools.lru_cache(maxsize=1024)  # the environment is read for each new agent
def keys_in(name: str, value: str) -> list[str]:
    """The keys that a variable, a header or a setting holds: its whole value, or parts of an address."""
    value = re.sub(r"^(Bearer|Basic|Token) ", "", value.strip())
    if _SECRET_NAME.search(name):
        return [value]
    found = ["".join(groups) for groups in _PASSWORD_IN_ADDRESS.findall(value)]
    found += [unquote(password) for password in found]
    if "://" in value:
        return found + [key for field in parse_qsl(value.partition("?")[2]) for key in keys_in(*field)]
    is_setting = len(value) < LONG and re.fullmatch(r"[\d.]*|\D*", value)
    if _KEY_NAME.search(name) and not (is_setting or _NOT_SECRET.search(name) or os.path.exists(value)):
        found.append(value)
    return found


def forms_of(key: str) -> set[str]:
    """The key as it stands, and as JSON, Python and an address spell it. Nothing if it is no real key."""
    if len(key) < SHORTEST or PLACEHOLDERS.fullmatch(key):
        return set()
    key = key.encode(errors="backslashreplace").decode()
    return {key, json.dumps(key)[1:-1], json.dumps(key, ensure_ascii=False)[1:-1], repr(key)[1:-1], quote(key, safe="")}


def as_a_word(key: str) -> str:
    """A pattern for the key where it is not part of a longer word. An escape such as `%3A` may come before it."""
    return rf"(?:(?<![A-Za-z0-9\\])|(?<=\\[\\nrt])|(?<=%[0-9A-F]{{2}})){re.escape(key)}(?![A-Za-z0-9])"
