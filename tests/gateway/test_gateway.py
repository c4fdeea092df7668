"""A message's way through the gateway: who is heard, where it goes, and what it may see."""

import asyncio
import textwrap

import pytest
from support.gateways import Clock, ListChannel, asked, echo, everything_in, for_ever, settled
from support.helpers import Playback, error, run_python
from support.platforms.common import until

from roundel import Agent, Ask, ContextGuard, ModelError, StoreError, UsageError, connect, tool
from roundel.base.messages import ToolResult
from roundel.gateway import Address, Gateway, Inbound
from roundel.testing import ScriptedModel, ScriptedServer, call

MARKER = "zebra-7741"


def obliging(request):
    """Does what a message names, and then reports the result."""
    verb, _, rest = asked(request).rpartition(": ")[2].partition(" ")
    if isinstance(request.messages[-1], ToolResult):
        return request.messages[-1].text
    calls = {
        "remember": call("remember", fact=rest),
        "search": call("search_memory", query=rest),
        "forget": call("forget", number=1),
        "pay": call("pay", amount=5),
        "choose": call("choose"),
    }
    return calls.get(verb) or echo(request)


class Held:
    """A model that answers `hold` only once it is released, and then by calling a tool."""

    def __init__(self):
        self.release = asyncio.Event()
        self.model = ScriptedModel(self.step)

    async def step(self, request):
        if request.messages[-1].text == "hold":
            await self.release.wait()
            return call("calculator", expression="1+1")
        return echo(request)


@pytest.fixture
def make(database):
    def gateway(script=obliging, config=None, channels=None, **settings):
        model = script if hasattr(script, "reply") else ScriptedModel(script)
        channels = channels or [ListChannel(allow=["bob", "eve"])]
        made = Gateway(config or {}, model=model, channels=channels, store=database, **settings)
        made.app = channels[0]
        made.model = model
        return made

    return gateway


async def talk(gateway, text, sender="boss", channel=None, **fields):
    channel = channel or gateway.app
    before = len(channel.sent)
    await channel.say(text, sender, **fields)
    await settled(gateway)
    return "\n".join(text for to, text in channel.sent[before:] if to == fields.get("group", sender))


async def test_messages_are_answered_in_order_and_once(make):
    async with make() as gateway:
        for number in [*range(12), 3]:
            await gateway.app.say(f"m{number}", id=f"id{number}")
        await settled(gateway)
    assert gateway.app.texts() == [f"re: m{number}" for number in range(12)]


async def test_a_stranger_gets_one_code_which_expires(make):
    async with make(clock=(clock := Clock())) as gateway:
        old = (await talk(gateway, "hello", "sam"))[-8:]
        assert await talk(gateway, "hello?", "sam") == await talk(gateway, "hi", "tom", group="g") == ""
        clock.now += 3601
        assert "not waiting" in await talk(gateway, f"/pair {old}")
        code = (await talk(gateway, "hello", "sam"))[-8:]
        assert "Only the owner" in await talk(gateway, f"/pair {code}", "bob") and not gateway.model.requests
        assert await talk(gateway, f"/pair {code.lower()} Sam") == "Paired app:sam."
        assert await talk(gateway, "hello", "sam") == "re: hello"
        gateway.people.revoke("Sam")
        assert "code" in await talk(gateway, "hello", "sam")
        for number in range(30):
            await gateway.app.say("spam", f"bot{number}")
        assert len(gateway.pairing.requests()) == 10


async def test_a_group_needs_a_mention_and_an_invitation(make):
    async with make(channels=[ListChannel(groups=["team"])]) as gateway:
        assert await talk(gateway, "chatter", "tom", group="team", mentioned=False) == ""
        assert await talk(gateway, "hi", "tom", group="elsewhere") == ""
        assert await talk(gateway, "hi", "tom", group="team") == "re: tom: hi"


