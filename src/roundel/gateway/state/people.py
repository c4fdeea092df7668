"""The owner of `people` and `senders`: who someone is, by a token on the API or by their id on a channel."""

import functools
import hmac
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from roundel import Pending, UsageError
from roundel.extend import clip
from roundel.gateway.channel import Channel, Inbound, Settings
from roundel.gateway.channels.registry import Channels
from roundel.gateway.message import Message, encode
from roundel.gateway.state import tokens
from roundel.journal.database import Database

Role = Literal["admin", "reviewer", "member"]
EVERYONE = "*"


class NotAllowed(UsageError):
    """That is someone else's to do."""


class Person(Struct, frozen=True):
    """A sender who has no name here is known as ACCOUNT:SENDER, which no name can be."""

    name: str
    role: Role = "member"
    collections: tuple[str, ...] = ()

    def may_decide(self, pending: Pending) -> bool:
        """A member may not approve their own calls: that would give each of them the shell."""
        if pending.reviewer:
            return _is_same_name(self.name, pending.reviewer)
        return self.role != "member"

    def may_read(self, collection: str) -> bool:
        return self.role != "member" or collection.lower() in self.collections


OWNER = Person("owner", "admin")


def only_owner_reads(message: Message) -> bool:
    """Whether its session may be shown what is private: the owner's files, and errors as a provider words them."""
    return message.person == OWNER.name and not message.shared


