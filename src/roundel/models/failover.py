"""Retries, then other keys, then other models. Only the model request is ever repeated."""

import asyncio
import logging
import time
import weakref
from collections import Counter, deque
from collections.abc import Mapping

from roundel.base.errors import ModelError, UsageError
from roundel.base.messages import Reply
from roundel.base.text import digest
from roundel.models.model import DEFAULT_WINDOW, MinimalModel, Model, Request, as_model

log = logging.getLogger("roundel")
# How long a model is passed over in favour of the others, once a run has given up on it.
REST_SECONDS = {"auth": 300, "billing": 900, "not_found": 300, "timeout": 60, "connection": 30, "server": 30}
TRANSIENT = ("server", "connection", "timeout", "malformed")
FIRST_BACKOFF, MAX_BACKOFF = 0.5, 30
# After a rate limit lifts, one request goes first. The number doubles this often, and each success lets two more go.
RAMP_SECONDS = 1.0
RAMPED_UP = 1000


class Rest:
    """What all sessions know about one key on one model."""

    def __init__(self) -> None:
        self.avoid_until = 0.0  # it is tried only if nothing else is left
        self.closed_until = 0.0  # it is rate limited, and nobody may send; 0 once traffic is back to normal
        self.strikes = 0
        self.successes = 0
        self.reason = ""
        self._credit = 0  # requests let through by successes, less those sent, since it was closed

    def wait(self) -> float:
        """How long until it is worth looking again; 0 if a request may go now."""
        if not self.closed_until:
            return 0
        open_for = time.monotonic() - self.closed_until
        if open_for < 0:
            return -open_for
        allowed = 2 ** min(open_for // RAMP_SECONDS, 20) + self._credit
        if allowed > RAMPED_UP:
            self.closed_until = 0
        return 0 if allowed >= 1 else 0.05

    def sending(self) -> None:
        self._credit -= 1

    def limit(self, error: ModelError) -> None:
        now = time.monotonic()
        self.strikes += now >= self.closed_until  # requests that were already under way are one strike
        wait = _backoff(self.strikes + 1) if error.retry_after is None else error.retry_after
        self.closed_until, self._credit, self.reason = max(self.closed_until, now + wait), 0, str(error)

    def recover(self) -> None:
        self.successes += 1
        if time.monotonic() >= self.closed_until:
            self.avoid_until, self.strikes, self._credit = 0, 0, self._credit + 2


_rests: weakref.WeakValueDictionary[object, Rest] = weakref.WeakValueDictionary()
# The latest to fail are kept alive here, for an application that makes a new model for each request.
_failing: deque[Rest] = deque(maxlen=256)


def exchange_cooldowns(theirs: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """Take on other processes' cooldowns, and give those that only this one knows. Times are by the wall clock."""
    ours, now = {}, time.monotonic()
    for identity, rest in list(_rests.items()):
        if isinstance(identity, tuple):
            key, shift = digest(repr(identity), 24), time.time() - now
            avoid, closed = (until - shift for until in theirs.get(key, (0, 0)))
            if rest.avoid_until > max(avoid + 1, now) or rest.closed_until > max(closed + 1, now):
                ours[key] = max(avoid, rest.avoid_until) + shift, max(closed, rest.closed_until) + shift
            if closed > max(now, rest.closed_until + 1):
                rest.limit(ModelError("Another worker met this model's rate limit.", "rate", retry_after=closed - now))
            rest.avoid_until = max(avoid, rest.avoid_until)
    return ours


def _backoff(failures: int) -> float:
    from random import uniform

    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 16), MAX_BACKOFF) * uniform(0.75, 1)


