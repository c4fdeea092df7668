"""Signing in, webhooks, health and metrics."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct
from starlette.responses import Response

from roundel.gateway.gateway import Gateway
from roundel.gateway.state.people import Person
from roundel.gateway.status import State
from roundel.web.http import access
from roundel.web.http.access import Refused
from roundel.web.http.routes import Route, Visit, as_json

if TYPE_CHECKING:
    from prometheus_client.core import Metric

COUNTERS = {
    "messages": ("outcome", "Messages that arrived"),
    "turns": ("stop", "Turns that ended"),
    "turn_seconds": ("lane", "Time spent in turns"),
    "tokens": ("agent", "Tokens used"),
    "sends": ("outcome", "Tries to send a piece of a reply"),
}


class Token(Struct):
    token: str


class SignedIn(Struct):
    """`csrf` goes in the header X-Roundel-CSRF of each request that relies on the cookie."""

    person: Person
    csrf: str


async def sign_in(visit: Visit, body: Token) -> Response:
    """Exchange a token for a cookie, so that a browser need not keep the token."""
    if (person := visit.gateway.people.by_token(body.token.strip())) is None:
        raise Refused(401, "That token is not valid. `roundel token` prints the owner's.")
    cookie, csrf = access.sign_in(visit.gateway, person)
    response = as_json(SignedIn(person, csrf))
    secure = visit.request.url.scheme == "https" or visit.request.headers.get("origin", "").startswith("https:")
    name = access.cookie_name(visit.request)
    response.set_cookie(name, cookie, access.SIGN_IN_SECONDS, httponly=True, samesite="strict", secure=secure)
    return response


async def sign_out(visit: Visit) -> Response:
    """Drop the cookie."""
    response = as_json({})
    response.delete_cookie(access.cookie_name(visit.request))
    return response


async def who_am_i(visit: Visit) -> Person:
    """Your name, role and collections."""
    return visit.person


async def take_webhook(visit: Visit, name: str, body: bytes) -> dict[str, bool]:
    """A request for a webhook channel. Its signature stands for a token. 202 once it is on disk."""
    channel = visit.gateway.channels.get(name)
    inbound = channel and channel.read(body, visit.request.headers)
    if not channel or not inbound:
        raise Refused(401, "There is no such webhook, or the signature is wrong or over five minutes old.")
    await visit.gateway.channel_intake.receive(channel, inbound)
    return {"stored": True}


async def health(visit: Visit) -> Response:
    """200 while it takes messages, even if a channel is degraded. An admin's token adds each channel's state."""
    gateway, person = visit.gateway, access.identify(visit.gateway, visit.request)
    gateway.facts.probe()
    channels, is_up = gateway.listeners.health(), gateway.state is State.running
    is_degraded = any(each.state == "degraded" for each in channels.values())
    status = {"status": gateway.state if not is_up else "degraded" if is_degraded else "ok"}
    return as_json(
        status | ({"channels": channels} if person and person.role == "admin" else {}), 200 if is_up else 503
    )


def metrics(visit: Visit) -> Response:
    """For Prometheus. Counters are this process's; gauges are the store's."""
    import prometheus_client as prometheus

    text = prometheus.generate_latest(_Collector(visit.gateway)) + prometheus.generate_latest(prometheus.REGISTRY)
    return Response(text, media_type="text/plain; version=0.0.4")


class _Collector:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        gateway, counts = self._gateway, dict(self._gateway.counts)
        for name, (label, meaning) in COUNTERS.items():
            counter = CounterMetricFamily(f"roundel_{name}", meaning, labels=[label])
            for key in (key for key in counts if key[0] == name):
                counter.add_metric([key[1]], counts[key])
            yield counter
        up = {name: each.state == "ok" for name, each in gateway.listeners.health().items()}
        for name, label, meaning, values in (
            ("inbox", "lane", "Unanswered messages", dict.fromkeys(["main"], 0) | gateway.inbox.depths()),
            ("outbox", "state", "Unsent replies", dict.fromkeys(["queued", "dead"], 0) | gateway.outbox.counts()),
            ("channel_up", "channel", "Whether a channel is connected", up),
        ):
            gauge = GaugeMetricFamily(f"roundel_{name}", meaning, labels=[label])
            for value_of, value in values.items():
                gauge.add_metric([value_of], value)
            yield gauge


ROUTES = [
    Route("POST", "/api/sign-in", sign_in, role=None),
    Route("POST", "/api/sign-out", sign_out, role=None),
    Route("GET", "/api/me", who_am_i, role="member"),
    Route("POST", "/webhooks/{name}", take_webhook, role=None, status=202),
    Route("GET", "/health", health, role=None),
    Route("GET", "/metrics", metrics, role="admin"),
]
