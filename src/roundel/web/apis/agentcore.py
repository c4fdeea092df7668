"""The contract of Amazon Bedrock AgentCore Runtime."""

from collections.abc import AsyncIterator

from msgspec import Struct
from starlette.responses import Response

from roundel.base.text import digest, to_json
from roundel.gateway.message import Outcome
from roundel.gateway.state.people import Person
from roundel.web.apis.sessions import Short
from roundel.web.http import access
from roundel.web.http.posting import Event, Shown, follow, message_for, own_session, submit
from roundel.web.http.routes import Route, Visit, as_events, as_json

SESSION = "x-amzn-bedrock-agentcore-runtime-session-id"


class Invocation(Struct):
    prompt: str
    agent: Short = ""
    id: Short = ""
    stream: bool = False


async def ping(visit: Visit) -> dict[str, str]:
    """Busy while a message is unanswered, so that the runtime keeps the machine."""
    return {"status": "HealthyBusy" if visit.gateway.inbox.depths() else "Healthy"}


async def invoke(visit: Visit, body: Invocation) -> Response:
    """A turn. It needs a token, unless `agentcore = true` says that the runtime has checked the caller."""
    gateway, thread = visit.gateway, visit.request.headers.get(SESSION, "")
    if gateway.config.agentcore:
        granted = [name.lower() for agent in gateway.catalog.entries for name in gateway.catalog.collections(agent)]
        visit.person = Person(f"agentcore:{digest(thread, 16)}", collections=tuple(granted))
    else:
        visit.person = access.require(gateway, visit.request, "member")
    live = body.stream or visit.request.headers.get("accept") == "text/event-stream"
    message = message_for(visit, own_session(visit, "agentcore", thread), body.prompt, agent=body.agent, live=live)
    if live:
        return as_events(_pieces(await follow(visit, body.id, message)))
    return as_json(_result(await gateway.intake.wait(await submit(visit, body.id, message))))


def _result(outcome: Outcome) -> dict[str, str]:
    return {"response": outcome.text, "status": "error" if outcome.stop == "error" else "success", "stop": outcome.stop}


async def _pieces(events: AsyncIterator[Event | Outcome]) -> AsyncIterator[str]:
    shown = Shown()
    async for event in events:
        if (text := shown.more(event)) or not event:
            yield text and to_json({"text": text})
        if isinstance(event, Outcome):
            yield to_json(_result(event))


ROUTES = [
    Route("GET", "/ping", ping, role=None),
    Route("POST", "/invocations", invoke, role=None),
]
