"""Looking after the gateway: its agents, channels, schedules and dead letters."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from roundel.agent.describe import Description
from roundel.base.text import clip
from roundel.gateway.channel import Address
from roundel.gateway.channels.listeners import Health
from roundel.gateway.config import JobEntry
from roundel.gateway.message import HTTP, Message
from roundel.gateway.state.jobs import ScheduledJob
from roundel.gateway.state.pairing import Request
from roundel.gateway.state.people import OWNER
from roundel.web.apis.sessions import Count, Short
from roundel.web.http.routes import Route, Visit

MAX_JOBS = 500


class ChannelState(Struct):
    name: str
    kind: str
    health: Health


class Scheduled(Struct):
    name: str
    person: str
    when: str
    due: float | None
    state: str
    failures: int
    text: str
    in_config: bool


class Troubled(Struct):
    """A reply that is dead, is being tried again, or may or may not have landed."""

    id: int
    state: str
    to: str
    at: float
    error: str
    text: str


class Operations(Struct):
    """`queued` counts the messages that are not answered yet."""

    queued: int
    channels: list[ChannelState]
    pairing: list[Request]
    jobs: list[Scheduled]
    letters: list[Troubled]


class NewJob(Struct):
    job: JobEntry
    name: Short = ""


class JobChange(Struct):
    action: Literal["run", "pause", "resume"]


class Firing(Struct):
    due: float
    outcome: str


class Retry(Struct):
    """With no id, every dead letter."""

    id: Annotated[int, Meta(ge=1, le=2**53)] | None = None


def describe_agents(visit: Visit) -> dict[str, Description]:
    """Each agent's tools, what makes it stop, and who checks its answer."""
    agents = visit.gateway.agents
    return {
        name: agents.for_message(Message("", name, OWNER.name, Address(HTTP, ""))).describe()
        for name in visit.gateway.catalog.entries
    }


def read_operations(visit: Visit) -> Operations:
    """Channels' health, strangers who wait to be paired, schedules, and replies in trouble."""
    gateway, letters = visit.gateway, visit.gateway.outbox.troubled()
    return Operations(
        sum(gateway.inbox.depths().values()),
        [ChannelState(name, gateway.channels.kind(name), each) for name, each in gateway.listeners.health().items()],
        gateway.pairing.requests(),
        list(map(_scheduled, gateway.jobs.all()[:MAX_JOBS])),
        [Troubled(x.id, x.standing, x.destination, x.at, x.error, clip(x.text, 500)) for x in letters],
    )


def _scheduled(job: ScheduledJob) -> Scheduled:
    plan, text = job.plan, clip(job.plan.message.text, 300)
    return Scheduled(job.name, job.person, str(plan.when), job.due, job.state, job.failures, text, bool(plan.entry))


def add_job(visit: Visit, body: NewJob) -> Scheduled:
    """Schedule a prompt for an agent, or a text."""
    return _scheduled(visit.gateway.schedule.create(body.name, body.job))


def list_firings(visit: Visit, name: str) -> list[Firing]:
    """A job's latest runs and skips."""
    return [Firing(*row) for row in visit.gateway.schedule.firings(name)]


def change_job(visit: Visit, name: str, body: JobChange) -> None:
    """Run a job now, or switch it off or on."""
    if body.action == "run":
        visit.gateway.scheduler.run_now(name)
    else:
        visit.gateway.schedule.switch(name, on=body.action == "resume")


def remove_job(visit: Visit, name: str) -> None:
    """Delete a job that is not from the config."""
    visit.gateway.schedule.remove(name)


def retry_letters(visit: Visit, body: Retry) -> Count:
    """Queue dead letters again."""
    return Count(visit.gateway.outbox.retry(body.id))


ROUTES = [
    Route("GET", "/api/agents", describe_agents, role="admin"),
    Route("GET", "/api/operations", read_operations, role="admin"),
    Route("POST", "/api/jobs", add_job, role="admin", status=201),
    Route("GET", "/api/jobs/{name}", list_firings, role="admin"),
    Route("POST", "/api/jobs/{name}", change_job, role="admin"),
    Route("DELETE", "/api/jobs/{name}", remove_job, role="admin"),
    Route("POST", "/api/retries", retry_letters, role="admin"),
]
