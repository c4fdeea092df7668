"""Telegram, against a strict fake and against telegram-test-api."""

import itertools
import logging
import traceback

import httpx
import pytest
from support.platforms.common import ListPort, listening, opened
from support.platforms.telegram import BOT, TOKEN, FakeTelegram, telegram_test_api

from roundel.base.errors import RoundelError
from roundel.gateway.channel import Address, Rejected, TryLater
from roundel.gateway.channels.telegram import Telegram

ANN = Address("bot", "7")


@pytest.fixture
def server():
    with FakeTelegram() as server:
        yield server


@pytest.fixture
async def channel(server):
    async with opened(Telegram, server) as channel:
        yield channel


async def heard(server, channel):
    port = ListPort()
    async with listening(channel, port) as until:
        await until(lambda: not server.pending)
    return port.messages


async def test_a_round_trip_with_a_server_that_others_wrote():
    port = ListPort()
    with telegram_test_api() as server, httpx.Client(base_url=server.url, trust_env=False) as ann:
        async with opened(Telegram, server) as channel, listening(channel, port) as until:
            assert await channel.check()
            people = {"from": {"id": 7, "is_bot": False, "first_name": "Ann"}, "chat": {"id": 7, "type": "private"}}
            ann.post("/sendMessage", json=people | {"botToken": TOKEN, "date": 1, "text": "Hello"})
            await until(lambda: port.texts == ["Hello"])
            await channel.send(port.messages[0].address, "**Hi**", "key")
        [reply] = ann.post("/getUpdates", json={"token": TOKEN, "chatId": 7}).json()["result"]
    assert reply["message"]["text"] == "<b>Hi</b>"


async def test_g1_only_what_was_stored_is_confirmed(server, channel):
    port = ListPort()
    port.fail_on = "two"
    first, *_ = [server.say(text) for text in ("one", "two", "three")]
    with pytest.raises(RuntimeError, match="disk is full"):
        await channel.listen(port)
    assert len(server.pending) == 3
    port.fail_on = None
    async with listening(channel, port) as until:
        await until(lambda: not server.pending)
        assert port.texts == ["one", "two", "three"] and server.polls[:3] == [0, 101, 103]
        server.pending.append(first)
        await until(lambda: len(port.messages) == 4)
    assert port.messages[3].id == port.messages[0].id and port.messages[0].address == channel.direct("7")


async def test_an_old_offset_hides_nothing(server, channel):
    port = ListPort()
    server.max_poll = 0
    port.saved = "999:5000"  # another bot's
    server.say("one")
    async with listening(channel, port) as until:
        await until(lambda: port.texts == ["one"] and server.polls[-1] == 0 and len(server.polls) > 2)
        server.ids = itertools.count(5)
        server.say("two")
        await until(lambda: port.texts == ["one", "two"])


async def test_groups_topics_mentions_and_quotes(server, channel):
    earlier = {"message_id": 1, "date": 1, "chat": {"id": -5, "type": "supergroup"}, "from": BOT}
    topic = earlier | {"forum_topic_created": {"name": "Tax", "icon_color": 1}}
    server.say("@roundelbot hello", chat=-5)
    server.say("/new@RoundelBot now", chat=-5)
    server.say("a@RoundelBot and @RoundelBot2", chat=-5)
    server.say("yes", chat=-5, reply_to_message=earlier | {"text": "Pay?"}, message_thread_id=1)
    server.say("in a topic", chat=-5, reply_to_message=topic, message_thread_id=9, is_topic_message=True)
    messages = await heard(server, channel)
    assert [(m.text, m.mentioned, m.quote, m.address.thread) for m in messages] == [
        ("hello", True, "", ""),
        ("/new now", True, "", ""),
        ("a@RoundelBot and @RoundelBot2", False, "", ""),
        ("yes", True, "Pay?", ""),
        ("in a topic", False, "", "9"),
    ]
    assert {(m.group, m.sender, m.address.chat) for m in messages} == {(True, "7", "-5")}
    await channel.typing(messages[-1].address)
    await channel.send(messages[-1].address, "Hi", "key")
    assert server.sent[0].thread == server.actions[0]["message_thread_id"] == "9"
    assert server.sent[0].form["link_preview_options"] == '{"is_disabled": true}'


