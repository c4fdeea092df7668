"""A gateway with rows in every table, killed in the middle of a turn, a job and a send."""

import asyncio
import base64
import contextlib
import logging
import multiprocessing
import os
import shutil
import signal
import sqlite3

import psycopg
from releases.assistant import HOUR, MINUTE, MORNING, Assistant, do, until
from releases.kept import ROOT
from releases.making.dumps import keep_files, keep_json, keep_postgres
from releases.office import PICTURE
from support.helpers import roundel
from support.servers import Postgres

from roundel import Agent, ModelError
from roundel.gateway import Address, Rejected, TryLater
from roundel.testing import ScriptedServer

HOME = ROOT / "home"
# One turn at a time, so that a turn that hangs leaves all later messages queued.
CONFIG = """
[lanes]
main = 1

[heartbeat]
every = "1h"

[jobs.briefing]
cron = "30 8 * * 1-5"
timezone = "America/New_York"
prompt = "What is due today?"
"""
WORKSPACE = {"SOUL.md": "Be brief.\n", "MEMORY.md": "The owner is called Olu.\n", "HEARTBEAT.md": "- Check the post.\n"}
IN_GROUP = {"group": True, "mentioned": True, "guild": "acme"}
THREAD = Address("app", "team", "budget", {"topic": "Q3"})


async def hang():
    await asyncio.Event().wait()


async def people(made):
    """Gives the tokens."""
    roles = {"Ida": {"role": "admin"}, "Dana": {"role": "reviewer"}, "Max": {"collections": ["Handbook"]}, "Rex": {}}
    tokens = {name: (await made.post("/api/people", name=name, **role))["token"] for name, role in roles.items()}
    await made.request("DELETE", "/api/people/Rex")
    offer = await made.door.ask("d1", "Hello?")
    await made.post("/api/pairings", code=offer.split()[-1], name="Dana")
    await until(lambda: len(made.door.texts("d1")) == 2)
    return tokens


async def conversations(made, tokens):
    chat = made.chat
    await chat.ask("boss", "An old topic.")
    await chat.ask("boss", "/new")
    await chat.ask("boss", "Good morning.", id="greeting")
    await chat.ask("big", "Spend it all.")
    for fact in ("My bicycle is green.", "The safe is behind the painting.", "I dislike parsnips."):
        await chat.ask("ben", do("remember", fact=fact))
    await chat.ask("ben", do("forget", number=3))
    await chat.ask("cy", do("remember", fact="The team meets on Fridays."), address=THREAD, **IN_GROUP)
    await chat.ask("ben", do("schedule", text="Call Sam.", at="2026-07-01 14:00"))

    upload = "/api/collections/handbook/files?file=leave.md"
    await made.request("POST", upload, content=b"# Leave\n\nStaff have 27 days of leave.\n")
    first = {"id": "1", "text": do("search_documents", query="leave"), "collection": "handbook"}
    await made.post("/api/sessions/max-leave/messages?wait=true", tokens["Max"], **first)
    reminder = do("schedule", text="Stretch.", at="in 20m")
    await made.post("/api/sessions/max-notes/messages?wait=true", tokens["Max"], text=reminder)
    await made.post("/api/sessions/limited/messages?wait=true", text="Hello.", agent="limited")


async def schedules(made):
    jobs = {
        "water": {"text": "Drink water.", "every": "1h", "to": "app:ben"},
        "paused": {"text": "Never sent.", "every": "1h"},
        "failing": {"prompt": "Fail.", "every": "1d"},
    }
    for name, job in jobs.items():
        await made.post("/api/jobs", name=name, job=job)
    await made.post("/api/jobs/paused", action="pause")
    await made.post("/api/jobs/failing", action="run")
    await until(lambda: made.has_queued(0))
    made.now += HOUR + MINUTE
    await until(lambda: "Drink water." in made.chat.texts("ben") and "re: - Check the post." in made.chat.texts("boss"))


async def waiting_for_people(made):
    await made.chat.ask("boss", do("refund", to="Ana", amount=500))
    await made.chat.ask("quin", do("chase", to="Birch"))
    await made.chat.ask("eve", do("refund", to="Eve", amount=90))
    return (await made.door.ask("s1", "Let me in.")).split()[-1]


