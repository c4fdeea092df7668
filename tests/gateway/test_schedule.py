"""Cron, reminders and the heartbeat, on a clock that the tests move."""

import asyncio
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.gateways import Clock, ListChannel, asked, everything_in, for_ever, settled
from support.platforms.common import until

from roundel import ModelError, UsageError
from roundel.gateway import Gateway
from roundel.gateway.config import JobEntry
from roundel.gateway.times import when_of
from roundel.testing import ScriptedModel, call

HOUR = 3600


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.fixture
def make(database):
    def gateway(script, start="2027-06-01 00:00:01", **config):
        clock = Clock(utc(start))
        model = ScriptedModel(script)
        app = ListChannel(allow=["bob"])
        made = Gateway({"timezone": "UTC", **config}, model=model, channels=[app], store=database, clock=clock)
        made.app = app
        made.model = model
        made.clock = clock
        return made

    return gateway


async def pass_time(gateway, hours, step=0.5):
    for _ in range(round(hours / step)):
        gateway.clock.now += step * HOUR
        gateway.scheduler.tick()
        await settled(gateway)


def checklist(gateway, text):
    gateway.catalog.workspace("main").mkdir(parents=True, exist_ok=True)
    (gateway.catalog.workspace("main") / "HEARTBEAT.md").write_text(text)


@pytest.mark.parametrize(
    ("day", "cron", "due"), [("2027-03-14", "30 2 * * *", "07:00"), ("2027-11-07", "30 1 * * *", "05:30")]
)
async def test_g4_a_job_runs_once_across_daylight_saving(make, day, cron, due):
    jobs = {"daily": {"cron": cron, "timezone": "America/New_York", "prompt": "report"}}
    async with make(lambda _: "done", f"{day} 00:00:01", jobs=jobs) as gateway:
        await pass_time(gateway, 12)
        assert gateway.schedule.firings("daily") == [(utc(f"{day} {due}"), "answer")]
    assert gateway.app.sent == [("boss", "done")]


async def test_g4_downtime_gives_one_catch_up_and_a_late_reminder(make):
    jobs = {"hourly": {"cron": "0 * * * *", "prompt": "report"}}
    async with make([call("schedule", text="Call Sam", at="in 2h"), "Will do."], jobs=jobs) as gateway:
        await gateway.app.say("remind me", "bob")
        await settled(gateway)
    async with make(lambda _: "done", "2027-06-01 05:01", jobs=jobs) as gateway:
        await pass_time(gateway, 0.5)
        outcomes = [outcome for _, outcome in gateway.schedule.firings("hourly")]
        assert outcomes == ["answer", "skipped 4 slots while the gateway was down"]
        assert gateway.app.texts("bob") == ["(Late: this was due on Tue 2027-06-01 02:00 UTC.)\nCall Sam"]
        assert len(gateway.model.requests) == len(gateway.app.texts()) == 1
        await gateway.app.say("which Sam?", "bob")
        await settled(gateway)
        assert "scheduled messages were sent" in everything_in(gateway.model.requests[-1])


async def test_one_person_cannot_see_or_cancel_anothers_schedule(make):
    async with make([call("schedule", text="my secret", every="1d"), "ok"]) as gateway:
        await gateway.app.say("remind me")
        await settled(gateway)
    [name] = [job.name for job in gateway.jobs.all() if not job.plan.entry]
    async with make([call("list_schedules"), call("cancel_schedule", id=name), "ok"] * 2) as gateway:
        for sender, left in (("bob", 1), ("boss", 0)):
            await gateway.app.say("cancel it", sender)
            await settled(gateway)
            assert ("my secret" in everything_in(gateway.model.requests[-1])) == (sender == "boss")
            assert [job.name for job in gateway.jobs.all()].count(name) == left


async def test_five_failures_in_a_row_switch_a_job_off_with_one_notice(make):
    down = ModelError("the key is wrong", "auth")
    async with make([*[down] * 4, "fine", *[down] * 9]) as gateway:
        gateway.schedule.create("check", JobEntry(every="1h", prompt="check"))
        await pass_time(gateway, 14, 1)
    fine, notice = gateway.app.texts()
    assert len(gateway.model.requests) == 10 and fine == "fine" and "5 times" in notice and "key is wrong" in notice