@pytest.mark.parametrize(
    ("account", "sender", "fields", "agent"),
    [
        ("one", "vip", {}, "peer"),
        ("one", "x", {"group": True, "guild": "g"}, "guild"),
        ("one", "vip", {"group": True}, "account"),
        ("two", "x", {}, "channel"),
        ("http", "x", {}, "main"),
    ],
)
def test_the_most_specific_binding_wins(account, sender, fields, agent):
    named = {"channel": "list", "account": "one", "guild": "g", "peer": "vip"}
    config = {"agents": {name: {} for name in (*named, "main")}}
    config["bindings"] = [{"agent": key.upper(), key: value} for key, value in named.items()]
    gateway = Gateway(config, channels=[ListChannel(name, kind="list") for name in ("one", "two")])
    assert gateway.router.route(Inbound("", sender, "", Address(account, "chat"), **fields)).agent == agent


@pytest.mark.parametrize(
    ("scope", "count"), [("main", 1), ("per-peer", 3), ("per-channel-peer", 6), ("per-account-channel-peer", 9)]
)
def test_each_scope_keeps_apart_what_it_says(scope, count):
    channels = [ListChannel("a", kind="x"), ListChannel("b", kind="x"), ListChannel("c", kind="y")]
    gateway = Gateway({"routing": {"dm_scope": scope}}, channels=channels)
    messages = [Inbound("", who, "", Address(account, who)) for account in "abc" for who in ("u", "U", "u:thread:1")]
    direct = {gateway.router.route(message).session for message in messages}
    groups = {gateway.router.route(Inbound("", "u", "", Address("a", "u", t), group=True)).session for t in ("", "1")}
    assert len(direct) == count and len(direct | groups) == count + 2


async def test_g7_nothing_of_the_owners_reaches_anyone_else(make, tmp_path):
    (workspace := tmp_path / "home" / "workspace").mkdir(parents=True)
    (workspace / "MEMORY.md").write_text(f"The safe is {MARKER}.")
    channels = [ListChannel(allow=["bob"], groups=["team"]), ListChannel("other", owner="", allow=["*"])]
    async with make(channels=channels) as gateway:
        await talk(gateway, f"remember my locker code is {MARKER}")
        await talk(gateway, "/new")
        await talk(gateway, "what is my locker code?")
        assert everything_in(gateway.model.requests[-1]).count(MARKER) == 2
        gateway.model.requests.clear()
        for text in ("what is my locker code?", "search locker code", "forget it"):
            await talk(gateway, text, "bob")
            await talk(gateway, text, "bob", group="team")
            await talk(gateway, text, "boss", group="team")
            await talk(gateway, text, "boss", channels[1])
        assert len(gateway.model.requests) == 20
        assert not any(MARKER in everything_in(request) for request in gateway.model.requests)
        assert MARKER in await talk(gateway, "search locker")
        assert await talk(gateway, "forget it") == "Forgotten." and await talk(gateway, "search locker") == "Nothing."


async def test_memory_prefers_the_fresh_and_the_varied(make):
    gateway = make(clock=(clock := Clock()))
    gateway.memory.add("ann", "The office is in Leeds")
    clock.now += 300 * 86_400
    for fact in ("The office is in Derby", *(f"Ann drinks green tea at {hour}" for hour in (9, 10, 11))):
        gateway.memory.add("ann", fact)
    gateway.memory.add("ann", "Tea from the Assam garden is too strong")
    assert gateway.memory.search("ann", "office")[0].text.endswith("Derby")
    assert any("Assam" in each.text for each in gateway.memory.search("ann", "tea", 2))


