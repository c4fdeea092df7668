"""The gateway's counters and gauges in Prometheus's text format."""

from collections.abc import Iterator, Mapping

from prometheus_client import REGISTRY, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from roundel.gateway import Gateway


def metrics_text(gateway: Gateway) -> bytes:
    """The gateway's own metrics, and then those of the process."""
    return generate_latest(_Collector(gateway)) + generate_latest(REGISTRY)


class _Collector:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._counts = dict(gateway.counts)  # a copy, since other threads add to it

    def collect(self) -> Iterator[Metric]:
        gateway = self._gateway
        yield self._counter("messages", "outcome", "Messages that arrived")
        yield self._counter("turns", "stop", "Turns that ended")
        yield self._counter("turn_seconds", "lane", "Time spent in turns")
        yield self._counter("tokens", "agent", "Tokens used")
        yield self._counter("sends", "outcome", "Tries to send a piece of a reply")
        yield _gauge("inbox", "lane", "Unanswered messages", {"main": 0, **gateway.inbox.depths()})
        yield _gauge("outbox", "state", "Unsent replies", {"queued": 0, "dead": 0, **gateway.outbox.counts()})
        is_up = {name: health.state == "ok" for name, health in gateway.listeners.health().items()}
        yield _gauge("channel_up", "channel", "Whether a channel is connected", is_up)

    def _counter(self, name: str, label: str, meaning: str) -> Metric:
        counter = CounterMetricFamily(f"roundel_{name}", meaning, labels=[label])
        for (counter_name, label_value), total in self._counts.items():
            if counter_name == name:
                counter.add_metric([label_value], total)
        return counter


def _gauge(name: str, label: str, meaning: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"roundel_{name}", meaning, labels=[label])
    for label_value, value in values.items():
        gauge.add_metric([label_value], value)
    return gauge