async def replies_in_trouble(made):
    chat = made.chat
    chat.faults = {"re: Unsure.": OSError("the line dropped"), "re: Lost.": Rejected("The chat is closed.")}
    await chat.say("una", "Unsure.")
    await chat.say("dee", "Lost.")
    await until(lambda: not chat.faults)
    await asyncio.sleep(0.2)  # for the failure to be stored
    made.now += MINUTE
    await until(lambda: chat.texts("una"))
    chat.faults = {"re: First.": TryLater("Slow down.", 120), "two": hang}
    await chat.say("ray", "First.")
    await chat.say("ray", "Second.")
    await chat.say("pia", "one|two|three")
    await until(lambda: not chat.faults)
    await until(lambda: made.has_queued(0))


async def unanswered(made, tokens):
    chat = made.chat
    await chat.say("kit", do("pay", to="Slow"))
    await made.post("/api/jobs", name="slow", job={"prompt": do("balance", to="Slow"), "every": "7d", "to": "app:joe"})
    await made.post("/api/jobs/slow", action="run")
    await until(lambda: {"pay Slow", "balance Slow"} <= set(made.office.ran))

    await chat.say("kit", "Behind it.")
    await chat.say("cy", "Who is in?", address=THREAD, **IN_GROUP)
    await chat.say("sue", "Too late.")
    await chat.ask("sue", "/stop")
    await chat.say("una", "/new")
    [eves] = [each["pending"] for each in await made.get("/api/inbox") if each["person"] == "app:eve"]
    decision = {"session": eves["session"], "id": eves["id"], "approved": True, "arguments": {"amount": 45}}
    await made.post("/api/decisions", tokens["Ida"], **decision)
    picture = {"name": PICTURE.name, "data": base64.b64encode(PICTURE.data).decode(), "media_type": PICTURE.media_type}
    await made.post(
        "/api/sessions/max-notes/messages", tokens["Max"], id="2", text="See this.", files=[picture], live=True
    )
    turns = [("user", "I am Ida."), ("assistant", "Hello, Ida."), ("user", "Who am I?")]
    messages = [{"role": role, "content": text} for role, text in turns]
    caller = asyncio.create_task(made.post("/v1/chat/completions", tokens["Ida"], model="main", messages=messages))
    await until(lambda: made.has_queued(9))
    return caller


async def work_until_killed(store, token, facts_path):
    with ScriptedServer(lambda _: ModelError("Slow down.", "rate", retry_after=600)) as server:
        limited = Agent(server.connect())  # it leaves a failed turn, and a cooldown
        made = Assistant(store, MORNING, ids="old", meanwhile=hang, agents={"limited": limited})
        async with made.running(token):
            made.chat.port.save_cursor("page 7")
            tokens = await people(made)
            await conversations(made, tokens)
            await schedules(made)
            code = await waiting_for_people(made)
            await replies_in_trouble(made)
            caller = await unanswered(made, tokens)
            await asyncio.sleep(3)  # a sweep stores the cooldown
            assert not caller.done()
            keep_json(facts_path, {"now": made.now, "tokens": {"owner": token, **tokens}, "pairing code": code})
            os.kill(os.getpid(), signal.SIGKILL)


def _work(*arguments):
    logging.disable()
    asyncio.run(work_until_killed(*arguments))


def run_gateway(store, facts_path):
    token = roundel("token", "--store", store).stdout.strip()
    child = multiprocessing.get_context("spawn").Process(target=_work, args=(store, token, facts_path))
    child.start()
    child.join(120)
    assert child.exitcode == -signal.SIGKILL


def write_home():
    roundel("init")
    config = HOME / "roundel.toml"
    config.write_text('timezone = "UTC"\n' + config.read_text() + CONFIG)
    for name, text in WORKSPACE.items():
        (HOME / "workspace" / name).write_text(text)


def require_rows(db, tables):
    for table in tables:
        assert db.execute(f"SELECT count(*) FROM {table}").fetchone()[0], f"{table} is empty"


def make(source, target):
    write_home()
    with Postgres() as server:
        run_gateway(url := server.fresh(), target / "postgres.json")
        with psycopg.connect(url) as db:
            # The killed worker's lease must have ended, whatever the date on which this is opened.
            db.execute("UPDATE roundel.procrastinate_workers SET last_heartbeat = 'epoch'")
            tables = [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'roundel'")]
            require_rows(db, [f"roundel.{name}" for name in tables if name != "procrastinate_periodic_defers"])
        keep_postgres(url, target)
    shutil.rmtree(HOME / "document-copies")
    run_gateway(str(HOME / "sessions.db"), target / "sqlite.json")
    with contextlib.closing(sqlite3.connect(HOME / "sessions.db")) as db:
        require_rows(db, [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")])
    keep_files(ROOT, target)