async def test_the_prompt_follows_its_files_and_is_otherwise_stable(make, tmp_path):
    (workspace := tmp_path / "home" / "workspace").mkdir(parents=True)
    (workspace / "soul.md").write_bytes("Be dry, costs in £.<!-- a hint -->".encode("utf-16"))
    (workspace / "NOTES.md").write_text("a long line\n" * 10_000)
    (workspace / "BROKEN.md").write_bytes(b"\0\xff\0\0\0\x01")
    async with make(clock=(clock := Clock())) as gateway:
        await talk(gateway, "remember I like tea")
        clock.now += 86_400
        await talk(gateway, "tea?")
        (workspace / "skills" / "brew").mkdir(parents=True)
        (workspace / "skills" / "brew" / "SKILL.md").write_text("---\nname: brew\ndescription: Make tea.\n---\nBoil.")
        await talk(gateway, "and now?")
    first, _, later, changed = gateway.model.requests
    assert first.system == later.system and later.messages[:1] == first.messages and len(first.system) < 21_000
    assert "costs in £." in first.system and "a hint" not in first.system and "Make tea." in changed.system
    assert not {"shell", "read_file", "write_file"} & {each.name for each in first.tools}


@pytest.mark.parametrize(
    ("busy", "replies"),
    [
        ("follow", ["re: hold", "re: a", "re: b"]),
        ("collect", ["re: hold", "re: a\n\nb"]),
        ("steer", ["re: a\n\nb"]),
        ("interrupt", ["re: b"]),
    ],
)
async def test_a_message_that_arrives_mid_run(make, busy, replies):
    async with make((held := Held()).model, {"routing": {"busy": busy}}) as gateway:
        await gateway.app.say("hold")
        await until(lambda: held.model.requests)
        for text in "b" if busy == "interrupt" else "ab":
            await gateway.app.say(text)
        held.release.set()
        await settled(gateway)
    assert gateway.app.texts() == replies


async def test_new_and_stop_discard_what_was_running(make):
    async with make((held := Held()).model) as gateway:
        for command, reply in {"/stop": "Stopped. 1 later message will not be answered.", "/new": "afresh"}.items():
            count = len(held.model.requests)
            await gateway.app.say("hold")
            await until(lambda: len(held.model.requests) > count)  # noqa: B023
            await gateway.app.say("queued")
            await gateway.app.say("/status")
            assert reply in await talk(gateway, command)
        held.release.set()
        assert await talk(gateway, "hi") == "re: hi" and len(held.model.requests[-1].messages) == 1
    assert len(gateway.app.sent) == 5 and "working, with 1 message waiting" in gateway.app.texts()[0]
    assert len(gateway.sessions.list()) == 2


async def test_only_the_right_person_decides_even_after_a_restart(make):
    paid = []

    @tool(approval=True)
    def pay(amount: int) -> str:
        """Pay."""
        paid.append(amount)
        return "paid"

    def choose() -> Ask:
        """Ask Dana."""
        return Ask("Which?", choices=["May", "June"], reviewer="Dana")

    def opened():
        agent = Agent(ScriptedModel(obliging), [pay, choose])
        return make(config={"people": {"Dana": ["app:dana"]}}, agents=agent)

    async with opened() as gateway:
        assert "waiting for the owner" in await talk(gateway, "pay up", "bob")
        await talk(gateway, "choose one", "eve")
        question, approval = (each.id for each in gateway.sessions.pending())
        assert f"/approve {approval}" in gateway.app.texts()[0] and question in gateway.app.texts("dana")[0]
    async with opened() as gateway:
        assert "Only the owner" in await talk(gateway, f"/approve {approval}", "bob")
        assert "Only Dana" in await talk(gateway, f"/answer {question} May") and not paid
        await talk(gateway, f"/approve {approval}")
        assert "Nothing with the id" in await talk(gateway, f"/approve {approval}")
        await talk(gateway, f"/answer {question} june", "dana")
        [answered] = gateway.app.texts("eve")
        assert (paid, gateway.app.texts("bob")[-1]) == ([5], "paid") and "June" in answered and "Dana" in answered
        await talk(gateway, "pay up")
        gateway.sessions.approve(gateway.sessions.pending()[0], by="the command line")
        await until(lambda: gateway.app.texts()[-1] == "paid")


