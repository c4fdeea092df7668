"""Who people are: by a token on the API, and by an allowlist or pairing on a channel."""

import hashlib
import hmac
import re
import secrets
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from roundel.base.errors import UsageError
from roundel.base.text import clip
from roundel.gateway.channel import Channel, Inbound
from roundel.gateway.message import address_from, encode
from roundel.result import Pending

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

Role = Literal["admin", "reviewer", "member"]
CODE_SECONDS, MAX_CODES = 3600, 10
CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


class NotAllowed(UsageError):
    """That is someone else's to do."""


class Person(Struct, frozen=True):
    """A sender who has no name here is known as ACCOUNT:SENDER, which no name can be."""

    name: str
    role: Role = "member"
    collections: tuple[str, ...] = ()

    def may_decide(self, pending: Pending) -> bool:
        """A member may not approve their own calls: that would give each of them the shell."""
        return (
            pending.reviewer.strip().casefold() == self.name.casefold() if pending.reviewer else self.role != "member"
        )

    def may_read(self, collection: str) -> bool:
        return self.role != "member" or collection.lower() in self.collections


OWNER = Person("owner", "admin")


class Request(Struct, frozen=True):
    """A stranger who waits to be paired."""

    sender: str
    code: str
    name: str
    expires: float


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not re.fullmatch(r"\w[\w .'@-]{0,63}", name):
        raise UsageError(f"A person's name is up to 64 letters, digits, spaces and dots, not {clip(name, 80)!r}.")
    return OWNER.name if name.casefold() == OWNER.name else name