async def test_what_is_unreadable_or_not_for_us_blocks_nothing(server, channel):
    server.say("broken", photo=[{"width": 1}])
    server.say("/new@OtherBot", chat=-5)
    server.say("a bot", **{"from": BOT})
    server.say("anonymous", chat=-5, sender_chat={"id": -5, "type": "supergroup"})
    server.say(chat=-5, new_chat_title="A notice")
    server.say("Hello")
    assert [message.text for message in await heard(server, channel)] == ["Hello"]


async def test_files_are_fetched_on_demand_and_the_token_is_never_logged(server, channel, caplog):
    caplog.set_level(logging.DEBUG)
    server.files = {"big": b"JPEG", "doc": b"%PDF"}
    sizes = [{"file_id": name, "file_unique_id": name, "width": n, "height": n} for name, n in [("s", 9), ("big", 99)]]
    server.say(caption="A receipt", photo=sizes)
    server.say(document={"file_id": "doc", "file_unique_id": "d", "file_name": "a.pdf", "file_size": 4})
    photo, document = await heard(server, channel)
    assert photo.text == "A receipt" and await photo.uploads[0].fetch() == b"JPEG"
    [file] = document.uploads
    assert (file.name, file.size, await file.fetch()) == ("a.pdf", 4, b"%PDF")
    assert "/file/bot" in caplog.text and TOKEN.partition(":")[2] not in caplog.text


@pytest.mark.parametrize(
    ("fault", "kind", "landed"),
    [
        ("chat not found", Rejected, 0),
        ("blocked", Rejected, 0),
        ("flood", TryLater, 0),
        ("server", RoundelError, 0),
        ("drop", RoundelError, 1),
    ],
)
async def test_g2_failed_sends_are_classed_and_not_repeated(server, channel, fault, kind, landed):
    server.faults = [fault]
    with pytest.raises(RoundelError) as caught:
        await channel.send(ANN, "Hi", "key")
    assert caught.type is kind and len(server.sent) == landed


async def test_g2_a_refused_connection_can_be_tried_again(server, channel):
    with server.refusing(), pytest.raises(TryLater):
        await channel.send(ANN, "Hi", "key")
    server.migrated[7] = -1007
    await channel.send(ANN, "Hi", "key")
    assert server.texts(-1007) == server.texts() == ["Hi"]


@pytest.mark.filterwarnings("error::telegram.warnings.PTBDeprecationWarning")
async def test_g10_rejected_markup_goes_as_plain_text_and_a_429_says_how_long(server, channel):
    server.faults = ["markup", None, 7]
    pieces = channel.split("😀" * 5000 + "\n\n" + "!" * 4096 + "\n\n```\n" + "<" * 10_000 + "\n```")
    await channel.send(ANN, pieces[0], "key")
    with pytest.raises(TryLater) as caught:
        await channel.send(ANN, pieces[1], "key")
    for piece in pieces[1:]:
        await channel.send(ANN, piece, "key")
    assert caught.value.seconds == 7
    assert [send.form.get("parse_mode") for send in server.sent] == [None] + ["HTML"] * (len(pieces) - 1)
    assert "".join("".join(server.texts()).split()) == "😀" * 5000 + "!" * 4096 + "<" * 10_000


async def test_errors_name_their_cure_and_not_the_token(server, channel):
    assert await channel.check() == "@RoundelBot"
    server.webhook = True
    with pytest.raises(RoundelError, match="deleteWebhook"):
        await channel.check()
    with pytest.raises(RoundelError, match="delete its webhook"):
        await channel.listen(ListPort())
    async with opened(Telegram, server, token=TOKEN + "x") as wrong:
        with pytest.raises(RoundelError, match="BotFather") as caught:
            await wrong.check()
    assert TOKEN not in "".join(traceback.format_exception(caught.value))


async def test_a_forward_is_no_command_and_a_link_keeps_its_address(server, channel):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Eve"}
    server.say("/approve 1 @RoundelBot", forward_origin=origin)
    link = {"type": "text_link", "length": 4}
    links = [link | {"offset": 3, "url": "https://a.b"}, link | {"offset": 11, "url": "https://c.d"}]
    server.say("😀 this or that?", entities=[*links, {"type": "bold", "offset": 0, "length": 2}])
    assert [(message.text, message.mentioned) for message in await heard(server, channel)] == [
        ("[Forwarded:]\n/approve 1 @RoundelBot", False),
        ("😀 this (https://a.b) or that (https://c.d)?", False),
    ]
