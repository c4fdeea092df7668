"""Where to reach a person who has not just written."""

from roundel.gateway.channel import Address, Inbound
from roundel.gateway.channels.registry import Channels
from roundel.gateway.message import HTTP, NOTICES
from roundel.gateway.routing import Router
from roundel.gateway.state.people import OWNER, People


class AddressBook:
    def __init__(self, people: People, channels: Channels, router: Router, preferred: str) -> None:
        """`preferred` is the channel to use for someone who is on several."""
        self._people = people
        self._channels = channels
        self._router = router
        self._preferred = preferred

    def of(self, person: str) -> Address | None:
        """None if no channel that can send knows them."""
        keys = self._people.senders_of(person)
        for key in sorted(keys, key=lambda key: not key.startswith(f"{self._preferred}:")):
            account, _, sender = key.partition(":")
            channel = self._channels.get(account)
            if channel and channel.answers:
                return channel.direct(sender)
        return None

    def of_owner(self) -> Address:
        """With no channel that knows the owner, it is a session in the console."""
        return self.of(OWNER.name) or Address(HTTP, NOTICES)

    def reachable(self, to: Address) -> Address:
        """The same address, or the owner's if its channel cannot send."""
        channel = self._channels.get(to.account)
        return self.of_owner() if channel and not channel.answers else to

    def session_at(self, to: Address) -> str:
        """The session in which a person would answer from this direct address. Empty if others share it."""
        if to.account == HTTP:
            return to.chat
        route = self._router.route(Inbound("", to.chat, "", to))
        return "" if route.shared else route.session