async def test_g3_the_heartbeat_costs_nothing_until_it_has_a_task(make):
    async with make(lambda _: "HEARTBEAT_OK. All is well.") as gateway:
        await gateway.app.say("word " * 60_000)
        await settled(gateway)
        gateway.model.requests.clear()
        gateway.app.sent.clear()
        await pass_time(gateway, 24)
        checklist(gateway, "# Tasks\n\n## Daily\n- [ ]\n- [x] done already\n<!-- - an example -->\n")
        await pass_time(gateway, 24)
        assert not gateway.model.requests
        checklist(gateway, "# Tasks\n- Is the disk full?")
        await pass_time(gateway, 24)
    assert len(gateway.model.requests) == 28 and not gateway.app.sent  # 08:00 to 22:00
    assert max(len(everything_in(request)) for request in gateway.model.requests) < 2000


@pytest.mark.parametrize(
    ("step", "tokens", "requests", "words"),
    [("HEARTBEAT_OK", 1, 1, "rests until tomorrow"), (ModelError("no", "auth"), 10**6, 5, "switched off")],
)
async def test_g3_a_budget_or_errors_stop_the_heartbeat_with_one_notice(make, step, tokens, requests, words):
    async with make(lambda _: step, "2027-06-01 08:00", heartbeat={"daily_tokens": tokens}) as gateway:
        checklist(gateway, "- Is the disk full?")
        await pass_time(gateway, 6)
    [notice] = gateway.app.texts()
    assert len(gateway.model.requests) == requests and words in notice


async def test_g7_the_heartbeat_yields_and_then_tells_the_owner_once(make):
    release = asyncio.Event()

    async def step(request):
        if "checklist" in asked(request):
            return "HEARTBEAT_OK, but the disk is full."
        await release.wait()
        return "hello"

    async with make(step, "2027-06-01 08:00") as gateway:
        checklist(gateway, "- Is the disk full?")
        await gateway.app.say("hi", "bob")
        await until(lambda: gateway.model.requests)
        gateway.clock.now += 0.6 * HOUR
        gateway.scheduler.tick()
        assert gateway.inbox.depths() == {"main": 1}
        release.set()
        await pass_time(gateway, 2)
    assert gateway.app.texts("bob") == ["hello"] and gateway.app.texts() == ["but the disk is full."]


async def test_stuck_jobs_do_not_hold_people_up(make):
    async def step(request):
        if "Scheduled" in asked(request):
            await for_ever()
        return "hello"

    async with make(step, lanes={"main": 1, "cron": 2}, drain_seconds=0) as gateway:
        for name in "abcd":
            gateway.scheduler.run_now(gateway.schedule.create(name, JobEntry(every="1d", prompt="slow")).name)
        await until(lambda: len(gateway.model.requests) == 2)
        await gateway.app.say("hi")
        await until(gateway.app.texts)
        assert len(gateway.model.requests) == 3


@given(st.sampled_from(["at", "every", "cron"]), st.text("0123456789 */-,:.hmdinT+LW#", max_size=24))
def test_any_time_is_read_or_refused(key, text):
    now = utc("2027-03-14 06:59")
    try:
        when = when_of(**{"at": "", "every": "", "cron": "", key: text}, timezone="America/New_York", now=now)
    except UsageError:
        return
    assert next(when.after(now), now + 1) > now and str(when)


@pytest.mark.parametrize(
    "text",
    ["2027-03-14T21:00", "14/03/2027 21:00", "3/14/2027 9:00 PM", "14 Mar 2027, 9pm", "21:00", "9 PM", "in 1h 30 min"],
)
def test_a_time_as_people_write_it(text):
    assert when_of(text, "", "", "UTC", utc("2027-03-14 19:30")).at == utc("2027-03-14 21:00")
    with pytest.raises(UsageError, match="day first or month first"):
        when_of("03/04/2027 21:00", "", "", "UTC", 0)


def test_tomorrow_is_by_the_calendar_of_the_zone():
    now = utc("2027-03-26 23:30")  # the 27th in Zurich, on the eve of daylight saving
    assert when_of("Tomorrow at 9am", "", "", "Europe/Zurich", now).at == utc("2027-03-28 07:00")
    assert when_of("today, 09:30", "", "", "Europe/Zurich", now).at == utc("2027-03-27 08:30")
    for text in ("tomorrow", "tomorrow morning", "0001-01-01"):
        with pytest.raises(UsageError):
            when_of(text, "", "", "Europe/Zurich", now)


async def test_an_alert_beside_the_token_is_sent_and_a_chat_never_gets_the_bare_token(make):
    jobs = {"check": {"at": "in 1h", "prompt": "check"}}
    async with make(["Attention needed now! HEARTBEAT_OK", "HEARTBEAT_OK"], jobs=jobs) as gateway:
        await pass_time(gateway, 1)
        await gateway.app.say("Any news?")
        await settled(gateway)
    assert gateway.app.texts() == ["Attention needed now!", "Nothing to report."]
