"""How much of a session's journal a person may see."""

from msgspec.structs import replace

from roundel.base.messages import ToolResult
from roundel.gateway.state.chats import Chat
from roundel.gateway.state.people import NotAllowed
from roundel.journal.entries import Began, Failed, Record
from roundel.web.http.posting import may_use, readable
from roundel.web.http.routes import Visit

FAILED = "The turn failed. An admin can see why."


def granted(visit: Visit, session: str) -> Chat | None:
    """A journal holds the pages that were read, so it closes to a member who has lost the collection."""
    gateway, person, chat = visit.gateway, visit.person, visit.gateway.chats.get(readable(visit, session))
    if chat and person.role == "member":
        usable = chat.agent in gateway.catalog.entries and may_use(gateway, person, chat.agent)
        if not usable or (chat.collection and not person.may_read(chat.collection)):
            raise NotAllowed("That needs a collection which you have not been granted. Ask the owner.")
    return chat


def workings(visit: Visit, session: str) -> list[Record]:
    """The journal, for its owner or an admin."""
    granted(visit, session)
    records = visit.gateway.store.read(session)
    return records if visit.person.role == "admin" else _redacted(records)


def _redacted(records: list[Record]) -> list[Record]:
    """Without the system prompt, the setup, and errors as a model's provider words them."""
    redacted, failed = [], set()
    for record in records:
        entry = record.entry
        if isinstance(entry, Began):
            entry = replace(entry, system=None, setup=None)
        elif isinstance(entry, Failed):
            entry = Failed(FAILED)
            failed.add(record.branch.rpartition("#")[0])
        elif isinstance(entry, ToolResult) and f"{record.branch}/{entry.call_id}" in failed:
            entry = replace(entry, text=FAILED) if entry.is_error else entry  # it quotes its sub-agent's error
        redacted.append(replace(record, entry=entry))
    return redacted
