"""Who a job is for. That is settled each time that it fires, since people's names, addresses and access change."""

from collections.abc import Mapping

from msgspec.structs import replace

from roundel.gateway.channel import Channel, Inbound
from roundel.gateway.message import Message
from roundel.gateway.policy import Policy
from roundel.gateway.routing import Router
from roundel.gateway.state.addresses import AddressBook
from roundel.gateway.state.chats import Chats
from roundel.gateway.state.people import OWNER, People


class Recipients:
    def __init__(
        self,
        *,
        people: People,
        addresses: AddressBook,
        chats: Chats,
        channels: Mapping[str, Channel],
        policy: Policy,
    ) -> None:
        self._people = people
        self._addresses = addresses
        self._chats = chats
        self._channels = channels
        self._policy = policy

    def for_whoever_is_there(self, message: Message) -> Message:
        """A job that the owner made names an id on a channel, and runs as whoever has that id now."""
        account = message.address.account
        if message.sender:
            person = self._people.id_of(account, message.sender) or f"{account}:{message.sender}"
        else:
            person = OWNER.name
        return replace(message, person=person, memory=person)

    def as_of_now(self, message: Message) -> Message | None:
        """A job's message, with its person and address. None once whoever asked for it could not send it themselves."""
        to = message.address
        if not message.origin:  # no chat asked for it, so the owner did
            message = self.for_whoever_is_there(message)
            return message if to.account else replace(message, address=self._addresses.of_owner())
        if channel := self._channels.get(to.account):
            return message if self._is_still_admitted(message, channel) else None
        has_chat = self._chats.belongs_to(to.chat, message.person)
        if message.person == OWNER.name:
            return message if has_chat else replace(message, address=self._addresses.of_owner(), origin="")
        return message if has_chat and self._is_still_granted(message) else None

    def refusal(self, message: Message) -> str:
        """Why a job's agent would not run for its person, or else nothing."""
        return self._policy.refusal(message)

    def _is_still_admitted(self, message: Message, channel: Channel) -> bool:
        """Whether the channel would let its sender in, as the same person or as one who has since been named."""
        is_group = Router.is_group(message)
        inbound = Inbound("", message.sender, "", message.address, group=is_group, guild=message.guild)
        person = self._people.admit(channel, inbound)
        return person is not None and message.person in (person.id, f"{message.address.account}:{message.sender}")

    def _is_still_granted(self, message: Message) -> bool:
        """Whether its person has a token for the API, and may use its agent and its collection."""
        has_token = bool(self._people.token_hash(message.person))
        return has_token and self._policy.may_use(self._people.get(message.person), message.agent, message.collection)