class People:
    def __init__(
        self, db: Database, channels: Channels, listed: Mapping[str, list[str]], owner_token: str, path: Path
    ) -> None:
        """`listed` and `owner_token` are `people` and `token` in the config at `path`."""
        self._db = db
        self._channels = channels
        self._configured_token = owner_token
        self._path = path
        self._listed = {  # names, by ACCOUNT:SENDER
            channels.sender(key, f"{path}: people.{name}"): _checked_name(name)
            for name, keys in listed.items()
            for key in keys
        }

    # Names.

    def named(self, name: str) -> Person:
        """With their role and collections. Anyone who has no token is a member."""
        if name == OWNER.name:
            return OWNER
        found = [] if ":" in name else self._select("name = ?", name)
        return found[0] if found else Person(name)

    def spelt(self, name: str) -> str:
        """A valid name, as it is already spelt if it is known. Reviewers are named in any letter case."""
        name = _checked_name(name)
        return self.spelt_or_none(name) or name

    def spelt_or_none(self, name: str) -> str | None:
        """None for a name that nobody has."""
        stored = [each for (each,) in self._db.rows("SELECT name FROM people UNION SELECT person FROM senders")]
        known = (OWNER.name, *self._listed.values(), *stored)
        return next((each for each in known if _is_same_name(each, name)), None)

    # Tokens.

    @functools.cached_property
    def owner_token(self) -> str:
        return tokens.owner_token(self._configured_token)

    @functools.cached_property
    def _owner_hash(self) -> str:
        return tokens.hashed(self.owner_token)

    def by_token(self, token: str) -> Person | None:
        hashed = tokens.hashed(token)
        if hmac.compare_digest(hashed, self._owner_hash):
            return OWNER
        found = self._select("token = ?", hashed)
        return found[0] if found else None

    def with_tokens(self) -> list[Person]:
        return self._select("token IS NOT NULL")

    def token_hash(self, name: str) -> str:
        """Empty for someone who has no token."""
        return self._db.value("SELECT token FROM people WHERE name = ?", name) or ""

    def issue(self, name: str, role: Role = "member", collections: tuple[str, ...] = ()) -> str:
        """A new token, in the place of any that the person had. Only its hash is kept."""
        name = self.spelt(name)
        if name == OWNER.name:
            raise UsageError("That name is taken. The owner's token is ROUNDEL_TOKEN, or `roundel token` prints it.")
        token = tokens.new_token()
        row = name, role, _encode_collections(collections), tokens.hashed(token)
        with self._db.transaction():
            self._db.run("DELETE FROM people WHERE name = ?", name)
            self._db.run("INSERT INTO people VALUES (?, ?, ?, ?)", *row)
        return token

    def change(self, name: str, role: Role, collections: tuple[str, ...]) -> None:
        """Give someone another role and other collections. They keep their token."""
        sql = "UPDATE people SET role = ?, collections = ? WHERE name = ?"
        if not self._db.run(sql, role, _encode_collections(collections), self.spelt(name)):
            raise UsageError(f"Nobody called {name!r} has a token.")

    # Senders on channels.

    def name_of(self, account: str, sender: str) -> str | None:
        """None unless they are the owner, are listed in the config, or are paired."""
        channel = self._channels.get(account)
        if channel and sender and _is_same_sender(sender, channel.settings.owner):
            return OWNER.name
        key = f"{account}:{sender}"
        return self._listed.get(key) or self._db.value("SELECT person FROM senders WHERE id = ?", key)

    def admit(self, channel: Channel, message: Inbound) -> Person | None:
        """Who wrote this, or None for a stranger."""
        if name := self.name_of(channel.name, message.sender):
            return self.named(name)
        if _is_in_open_group(message, channel.settings) or _is_allowed(message.sender, channel.settings):
            return Person(f"{channel.name}:{message.sender}")
        return None

    def senders_of(self, name: str) -> list[str]:
        """Where a person can be reached, as ACCOUNT:SENDER."""
        known = [*self._listed.items(), *self.paired().items()]
        keys = [key for key, person in known if _is_same_name(person, name)]
        if name != OWNER.name:
            return keys
        return [f"{each.name}:{each.settings.owner}" for each in self._channels.values() if each.settings.owner] + keys

    def paired(self) -> dict[str, str]:
        """Names, by ACCOUNT:SENDER."""
        return dict(self._db.rows("SELECT id, person FROM senders ORDER BY id"))

    def add_sender(self, key: str, name: str) -> None:
        """Know ACCOUNT:SENDER as this person from now on. Part of the transaction that uses up their pairing code."""
        self._db.run("DELETE FROM senders WHERE id = ?", key)
        self._db.run("INSERT INTO senders VALUES (?, ?)", key, name)

    # Ending someone's access.

    def require_unlisted(self, who: str) -> None:
        """Raises if the config lets in this name or ACCOUNT:SENDER, since only the config can take that away."""
        account, _, sender = who.partition(":")
        channel = self._channels.get(account)
        named_there = (channel.settings.owner, *channel.settings.allow) if channel else ()
        is_listed = who in self._listed or who in self._listed.values()
        if is_listed or any(_is_same_sender(sender, each) for each in named_there):
            raise UsageError(f"{who} is still let in by {self._path}. Remove them there, and restart.")

    def revoke(self, who: str) -> None:
        """End a person's token, role and pairings. What they stored stays."""
        if ":" not in who:
            who = self.spelt(who)
        gone = self._db.run("DELETE FROM senders WHERE person = ? OR id = ?", who, who)
        gone += self._db.run("DELETE FROM people WHERE name = ?", who)
        self.require_unlisted(who)
        if not gone:
            raise UsageError(f"Nobody called {who!r} has a token or is paired. See: roundel people list")

    def remove_person(self, person: str) -> None:
        self._db.run("DELETE FROM senders WHERE person = ?", person)
        self._db.run("DELETE FROM people WHERE name = ?", person)

    def _select(self, where: str, *values: str) -> list[Person]:
        rows = self._db.rows(f"SELECT name, role, collections FROM people WHERE {where} ORDER BY name", *values)
        return [Person(name, role, msgspec.json.decode(names, type=tuple[str, ...])) for name, role, names in rows]


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not re.fullmatch(r"\w[\w .'@-]{0,63}", name):
        raise UsageError(f"A person's name is up to 64 letters, digits, spaces and dots, not {clip(name, 80)!r}.")
    return OWNER.name if name.casefold() == OWNER.name else name


def _encode_collections(collections: tuple[str, ...]) -> str:
    return encode([each.lower() for each in collections])


def _is_same_name(known: str, typed: str) -> bool:
    return known.casefold() == typed.strip().casefold()


def _is_same_sender(sender: str, listed: str) -> bool:
    """A channel gives mail addresses in lower case, and the config may not."""
    return sender == listed or ("@" in listed and sender == listed.lower())


def _is_allowed(sender: str, settings: Settings) -> bool:
    return any(each == EVERYONE or _is_same_sender(sender, each) for each in settings.allow)


def _is_in_open_group(message: Inbound, settings: Settings) -> bool:
    """Whether it is from a chat, or a guild, in which every member may speak."""
    places = {EVERYONE, message.address.chat}
    if message.guild:
        places.add(message.guild)
    return message.group and not places.isdisjoint(settings.groups)
