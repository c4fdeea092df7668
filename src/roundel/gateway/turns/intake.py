"""Taking a message in: who may speak, what is a command, and what is stored before anyone is told so."""

import logging
import re
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from roundel.base.errors import RoundelError, StoreError, UsageError, counted
from roundel.base.text import clean, clip, digest
from roundel.gateway.channel import Channel, Inbound, Upload
from roundel.gateway.message import COMMAND, Message, Outcome, Sent
from roundel.gateway.state.inbox import TurnedAway
from roundel.gateway.state.people import OWNER, Person
from roundel.gateway.turns import questions

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

log = logging.getLogger("roundel")
HELP = "{0}new starts afresh, {0}stop cancels what I am doing, and {0}status says how things stand."
USAGE = {"pair": "CODE [NAME]", "approve": "ID", "deny": "ID", "answer": "ID CHOICE"}
MAX_FILES, MAX_FILE_BYTES = 10, 50_000_000


class Intake:
    def __init__(self, gateway: "Gateway") -> None:
        self._gateway, self._db = gateway, gateway.db

    async def receive(self, channel: Channel, inbound: Inbound) -> None:
        gateway, account = self._gateway, channel.name
        inbound = inbound if len(inbound.id) <= 200 else replace(inbound, id=digest(inbound.id, 32))
        is_command = COMMAND.fullmatch(inbound.text[:2000])
        if inbound.group and channel.settings.mention_only and not (inbound.mentioned or is_command):
            return
        person = gateway.people.admit(channel, inbound)
        if person is None:
            gateway.counts["messages", "stranger"] += 1
            if channel.pairs and not inbound.group:
                gateway.people.offer_code(inbound)
            return
        epoch = self._db.epoch
        if gateway.inbox.find(account, inbound.id):
            return await gateway.inbox.synced(epoch)
        route, text = gateway.route(inbound), inbound.text
        if inbound.quote and not is_command:
            text = f"[In reply to: {clip(inbound.quote, 1000)}]\n{text}"
        if inbound.group and not is_command:
            text = f"{clip(' '.join(inbound.name.split()), 60) or inbound.sender}: {text}"
        who: dict[str, Any] = {"shared": route.shared, "sender": inbound.sender, "guild": inbound.guild}
        message = Message(route.session, route.agent, person.name, inbound.address, text, **who)
        message = replace(message, memory=f"chat:{route.room}" if route.shared else person.name)
        try:
            if inbound.uploads:
                gateway.inbox.check(message)
                message = await self._with_files(message, inbound.uploads)
            if message.text.strip() or message.files:
                await self.submit(account, inbound.id, message, person, commands=bool(is_command))
        except TurnedAway as refusal:
            if channel.retries:
                raise
            if channel.pairs or not refusal.later:  # one notice a minute, so that a flood gets no flood back
                key = f"limit:{account}:{inbound.sender}:{int(gateway.now() // 60)}"
                gateway.outbox.put(key, inbound.address, str(refusal), person=person.name)
            log.warning("A message was turned away. %s", refusal, extra={"session": route.session})

    def file_limit(self, person: str) -> int:
        megabytes = self._gateway.config.limits.file_megabytes
        return MAX_FILE_BYTES if person == OWNER.name else min(megabytes * 10**6, MAX_FILE_BYTES)

    async def _with_files(self, message: Message, uploads: tuple[Upload, ...]) -> Message:
        room, files, notes = self.file_limit(message.person), [], []
        for n, upload in enumerate(uploads):
            try:
                data = await upload.fetch() if n < MAX_FILES and upload.size <= room else None
                problem = "it is too large, or one too many" * (data is None or len(data) > room)
            except Exception as error:  # each platform's library has its own
                why = clip(str(error), 200) if isinstance(error, RoundelError) else type(error).__name__
                data, problem = None, f"it could not be fetched ({why})"
                log.warning("A file was left out, because %s.", problem, extra={"session": message.session})
            if data is None or problem:
                notes.append(f"[The file {clip(upload.name, 100)} was left out, because {problem}.]")
            else:
                files.append(Sent(clean(upload.name), data, upload.media_type))
                room -= len(data)
        return replace(message, text="\n".join([message.text, *notes[:MAX_FILES]]).strip(), files=tuple(files))

    async def submit(self, source: str, key: str, message: Message, person: Person, *, commands: bool = True) -> int:
        """Store a message, once for each key, and give its id."""
        gateway, epoch, message = self._gateway, self._db.epoch, replace(message, text=clean(message.text))
        if not (found := gateway.inbox.find(source, key)):
            command = COMMAND.fullmatch(message.text) if commands and len(message.text) < 2000 else None
            try:  # a sender who is over the rate can still stop what is running
                if not (command and (command[1] or "").lower() == "stop" and gateway.inbox.is_busy(message.session)):
                    gateway.inbox.check(message, queues=not command)
            except TurnedAway:
                gateway.counts["messages", "turned away"] += 1
                raise
            with self._db.transaction(lazy=gateway.state == "running"):
                if command:
                    found = self._obey(source, key, message, person, command)
                else:
                    if gateway.config.routing.busy == "interrupt":
                        gateway.inbox.stop(message.session, queued=False)
                    found = gateway.inbox.put(source, key, message)
            gateway.counts["messages", "taken"] += 1
        if not (found := found or gateway.inbox.find(source, key)):
            raise StoreError("The message was erased as it arrived.")
        await gateway.inbox.synced(epoch)
        return found

    def _obey(self, source: str, key: str, message: Message, person: Person, command: re.Match[str]) -> int | None:
        gateway, name = self._gateway, (command[1] or command[2]).lower()
        if name == "new":
            gateway.inbox.stop(message.session)
            return gateway.inbox.put(source, key, replace(message, kind="reset", text="", files=()))
        try:
            text = self._answer(name, message, person, command[3] or "", command[4] or "")
        except UsageError as error:
            text = str(error)
        added = gateway.inbox.put(source, key, message, Outcome(text, "command"))
        if added:
            gateway.outbox.reply(added, message, text)
        return added

    def _answer(self, name: str, message: Message, person: Person, first: str, rest: str) -> str:
        gateway = self._gateway
        if name == "stop":
            count = gateway.inbox.stop(message.session)
            dropped = f" {counted(count - 1, 'later message')} will not be answered." * (count > 1)
            return f"Stopped.{dropped}" if count else "Nothing is running."
        if name == "status":
            return self._status(message, person)
        if name in ("help", "start") or not first:
            channel = gateway.channels.get(message.address.account)
            prefix = channel.prefix if channel else "/"
            return f"Write it as `{prefix}{name} {USAGE[name]}`." if name in USAGE else HELP.format(prefix)
        if name == "pair":
            if person != OWNER or message.shared:
                return "Only the owner can do that, in a direct message."
            return f"Paired {gateway.people.pair(first, rest)}."
        pending = questions.find(gateway, first)
        if name == "answer":
            questions.decide(gateway, person, pending, True, choice=rest)
        else:
            questions.decide(gateway, person, pending, name == "approve", comment=rest)
        return {"approve": "Approved.", "deny": "Denied.", "answer": "Noted."}[name]

    def _status(self, message: Message, person: Person) -> str:
        gateway = self._gateway
        waiting = len(gateway.inbox.waiting(message.session, gateway.config.limits.queue))
        state = f"working, with {counted(waiting - 1, 'message')} waiting" if waiting else "idle"
        lines = [f"Agent {message.agent} on {gateway.agents.base(message.agent).model.name}: {state}."]
        if self._db.value("SELECT paused FROM chats WHERE session = ?", message.session):
            lines.append(questions.ask(gateway, message, gateway.sessions.pending(message.session)))
        if person == OWNER and not message.shared:
            lines += [f"{name}: {health.state}" for name, health in gateway.channels.health().items()]
            lines += [f"Replies in trouble: {len(found)}" for found in [gateway.outbox.troubled()] if found]
        return "\n".join(lines)
