"""A clock that is wrong for a while, and messages that waited while the gateway was down."""

import asyncio
import time

import pytest
from support.gateways import Clock, ListChannel, echo, settled
from support.platforms.common import until
from support.platforms.telegram import FakeTelegram

from roundel.gateway import Gateway, TryLater
from roundel.gateway.config import JobEntry
from roundel.gateway.state.sure_time import SureTime
from roundel.testing import ScriptedModel

HOUR = 3600
DAY = 24 * HOUR
YEAR = 365 * DAY
MIDNIGHT = 1_811_808_000  # 2027-06-01, UTC


@pytest.fixture
def make(database):
    clock = Clock(MIDNIGHT + 1)

    def gateway(**config):
        app = ListChannel(allow=["ana"])
        config = {"timezone": "UTC", "heartbeat": {"every": "off"}, **config}
        made = Gateway(config, model=ScriptedModel(echo), channels=[app], store=database, clock=clock)
        made.app = app
        return made

    return gateway


async def move(gateway, *steps):
    """What the owner is sent while the clock takes these steps."""
    gateway.app.sent.clear()
    for seconds in steps:
        gateway.now.now += seconds
        gateway.scheduler.tick()
        await settled(gateway)
    return gateway.app.texts()


@pytest.mark.parametrize("when", [{"every": "1h"}, {"cron": "0 * * * *"}])
@pytest.mark.parametrize("jump", [2 * HOUR, YEAR])
async def test_a_job_goes_on_after_the_clock_was_ahead(make, when, jump):
    async with make(jobs={"pills": {"prompt": "pills", **when}}) as gateway:
        assert len(await move(gateway, jump, -jump)) == 1
        assert len(await move(gateway, HOUR, HOUR, HOUR)) == 3


async def test_a_clock_that_was_put_right_while_no_gateway_ran(make):
    async with make() as gateway:
        await move(gateway, YEAR)
        gateway.schedule.create("pills", JobEntry(every="1h", text="pills"))
    gateway.now.now -= YEAR
    async with make() as gateway:
        assert await move(gateway, HOUR, HOUR) == ["pills", "pills"]


async def test_a_reminder_that_a_wrong_clock_set_off_comes_at_its_time_too(make):
    async with make(jobs={"call": {"at": "in 2d", "text": "Call Sam"}}) as gateway:
        await move(gateway, 9 * DAY, -9 * DAY)
        assert await move(gateway, DAY) == []
        assert await move(gateway, DAY, DAY) == ["Call Sam"]


@pytest.mark.parametrize("steps", [(-700, 100, 600), (-HOUR, HOUR - 600, 600), (-50 * YEAR, 50 * YEAR)])
async def test_a_clock_that_was_behind_repeats_nothing(make, steps):
    jobs = {"daily": {"cron": "0 9 * * *", "text": "daily"}, "once": {"at": "08:00", "text": "once"}}
    async with make(jobs=jobs) as gateway:
        assert await move(gateway, 8 * HOUR, HOUR, 600) == ["once", "daily"]
        assert await move(gateway, *steps) == []
        assert await move(gateway, DAY - 600) == ["daily"]


async def test_a_reply_that_waits_is_not_stranded(make):
    async with make() as gateway:
        await move(gateway, YEAR)
        gateway.app.faults.append(TryLater("Busy."))
        await gateway.app.say("hi")
        await until(gateway.outbox.troubled)
        assert await move(gateway, -YEAR) == ["re: hi"]


async def test_messages_from_the_future_lock_nobody_out(make):
    async with make(limits={"per_minute": 2}) as gateway:
        for seconds in (60, 60, 60, -HOUR):
            gateway.now.now += seconds
            await gateway.app.say("hi", "ana")
            await settled(gateway)
    assert gateway.app.texts("ana") == ["re: hi"] * 4


async def test_nothing_is_deleted_for_its_age_just_after_a_jump(make, monkeypatch):
    monkeypatch.setattr("roundel.gateway.background.FIRST_TIDY_SECONDS", 0.05)
    async with make() as gateway:
        gateway.now.now = time.time()  # which is what the journal goes by
        await gateway.app.say("hi")
        await settled(gateway)
    async with make(retention_days=10) as gateway:
        await asyncio.sleep(0)
        gateway.now.now += YEAR
        await asyncio.sleep(0.3)
        assert len(gateway.sessions.list()) == 1


@pytest.mark.parametrize("is_upgraded", [False, True])
async def test_a_clock_that_is_ahead_at_the_start_deletes_nothing_until_it_has_held(make, monkeypatch, is_upgraded):
    monkeypatch.setattr("roundel.gateway.background.FIRST_TIDY_SECONDS", 0.01)
    monkeypatch.setattr("roundel.gateway.background.DOUBT_SECONDS", 0.01)
    gateway = make()
    gateway.now.now = time.time()
    async with gateway:
        await gateway.app.say("hi")
        await settled(gateway)
        if is_upgraded:
            gateway.db.run("DELETE FROM facts")
    gateway.now.now += YEAR
    async with make(retention_days=10) as gateway:
        await asyncio.sleep(0.2)
        assert len(gateway.sessions.list()) == 1
        monkeypatch.setattr("roundel.gateway.state.sure_time.PROOF_SECONDS", 0)
        await until(lambda: not gateway.sessions.list())


def test_a_gap_is_believed_after_a_day_of_running_by_any_number_of_processes():
    sure = SureTime(0, 0).after(0, YEAR)
    for hour in range(1, 24):
        sure = sure.after(HOUR, YEAR + hour * HOUR).after(HOUR, YEAR + hour * HOUR)
    assert sure.time == 23 * HOUR
    assert sure.after(HOUR, YEAR + DAY).time == YEAR + DAY
    assert sure.after(HOUR, 5 * YEAR).time == YEAR + DAY  # a second jump waits its own day
    assert sure.after(HOUR, DAY) == SureTime(DAY, DAY)  # the clock was set right


async def test_a_backlog_is_answered_whole_and_a_flood_in_it_is_named(database):
    began = int(time.time()) - 8 * HOUR
    with FakeTelegram() as telegram:
        for number in range(12):
            telegram.say(f"order {number}", date=began + 600 * number)
        for number in range(5):
            telegram.say(f"flood {number}", date=(began + 4 * HOUR) // 60 * 60)
        config = {"channels": {"telegram": telegram.settings | {"allow": [7]}}, "limits": {"per_minute": 3, "queue": 1}}
        async with Gateway(config, model=ScriptedModel(echo), store=database) as gateway:
            await until(lambda: not telegram.pending)
            await settled(gateway)
    [notice] = [text for text in telegram.texts() if not text.startswith("re: ")]
    assert len(telegram.texts()) == 12 + 3 + 1 and "not taken: “flood 3”" in notice


async def test_each_limit_has_its_notice_on_a_channel_that_does_not_pair(make):
    async with make(limits={"per_minute": 1, "characters": 9}) as gateway:
        gateway.app.pairs = False
        for text in ("one", "two", "three", "far too long"):
            await gateway.app.say(text, "ana")
            await settled(gateway)
    answer, rate, length = gateway.app.texts("ana")
    assert answer == "re: one" and "“two”" in rate and "9 characters" in length
