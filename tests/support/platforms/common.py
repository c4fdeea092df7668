"""A port that keeps a list, and what the fake servers share."""

import asyncio
import contextlib
import socket
import threading
import time

import msgspec
from aiohttp import web


class ListPort:
    def __init__(self):
        self.messages = []
        self.saved = ""
        self.connections = 0
        self.fail_on = None  # the text of a message that cannot be stored

    async def receive(self, message):
        if message.text == self.fail_on:
            raise RuntimeError("the disk is full")
        self.messages.append(message)

    def cursor(self):
        return self.saved

    def save_cursor(self, cursor):
        self.saved = cursor

    def connected(self):
        self.connections += 1

    @property
    def texts(self):
        return [message.text for message in self.messages]


@contextlib.asynccontextmanager
async def opened(kind, server, **settings):
    channel = kind("bot", msgspec.convert(server.settings | settings, kind.settings_type))
    try:
        yield channel
    finally:
        await channel.close()


async def until(condition, task=None):
    deadline = time.monotonic() + 60
    while not condition():
        if task and task.done():
            task.result()
        assert time.monotonic() < deadline, "waited in vain"
        await asyncio.sleep(0.005)


@contextlib.asynccontextmanager
async def listening(channel, port):
    """Gives a function that waits for a condition, and raises the listener's error if it has failed."""
    before = port.connections
    task = asyncio.create_task(channel.listen(port))
    try:
        await until(lambda: port.connections > before, task)
        yield lambda condition: until(condition, task)
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def reserve_port():
    """A bound socket that does not listen: its port refuses connections until a server shares it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class FakeServer:
    """HTTP on a thread of its own, so that it serves a test's loop and a child process alike.

    `sent` has what landed. Each send takes the next of `faults`: None for no fault, "drop" to accept it and
    close the socket, a number for a 429 with that wait, or one of the platform's errors.
    """

    def __init__(self):
        self.sent = []
        self.faults = []

    def __enter__(self):
        self._holder = reserve_port()
        self.port = self._holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._start())
        return self

    def __exit__(self, *_):
        self.run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._holder.close()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    @contextlib.contextmanager
    def refusing(self):
        """Close every connection, and refuse new ones."""
        self.run(self._stop())
        try:
            yield
        finally:
            self.run(self._start())

    def next_fault(self):
        return self.faults.pop(0) if self.faults else None

    def land(self, request, record, fault, answer):
        self.sent.append(record)
        if fault == "drop":
            request.transport.abort()
        return web.json_response(answer)

    async def _start(self):
        app = web.Application()
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, reuse_address=True).start()

    async def _stop(self):
        await self._runner.cleanup()
