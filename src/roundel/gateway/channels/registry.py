"""The configured channels: making each, and keeping one listener on it, in one process."""

import asyncio
import contextlib
import logging
import os
import random
import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import msgspec
from msgspec import Struct

from roundel.base.errors import SessionBusy, StoreError, UsageError
from roundel.base.extras import needs_extra
from roundel.base.text import clean, clip
from roundel.config.reading import convert
from roundel.gateway.channel import Channel, Inbound, Settings, TryLater
from roundel.gateway.config import expand_secret, require_known
from roundel.gateway.message import HTTP, encode

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
KINDS = ("telegram", "slack", "discord", "email", "webhook")
FIRST_WAIT, LONGEST_WAIT = 1.0, 180
STEADY_SECONDS = 120  # a connection that lasted this long starts the backoff again
CONTEST_SECONDS = 2.0


class Health(Struct, frozen=True):
    state: Literal["starting", "ok", "degraded"] = "starting"
    since: float = 0
    error: str = ""


class _Unusable(Channel):
    """It keeps a gateway from starting, but not from being managed in a shell that lacks its keys."""

    def __init__(self, name: str, settings: Settings, error: UsageError) -> None:
        super().__init__(name, settings)
        self.error = error

    async def check(self, *_: object) -> NoReturn:
        raise self.error

    def direct(self, sender: str) -> NoReturn:
        raise self.error

    listen = send = check  # type: ignore[assignment]


def require_id(channel: Channel, sender: str, place: str) -> None:
    """People write a user name, which would never fit anyone."""
    if not re.fullmatch(channel.ids, sender):
        cure = " `roundel pairing list` shows the id of a stranger who writes to the bot." * channel.pairs
        raise UsageError(f"{place} names {sender!r}, which is not an id on {channel.name}.{cure}")


def _class_of(kind: str) -> type[Channel]:
    """A platform's library is slow to load, so only those that are configured are imported."""
    match kind:
        case "telegram":
            from roundel.gateway.channels.telegram import Telegram

            return Telegram
        case "slack":
            from roundel.gateway.channels.slack import Slack

            return Slack
        case "discord":
            from roundel.gateway.channels.discord import Discord

            return Discord
        case "email":
            from roundel.gateway.channels.mail import Mail

            return Mail
        case _:
            from roundel.gateway.channels.webhook import Webhook

            return Webhook


class Channels(dict[str, Channel]):
    def __init__(self, gateway: "Gateway", given: Mapping[str, Channel]) -> None:
        self._gateway = gateway
        super().__init__(
            {name: self._make(name, table) for name, table in gateway.config.channels.items()} | dict(given)
        )
        for name in self:
            if not re.fullmatch(r"[\w-]{1,40}", name) or name in (HTTP, "chat", "heartbeat", "decision", "job"):
                raise UsageError(f"A channel cannot be named {name!r}. Choose another name, in letters and digits.")

    def _make(self, name: str, table: dict[str, Any]) -> Channel:
        kind, path = str(table.get("kind") or name).lower(), self._gateway.path
        require_known(kind, list(KINDS), "kind of channel", f"{path}: channels.{name}")
        table = table | {"kind": kind}
        for key in table.keys() & {"owner", "allow", "groups"}:  # people write a number where an id is one
            table[key] = list(map(str, table[key])) if isinstance(table[key], list) else str(table[key])
        common = {key: expand_secret(key, table[key], path) for key in table.keys() & set(Settings.__struct_fields__)}
        try:
            with needs_extra("gateway"):
                made = _class_of(kind)
            values = {key: expand_secret(key, value, path) for key, value in table.items()}
            if values.get("ca_file"):
                values["ca_file"] = str(self._gateway.folder / os.path.expanduser(str(values["ca_file"])))
            channel: Channel = made(name, convert(values, made.settings_type, path, f"channels.{name}."))
            for each in filter(None, (channel.settings.owner, *channel.settings.allow)):
                if each != "*":
                    require_id(channel, each, f"{path}: channels.{name}")
        except UsageError as error:
            return _Unusable(name, convert(common, Settings, path, f"channels.{name}."), error)
        return channel

    def require_all(self) -> None:
        for channel in self.values():
            if isinstance(channel, _Unusable):
                raise channel.error

    def sender(self, key: str, place: str) -> str:
        """ACCOUNT:SENDER, spelt as the channel gives it."""
        account, _, sender = map(str.strip, key.partition(":"))
        if not sender:
            raise UsageError(f"{place} has {key!r}. Write a channel and an id, as in telegram:123456789.")
        account = require_known(account, list(self), "channel", place)
        require_id(self[account], sender, place)
        return f"{account}:{sender.lower() if '@' in sender else sender}"

    def kind(self, account: str) -> str:
        return (self[account].settings.kind if account in self else "") or account

    def health(self) -> dict[str, Health]:
        known = self._gateway.facts.all("health")
        return {name: msgspec.json.decode(known.get(name, "{}"), type=Health) for name in self}

    async def listen(self, channel: Channel) -> None:
        """Whichever process holds the channel's lock listens. The others wait to take over."""
        db, lock = self._gateway.db, f"roundel: listening on {channel.name}"
        while True:
            with contextlib.suppress(SessionBusy, StoreError), self._gateway.store.locked(lock):
                port, epoch = _Port(self._gateway, channel), db.epoch
                task = asyncio.create_task(port.keep_listening())
                try:
                    while db.epoch == epoch and not task.done():
                        await asyncio.wait([task], timeout=CONTEST_SECONDS / 4)
                finally:
                    task.cancel()
                    await asyncio.gather(task, return_exceptions=True)
            await asyncio.sleep(CONTEST_SECONDS)


class _Port:
    def __init__(self, gateway: "Gateway", channel: Channel) -> None:
        self._gateway, self._channel, self._state = gateway, channel, ""
        self._epoch = gateway.db.epoch

    async def receive(self, message: Inbound) -> None:
        await self._gateway.intake.receive(self._channel, message)

    def cursor(self) -> str:
        return self._gateway.facts.all("cursor").get(self._channel.name, "")

    def save_cursor(self, cursor: str) -> None:
        if self._gateway.db.epoch == self._epoch:  # or else another process may have read further
            self._gateway.facts.put("cursor", self._channel.name, cursor)

    def connected(self) -> None:
        if self._state != "ok":
            log.info("A channel is connected.", extra={"channel": self._channel.name})
            self._note(Health("ok", time.time()))

    def _note(self, health: Health) -> None:
        self._gateway.facts.put("health", self._channel.name, encode(health))
        self._state = health.state

    async def keep_listening(self) -> None:
        self._note(Health("starting", time.time()))
        wait = FIRST_WAIT
        while True:
            began, reason, asked = time.monotonic(), "The connection closed.", 0.0
            try:
                await self._channel.listen(self)
            except Exception as error:
                reason = clip(clean(str(error) or type(error).__name__), 400)
                asked = (error.seconds or 0) if isinstance(error, TryLater) else 0
            wait = FIRST_WAIT if time.monotonic() - began > STEADY_SECONDS else wait
            log.warning("A channel is degraded. %s", reason, extra={"channel": self._channel.name})
            self._note(Health("degraded", time.time(), reason))
            await asyncio.sleep(max(asked, wait * random.uniform(0.8, 1.2)))
            wait = min(wait * 2, LONGEST_WAIT)
