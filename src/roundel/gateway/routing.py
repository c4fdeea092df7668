"""Which agent gets a message, and in which session."""

from collections.abc import Callable
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from roundel.base.text import digest
from roundel.gateway.channel import Inbound
from roundel.gateway.config import Binding, Scope
from roundel.gateway.message import SESSION_PREFIX, Message

TIERS = ("peer", "guild", "team", "account", "channel")  # a binding's keys, the most specific first
SHARED_SCOPES = ("main", "per-peer")  # in these, direct messages from different people can meet in one session
LONGEST_PART = 64  # of a session's id; a longer part is cut, and ends in its digest


class Route(Struct, frozen=True):
    agent: str
    session: str
    shared: bool  # whether several people can be in that session
    why: str
    room: str  # the session without its thread: a group's memories and schedules belong to that
    is_bound: bool  # whether a binding that has a key chose the agent


class _Fit(Struct, frozen=True):
    """A binding that fits a message."""

    number: int  # its place in the config, from 1
    agent: str
    conditions: dict[str, str]

    def rank(self) -> tuple[list[bool], int]:
        """The binding that names the most specific thing wins; then the one that names more; then the first."""
        return [tier in self.conditions for tier in TIERS], -self.number


class Router:
    def __init__(self, bindings: list[Binding], default: str, scope: Scope, kind_of: Callable[[str], str]) -> None:
        """`default` is the agent where no binding fits, and `kind_of` gives an account's kind of channel."""
        self.default = default
        self._bindings = bindings
        self._scope = scope
        self._kind_of = kind_of

    def route(self, message: Inbound) -> Route:
        channel = self._kind_of(message.address.account)
        if fits := self._fits(message, channel):
            best = max(fits, key=_Fit.rank)
            keys = ", ".join(f"{tier} = {value}" for tier, value in best.conditions.items()) or "default"
            agent = best.agent
            why = f"Binding {best.number} ({keys}) is the most specific of the {len(fits)} that fit."
            is_bound = bool(best.conditions)
        else:
            agent = self.default
            why = "No binding fits, so it goes to the default agent."
            is_bound = False
        unthreaded = replace(message, address=replace(message.address, thread=""))
        return Route(
            agent,
            session=self._session(agent, channel, message),
            shared=message.group or self._scope in SHARED_SCOPES,
            why=why,
            room=self._session(agent, channel, unthreaded),
            is_bound=is_bound,
        )

    @staticmethod
    def is_group(message: Message) -> bool:
        """Whether it is from a group's chat, or is a job that was asked for in one."""
        # A group's memories are under chat:agent:AGENT:CHANNEL:ACCOUNT:group:CHAT.
        return message.shared and message.memory.split(":")[5:-1] == ["group"]

    def is_bound_by_name(self, message: Message) -> bool:
        """Whether a binding names its chat or its thread, as the `peer` of its agent."""
        chat = Inbound("", "", "", message.address, group=True, guild=message.guild)
        fits = self._fits(chat, self._kind_of(message.address.account))
        return any(fit.agent == message.agent and "peer" in fit.conditions for fit in fits)

    def is_bound_by_account(self, message: Message) -> bool:
        """Whether a binding names its account or its kind of channel, for its agent."""
        direct = Inbound("", message.sender, "", message.address)
        fits = self._fits(direct, self._kind_of(message.address.account))
        return any(fit.agent == message.agent and fit.conditions.keys() & {"account", "channel"} for fit in fits)

    def _fits(self, message: Inbound, channel: str) -> list[_Fit]:
        address = message.address
        accepted = {
            "peer": (address.chat, address.thread) if message.group else (message.sender,),
            "guild": (message.guild,),
            "team": (message.guild,),
            "account": (address.account,),
            "channel": (channel,),
        }
        fits = []
        for number, binding in enumerate(self._bindings, 1):
            conditions = {tier: str(getattr(binding, tier)) for tier in TIERS if getattr(binding, tier)}
            if all(value in accepted[tier] for tier, value in conditions.items()):
                fits.append(_Fit(number, binding.agent, conditions))
        return fits

    def _session(self, agent: str, channel: str, message: Inbound) -> str:
        address = message.address
        if message.group:
            parts = [channel, address.account, "group", address.chat]
        else:
            parts = {
                "main": ["main"],
                "per-peer": ["direct", message.sender],
                "per-channel-peer": [channel, "direct", message.sender],
                "per-account-channel-peer": [channel, address.account, "direct", message.sender],
            }[self._scope]
        if address.thread and (message.group or self._scope != "main"):
            parts += ["thread", address.thread]
        return session_id(agent, *parts)


def session_id(*parts: str) -> str:
    """The id of a session that the gateway names. Each part is escaped, so that a colon cannot pass for a divider."""
    escaped = (quote(part, safe="@+", errors="surrogatepass") for part in parts)
    shortened = (part if len(part) <= LONGEST_PART else f"{part[:24]}={digest(part, 32)}" for part in escaped)
    return SESSION_PREFIX + ":".join(shortened)
