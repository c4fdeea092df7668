"""The gateway whose tables are kept: its model, its channel, and ways to talk to it."""

import asyncio
import contextlib
import inspect
import itertools
import json
import time
from datetime import UTC, datetime

import httpx
from releases.office import Office

from roundel import ModelError, Reply, Usage, web
from roundel.gateway import Address, Channel, Gateway, Inbound, Settings
from roundel.testing import call

MORNING = datetime(2026, 7, 1, 9, 0, tzinfo=UTC).timestamp()  # when the kept gateway started
MINUTE = 60
HOUR = 60 * MINUTE


def do(tool, **arguments):
    """A message on which the model calls this tool, and then answers with its result."""
    return f"do {tool} {json.dumps(arguments)}"


def obey(request):
    """Calls a tool when told to, and otherwise repeats the last line that a person wrote."""
    if (last := request.messages[-1]).role == "tool":
        return last.text
    said = next(each.text for each in reversed(request.messages) if each.role == "user" and not each.note)
    line = said.splitlines()[-1]
    if line == "Fail.":
        return ModelError("The provider is down.")
    if line == "Spend it all.":
        return Reply("Spent.", usage=Usage(2_000_000, 1))
    _, is_order, order = line.partition("do ")
    return call(*order.split(" ", 1)) if is_order else f"re: {line}"


async def until(condition):
    """Wait for a condition, which may be async."""
    deadline = time.monotonic() + 60
    while not (await met if inspect.isawaitable(met := condition()) else met):
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.005)


class Chat(Channel):
    """A platform that keeps what it is sent. A reply is split at each `|`.

    `faults` has, by the text of a piece, an error that its next send raises or a function that it awaits.
    """

    def __init__(self, ids):
        super().__init__("app", Settings(owner="boss", allow=["*"], groups=["team"]))
        self.port = None
        self.sent = []
        self.faults = {}
        self._ids = (f"{ids}{number}" for number in itertools.count(1))

    async def listen(self, port):
        self.port = port
        port.connected()
        await asyncio.Event().wait()

    async def send(self, to, text, key):
        fault = self.faults.pop(text, None)
        if isinstance(fault, Exception):
            raise fault
        if fault:
            await fault()
        self.sent.append((to, text))

    async def check(self):
        return "the app"

    def split(self, text):
        return text.split("|")

    def texts(self, chat):
        return [text for to, text in self.sent if to.chat == chat]

    async def say(self, sender, text, *, id=None, address=None, **fields):
        address = address or Address(self.name, sender)
        await self.port.receive(Inbound(id or next(self._ids), sender, text, address, name=sender.title(), **fields))

    async def ask(self, sender, text, **fields):
        """Say something, and give the next reply to that chat."""
        chat = fields["address"].chat if "address" in fields else sender
        before = len(self.texts(chat))
        await self.say(sender, text, **fields)
        await until(lambda: len(self.texts(chat)) > before)
        return self.texts(chat)[before]


class Door(Chat):
    """A second platform, on which strangers must be paired."""

    def __init__(self, ids):
        super().__init__(ids)
        self.name = "door"
        self.settings = Settings()


class Assistant:
    """A gateway on the home's config, at a time that stands still until `now` is set."""

    def __init__(self, store, now, *, ids, meanwhile=None, agents=None):
        self.now = now
        self.office = Office(obey, meanwhile=meanwhile)
        self.chat = Chat(ids)
        self.door = Door(ids)
        agents = {"main": self.office.agent, **(agents or {})}
        self.gateway = Gateway(agents=agents, channels=[self.chat, self.door], store=store, clock=lambda: self.now)
        self.app = web.app(self.gateway)

    @contextlib.asynccontextmanager
    async def running(self, token):
        """`token` is the owner's."""
        self.token = token
        transport = httpx.ASGITransport(self.app)
        async with (
            self.app.lifespan(),
            httpx.AsyncClient(transport=transport, base_url="http://localhost") as self.http,
        ):
            await until(lambda: self.chat.port and self.door.port)
            yield self

    async def request(self, method, path, token=None, **options):
        return await self.http.request(
            method, path, headers={"authorization": f"Bearer {token or self.token}"}, **options
        )

    async def get(self, path, token=None):
        response = await self.request("GET", path, token)
        assert response.is_success, response.text
        return response.json()

    async def post(self, path, token=None, **body):
        response = await self.request("POST", path, token, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def has_queued(self, count):
        """Whether just so many messages are unanswered."""
        return (await self.get("/api/operations"))["queued"] == count

    def last_request(self, text):
        """The model's last request in which a person said this."""
        requests = reversed(self.office.model.requests)
        return next(each for each in requests if any(m.role == "user" and text in m.text for m in each.messages))
