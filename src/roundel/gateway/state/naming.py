"""When an account is given a name, what it stored as ACCOUNT:SENDER becomes that person's."""

import logging
from pathlib import Path

from roundel.gateway.db.store import GatewayStore
from roundel.gateway.state.chats import Chats
from roundel.gateway.state.folders import Folders
from roundel.gateway.state.inbox import Inbox
from roundel.gateway.state.jobs import Jobs
from roundel.gateway.state.memory import Memory
from roundel.gateway.state.outbox import Outbox
from roundel.gateway.state.people import OWNER, People

log = logging.getLogger("roundel")


class Naming:
    def __init__(
        self,
        *,
        store: GatewayStore,
        people: People,
        chats: Chats,
        inbox: Inbox,
        outbox: Outbox,
        jobs: Jobs,
        memory: Memory,
        folders: Folders,
        owners_files: Path | None,
    ) -> None:
        """`owners_files` is a folder in which only the owner's file tools work, if there is one."""
        self._store = store
        self._people = people
        self._chats = chats
        self._inbox = inbox
        self._outbox = outbox
        self._jobs = jobs
        self._memory = memory
        self._folders = folders
        self._owners_files = owners_files

    def follow_config(self) -> None:
        """For every account that has a name, which also finishes a move that was cut off."""
        for key in self._people.accounts():
            self.carry_over(key)

    def carry_over(self, key: str) -> None:
        """What ACCOUNT:SENDER stored under an earlier name stays that person's."""
        person = self._people.id_of(*key.split(":", 1))
        if person is None or person == key:
            return
        with self._store.transaction():
            self._memory.reassign(key, person)
            moved = [table.reassign(key, person) for table in (self._chats, self._inbox, self._jobs)]
            if any(moved):  # the outbox has no index by person, so it is not searched in vain at each start
                self._outbox.reassign(key, person)
        self._move_files(key, person)

    def _move_files(self, key: str, person: str) -> None:
        source = self._folders.existing(key)
        if source is None:
            return
        target = self._owners_files if person == OWNER.id else self._folders.of(person)
        if target is None:
            log.warning("%s is now the owner. Its files are in %s: move them to where you want them.", key, source)
            return
        try:
            self._folders.empty_into(key, target)
        except OSError as error:
            log.error("Some files of %s are still in %s: %s. Mend that, and restart.", key, source, error)
