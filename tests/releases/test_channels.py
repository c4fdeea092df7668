"""The built-in channels go on from a release's cursors, send its waiting replies, and take its config's keys."""

from datetime import UTC, datetime

from releases.assistant import HOUR, MINUTE, until
from releases.platforms import THEN, gateway_on, platforms
from support.platforms.mail import letter


async def test_each_channel_goes_on_where_it_stopped(restore):
    restore("channels")
    with platforms() as servers:
        # A new mailbox is one that the server has renumbered, in which only the time shows what is new.
        servers.mail.deliver(letter("Read before."), arrived=datetime.fromtimestamp(THEN - HOUR, UTC))
        servers.mail.deliver(letter("Missed."), arrived=datetime.fromtimestamp(THEN + HOUR, UTC))
        # In a private chat, which only the cursor knows of. An id is a time, and this one is later than any today.
        servers.discord.say("Missed.", id=str(2**63 - 1))
        async with gateway_on(servers, THEN + 5 * MINUTE):
            await until(lambda: len(servers.mail.sent) == len(servers.discord.sent) == 2)
            await until(lambda: servers.telegram.polls and servers.telegram.sent and servers.slack.sent)

    assert servers.telegram.polls[0] == 101
    assert servers.telegram.texts(7) == ["re: On Telegram."]
    assert [(each["channel"], each["content"]) for each in servers.discord.sent] == [
        ("1007", "re: On Discord."),
        ("1007", "re: Missed."),
    ]
    [post] = servers.slack.sent
    assert (post["channel"], post["thread_ts"], post["text"]) == ("C1", "1700000000.000002", "re: UANN: On Slack.")
    waiting, missed = servers.mail.sent
    assert (waiting["To"], waiting["Subject"]) == ("ann@example.com", "Re: Invoices")
    assert waiting["In-Reply-To"] == "<kept@example.com>"
    assert "re: Missed." in missed.get_body(["plain"]).get_content()
