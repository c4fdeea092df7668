"""The gateway's agents as they were configured, before it adds anything to them, and who may use each."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from roundel import Agent, MinimalModel, UsageError, calculator, clock, load_agent
from roundel.config.agents import build_agent
from roundel.gateway.channel import Address, Inbound
from roundel.gateway.config import AgentEntry, require_known
from roundel.gateway.message import HTTP
from roundel.gateway.routing import Router
from roundel.gateway.state.people import Person

MAIN = "main"


def agent_entries(configured: Mapping[str, AgentEntry], given: Mapping[str, Agent]) -> dict[str, AgentEntry]:
    """The settings of each agent, from the config or given in Python. With none of either, there is just `main`."""
    entries = {name: AgentEntry() for name in given} | dict(configured)
    return entries or {MAIN: AgentEntry()}


def default_agent(names: list[str], chosen: str, path: Path) -> str:
    """The one that the config at `path` has `chosen`, or else `main`, or else the first."""
    usual = MAIN if MAIN in names else names[0]
    return require_known(chosen or usual, names, "agent", f"{path}: routing.default")


class AgentCatalog:
    def __init__(
        self,
        entries: dict[str, AgentEntry],
        given: Mapping[str, Agent],
        model: MinimalModel | str | None,
        router: Router,
        path: Path,
    ) -> None:
        """`model` takes the place of each configured agent's own, and `path` is the config's."""
        self.entries = entries
        self.default = router.default
        self._built = dict(given)
        self._model = model
        self._router = router
        self._path = path
        self._workspaces = {
            name: self._beside_config(entry.workspace or _usual_workspace(name)) for name, entry in entries.items()
        }

    def workspace(self, name: str) -> Path:
        return self._workspaces[name]

    def skill_folders(self, name: str) -> list[Path]:
        """Those that its entry names."""
        return [self._beside_config(folder) for folder in self.entries[name].skills]

    def agent(self, name: str) -> Agent:
        """It is built on first use."""
        if name not in self.entries:
            raise UsageError(f"There is no agent {name!r}. There are: {', '.join(self.entries)}.")
        if name not in self._built:
            self._built[name] = self._build(name, self.entries[name])
        return self._built[name]

    def collections(self, name: str) -> list[str]:
        """Those that it answers from, whoever asks."""
        return list(filter(None, [self.entries[name].documents, *_collections_of(self.agent(name))]))

    def may_use(self, person: Person, name: str) -> bool:
        """Over HTTP, where callers choose. A member needs its collections, and keeps to a binding that names them."""
        if person.role != "member":
            return True
        route = self._router.route(Inbound("", person.name, "", Address(HTTP, "")))
        if route.is_bound and route.agent != name:
            return False
        return all(map(person.may_read, self.collections(name)))

    def close(self) -> None:
        for agent in self._built.values():
            agent.close()

    def _beside_config(self, path: str) -> Path:
        return self._path.parent / os.path.expanduser(path)

    def _build(self, name: str, entry: AgentEntry) -> Agent:
        if entry.source:
            return load_agent(entry.source, model=self._model, folder=self._path.parent)
        # File tools must not reach the prompt's files, which are about the owner, nor the config beside them.
        files = self.workspace(name) / "files"
        if entry.tools or entry.skills:
            files.mkdir(0o700, parents=True, exist_ok=True)
        agent = build_agent(replace(entry, workspace=str(files), skills=[]), self._path, self._model)
        usual_tools = [tool for tool in (calculator, clock) if tool.name not in agent.tools]
        return agent.replace(tools=[*agent.own_tools.values(), *usual_tools])


def _usual_workspace(name: str) -> str:
    return "workspace" if name == MAIN else f"workspace-{name}"


def _collections_of(agent: Agent) -> list[str]:
    """With those of its sub-agents, whose pages come back to whoever asked."""
    below = [name for tool in agent.tools.values() if tool.agent for name in _collections_of(tool.agent)]
    return [*(getattr(hook, "collection", "") for hook in agent.hooks), *below]
