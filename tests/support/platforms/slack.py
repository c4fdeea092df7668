"""A strict Slack: four Web API methods, files, and Socket Mode, which replays what was not acknowledged."""

import asyncio
import itertools
import re

from aiohttp import web

from support.platforms.common import FakeServer, units

BOT_TOKEN = "xoxb-not-a-real-bot-token"
APP_TOKEN = "xapp-not-a-real-app-token"
BOT = "UBOT"


def _error(code, **options):
    return web.json_response({"ok": False, "error": code}, **options)


class FakeSlack(FakeServer):
    """A send in `sent` is chat.postMessage's JSON. A fault can be any of Slack's error codes."""

    def __init__(self):
        super().__init__()
        self.statuses = []
        self.pending = {}  # envelopes with no acknowledgement
        self.pings = []  # who was notified
        self.files = {}
        self.file_requests = []
        self._ids = itertools.count(1)
        self._tickets = set()
        self._socket = None

    @property
    def settings(self):
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "base_url": f"{self.url}/api/"}

    def say(self, text, user="UANN", channel="DANN", **fields):
        """A person writes, in private if `channel` starts with D. Returns the message's ts."""
        event = {"type": "message", "user": user, "channel": channel, "text": text}
        event |= {"ts": f"1700000000.{next(self._ids):06}"} | fields
        self.push("events_api", {"team_id": "T1", "event": event})
        if f"<@{BOT}>" in text and not channel.startswith("D"):
            self.push("events_api", {"team_id": "T1", "event": event | {"type": "app_mention"}})
        return event["ts"]

    def command(self, command, text="", user="UANN", channel="DANN"):
        payload = {"command": command, "text": text, "user_id": user, "channel_id": channel, "team_id": "T1"}
        self.push("slash_commands", payload | {"trigger_id": f"trigger.{next(self._ids)}"})

    def push(self, kind, payload):
        key = f"envelope-{next(self._ids)}"
        self.run(self._add(key, {"type": kind, "envelope_id": key, "payload": payload}))

    async def _add(self, key, envelope):
        self.pending[key] = envelope

    def disconnect(self, reason="refresh_requested"):
        self.run(self._socket.send_json({"type": "disconnect", "reason": reason}))

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._call),
            web.get("/link", self._link),
            web.get("/files/{id}", self._file),
        ]

    async def _file(self, request):
        self.file_requests.append(request.path)
        found = self.files.get(request.match_info["id"])
        if not found or request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            raise web.HTTPFound("/files/sign-in")
        return web.Response(body=found)

    async def _call(self, request):
        method = request.match_info["method"]
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            return _error("not_allowed_token_type" if token in (APP_TOKEN, BOT_TOKEN) else "invalid_auth")
        match method:
            case "auth.test":
                return web.json_response({"ok": True, "user": "roundel", "user_id": BOT, "team": "Acme"})
            case "apps.connections.open":
                ticket = str(next(self._ids))
                self._tickets.add(ticket)
                return web.json_response({"ok": True, "url": f"ws://127.0.0.1:{self.port}/link?ticket={ticket}"})
            case "files.info":
                return web.json_response(
                    {"ok": True, "file": {"url_private": f"{self.url}/files/{request.query['file']}"}}
                )
            case "conversations.open":
                return web.json_response({"ok": True, "channel": {"id": "D" + request.query["users"][1:]}})
            case "assistant.threads.setStatus":
                body = await request.json()
                if not body.get("thread_ts") or not body["channel_id"].startswith(("C", "D", "G")):
                    return _error("invalid_arguments")
                self.statuses.append((body["channel_id"], body["thread_ts"], body["status"]))
                return web.json_response({"ok": True})
            case "chat.postMessage":
                return self._post(request, await request.json())
        return _error("unknown_method")

    def _post(self, request, body):
        fault = self.next_fault()
        if isinstance(fault, int):
            return _error("ratelimited", status=429, headers={"Retry-After": str(fault)})
        if fault not in (None, "drop"):
            return _error(fault)
        if not body["channel"].startswith(("C", "D", "G")):
            return _error("channel_not_found")
        if not body.get("text") or units(body["text"]) > 4000:
            return _error("msg_too_long" if body.get("text") else "no_text")
        self.pings += re.findall(r"<[!@][^>]*>" + (r"|@\w+" if body.get("link_names") else ""), body["text"])
        return self.land(request, body, fault, {"ok": True, "ts": "1.1"})

    async def _link(self, request):
        self._tickets.remove(request.query["ticket"])  # each works once
        self._socket = socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        feeder = asyncio.create_task(self._feed(socket))
        try:
            async for frame in socket:
                self.pending.pop(frame.json()["envelope_id"], None)
        finally:
            feeder.cancel()
            await asyncio.gather(feeder, return_exceptions=True)
        return socket

    async def _feed(self, socket):
        given = set()
        while True:
            for key, envelope in list(self.pending.items()):
                if key not in given:
                    given.add(key)
                    await socket.send_json(envelope)
            await asyncio.sleep(0.005)
