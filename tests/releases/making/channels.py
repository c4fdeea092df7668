"""What the built-in channels store: how far each has read, and the address of a reply that is still to be sent."""

import asyncio
import time
from datetime import UTC, datetime
from unittest import mock

from releases.assistant import MINUTE, until
from releases.kept import ROOT
from releases.making.dumps import keep_files
from releases.platforms import THEN, gateway_on, platforms
from support.platforms.mail import letter
from support.platforms.slack import BOT


async def work(servers):
    async with gateway_on(servers, THEN):
        await until(lambda: servers.telegram.polls and servers.discord.identified)
        await asyncio.sleep(2)  # for the mailbox's first look, which skips the mail that is there
        servers.telegram.faults = [60]
        servers.discord.faults = [60]
        servers.slack.faults = [60]
        servers.mail.faults = ["451 Busy"]
        servers.telegram.say("On Telegram.")
        await asyncio.to_thread(servers.discord.say, "On Discord.")
        await asyncio.to_thread(servers.slack.say, f"<@{BOT}> On Slack.", channel="C1")
        mail = letter("By mail.", Subject="Invoices", Message_ID="<kept@example.com>")
        servers.mail.deliver(mail, arrived=datetime.fromtimestamp(THEN + MINUTE, UTC))
        await until(lambda: not any(server.faults for server in vars(servers).values()))
        await asyncio.sleep(1)  # for the failures to be stored


def make(source, target):
    with platforms() as servers, mock.patch.object(time, "time", lambda: THEN):
        asyncio.run(work(servers))
    (ROOT / "home/token").unlink()
    keep_files(ROOT, target)
