"""Looking after the gateway: its agents, channels, schedules and dead letters."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from roundel.agent.describe import Description
from roundel.extend import clip
from roundel.gateway import Address, Message
from roundel.gateway.channels.listeners import Health
from roundel.gateway.config import JobEntry
from roundel.gateway.message import HTTP
from roundel.gateway.state.jobs import ScheduledJob
from roundel.gateway.state.outbox import Letter
from roundel.gateway.state.pairing import Request
from roundel.gateway.state.people import OWNER
from roundel.web.http.routes import RequestContext, Route
from roundel.web.http.schemas import Count, Short

MAX_JOBS = 500
JOB_TEXT_CHARACTERS = 300
LETTER_TEXT_CHARACTERS = 500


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


def describe_agents(context: RequestContext) -> dict[str, Description]:
    """Each agent's tools, what makes it stop, and who checks its answer."""
    agents = context.gateway.agents
    return {
        name: agents.for_message(Message("", name, OWNER.name, Address(HTTP, ""))).describe()
        for name in context.gateway.catalog.entries
    }


def read_operations(context: RequestContext) -> Operations:
    """Channels' health, strangers who wait to be paired, schedules, and replies in trouble."""
    gateway = context.gateway
    healths = gateway.listeners.health()
    return Operations(
        queued=sum(gateway.inbox.depths().values()),
        channels=[ChannelState(name, gateway.channels.kind(name), health) for name, health in healths.items()],
        pairing=gateway.pairing.requests(),
        jobs=[_scheduled(job) for job in gateway.jobs.all()[:MAX_JOBS]],
        letters=[_troubled(letter) for letter in gateway.outbox.troubled()],
    )


def _scheduled(job: ScheduledJob) -> Scheduled:
    return Scheduled(
        name=job.name,
        person=job.person,
        when=str(job.plan.when),
        due=job.due,
        state=job.state,
        failures=job.failures,
        text=clip(job.plan.message.text, JOB_TEXT_CHARACTERS),
        in_config=bool(job.plan.entry),
    )


def _troubled(letter: Letter) -> Troubled:
    text = clip(letter.text, LETTER_TEXT_CHARACTERS)
    return Troubled(letter.id, letter.standing, letter.destination, letter.at, letter.error, text)


def add_job(context: RequestContext, body: NewJob) -> Scheduled:
    """Schedule a prompt for an agent, or a text."""
    return _scheduled(context.gateway.schedule.create(body.name, body.job))


def list_firings(context: RequestContext, name: str) -> list[Firing]:
    """A job's latest runs and skips."""
    return [Firing(*row) for row in context.gateway.schedule.firings(name)]


def change_job(context: RequestContext, name: str, body: JobChange) -> None:
    """Run a job now, or switch it off or on."""
    if body.action == "run":
        context.gateway.scheduler.run_now(name)
    else:
        context.gateway.schedule.switch(name, on=body.action == "resume")


def remove_job(context: RequestContext, name: str) -> None:
    """Delete a job that is not from the config."""
    context.gateway.schedule.remove(name)


def retry_letters(context: RequestContext, body: Retry) -> Count:
    """Queue dead letters again."""
    return Count(context.gateway.outbox.retry(body.id))


ROUTES = [
    Route("GET", "/api/agents", describe_agents, role="admin"),
    Route("GET", "/api/operations", read_operations, role="admin"),
    Route("POST", "/api/jobs", add_job, role="admin", status=201),
    Route("GET", "/api/jobs/{name}", list_firings, role="admin"),
    Route("POST", "/api/jobs/{name}", change_job, role="admin"),
    Route("DELETE", "/api/jobs/{name}", remove_job, role="admin"),
    Route("POST", "/api/retries", retry_letters, role="admin"),
]
