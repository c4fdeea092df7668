"""Finding what would keep a gateway from working, before it is started."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec import Struct

from roundel import Request, RoundelError, UsageError, User
from roundel.extend import clean, counted
from roundel.gateway.channel import Address
from roundel.gateway.config import check_bind
from roundel.gateway.gateway import Gateway
from roundel.gateway.message import HTTP, Message
from roundel.gateway.state.people import OWNER

CHECK_SECONDS = 60


class Finding(Struct):
    what: str
    ok: bool
    detail: str


def examine(open_gateway: Callable[[], Gateway]) -> list[Finding]:
    """Check the config and the store and, if they are sound, each agent and each channel."""
    try:
        gateway = open_gateway()
        gateway.schedule.configured()
        check_bind(gateway.config)
    except RoundelError as error:
        return [Finding("config" if isinstance(error, UsageError) else "store", False, str(error))]
    config = str(gateway.path) if gateway.path.exists() else "none, so the defaults hold"
    return [
        Finding("config", True, config),
        Finding("store", True, gateway.store.where),
        *asyncio.run(_try_all(gateway)),
    ]


async def _try_all(gateway: Gateway) -> list[Finding]:
    checks = {f"agent {name}": _try_agent(gateway, name) for name in gateway.catalog.entries}
    checks |= {f"channel {name}": _try_channel(gateway, name) for name in gateway.channels}
    try:
        return await asyncio.gather(*map(_finding, checks, checks.values()))
    finally:
        gateway.catalog.close()


async def _finding(what: str, check: Awaitable[str]) -> Finding:
    try:
        return Finding(what, True, await asyncio.wait_for(check, CHECK_SECONDS))
    except TimeoutError:
        return Finding(what, False, f"There was no answer in {CHECK_SECONDS} s. Check its address and the network.")
    except Exception as error:
        return Finding(what, False, clean(str(error) or type(error).__name__))


async def _try_agent(gateway: Gateway, name: str) -> str:
    agent = gateway.catalog.agent(name)
    collection = gateway.catalog.entries[name].documents
    if collection and collection.lower() not in gateway.collections.names():
        raise UsageError(f"There is no collection {collection!r}. Run: roundel docs add -C {collection} FOLDER")
    message = Message("", name, OWNER.name, Address(HTTP, ""))
    tools = counted(len(gateway.agents.for_message(message).tools), "tool")  # with those that the gateway adds
    if agent.model.name.startswith("local"):  # trying it may mean a download of gigabytes
        return f"{agent.model.name}, which loads on first use; {tools}"
    await agent.model.reply(Request("", [User("Reply with the word OK.")]))
    return f"{agent.model.name} answers; {tools}"


async def _try_channel(gateway: Gateway, name: str) -> str:
    channel = gateway.channels[name]
    try:
        found = await channel.check()
    finally:
        await channel.close()
    knows_owner = any(key.startswith(f"{name}:") for key in gateway.people.senders_of(OWNER.name))
    if channel.pairs and not knows_owner:
        return f"{found}; it does not know the owner, so set `owner` or pair yourself"
    return found
