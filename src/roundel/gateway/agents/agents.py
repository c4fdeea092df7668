"""The gateway's agents, each in a form for every audience: its prompt depends on the channel and on who reads."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from roundel.agent.agent import Agent
from roundel.base.errors import UsageError
from roundel.config.agents import build_agent, load_agent
from roundel.gateway.agents import prompt
from roundel.gateway.channel import Address, Inbound
from roundel.gateway.config import AgentEntry, require_known
from roundel.gateway.message import HTTP, Message
from roundel.gateway.state.people import OWNER, Person
from roundel.gateway.times import zone_of
from roundel.harness.hooks import Hook
from roundel.models.model import MinimalModel
from roundel.tools.calculator import calculator
from roundel.tools.clock import clock

if TYPE_CHECKING:
    from roundel.gateway.gateway import Gateway

IN_GROUP = "Several people are in this chat, and each message begins with its writer's name."
BY_API = "Replies are shown as Markdown."


def _collections(agent: Agent) -> list[str]:
    """With those of its sub-agents, whose pages come back to whoever asked."""
    below = [name for tool in agent.tools.values() if tool.agent for name in _collections(tool.agent)]
    return [*(getattr(hook, "collection", "") for hook in agent.hooks), *below]


class Agents:
    def __init__(self, gateway: "Gateway", given: Mapping[str, Agent], model: MinimalModel | str | None) -> None:
        self._gateway, self._model, self._bases = gateway, model, dict(given)
        self.entries = {name: AgentEntry() for name in given} | gateway.config.agents or {"main": AgentEntry()}
        default = gateway.config.routing.default or ("main" if "main" in self.entries else next(iter(self.entries)))
        self.default = require_known(default, list(self.entries), "agent", f"{gateway.path}: routing.default")
        self._forms: dict[tuple[object, ...], tuple[list[prompt.FileVersion], Agent]] = {}
        self._workspaces = {
            name: gateway.folder / os.path.expanduser(entry.workspace or "workspace" + f"-{name}" * (name != "main"))
            for name, entry in self.entries.items()
        }

    def workspace(self, name: str) -> Path:
        return self._workspaces[name]

    def base(self, name: str) -> Agent:
        """As it was configured, before the gateway adds anything."""
        if name not in self.entries:
            raise UsageError(f"There is no agent {name!r}. There are: {', '.join(self.entries)}.")
        if name not in self._bases:
            self._bases[name] = self._build(name, self.entries[name])
        return self._bases[name]

    def _build(self, name: str, entry: AgentEntry) -> Agent:
        if entry.source:
            return load_agent(entry.source, model=self._model, folder=self._gateway.folder)
        # File tools must not reach the prompt's files, which are about the owner, nor the config beside them.
        files = self.workspace(name) / "files"
        if entry.tools or entry.skills:
            files.mkdir(0o700, parents=True, exist_ok=True)
        agent = build_agent(replace(entry, workspace=str(files), skills=[]), self._gateway.path, self._model)
        return agent.replace(
            tools=[*agent.own_tools.values(), *(t for t in (calculator, clock) if t.name not in agent.tools)]
        )

    def collections(self, name: str) -> list[str]:
        """Those that it answers from, whoever asks."""
        return list(filter(None, [self.entries[name].documents, *_collections(self.base(name))]))

    def may_use(self, person: Person, name: str) -> bool:
        """Over HTTP, where callers choose. A member needs its collections, and keeps to a binding that names them."""
        if person.role != "member":
            return True
        route = self._gateway.route(Inbound("", person.name, "", Address(HTTP, "")))
        return (route.agent == name or not route.is_bound) and all(map(person.may_read, self.collections(name)))

    def for_message(self, message: Message) -> Agent:
        self.base(message.agent)
        private = message.person == OWNER.name and not message.shared
        key = message.agent, message.address.account, private, message.shared, bool(message.job), message.collection
        stamp = prompt.file_versions(self.workspace(message.agent))
        if key not in self._forms or self._forms[key][0] != stamp:
            self._forms[key] = stamp, self._form(message)
        return self._forms[key][1]

    def for_replay(self, message: Message) -> Agent:
        """As it would answer that message, but tied to no turn of the gateway's."""
        agent = self.for_message(message)
        return agent.replace(hooks=[hook for hook in agent.hooks if hook is not self._gateway.turns.hook])

    def layers(self, message: Message, skills: Hook | None = None) -> list[prompt.Layer]:
        gateway, base, skills = self._gateway, self.base(message.agent), skills or self._skills(message.agent)
        channel = gateway.channels.get(message.address.account)
        zone = zone_of(gateway.config.timezone)
        return prompt.layers(
            self.workspace(message.agent),
            own=base.own_system,
            skills=skills.instructions if skills else "",
            memory=self.entries[message.agent].memory,
            private=message.person == OWNER.name and not message.shared,
            runtime=f"You run as the agent {message.agent}, on the model {base.model.name}. The time zone is {zone}.",
            channel=" ".join(filter(None, [channel.hint if channel else BY_API, IN_GROUP * message.shared])),
        )

    def _skills(self, name: str) -> Hook | None:
        workspace = self.workspace(name)
        folders = [self._gateway.folder / os.path.expanduser(folder) for folder in self.entries[name].skills]
        folders += [workspace / "skills"] * any(
            path.startswith("skills/") for path, _, _ in prompt.file_versions(workspace)
        )
        if not folders or "load_skill" in self.base(name).tools:
            return None
        from roundel.tools.skills import Skills

        try:
            return Skills(*folders)
        except UsageError as error:  # a skill that is half written must not stop every reply
            logging.getLogger("roundel").warning("%s", error)
            return None

    def _form(self, message: Message) -> Agent:
        gateway, base, entry = self._gateway, self.base(message.agent), self.entries[message.agent]
        skills, hooks = self._skills(message.agent), [gateway.turns.hook, *base.hooks]
        system = "\n\n".join(layer.text for layer in self.layers(message, skills) if layer.text)
        if skills:
            skills.instructions = ""  # they are a layer of the prompt
            hooks.append(skills)
        if (collection := message.collection or entry.documents) and not any(hook.holds_text for hook in hooks):
            from roundel.grounded import Grounded

            hooks.append(Grounded(gateway.collection(collection)))
        # A scheduled run cannot make more schedules.
        extras = [
            *gateway.memory.tools * entry.memory,
            *gateway.reminders.tools * (entry.schedules and not message.job),
        ]
        tools = [*base.own_tools.values(), *(tool for tool in extras if tool.name not in base.tools)]
        return base.replace(system=system, tools=tools, hooks=hooks, store=gateway.store, name=message.agent)

    def close(self) -> None:
        for agent in self._bases.values():
            agent.close()
