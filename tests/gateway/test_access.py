"""What outlasts a message, such as a job, a stream or a question, ends when its person's access does."""

import asyncio
import threading

import pytest
from support.gateways import Clock, ListChannel, asked, echo, say, served, settled
from support.helpers import wait_for

from roundel import Agent, Ask, UsageError, tool
from roundel.gateway import Address, Gateway, Inbound
from roundel.testing import ScriptedModel, call


def scheduling(request):
    last = request.messages[-1].text
    return call("schedule", text="the secret", every="1h", task=True) if last == "schedule" else echo(request)


def run_jobs(gateway):
    for job in gateway.jobs.all():
        if not job.name.startswith("heartbeat:"):
            gateway.scheduler.run_now(job.name)


@pytest.mark.parametrize("who", ["owner", "Ann"])
def test_a_job_does_not_write_to_whoever_takes_its_sessions_id(database, who):
    with served(scheduling, store=database) as site:
        first = site.owner if who == "owner" else site.client(who)
        bob = site.client("Bob")
        say(first, "chat", "schedule")
        run_jobs(site.gateway)
        wait_for(lambda: "the secret" in first.get("/api/sessions/chat").text, 60)
        first.delete("/api/sessions/chat")
        say(bob, "chat", "hi")
        run_jobs(site.gateway)
        wait_for(lambda: not site.gateway.inbox.depths(), 60)
        assert "secret" not in bob.get("/api/sessions/chat").text
        assert ("secret" in site.owner.get("/api/sessions/agent:notices").text) == (who == "owner")


async def test_jobs_follow_access_and_the_config(database, tmp_path):
    (tmp_path / "home" / "workspace").mkdir(parents=True)
    (tmp_path / "home" / "workspace" / "MEMORY.md").write_text("private")
    jobs = {"daily": {"every": "1d", "prompt": "report", "to": "app:boss"}}

    def gateway_with(agent, **settings):
        config = {"jobs": jobs, "agents": {agent: {"workspace": "workspace"}}}
        model = ScriptedModel(scheduling)
        return Gateway(config, model=model, channels=[app := ListChannel(**settings)], store=database), app, model

    gateway, app, model = gateway_with("main", allow=["bob"])
    async with gateway:
        for sender in ("boss", "bob"):
            await app.say("schedule", sender)
        await settled(gateway)
    gateway, app, model = gateway_with("renamed", owner="new")
    async with gateway:
        run_jobs(gateway)
        await settled(gateway)
        assert [job.state for job in gateway.jobs.all()].count("off") == 2
    [request] = model.requests
    assert asked(request).endswith("report") and "private" not in request.system and len(app.sent) == 1


def test_a_stream_ends_with_its_readers_access():
    with served() as site:
        ann = site.client("Ann")
        say(ann, "a", "hi")
        with ann.stream("GET", "/api/sessions/a/events") as stream:
            ann.delete("/api/sessions/a")
            say(site.owner, "a", "secret", live=True)
            assert b"secret" not in stream.read()


def test_a_binding_keeps_a_member_to_its_agent():
    config = {"agents": {"main": {}, "public": {}}, "bindings": [{"agent": "public", "channel": "http"}]}
    with served(config=config) as site:
        ann = site.client("Ann")
        assert [each["id"] for each in ann.get("/v1/models").json()["data"]] == ["public"]
        assert ann.post("/api/sessions/a/messages", json={"text": "hi", "agent": "main"}).status_code == 403
        assert say(site.owner, "a", "hi", agent="main")["stop"] == "answer"


@pytest.mark.parametrize("message", ["/stop", "/new", "never mind"])
@pytest.mark.parametrize("name", ["pay", "choose"])
async def test_a_question_is_withdrawn_and_whoever_was_asked_is_told(database, message, name):
    @tool(approval=True)
    def pay() -> str:
        """Pay."""
        raise AssertionError("it ran")

    def choose() -> Ask:
        """Ask."""
        return Ask("Which?", reviewer="owner", choices=["a", "b"])

    agent = Agent(ScriptedModel([call(name), "Very well."]), [pay, choose])
    app = ListChannel(allow=["bob"])
    async with Gateway({}, agents=agent, channels=[app], store=database) as gateway:
        for text in ("go", message):
            await app.say(text, "bob")
            await settled(gateway)
        assert not gateway.sessions.pending() and "withdrawn" in app.texts()[1]
        assert {"/stop": "Stopped.", "/new": "afresh", "never mind": "withdrawn"}[message] in app.texts("bob")[-1]


async def test_erasing_follows_a_sender_through_a_change_of_name(database):
    async with Gateway({}, model=ScriptedModel(echo), channels=[app := ListChannel()], store=database) as gateway:
        for name in ("Sam", "Samantha"):
            await app.say("let me in", "sam")
            gateway.pairing.approve(gateway.pairing.requests()[0].code, name)
            if name == "Sam":
                await app.say("a secret", "sam")
                await settled(gateway)
                gateway.people.revoke(name)
        await settled(gateway)
        assert gateway.retention.erase("Samantha")["sessions"] == 1
        assert "secret" not in str(
            [gateway.db.rows(f"SELECT * FROM {each}") for each in ("records", "inbox", "outbox")]
        )
        with pytest.raises(UsageError, match="Nothing is stored"):
            gateway.retention.erase("Samanta")


async def test_a_groups_threads_share_its_memories():
    app = ListChannel()
    model = ScriptedModel([call("remember", fact="Lunch is at noon"), "ok", "ok"])
    async with Gateway({}, model=model, channels=[app]) as gateway:
        for thread in "12":
            inbound = Inbound(thread, "boss", "lunch?", Address("app", "team", thread), group=True, mentioned=True)
            await gateway.channel_intake.receive(app, inbound)
            await settled(gateway)
    assert "Lunch is at noon" in model.requests[-1].messages[-1].text and len(model.requests[-1].messages) == 2


def test_the_days_tokens_hold_across_sessions_that_run_at_once():
    release = threading.Event()

    async def held(request):
        while not release.is_set():
            await asyncio.sleep(0.01)
        return "ok"

    with served(held, {"limits": {"daily_tokens": 20_000}}, clock=Clock()) as site:
        ann = site.client("Ann")
        for number in range(12):
            ann.post(f"/api/sessions/{number}/messages", json={"text": "word " * 6000})
        wait_for(lambda: site.gateway.inbox.depths() == {"main": 3}, 60)  # the others were refused while these ran
        release.set()
        wait_for(lambda: not site.gateway.inbox.depths(), 60)
    assert len(site.model.requests) == 3