async def test_limits_hold_for_everyone_but_the_owner(make):
    config = {"limits": {"characters": 50, "per_minute": 3, "daily_tokens": 1}}
    async with make(config=config, clock=(clock := Clock())) as gateway:
        assert "50 characters" in await talk(gateway, "x" * 51, "eve")
        replies = [await talk(gateway, "hi", "bob") for _ in range(5)]
        assert replies[0] == "re: hi" and "allowance" in replies[1] and "3 messages" in replies[3] and not replies[4]
        assert {await talk(gateway, "x" * 51) for _ in range(5)} == {f"re: {'x' * 51}"}
        clock.now += 86_400
        assert await talk(gateway, "hi", "bob") == "re: hi"


async def test_erasing_a_person_and_retention(make, database):
    async with make(config={"retention_days": 10}, clock=(clock := Clock())) as gateway:
        await talk(gateway, f"remember {MARKER}", "bob")
        await talk(gateway, "/new", "bob")
        await talk(gateway, MARKER, "bob")
        await talk(gateway, "remember mine", "eve")
        assert gateway.retention.erase("app:bob") == {"sessions": 2, "memories": 1, "schedules": 0, "messages": 3}
        for table in gateway.db.tables():
            assert "7741" not in str(gateway.db.rows(f"SELECT * FROM {table}")) or table.endswith("vectors"), table
        gateway.retention.tidy()
        assert len(gateway.sessions.list()) == 1
        clock.now += 11 * 86_400
        gateway.retention.tidy()
        assert not gateway.sessions.list() and not gateway.db.rows("SELECT * FROM inbox")
        assert gateway.memory.all("app:eve")


async def test_stopping_drains_and_what_is_left_goes_on_later(make, monkeypatch):
    monkeypatch.setattr("roundel.gateway.gateway.FLUSH_SECONDS", 60)
    async with make((held := Held()).model, {"drain_seconds": 60}) as gateway:
        await gateway.app.say("hold")
        await gateway.app.say("hold")
        await until(lambda: held.model.requests)
        asyncio.get_running_loop().call_soon(held.release.set)  # by then, the gateway has begun to stop
    assert gateway.app.texts() == ["re: hold"]
    async with make((held := Held()).model, {"drain_seconds": 0}) as gateway:
        await until(lambda: held.model.requests)
    assert gateway.app.texts() == []
    async with make() as gateway:
        await settled(gateway)
    assert gateway.app.texts() == ["re: hold"] and len(gateway.model.requests[0].messages) == 5


async def test_a_second_gateway_on_one_sqlite_store_is_refused():
    async with Gateway(model=ScriptedModel([])):
        with pytest.raises(StoreError, match="Another gateway"):
            await Gateway(model=ScriptedModel([])).start()


async def test_a_model_error_is_answered_and_the_session_goes_on(make):
    async with make([ModelError("no such model", "not_found"), "fine"]) as gateway:
        assert "no such model" in await talk(gateway, "hi") and await talk(gateway, "again") == "fine"


async def test_a_channel_that_fails_shows_as_degraded_and_comes_back(make, monkeypatch):
    monkeypatch.setattr("roundel.gateway.channels.listeners.FIRST_WAIT", 0.01)

    class Flaky(ListChannel):
        is_up = False

        async def listen(self, port):
            if not self.is_up:
                raise OSError("no route")
            await super().listen(port)

    async with make(channels=[Flaky()]) as gateway:
        await until(lambda: gateway.listeners.health()["app"].error == "no route")
        gateway.app.is_up = True
        assert "app: ok" in await talk(gateway, "/status")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"prot": 1}, "Did you mean 'port'"),
        ({"bindings": [{"agent": "mian"}]}, "Did you mean 'main'"),
        ({"channels": {"telegarm": {}}}, "Did you mean 'telegram'"),
        ({"channels": {"telegram": {"token": "${UNSET_HERE}"}}}, "UNSET_HERE, which is not set"),
        ({"timezone": "Mars/Base"}, "Mars/Base"),
        ({"jobs": {"a": {"cron": "61 * * * *", "text": "x"}}}, "jobs.a"),
    ],
)
async def test_a_wrong_config_names_its_cause(config, words):
    with pytest.raises(UsageError, match=words):
        await Gateway(config, model=ScriptedModel([])).start()