class Failover(Model):
    """Several models as one: each request goes to the first that is not resting. `connect` returns one of these.

    Args:
        models: Models or their names, in order of preference.
        retries: How often to repeat a request on one model after a failure that may pass.
        max_wait: The longest that a request waits in all for a provider's go-ahead, in seconds.
    """

    def __init__(self, *models: MinimalModel | str, retries: int = 3, max_wait: float = 60) -> None:
        from roundel.models.connect import connect

        if not models or retries < 0 or max_wait < 0:
            raise UsageError("Failover needs at least one model, and retries and max_wait of 0 or more.")
        made = [connect(model) if isinstance(model, str) else as_model(model) for model in models]
        self._models = [one for m in made for one in (m.models if isinstance(m, Failover) else [m])]
        self.name = self.models[0].name
        self.retries, self.max_wait = retries, max_wait
        self._rests = [_rests.setdefault(m.identity or object(), Rest()) for m in self.models]

    def __repr__(self) -> str:
        return f"Failover({', '.join(repr(model.name) for model in self.models)})"

    @property
    def models(self) -> list[Model]:
        return self._models

    @property
    def active(self) -> Model:
        return self.models[self._best(list(range(len(self.models)))) if len(self.models) > 1 else 0]

    @property
    def context_window(self) -> int:  # type: ignore[override]
        return self.active.context_window or DEFAULT_WINDOW

    def load(self) -> None:
        if len(self.models) == 1:  # a fallback may never be needed
            self.models[0].load()

    def close(self) -> None:
        for model in self.models:
            model.close()

    async def reply(self, request: Request) -> Reply:
        left = list(range(len(self.models)))
        failures: Counter[int] | None = None
        errors: dict[int, ModelError] = {}
        patience = self.max_wait
        while left:
            place = self._best(left)
            model, rest = self.models[place], self._rests[place]
            successes = rest.successes
            while 0 < (wait := rest.wait()) <= patience and self._best(left) == place:
                patience -= wait
                await asyncio.sleep(wait)
            if wait > patience:
                errors.setdefault(place, ModelError(rest.reason, "rate", status=429, retry_after=wait))
                left.remove(place)
            if wait:
                continue
            rest.sending()
            try:
                reply = await model.reply(request)
            except ModelError as error:
                # The request itself must change. A fallback may just lack a feature, which the next one has.
                if error.kind == "overflow" or (
                    error.kind == "request" and model.name == self.name and not error.should_retry
                ):
                    raise
                failures, errors[place] = failures or Counter(), error
                # While others get through, a rate limit is a queue, which only `max_wait` bounds.
                if error.kind == "rate" and rest.successes > successes and self.retries and patience > 0:
                    patience -= 0.05
                else:
                    failures[place] += 1
                if not await self._retries(rest, error, failures[place], alone=len(left) == 1):
                    # Another key does not cure an outage.
                    same = [p for p in left if error.kind in TRANSIENT and _service(self.models[p]) == _service(model)]
                    left = [p for p in left if p not in (place, *same)]
                    for other in same:
                        self._rests[other].avoid_until = rest.avoid_until
                if request.stream:
                    request.stream.rewind()
            else:
                rest.recover()
                return reply
        raise _all_failed(list(errors.values()))

    def _best(self, places: list[int]) -> int:
        """A model in good standing; else the one whose rate limit lifts first; else one that has been failing."""
        if len(places) == 1:
            return places[0]
        now, rests = time.monotonic(), self._rests
        return min(places, key=lambda p: (rests[p].avoid_until > now, rests[p].wait()))

    async def _retries(self, rest: Rest, error: ModelError, failures: int, alone: bool) -> bool:
        """Note a failure, and wait out the backoff if the same model is worth another try."""
        # A timeout has cost minutes already, so it is repeated once, and only if there is nowhere else to go.
        allowed = min(self.retries, alone) if error.kind == "timeout" and not error.status else self.retries
        again = failures <= allowed and error.should_retry is not False
        if rest not in _failing:
            _failing.append(rest)
        if error.kind == "rate":
            rest.limit(error)
            log.info("%s", error)
            return again
        wait = _backoff(failures) if error.retry_after is None else error.retry_after
        if again and (error.kind in TRANSIENT or error.should_retry) and wait <= (self.max_wait if alone else 5):
            log.info("%s Trying again in %.1f s.", error, wait)
            await asyncio.sleep(0 if error.kind == "malformed" else wait)
            return True
        rest.avoid_until = time.monotonic() + max(REST_SECONDS.get(error.kind, 0), error.retry_after or 0)
        if not alone:
            log.warning("%s Turning to the next key or model.", error)
        return False


def _service(model: Model) -> object:
    """The same for two keys on one model at one address."""
    return model.identity[:2] if model.identity else id(model)


def _all_failed(errors: list[ModelError]) -> ModelError:
    first = errors[0]
    if len(errors) > 1:
        first.args = ("Every key and model failed.\n" + "\n".join(f"  {error}" for error in errors),)
    return first