class People:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db = gateway, gateway.db
        self._listed = {
            gateway.channels.sender(key, f"{gateway.path}: people.{name}"): check_name(name)
            for name, keys in gateway.config.people.items()
            for key in keys
        }

    def _select(self, where: str, *values: str) -> list[Person]:
        rows = self._db.rows(f"SELECT name, role, collections FROM people WHERE {where} ORDER BY name", *values)
        return [Person(name, role, msgspec.json.decode(names, type=tuple[str, ...])) for name, role, names in rows]

    def with_tokens(self) -> list[Person]:
        return self._select("token IS NOT NULL")

    def named(self, name: str) -> Person:
        if name == OWNER.name:
            return OWNER
        return next(iter(self._select("name = ?", name)), Person(name)) if ":" not in name else Person(name)

    def by_token(self, token: str) -> Person | None:
        if hmac.compare_digest(_hashed(token), _hashed(self._gateway.token)):
            return OWNER
        return next(iter(self._select("token = ?", _hashed(token))), None)

    def token_hash(self, name: str) -> str:
        return self._db.value("SELECT token FROM people WHERE name = ?", name) or ""

    def issue(self, name: str, role: Role = "member", collections: tuple[str, ...] = ()) -> str:
        """A new token, in the place of any that the person had. Only its hash is kept."""
        if (name := self.spelt(name)) == OWNER.name:
            raise UsageError("That name is taken. The owner's token is ROUNDEL_TOKEN, or `roundel token` prints it.")
        token, granted = f"rdl_{secrets.token_urlsafe(32)}", encode([each.lower() for each in collections])
        with self._db.transaction():
            self._db.run("DELETE FROM people WHERE name = ?", name)
            self._db.run("INSERT INTO people VALUES (?, ?, ?, ?)", name, role, granted, _hashed(token))
        return token

    def change(self, name: str, role: Role, collections: tuple[str, ...]) -> None:
        """The person keeps their token."""
        sql, granted = "UPDATE people SET role = ?, collections = ? WHERE name = ?", [c.lower() for c in collections]
        if not self._db.run(sql, role, encode(granted), self.spelt(name)):
            raise UsageError(f"Nobody called {name!r} has a token.")

    def spelt(self, name: str) -> str:
        """Reviewers are named in any letter case, so two people must not differ by that alone."""
        return self.spelt_or_none(name := check_name(name)) or name

    def spelt_or_none(self, name: str) -> str | None:
        stored = [row[0] for row in self._db.rows("SELECT name FROM people UNION SELECT person FROM senders")]
        known = (OWNER.name, *self._listed.values(), *stored)
        return next((each for each in known if each.casefold() == name.strip().casefold()), None)

    def require_unlisted(self, who: str) -> None:
        """Only the config can take away what the config gives."""
        account, _, sender = who.partition(":")
        settings = getattr(self._gateway.channels.get(account), "settings", None)
        is_allowed = settings and any(_is(sender, each) for each in (settings.owner, *settings.allow))
        if is_allowed or who in {*self._listed, *self._listed.values()}:
            raise UsageError(f"{who} is still let in by {self._gateway.path}. Remove them there, and restart.")

    def revoke(self, who: str) -> None:
        """End a person's token, role and pairings. What they stored stays."""
        who = who if ":" in who else self.spelt(who)
        gone = self._db.run("DELETE FROM senders WHERE person = ? OR id = ?", who, who)
        gone += self._db.run("DELETE FROM people WHERE name = ?", who)
        self.require_unlisted(who)
        if not gone:
            raise UsageError(f"Nobody called {who!r} has a token or is paired. See: roundel people list")

    def known(self, account: str, sender: str) -> str | None:
        key, channel = f"{account}:{sender}", self._gateway.channels.get(account)
        if channel and sender and _is(sender, channel.settings.owner):
            return OWNER.name
        return self._listed.get(key) or self._db.value("SELECT person FROM senders WHERE id = ?", key)

    def admit(self, channel: Channel, message: Inbound) -> Person | None:
        """None for a stranger."""
        settings = channel.settings
        if name := self.known(channel.name, message.sender):
            return self.named(name)
        in_open_group = message.group and {message.address.chat, message.guild or "*", "*"} & set(settings.groups)
        allowed = in_open_group or any(each == "*" or _is(message.sender, each) for each in settings.allow)
        return Person(f"{channel.name}:{message.sender}") if allowed else None

    def senders_of(self, name: str) -> list[str]:
        """Where a person can be reached, as ACCOUNT:SENDER."""
        channels = self._gateway.channels.values()
        owners = [
            f"{each.name}:{each.settings.owner}" for each in channels if each.settings.owner and name == OWNER.name
        ]
        known = [*self._listed.items(), *self.paired().items()]
        return owners + [key for key, person in known if person.casefold() == name.strip().casefold()]

    def paired(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT id, person FROM senders ORDER BY id"))

    def requests(self) -> list[Request]:
        sql = "SELECT sender, code, name, expires FROM pairing WHERE expires > ? ORDER BY expires"
        return [Request(*row) for row in self._db.rows(sql, self._gateway.now())]

    def offer_code(self, message: Inbound) -> None:
        """A stranger gets one code an hour, and silence otherwise. Their message is not kept."""
        gateway, account = self._gateway, message.address.account
        sender, code = f"{account}:{message.sender}", "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
        with self._db.transaction():
            waiting = [each.sender for each in self.requests() if each.sender.startswith(f"{account}:")]
            if sender in waiting or len(waiting) >= MAX_CODES:
                return
            self._db.run("DELETE FROM pairing WHERE expires <= ?", gateway.now())
            row = sender, code, clip(message.name, 80), encode(message.address), gateway.now() + CODE_SECONDS
            self._db.run("INSERT INTO pairing VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", *row)
            text = f"I do not know you yet. Give this code to my owner within an hour: {code}"
            gateway.outbox.put(f"code:{code}", message.address, text, person=sender)

    def pair(self, code: str, name: str = "") -> str:
        """Let in whoever got this code, and give their id. With a name, they are that person from now on."""
        sql = "DELETE FROM pairing WHERE code = ? AND expires > ? RETURNING sender, address"
        person = self.spelt(name) if name else ""
        with self._db.transaction():
            if not (row := self._db.row(sql, code.strip().upper(), self._gateway.now())):
                raise UsageError("That code is not waiting. It lasts an hour; after that, the person must write again.")
            sender, address = row
            self._db.run("DELETE FROM senders WHERE id = ?", sender)
            self._db.run("INSERT INTO senders VALUES (?, ?)", sender, person or sender)
            text = "You are paired. Please send your message again."
            self._gateway.outbox.put(f"paired:{code}", address_from(address), text, person=person or sender)
        return str(sender)


def _is(sender: str, listed: str) -> bool:
    return sender == listed or ("@" in listed and sender == listed.lower())
