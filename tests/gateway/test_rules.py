"""The gateway's small rules, each by example."""

from datetime import datetime

import pytest
from support.gateways import Clock, ListChannel, settled

from roundel import Agent, Reply, Usage, tool
from roundel.gateway import Address, Gateway, Message
from roundel.gateway.channel import Upload
from roundel.gateway.message import MAX_COMMAND_CHARACTERS
from roundel.gateway.schedule.heartbeat import news_in
from roundel.gateway.times import is_within
from roundel.gateway.turns.commands import Command, command_in
from roundel.gateway.turns.uploads import MAX_FILES, with_files
from roundel.testing import ScriptedModel, call


@pytest.mark.parametrize(
    ("hours", "clock", "is_in"),
    [
        ("08:00-22:00", "08:00", True),
        ("08:00-22:00", "22:00", False),
        ("22:00-06:00", "23:00", True),
        ("22:00-06:00", "05:59", True),
        ("22:00-06:00", "12:00", False),
        ("0-24", "23:59", True),
        ("9-9", "03:00", True),
    ],
)
def test_hours_may_wrap_past_midnight(hours, clock, is_in):
    assert is_within(hours, datetime.strptime(clock, "%H:%M")) == is_in


@pytest.mark.parametrize(
    ("reply", "news"),
    [
        ("**HEARTBEAT_OK**", ""),
        ("HEARTBEAT_OK. All is well.", ""),
        ("All is well.", "All is well."),
        ("Nothing new to report, all clear. ✅\n`HEARTBEAT_OK`", ""),
        ("Attention needed now! HEARTBEAT_OK", "Attention needed now!"),
        ("Nothing is OK. HEARTBEAT_OK", "Nothing is OK."),
        ("No. Updates needed. HEARTBEAT_OK", "No. Updates needed."),
        ("🔥🚨 HEARTBEAT_OK", "🔥🚨"),
        ("The probe gave no HEARTBEAT_OK today.", "The probe gave no HEARTBEAT_OK today."),
        ("HEARTBEAT_OK, but the disk is full.", "but the disk is full."),
    ],
)
def test_the_token_for_silence_hides_only_filler(reply, news):
    assert news_in(reply) == news


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (" /Stop ", Command("stop", "", "")),
        ("/Deny a1 too much", Command("deny", "a1", "too much")),
        ("/approve", Command("approve", "", "")),
        ("/stop it", None),
        ("/deny a1 ".ljust(MAX_COMMAND_CHARACTERS, "x"), None),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_is_a_command(text, command):
    assert command_in(text) == command


def upload(name, size, stated):
    async def fetch():
        return b"x" * size

    return Upload(name, "", stated, fetch)


@pytest.mark.parametrize(
    ("uploads", "taken", "left_out"),
    [
        ([upload("a", 60, 60), upload("b", 60, 60), upload("c", 40, 40)], "ac", "b"),
        ([upload("a", 101, 0)], "", "a"),
        ([*[upload("a", 1, 1)] * MAX_FILES, upload("b", 1, 1)], "a" * MAX_FILES, "b"),
    ],
    ids=["they share the room", "no size is stated", "one too many"],
)
async def test_a_file_that_does_not_fit_is_named(uploads, taken, left_out):
    message, notice = await with_files(
        Message("s", "main", "Ann", Address("app", "1"), "See."), tuple(uploads), room=100
    )
    assert [file.name for file in message.files] == list(taken)
    assert message.text == f"See.\n[The file {left_out} was left out, because it is too large, or one too many.]"
    assert notice and notice in message.text


async def test_tokens_are_counted_once_across_a_wait_for_a_person():
    @tool(approval=True)
    def pay() -> str:
        """Pay."""
        return "paid"

    script = [
        Reply("", (call("pay"),), usage=Usage(100)),
        Reply("Paid.", usage=Usage(20)),
        Reply("Hi.", usage=Usage(3)),
    ]
    app = ListChannel(allow=["bob"])
    async with Gateway({}, agents=Agent(ScriptedModel(script), [pay]), channels=[app], clock=Clock()) as gateway:
        await app.say("pay", "bob")
        await settled(gateway)
        await app.say(f"/approve {gateway.sessions.pending()[0].id}")
        await app.say("hi", "bob")
        await settled(gateway)
        left = gateway.spending.left(Message("", "main", "app:bob", Address("app", "bob")))
    assert gateway.config.limits.daily_tokens - left == gateway.counts["tokens", "main"] == 123
