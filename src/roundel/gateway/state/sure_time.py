"""The time by which things are deleted for their age. To a clock that is far ahead, everything looks old."""

import logging

import msgspec
from msgspec import Struct

from roundel.gateway.db.facts import Fact, Facts
from roundel.gateway.times import DAY

log = logging.getLogger("roundel")
MAX_GAP_SECONDS = 3600  # a clock that is further ahead than this is doubted
PROOF_SECONDS = DAY  # how long gateways must run after a gap before it is believed


class SureTime(Struct, frozen=True):
    """Downtime and a wrong clock look alike, so a gap counts only once there has been time to set the clock right."""

    time: float
    clock: float  # what the clock said then
    gap: float = 0  # how far ahead the clock was when it was first doubted
    waited: float = 0  # seconds of running since that

    def after(self, running: float, clock: float) -> "SureTime":
        """What is sure once a gateway has run for so many more seconds."""
        running = min(running, max(clock - self.clock, 0))  # another process may have counted some of them
        time = self.time + running
        if clock - time <= MAX_GAP_SECONDS:
            return SureTime(clock, clock)
        if not self.gap:
            return SureTime(time, clock, gap=clock - time)
        if self.waited + running < PROOF_SECONDS:
            return SureTime(time, clock, self.gap, self.waited + running)
        return SureTime(min(time + self.gap, clock), clock)  # a later gap has its own wait


def advance(facts: Facts, *, running: float, clock: float, last_used: float) -> SureTime:
    """Move the store's sure time on. A store that has none starts from when it was `last_used`."""
    stored = facts.all(Fact.sure_time).get("")
    before = msgspec.json.decode(stored, type=SureTime) if stored else SureTime(last_used, last_used)
    sure = before.after(running, clock)
    facts.put(Fact.sure_time, "", msgspec.json.encode(sure).decode())
    if sure.gap > DAY and not before.gap:
        log.warning(
            "The clock is %.0f days past the store's last record. Those days count towards deleting old sessions "
            "once the gateway has run for a day. If the clock is wrong, set it before then.",
            sure.gap / DAY,
        )
    return sure
