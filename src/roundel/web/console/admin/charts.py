"""The figures behind the charts."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

from roundel.base.errors import StoreError
from roundel.gateway.gateway import Gateway
from roundel.journal.journal import Journal
from roundel.journal.stats import Stats, Tally, stats_of
from roundel.models.cost import Charge, cost_of
from roundel.web.http.routes import Route, Visit

DAYS = 14


class Day(Struct):
    """`usd` is null if a model with no known price was used."""

    day: date
    tokens: int
    usd: Decimal | None


class Charts(Struct):
    """`rounds` says how many turns took each number of rounds."""

    stats: Stats
    rounds: dict[int, int]
    days: list[Day]


def read_stats(visit: Visit, limit: Annotated[int, Meta(ge=1, le=10_000)] = 1000) -> Charts:
    """Rounds a turn, stop reasons, tools and spend, over the latest `limit` sessions."""
    gateway, tally = visit.gateway, Tally()
    stats = stats_of(_journals(gateway, limit, tally))
    by_day: defaultdict[date, list[Charge]] = defaultdict(list)
    for charge in tally.charges.values():
        by_day[datetime.fromtimestamp(charge.at, gateway.zone).date()].append(charge)
    today = datetime.fromtimestamp(gateway.now(), gateway.zone).date()
    days = [
        Day(day, sum(charge.usage.total_tokens for charge in by_day[day]), cost_of(by_day[day]).usd)
        for day in (today - timedelta(back) for back in reversed(range(DAYS)))
    ]
    return Charts(stats, dict(sorted(Counter(tally.rounds).items())), days)


def _journals(gateway: Gateway, limit: int, tally: Tally) -> Iterator[Journal]:
    """One at a time, so that memory does not grow with them."""
    for info in gateway.sessions.list(limit):
        with contextlib.suppress(StoreError):  # one damaged session must not hide the others
            tally.add(journal := Journal(info.id, gateway.store.read(info.id)))
            yield journal


ROUTES = [Route("GET", "/api/stats", read_stats, role="admin")]