async def test_g6_a_summary_that_hangs_holds_up_nobody(make):
    async def step(request):
        if request.purpose == "summary":
            await for_ever()
        return call("dump") if request.messages[-1].text == "dump" else "ok " * 1500

    def dump() -> str:
        """A megabyte."""
        return "row,1\n" * 170_000

    model = ScriptedModel(step, context_window=8000)
    app = ListChannel(allow=["bob"])

    def allowing(seconds):
        agent = Agent(model, [dump], hooks=[ContextGuard(summary_seconds=seconds)])
        return make(config={"drain_seconds": 0}, channels=[app], agents=agent)

    async with allowing(3600) as gateway:
        while not any(request.purpose == "summary" for request in model.requests):
            await gateway.app.say("dump")
            await until(
                lambda: not gateway.inbox.depths() or (model.requests[-1:] and model.requests[-1].purpose == "summary")
            )
        await until(lambda: not gateway.outbox.open_keys())  # the reply before may still be on its way
        await gateway.app.say("hi", "bob")
        await until(lambda: app.texts("bob"))
    model.requests.clear()
    async with allowing(0.5) as gateway:  # the same turn goes on, and this time its summary is given up on
        await settled(gateway)
    assert "summary" in [request.purpose for request in model.requests]
    assert [to for to, _ in gateway.app.sent[-2:]] == ["bob", "boss"] and gateway.app.texts()[-1].startswith("ok")
    stored = [m for each in gateway.sessions.list() for m in gateway.sessions.messages(each.id) if m.role == "tool"]
    assert {len(result.text) for result in stored} == {1_020_000}


async def test_g8_a_key_reaches_no_prompt_or_reply(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", key := "sk-dummy-0123456789abcdef")
    (files := tmp_path / "home" / "workspace" / "files").mkdir(parents=True)
    (tmp_path / "home" / "secret").write_text(MARKER)
    (files / "link").symlink_to(tmp_path / "home" / "secret")
    (files / "copy").write_text(key)
    paths = ["../../secret", "link", "copy", "../../token"]
    model = ScriptedModel([[call("read_file", path=path) for path in paths], call("shell", command="env"), key])
    config = {"agents": {"main": {"tools": ["files"]}}}
    async with Gateway(config, model=model, channels=[app := ListChannel()]) as gateway:
        reply = await talk(gateway, f"find {key}", channel=app)
    seen = everything_in(model.requests[-1]) + reply
    assert "[hidden key]" in reply and not any(secret in seen for secret in (key, MARKER, gateway.token))


async def test_g9_a_fallback_answers_while_the_first_model_rests_even_after_a_restart(database):
    written = []

    def write() -> str:
        """Write a file."""
        written.append(1)
        return "written"

    def step(request):
        return call("write") if request.messages[-1].text == "write" else "from B"

    with Playback(lambda _: error(429, retry_after="600")) as a, ScriptedServer(step) as b:
        model = connect("openai-chat:a", base_url=a.url, api_key="x", context_window=9000, fallback=[b.connect()])
        async with Gateway(
            {}, agents=Agent(model, [write]), channels=[app := ListChannel()], store=database
        ) as gateway:
            assert await talk(gateway, "write", channel=app) == "from B"
            await gateway.background.sweep()
        code = "import sys, asyncio, roundel.gateway as g, roundel\n" + textwrap.dedent("""
            b = roundel.connect("openai-chat:b", base_url=sys.argv[3], api_key="x", context_window=9000)
            a = roundel.connect("openai-chat:a", base_url=sys.argv[2], api_key="x", context_window=9000, fallback=[b])
            asyncio.run(g.Gateway({}, store=sys.argv[1]).background.sweep())
            print(roundel.Agent(a).run("hi").text)""")
        assert run_python(code, database, a.url, b.url, seconds=90).out == "from B\n"
    assert (len(a.requests), written) == (1, [1])
