"""A gateway on every kind of channel, with every key that the channels' manual gives."""

import contextlib
from datetime import UTC, datetime
from types import SimpleNamespace

from releases.assistant import obey
from support.platforms.discord import FakeDiscord
from support.platforms.mail import Dovecot, MailServers
from support.platforms.slack import FakeSlack
from support.platforms.telegram import FakeTelegram

from roundel import Agent
from roundel.gateway import Gateway
from roundel.testing import ScriptedModel

# When the kept gateway ran. The mail's cursor holds it, so it must be in the past for whoever opens that.
THEN = datetime(2020, 7, 1, 9, 0, tzinfo=UTC).timestamp()
COMMON = {"allow": ["*"], "groups": ["*"], "mention_only": True}
MAIL = {
    "verify_sender": True,
    "imap_security": "tls",
    "smtp_security": "starttls",
    "mailbox": "INBOX",
    "max_replies": 20,
    "max_mail_bytes": 30_000_000,
}


@contextlib.contextmanager
def platforms():
    """Servers on loopback."""
    with (
        Dovecot() as dovecot,
        MailServers(dovecot) as mail,
        FakeTelegram() as telegram,
        FakeDiscord() as discord,
        FakeSlack() as slack,
    ):
        yield SimpleNamespace(mail=mail, telegram=telegram, discord=discord, slack=slack)


def gateway_on(servers, now):
    webhook = {"secret": "not-a-real-webhook-secret", "scheme": "github", "prompt": "Say what went wrong."}
    channels = {
        "telegram": {**COMMON, **servers.telegram.settings, "owner": "7"},
        "discord": {**COMMON, **servers.discord.settings, "message_content": True},
        "slack": {**COMMON, **servers.slack.settings, "command": "/roundel"},
        "email": {**COMMON, **servers.mail.settings, **MAIL},
        "ci": {**webhook, "kind": "webhook", "reply_url": f"{servers.slack.url}/unused"},
    }
    config = {"channels": channels, "heartbeat": {"every": "off"}, "timezone": "UTC"}
    return Gateway(config, agents=Agent(ScriptedModel(obey)), clock=lambda: now)
