"""Messages under kill -9; on PostgreSQL, also under SIGSTOP and a crash of the server. Prints what went wrong.

Half of the sessions write on Telegram and half by HTTP. Each turn calls a tool that has a side effect, and a job
sends a text every five seconds.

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
from support.helpers import ROUNDEL, free_port
from support.platforms.telegram import FakeTelegram
from support.servers import Postgres

from roundel import StoreError
from roundel.base.messages import User
from roundel.gateway import Gateway
from roundel.journal.entries import Ended

TOKEN, OWNER, EVERY = "a-token-for-this-run-only", 1, 5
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
    return call("effect", text=text) if isinstance(request.messages[-1], User) else f"re {text}"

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


class Worker:
    def __init__(self, folder):
        self.folder, self.port, self.is_frozen = folder, free_port(), False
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
        self.folder, self.telegram, self.postgres, self.random = folder, telegram, postgres, random.Random(1)
        self.total, self.faults, self.injected = messages, faults, Counter()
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
            if user % 2:
                self.telegram.say(text, user)
            while not user % 2 and not await self.post(http, user, text):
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
        gateway, wrong = self.gateway, Counter()
        unknown = Counter(text for (text,) in gateway.db.rows("SELECT text FROM outbox WHERE unknown > 0"))
        for user, texts in self.texts.items():
            session = f"agent:main:telegram:telegram:direct:{user}" if user % 2 else str(user)
            records = gateway.store.read(session)
            wrong["journals with a gap"] += any(record.n != n for n, record in enumerate(records))
            entries = [record.entry for record in records]
            heard = [each.text for each in entries if isinstance(each, User) and not each.note]
            answered = sum(isinstance(each, Ended) and each.stop == "answer" for each in entries)
            sent = self.telegram.texts(user) if user % 2 else [f"re {text}" for text in texts[:answered]]
            replies = [text.removeprefix("re ") for text, _ in itertools.groupby(sent)]
            wrong["lost"] += len(set(texts) - (set(heard) & set(replies)))
            wrong["out of order"] += any(each != [text for text in texts if text in each] for each in (heard, replies))
            wrong["answered twice"] += max(answered - len(texts), 0)
            wrong["sent twice, unmarked"] += sum(n > 1 and not unknown[text] for text, n in Counter(sent).items())
        effects = (self.folder / "effects").read_text().split()
        wrong["effects repeated"] = len(effects) - len(set(effects))
        firings = gateway.schedule.firings("tick", 10**6)
        slots, ticks = [due for due, outcome in firings if outcome == "sent"], len(self.telegram.texts(OWNER))
        wrong["slots fired twice"] = max(ticks - unknown["tick"] * 4 - len(slots), 0)
        skipped = sum(int(outcome.split()[1]) for _, outcome in firings if outcome != "sent")
        expected = round((firings[0][0] - firings[-1][0]) / EVERY) + 1 if firings else 0
        wrong["slots missed, unlogged"] = expected - skipped - min(len(slots), ticks)
        wrong["tracebacks"] = (log := (self.folder / "log").read_text()).count("Traceback")
        print(*[line for line in log.splitlines() if "Traceback" in line][:3], sep="\n", end="", file=sys.stderr)
        facts = {"sends marked unknown": unknown.total(), "effects": len(effects), "slots": len(slots)}
        return {"wrong": dict(wrong), "faults": dict(self.injected), **facts, "slots skipped while down": skipped}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    for name, default in {"messages": 5000, "sessions": 200, "faults": 50}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given, began = vars(parser.parse_args()), time.monotonic()
    server = Postgres(durable=True) if given.pop("postgres") else contextlib.nullcontext()
    with tempfile.TemporaryDirectory() as folder, FakeTelegram() as telegram, server as postgres:
        report = asyncio.run(Trial(Path(folder), telegram, postgres, **given).run())
    print(json.dumps(report | {"seconds": round(time.monotonic() - began)}))
    return any(report["wrong"].values())


if __name__ == "__main__":
    sys.exit(main())
