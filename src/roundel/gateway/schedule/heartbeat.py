"""The heartbeat: a job that works through the workspace's HEARTBEAT.md, and is silent unless there is news."""

import re
from datetime import datetime
from typing import TYPE_CHECKING

from roundel.base.text import digest
from roundel.gateway.agents.prompt import read_file
from roundel.gateway.message import Message
from roundel.gateway.times import hours_of

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway
    from roundel.gateway.schedule.schedule import Job

QUIET = "HEARTBEAT_OK"
SILENCE = f"Your reply is sent as a message. If there is nothing worth sending, reply only {QUIET}."
# Models add a few words to the token. Any others may be news.
_FILLER = re.compile(
    r"(?i)\b(all|and|at|attention|clear|else|everything|fine|for|good|is|issues?|looks|needed|needs|new|no|nothing|now"
    r"|ok|quiet|report|say|send|there|this|time|to|today|updates?|well)\b|\W"
)
_NO_TASK = re.compile(r"(?m)^\s*(#.*|[-*+]?\s*(\[ \])?|[-*+]\s*\[[xX]\].*|[-*_=`]{3,})\s*$")


def must_yield(gateway: "Gateway", job: "Job") -> bool:
    """It waits while people are being answered, but not past its next slot."""
    is_busy = gateway.db.row("SELECT 1 FROM inbox WHERE state != 'done' AND lane = 'main' LIMIT 1")
    return bool(is_busy) and gateway.now() < (job.due or 0) + job.plan.when.every


def prompt(gateway: "Gateway", message: Message) -> str:
    """Empty when there is nothing to ask a model: outside its hours, with no task, or with its budget spent."""
    start, end = hours_of(gateway.config.heartbeat.hours)
    now = datetime.fromtimestamp(gateway.now(), gateway.zone)
    if (now.hour * 60 + now.minute - start) % 1440 >= ((end - start) % 1440 or 1440):
        return ""
    checklist = read_file(gateway.agents.workspace(message.agent), "HEARTBEAT.md")
    if not _NO_TASK.sub("", checklist).strip():
        return ""
    if gateway.spending.left(message) <= 0:
        rest(gateway, message)
        return ""
    return f"Work through this checklist.\n\n{checklist}"


def rest(gateway: "Gateway", message: Message) -> None:
    text = "The heartbeat has spent today's tokens, and rests until tomorrow."
    gateway.outbox.put(f"{message.job}:{gateway.spending.day()}", message.address, text, person=message.person)


def worth_saying(gateway: "Gateway", message: Message, text: str) -> str:
    """A job's reply, unless it says that there is nothing to say, or is the heartbeat's last message again."""
    rest = re.sub(rf"[*`_]*{QUIET}[*`_.,!]*", "", text).strip()
    if rest != text.strip() and not _FILLER.sub("", rest):
        rest = ""
    if message.lane == "heartbeat":
        last = gateway.facts.all("heartbeat").get(message.agent)
        gateway.facts.put("heartbeat", message.agent, digest(rest, 16))
        return "" if last == digest(rest, 16) else rest
    return rest
