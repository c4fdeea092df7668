"""The gateway: channel → inbox → binding → lane → the loop → outbox → channel."""

import asyncio
import contextlib
import functools
import json
import logging
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import asdict

from roundel.agent.agent import Agent
from roundel.base.errors import SessionBusy, StoreError, UsageError
from roundel.base.extras import needs_extra
from roundel.base.home import home
from roundel.base.text import hide_key
from roundel.base.threads import off_loop
from roundel.gateway.agents.agents import Agents
from roundel.gateway.channel import Address, Channel, Inbound
from roundel.gateway.channels.registry import Channels
from roundel.gateway.config import FILE, find_config, place_of, read_config, require_known
from roundel.gateway.db import tables
from roundel.gateway.db.store import GatewayStore
from roundel.gateway.lanes.lanes import Lanes
from roundel.gateway.message import HTTP, NOTICES, Message
from roundel.gateway.routing import Route, Router
from roundel.gateway.schedule.reminders import Reminders
from roundel.gateway.schedule.schedule import Schedule
from roundel.gateway.state import outbox, retention
from roundel.gateway.state.inbox import Inbox
from roundel.gateway.state.memory import Memory
from roundel.gateway.state.people import OWNER, People
from roundel.gateway.state.spending import Spending
from roundel.gateway.times import zone_of
from roundel.gateway.turns import questions
from roundel.gateway.turns.intake import Intake
from roundel.gateway.turns.runner import Turns
from roundel.journal.sessions import Sessions
from roundel.journal.store import open_database
from roundel.models.failover import exchange_cooldowns
from roundel.models.model import MinimalModel

if TYPE_CHECKING:
    from roundel.documents import Collection

log = logging.getLogger("roundel")
TICK_SECONDS, TIDY_SECONDS, FLUSH_SECONDS = 0.5, 3600, 5


