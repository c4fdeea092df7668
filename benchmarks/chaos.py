"""Messages under kill -9; on PostgreSQL, also under SIGSTOP and a crash of the server. Prints what went wrong.

Half of the sessions write on Telegram and half by HTTP. Each turn calls a tool that has a side effect, and
calls it again if the outcome is unknown. A job sends a text every five seconds.

    python benchmarks/chaos.py [--postgres] [--messages 5000] [--sessions 200] [--faults 50]
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.helpers import ROUNDEL
from support.platforms.common import reserve_port
from support.platforms.telegram import FakeTelegram
from support.servers import Postgres

from roundel import StoreError
from roundel.base.messages import User
from roundel.gateway import Gateway
from roundel.gateway.delivery import MAX_DOUBTS, MAY_BE_REPEAT
from roundel.journal.entries import Ended

TOKEN = "a-token-for-this-run-only"
OWNER = 1
EVERY = 5
FROZEN_SECONDS = (1, 20)  # within a worker's lease, and past it
AGENT = '''
import asyncio, os, random
from roundel import Agent
from roundel.base.messages import User
from roundel.testing import ScriptedModel, call

async def effect(text: str) -> str:
    """A side effect."""
    with open(os.path.join(os.path.dirname(__file__), "effects"), "a") as file:
        file.write(text + "\\n")
    await asyncio.sleep(random.random() / 50)
    return "done"

async def step(request):
    model.requests.clear()
    await asyncio.sleep(random.random() / 50)
    text = next(m.text for m in reversed(request.messages) if isinstance(m, User) and not m.note)
    last = request.messages[-1]
    return call("effect", text=text) if isinstance(last, User) or last.fault == "unknown" else f"re {text}"

model = ScriptedModel(step)
agent = Agent(model, [effect])
'''
CONFIG = """
token = "{token}"
store = "{store}"
agents.main.source = "agent.py"
limits.per_minute = 100000
jobs.tick = {{ every = "{every}s", text = "tick" }}
channels.telegram = {{ token = "{bot[token]}", base_url = "{bot[base_url]}", owner = {owner}, allow = "*" }}
"""


def is_on_telegram(user):
    """The others write by HTTP."""
    return user % 2 == 1


def follows(seen, texts):
    """Whether what was seen is in the order of the texts, each at most once."""
    return seen == [text for text in texts if text in seen]


class Worker:
    def __init__(self, folder):
        self.folder = folder
        self._holder = reserve_port()  # or another process might take the port while this one is dead
        self.port = self._holder.getsockname()[1]
        self.is_frozen = False
        self.start()

    def start(self):
        command = [ROUNDEL, "serve", "--port", str(self.port), "--log", "warning"]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | {"ROUNDEL_HOME": str(self.folder)})

    def kill(self):
        self.process.kill()
        self.process.wait()

    async def freeze(self, seconds):
        self.is_frozen = True
        self.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)
        self.is_frozen = False


class Trial:
    def __init__(self, folder, telegram, postgres, messages, sessions, faults):
        self.folder = folder
        self.telegram = telegram
        self.postgres = postgres
        self.random = random.Random(1)
        self.total = messages
        self.faults = faults
        self.injected = Counter()
        self.texts = {n + 100: [f"s{n}m{m}" for m in range(messages // sessions)] for n in range(sessions)}
        store = postgres.fresh() if postgres else folder / "store.db"
        (folder / "agent.py").write_text(AGENT)
        settings = {"token": TOKEN, "store": store, "every": EVERY, "bot": telegram.settings, "owner": OWNER}
        (folder / "roundel.toml").write_text(CONFIG.format(**settings))
        self.gateway = Gateway(folder / "roundel.toml")
        self.workers = [Worker(folder) for _ in range(3 if postgres else 1)]

    def count(self, query):
        with contextlib.suppress(StoreError):
            return self.gateway.db.value(f"SELECT count(*) FROM {query}")
        return -1

    def allowance(self):
        """How many of each session's messages may be sent by now, so that every fault meets work in progress."""
        return (self.injected.total() + 2) / (self.faults + 2) * self.total / len(self.texts)

    async def write(self, http, user):
        for number, text in enumerate(self.texts[user]):
            while number + (user % 10) / 10 >= self.allowance():
                await asyncio.sleep(0.05)
            if is_on_telegram(user):
                self.telegram.say(text, user)
            else:
                while not await self.post(http, user, text):
                    await asyncio.sleep(0.2)

    async def post(self, http, user, text):
        url = f"http://127.0.0.1:{self.random.choice(self.workers).port}/api/sessions/{user}/messages"
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            async with http.post(url, json={"id": text, "text": text}) as response:
                return response.status == 202
        return False

    async def until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            for worker in self.workers:  # as a supervisor would, if it started while the database was down
                if worker.process.poll() is not None:
                    worker.start()
            await asyncio.sleep(0.02)

    async def injure(self, tasks):
        kinds = ["kill", "kill", "freeze", "kill", "restart", "freeze"] if self.postgres else ["kill"]
        frozen = itertools.cycle(FROZEN_SECONDS)
        for number, kind in zip(range(self.faults), itertools.cycle(kinds)):
            goal = (number + self.random.uniform(0.5, 1)) / (self.faults + 2) * self.total
            await self.until(lambda goal=goal: self.count("inbox WHERE state = 'done'") >= goal)
            await self.until(lambda: sum(not each.is_frozen for each in self.workers) > len(self.workers) // 2)
            worker = self.random.choice([each for each in self.workers if not each.is_frozen])
            if kind == "kill":
                worker.kill()
                worker.start()
            elif kind == "freeze":
                tasks.create_task(worker.freeze(next(frozen)))
            else:
                await asyncio.to_thread(lambda: (self.postgres.crash(), self.postgres.start()))
            self.injected[kind] += 1

    async def run(self):
        options = {"headers": {"authorization": f"Bearer {TOKEN}"}, "timeout": aiohttp.ClientTimeout(3)}
        try:
            async with asyncio.timeout(900), aiohttp.ClientSession(**options) as http, asyncio.TaskGroup() as tasks:
                tasks.create_task(self.injure(tasks))
                for user in self.texts:
                    tasks.create_task(self.write(http, user))
            await self.until(lambda: self.count("inbox WHERE state = 'done'") >= self.total)
            self.gateway.schedule.switch("tick", on=False)
            await self.until(lambda: self.count("outbox WHERE state != 'sent'") == 0)
        finally:
            for worker in self.workers:
                worker.kill()
        return self.judge()

    def judge(self):
        unknown = Counter(text for (text,) in self.gateway.db.rows("SELECT text FROM outbox WHERE unknown > 0"))
        wrong = Counter()
        for user in self.texts:
            wrong.update(self.judge_session(user, unknown))
        effects = (self.folder / "effects").read_text().split()
        wrong["effects repeated"] = len(effects) - len(set(effects))

        firings = self.gateway.schedule.firings("tick", 10**6)
        slots = sum(each.outcome == "sent" for each in firings)
        skipped = sum(int(each.outcome.split()[1]) for each in firings if each.outcome != "sent")
        ticks = len(self.telegram.texts(OWNER))
        expected = round((firings[0].due - firings[-1].due) / EVERY) + 1 if firings else 0
        wrong["slots fired twice"] = max(ticks - unknown["tick"] * (MAX_DOUBTS - 1) - slots, 0)
        wrong["slots missed, unlogged"] = expected - skipped - min(slots, ticks)

        log = (self.folder / "log").read_text()
        wrong["tracebacks"] = log.count("Traceback")
        print(*[line for line in log.splitlines() if "Traceback" in line][:3], sep="\n", end="", file=sys.stderr)
        facts = {"sends marked unknown": unknown.total(), "effects": len(effects), "slots": slots}
        return {"wrong": dict(wrong), "faults": dict(self.injected), **facts, "slots skipped while down": skipped}

    def judge_session(self, user, unknown):
        """How many of each kind of thing went wrong. `unknown` has the replies that may have landed twice."""
        texts = self.texts[user]
        session = f"agent:main:telegram:telegram:direct:{user}" if is_on_telegram(user) else str(user)
        records = self.gateway.store.read(session)
        entries = [record.entry for record in records]
        heard = [each.text for each in entries if isinstance(each, User) and not each.note]
        answered = sum(isinstance(each, Ended) and each.stop == "answer" for each in entries)
        sent = self.telegram.texts(user) if is_on_telegram(user) else [f"re {text}" for text in texts[:answered]]
        unmarked = [text for text in sent if not text.startswith(MAY_BE_REPEAT)]
        sent = [text.removeprefix(MAY_BE_REPEAT).strip() for text in sent]
        replies = [text.removeprefix("re ") for text, _ in itertools.groupby(sent)]
        has_gap = any(record.n != n for n, record in enumerate(records))
        return {
            "journals with a gap": 1 if has_gap else 0,
            "lost": len(set(texts) - (set(heard) & set(replies))),
            "out of order": 0 if follows(heard, texts) and follows(replies, texts) else 1,
            "answered twice": max(answered - len(texts), 0),
            "sent twice, unmarked": sum(n > 1 and not unknown[text] for text, n in Counter(sent).items()),
            "sent twice without saying so": len(unmarked) - len(set(unmarked)),
            "sent three times": sum(n > MAX_DOUBTS for n in Counter(sent).values()),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    for name, default in {"messages": 5000, "sessions": 200, "faults": 50}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = vars(parser.parse_args())
    began = time.monotonic()
    server = Postgres(durable=True) if given.pop("postgres") else contextlib.nullcontext()
    with tempfile.TemporaryDirectory() as folder, FakeTelegram() as telegram, server as postgres:
        report = asyncio.run(Trial(Path(folder), telegram, postgres, **given).run())
    print(json.dumps(report | {"seconds": round(time.monotonic() - began)}))
    return any(report["wrong"].values())


if __name__ == "__main__":
    sys.exit(main())
