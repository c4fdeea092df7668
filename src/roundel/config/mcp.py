"""MCP servers from the usual `mcpServers` JSON file, or from an agent's file."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from roundel.base.errors import UsageError, nearest
from roundel.config.reading import convert, expand, read_text

if TYPE_CHECKING:
    from roundel.tools.mcp.client import McpServer

# What other clients call our keys.
SYNONYMS = {
    "serverUrl": "url",
    "httpUrl": "url",
    "disabledTools": "without",
    "excludeTools": "without",
    "includeTools": "only",
}
OTHER_CLIENTS_KEYS = ("timeout", "autoApprove", "alwaysAllow", "envFile", "description", "trust")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_TRAILING_COMMA = r",(?=\s*[]}])"
Scalar = str | int | float | bool


class ServerEntry(Struct):
    command: str = ""
    args: list[Scalar] = []
    env: dict[str, Scalar] = {}
    cwd: str = "."
    url: str = ""
    headers: dict[str, str] = {}
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "streamable_http", "sse"] = "stdio"
    disabled: bool = False
    only: list[str] | None = None
    without: list[str] = []
    approval: bool | list[str] = False
    trust_hints: bool = False
    call_seconds: float | None = None
    start_seconds: float = 60


def load_mcp(path: str | os.PathLike[str]) -> list["McpServer"]:
    """The servers in a JSON file. Each begins to connect at once, so that several start side by side."""
    path = Path(path).expanduser()
    try:
        data = json.loads(_plain_json(read_text(path)))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    entries = data.get("mcpServers", data.get("servers")) if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise UsageError(f'{path} must look like {{"mcpServers": {{"NAME": {{"command": "...", "args": []}}}}}}.')
    ours = {name: convert(_our_settings(entry), ServerEntry, path, f"{name}.") for name, entry in entries.items()}
    return servers_of(ours, path)


def _plain_json(text: str) -> str:
    """Editors allow comments and trailing commas in this file. They are blanked, so that errors keep their place."""

    def blank_unless_a_string(found: re.Match[str]) -> str:
        return found[1] or re.sub(r".", " ", found[0])

    for extra in (_COMMENT, _TRAILING_COMMA):
        text = re.sub(f"({_STRING})|{extra}", blank_unless_a_string, text)
    return text


def _our_settings(entry: Any) -> Any:
    """An entry without the settings that other clients keep in it. A misspelt key of ours stays, to be refused."""
    if not isinstance(entry, dict):
        return entry
    known = list(ServerEntry.__struct_fields__)
    entry = {SYNONYMS.get(key, key): value for key, value in entry.items()}

    def looks_misspelt(key: str) -> bool:
        return key not in OTHER_CLIENTS_KEYS and bool(nearest(key.lower(), known))

    return {key: value for key, value in entry.items() if key in known or looks_misspelt(key)}


def servers_of(entries: dict[str, ServerEntry], path: Path) -> list["McpServer"]:
    """A server for each entry that is not disabled, already connecting. `path` is the file that the entries are in."""
    from roundel.tools.mcp.client import McpServer

    def text(value: Scalar) -> str:
        return expand(value, path) if isinstance(value, str) else json.dumps(value)

    servers = [
        McpServer(
            name,
            text(entry.command),
            list(map(text, entry.args)),
            env={key: text(value) for key, value in entry.env.items()},
            cwd=path.absolute().parent / os.path.expanduser(text(entry.cwd)),
            url=text(entry.url),
            headers={key: text(value) for key, value in entry.headers.items()},
            sse=entry.type == "sse",
            only=entry.only,
            without=entry.without,
            approval=entry.approval,
            trust_hints=entry.trust_hints,
            timeout=entry.call_seconds,
            start_seconds=entry.start_seconds,
        )
        for name, entry in entries.items()
        if not entry.disabled
    ]
    for server in servers:
        server.connect()
    return servers