class Gateway:
    """Making one opens its store, which is enough to manage it. `async with` runs it.

    Args:
        config: A TOML file, or its content as a dict. By default `ROUNDEL_CONFIG`, or `roundel.toml` in the home.
        agents: Your own agents by name, or one, beside those of the config.
        channels: Your own channels, beside those of the config.
        model: A model in the place of each configured agent's own.
        store: A SQLite path or a PostgreSQL URL, in the place of the config's.
        clock: What schedules and limits take for the time.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | dict[str, Any] | None = None,
        *,
        agents: Agent | Mapping[str, Agent] | None = None,
        channels: list[Channel] | None = None,
        model: MinimalModel | str | None = None,
        store: str | os.PathLike[str] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        file = None if isinstance(config, dict) else find_config(config)
        self.config = read_config(file, config if isinstance(config, dict) else None)
        self.path, self.now, self.zone = file or home() / FILE, clock, zone_of(self.config.timezone)
        self.folder, self.state = self.path.parent, "new"  # then running, draining and stopped
        self.counts: defaultdict[tuple[str, str], float] = defaultdict(float)
        self.place = place_of(self.config, file, store)
        self.db = open_database(self.place)
        self.store = GatewayStore(self.db)
        tables.prepare(self.db)
        self.sessions, self.facts = Sessions(self.store), tables.Facts(self.db)
        self.channels = Channels(self, {channel.name: channel for channel in channels or ()})
        self.agents = Agents(self, {"main": agents} if isinstance(agents, Agent) else agents or {}, model)
        self.router = Router(
            self.config.bindings, self.agents.default, self.config.routing.dm_scope, self.channels.kind
        )
        self.people, self.spending, self.memory = People(self), Spending(self), Memory(self)
        self.inbox, self.outbox, self.intake, self.turns = Inbox(self), outbox.Outbox(self), Intake(self), Turns(self)
        self.schedule = Schedule(self)
        self.reminders = Reminders(self.schedule)
        lanes: Callable[..., Lanes] = Lanes
        if self.db.is_shared:
            with needs_extra("postgres"):
                from roundel.gateway.lanes.cluster import JobLanes
                from roundel.journal.postgres import Postgres

            assert isinstance(self.db, Postgres)
            lanes = functools.partial(JobLanes, self.db)
        self.lanes: Lanes = lanes(asdict(self.config.lanes), self._work)
        self.signals = self.lanes.signals
        self._tasks: list[asyncio.Task[None]] = []
        self._collections: dict[str, Collection] = {}
        self._is_claimed = False
        self._check_names()

    def _check_names(self) -> None:
        config, agents, accounts = self.config, list(self.agents.entries), list(self.channels)
        kinds = list(dict.fromkeys(map(self.channels.kind, accounts)))
        for number, binding in enumerate(config.bindings, 1):
            binding.agent = require_known(binding.agent, agents, "agent", place := f"{self.path}: binding {number}")
            binding.account = binding.account and require_known(binding.account, accounts, "account", place)
            binding.channel = binding.channel and require_known(binding.channel, [*kinds, HTTP], "channel", place)
        config.notify = config.notify and require_known(config.notify, accounts, "channel", f"{self.path}: notify")

    @functools.cached_property
    def token(self) -> str:
        """The owner's. Unless one is set, it is made once and kept in the home."""
        if not (token := self.config.token):
            path = home() / "token"
            if not path.exists():
                home().mkdir(0o700, parents=True, exist_ok=True)
                partial = path.with_name(f"token.{os.getpid()}")
                partial.touch(0o600)
                partial.write_text(f"rdl_{secrets.token_urlsafe(32)}\n")
                partial.replace(path)
            if not (token := path.read_text().strip()):
                raise UsageError(f"{path} is empty. Delete it, and a new token is made.")
        hide_key(token)
        return token

    def collection(self, name: str) -> "Collection":
        if name.lower() not in self._collections:
            from roundel.documents import Collection

            self._collections[name.lower()] = Collection(name, store=self.place)
        return self._collections[name.lower()]

    def collection_names(self) -> list[str]:
        from roundel.documents.collection import collection_names

        return collection_names(self.place)

    def route(self, message: Inbound) -> Route:
        return self.router.route(message)

    def address_of(self, person: str) -> Address | None:
        keys = [key.split(":", 1) for key in self.people.senders_of(person)]
        keys.sort(key=lambda key: key[0] != self.config.notify)
        channels = ((self.channels.get(account), sender) for account, sender in keys)
        return next((channel.direct(sender) for channel, sender in channels if channel and channel.answers), None)

    def owner_address(self) -> Address:
        """Never the last speaker's. With no channel that knows the owner, it is a session in the console."""
        return self.address_of(OWNER.name) or Address(HTTP, NOTICES)

    def session_at(self, message: Message) -> str:
        """The session in which its person would answer a message that was sent to them directly."""
        to = message.address
        if to.account == HTTP:
            return to.chat
        found = self.route(Inbound("", to.chat, "", to))
        return "" if found.shared else found.session

    async def _work(self, lane: str, key: str) -> bool:
        return await (self.outbox.deliver_next(key) if lane == outbox.LANE else self.turns.take_next(key))

    def claim(self) -> None:
        if not self.db.is_shared and not self._is_claimed:
            try:
                self.db.locks.take(tables.ONLY_ONE)
            except SessionBusy:
                cure = "Stop it, or use another store. Several can share only a PostgreSQL store."
                raise StoreError(f"Another gateway is running on {self.db.where}. {cure}") from None
            self._is_claimed = True

    async def start(self) -> None:
        self.claim()
        try:
            hide_key(self.token)
            self.channels.require_all()
            for name in self.agents.entries:
                self.agents.base(name)
            self.schedule.follow_config()
            cut_off = self.outbox.cut_off()
            await self.lanes.start()
        except BaseException:
            self._unlock()
            raise
        self.state = "running"
        # A turn may be what crashed, and would cut the same replies off again.
        resend = self.lanes.first(cut_off, FLUSH_SECONDS)
        loops = [resend, self._tidy(), *map(self.channels.listen, self.channels.values()), self._tick()]
        self._tasks = [asyncio.create_task(loop) for loop in loops]

    async def _tick(self) -> None:
        swept = 0.0
        while True:
            try:
                if self.state == "running":
                    self.schedule.tick()
                if time.monotonic() - swept >= self.lanes.sweep_seconds:
                    swept = time.monotonic()
                    await self.sweep()
            except StoreError as error:
                log.error("%s", error)
            except Exception:
                log.exception("The gateway's clock met a fault, and goes on.")
            await asyncio.sleep(TICK_SECONDS)

    async def sweep(self) -> None:
        # Whatever no signal brought: work from before a crash, retries, and other processes' changes.
        questions.resume_decided(self)
        await self.lanes.sweep([*self.inbox.open_keys(), *self.outbox.open_keys()])
        for (session,) in self.db.rows("SELECT session FROM inbox WHERE state != 'done' AND cancelled = 1"):
            self.signals.arrive(f"stop:{session}", "")
        theirs = {key: tuple(json.loads(value)) for key, value in self.facts.all("cooldown").items()}
        for key, until in exchange_cooldowns(theirs).items():
            self.facts.put("cooldown", key, json.dumps(until))

    async def _tidy(self) -> None:
        wait = 10.0
        while True:
            await asyncio.sleep(wait)
            with contextlib.suppress(StoreError):
                wait = 0.1 if await off_loop(lambda: retention.tidy(self)) else TIDY_SECONDS

    async def stop(self) -> None:
        """Running turns get `drain_seconds` to end. Those that do not, and those that wait, go on at the next start."""
        if self.state != "running":
            return
        self.state, (*others, clock) = "draining", self._tasks
        for task in others:
            task.cancel()
        await self.lanes.finish(self.lanes.widths.keys() - {outbox.LANE}, self.config.drain_seconds)
        await self.lanes.finish([outbox.LANE], FLUSH_SECONDS, drain=True)
        clock.cancel()
        await asyncio.gather(*self._tasks, *(each.close() for each in self.channels.values()), return_exceptions=True)
        await self.lanes.close()
        self.state = "stopped"
        self.signals.arrive("stopped", "")
        self.agents.close()
        self._unlock()

    def _unlock(self) -> None:
        if self._is_claimed:
            self.db.locks.release(tables.ONLY_ONE)
        self._is_claimed = False

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()
