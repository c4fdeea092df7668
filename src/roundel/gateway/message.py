"""What waits in the inbox, whether it came from a channel, the API or a schedule."""

import re
from typing import Literal

import msgspec
from msgspec import Struct

from roundel.base.messages import Reply, ToolResult, User
from roundel.gateway.channel import Address
from roundel.journal.entries import Decided

HTTP = "http"  # the account of whatever comes by the API; its chats are sessions
OWN = "agent:"  # how the ids of the sessions that the gateway names begin
NOTICES = "agent:notices"  # where the owner is told things while no channel knows them
_WITH_WORDS = r"(start|approve|deny|answer|pair)(?:\s+(\S+)\s*(.*?))?"
COMMAND = re.compile(rf"\s*/(?:(new|stop|status|help)|{_WITH_WORDS})\s*", re.I | re.S)


class Sent(Struct, frozen=True):
    """A file on a message."""

    name: str
    data: bytes
    media_type: str = ""


class Message(Struct, frozen=True, omit_defaults=True):
    """Tools get it as `context.deps`, so they can tell who is asking."""

    session: str
    agent: str
    person: str
    address: Address  # where the reply goes
    text: str = ""
    kind: Literal["say", "resume", "reset"] = "say"
    shared: bool = False  # others read this session too, so nothing of the person's own may enter it
    sender: str = ""  # their id on the channel
    guild: str = ""
    memory: str = ""  # whose memories it uses
    collection: str = ""
    files: tuple[Sent, ...] = ()
    history: tuple[User | Reply | ToolResult, ...] = ()
    live: bool = False  # someone wants to watch its run
    decision: Decided | None = None
    job: str = ""
    due: float = 0
    origin: str = ""  # for a job: the session of the chat that gets its message

    @property
    def lane(self) -> str:
        return "main" if not self.job else "heartbeat" if self.job.startswith("heartbeat:") else "cron"

    @property
    def spender(self) -> str:
        return self.job if self.lane == "heartbeat" else self.person


class Outcome(Struct, frozen=True):
    """How a message was answered. `stop` is a run's stop, or `error`, or `command`."""

    text: str
    stop: str


def to_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


message_from = msgspec.json.Decoder(Message).decode
address_from = msgspec.json.Decoder(Address).decode
