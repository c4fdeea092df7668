"""How this process's gateway stands. Its parts share these two, and nothing here is stored."""

from collections import defaultdict
from enum import StrEnum

# For /metrics: totals by a counter's name and its label, such as ("sends", "retried").
Counts = defaultdict[tuple[str, str], float]


class State(StrEnum):
    new = "new"
    running = "running"
    draining = "draining"
    stopped = "stopped"


class Lifecycle:
    """The gateway sets `state`, and its parts read it."""

    def __init__(self) -> None:
        self.state = State.new
