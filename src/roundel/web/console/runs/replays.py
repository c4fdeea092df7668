"""A session as a pytest test that replays it."""

import io
import re
import zipfile

from msgspec.structs import replace

from roundel.base.errors import UsageError
from roundel.base.messages import User
from roundel.gateway.gateway import Gateway
from roundel.gateway.message import HTTP
from roundel.gateway.state.chats import Chat
from roundel.gateway.state.inbox import JOB_SOURCE_PREFIX
from roundel.gateway.state.people import OWNER
from roundel.gateway.turns.turn_hook import ASIDE_NOTE, MEMORY_NOTE
from roundel.journal.entries import Record
from roundel.journal.journal import Journal
from roundel.journal.jsonl import dump

# The gateway adds these from its tables, which a test does not have.
GATEWAY_NOTES = (MEMORY_NOTE, ASIDE_NOTE)
FROM_SETUP = """from pathlib import Path

from roundel.testing import assert_replays


def {name}():
    assert_replays(Path(__file__).with_suffix(".jsonl"))
"""
FROM_GATEWAY = """from pathlib import Path

from roundel.gateway import Address, Gateway, Message
from roundel.testing import ScriptedModel, assert_replays


def {name}(tmp_path):
    # It reads the config that `roundel serve` does. If your agent is made in Python, add agents=... here.
    gateway = Gateway(model=ScriptedModel([], name={model!r}), store=tmp_path / "replay.db")
    message = Message("", {agent!r}, {person!r}, Address({account!r}, ""){rest})
    assert_replays(Path(__file__).with_suffix(".jsonl"), gateway.agents.for_replay(message))
"""


def zipped_test(gateway: Gateway, session: str, records: list[Record], chat: Chat | None) -> tuple[str, bytes]:
    """The archive's name and its bytes."""
    root = Journal(session, records).root
    if not root.turns:
        raise UsageError("The session has no turn to replay.")
    name = "test_" + re.sub(r"[^a-z0-9]+", "_", session.lower()).strip("_")[:60]
    if root.began.setup and not chat:
        code = FROM_SETUP.format(name=name)
    else:
        sender = _sender(gateway, session, chat or Chat(OWNER.name, gateway.catalog.default, ""))
        code = FROM_GATEWAY.format(name=name, model=root.began.model, **sender)
    kept = [each for each in records if not (isinstance(each.entry, User) and each.entry.note in GATEWAY_NOTES)]
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}.py", code)
        archive.writestr(f"{name}.jsonl", dump(name, [replace(each, n=n) for n, each in enumerate(kept)]))
    return f"{name}.zip", out.getvalue()


def _sender(gateway: Gateway, session: str, chat: Chat) -> dict[str, str]:
    """What the agent's prompt and tools depend on."""
    sources = gateway.inbox.sources_of(session)
    job = next(
        (source.removeprefix(JOB_SOURCE_PREFIX) for source in sources if source.startswith(JOB_SOURCE_PREFIX)), ""
    )
    rest = {"collection": chat.collection, "shared": not chat.person, "job": job}
    return {
        "agent": chat.agent,
        "person": OWNER.name if chat.person == OWNER.name else "guest",
        "account": next((source for source in sources if source in gateway.channels), HTTP),
        "rest": "".join(f", {key}={value!r}" for key, value in rest.items() if value),
    }
