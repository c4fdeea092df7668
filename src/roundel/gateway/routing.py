"""Which agent gets a message, and in which session."""

from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from roundel.base.text import digest
from roundel.gateway.channel import Inbound
from roundel.gateway.config import Binding, Scope
from roundel.gateway.message import OWN

TIERS = ("peer", "guild", "team", "account", "channel")


class Route(Struct, frozen=True):
    agent: str
    session: str
    shared: bool  # whether several people can be in that session
    why: str
    room: str  # the session without its thread: a group's memories and schedules belong to that
    is_bound: bool


def route(message: Inbound, channel: str, bindings: list[Binding], default: str, scope: Scope) -> Route:
    """The binding that names the most specific thing wins; then the one that names more; then the first."""
    address = message.address
    peers = (address.chat, address.thread) if message.group else (message.sender,)
    facts = {"peer": peers, "guild": (message.guild,), "team": (message.guild,)}
    facts |= {"account": (address.account,), "channel": (channel,)}
    fitting = [
        (tuple(tier in named for tier in TIERS), -number, named, binding)
        for number, binding in enumerate(bindings, 1)
        for named in [{tier: str(getattr(binding, tier)) for tier in TIERS if getattr(binding, tier)}]
        if all(value in facts[tier] for tier, value in named.items())
    ]
    agent, why = default, "No binding fits, so it goes to the default agent."
    if fitting:
        _, number, named, binding = max(fitting, key=lambda each: each[:2])
        keys = ", ".join(f"{tier} = {value}" for tier, value in named.items()) or "default"
        agent, why = binding.agent, f"Binding {-number} ({keys}) is the most specific of the {len(fitting)} that fit."
    unthreaded = replace(message, address=replace(address, thread=""))
    session, room = (session_key(agent, channel, each, scope) for each in (message, unthreaded))
    return Route(agent, session, message.group or scope in ("main", "per-peer"), why, room, bool(fitting and named))


def session_key(agent: str, channel: str, message: Inbound, scope: Scope) -> str:
    address = message.address
    parts = {
        "main": ["main"],
        "per-peer": ["direct", message.sender],
        "per-channel-peer": [channel, "direct", message.sender],
        "per-account-channel-peer": [channel, address.account, "direct", message.sender],
    }[scope]
    if message.group:
        parts = [channel, address.account, "group", address.chat]
    if address.thread and (message.group or scope != "main"):
        parts += ["thread", address.thread]
    return key_of(agent, *parts)


def key_of(*parts: str) -> str:
    """Each part is escaped, so that no id can pass for another by having a colon in it."""
    escaped = (quote(part, safe="@+", errors="surrogatepass") for part in parts)
    return OWN + ":".join(part if len(part) <= 64 else f"{part[:24]}={digest(part, 32)}" for part in escaped)
