"""Jobs that fire at a time. A firing is a row that is unique on job and due time, so any number of workers can tick."""

import logging
import os
import re
from collections import deque
from itertools import count, takewhile
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from roundel.base.errors import UsageError, counted
from roundel.base.text import clean, clip
from roundel.gateway.channel import Address, Inbound
from roundel.gateway.config import JobEntry, require_known
from roundel.gateway.message import Message, Outcome, encode
from roundel.gateway.routing import session_id
from roundel.gateway.schedule import heartbeat
from roundel.gateway.state.people import OWNER
from roundel.gateway.times import When, format_time, when_of, zone_of
from roundel.result import Stop

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
MAX_FAILURES, LATE_SECONDS = 5, 120
WAITS = "SELECT 1 FROM chats JOIN inbox USING (session) WHERE paused > 0 AND source = ?"


class Plan(Struct, frozen=True, omit_defaults=True):
    when: When
    message: Message  # its address is empty for "the owner, wherever they are then"
    fixed: bool = False  # the text is sent as it is, with no model
    entry: JobEntry | None = None  # if it is from the config


class Job(Struct, frozen=True):
    name: str
    person: str
    plan: Plan
    due: float | None
    failures: int
    state: str  # on, off, failed or done

    @property
    def next(self) -> str:
        return (
            format_time(self.due, zone_of(self.plan.when.timezone)) if self.due and self.state == "on" else self.state
        )


