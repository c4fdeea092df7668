"""Gateways for the tests: in the test's own loop, or behind a real server on loopback."""

import asyncio
import contextlib
import itertools
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import uvicorn

from roundel import web
from roundel.base.messages import User
from roundel.gateway import Address, Channel, Gateway, Inbound, Settings
from roundel.testing import ScriptedModel
from support.helpers import wait_for

REPEAT = "(This may be a repeat.)\n\n"


def asked(request):
    """The last thing that a person said."""
    return next(m.text for m in reversed(request.messages) if isinstance(m, User) and not m.note)


def echo(request):
    return f"re: {asked(request)}"


async def for_ever():
    """For a model or a send that hangs until it is cancelled."""
    await asyncio.Event().wait()


def everything_in(request):
    return "\n".join([request.system, *(message.text for message in request.messages)])


class Clock:
    def __init__(self, now=None):
        self.now = now or time.time()

    def __call__(self):
        return self.now


class ListChannel(Channel):
    """A platform that is two lists. Its owner is the sender `boss`."""

    def __init__(self, name="app", **settings):
        super().__init__(name, Settings(**{"owner": "boss", **settings}))
        self.sent = []
        self.faults = []
        self.port = None
        self._ids = itertools.count()

    async def listen(self, port):
        self.port = port
        port.connected()
        await for_ever()

    async def send(self, to, text, key):
        if self.faults and (fault := self.faults.pop(0)):
            raise fault
        self.sent.append((to.chat, text))

    async def check(self):
        return "a list"

    async def say(self, text, sender="boss", group="", id=None, **fields):
        while not self.port:
            await asyncio.sleep(0.001)
        address = Address(self.name, group or sender)
        fields = {"name": sender, "group": bool(group), "mentioned": True, **fields}
        await self.port.receive(Inbound(id or f"{time.time()}.{next(self._ids)}", sender, text, address, **fields))

    def texts(self, chat="boss"):
        return [text for to, text in self.sent if to == chat]


async def settled(gateway):
    """Once every message is answered, and every reply that is due has been sent."""
    deadline = time.monotonic() + 60
    while gateway.inbox.depths() or gateway.outbox.open_keys():
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.005)


@contextlib.contextmanager
def asgi_server(app):
    """Gives the URL."""
    # It never closes an idle connection, which a client might be just about to use.
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1, timeout_keep_alive=3600)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_for(lambda: server.started or not thread.is_alive(), 60)
            assert server.started
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


@contextlib.contextmanager
def served(script=echo, config=None, **settings):
    """Gives `gateway`, `model`, `url`, `owner` (an httpx client), and `client(name, role)` for anyone else."""
    model = ScriptedModel(script) if not hasattr(script, "reply") else script
    gateway = Gateway({"drain_seconds": 1, **(config or {})}, model=model, **settings)
    with asgi_server(web.app(gateway)) as url, contextlib.ExitStack() as stack:

        def with_token(token):
            headers = {"authorization": f"Bearer {token}"} if token else {}
            options = {"timeout": 60, "trust_env": False, "verify": False}  # plain HTTP, so it need load no roots
            return stack.enter_context(httpx.Client(base_url=url, headers=headers, **options))

        def client(name=None, role="member", collections=()):
            return with_token(name and gateway.people.issue(name, role, collections))

        yield SimpleNamespace(gateway=gateway, model=model, url=url, owner=with_token(gateway.token), client=client)


def say(client, session, text, **fields):
    """Post a message, and give the outcome."""
    response = client.post(f"/api/sessions/{session}/messages?wait=true", json={"text": text, **fields})
    assert response.status_code == 200, response.text
    return response.json()


# Names a function that the process kills itself after, and shortens PostgreSQL's lease.
LAUNCH = """
import inspect, os, pkgutil, signal, sys
if "postgres" in os.environ.get("ROUNDEL_STORE", ""):
    from roundel.journal import postgres
    postgres.LEASE_SECONDS = int(os.environ.get("LEASE", postgres.LEASE_SECONDS))
if place := os.environ.get("DIE_AFTER"):
    owner, name = pkgutil.resolve_name(place.rpartition(".")[0]), place.rpartition(".")[2]
    function = getattr(owner, name)
    async def awaited(*args, **options):
        await function(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)
    def plain(*args, **options):
        function(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)
    setattr(owner, name, awaited if inspect.iscoroutinefunction(function) else plain)
from roundel.cli.main import main
main()
"""
TOKEN = "a-token-for-these-tests-only"


@contextlib.contextmanager
def process(*words, command="serve", **env):
    """`roundel serve` or `worker`, once it is ready or dead. It has `http`, the owner's client, and `log()`."""
    line = [sys.executable, "-c", LAUNCH, command, *map(str, words)]
    if command == "serve":
        line += ["--port", "0"]  # it takes a free one, and logs which
    options = {"headers": {"authorization": f"Bearer {TOKEN}"}, "timeout": 60, "trust_env": False, "verify": False}
    with (
        tempfile.NamedTemporaryFile("a") as log,
        subprocess.Popen(line, stdout=log, stderr=log, env=os.environ | {"ROUNDEL_TOKEN": TOKEN, **env}) as child,
        httpx.Client(**options) as child.http,
    ):
        child.log = Path(log.name).read_text
        try:
            wait_for(lambda: re.search("Listening|is ready", child.log()) or child.poll() is not None, 60)
            if listening := re.search(r"Listening at (http://127\.0\.0\.1:\d+)", child.log()):
                child.http.base_url = listening[1]
            yield child
        finally:
            child.kill()