class Schedule:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db = gateway, gateway.db

    def jobs(self, where: str = "TRUE", *values: object) -> list[Job]:
        rows = self._db.rows(
            f"SELECT name, person, json, due, failures, state FROM jobs WHERE {where} ORDER BY due", *values
        )
        return [Job(name, person, msgspec.json.decode(plan, type=Plan), *rest) for name, person, plan, *rest in rows]

    def firings(self, name: str, limit: int = 50) -> list[tuple[float, str]]:
        return self._db.rows(
            "SELECT due, outcome FROM firings WHERE job = ? ORDER BY due DESC LIMIT ?", self._find(name).name, limit
        )

    def plan(self, entry: JobEntry, like: Message | None = None) -> Plan:
        """For the owner, or for whoever wrote `like`, and in that chat."""
        gateway = self._gateway
        if bool(entry.prompt.strip()) == bool(entry.text.strip()):
            raise UsageError("Give either a prompt for the agent, or a text to send as it is.")
        when = when_of(entry.at, entry.every, entry.cron, entry.timezone or gateway.config.timezone, gateway.now())
        agent = require_known(entry.agent or gateway.agents.default, list(gateway.agents.entries), "agent", "The job")
        text = clean(entry.prompt or entry.text)
        if like is None:
            account, _, sender = (entry.to and gateway.channels.sender(entry.to, "The job's `to`")).partition(":")
            address = gateway.channels[account].direct(sender) if sender else Address("", "")
            like = self._for_whoever_is_there(Message("", agent, OWNER.name, address, sender=sender))
        message = replace(like, session="", origin=like.session, text=text, files=(), history=(), live=False)
        return Plan(when, replace(message, kind="say", decision=None), bool(entry.text))

    def _for_whoever_is_there(self, message: Message) -> Message:
        """A job that the owner made names a place, and who is there can change."""
        account, sender = message.address.account, message.sender
        person = (self._gateway.people.known(account, sender) or f"{account}:{sender}") if sender else OWNER.name
        return replace(message, person=person, memory=person)

    def _as_of_now(self, message: Message) -> Message | None:
        """None once whoever asked for it could no longer send it there themselves."""
        gateway, to = self._gateway, message.address
        if not message.origin:
            message = self._for_whoever_is_there(message)
            return message if to.account else replace(message, address=gateway.owner_address())
        if to.account in gateway.channels:
            inbound = Inbound("", message.sender, "", to, group=":group:" in message.origin, guild=message.guild)
            person = gateway.people.admit(gateway.channels[to.account], inbound)
            return message if person and message.person in (person.name, f"{to.account}:{message.sender}") else None
        is_theirs = self._db.value("SELECT person FROM chats WHERE session = ?", to.chat) == message.person
        if message.person == OWNER.name:
            return message if is_theirs else replace(message, address=gateway.owner_address(), origin="")
        person = gateway.people.named(message.person)
        if not (is_theirs and gateway.people.token_hash(person.name) and message.agent in gateway.agents.entries):
            return None
        may_read = not message.collection or person.may_read(message.collection)
        return message if may_read and gateway.agents.may_use(person, message.agent) else None

    def add(self, name: str, plan: Plan) -> Job:
        due = next(plan.when.after(self._gateway.now()), None)
        if due is None and not plan.entry:
            raise UsageError(
                f"That time has passed: it is now {format_time(self._gateway.now(), zone_of(plan.when.timezone))}."
            )
        row = name, plan.message.person, encode(plan), due, "on" if due else "done"
        self._db.run("INSERT INTO jobs VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT DO NOTHING", *row)
        return self.jobs("name = ?", name)[0]

    def create(self, name: str, entry: JobEntry) -> Job:
        if name and not re.fullmatch(r"\w[\w .-]{0,63}", name):
            raise UsageError(f"A job's name is up to 64 letters, digits, spaces and dots, not {clip(name, 80)!r}.")
        if name and self.jobs("name = ?", name):
            raise UsageError(f"The name {name!r} is taken. Choose another, or remove that job.")
        return self.add(name or os.urandom(4).hex(), self.plan(entry))

    def configured(self) -> dict[str, Plan]:
        config, plans = self._gateway.config, {}
        entries = dict(config.jobs)
        for agent in self._gateway.agents.entries if config.heartbeat.every != "off" else ():
            entries[f"heartbeat:{agent}"] = JobEntry(every=config.heartbeat.every, prompt="HEARTBEAT.md", agent=agent)
        for name, entry in entries.items():
            try:
                plan = self.plan(entry)
                filled = replace(entry, timezone=entry.timezone or config.timezone, agent=plan.message.agent)
                plans[name] = replace(plan, entry=filled)
            except UsageError as error:
                raise UsageError(f"{self._gateway.path}: jobs.{name}: {error}") from None
        return plans

    def follow_config(self) -> None:
        """A job that has not changed keeps its place in time."""
        plans = self.configured()
        with self._db.transaction():
            for job in self.jobs():
                if job.name in plans and not job.plan.entry:  # one from the command line keeps going beside it
                    self._db.run(
                        "UPDATE jobs SET name = ? WHERE name = ?", f"{job.name}-{os.urandom(2).hex()}", job.name
                    )
                elif job.plan.entry != (plans[job.name].entry if job.name in plans else None):
                    self._db.run("DELETE FROM jobs WHERE name = ?", job.name)
            for name, plan in plans.items():
                self.add(name, plan)

    def switch(self, name: str, on: bool) -> None:
        due = next((job := self._find(name)).plan.when.after(self._gateway.now()), None)
        state = "off" if not on else "on" if due else "done"
        self._db.run("UPDATE jobs SET state = ?, due = ?, failures = 0 WHERE name = ?", state, due, job.name)

    def remove(self, name: str) -> None:
        if (job := self._find(name)).plan.entry:
            raise UsageError(f"{name} is from the config, so remove it there. Or pause it.")
        with self._db.transaction():
            self._db.run("DELETE FROM jobs WHERE name = ?", job.name)
            self._db.run("DELETE FROM firings WHERE job = ?", job.name)

    def _find(self, name: str) -> Job:
        name = require_known(name, [row[0] for row in self._db.rows("SELECT name FROM jobs")], "job", "That")
        return self.jobs("name = ?", name)[0]

    def run_now(self, name: str) -> None:
        with self._db.transaction():
            self._fire(self._find(name), self._gateway.now())

    def tick(self) -> None:
        now = self._gateway.now()
        for job in self.jobs("state = 'on' AND due <= ?", now):
            assert job.due
            if job.name.startswith("heartbeat:") and heartbeat.must_yield(self._gateway, job):
                continue
            # After downtime only the last slot runs.
            slots = zip(count(1), takewhile(lambda slot: slot <= now, job.plan.when.after(job.due)))
            [(skipped, due)] = deque(slots, 1) or [(0, job.due)]
            following = next(job.plan.when.after(now), None)
            with self._db.transaction():
                move = "UPDATE jobs SET due = ?, state = ? WHERE name = ? AND due = ? AND state = 'on'"
                if self._db.run(move, following, "on" if following else "done", job.name, job.due):
                    if skipped:
                        self._note(job.name, job.due, f"skipped {counted(skipped, 'slot')} while the gateway was down")
                    self._fire(job, due)

    def _note(self, name: str, due: float, outcome: str) -> bool:
        if outcome.startswith("skipped"):
            log.warning("A job %s.", outcome, extra={"job": name})
        return bool(self._db.run("INSERT INTO firings VALUES (?, ?, ?) ON CONFLICT DO NOTHING", name, due, outcome))

    def _fire(self, job: Job, due: float) -> None:
        gateway = self._gateway
        if (message := self._as_of_now(job.plan.message)) is None:
            self._db.run("UPDATE jobs SET state = 'off' WHERE name = ?", job.name)
            self._note(job.name, due, "skipped a slot and is switched off, since its person's access or chat is gone")
            return
        session = session_id(message.agent, "job", job.name, f"{due:.3f}".removesuffix(".000"))
        message = replace(message, session=session, job=job.name, due=due)
        text = heartbeat.prompt(gateway, message) if message.lane == "heartbeat" else message.text
        if not text:
            return
        unstarted = "SELECT 1 FROM inbox WHERE source = ? AND state != 'done' AND state = 'queued' AND attempts = 0"
        if self._db.row(unstarted, f"job:{job.name}"):
            self._note(job.name, due, "skipped a slot, since the one before it had not begun")
        elif message.lane == "heartbeat" and self._db.row(WAITS, f"job:{job.name}"):
            self._note(job.name, due, "skipped a slot, since the one before it waits for a person")
        elif self._note(job.name, due, "sent" if job.plan.fixed else "queued"):
            if job.plan.fixed:
                self._tell(message, f"job:{session}", text)
            else:
                preface = f"[Scheduled for {format_time(due, zone_of(job.plan.when.timezone))}. {heartbeat.SILENCE}]"
                gateway.inbox.put(f"job:{job.name}", repr(due), replace(message, text=f"{preface}\n{text}"))

    def _tell(self, message: Message, key: str, text: str) -> None:
        gateway = self._gateway
        if (current := self._as_of_now(message)) is None or current.person != message.person:
            return  # they have lost their access while it ran
        message = current
        if gateway.now() - message.due > LATE_SECONDS and message.lane != "heartbeat" and key.startswith("job:"):
            text = f"(Late: this was due on {format_time(message.due, gateway.zone)}.)\n{text}"
        gateway.outbox.put(key, message.address, text, person=message.person)
        origin = message.origin or gateway.session_at(message)
        aside = "UPDATE chats SET aside = substr(?, 1, 1000) || substr(aside, 1, 3000) WHERE session = ?"
        self._db.run(aside, f"\n- {text}", origin)

    def finished(self, message: Message, key: int, outcome: Outcome, error: str) -> None:
        """Part of the transaction that ends a job's turn."""
        name, worked = message.job, outcome.stop in (Stop.answer, Stop.approval, Stop.cancelled, "command")
        said = heartbeat.worth_saying(self._gateway, message, outcome.text) if worked else ""
        reason = clip(error or outcome.text, 300)
        note = (outcome.stop if said else f"{outcome.stop}, silent") if worked else f"{outcome.stop}: {reason}"
        self._db.run("UPDATE firings SET outcome = ? WHERE job = ? AND due = ?", note, name, message.due)
        if said:
            self._tell(message, f"{'job' if message.kind == 'say' else 'reply'}:{key}", said)
        if outcome.stop == Stop.budget and message.lane == "heartbeat":
            return heartbeat.rest(self._gateway, message)
        sql = "UPDATE jobs SET failures = (failures + 1) * ? WHERE name = ? RETURNING failures, state"
        failures, state = self._db.row(sql, int(not worked), name) or (0, "")
        if (failures >= MAX_FAILURES and state == "on") or (failures and state == "done"):
            self._db.run("UPDATE jobs SET state = 'failed' WHERE name = ?", name)
            why = f" The last failure: {reason}" * (message.person == OWNER.name and not message.shared)
            what = f"failed {counted(failures, 'time')} in a row, and is switched off" if state == "on" else "failed"
            task = clip(message.text.partition("\n")[2], 100)
            self._tell(message, f"failed:{key}", f"The scheduled job {name} ({task}) {what}.{why}")
